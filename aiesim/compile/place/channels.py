"""Numbers the DMA channels of one memory tile so that each pool of BDs suffices."""

from collections.abc import Collection, Mapping

from aiesim.compile.netlist.parts import DmaPort
from aiesim.compile.place.addresses import Obstacle
from aiesim.device.model import Device


def number_channels(
    bds: Mapping[DmaPort, int], abroad: Collection[DmaPort], device: Device
) -> dict[DmaPort, int] | None:
    """A number for each port, or None if there is no way. Those `abroad` address a neighbouring tile."""
    dma = device.memory
    if sum(bds.values()) > dma.bds:
        return None
    order = sorted(bds, key=lambda port: (port.number is None, port not in abroad))
    numbers: dict[DmaPort, int] = {}
    pools = [0] * dma.bd_pools

    def assign(place: int) -> bool:
        if place == len(order):
            return True
        port = order[place]
        used = {number for other, number in numbers.items() if other.writes == port.writes}
        usable = device.neighbour_channels if port in abroad else dma.channels
        free = [n for n in range(usable) if n not in used and port.number in (None, n)]
        # Channels of one pool are alike, so only the lowest free one of each is worth trying.
        for number in sorted({n % dma.bd_pools: n for n in reversed(free)}.values()):
            pool = number % dma.bd_pools
            if pools[pool] + bds[port] <= dma.pool_bds:
                numbers[port] = number
                pools[pool] += bds[port]
                if assign(place + 1):
                    return True
                pools[pool] -= bds[port]
                del numbers[port]
        return False

    return numbers if assign(0) else None


def pool_use(numbers: Mapping[DmaPort, int], bds: Mapping[DmaPort, int], device: Device) -> str:
    """For messages: what each pool would hold, by port."""
    parts = []
    for pool, parity in enumerate(("even", "odd")):
        users = [port for port, number in numbers.items() if number % device.memory.bd_pools == pool]
        ports = ", ".join(f"{port.name} {bds[port]}" for port in users)
        total = f"{parity} channels need {sum(bds[port] for port in users)} of {device.memory.pool_bds}"
        parts.append(f"{total} ({ports})" if ports else total)
    return "; ".join(parts)


def why_no_numbers(bds: Mapping[DmaPort, int], abroad: Collection[DmaPort], device: Device) -> Obstacle:
    pinned = [port for port in bds if port.number is not None]
    if numbers := number_channels(dict.fromkeys(bds, 0), abroad, device):
        choice = "on these channels" if pinned else "whichever channels are chosen"
        cause = f"a pool runs out of BDs {choice}: {pool_use(numbers, bds, device)}"
        move = "a channel of the other parity or to another tile" if pinned else "a buffer in another tile"
        return Obstacle(cause, f"Move a port to {move}, simplify its pattern, or lower num_buffers.")
    wishes = f" ({', '.join(f'{port.name} on {port.number}' for port in pinned)})" if pinned else ""
    rule = f"each direction has channels 0 to {device.memory.channels - 1}, one for each port"
    if any(port in abroad for port in bds):
        rule += f", and only 0 to {device.neighbour_channels - 1} reach the neighbour tile that a buffer spills into"
    fix = "Change the channels, or leave them unpinned." if pinned else "Use fewer ports, or a smaller buffer."
    return Obstacle(f"its ports find no channels{wishes}: {rule}", fix)
