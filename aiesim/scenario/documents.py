"""A scenario, its overlays and --set values, each read into a tree. Nothing is combined or expanded yet."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aiesim.errors import InputError, suggest
from aiesim.formats.cpp.names import CPP_SUFFIXES
from aiesim.formats.yaml.parse import parse_yaml, read_yaml
from aiesim.formats.yaml.tree import Map, printable, shown
from aiesim.formats.yaml.validation import known_keys, unknown_key
from aiesim.scenario.bundled import bundled, find_bundled
from aiesim.scenario.model import Scenario
from aiesim.scenario.python_values import as_tree

Overlay = str | Path | Mapping[str, Any]
Settings = Mapping[str, object] | Sequence[str]
UNNAMED = "<scenario>"  # in `Scenario.given`, for one that came from a mapping
SHORT_FORMS = ("params", "repeat", "interleave")
_STEP = r"[^.\[\]\s]+(\[([0-9]+|\*)\])*"
_SET_PATH = re.compile(rf"{_STEP}(\.{_STEP})*")


@dataclass(frozen=True)
class Document:
    tree: Map
    folder: Path  # what its file names are relative to
    literal: bool = False  # made from a finished Scenario, in which a dollar is only a dollar
    paths: tuple[Path, ...] = ()  # that it was read from
    given: tuple[str, ...] = ()  # how the user named it


Documents = tuple[Document, ...]


def read_documents(
    scenario: Overlay | Scenario, overlays: Sequence[Overlay] = (), keys: Sequence[str] = ()
) -> Documents:
    """Reads the files, once for any number of builds. The result can be pickled.

    `keys` are those allowed at the top level, if not a scenario's.
    """
    if isinstance(overlays, str | Path | Mapping):
        overlays = [overlays]
    later = (_document(each, f"overlay {at + 1}", keys) for at, each in enumerate(overlays))
    return _document(scenario, "", keys), *later


def program_path(given: object) -> Path | None:
    """If it names an mlir-aie program."""
    return Path(given) if isinstance(given, str | Path) and str(given).lower().endswith(".mlir") else None


def scenario_path(name: str | Path) -> Path:
    """The file of that name, or else the bundled scenario."""
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    if path := find_bundled(str(name)):
        return path
    if os.path.isdir(name):
        raise InputError(f"{shown(str(name))} is a folder.", "Name the scenario file in it.")
    if os.path.isfile(f"{name}.yaml"):
        fix = f"Did you mean {shown(f'{name}.yaml')}?"
    else:
        fix = "Check the path." if Path(name).suffix else suggest(str(name)[:100], bundled())
    raise InputError(f"there is no file or bundled scenario {shown(str(name))}.", fix)


def _document(given: Overlay | Scenario, label: str, keys: Sequence[str]) -> Document:
    if isinstance(given, Scenario):
        written = given._written
        return Document(as_tree(given, label, written.tree), Path.cwd(), True, written.paths, written.given)
    if isinstance(given, Mapping):
        return Document(
            _top_level(as_tree(given, label), label, keys), Path.cwd(), given=(f"<{label}>" if label else UNNAMED,)
        )
    if program_path(given):
        fix = "Only run, machine and regress take one, as their first argument."
        raise InputError("this is an mlir-aie program, where a YAML file belongs.", fix, str(given))
    path = scenario_path(given)
    if path.suffix in CPP_SUFFIXES:
        fix = f"Make a scenario of it first: aiesim import {given} -o {path.stem}.yaml"
        raise InputError("this is C++, where a YAML file belongs.", fix, str(given))
    tree = read_yaml(path)
    tree = _top_level(Map(str(path)) if tree is None else tree, f"{path}:1", keys)
    return Document(tree, path.parent.resolve(), paths=(path.absolute(),), given=(str(given),))


def _top_level(tree: Any, where: str, keys: Sequence[str]) -> Map:
    if not isinstance(tree, Map):
        fix = "Start with a key such as `sources:`. `aiesim examples` lists scenarios to copy."
        raise InputError(f"a scenario is a YAML mapping, but this is {shown(tree)}.", fix, where)
    if type(version := tree.get("format")) is int and version > 1:
        cause = f"the file is in format {shown(version)}, and this release reads format 1."
        raise InputError(cause, "Upgrade aiesim.", tree.places["format"])
    known = [*keys] or [*known_keys(Scenario), *SHORT_FORMS]
    for key in tree:
        if key not in known:
            raise InputError(*unknown_key(key, known), tree.places[key])
    return tree


def read_settings(settings: Settings, keys: Sequence[str] = ()) -> Documents:
    """Each --set as a small overlay."""
    if isinstance(settings, Mapping):
        entries = [(str(key), value, f"--set {printable(str(key))}") for key, value in settings.items()]
    else:
        entries = [_assignment(text) for text in ([settings] if isinstance(settings, str) else settings)]
    documents = []
    for key, value, place in entries:
        steps, text = _steps(key, place), f"--set {key}={value}" if isinstance(settings, Mapping) else place
        # An overlay's list adds to these two, but --set sets.
        for tree in [None, value] if steps in (["connections"], ["expect"]) else [value]:
            for step in reversed(steps):
                tree = {step: tree}
            documents.append(Document(_top_level(as_tree(tree, place), place, keys), Path.cwd()))
        documents[-1] = replace(documents[-1], given=(text,))
    return tuple(documents)


def _assignment(text: str) -> tuple[str, Any, str]:
    key, _, value = text.partition("=")
    place = f"--set {printable(text)}"
    if not value.strip():
        raise InputError("there is no value.", "Write key=value, as in kernels.fft.cycles=2000. null deletes.", place)
    try:
        return key.strip(), parse_yaml(value.strip(), place), place
    except InputError as error:
        raise error.at(place) from None


def _steps(key: str, place: str) -> list[str | int]:
    if not _SET_PATH.fullmatch(key):
        raise InputError(
            f"{shown(key)} is not a path.", "Write keys with dots, as in kernels.fft.inputs[0].size.", place
        )
    steps = [int(step) if re.fullmatch("[0-9]{1,9}", step) else step for step in re.findall(r"[^.\[\]]+", key)]
    if steps[0] == "repeat":
        raise InputError("--set cannot change a repeat block.", "Set a parameter, or the nodes that it makes.", place)
    return steps
