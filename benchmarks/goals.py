"""The speed goals. Each is a ratio of two things measured in this run, or a peak of memory."""

import json
import math
import statistics
from pathlib import Path
from typing import NamedTuple

import designs
from measure import HERE, calls, command, first_command, python

LANE_WORDS = 4 * 8192  # one iteration of one θ-fold lane, over its four streams
FLAGSHIP_WORDS = 16 * LANE_WORDS
LANES = 12
SECOND = 122_070  # flagship iterations in a second of hardware time
WARM_UP = "aiesim.run('tiling_4d')"


class Row(NamedTuple):
    """One measurement. Without either bound it is only shown."""

    what: str
    value: float
    cost: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self):
        return (self.at_least or 0) <= self.value <= (self.at_most or math.inf)

    @property
    def goal(self):
        return f"≥ {self.at_least}" if self.at_least else f"≤ {self.at_most}" if self.at_most else ""


def baseline_words_per_second(path):
    """`path` is a Python file that defines words_per_second()."""
    code = f"import runpy; f = runpy.run_path({str(Path(path))!r})['words_per_second']; print(max(f(), f(), f()))"
    return float(python("-c", code).output)


_WORDS = """
import aiesim, designs
from aiesim.checks.endless.probes import iteration_words
from aiesim.compile.pipeline import compile_scenario
design = {design}
print(iteration_words(compile_scenario(design).machine) * design.iterations)
"""


def _full_run(design, times=3, one_core=True):
    """`design` is Python that gives one. Returns the seconds, and the stream words of its iterations."""
    seconds = calls("assert aiesim.run(design, full=True).ok", f"{WARM_UP}; design = {design}", times, one_core)[1]
    return seconds, int(python("-c", _WORDS.format(design=design)).output)


def _lanes(lanes, iterations, kernel_words=2048):
    return f"aiesim.load(designs.differing_lanes({lanes}, {kernel_words}, iterations={iterations}))"


def _written(design):
    Path("design.yaml").write_text(json.dumps(design))
    return "design.yaml"


def engine(baseline):
    """The words of the search of conditions are not counted."""
    for what, design, goal, one_core in (
        ("θ-fold lanes", _lanes(LANES, 2000), 1000, True),
        ("`fft128_4d`", "aiesim.load('fft128_4d', set={'iterations': 1500})", 1000, True),
        ("`gemm`", "aiesim.load('gemm', set={'iterations': 2500})", 1000, True),
        ("`fft128_3d`", "aiesim.load('fft128_3d', set={'iterations': 1000})", 1000, True),
        ("`radar`", "aiesim.load('radar', set={'iterations': 500})", 1000, True),
        ("θ-fold lanes with 64-word buffers", _lanes(LANES, 2000, 64), 300, True),
        ("block filters with 64-word buffers", "aiesim.load(designs.block_filters(8, 1000))", 300, True),
        ("θ-fold lanes, on all cores", _lanes(LANES, 2000), None, False),
    ):
        seconds, words = _full_run(design, 1, one_core)
        detail = f"{words / 1e6:.0f} M words in {seconds:.1f} s"
        yield Row(f"every cycle of {what} / baseline", words / seconds / baseline, detail, at_least=goal)
    yield from _workloads("tuned", baseline)


def _workloads(folder, baseline):
    """Each runs for about ten seconds, at the speed of its goal."""
    for path in sorted(
        Path(HERE, "workloads", folder).glob("*.yaml"), key=lambda each: ("_64" in each.stem, each.stem)
    ):
        goal, wanted = (300, 2e8) if "_64" in path.stem else (1000, 5e8)
        load = f"aiesim.load({str(path)!r}, set={{'iterations': %d}})"
        iteration = int(python("-c", _WORDS.format(design=load % 1)).output)
        seconds, words = _full_run(load % round(wanted / iteration), 1)
        detail = f"{words / 1e6:.0f} M words in {seconds:.1f} s"
        yield Row(f"every cycle of `{path.stem}` / baseline", words / seconds / baseline, detail, at_least=goal)


def unseen(baseline):
    """Designs on which the engine was not tuned. Move one to workloads/tuned once it has been."""
    rows = list(_workloads("unseen", baseline))
    for what, goal in ("large", 1000), ("64-word", 300):
        ratios = [row.value for row in rows if row.at_least == goal]
        mean = statistics.geometric_mean(ratios)
        yield Row(
            f"every cycle of {len(ratios)} unseen designs with {what} buffers / baseline",
            mean,
            "geometric mean",
            at_least=goal,
        )
    yield from rows


