"""The packets that each port sends, round and round. Until the machine program is written, sizes leave headers out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from aiesim.access.descriptor import Addressing, RepeatedChain, Transfer
from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetPacket, NetPort, NetStream, NetTerminal
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError
from aiesim.formats.plio.packets import PacketFile, read_packets
from aiesim.phrases import listed
from aiesim.scenario.model import Scenario


@lru_cache(maxsize=256)  # lanes repeat their patterns
def written_out(transfer: Transfer) -> tuple[Addressing, ...]:
    """One BD for each run of a BD, so that none repeats or iterates."""
    return tuple(replace(bd, base=base, iteration_step=1, iteration_wrap=1) for bd, base in transfer.runs())


class Packets:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.rounds: dict[str, tuple[NetPacket, ...]] = {}  # by the port that sends them
        self.files: dict[str, PacketFile] = {}  # by source

    def split(self, name: str, parts: Sequence[tuple[int | None, Transfer | None]]) -> Transfer:
        """Each branch's part of a legal pass as one chain. No BD serves two branches, since it holds an id."""
        runs = [(branch or 0, bd) for branch, transfer in parts if transfer for bd in written_out(transfer)]
        self.rounds[name] = tuple(NetPacket(branch, bd.length) for branch, bd in runs)
        return Transfer((RepeatedChain(tuple(bd for _, bd in runs)),))

    def plan(self, streams: Sequence[NetStream], numbers: Mapping[NetStream, int]) -> None:
        """`numbers` has the connection of each stream."""
        sending: dict[NetEnd, list[NetStream]] = defaultdict(list)
        merging: dict[NetEnd, int] = defaultdict(int)
        for stream in streams:
            if stream.packet_id is not None:
                sending[stream.source].append(stream)
                merging[stream.target] += 1
        for sender, own in sending.items():
            if isinstance(sender, DmaPort):
                runs = (NetPacket(own[0].packet_id or 0, bd.length) for bd, _ in sender.transfer.runs())
                self.rounds.setdefault(sender.name, tuple(runs))
                self._require_one_bd(sender, own)
            elif isinstance(sender, NetTerminal) and self.scenario.sources[sender.name].file:
                self.rounds[sender.name] = self._from_file(sender, own, numbers)
            else:
                self.rounds[sender.name] = self._in_turn(sender, own, numbers, merging)

    def _require_one_bd(self, sender: DmaPort, streams: list[NetStream]) -> None:
        for stream in streams:
            bds = sum(packet.id == stream.packet_id for packet in self.rounds[sender.name])
            if stream.merge_order is not None and bds > 1:
                cause = f"{sender.name} takes {bds} BDs for its turn in an ordered merge, and only one is modelled."
                raise InputError(cause, "Use a pattern that fits one BD, or a merge without an order.", stream.where)

    def _in_turn(
        self,
        sender: NetTerminal | NetPort,
        streams: list[NetStream],
        numbers: Mapping[NetStream, int],
        merging: Mapping[NetEnd, int],
    ) -> tuple[NetPacket, ...]:
        """One packet to each branch, in the order of their ids."""
        ids = sorted({stream.packet_id or 0 for stream in streams})
        stated: dict[int, int] = {}
        for stream in streams:
            if samples := self.scenario.connections[numbers[stream]].packet_size:
                where = self.scenario.where("connections", numbers[stream], "packet_size")
                words, rest = divmod(samples * sender.dtype.bytes, WORD_BYTES)
                if rest:
                    cause = f"a packet of {samples} {sender.dtype.name} samples is not whole 32-bit words."
                    raise InputError(cause, f"Use a multiple of {WORD_BYTES // sender.dtype.bytes}.", where)
                if stated.setdefault(stream.packet_id or 0, words) != words:
                    cause = f"{sender.name} broadcasts the id {stream.packet_id}, but its connections differ in size."
                    raise InputError(cause, "State packet_size once for all of them.", where)
        sizes = dict(stated)
        for stream in streams:
            if (stream.packet_id or 0) not in sizes:
                sizes[stream.packet_id or 0] = _usual_size(stream, len(ids), merging[stream.target])
        if isinstance(sender, NetPort) and sender.words % (total := sum(sizes.values())):
            cause = f"a call sends {sender.words:,} words on {sender.name}, but a packet to each branch is {total:,}."
            raise InputError(cause, "Make the port's size a multiple of that, or change packet_size.", sender.where)
        return tuple(NetPacket(number, sizes[number]) for number in ids)

    def _from_file(
        self, source: NetTerminal, streams: list[NetStream], numbers: Mapping[NetStream, int]
    ) -> tuple[NetPacket, ...]:
        stated, where = self.scenario.sources[source.name], self.scenario.where("sources", source.name, "file")
        assert stated.file
        file = self.files[source.name] = read_packets(
            stated.file, None if source.gmio else stated.width, stated.hex, where
        )
        ids = {stream.packet_id for stream in streams}
        for place, packet_id in enumerate(file.ids):
            if packet_id not in ids:
                cause = f"this packet has the id {packet_id}, but {source.name} has connections only for "
                fix = "AMD's compiler chooses ids of its own: give each connection the packet_id that the file uses."
                raise InputError(f"{cause}{listed(sorted(map(str, ids)))}.", fix, file.place(stated.file, place))
        for stream in streams:
            if stream.packet_id not in file.ids:
                cause = (
                    f"no packet of {stated.file.name} has the id {stream.packet_id}, so {stream.target.name} starves."
                )
                raise InputError(cause, "Add its packets, or correct packet_id.", stream.where)
            if self.scenario.connections[numbers[stream]].packet_size:
                cause = f"the packets of {source.name} have the sizes that its file gives them."
                raise InputError(cause, "Remove packet_size, or the file.", stream.where)
        return _round(list(map(NetPacket, file.ids, file.sizes)))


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
