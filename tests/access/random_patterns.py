"""Seeded random ports: mostly legal, with padding, overlaps, replays and small types."""

from dataclasses import replace
from math import prod

from pydantic import TypeAdapter

from aiesim.access.spellings import Pattern
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES

parse = TypeAdapter(tuple[Pattern, ...]).validate_python


def random_dma(rng):
    """A real DMA, or one with tiny fields, so that small patterns overflow every one of them."""
    dma = load_device(rng.choice(["xcve2802", "xc2ve3858"])).dma(rng.choice(["memory"] * 4 + ["compute", "shim"]))
    if rng.random() < 0.4:
        return dma
    pads = tuple(rng.randint(1, 4) for _ in dma.max_pad)
    wrap = rng.randint(3, 9)
    limits = {"max_length": rng.randint(wrap, wrap * wrap), "max_step": rng.choice([8, 40, 1000]), "max_wrap": wrap}
    return replace(dma, **limits, max_iteration_wrap=4, max_repeat=8, max_pad=pads, bds=400)


def _tiling(rng, shape, unit, padded):
    scale = [unit] + [1] * (len(shape) - 1)
    tile = [
        k * rng.choice([1, size // k, rng.randint(1, size // k + 2 * padded)])
        for size, k in zip(shape, scale, strict=True)
    ]
    room = [(size - each) // k for size, each, k in zip(shape, tile, scale, strict=True)]
    offset = [k * (rng.randint(-3, 2) if padded and rng.random() < 0.5 else 0) for k in scale]
    loops = []
    for _ in range(rng.randint(0, 4)):
        d = rng.randrange(len(shape))
        stride = rng.choice([0, 1, 1, 2, 3, tile[d] // scale[d]])
        wrap = rng.randint(1, 6 if padded or not stride else room[d] // stride + 1)
        room[d] -= (wrap - 1) * stride
        loops.append({"dimension": d, "stride": stride * scale[d], "wrap": wrap})
    tiling = {"tiling_dimension": tile, "offset": offset, "tile_traversal": loops}
    if padded and rng.random() < 0.3:
        tiling["boundary_dimension"] = [k * rng.randint(1, size // k) for size, k in zip(shape, scale, strict=True)]
    return tiling | {"repetition": rng.choice([1, 1, 1, 2, 11, 37])}


def _strided(rng, shape, unit, padded):
    rank = rng.randint(1, 4)
    sizes = [rng.randint(1, 3) for _ in range(rank - 1)] + [unit * rng.randint(1, 3)]
    strides = [unit * rng.choice([0, 1, 2, 3, 4, 8, 16]) for _ in range(rank - 1)] + [rng.choice([1, 1, 1, 2])]
    pattern = {"offset": unit * rng.randint(0, 2), "sizes": sizes, "strides": strides}
    pads = [[k * rng.choice([0, 0, 1, 2]) for _ in "ab"] for k in [1] * (rank - 1) + [unit]]
    return pattern | {"pad": pads} if padded else pattern


def _domain(rng, shape, unit, padded):
    scale = [unit, 1, 1, 1]
    return {
        "domain_offset": [k * rng.randint(-1, 1) for k in scale],
        "domain_size": [k * rng.randint(2, 6) for k in scale],
    }


def random_port(rng):
    """Patterns as plain dicts, then the buffer's shape, the element type, the DMA and whether it writes."""
    while True:
        dma, dtype = random_dma(rng), DTYPES[rng.choice(["int8", "int16", "bfloat16", "int32", "cint16", "cfloat"])]
        write = rng.random() < 0.2
        unit = max(4 // dtype.bytes, 1) if rng.random() < 0.9 else 1
        rank = rng.randint(1, 4)
        shape = [rng.randint(1, [150, 16, 8, 5][rank - 1]) for _ in range(rank)]
        shape[0] *= unit
        padded = rng.random() < (0.6 if dma.max_pad and not write else 0.05)
        makers = rng.choices([_tiling, _strided, _domain], [6, 2, 1], k=rng.choice([1, 1, 1, 2, 3]))
        patterns = [make(rng, shape, unit, padded) for make in makers]
        lengths = [
            prod(each["tiling_dimension"]) * prod(loop["wrap"] for loop in each["tile_traversal"]) * each["repetition"]
            for each in patterns
            if "tiling_dimension" in each
        ]
        if sum(lengths) <= 3000:
            return patterns, tuple(shape), dtype, dma, write