def flagship(baseline):
    iteration, run = FLAGSHIP_WORDS / baseline, command("run fft128_4d", times=5)
    yield Row("`run fft128_4d` / one baseline iteration", run.seconds / iteration, f"{run.seconds:.2f} s", at_most=0.33)
    nominal = command("run fft128_4d --nominal", times=5)
    yield Row(
        "`run fft128_4d` / the same with `--nominal`",
        run.seconds / nominal.seconds,
        f"{nominal.seconds:.2f} s",
        at_most=1.5,
    )
    first = first_command("run fft128_4d")
    yield Row("its first run / one baseline iteration", first.seconds / iteration, f"{first.seconds:.1f} s", at_most=4)
    sweep = "--vary interleave.kernel.cycles_per_instance=1010..1400:10 --vary 'aie_clock=1150 MHz..1250 MHz:25 MHz'"
    for what, line, times, goal in (
        ("a second of hardware time", f"run fft128_4d --iterations {SECOND}", 3, 1.5),
        ("with `--html`", "run fft128_4d --html report.html", 3, 2),
        ("`plan` for the flagship", "plan requirements/fft128 -o planned.yaml", 2, 5),
        ("a sweep of 200 points", f"sweep fft128_4d {sweep}", 1, 20),
    ):
        cost = command(line, times)
        yield Row(f"{what} / `run fft128_4d`", cost.seconds / run.seconds, f"{cost.seconds:.2f} s", at_most=goal)


def frames(baseline):
    """Each gets the default verdict, with its order checked."""
    awkward = designs.frame(3840, 2160, aie_clock="1187.3 MHz", sink_clock="297.013 MHz")
    seconds = command(f"run {_written(awkward)}").seconds
    ratio = seconds * baseline / FLAGSHIP_WORDS
    yield Row("a 4K frame with awkward clocks / one baseline iteration", ratio, f"{seconds:.1f} s", at_most=1)
    for what, design, status in (
        ("an 8K frame", designs.frame(7680, 4320), 0),
        ("an 8192 x 8192 transpose in external memory", designs.external_transpose(8192), 0),
        ("a 2048 x 2048 GEMM", designs.gemm(2048), 0),
        ("refusing a 16384 x 16384 transpose", designs.external_transpose(16384), 2),
        ("refusing a 32768 x 32768 frame", designs.frame(32768, 32768), 2),
    ):
        cost = command(f"run {_written(design)}", times=1, status=status)
        yield Row(f"MB for {what}", cost.megabytes, f"{cost.seconds:.1f} s", at_most=500)


def growth(baseline):
    small, large = (_full_run(_lanes(6, iterations))[0] for iterations in (60, 600))
    yield Row("ten times the iterations / once, with `--full`", large / small, f"{large:.2f} s", at_most=11)
    for what, line, goal in (
        ("MB for 1000 flagship iterations with `--full`", "run fft128_4d --full --iterations 1000", 400),
        ("MB for a full xcve2802 with `--full`", "run device.yaml --full", 1000),
    ):
        cost = command(line, times=1)
        yield Row(what, cost.megabytes, f"{cost.seconds:.1f} s", at_most=goal)


def _ten_times(verb, what, count, goal, design, call=True):
    """The command's start-up hides much of the growth, so with `call` the API is timed as well."""
    commands, alone = [], []
    for size in (count, 10 * count):
        name = _written(design(size))
        commands.append(command(f"{verb} {name}" + (" -o planned.yaml" if verb == "plan" else ""), times=2).seconds)
        alone += [calls(f"aiesim.{verb}({name!r})", WARM_UP, times=2)[1]] if call else []
    for how, seconds, most in (f"`{verb}`", commands, goal), (f"`aiesim.{verb}`", alone, None):
        if seconds:
            yield Row(
                f"ten times the {what} / {count}, in {how}",
                seconds[1] / seconds[0],
                f"{seconds[1]:.2f} s",
                at_most=most,
            )


def size(baseline):
    yield from _ten_times("run", "kernels in a chain", 30, 12, designs.kernel_chain)
    yield from _ten_times("run", "fan-out", 10, 12, designs.fan_out)
    yield from _ten_times("run", "lanes", 6, 12, designs.differing_lanes)


