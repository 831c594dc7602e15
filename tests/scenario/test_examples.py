"""`aiesim examples`."""

import re
from pathlib import Path

from aiesim.formats.yaml.parse import read_yaml
from aiesim.scenario import bundled
from aiesim.scenario.load import load
from tests.scenario.designs import edited, saved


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
