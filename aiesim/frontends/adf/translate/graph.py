"""The recorded calls as one flat graph: sub-graphs are dissolved, and each constraint lies with its node or port."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from aiesim.errors import InputError
from aiesim.frontends.adf.capture.recorder import Capture, Event
from aiesim.frontends.adf.translate.hops import follow_hops
from aiesim.frontends.adf.translate.naming import NameClues, node_names
from aiesim.frontends.adf.translate.notes import Notes
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Entry, Hop, Link, Setting, refusal

_MAX_BUFFER_PORTS = 256
_MAX_BRANCHES = 32


class AdfGraph:
    def __init__(self, record: Capture) -> None:
        self.assumed, self.left_out = Notes(), Notes()
        self.doubts: dict[str, None] = {}  # what is not kept, and could change the verdict
        self._where = record.unit.where
        self._nodes: dict[int, AdfNode] = {}
        self.hops: dict[int, Hop] = {}
        events: dict[str, list[Event]] = defaultdict(list)
        for event in record.events:
            events[event["event"]].append(event)
        if refused := events["refused"]:
            raise refusal(refused[0]["call"], self._where(refused[0]["line"]))
        for event in events["node"]:
            self._add_node(event)
        self._name(events["name"], {event["id"]: record.unit.line_text(event["line"]) for event in events["node"]})
        for event in events["connect"]:
            self._add_hop(event)
        self.wired = {port for hop in self.hops.values() for port in (hop.start, hop.end)}
        for event in events["setting"]:
            where = self._where(event["line"])
            self.subject(event["target"], where).settings[event["name"]] = Setting(event["value"], where)
        self._note_replaced_patterns(events["assignment"])
        self.locations = [{**event, "where": self._where(event["line"])} for event in events["location"]]
        switches = [node for node in self._nodes.values() if node.is_switch]
        self.links = [link for chain in follow_hops(self.hops.values(), switches) if (link := self._link(chain))]
        self._connected = {port for link in self.links for port in (link.start, link.end)}
        real = (node for node in self._nodes.values() if node.kind != "port" and not node.is_switch)
        self.nodes = [node for node in real if self._is_used(node)]

    def leave_out(self, subject: str, reason: str, where: str, doubt: str = "") -> None:
        self.left_out.add(subject, reason, where)
        self.doubts[doubt or subject] = None

    def subject(self, target: Sequence[Any], where: str) -> AdfNode | AdfPort | Hop:
        number, side, index = target
        if number in self.hops:
            return self.hops[number]
        if number not in self._nodes:
            raise InputError(
                "this uses a kernel, buffer or PLIO that was not created.", "Call its create() first.", where
            )
        node = self._nodes[number]
        if not side and node.kind != "port":
            return node
        if (side, index) not in node.ports:
            cause = f"{node.name}.{side}[{index}] does not exist: {node.name} has {len(node.side(side))} such ports."
            raise InputError(cause, "Check the index against the kernel's arguments or the buffer's create().", where)
        return node.ports[side, index]

    def _add_node(self, event: Event) -> None:
        node = self._nodes[event["id"]] = AdfNode(event["kind"], event["details"], self._where(event["line"]))
        arguments = node.details.get("ports", ())
        if arguments is None:
            raise InputError("this kernel's class registers no function.", "Add REGISTER_FUNCTION.", node.where)
        sides: list[tuple[str, Entry]]
        if node.is_switch and not all(0 < node.details[side] <= _MAX_BRANCHES for side in ("in", "out")):
            raise InputError(f"a {node.kind} has from 1 to {_MAX_BRANCHES} branches.", "Use several.", node.where)
        if node.is_buffer or node.is_switch:
            if not all(0 <= node.details[side] <= _MAX_BUFFER_PORTS for side in ("in", "out")):
                cause = f"a buffer has from 0 to {_MAX_BUFFER_PORTS} writers, and as many readers."
                raise InputError(cause, "Correct the numbers in create().", node.where)
            sides = [(side, {}) for side in ("in", "out") for _ in range(node.details[side])]
        elif node.kind == "kernel":
            sides = [(argument["side"], argument) for argument in arguments]
        else:
            sides = [("" if node.kind == "port" else "out" if node.kind.startswith("input") else "in", {})]
        for side, argument in sides:
            port = AdfPort(node, side, len(node.side(side)), argument)
            node.ports[side, port.index] = port

    def _name(self, events: list[Event], lines: dict[int, str]) -> None:
        for event in events:
            number, side, _ = event["target"]
            node = self._nodes.get(number)
            if node and not side and (not node.path or len(event["path"]) > len(node.path)):
                node.path = event["path"]
        described = [
            NameClues(node.path, node.kind, node.details.get("label", ""), lines[number])
            for number, node in self._nodes.items()
        ]
        for node, name in zip(self._nodes.values(), node_names(described), strict=True):
            node.name = name

    def _add_hop(self, event: Event) -> None:
        where = self._where(event["line"])
        start, end = (self.subject(event[key], where) for key in ("from", "to"))
        assert isinstance(start, AdfPort) and isinstance(end, AdfPort)
        if start.side == "in" or end.side in ("out", "inout"):
            raise InputError(f"this connects {start} to {end}.", "Connect an output to an input, in that order.", where)
        self.hops[event["id"]] = Hop(start, end, {"out": event["from_as"], "in": event["to_as"]}, where)

    def _note_replaced_patterns(self, assignments: list[Event]) -> None:
        """A fix that is pasted above the line that it should replace would otherwise be lost in silence."""
        lines: dict[tuple[AdfNode | AdfPort | Hop, str], list[str]] = defaultdict(list)
        for event in assignments:
            where = self._where(event["line"])
            lines[self.subject(event["target"], where), event["name"]].append(where)
        for (port, call), (*earlier, last) in lines.items():
            for where in earlier:
                remark = f"this {call} has no effect, since the later one at {last} counts. Remove one of the two"
                if where == last:
                    remark = f"this line assigns {call} more than once, and only the last assignment counts"
                self.left_out.add(str(port), remark, where)

    def _link(self, route: tuple[Hop, ...]) -> Link | None:
        start, end = route[0].start, route[-1].end
        if not (start.side or end.side) and not any(hop.end.node.is_switch for hop in route):
            return None
        # What is said of a graph's port holds for the real one.
        for hop in route[1:] if start.side else (*route[1:], route[0]):
            if not hop.start.node.is_switch:
                self._pass_on(hop.start, start, end)
        if not end.side:
            self._pass_on(end, start, end)
        if start.is_parameter or end.is_parameter:
            # By default, a parameter that a kernel writes is asynchronous, and one that it reads is not.
            never_wait = start.peek("async", True) and end.peek("async", False)
            if start.side and end.side and not (never_wait and start.is_parameter and end.is_parameter):
                raise refusal("a synchronous run-time parameter that another node supplies", route[-1].where)
            return None
        ends = [self._real(port, side) for port, side in ((start, "out"), (end, "in"))]
        return Link(ends[0], ends[1], route) if ends[0] and ends[1] else None

    def _pass_on(self, port: AdfPort, start: AdfPort, end: AdfPort) -> None:
        inner = end if port.node.details["side"] == "in" else start
        for name, setting in list(port.settings.items()):
            real = {"read_access": start, "write_access": end}.get(name, inner)
            if (kept := real.settings.setdefault(name, setting)).value != setting.value:
                remark = f"this {name} is not kept, since it differs from the one at {kept.where}, which counts"
                self.leave_out(str(real), remark, setting.where, f"a second {name}")

    def _real(self, port: AdfPort, side: str) -> AdfPort | None:
        """An open port of the top graph becomes a PLIO. One of a sub-graph leads nowhere."""
        node = port.node
        if port.side:
            return port
        if sum(isinstance(step, str) for step in node.path) > 2:
            return None
        call = "read_access" if side == "out" else "write_access"
        if setting := port.settings.get(call):
            self.leave_out(node.name, f"{call} is for a buffer outside the imported graph", setting.where, call)
        node.kind, node.details["open"] = "input_plio" if side == "out" else "output_plio", True
        return node.ports.setdefault((side, 0), AdfPort(node, side, 0))

    def _is_used(self, node: AdfNode) -> bool:
        loose = [
            port for port in node.ports.values() if port.side and not (port.is_parameter or port in self._connected)
        ]
        if all(port.is_parameter for port in node.ports.values()):
            self.leave_out(node.name, "has no port that carries data", node.where)
            return False
        if loose and node.is_terminal:
            self.left_out.add(node.name, "not connected to anything", node.where)
        elif loose:
            raise InputError(f"{loose[0]} is not connected.", "Connect it, as ADF requires.", node.where)
        return not loose
