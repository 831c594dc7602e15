"""Marks on the fields of the machine program, by which islands are compared. An unmarked field counts as it is."""

from dataclasses import field
from typing import Any

NAME = {"name": True}  # holds the name of a part, or a tuple of names


def untimed(default: Any) -> Any:
    """A field that cannot change when anything happens."""
    return field(default=default, metadata={"untimed": True}, compare=False)
