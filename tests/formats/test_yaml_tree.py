import pickle

import pytest

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import MAX_BYTES, MAX_DEPTH, parse_yaml
from aiesim.formats.yaml.tree import locate
from aiesim.formats.yaml.write import to_text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("010", 10), ("0x1F", 31), ("0o17", 15), ("1_024", 1024), ("-3", -3), ("1e3", 1000.0), (".5", 0.5)],
        *[("no", "no"), ("on", "on"), ("True", True), ("~", None), ("", None), ("-2M", "-2M"), ("1:30", "1:30")],
        *[("'3'", "3"), ("!!str 3", "3"), ("2025-01-01", "2025-01-01"), ("9" * 5000, "9" * 5000)],
    ],
    ids=lambda each: str(each)[:12],
)
def test_scalars_follow_yaml_1_2(text, value):
    parsed = parse_yaml(f"a: {text}", "f")["a"]
    assert (parsed, type(parsed)) == (value, type(value))


def test_entries_know_their_lines_also_when_merged_and_pickled():
    text = "base: &b\n  x: 1\n  y: 2\n\nlist:\n  - 0\n  - y: 3\n    <<: [*b, {x: 9, z: 4}]\n"
    tree = pickle.loads(pickle.dumps(parse_yaml(text, "f")))
    assert tree["list"] == [0, {"x": 1, "y": 3, "z": 4}]
    assert [locate(tree, "list", 1, key) for key in ("x", "y", "z", "absent")] == ["f:2", "f:7", "f:8", "f:7"]


def test_document_markers_and_comments_change_nothing():
    assert parse_yaml("%YAML 1.2\n---\na: 1 # é\n---\n", "f") == {"a": 1}
    assert parse_yaml("# nothing\n", "f") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", "f:2: the key 'a' is given twice; the first is at f:1."),
        ("a:\n\tb: 1", "f:2: YAML does not allow tabs as indentation.\nIndent with spaces."),
        ("a:\n  b: 1\n\tc: 2", "f:3: YAML does not allow tabs"),
        ("\n- {from: mem.out[0], to: b}", "f:2: YAML reads the [ in mem.out[0] as the start of a list"),
        ('- {from: "a.out[1]", to: b.in[0]}', 'Put it in quotes: "b.in[0]".'),
        ("- {from: a,\n   to: k$(i + 1).in[$(2 * j)]}", 'Put it in quotes: "k$(i + 1).in[$(2 * j)]".'),
        ("a: {b: ${N}}", "Write $name or $(expression)"),
        ("a: !!python/object/apply:os.getcwd []", "f:1: YAML tags such as"),
        ("a: [1\nb: 2", "f:2: this is not valid YAML"),
        ("a: [1\nb: 2", "that starts on line 1"),
        ("a: 1\nb: \x1b", "f:2: YAML does not allow a control character"),
        ("a: 1\n---\nb: 2", "f:2: a second YAML document"),
        ("a:\u00a01\nb: 2", "f:1: YAML does not take a no-break space for a space."),
        ("```yaml\na: 1\n```", "Remove the ``` lines"),
        ("a: *b", "f:1: the alias *b has no anchor."),
        ("a: &b [*b]", "the alias *b has no anchor."),
        ("a: {<<: 3}", "<< merges mappings, not 3."),
        ("{[1]: 2}", "a key must be a name, not a list."),
        ("[" * (MAX_DEPTH + 2), "nested deeper than the limit of 32"),
        ("a: &a " + "[" * 20 + "]" * 20 + "\nb: " + "[" * 20 + "*a" + "]" * 20, "f:2: values are nested deeper"),
        ("#" * (MAX_BYTES + 1), "larger than the limit of 8,388,608 bytes"),
    ],
    ids=lambda each: each[:20],
)
def test_bad_yaml(text, message):
    with pytest.raises(InputError) as caught:
        parse_yaml(text, "f")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "whole"),
    [("shape: [2, 1,024]", "1024"), ("k: {cycles: 12,500}", "12500"), ("{clock: 1,250 MHz, width: 64}", "1250 MHz")],
)
def test_a_thousands_comma_is_not_two_values(text, whole):
    with pytest.raises(InputError, match=f"as two values, since a comma separates them.\nWrite {whole}\\."):
        parse_yaml(text, "a.yaml")


def test_lists_without_spaces_stay_lists():
    assert parse_yaml("[[4,256], [1, 024], [016,008], [1,0]]", "a.yaml") == [[4, 256], [1, 24], [16, 8], [1, 0]]


def test_what_is_written_reads_back():
    tree = {
        "a": {"0": None, 1: [True, 1.5, "no", "x[0]", "12"], "long": list(range(99))},
        "b": [{"c": "é: #"}],
        "d": {},
    }
    assert parse_yaml(to_text(tree), "a.yaml") == parse_yaml(to_text(tree, block=tree), "a.yaml") == tree
    assert max(map(len, to_text(tree).splitlines())) <= 120
