"""Follows the calls of connect from each output to its inputs, through graphs' ports, splits and merges."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from aiesim.errors import InputError
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Hop, refusal
from aiesim.phrases import plural

Hops = tuple[Hop, ...]


def follow_hops(hops: Collection[Hop], switches: Collection[AdfNode]) -> Iterator[Hops]:
    leaving: dict[AdfPort, list[Hop]] = defaultdict(list)
    reached: dict[AdfPort, Hop] = {}
    for hop in hops:
        if (earlier := reached.setdefault(hop.end, hop)) is not hop:
            cause = f"{hop.end} is connected a second time; the first is at {earlier.where}."
            raise InputError(cause, "An input takes one connection.", hop.where)
        leaving[hop.start].append(hop)
    for switch in switches:
        loose = [port for port in switch.ports.values() if port not in leaving and port not in reached]
        if 0 < len(loose) < len(switch.ports):
            raise InputError(f"{loose[0]} is not connected.", "Connect it, as ADF requires.", switch.where)
    waiting: list[Hops] = [(hop,) for hop in hops if hop.start not in reached and not hop.start.node.is_switch]
    waiting.reverse()
    while waiting:
        way = waiting.pop()
        onward = [hop for port in _exits(way) for hop in leaving.get(port, ())]
        waiting += [(*way, hop) for hop in reversed(onward)]
        if not onward:
            yield way


def _exits(way: Hops) -> list[AdfPort]:
    end, switch = way[-1].end, way[-1].end.node
    if not switch.is_switch:
        return [end]
    before = [hop.end for hop in way[:-1] if hop.end.node.is_switch]
    if any(port.node is switch for port in before):
        raise InputError(f"packets that leave {switch.name} come back to it.", "Break the loop.", way[-1].where)
    exits = switch.side("out")
    if switch.kind != "pktsplit" or not before:
        return exits
    if before[-1].node.kind == "pktsplit":
        raise refusal("a pktsplit behind another", switch.where)
    merge = before[-1].node
    if len(merge.side("in")) != len(exits):
        inputs, outputs = plural(len(merge.side("in")), "input"), plural(len(exits), "output")
        cause = f"{merge.name} has {inputs}, and feeds {switch.name} with {outputs}."
        raise InputError(cause, "Input i goes to output i, so give them as many.", switch.where)
    return [exits[before[-1].index]]
