"""Which input's samples each output of a core holds, by the `origins` that the overlay gives its functions."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from aiesim.access.kept import PortBlock, kept_order
from aiesim.errors import InputError, suggest
from aiesim.frontends.mlir_aie.overlay import INLINE, ProgramOverlay
from aiesim.machine.core import CorePort
from aiesim.scenario.wildcards import star_pattern

_CHECK_AROUND = "Use origins: new, and check the order before and after this core."


class Writer(NamedTuple):
    """A function that is given an output's object."""

    function: str
    arguments: tuple[str, ...]  # the port of each, or nothing

    def choice(self, port: str) -> str:
        """The setting that makes that input the one whose order is kept."""
        named = self.arguments.index(port) if port in self.arguments else port
        return f"functions.{self.function}.origins_from: {named}"


class _Producer(NamedTuple):
    writer: Writer
    source: CorePort | None  # the input whose samples it passes on; None for new data


class PortOrigins:
    """It is told what a core acquires, calls and releases, in order.

    In the machine program an output's object is made, at its release, from the latest object of the core's first input.
    """

    def __init__(self, overlay: ProgramOverlay) -> None:
        self.overlay = overlay
        self.called: dict[str, bool] = {}  # each function with origins, and whether it has been given an output
        self.writers: dict[str, Writer] = {}  # the last of each output
        self._ports: dict[str, CorePort] = {}  # in the order of their first use
        self._producers: dict[str, _Producer] = {}  # by output
        self._held = Counter[str]()  # objects, by port
        self._used: set[str] = set()  # ports of which an object is given to a function, loaded or stored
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

    def port_of(self, buffer: str) -> CorePort | None:
        return next((port for port in self._ports.values() if buffer in port.buffers), None)

    def call(self, function: str, arguments: list[CorePort | None]) -> None:
        """Each argument is the port of which it is an object, if any."""
        self._used |= {port.name for port in arguments if port}
        writes = self.overlay.writes(function)
        written = arguments if writes is None else [port for place, port in enumerate(arguments) if place in writes]
        outputs = [port for port in written if port and port.output]
        names = () if function == INLINE else tuple(port.name if port else "" for port in arguments)
        self.writers |= {output.name: Writer(function, names) for output in outputs}
        facts = self.overlay.functions.get(function)
        if not facts or facts.origins is None:
            return
        self.called[function] = self.called.get(function, False) or bool(outputs)
        for output in outputs:
            source = None if facts.origins == "new" else self._source(function, arguments)
            self._write(output, _Producer(self.writers[output.name], source))

    def ports(self) -> tuple[CorePort, ...]:
        """With the input first whose samples are passed on."""
        stated = [producer.source for producer in self._producers.values()]
        assumed = [self._assumed_source(port) for port in self._ports.values() if port.output]
        first = next(iter(self._inputs), None)
        source = next(filter(None, [*stated, *assumed]), first)
        ports = sorted(self._ports.values(), key=lambda port: not _is(source, port) or _is(first, port))
        return tuple(self._with_origins(port, source) if port.output else port for port in ports)

    @property
    def unused_inputs(self) -> list[str]:
        return [port.name for port in self._inputs if port.name not in self._used]

    @property
    def _inputs(self) -> list[CorePort]:
        return [port for port in self._ports.values() if not port.output]

    def _assumed_source(self, output: CorePort) -> CorePort | None:
        """Without `origins`: the first input of the output's size that its writer is given, or else the core uses."""
        arguments = self.writers[output.name].arguments if output.name in self.writers else ()
        given = [port for name in arguments for port in self._inputs if port.name == name]
        used = [port for port in self._inputs if port.name in self._used]
        return next((port for port in (*given, *used[:1]) if port.words == output.words), None)

    def _source(self, function: str, arguments: list[CorePort | None]) -> CorePort:
        chosen, inputs = self.overlay.functions[function].origins_from, self._inputs
        if not inputs:
            raise self._error(function, "the core has no input whose origins to keep.", "Use origins: new.")
        given = {place: port for place, port in enumerate(arguments) if port and not port.output}
        if chosen is None:
            # One that reads only the core's own buffers is the last of several, which together pass an input on.
            return next(iter(given.values()), inputs[0])
        names = [port.name for port in inputs]
        if isinstance(chosen, str):
            matches = [port for port in inputs if star_pattern(chosen).fullmatch(port.name)]
            if len(matches) == 1:
                return matches[0]
            cause = f"{chosen} names {len(matches)} of the inputs of a core that calls {function}, and must name one."
            fix = suggest("", names)
        elif function == INLINE or not given:
            cause, fix = f"{function} has no argument that its core consumes.", f"Name a port. {suggest('', names)}"
        elif chosen in given:
            return given[chosen]
        else:
            cause = f"argument {chosen} of {function}, counted from 0, is not an object that its core consumes."
            fix = suggest("", (f"{place} ({port.name})" for place, port in given.items()))
        raise self._error(function, cause, fix, "origins_from")

    def _write(self, output: CorePort, producer: _Producer) -> None:
        function, source = producer.writer.function, producer.source
        earlier = self._producers.setdefault(output.name, producer).writer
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

    def _with_origins(self, output: CorePort, source: CorePort | None) -> CorePort:
        if output.name not in self._producers:
            return replace(output, keeps_origins=bool(source and _is(self._assumed_source(output), source)))
        function = self._producers[output.name].writer.function
        origins = self.overlay.functions[function].origins
        if origins == "new":
            return output
        assert source and origins
        if output.name in self._irregular:
            cause = f"the core releases an object of {output.name} that {function} has not made from the latest of "
            raise self._not_followed(function, f"{cause}{source.name}.")
        where = self.overlay.where("functions", function, "origins")
        try:
            order = kept_order(origins, _block(source), _block(output), where)
        except InputError as error:
            others = [port for port in self._inputs if not _is(source, port)]
            if not others:
                raise
            likeliest = min(others, key=lambda port: _block(port).samples != _block(output).samples).name
            choice = self._producers[output.name].writer.choice(likeliest)
            fix = f"If it keeps the order of {likeliest}, state {choice}.\n{error.fix}"
            raise InputError(error.cause, fix, error.where) from None
        return replace(output, keeps_origins=True, order=order)

    def _error(self, function: str, cause: str, fix: str, key: str = "origins") -> InputError:
        return InputError(f"functions.{function}.{key}: {cause}", fix, self.overlay.where("functions", function, key))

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
    return PortBlock(port.name, port.samples, port.dtype)
