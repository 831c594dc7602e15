"""Runs the preprocessor over the user's source, with our headers in place of AMD's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from aiesim.errors import InputError
from aiesim.frontends.adf.capture.diagnostics import first_error, unset_macros
from aiesim.frontends.adf.capture.missing import is_vendors, where_to_find
from aiesim.frontends.adf.capture.survey import TOP
from aiesim.frontends.adf.capture.toolchain import Finished, execute, find_compiler
from aiesim.frontends.adf.capture.unit import HEADERS, Unit, place

MAX_CALLS = 500_000
MAX_SOURCE_BYTES = 32 << 20

# Made empty at once, which saves a run of the preprocessor for each.
_USUAL = (
    *("adf/new_frontend/adf.h", "adf/stream/types.h", "adf/window/types.h", "adf/io_buffer/io_buffer.h"),
    *("aie_api/aie_adf.hpp", "aie_api/utils.hpp", "aie_api/operators.hpp"),
    *("adf/adf_api/XRTConfig.h", "adf/adf_api/AIERuntimeControl.h"),
)
_NOT_FOUND = re.compile(
    r"^(.*?):(\d+):\d+: fatal error: (?:'(.+)' file not found|(.+): No such file or directory)", re.M
)
_MAX_MISSING = 40


@dataclass(frozen=True)
class Missing:
    name: PurePosixPath
    source: Path
    where: str

    def error(self) -> InputError:
        return InputError(f"cannot find the header {self.name}.", where_to_find(self.name, self.source), self.where)


@dataclass
class Build:
    """One import's compiler, options and scratch folder."""

    source: Path
    includes: Sequence[Path]
    defines: Sequence[str]
    seconds: float
    folder: Path
    compiler: list[str] = field(default_factory=find_compiler)
    missing: dict[str, Missing] = field(default_factory=dict)  # by the path of the empty file that stands in
    unset: dict[str, str] = field(default_factory=dict)  # macros that #if took as 0, each with its place

    def compile(self, *arguments: str) -> Finished:
        finished = execute([*self.compiler, "-std=gnu++17", *arguments], self.seconds)
        if finished.timed_out:
            cause = f"the compiler did not finish within {self.seconds:g} s."
            raise InputError(cause, "Allow more with --timeout.", str(self.source))
        return finished

    def preprocess(self, top: str | None) -> Unit:
        """A header that is not found is made empty and noted in `missing`, since it may serve the host alone."""
        ending, result = self.folder / "top.cpp", self.folder / "preprocessed.ii"
        ending.write_text(f'#line 1 "--top"\n{construction(top) if top else ""}\n', encoding="utf-8")
        empty = self.folder / "empty"
        for usual in _USUAL:
            _touch(empty / usual)
        options = [f"-I{folder}" for folder in (HEADERS, empty, *self.includes, self.source.parent)]
        options += [f"-D{define}" for define in (f"AIESIM_MAX_CALLS={MAX_CALLS}", *self.defines)]
        options += ["-include", str(HEADERS / "adf.h"), "-include", os.path.join(os.curdir, self.source)]
        while (finished := self.compile("-E", "-Wundef", *options, str(ending), "-o", str(result))).status:
            lost = _NOT_FOUND.search(finished.errors)
            if not lost:
                raise self.first_missing() or first_error(finished, str(self.source))
            name = PurePosixPath(lost[3] or lost[4])
            header = Missing(name, self.source, place(lost[1], lost[2]))
            if (
                name.is_absolute()
                or ".." in name.parts
                or len(self.missing) == _MAX_MISSING
                or not _touch(empty / name)
            ):
                raise self.first_missing() or header.error()
            if not is_vendors(name):
                self.missing[str(empty / name)] = header
        if result.stat().st_size > MAX_SOURCE_BYTES:
            cause = f"with its headers, the source is larger than the limit of {MAX_SOURCE_BYTES:,} bytes."
            raise InputError(cause, "Leave large tables out with a macro and -D.", str(self.source))
        self.unset = unset_macros(finished.errors)
        return Unit.parse(result.read_text(encoding="utf-8", errors="surrogateescape"))

    def users_files(self, unit: Unit) -> list[Path]:
        """Without the stand-ins in the scratch folder, and the names that a #line has made up."""
        named = (Path(stretch.file) for stretch in unit.stretches if stretch.users and os.path.isfile(stretch.file))
        files = dict.fromkeys(file.parent.resolve() / file.name for file in named)
        return [file for file in files if not file.is_relative_to(self.folder.resolve())]

    def first_missing(self) -> InputError | None:
        return next((header.error() for header in self.missing.values()), None)


def construction(top: str) -> str:
    return f"auto& {TOP} = (aiesim::forget(), *new {top}{'' if top.rstrip().endswith((')', '}')) else '()'});"


def _touch(path: Path) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError:
        return False
    return True
