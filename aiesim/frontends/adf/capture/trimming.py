"""Leaves out the code that needs the AI Engine's compiler or the host's libraries, if the graph does not depend on it.

A function's body is replaced by a call that stops the program, so one that the graph does call is never skipped.
"""

import re

from aiesim.errors import InputError
from aiesim.frontends.adf.capture.diagnostics import CompileError
from aiesim.frontends.adf.capture.outline import Declaration
from aiesim.frontends.adf.capture.survey import TOP, SourceSurvey, is_variable

NOT_COMPILED = "not compiled"

_STOP = f'{{ ::aiesim::stop("{NOT_COMPILED}"); }}'
_PORT_TYPE = re.compile(r"(in|out)put_(\w*buffer(_1d)?|(window|stream|cascade|pktstream)(_\w+)?)|io_buffer")
_COMPILE_TIME = {"const", "constexpr", "using", "typedef", "enum"}

Edits = dict[tuple[int, int], str]


class Trimmer:
    def __init__(self, source: str) -> None:
        self.source = source
        self.bodies: dict[int, InputError] = {}  # why each body was left out, by its first line
        self.dropped: dict[str, InputError] = {}  # why each name is no longer declared, or no longer constant

    def foreseen(self, survey: SourceSurvey) -> Edits:
        """Kernel bodies and main()."""
        edits: Edits = {}
        for d in survey.declarations:
            if d.name == "main" and not d.scope and "()" in d.head:
                edits[d.start, d.end] = ""
            elif d.body and any(map(_PORT_TYPE.fullmatch, d.signature_words)) and not survey.in_graph(d):
                edits[d.body] = _STOP
        return edits

    def after(self, errors: list[CompileError], survey: SourceSurvey) -> Edits:
        """What to leave out next. Raises the error if nothing may be."""
        found = [(error, self._culprit(error, survey)) for error in errors]
        for error, at in found:
            for name in at.declared if at and at.kind == "other" else ():
                self.dropped.setdefault(name, self._reported(error, survey))
        edits: Edits = {}
        # Bodies go first, since a syntax error in one can make the compiler misread what follows it.
        for error, at in found:
            offset = survey.unit.offset(error.line, error.column)
            if at and at.body and offset >= at.body[0] and not survey.unit.text.startswith(_STOP, at.body[0]):
                edits[at.body] = _STOP
                self.bodies.setdefault(survey.unit.line(at.body[0]), self._reported(error, survey))
                if "constexpr" in at.head:
                    self.dropped.setdefault(at.name, self._reported(error, survey))
        if edits:
            return edits
        needed = _needed(survey)
        for error, at in found:
            if at and not (at in needed or at.specialisation or "static_assert" in at.head):
                edits[at.start, at.end] = ""
                for name in at.declared:
                    self.dropped.setdefault(name, self._reported(error, survey))
        if edits:
            return edits
        error, at = found[0]
        if at and at.body and (earlier := self.bodies.get(survey.unit.line(at.body[0]))):
            raise earlier
        reported = self._reported(error, survey)
        raise _about_top(reported, self.source) if at and TOP in at.words else reported

    @staticmethod
    def _culprit(error: CompileError, survey: SourceSurvey) -> Declaration | None:
        """The innermost declaration around an error."""
        offset = survey.unit.offset(error.line, error.column)
        return next((d for d in reversed(survey.declarations) if d.start <= offset < d.end), None)

    def _reported(self, error: CompileError, survey: SourceSurvey) -> InputError:
        """An error that follows from what was left out is reported as the first one."""
        subject = re.search(r"'([^']*)'", error.message)
        quoted = re.findall(r"(\w+)(?:[(<]|::|$)", subject[1]) if subject else []
        if re.search("constexpr|constant expression", error.message):
            quoted += re.findall(r"\w+", survey.unit.line_text(error.line))
        first = next((self.dropped[name] for name in quoted if name in self.dropped), None)
        return first or error.for_user(survey.unit, self.source)


def _needed(survey: SourceSurvey) -> set[Declaration]:
    """What the graph may depend on. Without it, the compiler could quietly use another thing of the same name."""
    needed = {*survey.roots, *(d for d in survey.declarations if survey.in_graph(d))}
    words = {word for declaration in needed for word in declaration.words}
    for d in reversed(survey.declarations):
        is_global_variable = not d.owner and d.kind == "other" and "()" not in d.head
        if (is_global_variable or not _COMPILE_TIME.isdisjoint(d.head[:3])) and not words.isdisjoint(d.declared):
            needed.add(d)
            words |= d.words
    # An initialiser that runs before the graph may also change a variable that the graph reads.
    variables = [d for d in survey.declarations if not d.owner and is_variable(d) and d.start < survey.roots[-1].start]
    changeable = {name for d in variables if d in needed and _COMPILE_TIME.isdisjoint(d.head) for name in d.declared}
    changers = {d.name for d in survey.declarations if d.body and not changeable.isdisjoint(d.words)}
    return needed | {d for d in variables if d.kind == "other" and not d.words.isdisjoint(changeable | changers)}


def _about_top(error: InputError, source: str) -> InputError:
    cause = error.cause.replace("the graph does not compile", "cannot construct the top graph")
    fix = "Name it with its template and constructor arguments, as in --top 'Class<8, int16>(1024)'."
    return InputError(cause, fix, source)
