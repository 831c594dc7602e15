"""Which input's samples each output of a core holds, by the `origins` that the overlay gives its functions."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from aiesim.access.kept import PortBlock, kept_order
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.machine.core import CorePort

_CHECK_AROUND = "Use origins: new, and check the order before and after this core."


class _Producer(NamedTuple):
    function: str
    source: CorePort | None  # the input whose samples it passes on; None for new data


class PortOrigins:
    """It is told what a core acquires, calls and releases, in order.

    In the machine program an output's object is made, at its release, from the latest object of the core's first input.
    """

    def __init__(self, overlay: ProgramOverlay) -> None:
        self.overlay = overlay
        self.called: dict[str, bool] = {}  # each function with origins, and whether it has been given an output
        self._ports: dict[str, CorePort] = {}  # in the order of their first use
        self._producers: dict[str, _Producer] = {}  # by output
        self._held = Counter[str]()  # objects, by port
        self._fresh: set[str] = set()  # outputs whose object their producer has made from the latest of its source
        self._irregular: set[str] = set()  # outputs of which an object was released that was not fresh

    def acquired(self, port: CorePort, objects: int) -> None:
        self._ports.setdefault(port.name, port)
        self._held[port.name] += objects
        if objects:
            self._fresh = {name for name in self._fresh if not _is(self._producers[name].source, port)}

    def released(self, port: CorePort, objects: int) -> None:
        self._ports.setdefault(port.name, port)
        self._held[port.name] -= objects
        if port.name not in self._fresh:
            self._irregular.add(port.name)
        self._fresh.discard(port.name)

    def call(self, function: str, buffers: list[str]) -> None:
        """`buffers` are its arguments."""
        facts = self.overlay.functions.get(function)
        if not facts or facts.origins is None:
            return
        given = [port for buffer in buffers for port in self._ports.values() if buffer in port.buffers]
        outputs = [port for port in given if port.output]
        self.called[function] = self.called.get(function, False) or bool(outputs)
        # One that reads only the core's own buffers is the last of several, which together pass an input on.
        source = next((port for port in (*given, *self._ports.values()) if not port.output), None)
        for output in outputs:
            if facts.origins != "new" and source is None:
                raise self._error(function, "the core has no input whose origins to keep.", "Use origins: new.")
            self._write(output, _Producer(function, None if facts.origins == "new" else source))

    def ports(self) -> tuple[CorePort, ...]:
        """With the input first whose samples are passed on."""
        first = next((port for port in self._ports.values() if not port.output), None)
        source = next((producer.source for producer in self._producers.values() if producer.source), first)
        ports = sorted(self._ports.values(), key=lambda port: not _is(source, port) or _is(first, port))
        return tuple(self._with_origins(port, source, first) if port.output else port for port in ports)

    def _write(self, output: CorePort, producer: _Producer) -> None:
        function, source = producer
        earlier = self._producers.setdefault(output.name, producer)
        if self.overlay.functions[earlier.function].origins != self.overlay.functions[function].origins:
            cause = f"{earlier.function} writes {output.name} too, and has other origins."
            raise self._error(function, cause, "State them for the last of the two only.")
        if source is None:
            return
        for other in (each.source for each in self._producers.values()):
            if other and not _is(other, source):
                raise self._not_followed(function, f"the core passes on both {other.name} and {source.name}.")
        for port in (source, output):
            if self._held[port.name] > 1:
                raise self._not_followed(function, f"the core holds {self._held[port.name]} objects of {port.name}.")
        self._fresh.add(output.name)

    def _with_origins(self, output: CorePort, source: CorePort | None, first: CorePort | None) -> CorePort:
        if output.name not in self._producers:  # as in a scenario, it keeps the order of a first input of its size
            return replace(output, keeps_origins=bool(first and _is(source, first) and first.words == output.words))
        function = self._producers[output.name].function
        origins = self.overlay.functions[function].origins
        if origins == "new":
            return output
        assert source and origins
        if output.name in self._irregular:
            cause = f"the core releases an object of {output.name} that {function} has not made from the latest of "
            raise self._not_followed(function, f"{cause}{source.name}.")
        order = kept_order(origins, _block(source), _block(output), self._where(function))
        return replace(output, keeps_origins=True, order=order)

    def _where(self, function: str) -> str:
        return self.overlay.where("functions", function, "origins")

    def _error(self, function: str, cause: str, fix: str) -> InputError:
        return InputError(f"functions.{function}.origins: {cause}", fix, self._where(function))

    def _not_followed(self, function: str, cause: str) -> InputError:
        return self._error(function, f"{cause} Following the order through that is not modelled.", _CHECK_AROUND)


def refuse_idle_origins(overlay: ProgramOverlay, cores: list[PortOrigins]) -> None:
    """They would have no effect, and their writer counts on one."""
    for function in (function for core in cores for function in core.called):
        if not any(core.called.get(function) for core in cores):
            cause = f"functions.{function}.origins: {function} is never given an object that its core produces."
            fix = "State the origins for the function that writes that object."
            raise InputError(cause, fix, overlay.where("functions", function, "origins"))


def _is(port: CorePort | None, other: CorePort) -> bool:
    return port is not None and port.name == other.name


def _block(port: CorePort) -> PortBlock:
    return PortBlock(port.name, port.words * WORD_BYTES // port.dtype.bytes, port.dtype)
