"""A cycle-approximate simulator of the AMD AIE-ML memory-tile DMA.

Each name loads its module on first use, so that a command pays only for the libraries that it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

from aiesim.errors import InputError as InputError

if TYPE_CHECKING:
    from aiesim.api.result import Result as Result
    from aiesim.api.run import run as run
    from aiesim.scenario.load import load as load
    from aiesim.scenario.model import Scenario as Scenario

_HOMES = {
    "Result": "api.result",
    "Scenario": "scenario.model",
    "load": "scenario.load",
    "run": "api.run",
}
__all__ = ["InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aiesim' has no attribute '{name}'")
    return getattr(importlib.import_module(f"aiesim.{_HOMES[name]}"), name)
