"""The nodes, ports and connections of a recorded graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from aiesim.device.dtypes import DTYPES, DType
from aiesim.errors import InputError
from aiesim.frontends.adf.translate.naming import PathPart

Entry = dict[str, Any]  # as in a scenario file


def refusal(call: str, where: str) -> InputError:
    return InputError(f"{call} is not modelled.", "Import a part of the graph with --top.", where)


@dataclass(frozen=True)
class Setting:
    value: Any
    where: str


@dataclass(eq=False, kw_only=True)
class Subject:
    settings: dict[str, Setting] = field(default_factory=dict)  # those not yet taken into the scenario
    entry: Entry = field(default_factory=dict)

    def peek(self, name: str, default: Any) -> Any:
        return self.settings[name].value if name in self.settings else default

    def take(self, name: str, default: Any = None) -> Any:
        return self.settings.pop(name).value if name in self.settings else default


@dataclass(eq=False)
class AdfNode(Subject):
    """`kind` is the ADF class: kernel, shared_buffer, input_plio, port, ..."""

    kind: str
    details: dict[str, Any]
    where: str
    name: str = ""
    path: Sequence[PathPart] = ()
    ports: dict[tuple[str, int], "AdfPort"] = field(default_factory=dict)

    def side(self, side: str) -> list["AdfPort"]:
        return [port for port in self.ports.values() if port.side == side]

    @property
    def is_buffer(self) -> bool:
        return self.kind.endswith("_buffer")

    @property
    def is_switch(self) -> bool:
        return self.kind.startswith("pkt")

    @property
    def is_terminal(self) -> bool:
        return self.kind.endswith(("_plio", "_gmio"))


@dataclass(eq=False)
class AdfPort(Subject):
    node: AdfNode
    side: str
    index: int
    argument: dict[str, Any] = field(default_factory=dict)  # what a kernel's signature says

    def __str__(self) -> str:
        return self.node.name + ("" if self.node.is_terminal or not self.side else f".{self.side}[{self.index}]")

    @property
    def dtype(self) -> DType:
        return DTYPES[(self.entry or self.node.entry)["dtype"]]

    @property
    def is_parameter(self) -> bool:
        return self.argument.get("kind") == "parameter"


@dataclass(eq=False)
class Hop(Subject):
    """One call of connect."""

    start: AdfPort
    end: AdfPort
    kinds: dict[str, Entry]  # its template arguments, for the "out" end and the "in" end
    where: str


@dataclass(eq=False)
class Link:
    """From an output to an input, through any number of graphs' ports, splits and merges."""

    start: AdfPort
    end: AdfPort
    hops: tuple[Hop, ...]
    entry: Entry = field(default_factory=dict)
    packet_words: int = 0  # if a data file tells

    @property
    def branches(self) -> list[AdfPort]:
        """The outputs of splits and the inputs of merges that it passes."""
        ends = (port for hop in self.hops for port in (hop.start, hop.end) if port.node.is_switch)
        return [port for port in ends if (port.side == "out") == (port.node.kind == "pktsplit")]
