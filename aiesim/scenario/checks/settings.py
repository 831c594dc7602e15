"""The faults of the top-level keys, and of names."""

import dataclasses
import re

from aiesim.device.catalog import load_device
from aiesim.device.model import Timing
from aiesim.errors import suggest
from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import Invalid
from aiesim.scenario import limits
from aiesim.scenario.checks.faults import Faults
from aiesim.scenario.model import NODE_SECTIONS, Scenario

TIMING_NAMES = [constant.name for constant in dataclasses.fields(Timing)]
_DEVICE_FILES = re.compile(r"con|prn|aux|nul|(com|lpt)[1-9]", re.IGNORECASE)


def setting_faults(scenario: Scenario) -> Faults:
    grades = load_device(scenario.device).speed_grades
    if scenario.speed_grade not in (None, *grades):
        cause = f"{scenario.device} has no speed grade {shown(scenario.speed_grade)}."
        yield Invalid(cause, suggest("", grades), "speed_grade")
    if scenario.pl_columns:
        device, (first, last) = load_device(scenario.device), scenario.pl_columns
        if not device.pl_columns:
            yield Invalid(f"{device.name} has no programmable logic.", "Remove it.", "pl_columns")
        if not first <= last < device.columns:
            fix = f"Give the first and the last, from 0 to {device.columns - 1}."
            yield Invalid(f"{device.name} has no columns from {first} to {last}.", fix, "pl_columns")
        if last - first >= device.max_pl_columns:
            cause = f"these are {last - first + 1} columns, and {device.max_pl_columns} of {device.name} reach the PL."
            yield Invalid(cause, "Give the first and the last of those.", "pl_columns")
    yield from timing_faults(scenario)


def timing_faults(scenario: Scenario) -> Faults:
    for name, value in scenario.timing.items():
        if name not in TIMING_NAMES:
            yield Invalid("there is no such timing constant.", suggest(name[:100], TIMING_NAMES), "timing", name)
        low, high = (0, limits.MAX_TIMING_CYCLES) if name.endswith("cycles") else (1, limits.MAX_TIMING_WORDS)
        if not low <= value <= high:
            yield Invalid(f"{value:,} is out of range.", f"Use {low} to {high:,}.", "timing", name)


def name_faults(scenario: Scenario) -> Faults:
    nodes = [(section, name) for section in NODE_SECTIONS for name in getattr(scenario, section)]
    if not nodes:
        yield Invalid(
            "the scenario has no nodes.", "Describe a graph, or an interleave block. `aiesim examples` lists some."
        )
    sections: dict[str, str] = {}
    for section, name in nodes:
        if (first := sections.setdefault(name, section)) != section:
            yield Invalid(f"the name is also used in {first}.", "Give each node a name of its own.", section, name)
    files: dict[str, str] = {}
    for name in scenario.sinks:
        if (first := files.setdefault(name.lower(), name)) != name:
            cause = f"the name differs from {first} only in case, so on some systems their output files would be one."
            yield Invalid(cause, "Rename one of them.", "sinks", name)
        if _DEVICE_FILES.fullmatch(name):
            yield Invalid("on Windows, an output file of this name is a device.", "Rename the sink.", "sinks", name)
    numbers: dict[str, int] = {}
    for number, connection in enumerate(scenario.connections):
        if connection.name and numbers.setdefault(connection.name, number) != number:
            cause = f"another connection is also named '{connection.name}'."
            yield Invalid(cause, "Rename one of them.", "connections", number, "name")
