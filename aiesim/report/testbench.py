"""The files of a testbench for the PL side: beats as text and as hex, and who rides in which slot."""

import csv
from collections.abc import Iterator
from math import lcm
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from aiesim.formats.plio.write import write_beats
from aiesim.machine.interface import Endpoint

_BEATS_AT_ONCE = 1 << 16
_COLUMNS = ("port", "direction", "beat", "slot", "msb", "lsb", "source", "instance", "sample", "used")


def beat_count(endpoint: Endpoint, components: NDArray[Any]) -> int:
    return -(-components.nbytes * 8 // endpoint.width)


def write_text(file: TextIO, endpoint: Endpoint, components: NDArray[Any]) -> None:
    """In AMD's format, without time stamps. There only a beat with TLAST may be short."""
    last = np.zeros(beat_count(endpoint, components), bool)
    last[-1:] = components.nbytes * 8 % endpoint.width != 0
    write_beats(file, components, endpoint.dtype, endpoint.width, None, last, csv=False)


def write_hex(file: TextIO, endpoint: Endpoint, components: NDArray[Any]) -> None:
    """A beat a line, for $readmemh. The earliest sample is in the lowest bits, and zeros fill a short last beat."""
    size = endpoint.width // 8
    data = components.astype(components.dtype.newbyteorder("<"), copy=False).view(np.uint8)
    beats = np.pad(data, (0, -len(data) % size)).reshape(-1, size)[:, ::-1]
    for first in range(0, len(beats), _BEATS_AT_ONCE):
        file.write(beats[first : first + _BEATS_AT_ONCE].tobytes().hex("\n", size) + "\n")


def slot_count(port: Endpoint, source: Endpoint) -> int:
    """The samples after which a port's beats and its source's instances both come round."""
    return lcm(source.instances * source.group, port.width // (8 * port.dtype.bytes))


def _slots(port: Endpoint, source: Endpoint) -> Iterator[tuple[str | int, ...]]:
    bits, direction = 8 * port.dtype.bytes, "in" if port.sends else "out"
    for position in range(slot_count(port, source)):
        beat, slot = divmod(position, port.width // bits)
        groups, place = divmod(position, source.group)
        rounds, instance = divmod(groups, source.instances)
        sample, used = rounds * source.group + place, int(instance < source.instances - source.unused)
        yield port.name, direction, beat, slot, (slot + 1) * bits - 1, slot * bits, source.name, instance, sample, used


def write_lanes(file: TextIO, lanes: list[tuple[Endpoint, Endpoint]]) -> None:
    """Each lane is a port, and the source whose order it has."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for port, source in lanes:
        writer.writerows(_slots(port, source))
