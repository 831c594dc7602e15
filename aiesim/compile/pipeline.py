"""From a scenario to its machine program, pass by pass."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from numpy.typing import ArrayLike

from aiesim.compile.balance import balance
from aiesim.compile.clocks import array_clock
from aiesim.compile.compiled import Compiled
from aiesim.compile.design import BalancedDesign
from aiesim.compile.external import share_external_memory
from aiesim.compile.feeds import feed_graphs
from aiesim.compile.layout.attempts import lay_out
from aiesim.compile.layout.freedom import Freedom, has_loops
from aiesim.compile.limits.compute import check_compute
from aiesim.compile.limits.interface import check_clock, check_interface
from aiesim.compile.limits.sizes import require_cycles, require_small_iterations, require_small_streams
from aiesim.compile.lower.packets import packet_caveats
from aiesim.compile.lower.program import lower_design
from aiesim.compile.netlist.build import build_netlist
from aiesim.compile.place.cascades import check_chains
from aiesim.compile.place.fifos import check_fifos
from aiesim.compile.place.interface import possible_pl_columns
from aiesim.compile.refusal import NoProgram, refuse_if_any
from aiesim.compile.scheduled import Scheduled, schedule
from aiesim.device.catalog import load_device
from aiesim.device.model import Device
from aiesim.machine.conditions import Conditions
from aiesim.machine.program import Machine
from aiesim.phrases import listed, one_line
from aiesim.scenario.checks.imported import absent_sources
from aiesim.scenario.model import Scenario


def compile_scenario(scenario: Scenario, inputs: Mapping[str, ArrayLike] | None = None) -> Compiled:
    """`inputs` stands in for sources' files."""
    device = _stated_device(scenario)
    clock = array_clock(scenario, device)
    starts = {name: round(s.start * clock) for name, s in scenario.sources.items() if s.start is not None}
    netlist, problems, warnings = build_netlist(scenario, device)
    require_cycles(scenario)
    result = partial(Compiled, device, clock, Conditions(device.timing, starts), warnings=warnings)
    try:
        refuse_if_any(*problems, *check_clock(scenario, device))
        assert netlist
        scheduled = _within_limits(balance(netlist))
        layout = lay_out(scheduled)
    except NoProgram as refusal:
        return result(problems=refusal.problems) if refusal.proved else result(undecided=refusal.problems)

    design, placement = scheduled.design, layout.placement
    feeds = feed_graphs(design, inputs or {})
    machine = lower_design(layout.scheduled, feeds, placement, layout.routes)
    require_small_streams(machine)
    tightest = None
    if scenario.routes == "shortest" or has_loops(design):
        routes = Freedom(design, possible_pl_columns(netlist)).shortest_routes()
        tightest = lower_design(scheduled, feeds, layout.without_cores, routes)
        if scenario.routes == "shortest":
            machine, tightest = tightest, None
    external = share_external_memory(machine, scenario.external_memory)
    warnings += (*placement.warnings, *(warning for feed in feeds for warning in feed.warnings))
    caveats = (*placement.caveats, *external.caveats, *_host_caveats(machine), *_import_caveats(scenario))
    caveats += tuple(packet_caveats(machine))
    return result(machine=external.machine, warnings=warnings, caveats=caveats, tightest=tightest)


def _within_limits(design: BalancedDesign) -> Scheduled:
    """Schedules a design, and refuses what no placement could mend."""
    require_small_iterations(design)
    scheduled = schedule(design)
    programs = scheduled.programs
    refuse_if_any(*check_interface(design, programs), *check_compute(design, programs), *check_fifos(design))
    refuse_if_any(*check_chains(design))  # it relies on pins that are in range
    return scheduled


def _stated_device(scenario: Scenario) -> Device:
    device = load_device(scenario.device)
    if scenario.pl_columns:
        first, last = scenario.pl_columns
        device = replace(device, first_pl_column=first, pl_columns=last - first + 1)
    return replace(device, timing=replace(device.timing, **scenario.timing))


def _import_caveats(scenario: Scenario) -> Iterator[str]:
    if things := [one_line(thing) for thing in scenario.left_out]:
        yield f"The import left out {listed(things, 2)}, which may slow the design or make AMD's compiler refuse it."
    if absent := absent_sources(scenario):
        yield f"The graph may have changed since its import: {listed(absent, 2)} cannot be found."


def _host_caveats(machine: Machine) -> Iterator[str]:
    """A host runs an interface tile's channels in any case."""
    if names := [channel.name for channel in machine.channels if channel.requeued and channel.tile != "shim"]:
        yield f"A host must keep the task queue of {listed(names, 2)} full, since a ring would take too many BDs."
