"""A result for the terminal: the verdict first, then why, then the figures. Like lanes share a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from aiesim.checks.result import Result, TileFigures
from aiesim.phrases import plural
from aiesim.report.alike import alike_messages, gathered, lane_numbers, masked
from aiesim.report.findings import plio_remark, witness_options

Cell = float | str | None
VERDICT_COLOURS = {"pass": "green", "fail": "red", "deadlock": "red", "illegal": "red", "unknown": "yellow"}
_MOST_MESSAGES = 6
_MOST_ROWS = 16
_WORTH_SHOWING = 0.01  # of a channel's time


class _Column(NamedTuple):
    heading: str
    form: str = ""  # of its numbers
    shared: str = ""  # follows the cell of a row that stands for several lanes


_PORTS = (_Column("Type"), _Column("Samples", ",.0f"), _Column("Average MB/s", ".1f"), _Column("Steady MB/s", ".1f"))
_BUDGETS = (
    _Column("Met", shared=" each"),
    _Column("Needs MSa/s", ".5g"),
    _Column("Gets MSa/s", ".5g"),
    _Column("Margin", ".1%"),
    _Column("PL FIFO", ",.0f"),
)
_LATENCIES = (_Column("First iteration", ",.0f"), _Column("Last iteration", ",.0f"))
_KERNELS = (_Column("Calls", ",.0f"), _Column("Busy", ".1%"))
_CHANNELS = tuple(_Column(heading, ".0%") for heading in ("Transfer", "Lock", "Starved", "Backpr.", "Memory"))


@dataclass
class _Rows:
    headings: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)

    def fitted(self, width: int) -> Table | Text:
        """A table, or where that would cut its figures, a few lines for each row."""
        columns = zip(self.headings, *self.rows, strict=True)
        if sum(max(map(len, column)) + 2 for column in columns) - 2 > width:
            lines = [Text(self.headings[0], "bold")]
            for name, *cells in self.rows:
                lines += [
                    Text(name),
                    *(Text(f"  {h}: {c}") for h, c in zip(self.headings[1:], cells, strict=True) if c),
                ]
            return Text("\n").join(lines)
        table = Table(self.headings[0], box=None, header_style="bold", pad_edge=False)
        for heading in self.headings[1:]:
            table.add_column(heading, justify="right")
        for row in self.rows:
            table.add_row(*map(Text, row))
        return table


def headline(result: Result) -> Text:
    word, _, rest = result.headline.partition(":")
    return Text.assemble((f"{word}:", f"bold {VERDICT_COLOURS[result.verdict]}"), rest)


def print_result(result: Result, console: Console) -> None:
    """Sentences are left for the terminal to wrap, so that each stays one line for grep."""
    console.print(headline(result), soft_wrap=True)
    failures = [check.message for check in result.checks if not check.ok and check.kind != "warning"]
    warnings = [f"warning: {warning}" for warning in result.warnings]
    for section in (*_messages(failures, ""), *_fixes(result), *_messages(warnings, "yellow"), *_figures(result)):
        shown = section.fitted(console.width) if isinstance(section, _Rows) else section
        console.print()
        console.print(shown, soft_wrap=isinstance(shown, Text))


def _messages(messages: list[str], style: str) -> Iterator[Text]:
    alike = alike_messages(messages)
    for same in alike[:_MOST_MESSAGES]:
        yield Text(same[0] + (f"\n({len(same) - 1} more like it)" if len(same) > 1 else ""), style)
    if len(alike) > _MOST_MESSAGES:
        yield Text(f"There are {len(alike) - _MOST_MESSAGES} more kinds; --json lists them all.", style)


def _fixes(result: Result) -> Iterator[Text]:
    if options := witness_options(result):
        yield Text(f"To reproduce the worst case in one run, add: --nominal {options}")
    if result.fixes:
        lines = [f"- {fix.why}" for fix in result.fixes]
        yield Text("\n".join(["Simulated, and passed with each of these (--fix FILE writes the first):", *lines]))


def _figures(result: Result) -> Iterator[_Rows | Text]:
    if result.ports:
        ports = {n: (p.direction.upper(), p.samples, p.average_mb_per_s, p.mb_per_s) for n, p in result.ports.items()}
        yield _table("Port", _PORTS, ports)
    if result.budgets:
        yield _budgets(result)
    if latencies := {name: (p.latency_ns.first, p.latency_ns.last) for name, p in result.ports.items() if p.latency_ns}:
        yield _table("Latency, ns", _LATENCIES, latencies)
    if result.kernels:
        yield _table("Kernel", _KERNELS, {name: (k.calls, k.busy) for name, k in result.kernels.items()})
    if result.channels and (not result.ok or not result.budgets):
        shares = {
            name: (c.transferring, c.lock_stall, c.starvation, c.backpressure, c.memory_stall)
            for name, c in result.channels.items()
        }
        yield _table("Channel time", _CHANNELS, shares, coarse=lambda share: round(share * 5))
    if result.tiles:
        yield _tiles(result)
    if result.steady_state:
        yield Text("\n".join(_summary(result)))
    if result.dispatch:
        taken = f"One dispatch takes {result.dispatch.cycles:,} cycles at {result.aie_clock_mhz:g} MHz."
        yield Text(f"{taken}\nBottleneck: {result.bottleneck}; {result.bottleneck_reason}")


def _budgets(result: Result) -> _Rows:
    """The worst failure comes first."""
    slack = {check.at: check.slack for check in result.checks if check.kind == "budget" and not check.ok}
    rows: dict[str, Sequence[Cell]] = {}
    for name in sorted(result.budgets, key=lambda name: slack.get(name, 1)):
        budget = result.budgets[name]
        fifo = "no end" if budget.fifo_depth_needed is None else budget.fifo_depth_needed
        rows[name] = f"{budget.met} of {len(budget.msps)}", budget.required_msps, min(budget.msps), budget.margin, fifo
    return _table("Budget", _BUDGETS, rows)


def _tiles(result: Result) -> _Rows:
    def cells(tile: TileFigures) -> tuple[str, ...]:
        bds = " + ".join(map(str, tile.bds))
        return str(len(tile.buffers)), f"{tile.bytes / 1024:.4g}", f"{tile.s2mm} + {tile.mm2s}", bds

    table = _Rows(("Memory tile", "Buffers", "KiB", "S2MM + MM2S", "BDs even + odd"))
    for alike in gathered(result.tiles, cells):
        table.rows.append((_label([tile.name for tile in alike]), *cells(alike[0])))
    return table


def _label(names: list[str]) -> str:
    """A range that skips lanes shows its step, as in dout0, dout2..dout8 (5)."""
    if len(names) == 1:
        return names[0]
    first, second = (lane_numbers(name)[-1] for name in names[:2])
    if second <= first + 1:
        return f"{names[0]}..{names[-1]} ({len(names)})"
    return ", ".join(names) if len(names) <= 3 else f"{names[0]}, {names[1]}..{names[-1]} ({len(names)})"


def _summary(result: Result) -> Iterator[str]:
    used = result.resources
    yield (
        f"Uses {plural(used.kernels, 'kernel')}, {plural(used.memory_tiles, 'memory tile')} and "
        f"{used.plio_in} + {used.plio_out} PLIOs of {result.device} at {result.aie_clock_mhz:g} MHz."
    )
    if any(channel.memory_stall >= _WORTH_SHOWING for channel in result.channels.values()):
        tile = max(result.tiles, key=lambda tile: sum(tile.conflicts))
        worst = tile.collisions[0] if tile.collisions else None
        most = f"; most often {worst.loser} loses to {worst.winner}" if worst else ""
        lost = f"up to {sum(tile.conflicts) / 1000:.2f} lost requests a cycle"
        yield f"Bank conflicts: {lost}, in tile {tile.name}{most}."
    cycles = _span([period.cycles for period in result.periods], ",.0f")
    if result.steady_state == "proved":
        repeats = max(period.repeats_after or 0 for period in result.periods)
        yield f"Steady state: proved. An iteration takes {cycles} cycles, and the timing repeats after {repeats}."
    else:
        yield f"Steady state: measured, since the timing did not repeat. An iteration takes {cycles} cycles."
    if remark := plio_remark(result):
        yield f"The margin is the array's: {remark}."
    reason = (result.bottleneck_reason or "").partition(". ")[0] + "." if result.paced else result.bottleneck_reason
    yield f"Bottleneck{', if the samples came faster' if result.paced else ''}: {result.bottleneck}; {reason}"


def _table(
    title: str,
    columns: Sequence[_Column],
    rows: Mapping[str, Sequence[Cell]],
    coarse: Callable[[float], object] = lambda value: f"{value:.1e}",
) -> _Rows:
    """Rows whose names differ only in numbers, and whose figures are close, become one that gives their range."""
    groups = gathered(
        rows, lambda name: (masked(name), *(coarse(c) if isinstance(c, float) else c for c in rows[name]))
    )
    table = _Rows((title, *(column.heading for column in columns)))
    for names in groups[:_MOST_ROWS]:
        spans = [
            _span([rows[name][place] for name in names], column.form) + (column.shared if len(names) > 1 else "")
            for place, column in enumerate(columns)
        ]
        table.rows.append((_label(sorted(names, key=lane_numbers)), *spans))
    if len(groups) > _MOST_ROWS:
        table.rows.append((f"{len(groups) - _MOST_ROWS} more in --json", *[""] * len(columns)))
    return table


def _span(cells: Sequence[Cell], form: str) -> str:
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    if not numbers:
        return str(cells[0])
    low, high = format(min(numbers), form), format(max(numbers), form)
    return low if low == high else f"{low}..{high}"
