"""A result for the terminal: the verdict first, then why, then the figures. Like lanes share a row."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from aiesim.analysis.phrases import listed, plural
from aiesim.analysis.result import Result

Cell = float | str | None
Column = tuple[str, str]  # a heading, and the format of its numbers
_COLOURS = {"pass": "green", "fail": "red", "deadlock": "red", "illegal": "red"}
_MOST_MESSAGES = 6
_MOST_ROWS = 16
_WORTH_SHOWING = 0.01  # of a channel's time


def render(result: Result) -> RenderableType:
    word, _, rest = result.headline.partition(":")
    parts: list[RenderableType] = [Text.assemble((f"{word}:", f"bold {_COLOURS[result.verdict]}"), rest)]
    failures = [check.message for check in result.checks if not check.ok and check.kind != "warning"]
    warnings = [f"warning: {warning}" for warning in result.warnings]
    for section in (*_messages(failures, ""), *_messages(warnings, "yellow"), *_figures(result)):
        parts += [Text(), section]
    return Group(*parts)


def _messages(messages: list[str], style: str) -> Iterator[Text]:
    alike: dict[str, list[str]] = {}
    for message in messages:
        alike.setdefault(re.sub(r"[0-9][0-9.,]*", "#", message), []).append(message)
    for same in list(alike.values())[:_MOST_MESSAGES]:
        yield Text(same[0] + (f"\n({len(same) - 1} more like it)" if len(same) > 1 else ""), style)
    if len(alike) > _MOST_MESSAGES:
        yield Text(f"There are {len(alike) - _MOST_MESSAGES} more kinds; --json lists them all.", style)


def _figures(result: Result) -> Iterator[RenderableType]:
    if result.ports:
        yield _table(
            "Port",
            [("Type", ""), ("Samples", ",.0f"), ("Average MB/s", ".1f"), ("Steady MB/s", ".1f")],
            {
                name: (p.direction.upper(), p.samples, p.average_mb_per_s, p.mb_per_s)
                for name, p in result.ports.items()
            },
        )
    if result.budgets:
        yield _table(
            "Budget",
            [
                ("Instances met", ""),
                ("Needs MSa/s", ".5g"),
                ("Gets MSa/s", ".5g"),
                ("Margin", ".1%"),
                ("PL FIFO", ",.0f"),
            ],
            {
                name: (
                    f"{b.met} of {len(b.msps)}",
                    b.required_msps,
                    min(b.msps),
                    b.margin,
                    "no end" if b.fifo_depth_needed is None else b.fifo_depth_needed,
                )
                for name, b in result.budgets.items()
            },
        )
    if latencies := {name: (p.latency_ns.first, p.latency_ns.last) for name, p in result.ports.items() if p.latency_ns}:
        yield _table("Latency, ns", [("First iteration", ",.0f"), ("Last iteration", ",.0f")], latencies)
    if result.kernels:
        yield _table(
            "Kernel", [("Calls", ",.0f"), ("Busy", ".1%")], {n: (k.calls, k.busy) for n, k in result.kernels.items()}
        )
    stalled = any(channel.memory_stall >= _WORTH_SHOWING for channel in result.channels.values())
    if result.channels and (not result.ok or not result.budgets):
        headings = ("Transfer", "Lock stall", "Starved", "Back-pressure", "Memory stall")
        yield _table(
            "Channel",
            [(heading, ".0%") for heading in headings],
            {
                n: (c.transferring, c.lock_stall, c.starvation, c.backpressure, c.memory_stall)
                for n, c in result.channels.items()
            },
            coarse=lambda share: round(share * 5),
        )
    if result.tiles:
        yield _tiles(result)
    if result.steady_state:
        yield Text("\n".join(_summary(result, stalled)))


def _tiles(result: Result) -> Table:
    rows: dict[tuple[object, ...], list[tuple[str, str]]] = {}
    for tile in result.tiles:
        key = (
            len(tile.buffers),
            f"{tile.bytes / 1024:,.4g}",
            f"{tile.s2mm} + {tile.mm2s}",
            " + ".join(map(str, tile.bds)),
        )
        rows.setdefault(key, []).append((f"[{tile.column}, {tile.row}]", listed(list(tile.buffers), 2)))
    table = _empty("Memory tile", "Buffers", "KiB", "S2MM + MM2S", "BDs even + odd")
    for (count, *cells), tiles in rows.items():
        names = tiles[0][0] if len(tiles) == 1 else f"{tiles[0][0]}..{tiles[-1][0]} ({len(tiles)})"
        table.add_row(
            *map(
                Text,
                (names, tiles[0][1] if len(tiles) == 1 and len(tiles[0][1]) < 20 else str(count), *map(str, cells)),
            )
        )
    return table


def _summary(result: Result, stalled: bool) -> Iterator[str]:
    used = result.resources
    yield (
        f"Uses {plural(used.kernels, 'kernel')}, {plural(used.memory_tiles, 'memory tile')} and "
        f"{used.plio_in} + {used.plio_out} PLIOs of {result.device} at {result.aie_clock_mhz:g} MHz."
    )
    if stalled:
        tile = max(result.tiles, key=lambda tile: sum(tile.conflicts))
        worst = tile.collisions[0] if tile.collisions else None
        most = f"; most often {worst.loser} loses to {worst.winner}" if worst else ""
        yield f"Bank conflicts: up to {sum(tile.conflicts):.0f} in 1000 cycles, in tile [{tile.column}, {tile.row}]{most}."
    cycles = _span([period.cycles for period in result.periods], ",.0f")
    if result.steady_state == "proved":
        repeats = max(period.repeats_after or 0 for period in result.periods)
        yield f"Steady state: proved. An iteration takes {cycles} cycles, and the timing repeats every {repeats}."
    else:
        yield f"Steady state: measured, since the timing did not repeat. An iteration takes {cycles} cycles."
    paced = result.budgets and all(budget.fifo_depth_needed is not None for budget in result.budgets.values())
    reason = (result.bottleneck_reason or "").partition(". ")[0] + "." if paced else result.bottleneck_reason
    yield f"Bottleneck{', if the samples came faster' if paced else ''}: {result.bottleneck}; {reason}"


def _empty(first: str, *headings: str) -> Table:
    table = Table(box=None, header_style="bold", pad_edge=False)
    table.add_column(first, overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _table(
    title: str,
    columns: list[Column],
    rows: Mapping[str, Sequence[Cell]],
    coarse: Callable[[float], object] = lambda value: f"{value:.1e}",
) -> Table:
    """Rows whose names differ only in numbers, and whose figures are close, become one that gives their range."""
    groups: dict[tuple[object, ...], list[str]] = {}
    for name, cells in rows.items():
        node, dot, port = name.partition(".")
        key = (re.sub("[0-9]+", "#", node), dot, re.sub("[0-9]+", "#", port))
        groups.setdefault((*key, *(coarse(c) if isinstance(c, float) else c for c in cells)), []).append(name)
    table = _empty(title, *(heading for heading, _ in columns))
    for names in list(groups.values())[:_MOST_ROWS]:
        label = names[0] if len(names) == 1 else f"{names[0]}..{names[-1]} ({len(names)})"
        cells = [_span([rows[name][place] for name in names], form) for place, (_, form) in enumerate(columns)]
        table.add_row(*map(Text, (label, *cells)))
    if len(groups) > _MOST_ROWS:
        table.add_row(Text(f"{len(groups) - _MOST_ROWS} more rows in --json"))
    return table


def _span(cells: Iterable[Cell], form: str) -> str:
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    if not numbers:
        return str(next(iter(cells)))
    low, high = format(min(numbers), form), format(max(numbers), form)
    return low if low == high else f"{low} to {high}"
