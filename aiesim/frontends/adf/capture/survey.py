"""Which of a source's declarations build the graph."""

import re

from aiesim.errors import InputError
from aiesim.frontends.adf.capture.outline import Declaration, is_name, outline
from aiesim.frontends.adf.capture.unit import Unit

TOP = "aiesim_top"  # the variable that holds a graph which aiesim constructs itself

# A global that mentions one of these takes part in building the graph.
_ADF_OBJECTS = {"connect", "platform", "input_plio", "output_plio", "input_gmio", "output_gmio", "PLIO", "GMIO"}
_TYPE = re.compile(r"(?:<|=\s*new\b|=)\s*(?:\w+::)*(\w+)\b(?!\s*::)")  # as in array<G, 2>, new G or = G()
_NOT_VARIABLES = {"typedef", "using", "extern", "friend", "static_assert"}


def is_variable(declaration: Declaration) -> bool:
    head = declaration.head
    forward = declaration.kind == "other" and len(head) == 3 and head[0] in ("class", "struct")
    return declaration.kind != "function" and not forward and _NOT_VARIABLES.isdisjoint(head[:2])


def qualified(declaration: Declaration, name: str) -> str:
    return "::".join((*declaration.scope, name))


class SourceSurvey:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.declarations = outline(unit.text, unit.users_spans())
        self.classes: list[Declaration] = []  # those derived from adf::graph
        self.instances: list[tuple[Declaration, str]] = []  # the global graphs, with their names
        self.roots: list[Declaration] = []  # those, and the globals that connect them
        self.types = {"graph"}
        for declaration in self.declarations:
            self._classify(declaration)

    def _classify(self, declaration: Declaration) -> None:
        head, declared = declaration.head, declaration.declared
        if declaration.kind == "class":
            bases = head[head.index(":") :] if ":" in head else []
            if self.types.isdisjoint(bases):
                return
            self.classes.append(declaration)
            self.types.add(declaration.name)
            declared = declared[1:]
        elif declaration.kind == "other" and head[:1] in (["typedef"], ["using"]) and not self.types.isdisjoint(head):
            self.types.update(declared)
        if not declared or not is_variable(declaration) or declaration.owner in self.classes:
            return
        of_type = head[: head.index(declared[0])]
        if "void" in of_type or ("&" in of_type and declared[0] != TOP):
            return
        if declaration.template and declaration.kind != "class":
            return
        holds_graphs = declared[0] == TOP or self._holds_graphs(declaration, of_type)
        if declaration.owner:
            if holds_graphs and "*" not in of_type:  # a plain struct around a graph
                self.types.add(declaration.owner.name)
        elif holds_graphs:
            self.instances += [(declaration, name) for name in declared]
            self.roots.append(declaration)
        elif declaration.words & (_ADF_OBJECTS | {name for _, name in self.instances}):
            self.roots.append(declaration)

    def _holds_graphs(self, declaration: Declaration, of_type: list[str]) -> bool:
        if "auto" not in of_type and "<>" not in of_type:
            return not self.types.isdisjoint(of_type)
        mentioned = _TYPE.findall(self.unit.text, declaration.start, declaration.end)
        return not self.types.isdisjoint([*of_type, *mentioned])

    def in_graph(self, declaration: Declaration) -> bool:
        return declaration in self.classes or declaration.owner in self.classes

    def members(self) -> dict[str, list[str]]:
        """The data members of each graph class."""
        members: dict[str, list[str]] = {graph.name: [] for graph in self.classes if graph.name}
        for d in self.declarations:
            is_data = d.kind == "other" and is_variable(d) and "static" not in d.head and not _is_method(d)
            if d.owner and d.owner.name in members and is_data:
                members[d.owner.name] += d.declared
        return members

    def only_top(self, source: str) -> str:
        """The one graph class that no other uses."""
        names = {graph.name for graph in self.classes}
        used = {
            word
            for d in self.declarations
            if d in self.classes or (d.kind == "function" and not names.isdisjoint(d.head))
            for word in self._meant(d.words) - {d.name, *(d.head if d.kind == "function" else ())}
        }
        tops = {qualified(graph, graph.name): graph for graph in self.classes if graph.name not in used}
        if not self.classes:
            cause = "there is no class derived from adf::graph."
            raise InputError(
                cause, "Name the file that holds the graph, and give the -D options that it needs.", source
            )
        if len(tops) != 1:
            choices = ", ".join(tops or sorted(names))
            raise InputError(f"there are several top graphs: {choices}.", "Choose one with --top CLASS.", source)
        [(name, graph)] = tops.items()
        return f"{name}<>" if graph.template else name

    def _meant(self, words: set[str]) -> set[str]:
        """These names, and those that aliases among them stand for."""
        for alias in reversed(self.declarations):
            if alias.head[:1] in (["typedef"], ["using"]) and not words.isdisjoint(alias.declared):
                words = words | alias.words
        return words


def _is_method(declaration: Declaration) -> bool:
    head = declaration.head
    return "()" in head and "=" not in head[: head.index("()")] and is_name(declaration.name)
