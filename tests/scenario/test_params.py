"""`params` and `repeat`."""

from fractions import Fraction

import pytest

from tests.scenario.designs import LANES, PLAIN, loaded, refusal


def written_out(lanes, half):
    """The same design by plain loops."""
    lines = {"sources": [], "buffers": [], "kernels": [], "connections": []}
    for i in range(lanes):
        lines["sources"].append(f"din{i}: {{dtype: int32}}")
        lines["buffers"].append(f"mem{i}: {{dtype: int32, shape: [{half}, 2]}}")
        lines["connections"].append(f"- {{from: din{i}, to: mem{i}}}")
        for j in range(2):
            lines["kernels"].append(f"k{i}_{j}: {{inputs: [{{dtype: int32, size: {half}}}], cycles: {i + 1}{j}}}")
            read = f"{{offset: {j * half}, sizes: [{half}], strides: [1]}}"
            lines["connections"].append(f"- {{from: 'mem{i}.out[{j}]', to: k{i}_{j}, read: {read}}}")
    body = "".join("\n  ".join([f"\n{key}:", *entries]) for key, entries in lines.items())
    return loaded(f"description: $${lanes} for {2 * half * lanes} int32{body}")


def test_repeats_equal_plain_loops():
    assert loaded(LANES) == written_out(2, 32)
    assert loaded(LANES, "params: {N: 16}", set=["params.lanes=5"]) == written_out(5, 8)


def test_overlays_use_parameters_and_reach_repeated_nodes():
    overlay = "params: {slow: 7}\nrepeat: [{for: {i: $lanes, j: $i}, kernels: {k$(i)_$j: {cycles: $(slow * i)}}}]"
    scenario = loaded(LANES, overlay, set=["params.lanes=3", "kernels.k*_1.cycles=$N"])
    assert [kernel.cycles for kernel in scenario.kernels.values()] == [10, 64, 7, 64, 14, 64]
    assert scenario.where("kernels", "k2_0", "inputs") == "d.yaml:10"


def test_fractions_stay_exact():
    scenario = loaded(PLAIN + "params: {third: $(1000 / 3)}\naie_clock: $third MHz\niterations: $(third * 3)")
    assert (scenario.aie_clock, scenario.iterations) == (Fraction(10**9, 3), 1000)


def test_a_null_parameter_leaves_its_key_out():
    assert loaded(PLAIN + "params: {n: 3}\niterations: $n", set=["params.n=null"]) == loaded()


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("params: {N: 7}\niterations: $(N / 2)", "d.yaml:22: iterations must be a whole number, not 3.5."),
        ("params: {N: 7}\niterations: $(N / 2)", "/ must divide exactly; // rounds down."),
        ("params: {N: 7}\niterations: $N * 2", "not '7 * 2'.\nFor arithmetic"),
        ("aie_clock: $(1000 / 3)", "has no unit"),
        ("params: {size: 7}\niterations: $sise", "d.yaml:22: unknown parameter 'sise'.\nDid you mean 'size'?"),
        ("iterations: $N", "Define it under params"),
        ("params: {i: 1}\ndescription: k$i_out", "To join text to $i, write $(i)_out."),
        ("description: costs $5", "or $$ for a dollar."),
        ("iterations: $(1 + (2)", "neither a name nor a closed parenthesis"),
        ("params: {a: $b, b: $(a + 1)}", "is defined by itself: "),
        ("params: {a: [1]}\ndescription: x$a", "$a is a list, which cannot be part of a text."),
        ("params: {a: [1]}\ntiming: {$a: 1}", "a key must be a name, but '$a' gives a list."),
        ("params: {a: x}\ntiming: {x: 1, $a: 1}", "the key 'x' is given twice."),
        ("params: [1]", "params must be a mapping, not a list."),
        ("params: {my-size: 1}", "'my-size' cannot name a parameter or an index."),
        ("params: {N: 8, half: N / 2}\niterations: $(half + 1)", "write $(N / 2)."),
        ("repeat: {for: {i: 2}}", "repeat must be a list, not a mapping."),
        ("repeat: [{sinks: {}}]", "a repeat block needs `for`"),
        ("repeat: [{for: {i: 2}, kernel: {}}]", "unknown key 'kernel' in a repeat block.\nDid you mean 'kernels'?"),
        ("repeat: [{for: {i: [0, 1]}}]", "the count of i must be a whole number, 0 or more, not a list."),
        ("repeat: [{for: {" + ", ".join(f"{i}: 1" for i in "abcdefghi") + "}}]", "limit of 8 indices"),
        ("params: {i: 1}\nrepeat: [{for: {i: 2}}]", "the index i is already a parameter or an outer index."),
        ("repeat: [{for: {i: 2}, sinks: {s: {dtype: int32}}}]", "'s' is defined more than once in sinks."),
        ("repeat: [{for: {i: 2}, sinks: [a]}]", "sinks is a list here, but a mapping at d.yaml:10."),
        ("repeat: [{for: {i: 2}, connections: [{from: k, to: dout}]}]", "two connections lead into dout"),
    ],
)
def test_bad_uses(tail, message):
    assert message in refusal(PLAIN + tail)


def test_a_misspelt_parameter_is_not_passed_over():
    assert "has no parameter 'lane'.\nDid you mean 'lanes'?" in refusal(LANES, set=["params.lane=4"])
    assert refusal(LANES, "params: {n: 4}").startswith("o1.yaml:1: the scenario has no parameter 'n'.")
