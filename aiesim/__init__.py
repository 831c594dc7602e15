"""A cycle-approximate simulator of the AMD AIE-ML memory-tile DMA.

Each name loads its module on first use, so that a command pays only for the libraries that it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

from aiesim.errors import InputError as InputError
from aiesim.errors import SystemFailure as SystemFailure

if TYPE_CHECKING:
    from aiesim.api.examples import copy_examples as copy_examples
    from aiesim.api.examples import examples as examples
    from aiesim.api.expand import expand as expand
    from aiesim.api.export import export_graph as export_graph
    from aiesim.api.machine import machine_program as machine_program
    from aiesim.api.reports import write_html as write_html
    from aiesim.api.reports import write_trace as write_trace
    from aiesim.api.reports import write_vcd as write_vcd
    from aiesim.api.result import Result as Result
    from aiesim.api.run import run as run
    from aiesim.api.schema import schema as schema
    from aiesim.api.show import show_tiles as show_tiles
    from aiesim.api.testbench import write_testbench as write_testbench
    from aiesim.api.tiling import compare_tilings as compare_tilings
    from aiesim.api.tiling import draw_tiling as draw_tiling
    from aiesim.api.tiling import explain_tiling as explain_tiling
    from aiesim.api.tiling import tiling_order as tiling_order
    from aiesim.api.validate import validate as validate
    from aiesim.explore.margins.margins import margins as margins
    from aiesim.explore.planning.plan import plan as plan
    from aiesim.explore.regression.regress import regress as regress
    from aiesim.explore.sweeping.sweep import sweep as sweep
    from aiesim.explore.sweeping.view import SweepInterrupted as SweepInterrupted
    from aiesim.frontends.adf.importing import import_graph as import_graph
    from aiesim.scenario.load import load as load
    from aiesim.scenario.model import Scenario as Scenario

_HOMES = {
    "export_graph": "api.export",
    "import_graph": "frontends.adf.importing",
    "copy_examples": "api.examples",
    "examples": "api.examples",
    "expand": "api.expand",
    "machine_program": "api.machine",
    "write_html": "api.reports",
    "write_trace": "api.reports",
    "write_vcd": "api.reports",
    "Result": "api.result",
    "run": "api.run",
    "schema": "api.schema",
    "show_tiles": "api.show",
    "write_testbench": "api.testbench",
    "compare_tilings": "api.tiling",
    "draw_tiling": "api.tiling",
    "explain_tiling": "api.tiling",
    "tiling_order": "api.tiling",
    "validate": "api.validate",
    "margins": "explore.margins.margins",
    "plan": "explore.planning.plan",
    "regress": "explore.regression.regress",
    "SweepInterrupted": "explore.sweeping.view",
    "sweep": "explore.sweeping.sweep",
    "load": "scenario.load",
    "Scenario": "scenario.model",
}
__all__ = ["InputError", "SystemFailure", *_HOMES]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aiesim' has no attribute '{name}'")
    return getattr(importlib.import_module(f"aiesim.{_HOMES[name]}"), name)
