"""Files, overlays and --set values -> a checked Scenario."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.tree import Map, locate, shown
from aiesim.formats.yaml.validation import validate
from aiesim.scenario.checks.faults import refuse
from aiesim.scenario.checks.imported import refuse_stale_import
from aiesim.scenario.checks.interleave import interleave_faults
from aiesim.scenario.checks.whole import check, check_counts
from aiesim.scenario.documents import (
    UNNAMED,
    Document,
    Documents,
    Overlay,
    Settings,
    read_documents,
    read_settings,
)
from aiesim.scenario.interleave import Interleave, expand_interleave
from aiesim.scenario.limits import Allowance
from aiesim.scenario.merge import merge
from aiesim.scenario.model import GRAPH_SECTIONS, Scenario, Written
from aiesim.scenario.params import mentions, resolve_params
from aiesim.scenario.python_values import as_tree
from aiesim.scenario.repeat import expand_repeats
from aiesim.scenario.wildcards import expand_wildcards

__all__ = ["Documents", "Overlay", "Settings", "build", "data_files", "interleave_block", "load", "read_documents"]


def load(scenario: Overlay | Scenario, overlays: Sequence[Overlay] = (), set: Settings = ()) -> Scenario:
    """A scenario from a file, a bundled name, a mapping or a Scenario, with the overlays and then `set` applied.

    `set` holds texts such as "kernels.fft.cycles=2000", or maps such paths to values.
    """
    if isinstance(scenario, Scenario) and not overlays and not set:
        return _checked(scenario)
    return build(read_documents(scenario, overlays), set)


def build(documents: Documents, set: Settings = ()) -> Scenario:
    """The second half of `load`, for those who read once and build many times."""
    documents += read_settings(set)
    layers = _substituted(documents)
    tree = _expanded_interleave(_merged(layers, "interleave"))
    tree.where = documents[0].tree.where
    tree = _laid_over(tree, layers)
    check_counts(tree, tree.where)
    scenario = validate(Scenario, tree)
    scenario._written = Written(tree, document_paths(documents), _given(documents))
    return _checked(scenario)


def _expanded_interleave(short: Map) -> Map:
    """The graph that the block stands for; empty without a block."""
    if "interleave" not in short:
        return Map()
    place = short.places["interleave"]
    block = validate(Interleave, short["interleave"], place, ["interleave"])
    refuse(partial(locate, short), interleave_faults(block), "interleave")
    graph: Map = as_tree(expand_interleave(block), place)
    return graph


def _checked(scenario: Scenario) -> Scenario:
    refuse_stale_import(scenario)
    scenario = expand_wildcards(scenario)
    check(scenario)
    return scenario


def _given(documents: Documents) -> tuple[str, ...]:
    """Without the changes that aiesim itself lays over a scenario, such as a looser placement."""
    return *documents[0].given, *(name for each in documents[1:] for name in each.given if name != UNNAMED)


def document_paths(documents: Documents) -> tuple[Path, ...]:
    return tuple(path for document in documents for path in document.paths)


def data_files(documents: Documents) -> list[Path]:
    """The files that the documents name, also when they are an overlay or a plan, which cannot be built."""
    return [
        Path(os.path.normpath(layer.folder / entry["file"]))
        for layer in _substituted(documents)
        for key in GRAPH_SECTIONS
        if (section := layer.tree.get(key))
        for entry in (section.values() if isinstance(section, Map) else section)
        if entry and entry.get("file")
    ]


def interleave_block(documents: Documents, set: Settings = ()) -> Any:
    """The `interleave` block with parameters, overlays and `set` applied, not yet validated; None without one."""
    return _merged(_substituted(documents + read_settings(set)), "interleave").get("interleave")


def _laid_over(tree: Map, layers: Documents) -> Map:
    allowance = Allowance()
    for layer in layers:
        patch = layer.tree.copy()
        patch.pop("interleave", None)
        tree = merge(tree, patch, layer.folder, allowance)
    return tree


def _merged(documents: Documents, key: str) -> Map:
    """A tree with one top-level key alone, as all the documents leave it."""
    tree, allowance = Map(), Allowance()
    for document in documents:
        if key in document.tree:
            patch = Map()
            patch.put(key, document.tree[key], document.tree.places[key])
            tree = merge(tree, patch, document.folder, allowance)
            if isinstance(block := tree.get(key), Map):
                block.where = tree.places[key]
    return tree


def _substituted(documents: Documents) -> Documents:
    """The documents with their parameters filled in and their repeats written out."""
    tree, allowance = _merged(documents, "params"), Allowance()
    params = tree.get("params", Map())
    if not isinstance(params, Map):
        cause = f"params must be a mapping, not {shown(params)}."
        raise InputError(cause, "Write it as {N: 1024}.", tree.places["params"])
    scope = resolve_params(params, allowance)
    _check_added_params(documents, params)
    return tuple(
        each if each.literal else Document(expand_repeats(each.tree, scope, allowance), each.folder)
        for each in documents
    )


def _check_added_params(documents: Documents, params: Map) -> None:
    """A parameter that an overlay or --set adds and nothing uses is misspelt, and would change nothing in silence."""
    own = documents[0].tree.get("params")
    own = own if isinstance(own, Map) else Map()
    if added := [name for name in params if name not in own]:
        used = {name for document in documents for name in mentions(document.tree)}
        for name in added:
            if name not in used:
                fix = suggest(name[:100], map(str, own)) or "Remove it."
                raise InputError(f"the scenario has no parameter {shown(name)}.", fix, params.places[name])
