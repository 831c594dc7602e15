"""How often a neighbour of a passing design fails: python benchmarks/neighbours.py FAMILY [SEED] [SECONDS].

A family is θ-folds whose lanes are packed as tightly as they go. A neighbour has other start phases, kernels up to 4%
faster, and constants within their ranges, drawn here without regard to how `aiesim run` searches.
"""

import random
import sys
import time
from dataclasses import replace
from fractions import Fraction

import aiesim
from aiesim.api.run import run_for_verdict
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions

NEIGHBOURS = 100  # of each design
ITERATIONS = 24  # of each neighbour, unless its timing repeats before
# A family's choices of: instances on a lane, kernels on a lane, points, sample type and array clock in MHz.
FAMILIES = {
    "fours": ([4], [1], [512], ["cint16"], [1250]),
    "eights": ([8], [1], [256], ["cint16"], [1250]),
    "odd": ([6, 10, 12], [1], [128, 192], ["int32"], [1150, 1250]),
    "wide": ([2, 4, 8], [1], [256], ["cint32"], [1100, 1250]),
    "split": ([8, 16], [2], [128, 256], ["cint16"], [1050, 1150]),
    "slow_clock": ([2, 4, 16], [1], [128, 384], ["cint16"], [1080, 1130, 1200]),
}


def design(family, pick):
    instances, kernels, points, dtype, clock = map(pick.choice, FAMILIES[family])
    words = 2 if dtype == "cint32" else 1
    batch = pick.choice([size for size in (1, 2) if instances // kernels % size == 0])
    cycles = points * instances * words * clock // 1000  # of an iteration, at 1,000 million words a second
    block = {
        "instances": instances * (3 if kernels == 1 else 2), "sample_rate": f"1000/{instances * words} MSa/s",
        "dtype": dtype, "points": points, "plio_width": 64, "pl_clock": "500 MHz", "theta": instances * words // 2,
        "batch": batch, "kernel_interleave": instances // kernels // batch,
        "kernel": {"cycles_per_instance": int(pick.uniform(0.15, 0.8) * cycles * kernels / instances)},
    }  # fmt: skip
    return {"aie_clock": f"{clock} MHz", "buffers_per_tile": 6, "interleave": block}


def neighbour_fails(result, pick):
    machine, cycles = result.machine, int(result.periods[0].cycles)
    ranges = machine.device.timing_ranges.items() if pick.random() < 0.5 else ()
    timing = replace(machine.device.timing, **{name: pick.randint(min(ends), max(ends)) for name, ends in ranges})
    spread = pick.choice([1, 16, cycles])
    starts = {port.name: pick.randrange(spread) for port in machine.pl_ports if port.sends}
    speeds = dict.fromkeys(machine.routine, Fraction(pick.randint(9600, 10_000), 10_000))
    options = Options(rates_only=True, bound=Bound(0, ITERATIONS, ITERATIONS, patience=1))
    recording = simulate(machine, Conditions(timing, starts, speeds), options)
    return any(seen.backlog and seen.backlog.beats for g in recording.graphs.values() for seen in g.actors.values())


def main(family, seed=0, seconds=60):
    pick, end = random.Random(f"{family}{seed}"), time.process_time() + float(seconds)
    counts = {True: [0, 0], False: [0, 0]}  # designs and failing neighbours, by the default verdict
    while time.process_time() < end:
        scenario = design(family, pick)
        if aiesim.run(scenario, nominal=True, fixes=False).ok:
            result = run_for_verdict(aiesim.load(scenario))
            failing = sum(neighbour_fails(result, pick) for _ in range(NEIGHBOURS))
            counts[result.ok][0] += 1
            counts[result.ok][1] += failing
            if result.ok and failing:
                print(f"{failing} neighbours fail, after {result.conditions.tried} conditions: {scenario}")
    for passes, (designs, failing) in counts.items():
        which = "pass" if passes else "pass only with --nominal"
        print(f"{family}: {designs} designs {which}; {failing} of their {designs * NEIGHBOURS:,} neighbours fail")


if __name__ == "__main__":
    main(*sys.argv[1:])
