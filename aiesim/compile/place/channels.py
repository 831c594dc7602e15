"""Numbers the DMA channels of one memory tile so that each pool of BDs suffices."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from aiesim.compile.netlist.parts import DmaPort
from aiesim.compile.place.addresses import Obstacle
from aiesim.device.model import Device


class _Wish(NamedTuple):
    writes: bool
    numbers: tuple[int, ...]  # that the port may have
    bds: int


def number_channels(
    bds: Mapping[DmaPort, int], abroad: Collection[DmaPort], device: Device
) -> dict[DmaPort, int] | None:
    """A number for each port, or None if there is no way. Those `abroad` address a neighbouring tile."""
    dma = device.memory
    if sum(bds.values()) > dma.bds:
        return None

    def wish(port: DmaPort) -> _Wish:
        usable = range(device.neighbour_channels if port in abroad else dma.channels)
        return _Wish(port.writes, tuple(n for n in usable if port.number in (None, n)), bds[port])

    order = sorted(bds, key=lambda port: (port.number is None, port not in abroad))
    numbers = _granted(tuple(map(wish, order)), dma.bd_pools, dma.pool_bds)
    return None if numbers is None else dict(zip(order, numbers, strict=True))


@lru_cache(maxsize=1024)  # lanes fill tile after tile in the same way
def _granted(wishes: tuple[_Wish, ...], pools: int, pool_bds: int) -> tuple[int, ...] | None:
    def extended(numbers: tuple[int, ...]) -> tuple[int, ...] | None:
        if len(numbers) == len(wishes):
            return numbers
        wish, given = wishes[len(numbers)], list(zip(wishes, numbers, strict=False))
        used = {number for other, number in given if other.writes == wish.writes}
        # Channels of one pool are alike, so only the lowest free one of each is worth trying.
        for number in sorted({n % pools: n for n in reversed(wish.numbers) if n not in used}.values()):
            taken = sum(other.bds for other, n in given if n % pools == number % pools)
            if taken + wish.bds <= pool_bds and (found := extended((*numbers, number))):
                return found
        return None

    return extended(())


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
