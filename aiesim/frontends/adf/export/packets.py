"""The splits and merges that a scenario's packet connections need in ADF, where ids are branch numbers."""

from collections import defaultdict

from aiesim.frontends.adf.export.members import Members
from aiesim.frontends.adf.export.pins import Lines
from aiesim.frontends.adf.export.spelling import fresh
from aiesim.scenario.ports import PortRef


class SplitsAndMerges:
    def __init__(self, members: Members) -> None:
        self.members, self.connections, self.wiring = members, members.scenario.connections, members.wiring
        self.types: dict[str, str] = {}  # by member
        self.splits: dict[PortRef, dict[int | None, int]] = {}  # the branch of each id
        self._statements: list[str] = []
        self._starts: dict[int, str] = {}  # by connection: where it leaves the last switch before its target's
        self._ends: dict[int, str] = {}
        for ref, numbers in self.wiring.users.items():
            if self.connections[numbers[0]].packet_id is not None:
                (self._split if ref.direction == "out" else self._merge)(ref, numbers)
        shared: dict[str, list[int]] = defaultdict(list)
        for number, connection in enumerate(self.connections):
            if connection.shared_stream:
                shared[connection.shared_stream].append(number)
        for name, numbers in shared.items():
            self._share(name, numbers)

    def lines(self) -> Lines:
        yield from (f"{member} = {kind}::create();" for member, kind in self.types.items())
        yield from self._statements

    def ends(self, number: int) -> tuple[str, str]:
        """What a connection's own call of connect joins."""
        start, end = map(self.members.port, self.wiring.ends[number])
        return self._starts.get(number, start), self._ends.get(number, end)

    def _new(self, name: str, kind: str, branches: int) -> str:
        member = fresh(name, self.members.taken)
        self.types[member] = f"adf::{kind}<{branches}>"
        return member

    def _is_merged(self, ref: PortRef) -> bool:
        numbers = self.wiring.users[ref]
        return len(numbers) > 1 or self.connections[numbers[0]].merge_order is not None

    def _split(self, ref: PortRef, numbers: list[int]) -> None:
        ids = sorted({self.connections[number].packet_id or 0 for number in numbers})
        onward = (self.connections[n].shared_stream or self._is_merged(self.wiring.ends[n][1]) for n in numbers)
        if len(ids) == 1 and all(onward):
            return
        split = self._new(f"{self.members.names[ref.node]}_split{ref.index}", "pktsplit", len(ids))
        self.splits[ref] = {packet_id: branch for branch, packet_id in enumerate(ids)}
        self._statements.append(f"adf::connect({self.members.port(ref)}, {split}.in[0]);")
        self._starts |= {n: f"{split}.out[{self.splits[ref][self.connections[n].packet_id]}]" for n in numbers}

    def _merge(self, ref: PortRef, numbers: list[int]) -> None:
        if self._is_merged(ref):
            kind = "pktmerge" if self.connections[numbers[0]].merge_order is None else "pktorderedmerge"
            merge = self._new(f"{self.members.names[ref.node]}_merge{ref.index}", kind, len(numbers))
            self._statements.append(f"adf::connect({merge}.out[0], {self.members.port(ref)});")
            in_order = sorted(numbers, key=lambda number: self.connections[number].merge_order or 0)
            self._ends |= {number: f"{merge}.in[{branch}]" for branch, number in enumerate(in_order)}

    def _share(self, name: str, numbers: list[int]) -> None:
        """A merge into a split: input i goes to output i."""
        numbers = sorted(numbers, key=lambda number: self.connections[number].packet_id or 0)
        starts = list(dict.fromkeys(self.ends(number)[0] for number in numbers))
        merge, split = self._new(name, "pktmerge", len(starts)), self._new(f"{name}_split", "pktsplit", len(starts))
        self._statements += [f"adf::connect({start}, {merge}.in[{branch}]);" for branch, start in enumerate(starts)]
        self._statements.append(f"adf::connect({merge}.out[0], {split}.in[0]);")
        self._starts |= {number: f"{split}.out[{starts.index(self.ends(number)[0])}]" for number in numbers}
