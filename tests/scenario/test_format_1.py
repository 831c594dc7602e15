"""The stored files that later releases must open."""

import re
from fractions import Fraction
from pathlib import Path

from aiesim.api.schema import schema
from aiesim.scenario.load import load
from tests.scenario.designs import FORMAT_1, LATER_KEYS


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
