"""Lays one document over what the earlier ones made."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from aiesim.access.spellings import Domain, Order, Rearrange, Strided, Tiling
from aiesim.errors import InputError, suggest
from aiesim.formats.yaml.parse import MAX_DEPTH
from aiesim.formats.yaml.tree import Map, Seq, dotted, shown
from aiesim.formats.yaml.validation import known_keys, unknown_key
from aiesim.scenario.checks.settings import TIMING_NAMES
from aiesim.scenario.interleave import Interleave
from aiesim.scenario.limits import Allowance
from aiesim.scenario.model import NODE_SECTIONS, Scenario
from aiesim.scenario.ports import PORT

Steps = tuple[Any, ...]
_WHOLE = {"sources": ("dtype",), "sinks": ("dtype",), "buffers": ("dtype", "shape"), "connections": ("from", "to")}


def merge(tree: Map, patch: Map, folder: Path, allowance: Allowance, model: type[Scenario] = Scenario) -> Map:
    """`tree` with `patch` laid over it; neither is changed. The patch's file names are relative to `folder`.

    `model` has the keys that a null may delete.
    """
    return _Merger(tree, folder, allowance, model).keys(tree, patch, ())


class _Merger:
    def __init__(self, tree: Map, folder: Path, allowance: Allowance, model: type[Scenario]) -> None:
        self.tree, self.folder, self.allowance, self.model = tree, folder, allowance, model
        self.amends = any(tree.get(section) for section in NODE_SECTIONS)

    def value(self, old: Any, new: Any, path: Steps) -> Any:
        if not isinstance(new, Map | Seq):
            is_file = path[2:] == ("file",) and path[0] != "params" and isinstance(new, str | Path)
            return Path(os.path.normpath(self.folder / new)) if is_file else new
        self.allowance.spend(len(new), new.where)
        if len(path) > MAX_DEPTH:
            cause = f"parameters nest values deeper than the limit of {MAX_DEPTH} levels."
            raise InputError(cause, "Use fewer levels.", new.where)
        if self.amends and old is None and path in (("connections",), ("expect",)):
            old = Seq(new.where)
        if isinstance(new, Seq):
            if path == ("connections",) and isinstance(old, Seq):
                return self.connections(old, new)
            items = Seq(new.where, old.entries() if path == ("expect",) and isinstance(old, Seq) else ())
            for item, place in new.entries():
                items.add(self.value(None, item, (*path, len(items))), place)
            return items
        if old is not None and path[0] == "connections" and path[2:] in (("read",), ("write",)):
            old = _patterns_under(old, new)
        if isinstance(old, Seq):
            return self.items(old, new, path)
        return self.keys(old if isinstance(old, Map) and _same_spelling(old, new, path) else Map(new.where), new, path)

    def keys(self, old: Map, new: Map, path: Steps) -> Map:
        merged, nodes = old.copy(), len(path) == 1 and path[0] in NODE_SECTIONS
        for written, value in new.items():
            place = new.places[written]
            for key in self.nodes(merged, written, value, path[0], place) if nodes else (written,):
                if value is None and path[:1] != ("params",):
                    _delete(merged, key, path, place, self.model)
                else:
                    kept = _keeps_place(merged.get(key), value, path)
                    merged.put(
                        key, self.value(merged.get(key), value, (*path, key)), merged.places[key] if kept else place
                    )
        if _settles_rate(merged, new, path):
            _delete(merged, "assumed", path, new.where, self.model)
        if len(path) == 2 and path[0] == "kernels" and "steps" in new and "assumed_order" not in new:
            _delete(merged, "assumed_order", path, new.where, self.model)
        return merged

    def nodes(self, section: Map, name: Any, entry: Any, kind: str, place: str) -> list[Any]:
        """The nodes that a key stands for."""
        if isinstance(name, str) and "*" in name:
            if not section and not self.amends:
                fix = "If this file is an overlay, give it after its scenario."
                raise InputError(f"{shown(name)} matches nothing in {kind}.", fix, place)
            return self.matching(name, list(section), kind, place)
        if name in section or (entry is not None and (not self.amends or _is_whole(entry, kind))):
            return [name]
        if entry is None and not self.amends:
            raise InputError(f"{dotted([kind, name])} is empty.", "Indent its keys under it.", place)
        others = [other for other in NODE_SECTIONS if name in (self.tree.get(other) or ())]
        raise _absent(
            name,
            entry,
            kind,
            f"It is in {others[0]}." if others else suggest(str(name)[:100], map(str, section)),
            place,
        )

    def matching(self, pattern: str, names: list[Any], kind: str, place: str) -> list[Any]:
        self.allowance.spend(len(names), place)
        if found := [name for name in names if len(pattern) < 200 and fnmatchcase(str(name), pattern)]:
            return found
        raise InputError(f"{shown(pattern)} matches nothing in {kind}.", suggest("", map(str, names)), place)

    def items(self, old: Seq, new: Map, path: Steps) -> Seq:
        """A mapping changes a list's items, which it reaches by their position before the change, or by name."""
        entries, named = dict(enumerate(old.entries())), _named(old) if path == ("connections",) else {}
        self.allowance.spend(len(old) // 16, new.where)
        for key, value in new.items():
            place = new.places[key]
            for at in self.positions(key, len(old), named, path, place):
                if value is None:
                    entries.pop(at, None)
                elif at in entries:
                    item, was = entries[at]
                    entries[at] = (
                        self.value(item, value, (*path, at)),
                        was if _keeps_place(item, value, path) else place,
                    )
        return Seq(old.where, entries.values())

    def positions(self, key: Any, length: int, named: dict[str, int], path: Steps, place: str) -> list[int]:
        if key == "*":
            return self.matching(key, list(range(length)), dotted(path), place)
        if key not in named and isinstance(key, str) and re.fullmatch("[0-9]{1,9}", key):  # JSON has no other keys
            key = int(key)
        if key in named or (type(key) is int and 0 <= key < length):
            return [named.get(key, key)]
        if isinstance(key, str) and "*" in key:
            return [named[name] for name in self.matching(key, list(named), dotted(path), place)]
        fix = f"Give a position from 0 to {length - 1}, or the whole list." if length else "Give the whole list."
        if named and isinstance(key, str):
            fix = suggest(key[:100], named)
        raise InputError(f"{dotted(path)} has no item {shown(key)}.", fix, place)

    def connections(self, old: Seq, new: Seq) -> Seq:
        merged, named = old.copy(), _named(old)
        by_ends = {ends: at for at, entry in enumerate(old) if (ends := _ends(entry))}
        for entry, place in new.entries():
            name = entry.get("name") if isinstance(entry, Map) else None
            at = named[name] if isinstance(name, str) and name in named else by_ends.get(_ends(entry))
            if at is not None:
                merged[at] = self.value(merged[at], entry, ("connections", at))
            elif name is not None and not _is_whole(entry, "connections"):
                raise _absent(name, entry, "connections", suggest(str(name)[:100], named), place)
            else:
                merged.add(self.value(None, entry, ("connections", len(merged))), place)
        return merged


def _keeps_place(old: Any, new: Any, path: Steps) -> bool:
    """A section or an entry that is only amended stays where it was declared."""
    return len(path) < 2 and isinstance(old, Map | Seq) and (isinstance(new, Map) or not path)


def _settles_rate(port: Map, new: Map, path: Steps) -> bool:
    """A kernel port's rate is no longer assumed once a later document gives it."""
    if len(path) != 4 or path[0] != "kernels" or "assumed" not in port or "assumed" in new:
        return False
    rate = ("every", "at_call", "hold") if port.get("kind", "buffer") == "buffer" else ("size",)
    return any(new.get(key) is not None for key in rate)


def _delete(entries: Map, key: Any, path: Steps, place: str, model: type[Scenario]) -> None:
    if key in entries:
        del entries[key], entries.places[key]
        return
    known = known_keys(Interleave, path[1:]) if path[:1] == ("interleave",) else known_keys(model, path)
    if path == ("timing",):
        known += TIMING_NAMES
    elif not path:
        known += ["interleave", "params"]
    if key not in known:
        raise InputError(*unknown_key(key, known, dotted(path)), place)


def _is_whole(entry: Any, kind: str) -> bool:
    if not isinstance(entry, Map):
        return False
    if kind == "kernels":
        return isinstance(entry.get("inputs") or entry.get("outputs"), Seq)
    return all(key in entry for key in _WHOLE[kind])


def _absent(name: Any, entry: Any, kind: str, fix: str, place: str) -> InputError:
    needs = " and ".join(_WHOLE.get(kind, ["inputs or outputs"]))
    fix += "" if entry is None else f" A new entry needs {needs}."
    return InputError(f"{kind} has no {shown(name)} to {'delete' if entry is None else 'change'}.", fix.strip(), place)


def _named(connections: Seq) -> dict[str, int]:
    names = (entry.get("name") if isinstance(entry, Map) else None for entry in connections)
    return {name: at for at, name in enumerate(names) if isinstance(name, str)}


def _ends(connection: Any) -> Steps:
    """A connection's ports, such that `mem` and `mem.out[0]` are alike; empty if it does not name both."""
    texts = [connection.get(key) for key in ("from", "to")] if isinstance(connection, Map) else [None]
    ports = [port for text in texts if isinstance(text, str) and (port := PORT.fullmatch(text))]
    return tuple((port[1], int(port[3] or 0)) for port in ports) if len(ports) == 2 else ()


def _patterns_under(old: Any, new: Map) -> Any:
    """One pattern and a list of one are the same, so `read.offset` and `read[0].offset` both reach it."""
    if any(str(key).isdigit() or key == "*" for key in new):
        return old if isinstance(old, Seq) else Seq(new.where, [(old, getattr(old, "where", new.where))])
    if isinstance(old, Seq):
        return old[0] if len(old) == 1 else None
    return old


def _same_spelling(old: Map, new: Map, path: Steps) -> bool:
    """A pattern in another spelling replaces the old one, since their keys do not mix."""
    if not {"read", "write", "origins"}.intersection(path[2:][-2:]):
        return True
    if {"rearrange", "axes"} <= set(new):
        return False  # the old axes are not those of the new order
    spellings = [set(spelling.model_fields) for spelling in (Tiling, Strided, Domain, Rearrange, Order)]
    return any({*old, *new} <= keys for keys in spellings) or not any(set(new) <= keys for keys in spellings)
