"""How the checks tell a fault, and where it lies."""

from collections.abc import Callable, Iterator

from aiesim.access.spellings import Record
from aiesim.errors import InputError
from aiesim.formats.yaml.tree import dotted
from aiesim.formats.yaml.validation import Invalid

Faults = Iterator[Invalid]


def refuse(where: Callable[..., str], faults: Faults, *path: str | int) -> None:
    """Raises the first fault of the entry at `path`. `where` gives the `file:line` of a path."""
    for fault in faults:
        full = (*path, *fault.path)
        raise InputError((f"{dotted(full)}: " if full else "") + fault.cause, fault.fix, where(*full))


def idle_keys(entry: Record, keys: str, needs: str, otherwise: str = "") -> Faults:
    """A key that would have no effect is refused, since its writer counts on one."""
    fields = type(entry).model_fields
    for key in keys.split():
        if getattr(entry, key) != fields[key].get_default(call_default_factory=True):
            yield Invalid(f"this applies only {needs}.", f"Remove it{otherwise and f', or {otherwise}'}.", key)