def searches(baseline):
    yield from _ten_times("margins", "kernels in a chain", 4, 20, designs.kernel_chain)
    yield from _ten_times("margins", "fan-out", 4, 20, designs.fan_out)
    yield from _ten_times("margins", "lanes", 2, 20, designs.differing_lanes, call=False)
    yield from _ten_times("plan", "instances", 64, 20, designs.requirement, call=False)


def _layout_seconds(design):
    """Of placing and routing alone, with no routing remembered from the call before."""
    setup = (
        "from aiesim.compile import pipeline; from aiesim.compile.layout import attempts; asked = []; "
        "pipeline.lay_out = lambda *arguments: asked.append(arguments) or attempts.lay_out(*arguments); "
        f"pipeline.compile_scenario(aiesim.load({design}))"
    )
    return calls("attempts._routed.cache_clear(); assert attempts.lay_out(*asked[0]).routes", setup, 3)[1]


def layout(baseline):
    run = command("run fft128_4d", times=5).seconds
    for what, design, goal in ("the flagship", "'fft128_4d'", 0.2), ("a full xcve2802", "designs.full_device()", 10):
        seconds = _layout_seconds(design)
        yield Row(
            f"placing and routing {what} / `run fft128_4d`", seconds / run, f"{seconds * 1000:.0f} ms", at_most=goal
        )
    few, many = (_layout_seconds(f"designs.differing_lanes({lanes})") for lanes in (11, 110))
    yield Row("placing and routing 440 streams / 44", many / few, f"{many * 1000:.0f} ms", at_most=12)


def patterns_and_files(baseline):
    numpy = min(python("-c", "import numpy").seconds for _ in range(5))
    seconds = command("tiling pattern.yaml", times=5).seconds
    yield Row("`tiling` on the 4D example / importing NumPy", seconds / numpy, f"{seconds:.2f} s", at_most=10)
    files = (
        "from pathlib import Path; from aiesim.device.dtypes import DTYPES; "
        "from aiesim.formats.plio.read import read_plio; from aiesim.formats.plio.write import write_beats; "
        "kind, path = DTYPES['cint16'], Path('million.txt'); values = read_plio(path, kind, 64).values"
    )
    for what, setup, ours, theirs in (
        (
            "the order of a 1024x1024 transpose / one NumPy broadcast",
            "pattern = designs.transpose(1024)",
            "aiesim.tiling_order(pattern)",
            "(numpy.arange(1024)[:, None] + 1024 * numpy.arange(1024)).ravel()",
        ),
        ("reading a million lines / `numpy.loadtxt`", files, "read_plio(path, kind, 64)", "numpy.loadtxt(path, 'i2')"),
        (
            "the same with time stamps / `numpy.loadtxt`",
            files,
            "read_plio(Path('stamped.txt'), kind, 64)",
            "numpy.loadtxt('stamped.txt', 'i2', comments='T')",
        ),
        (
            "writing a million lines / `numpy.savetxt`",
            files,
            "with open('copy.txt', 'w') as file: write_beats(file, values, kind, 64, None, None, False)",
            "numpy.savetxt('copy.txt', values.reshape(-1, 4), '%d')",
        ),
    ):
        times = 40 if "transpose" in what else 3
        seconds = calls(ours, setup, times)[1]
        yield Row(what, seconds / calls(theirs, setup, times)[1], f"{seconds * 1000:.3g} ms", at_most=2)


def synthesis(baseline):
    """Each order has 2^24 elements."""
    for what, order, port, legal in (
        ("a transpose", "numpy.arange(1 << 24).reshape(4096, 4096).T.ravel()", "shim", True),
        ("4 x 8 blocks", "numpy.arange(1 << 24).reshape(1024, 4, 512, 8).transpose(0, 2, 1, 3).ravel()", "shim", True),
        (
            "a padded image, replayed",
            "numpy.tile(numpy.pad(numpy.arange(254**2).reshape(254, 254), 1, constant_values=-1).ravel(), 256)",
            "memory",
            True,
        ),
        ("random indices, refused", "numpy.random.default_rng(1).integers(1 << 24, size=1 << 24)", "shim", False),
    ):
        call = f"assert aiesim.explain_tiling({{'order': order}}, tile='{port}').legal == {legal}"
        seconds = calls(call, f"order = {order}")[1]
        ratio = seconds / calls(order)[1]
        yield Row(f"the tiling for {what} / NumPy making the order", ratio, f"{seconds * 1000:.0f} ms", at_most=10)


GROUPS = (unseen, engine, flagship, frames, growth, size, searches, layout, patterns_and_files, synthesis)
