"""Python values as the tree that a YAML file would give."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import MAX_DEPTH
from aiesim.formats.yaml.tree import Map, Seq, holds
from aiesim.scenario.limits import Allowance


def as_tree(value: Any, place: str, twin: Any = None) -> Any:
    """Python values as a tree whose entries are all at `place`, or where they are in a `twin` of the same shape."""
    allowance = Allowance()

    def convert(value: Any, place: str, twin: Any, depth: int) -> Any:
        if value is None or type(value) in (str, int):
            return value
        if depth > MAX_DEPTH:
            cause = f"values are nested deeper than the limit of {MAX_DEPTH} levels."
            raise InputError(cause, "Check for a list or mapping that holds itself.", place)
        if isinstance(value, BaseModel):
            value = value.model_dump(by_alias=True, exclude_defaults=True)
        elif type(value).__module__ == "numpy" and not callable(value):
            value = value.tolist()
        if isinstance(value, list | tuple):
            allowance.spend(len(value), place)
            if isinstance(twin, Map):  # one pattern, which the model has made a list
                twin = Seq(place, [(twin, place)])
            return Seq(place, (entry(item, place, twin, at, depth) for at, item in enumerate(value)))
        if not isinstance(value, Mapping):
            return value
        allowance.spend(len(value), place)
        entries = Map(place)
        for key, item in value.items():
            entries.put(key, *entry(item, place, twin, key, depth))
        return entries

    def entry(item: Any, place: str, twin: Any, key: Any, depth: int) -> tuple[Any, str]:
        twin, place = (twin[key], twin.places[key]) if twin and holds(twin, key) else (None, place)
        return convert(item, place, twin, depth + 1), place

    return convert(value, twin.where if twin else place, twin, 0)
