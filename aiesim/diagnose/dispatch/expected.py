"""Finds the places of an mlir-aie program that its overlay's expectations name."""

from collections.abc import Mapping

from aiesim.checks.expectations import Expected, resolve
from aiesim.checks.upstream import Feeding
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.errors import InputError, suggest
from aiesim.frontends.mlir_aie.code.origins import Writer
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.machine.program import Machine
from aiesim.scenario.wildcards import expand_wildcards


def with_stars_expanded(overlay: ProgramOverlay, machine: Machine) -> ProgramOverlay:
    names = list(GraphParts(machine, machine.graphs[0]).places)
    return expand_wildcards(overlay, lambda _: names)


def resolve_in_program(
    overlay: ProgramOverlay, machine: Machine, writers: Mapping[str, Writer]
) -> dict[str, list[Expected]]:
    parts = GraphParts(machine, machine.graphs[0])
    places, feeding = parts.places, Feeding(parts)
    buffers = [place.name for place in parts.endpoints]
    moved = {*places, *(buffer.name for buffer in parts.buffers)}
    unmoved = {buffer.name for buffer in machine.buffers if not buffer.site} - moved
    for number, stated in enumerate(overlay.expect):
        where = overlay.where("expect", number)
        for name in (stated.at, stated.same_as):
            if name in unmoved:
                cause = f"no transfer of the sequence reads or writes {name}."
                raise InputError(cause, "Check the buffer of each transfer, or remove this check.", where)
        if stated.min_mb_per_s and stated.at not in buffers:
            cause = f"min_mb_per_s applies only at a buffer that the host moves, which {stated.at} is not."
            raise InputError(cause, suggest(stated.at, buffers), where)
        if stated.at in places and stated.same_as in places:
            _refuse_other_input(places[stated.at], places[stated.same_as], feeding, writers, where)
    resolved = resolve(overlay, machine)
    for expected in resolved[machine.graphs[0].name]:
        _refuse_untouched_output(expected, writers)
    return resolved


def _refuse_untouched_output(expected: Expected, writers: Mapping[str, Writer]) -> None:
    """An output is taken to keep its input's order, which would pass a core that is seen to write nothing there."""
    for path in filter(None, (expected.same_as, expected.contiguous)):
        for output in path.outputs:
            if output.name not in writers and Place("port", output.name) != path.reference:
                cause = (
                    f"no order can be followed to {expected.at}, because the core never gives an object of "
                    f"{output.name} to a function that writes it, and never stores to one."
                )
                fix = "Check the arguments of its calls. If they are right, check the order before and after that core."
                raise InputError(cause, fix, expected.where)


def _refuse_other_input(
    place: Place, reference: Place, feeding: Feeding, writers: Mapping[str, Writer], where: str
) -> None:
    """If the reference's samples come to a core, but not by the input whose order it is taken to keep."""
    covered = feeding.of(place, "origins")
    if reference in covered:
        return
    for output in (name for kind, name in covered if kind == "port" and name in writers):
        for port in feeding.parts.routine_of[output].inputs[1:]:
            if reference in feeding.of(Place("port", port.name), "all"):
                writer = writers[output]
                cause = (
                    f"the order of {reference.name} cannot be followed to {place.name}, "
                    f"because {output} is not known to keep that of {port.name}."
                )
                keep = f"functions.{writer.function}.origins: keep"
                raise InputError(cause, f"If it does, state {keep} and {writer.choice(port.name)}.", where)
