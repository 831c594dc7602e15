"""Runs all the checks on a scenario, in turn."""

from collections.abc import Mapping
from typing import Any

from aiesim.errors import InputError
from aiesim.scenario import limits
from aiesim.scenario.checks.expectations import demand_faults, expectation_faults
from aiesim.scenario.checks.faults import refuse
from aiesim.scenario.checks.kernels import kernel_faults, port_faults
from aiesim.scenario.checks.nodes import buffer_faults, terminal_faults
from aiesim.scenario.checks.packets import check_packets
from aiesim.scenario.checks.settings import name_faults, setting_faults, timing_faults
from aiesim.scenario.checks.wiring import check_wiring
from aiesim.scenario.model import NODE_SECTIONS, Scenario
from aiesim.scenario.ports import Wiring


def check(scenario: Scenario) -> None:
    """Raises an InputError for the first fault."""
    check_counts(dict(scenario), scenario.where())
    refuse(scenario.where, setting_faults(scenario))
    refuse(scenario.where, name_faults(scenario))
    for section in ("sources", "sinks"):
        for name, terminal in getattr(scenario, section).items():
            refuse(scenario.where, terminal_faults(terminal), section, name)
    for name, buffer in scenario.buffers.items():
        refuse(scenario.where, buffer_faults(buffer), "buffers", name)
    for name, kernel in scenario.kernels.items():
        refuse(scenario.where, kernel_faults(kernel), "kernels", name)
        for side in ("inputs", "outputs"):
            for index, port in enumerate(getattr(kernel, side)):
                refuse(scenario.where, port_faults(port, side), "kernels", name, side, index)
    check_wiring(scenario, wiring := Wiring(scenario))
    check_packets(scenario, wiring)
    for number, expectation in enumerate(scenario.expect):
        refuse(scenario.where, expectation_faults(scenario, wiring, expectation, number), "expect", number)


def check_stated(scenario: Scenario) -> None:
    """Of an overlay whose graph is a program in another language: what can be checked without that graph."""
    refuse(scenario.where, timing_faults(scenario))
    for number, expectation in enumerate(scenario.expect):
        refuse(scenario.where, demand_faults(expectation), "expect", number)


def check_counts(sections: Mapping[str, Any], where: str) -> None:
    """Works on a tree too, so that too large a graph is refused before it is validated."""
    for noun, keys, limit in (
        ("nodes", NODE_SECTIONS, limits.MAX_NODES),
        ("connections", ["connections"], limits.MAX_CONNECTIONS),
    ):
        count = sum(len(sections[key]) for key in keys if isinstance(sections.get(key), dict | list | tuple))
        if count > limit:
            cause = f"the scenario has {count:,} {noun}, and the limit is {limit:,}."
            raise InputError(cause, "Simulate it in parts.", where)
