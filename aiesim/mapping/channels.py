"""Numbers the DMA channels of one memory tile so that each pool of BDs suffices."""

from collections.abc import Callable, Collection, Iterable

from aiesim.device.model import Device
from aiesim.mapping.program import Channel, Memory


def channels_of(memories: Iterable[Memory]) -> list[Channel]:
    return [port for memory in memories for port in (*memory.writers, *memory.readers) if isinstance(port, Channel)]


def our_bds(channel: Channel) -> int:
    return channel.bds


def compiler_bds(channel: Channel) -> int:
    """What AMD's compiler will probably use. Its count is for two copies, even of a single buffer."""
    return max(channel.bds, channel.compiler_bds * max(2, channel.memory.copies) // 2)


def cautious_bds(device: Device) -> Callable[[Channel], int]:
    """The compiler's count, up to a whole pool. A port that needs more has a warning of its own."""
    return lambda channel: max(channel.bds, min(compiler_bds(channel), device.memory.pool_bds))


def number_channels(
    channels: list[Channel], spilling: Collection[Memory], device: Device, cost: Callable[[Channel], int] | None
) -> dict[Channel, int] | None:
    """A number for each channel, or None if there is no way. With no `cost`, BDs are not counted."""
    dma = device.memory
    costs = {channel: cost(channel) if cost else 0 for channel in channels}
    if sum(costs.values()) > dma.bds:
        return None
    order = sorted(channels, key=lambda channel: (channel.number is None, channel.memory not in spilling))
    numbers: dict[Channel, int] = {}
    pools = [0] * dma.bd_pools

    def assign(place: int) -> bool:
        if place == len(order):
            return True
        channel = order[place]
        used = {number for other, number in numbers.items() if other.writes == channel.writes}
        reach = device.neighbour_channels if channel.memory in spilling else dma.channels
        free = [n for n in range(reach) if n not in used and channel.number in (None, n)]
        # Channels of one pool are alike, so only the lowest free one of each is worth trying.
        for number in sorted({n % dma.bd_pools: n for n in reversed(free)}.values()):
            pool = number % dma.bd_pools
            if pools[pool] + costs[channel] <= dma.pool_bds:
                numbers[channel] = number
                pools[pool] += costs[channel]
                if assign(place + 1):
                    return True
                pools[pool] -= costs[channel]
                del numbers[channel]
        return False

    return numbers if assign(0) else None


def pool_use(numbers: dict[Channel, int], device: Device, cost: Callable[[Channel], int]) -> str:
    """For messages: what each pool would hold, by port."""
    parts = []
    for pool, parity in enumerate(("even", "odd")):
        users = [channel for channel, number in numbers.items() if number % device.memory.bd_pools == pool]
        ports = ", ".join(f"{channel.name} {cost(channel)}" for channel in users)
        total = f"{parity} channels need {sum(map(cost, users))} of {device.memory.pool_bds}"
        parts.append(f"{total} ({ports})" if ports else total)
    return "; ".join(parts)
