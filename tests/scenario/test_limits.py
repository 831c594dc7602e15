"""Input past a limit is refused at once, and no input ends in a traceback."""

import contextlib
import copy
import json
import random
import subprocess
import sys

import pytest

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import parse_yaml, read_yaml
from aiesim.scenario.dump import to_yaml
from aiesim.scenario.load import load
from tests.scenario.designs import FORMAT_1, PLAIN, saved

CAPPED = """
import json, os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import aiesim
for name in sys.argv[1:]:
    try:
        aiesim.load(name)
    except aiesim.InputError as error:
        print(json.dumps(error.cause))
"""


def chain(template, length):
    return "".join(template.format(at + 1, at) for at in range(length))


TOO_MUCH = [
    ("#" * (9 << 20), "larger than the limit"),
    ("[" * 1_000_000, "nested deeper"),
    ("a0: &a0 [1]\n" + chain("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", 25), "1,000,000 values, with its aliases"),
    ("params:\n  a0: xx\n" + chain("  a{0}: $a{1}$a{1}\n", 60), "limit of 4,096 characters"),
    ("sinks: $a20\nparams:\n  a0: [1]\n" + chain("  a{0}: [$a{1}, $a{1}, $a{1}, $a{1}]\n", 20), "grows past the limit"),
    ("sinks: $a2000\nparams:\n  a0: [1]\n" + chain("  a{0}: [$a{1}]\n", 2000), "deeper than the limit"),
    ("params:\n  a0: 9\n" + chain("  a{0}: $(a{1} * a{1})\n", 60), "limit of 128 bits"),
    ("repeat: [{for: {i: 1000000000000}}]", "grows past the limit"),
    ("repeat: [{for: {i: 9999, j: 9999, k: 9999}}]", "grows past the limit"),
    ("repeat: [{for: {i: 10001}, sinks: {s$i: {dtype: int32}}}]", "10,001 nodes, and the limit is 10,000"),
    (PLAIN + "repeat: [{for: {i: 50000}, connections: [{from: a, to: b}]}]", "50,003 connections"),
    (PLAIN.replace("read: {", "read: [&p {").replace("4}]}", "4}]}" + ", *p" * 1024 + "]"), "limit of 1,024 items"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_limits_hold_under_a_cap_on_memory_and_time():
    names = [saved(text, f"{at}.yaml") for at, (text, _) in enumerate(TOO_MUCH)]
    done = subprocess.run([sys.executable, "-c", CAPPED, *names], capture_output=True, text=True, check=True)
    for line, (_, message) in zip(done.stdout.splitlines(), TOO_MUCH, strict=True):
        assert message in json.loads(line)


def paths(tree, path=()):
    yield path
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield from paths(tree[key], (*path, key))


ODD = [None, True, 0, -1, 2.5, 10**50, float("nan"), "", "*", "$", "$N", "$(N/0)", "mem", "\0", "é", [], [None],
       [[1]], {}, {0: None}, {"*": 1}, {"name": []}, {"from": 1, "to": {}}, {"file": 3}, {"sizes": None}]  # fmt: skip


def damaged_text(pick, text=FORMAT_1.read_text()):  # noqa: B008
    pieces = [*"{}[]:,-&*!$()'\"#|>%?\t\n 0\\\x85\u2028", "<<: ", "null", "$(", "- ", '"\\ud800"', "\n%YAML 1.9\n---\n"]
    for _ in range(pick.randint(1, 3)):
        at = pick.randrange(len(text))
        text = text[:at] + pick.choice(["", *pieces]) + text[at + pick.choice([0, 0, 1, 5]) :]
    return load(saved(text))


def damaged_tree(pick, original=read_yaml(FORMAT_1)):  # noqa: B008
    tree = json.loads(json.dumps(original))
    *steps, last = pick.choice(list(paths(tree))[1:])
    odd = copy.deepcopy(pick.choice(ODD))
    if pick.random() < 0.5:
        return load(tree, set={".".join(map(str, [*steps, pick.choice([last, last, "*", 0])])): odd})
    parent = tree
    for step in steps:
        parent = parent[step]
    parent[last] = odd
    return load(tree, pick.choice([[], [original]]))


@pytest.mark.parametrize("damaged", [damaged_text, damaged_tree])
def test_damaged_input_loads_or_gets_a_message(damaged):
    pick, survivors = random.Random(8), []
    for _ in range(200):
        with contextlib.suppress(InputError):
            survivors.append(damaged(pick))
    assert 0 < len(survivors) < 150
    assert all(load(parse_yaml(to_yaml(each), "f")) == each for each in survivors)
