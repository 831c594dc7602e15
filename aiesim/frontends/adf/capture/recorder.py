"""Builds and runs the user's C++ far enough to construct the graph, and returns what our headers wrote down."""

import json
import re
import signal
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiesim.errors import InputError
from aiesim.formats.checksums import checksum
from aiesim.frontends.adf.capture.diagnostics import compile_errors, first_error, shortened
from aiesim.frontends.adf.capture.ending import FINISH, ending
from aiesim.frontends.adf.capture.preprocess import MAX_CALLS, Build
from aiesim.frontends.adf.capture.survey import SourceSurvey
from aiesim.frontends.adf.capture.toolchain import Finished, execute
from aiesim.frontends.adf.capture.trimming import NOT_COMPILED, Trimmer
from aiesim.frontends.adf.capture.unit import Unit

Event = dict[str, Any]

_MAX_ROUNDS = 12
_OPTIONS = ("-w", "-O0", "-pipe", "-fpermissive", "-Wno-narrowing", "-fno-access-control", "-fdiagnostics-color=never")
# Kernels are declared, and never defined.
_LINKER = ("-Wl,-undefined,dynamic_lookup",) if sys.platform == "darwin" else (
    "-fno-pie", "-no-pie", "-Wl,--warn-unresolved-symbols")  # fmt: skip


@dataclass(frozen=True)
class Capture:
    events: list[Event]
    unit: Unit  # whose lines the events count
    unset: dict[str, str]  # macros that #if took as 0, each with its place
    checksums: dict[Path, str]  # of the user's files that the preprocessor read


def record(source: Path, top: str | None, includes: Sequence[Path], defines: Sequence[str], seconds: float) -> Capture:
    with tempfile.TemporaryDirectory(prefix="aiesim-") as folder:
        build, trimmer = Build(source, includes, defines, seconds, Path(folder)), Trimmer(str(source))
        survey = _with_top(build, top)
        checksums = {file: checksum(file) for file in build.users_files(survey.unit)}
        program, linked = _compile(build, survey, trimmer)
        log = build.folder / "record"
        finished = execute([str(program)], seconds, AIESIM_RECORD=str(log))
        lines = log.read_bytes().decode(errors="replace").split("\n")[:-1] if log.exists() else []
    if finished.status or not lines or not lines[-1].startswith('{"event":"stop"'):
        raise _crash(finished, linked, build)
    *events, stop = map(json.loads, lines)
    if stop["reason"] == NOT_COMPILED:
        cause = "building the graph calls this function, which has kernel ports and so is not compiled."
        unforeseen = InputError(cause, "Do not call kernels from a graph.", survey.unit.where(stop["line"]))
        raise trimmer.bodies.get(stop["line"], unforeseen)
    if stop["reason"] != "finished":
        cause = f"the graph makes more than the limit of {MAX_CALLS:,} ADF calls."
        raise InputError(cause, "Look for a loop that does not end.", str(source))
    first = next((index for index, event in enumerate(events) if event["event"] == "forget"), 0)
    return Capture(events[first:], survey.unit, build.unset, checksums)


def _with_top(build: Build, top: str | None) -> SourceSurvey:
    """The source, with exactly the graphs to import constructed in it."""
    survey = SourceSurvey(build.preprocess(top))
    if not survey.instances:
        if error := build.first_missing():
            raise error
        survey = SourceSurvey(build.preprocess(survey.only_top(str(build.source))))
    # A header that comes after the last of the graph cannot have changed it.
    end = survey.unit.line(survey.roots[-1].end)
    for stretch in survey.unit.stretches:
        if stretch.file in build.missing and stretch.start < end:
            raise build.missing[stretch.file].error()
    if top and len(survey.instances) > 1:
        others = {(root.start, root.end): "" for root in survey.roots[:-1] if root.kind != "class"}
        survey = SourceSurvey(survey.unit.edited(others))
    return survey


def _compile(build: Build, survey: SourceSurvey, trimmer: Trimmer) -> tuple[Path, Finished]:
    file, program = build.folder / "graph.ii", build.folder / "graph"
    end, last = survey.roots[-1].end, ending(survey)
    edits = trimmer.foreseen(survey) | {(end, end): FINISH}
    for _ in range(_MAX_ROUNDS):
        unit = survey.unit.edited(edits)
        file.write_text(unit.text + last, encoding="utf-8", errors="surrogateescape")
        finished = build.compile(*_OPTIONS, str(file), "-o", str(program), *_LINKER)
        if not finished.status:
            return program, finished
        if not (errors := compile_errors(finished.errors, unit)):
            raise first_error(finished, str(build.source))
        survey = SourceSurvey(unit)
        edits = trimmer.after(errors, survey)
    raise errors[0].for_user(unit, str(build.source))


def _crash(finished: Finished, linked: Finished, build: Build) -> InputError:
    source = str(build.source)
    if finished.timed_out:
        cause = f"constructing the graph did not finish within {build.seconds:g} s."
        return InputError(cause, "Look for a loop that does not end, or allow more with --timeout.", source)
    how = f"exited with status {finished.status}"
    if finished.status < 0:
        how = f"crashed ({signal.strsignal(-finished.status)})"
    said = " ".join(finished.errors.strip().splitlines()[-2:]).replace(f"{build.folder.name}/", "")
    fix = "Correct the graph's constructor. It runs in the current folder."
    undefined = dict.fromkeys(re.findall(r"undefined (?:reference to `|symbol: )([^'\n(]+)", linked.errors))
    constructors = [name for name in undefined if re.search(r"(\w+)(<.*>)?::\1$", name)]
    if finished.status == -signal.SIGSEGV and undefined:
        names = shortened(", ".join(constructors or undefined))
        fix = f"If it uses something that another file defines, #include that file. Not defined here: {names}"
    return InputError(
        f"the program {how} while it constructed the graph{': ' + shortened(said) if said else '.'}", fix, source
    )
