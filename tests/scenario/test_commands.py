"""`expand`, `examples` and `schema`, and the stored file that later releases must open."""

import json
import re
from fractions import Fraction
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiesim.api.schema import schema
from aiesim.errors import InputError
from aiesim.formats.yaml.parse import parse_yaml, read_yaml
from aiesim.scenario import bundled
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import load
from tests.scenario.designs import FORMAT_1, PLAIN, edited, loaded, saved
from tests.scenario.test_params import LANES

LATER_KEYS = FORMAT_1.with_name("format1_later_keys.yaml")
FILES = {"format1": FORMAT_1, "later_keys": LATER_KEYS} | bundled.bundled()


def test_format_1_still_means_the_same():
    scenario = load(FORMAT_1)
    assert (scenario.description, scenario.aie_clock) == ("Every key of format 1, at $0", 10**9)
    assert list(scenario.kernels) == ["fft0_0", "fft0_1", "mix", "tail"]
    assert list(scenario.sinks) == ["dout0", "mixed", "spectrum", "copy0", "copy1"]
    assert scenario.sources["stored"].file == FORMAT_1.parent.resolve() / "data/in.txt"
    assert (scenario.buffers["host"].latency, scenario.buffers["host"].shape) == (Fraction(3, 10**7), (64,))
    assert [type(each).__name__ for each in scenario.connections[7].read] == ["Tiling", "Strided"]
    assert [(each.from_, each.to) for each in scenario.connections[-2:]] == [("stored", "copy0"), ("host", "copy1")]


def test_the_stored_file_and_the_manual_have_every_key():
    whole = schema()
    keys = {key for each in (whole, *whole["$defs"].values()) for key in each.get("properties", ())} - {"order"}
    assert keys - set(re.findall(r"(\w+):", FORMAT_1.read_text() + LATER_KEYS.read_text())) == set()
    pages = [Path(__file__).parents[2] / "docs" / name for name in ("scenario.md", "tiling.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert keys - set(re.findall(r"`(\w+)`", manual)) == set()


@pytest.mark.parametrize("name", ["format1", "later_keys", "fft128_3d", "wrong_tiling"])
def test_the_expansion_loads_back_equal(cli, name):
    printed = cli("expand", FILES[name], "--set", "iterations=2")
    assert (printed.status, printed.err) == (0, "")
    assert not re.search("^(interleave|params|repeat):|num_buffers: 1|null", printed.out, re.MULTILINE)
    assert load(saved(printed.out)) == load(FILES[name], set=["iterations=2"])


@given(st.text() | st.sampled_from(["null", "1e3", "a: b", "- x", "$N", "a #b", "true", "<<", "-2", "a\n"]))
def test_any_text_loads_back_equal(text):
    scenario = load("wrong_tiling").model_copy(update={"description": text})
    assert load(parse_yaml(to_yaml(scenario), "f")) == scenario


def test_long_lists_are_folded():
    scenario = loaded(
        set={"buffers.mem": {"dtype": "float", "shape": [99], "initial_value": [at / 1e5 for at in range(99)]}}
    )
    assert max(map(len, to_yaml(scenario).splitlines())) < 200
    assert loaded(to_yaml(scenario)) == scenario


def test_expand_to_a_file_names_data_relative_to_it(cli):
    saved(edited("width: 64", "file: in $$1.txt"))
    assert cli("expand", "d.yaml", "-o", "out/plain.yaml").out == ""
    assert 'file: "../in $$1.txt"' in Path("out/plain.yaml").read_text()
    assert load("out/plain.yaml") == load("d.yaml")


def test_expand_keeps_its_input_and_refuses_bad_input(cli):
    assert "d.yaml is an input" in cli("expand", saved(PLAIN), "-o", "d.yaml").err
    assert Path("d.yaml").read_text() == PLAIN
    printed = cli("expand", "d.yaml", saved("iteration: 3", "o.yaml"))
    assert (printed.status, printed.out) == (2, "")
    assert printed.err == "o.yaml:1: unknown key 'iteration'.\nDid you mean 'iterations'?\n"


def test_a_python_function_cannot_be_written():
    with pytest.raises(InputError, match="kernel k runs a Python function"):
        to_yaml(loaded(set={"kernels.k.function": abs}))


def test_examples_are_listed_with_descriptions(cli):
    assert re.search(r"fft128_4d +128 FFTs", cli("examples").out)
    assert all(read_yaml(path).get("description") for path in bundled.bundled().values())
    assert list(Path().iterdir()) == []


def test_all_examples_are_copied(cli):
    assert cli("examples", "--all", "--to", "mine").status == 0
    assert all(Path(f"mine/{name}.yaml").read_bytes() == path.read_bytes() for name, path in bundled.bundled().items())


def test_an_example_brings_its_data_and_overwrites_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(bundled, "CONFIGS", tmp_path / "shelf")
    saved(edited("width: 64", "file: data/in$n.txt") + "params: {n: 1}", "shelf/one.yaml")
    saved("1 2\n", "shelf/data/in1.txt")
    saved("mine", "data/in1.txt")
    assert "in1.txt exists, so nothing was copied." in cli("examples", "one").err
    assert (Path("data/in1.txt").read_text(), Path("one.yaml").exists()) == ("mine", False)
    Path("data/in1.txt").unlink()
    assert cli("examples", "one").out == cli("examples", "one").out == "one.yaml\ndata/in1.txt\n"
    assert load("one.yaml").sources["din"].file.read_text() == "1 2\n"
    assert "no bundled scenario 'onr'.\nDid you mean 'one'?" in cli("examples", "onr").err


def accepts(text, overlay=False):
    """As an editor sees it: JSON has only text for keys."""
    return jsonschema.Draft202012Validator(schema(overlay)).is_valid(json.loads(json.dumps(parse_yaml(text, "f"))))


@pytest.mark.parametrize("flags", [(), ("--overlay",)])
def test_the_schema_is_valid_and_describes_each_key(cli, flags):
    printed = json.loads(cli("schema", *flags).out)
    jsonschema.Draft202012Validator.check_schema(printed)
    for each in (printed, *printed["$defs"].values()):
        assert [key for key, value in each.get("properties", {}).items() if not value.get("description")] == []


@pytest.mark.parametrize("name", FILES)
def test_the_schema_accepts_every_bundled_file(name):
    assert accepts(FILES[name].read_text(encoding="utf-8"))


def test_the_schema_accepts_other_spellings_and_overlays():
    assert accepts(LANES)
    assert accepts(PLAIN.replace("cint16", "CINT16").replace("64", "plio_64_bits").replace(" MHz", "MHz"))
    overlay = "kernels: {'k*': {inputs: {1: {every: 6}}, core: null}, gone: null}"
    overlay += "\nconnections: {columns: {read: {offset: 2}}}"
    assert accepts(overlay, overlay=True)
    assert not accepts(overlay)
    assert not accepts("kernels: {k: {cylces: 2}}", overlay=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("width", "widht"),
        ("500 MHz", "500"),
        ("cint16", "cint61"),
        ("wrap", "warp"),
        ("[4, 2]", "[4, 0]"),
        ("size: 8", "size: N * 2"),
    ],
)
def test_the_schema_refuses_mistakes(old, new):
    assert not accepts(edited(old, new))
