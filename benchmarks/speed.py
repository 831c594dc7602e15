"""Prints the speed goals and the cost of every command, as Markdown tables. Exits with 1 if a goal is missed."""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

import commands
import goals
import measure


def print_goals(baseline_file, groups):
    baseline, missed = goals.baseline_words_per_second(baseline_file), 0
    print(f"The baseline moves {baseline:,.0f} words a second.\n")
    print("| Measure | Value | Goal | Cost |\n|---|--:|--:|--:|")
    for group in groups:
        for row in group(baseline):
            value, goal = f"{row.value:.{0 if row.value >= 100 else 2}f}", row.goal + ("" if row.met else ", missed")
            print(f"| {row.what} | {value} | {goal} | {row.cost} |", flush=True)
            missed += not row.met
    return missed


def print_commands():
    print("\n| `aiesim` | Process, s | Peak MB | First call, s | Later call, s |\n|---|--:|--:|--:|--:|")
    for line, call in commands.CASES:
        cost = measure.command(line, times=2)
        first, later = measure.calls(call, "from pathlib import Path", times=2)
        again = "" if first > measure.ENOUGH_SECONDS else f"{later:.3f}"
        print(f"| `{line}` | {cost.seconds:.2f} | {cost.megabytes:.0f} | {first:.2f} | {again} |", flush=True)


def main():
    parts = [*(group.__name__ for group in goals.GROUPS), "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run just this part")
    default = measure.HERE / "plain_simpy.py"
    parser.add_argument("--baseline", type=Path, default=default, help="a Python file with words_per_second()")
    arguments = parser.parse_args()
    wanted, baseline = arguments.only or parts, arguments.baseline.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        measure.keep_bytecode(Path(folder, "bytecode"))
        commands.write_inputs()
        measure.command("run tiling_4d", times=1)  # compiles the engine, if nothing has yet
        groups = [group for group in goals.GROUPS if group.__name__ in wanted]
        missed = print_goals(baseline, groups) if groups else 0
        if "commands" in wanted:
            print_commands()
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
