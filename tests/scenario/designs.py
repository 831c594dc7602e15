"""Valid designs, which the tests change in one way at a time."""

from pathlib import Path

import pytest

from aiesim.errors import InputError
from aiesim.scenario.bundled import bundled
from aiesim.scenario.load import load

FORMAT_1 = Path(__file__).with_name("format1.yaml")
LATER_KEYS = FORMAT_1.with_name("format1_later_keys.yaml")
FILES = {"format1": FORMAT_1, "later_keys": LATER_KEYS} | bundled()
PLAIN = """\
sources:
  din: {dtype: cint16, width: 64, clock: 500 MHz}
buffers:
  mem: {dtype: cint16, shape: [4, 2]}
kernels:
  k:
    cycles: 10
    inputs: [{dtype: cint16, size: 8}]
    outputs: [{dtype: cint16, size: 8}]
sinks:
  dout: {dtype: cint16}
connections:
  - {from: din, to: mem}
  - name: columns
    from: mem.out[0]
    to: k
    read: {tiling_dimension: [1, 2], tile_traversal: [{dimension: 0, stride: 1, wrap: 4}]}
  - {from: k, to: dout}
expect:
  - {at: dout, same_as: din}
"""
LANES = """\
params: {half: $(N / 2), N: 64, lanes: 2, type: int32, port: {dtype: $type, size: $half}}
description: $$$lanes for $(N * lanes) $type
repeat:
  - for: {i: $lanes}
    sources: {din$i: {dtype: $type}}
    buffers: {mem$i: {dtype: $type, shape: [$half, 2]}}
    connections: [{from: din$i, to: mem$i}]
    repeat:
      - for: {j: 2}
        kernels: {k$(i)_$j: {inputs: [$port], cycles: $((i + 1) * 10 + j)}}
        connections:
          - from: mem$i.out[$j]
            to: k$(i)_$j
            read: {offset: $(j * half), sizes: [$half], strides: [1]}
"""


def saved(text, name="d.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def loaded(text=PLAIN, *overlays, set=()):
    return load(saved(text), [saved(each, f"o{at + 1}.yaml") for at, each in enumerate(overlays)], set)


def refusal(text=PLAIN, *overlays, set=()):
    """The message, which must have a place and a fix."""
    with pytest.raises(InputError) as caught:
        loaded(text, *overlays, set=set)
    assert caught.value.where
    assert caught.value.fix
    return str(caught.value)


def edited(old, new, text=PLAIN):
    assert old in text
    return text.replace(old, new, 1)
