"""`aiesim expand`, and scenarios written as YAML."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import parse_yaml
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import load
from tests.scenario.designs import FILES, PLAIN, edited, loaded, saved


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
