"""The packets that each port sends, round and round. Until the machine program is written, sizes leave headers out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetPacket, NetPort, NetStream, NetTerminal
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError
from aiesim.formats.plio.packets import PacketFile, read_packets
from aiesim.phrases import listed
from aiesim.scenario.model import Scenario


class PacketPlan(NamedTuple):
    rounds: dict[str, tuple[NetPacket, ...]]  # by the port that sends them
    files: dict[str, PacketFile]  # by source


def plan_packets(streams: Iterable[NetStream], scenario: Scenario) -> PacketPlan:
    sending: dict[NetEnd, list[NetStream]] = defaultdict(list)
    merging = Counter[NetEnd]()
    for stream in streams:
        if stream.packet_id is not None:
            sending[stream.source].append(stream)
            merging[stream.target] += 1
    rounds, files = {}, {}
    for sender, own in sending.items():
        if isinstance(sender, DmaPort):
            rounds[sender.name] = _from_bds(sender, own)
        elif isinstance(sender, NetTerminal) and scenario.sources[sender.name].file:
            file = files[sender.name] = _checked_file(sender, own, scenario)
            rounds[sender.name] = _round(list(map(NetPacket, file.ids, file.sizes)))
        else:
            rounds[sender.name] = _in_turn(sender, own, merging, scenario)
    return PacketPlan(rounds, files)


def _from_bds(sender: DmaPort, streams: list[NetStream]) -> tuple[NetPacket, ...]:
    """One packet for each run of a BD."""
    lengths = [bd.length for bd, _ in sender.transfer.runs()]
    ids = sender.split_ids or (streams[0].packet_id or 0,) * len(lengths)
    for stream in streams:
        if stream.merge_order is not None and (bds := ids.count(stream.packet_id)) > 1:
            cause = f"{sender.name} takes {bds} BDs for its turn in an ordered merge, and only one is modelled."
            raise InputError(cause, "Use a pattern that fits one BD, or a merge without an order.", stream.where)
    return tuple(map(NetPacket, ids, lengths))


def _in_turn(
    sender: NetTerminal | NetPort, streams: list[NetStream], merging: Mapping[NetEnd, int], scenario: Scenario
) -> tuple[NetPacket, ...]:
    """One packet to each branch, in the order of their ids."""
    ids = sorted({stream.packet_id or 0 for stream in streams})
    sizes: dict[int, int] = {}
    for stream in streams:
        if samples := scenario.connections[stream.connection].packet_size:
            where = scenario.where("connections", stream.connection, "packet_size")
            words, rest = divmod(samples * sender.dtype.bytes, WORD_BYTES)
            if rest:
                cause = f"a packet of {samples} {sender.dtype.name} samples is not whole 32-bit words."
                raise InputError(cause, f"Use a multiple of {WORD_BYTES // sender.dtype.bytes}.", where)
            if sizes.setdefault(stream.packet_id or 0, words) != words:
                cause = f"{sender.name} broadcasts the id {stream.packet_id}, but its connections differ in size."
                raise InputError(cause, "State packet_size once for all of them.", where)
    for stream in streams:
        if (stream.packet_id or 0) not in sizes:
            sizes[stream.packet_id or 0] = _usual_size(stream, len(ids), merging[stream.target])
    if isinstance(sender, NetPort) and sender.words % (total := sum(sizes.values())):
        cause = f"a call sends {sender.words:,} words on {sender.name}, but a packet to each branch is {total:,}."
        raise InputError(cause, "Make the port's size a multiple of that, or change packet_size.", sender.where)
    return tuple(NetPacket(number, sizes[number]) for number in ids)


def _checked_file(source: NetTerminal, streams: list[NetStream], scenario: Scenario) -> PacketFile:
    stated, where = scenario.sources[source.name], scenario.where("sources", source.name, "file")
    assert stated.file
    file = read_packets(stated.file, None if source.gmio else stated.width, stated.hex, where)
    ids = {stream.packet_id for stream in streams}
    for place, packet_id in enumerate(file.ids):
        if packet_id not in ids:
            cause = f"this packet has the id {packet_id}, but {source.name} has connections only for "
            fix = "AMD's compiler chooses ids of its own: give each connection the packet_id that the file uses."
            raise InputError(f"{cause}{listed(sorted(map(str, ids)))}.", fix, file.place(stated.file, place))
    for stream in streams:
        if stream.packet_id not in file.ids:
            cause = f"no packet of {stated.file.name} has the id {stream.packet_id}, so {stream.target.name} starves."
            raise InputError(cause, "Add its packets, or correct packet_id.", stream.where)
        if scenario.connections[stream.connection].packet_size:
            cause = f"the packets of {source.name} have the sizes that its file gives them."
            raise InputError(cause, "Remove packet_size, or the file.", stream.where)
    return file


def _usual_size(stream: NetStream, branches: int, merging: int) -> int:
    """A kernel shares a call among its branches. A source fills what it sends to, with the others of a merge."""
    source, target = stream.source, stream.target
    if isinstance(source, NetPort):
        words, rest = divmod(source.words, branches)
    elif isinstance(target, NetTerminal):
        words, rest = 0, 1
    else:
        block = target.transfer.words if isinstance(target, DmaPort) else target.words
        words, rest = divmod(block, 1 if stream.merge_order is None else merging)
    if rest:
        cause = f"nothing says how long the packets from {source.name} to {target.name} are."
        raise InputError(cause, "Give the connection a packet_size.", stream.where)
    return words


def _round(packets: list[NetPacket]) -> tuple[NetPacket, ...]:
    """The shortest start that the rest repeats. The last time may be cut short, if there were two before it."""
    borders = [0] * len(packets)  # of each start, as in Knuth, Morris and Pratt's search
    for place in range(1, len(packets)):
        border = borders[place - 1]
        while border and packets[place] != packets[border]:
            border = borders[border - 1]
        borders[place] = border + (packets[place] == packets[border])
    period = len(packets) - borders[-1]
    return tuple(packets[:period] if 2 * period <= len(packets) else packets)
