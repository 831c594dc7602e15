"""A process that runs ahead of the clock stays within bounds."""

import inspect
import sys
from dataclasses import replace

from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.machine.core import Step, StepLoop
from benchmarks import designs
from tests.engine.agreement import compiled


def test_a_core_that_nothing_holds_up_does_not_run_ahead_for_ever():
    program = compiled(designs.kernel_chain(1))
    (graph,), (core,) = program.machine.graphs, program.machine.cores
    free = replace(core, name="free", routines=(), program=StepLoop((Step("", cycles=1),), None), steps=1)
    machine = replace(program.machine, cores=(core, free), graphs=(replace(graph, actors=(*graph.actors, "free")),))
    assert simulate(machine, program.conditions, Options(until=5000)).cycles == 5000


def test_a_chain_over_the_whole_array_does_not_overflow_the_stack():
    """Each kernel frees the one before it, which then frees its own, all the way back from the slow last one."""
    design = designs.kernel_chain(300, sample_rate=None)
    for kernel in design["kernels"].values():
        kernel["cycles"] = 300
    design["kernels"]["k299"]["cycles"] = 20_000
    program = compiled(design)
    depth, limit = len(inspect.stack(0)), sys.getrecursionlimit()
    sys.setrecursionlimit(depth + 200)
    try:
        assert simulate(program.machine, program.conditions, Options(until=2_000_000)).cycles == 2_000_000
    finally:
        sys.setrecursionlimit(limit)
