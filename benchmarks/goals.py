"""The speed goals. Each is a ratio of two things measured in this run, or a peak of memory."""

import json
from pathlib import Path

import designs
from measure import calls, command, first_command, python

LANE_WORDS = 4 * 8192  # one iteration of one θ-fold lane, over its four streams
FLAGSHIP_WORDS = 16 * LANE_WORDS
SECOND = 122_070  # flagship iterations in a second of hardware time
WARM_UP = "aiesim.run('tiling_4d')"


def baseline_words_per_second(path):
    """`path` is a Python file that defines words_per_second()."""
    code = f"import runpy; f = runpy.run_path({str(Path(path))!r})['words_per_second']; print(max(f(), f(), f()))"
    return float(python("-c", code).output)


def _full_run(lanes, iterations, times=3, **design):
    setup = f"{WARM_UP}; design = designs.differing_lanes({lanes}, iterations={iterations}, **{design!r})"
    return calls("assert aiesim.run(design, full=True).ok", setup, times)[1]


def engine(baseline):
    """Rows of (what, value, comparison, goal, detail)."""
    for what, lanes, iterations, times, design, goal in (
        ("every cycle, a long run on all cores", 12, 3000, 1, {}, 1000),
        ("every cycle, a short run on one core", 12, 300, 3, {}, 500),
        ("the same with FFT kernels", 12, 300, 3, {"function": "fft"}, 500),
        ("64-word kernel buffers, a long run on all cores", 12, 1000, 1, {"kernel_words": 64}, None),
        ("64-word kernel buffers, a short run on one core", 12, 100, 2, {"kernel_words": 64}, None),
    ):
        rate = lanes * iterations * LANE_WORDS / _full_run(lanes, iterations, times, **design)
        yield f"{what} / baseline", rate / baseline, ">=", goal, f"{rate / 1e6:.1f} M words/s"


def flagship(baseline):
    iteration, run = FLAGSHIP_WORDS / baseline, command("run fft128_4d", times=5)
    yield "`run fft128_4d` / one baseline iteration", run.seconds / iteration, "<=", 0.25, f"{run.seconds:.2f} s"
    nominal = command("run fft128_4d --nominal", times=5)
    yield (
        "`run fft128_4d` / the same with `--nominal`",
        run.seconds / nominal.seconds,
        "<=",
        1.5,
        f"{nominal.seconds:.2f} s",
    )
    first = first_command("run fft128_4d")
    yield "its first run / one baseline iteration", first.seconds / iteration, "<=", 4, f"{first.seconds:.1f} s"
    sweep = "--vary interleave.kernel.cycles_per_instance=1010..1400:10 --vary 'aie_clock=1150 MHz..1250 MHz:25 MHz'"
    for what, line, times, goal in (
        ("a second of hardware time", f"run fft128_4d --iterations {SECOND}", 3, 1.5),
        ("with `--html`", "run fft128_4d --html report.html", 3, 2),
        ("`plan` for the flagship", "plan requirements/fft128 -o planned.yaml", 2, 5),
        ("a sweep of 200 points", f"sweep fft128_4d {sweep}", 1, 20),
    ):
        cost = command(line, times)
        yield f"{what} / `run fft128_4d`", cost.seconds / run.seconds, "<=", goal, f"{cost.seconds:.2f} s"


def growth(baseline):
    small = _full_run(6, 60)
    for what, seconds in ("lanes", _full_run(60, 60, 2)), ("iterations", _full_run(6, 600, 2)):
        yield f"ten times the {what} / once, with `--full`", seconds / small, "<=", 11, f"{seconds:.2f} s"
    for what, line, goal in (
        ("MB for 2000 flagship iterations with `--full`", "run fft128_4d --full --iterations 2000", 400),
        ("MB for a full xcve2802 with `--full`", "run device.yaml --full", 1000),
    ):
        cost = command(line, times=1)
        yield what, cost.megabytes, "<=", goal, f"{cost.seconds:.1f} s"


def size(baseline):
    """The default verdict. The command's start-up hides much of the growth, layout, so the call is timed as well."""
    for what, name, count in (
        ("kernels in a chain", "kernel_chain", 30),
        ("fan-out", "fan_out", 10),
        ("lanes", "differing_lanes", 6),
    ):
        commands, alone = [], []
        for times in (count, 10 * count):
            Path("grown.yaml").write_text(json.dumps(getattr(designs, name)(times)))
            commands.append(command("run grown.yaml", times=2).seconds)
            alone.append(calls("assert aiesim.run('grown.yaml').ok", WARM_UP, times=2)[1])
        for how, (small, large), goal in ("`run`", commands, 12), ("`aiesim.run`", alone, None):
            yield f"ten times the {what} / {count}, in {how}", large / small, "<=", goal, f"{large:.2f} s"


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
        yield f"placing and routing {what} / `run fft128_4d`", seconds / run, "<=", goal, f"{seconds * 1000:.0f} ms"
    few, many = (_layout_seconds(f"designs.differing_lanes({lanes})") for lanes in (11, 110))
    yield "placing and routing 440 streams / 44", many / few, "<=", 12, f"{many * 1000:.0f} ms"


def patterns_and_files(baseline):
    numpy = min(python("-c", "import numpy").seconds for _ in range(5))
    seconds = command("tiling pattern.yaml", times=5).seconds
    yield "`tiling` on the 4D example / importing NumPy", seconds / numpy, "<=", 10, f"{seconds:.2f} s"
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
        yield what, seconds / calls(theirs, setup, times)[1], "<=", 2, f"{seconds * 1000:.3g} ms"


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
        yield f"the tiling for {what} / NumPy making the order", ratio, "<=", 10, f"{seconds * 1000:.0f} ms"


GROUPS = (engine, flagship, growth, size, patterns_and_files, synthesis)
