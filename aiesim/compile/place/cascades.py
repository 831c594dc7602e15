"""Cores that cascades tie into a chain. Each lies east or south of the one before it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import Netlist, NetPort
from aiesim.errors import Problem
from aiesim.phrases import listed
from aiesim.scenario.model import Tile

Costs = NDArray[np.float64]  # of each compute tile, by column and row; infinite where a core cannot lie


def _successors(design: BalancedDesign) -> dict[str, str]:
    actor = design.netlist.actor
    return {actor(stream.source): actor(stream.target) for stream in design.streams if stream.cascade}


def cascade_chains(design: BalancedDesign) -> dict[str, tuple[str, ...]]:
    """The chain of each core, which may be that core alone. Cores in a ring of cascades are left out."""
    after, chains = _successors(design), dict[str, tuple[str, ...]]()
    led = set(after.values())
    for head in (core for core in design.netlist.cores if core not in led):
        chain = [head]
        while chain[-1] in after:
            chain.append(after[chain[-1]])
        chains |= dict.fromkeys(chain, tuple(chain))
    return chains


def cheapest_chain(costs: Sequence[Costs]) -> list[Tile] | None:
    """The tiles of least cost in all, given the costs of each core in a chain."""
    totals = [costs[-1]]
    for own in reversed(costs[:-1]):
        onward = np.full(own.shape, np.inf)
        onward[:-1] = totals[-1][1:]
        onward[:, 1:] = np.minimum(onward[:, 1:], totals[-1][:, :-1])
        totals.append(own + onward)
    first = totals.pop()
    column, row = map(int, np.unravel_index(np.argmin(first), first.shape))
    if first[column, row] == np.inf:
        return None
    tiles = [(column, row)]
    for total in reversed(totals):
        steps = [tile for tile in ((column, row - 1), (column + 1, row)) if tile[1] >= 0 and tile[0] < len(total)]
        column, row = min(steps, key=total.__getitem__)
        tiles.append((column, row))
    return tiles


def allowed_tiles(core: str, netlist: Netlist) -> Costs:
    """Where its own pins, and those of other cores, let a core lie."""
    costs = np.zeros((netlist.device.columns, netlist.device.compute_rows))
    if pin := netlist.core_pins.get(core):
        costs += np.inf
        costs[pin] = 0
        return costs
    for tile in netlist.core_pins.values():
        costs[tile] = np.inf
    for column, row in _buffer_pins(core, netlist):
        near = np.full(costs.shape, np.inf)  # but for the cores that address it: its own, south, north and east
        near[column, max(row - 1, 0) : row + 2] = near[column + 1 : column + 2, row] = 0
        costs += near
    return costs


def _buffer_pins(core: str, netlist: Netlist) -> list[Tile]:
    ports: list[NetPort] = [port for kernel in netlist.cores[core] for port in kernel.ports]
    return [port.pin for port in ports if port.pin]


def check_chains(design: BalancedDesign) -> Iterator[Problem]:
    """Chains that would find no tiles even if nothing but the pinned cores were there."""
    netlist, chains = design.netlist, cascade_chains(design)

    def problem(core: str, cause: str, fix: str) -> Problem:
        kernel = netlist.cores[core][0]
        return Problem("resources", cause, fix, kernel.name, kernel.where)

    if ring := [core for core in netlist.cores if core not in chains]:
        cause = f"the cascades of {listed(ring)} form a ring, and a cascade leaves a core only to the south or east."
        yield problem(ring[0], cause, "Close the ring with a stream or a buffer.")
    for chain in dict.fromkeys(chains.values()):
        if len(chain) == 1 and not _buffer_pins(chain[0], netlist):
            continue
        if cheapest_chain([allowed_tiles(core, netlist) for core in chain]) is None:
            if len(chain) == 1:
                cause = f"no free core addresses all the tiles that the buffers of {chain[0]} are pinned to."
                yield problem(chain[0], cause, "A core addresses its own tile, and those north, south and west of it.")
            else:
                cause = (
                    f"the cascade through {listed(chain)} needs {len(chain)} cores, each east or south of the one "
                    f"before, and {netlist.device.name} has no such run that agrees with the pins."
                )
                yield problem(chain[0], cause, "Move or remove a pin, or break the chain with a stream.")
