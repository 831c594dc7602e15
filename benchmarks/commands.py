"""Every command with its API call, on a small and a large input. A new command adds its rows here."""

import json
import random
import shutil
from pathlib import Path

import designs
import programs

SCENARIOS = Path(__file__).parent / "scenarios"
_CYCLES = "interleave.kernel.cycles_per_instance"

# The command's arguments, and the call that does the same.
CASES = (
    ("run tiling_4d", "aiesim.run('tiling_4d')"),
    ("run fft128_4d", "aiesim.run('fft128_4d')"),
    ("run lanes.yaml", "aiesim.run('lanes.yaml')"),
    ("run fft128_4d --out out", "aiesim.run('fft128_4d', out='out')"),
    ("run from_file.yaml --out out", "aiesim.run('from_file.yaml', out='out')"),
    ("run fft128_4d --html r.html", "aiesim.write_html(aiesim.run('fft128_4d', trace=True), 'r.html')"),
    ("run lanes.yaml --html r.html", "aiesim.write_html(aiesim.run('lanes.yaml', trace=True), 'r.html')"),
    ("run fft128_4d --trace t.json", "aiesim.write_trace(aiesim.run('fft128_4d', trace=True), 't.json')"),
    ("run fft128_4d --vcd t.vcd", "aiesim.write_vcd(aiesim.run('fft128_4d', trace=True), 't.vcd')"),
    ("run small.mlir", "aiesim.run('small.mlir')"),
    ("run large.mlir", "aiesim.run('large.mlir')"),
    ("expand fft128_4d", "aiesim.expand('fft128_4d')"),
    ("expand lanes.yaml", "aiesim.expand('lanes.yaml')"),
    ("machine tiling_4d", "str(aiesim.machine_program('tiling_4d'))"),
    ("machine device.yaml --json", "aiesim.machine_program('device.yaml').to_dict()"),
    ("machine large.mlir", "str(aiesim.machine_program('large.mlir'))"),
    ("tiling pattern.yaml", "aiesim.explain_tiling(Path('pattern.yaml'))"),
    ("tiling transpose.yaml", "aiesim.explain_tiling(Path('transpose.yaml'))"),
    ("tiling order.yaml", "aiesim.explain_tiling(Path('order.yaml'))"),
    (
        "tiling pattern.yaml --picture p.svg",
        "aiesim.draw_tiling(aiesim.explain_tiling(Path('pattern.yaml')), Path('p.svg'))",
    ),
    ("show short.txt 4D 4 4 4 4 0", "list(aiesim.show_tiles('short.txt', '4D', [4, 4, 4, 4, 0]))"),
    ("show million.txt 4D 4 4 4 4 0", "list(aiesim.show_tiles('million.txt', '4D', [4, 4, 4, 4, 0]))"),
    ("show million.txt 2D 64 64 *", "list(aiesim.show_tiles('million.txt', '2D', [64, 64, '*']))"),
    ("export tiling_4d -o small.h", "aiesim.export_graph('tiling_4d', 'small.h')"),
    ("export lanes.yaml -o large.h", "aiesim.export_graph('lanes.yaml', 'large.h')"),
    ("import small.h -o small.yaml", "aiesim.import_graph('small.h')"),
    ("import large.h -o large.yaml", "aiesim.import_graph('large.h')"),
    ("testbench tiling_4d -o small", "aiesim.write_testbench('tiling_4d', 'small')"),
    ("testbench fft128_4d -o large", "aiesim.write_testbench('fft128_4d', 'large')"),
    ("plan requirements/fft128 -o p.yaml", "aiesim.plan('requirements/fft128')"),
    (
        "plan requirements/fft128 --set interleave.instances=601 -o p.yaml",
        "aiesim.plan('requirements/fft128', set=['interleave.instances=601'])",
    ),
    ("margins chain.yaml", "aiesim.margins('chain.yaml')"),
    ("margins fft128_4d", "aiesim.margins('fft128_4d')"),
    (f"sweep fft128_4d --vary {_CYCLES}=1200,1300", f"aiesim.sweep('fft128_4d', vary=['{_CYCLES}=1200,1300'])"),
    (f"sweep fft128_3d --vary {_CYCLES}=100..5000:100", f"aiesim.sweep('fft128_3d', vary=['{_CYCLES}=100..5000:100'])"),
    ("regress one_scenario", "aiesim.regress('one_scenario')"),
    ("regress scenarios", "aiesim.regress('scenarios')"),
    ("validate", "aiesim.validate()"),
    ("examples", "aiesim.examples()"),
    ("schema", "aiesim.schema()"),
)


def write_inputs():
    """The files that the cases and the goals name, in the current folder."""
    plio = {"dtype": "cint16", "width": 64}
    from_file = {
        "sources": {"din": plio | {"file": "million.txt"}},
        "buffers": {"mem": {"dtype": "cint16", "shape": [100, 100], "num_buffers": 2}},
        "sinks": {"dout": plio},
        "connections": [{"from": "din", "to": "mem"}, {"from": "mem", "to": "dout", "read": designs.transpose(100)}],
    }
    traversal = [{"dimension": dimension, "stride": 1, "wrap": 4} for dimension in (2, 1)]
    tiling = {"buffer_dimension": [4, 4, 4, 4], "tiling_dimension": [4, 1, 1, 4], "tile_traversal": traversal}
    files = {
        "lanes": designs.differing_lanes(24),
        "device": designs.full_device(),
        "chain": designs.kernel_chain(4),
        "from_file": from_file,
        "pattern": tiling,
        "order": {"rearrange": "(mb r) (kb s) -> mb kb r s", "axes": {"mb": 64, "kb": 32, "r": 4, "s": 8}},
    }
    for name, content in (files | {"transpose": designs.transpose(360)}).items():
        Path(f"{name}.yaml").write_text(json.dumps(content, indent=1))
    Path("small.mlir").write_text(programs.transposing_columns(1, blocks=4))
    Path("large.mlir").write_text(programs.transposing_columns(4, blocks=1024))
    Path("short.txt").write_text("1 2 3 4\n" * 256)
    numbers = random.Random(0)
    with Path("million.txt").open("w") as plain, Path("stamped.txt").open("w") as stamped:
        for beat in range(1_000_000):
            line = "".join(f"{numbers.getrandbits(16) - 32768} " for _ in range(4))
            print(line, file=plain)
            if beat < 500_000:
                print(f"T {2 * beat} ns\n{line}", file=stamped)
    Path("scenarios").symlink_to(SCENARIOS)
    Path("one_scenario").mkdir()
    for path in SCENARIOS.glob("transpose.*"):
        shutil.copy(path, "one_scenario")
