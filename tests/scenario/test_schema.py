"""`aiesim schema`."""

import json

import jsonschema
import pytest

from aiesim.api.schema import schema
from aiesim.formats.yaml.parse import parse_yaml
from tests.scenario.designs import FILES, LANES, PLAIN, edited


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
