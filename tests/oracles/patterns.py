"""Access orders from plain nested loops, and a word-by-word BD walker. Neither shares code with the product."""

from itertools import product


def _fastest_first(counts):
    return (digits[::-1] for digits in product(*map(range, reversed(counts))))


def _flat(coordinates, shape):
    index = 0
    for coordinate, size in zip(reversed(coordinates), reversed(shape), strict=True):
        index = index * size + coordinate
    return index


def tiling_order(tiling, shape):
    shape = tiling.get("buffer_dimension") or shape
    boundary = tiling.get("boundary_dimension") or shape
    loops = tiling.get("tile_traversal", [])
    order = []
    for counters in _fastest_first([loop["wrap"] for loop in loops]):
        origin = list(tiling.get("offset") or [0] * len(shape))
        for counter, loop in zip(counters, loops, strict=True):
            origin[loop["dimension"]] += counter * loop["stride"]
        for inside in _fastest_first(tiling["tiling_dimension"]):
            at = [a + b for a, b in zip(origin, inside, strict=True)]
            order.append(_flat(at, shape) if all(0 <= c < b for c, b in zip(at, boundary, strict=True)) else -1)
    return order * tiling.get("repetition", 1)


def strided_order(pattern):
    sizes, strides = pattern["sizes"], pattern["strides"]
    pads = pattern.get("pad") or [(0, 0)] * len(sizes)
    order = []
    for at in product(*(range(-before, size + after) for size, (before, after) in zip(sizes, pads, strict=True))):
        real = all(0 <= c < size for c, size in zip(at, sizes, strict=True))
        order.append(pattern.get("offset", 0) + sum(c * s for c, s in zip(at, strides, strict=True)) if real else -1)
    return order


def domain_order(domain, shape):
    shape = domain.get("buffer_dimension") or shape
    box = list(zip(domain["domain_offset"], domain["domain_size"], strict=True))
    return [
        index
        for index, at in enumerate(_fastest_first(shape))
        if all(low <= c < low + size for c, (low, size) in zip(at, box, strict=False))
    ]


def pattern_order(patterns, shape):
    """The order of a list of patterns, each a plain dict."""
    order = []
    for pattern in patterns:
        if "sizes" in pattern:
            order += strided_order(pattern)
        else:
            order += domain_order(pattern, shape) if "domain_size" in pattern else tiling_order(pattern, shape)
    return order


def walk(transfer):
    """Word addresses, from counters that tick as the hardware's do. Each BD keeps its own iteration count."""
    addresses, iteration = [], {}
    for task in transfer.tasks:
        for _ in range(task.repeat):
            for slot, bd in enumerate(task.chain):
                current = iteration.get((task.chain, slot), 0)
                iteration[task.chain, slot] = (current + 1) % bd.iteration_wrap
                addresses += walk_bd(bd, bd.base + current * bd.iteration_step)
    assert not any(iteration.values()), "an iteration counter is not back at 0"
    return addresses


def walk_bd(bd, origin):
    counters = [-before for before, _ in bd.pads]
    for _ in range(bd.length):
        address = origin
        for counter, wrap, step in zip(counters, bd.wraps, bd.steps, strict=True):
            if counter < 0 or (wrap and counter >= wrap):
                address = -1
                break
            address += counter * step
        yield address
        for d, wrap in enumerate(bd.wraps):
            counters[d] += 1
            if not wrap or counters[d] < wrap + bd.pads[d][1]:
                break
            counters[d] = -bd.pads[d][0]


def elements(addresses, element_bytes):
    """The element indices that word addresses carry."""
    data = [-1 if address < 0 else address * 4 + byte for address in addresses for byte in range(4)]
    starts = data[::element_bytes]
    assert data == [-1 if start < 0 else start + byte for start in starts for byte in range(element_bytes)]
    assert all(start < 0 or start % element_bytes == 0 for start in starts)
    return [-1 if start < 0 else start // element_bytes for start in starts]


def assert_in_range(transfer, dma, write):
    """Every field of every BD and task holds its value."""
    assert 1 <= len(transfer.tasks) <= dma.queue_depth
    assert sum(map(len, {task.chain for task in transfer.tasks})) == transfer.bd_count <= dma.bds // dma.bd_pools
    for task in transfer.tasks:
        assert 1 <= task.repeat <= dma.max_repeat
        for bd in task.chain:
            assert bd.base >= 0 and 1 <= bd.length <= dma.max_length
            assert 1 <= bd.iteration_wrap <= dma.max_iteration_wrap and 1 <= bd.iteration_step <= dma.max_step
            assert len(bd.steps) == len(bd.wraps) == len(bd.pads) <= dma.dimensions
            assert bd.wraps[-1] == 0 and bd.pads[-1][1] == 0
            assert all(1 <= wrap <= dma.max_wrap for wrap in bd.wraps[:-1])
            for d, (step, pads) in enumerate(zip(bd.steps, bd.pads, strict=True)):
                may_be_zero = dma.zero_outer_step and not write and d == dma.dimensions - 1
                assert (0 if may_be_zero else 1) <= step <= dma.max_step
                limit = dma.max_pad[d] if d < len(dma.max_pad) and not write else 0
                assert all(0 <= pad <= limit for pad in pads)
