"""The data file of a packet-switched PLIO: 32-bit integers, in which TLAST ends each packet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DTYPES
from aiesim.device.model import MAX_PACKET_ID
from aiesim.errors import InputError
from aiesim.formats.plio.read import PlioData, read_plio

_NO_TILE = 0x7F, 0x1F  # the column and row of a header that comes from the PL


@dataclass(frozen=True)
class PacketFile:
    ids: list[int]
    sizes: list[int]  # in words, without the headers
    payload: NDArray[np.uint32]
    data: PlioData

    def place(self, path: Path, packet: int) -> str:
        """`file:line` of a packet's last beat."""
        return f"{path}:{self.data.ends[packet].line}"

    def components(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        whole = self.payload.nbytes // dtype.itemsize * dtype.itemsize
        return self.payload.view(np.uint8)[:whole].view(dtype)


def header_word(packet_id: int, tile: tuple[int, int] | None) -> int:
    """Of type 0, from a tile's (column, row) or from the PL. Bit 31 makes the count of ones odd."""
    column, row = tile or _NO_TILE
    word = packet_id | row << 16 | column << 21
    return word | (word.bit_count() + 1) % 2 << 31


def read_packets(path: Path, width: int | None, hex: bool = False, where: str = "") -> PacketFile:
    data = read_plio(path, DTYPES["int32"], width, hex, where, packets=True)
    words, ends = data.values.view(np.uint32), np.array([end.values for end in data.ends], np.int64)
    if not len(ends) or ends[-1] < len(words):
        cause = "this file feeds or checks packets, but " + ("its last has no TLAST." if len(ends) else "has no TLAST.")
        fix = "Begin each packet with its header, and put TLAST before its last line (in CSV: in its last row)."
        raise InputError(cause, fix, f"{path}:{max(1, data.lines)}")
    starts = np.append(0, ends[:-1])
    if (empty := ends - starts < 2).any():
        cause = "this packet has a header and no data, which is not modelled."
        raise InputError(cause, "Remove it, or a TLAST too many.", f"{path}:{data.ends[empty.argmax()].line}")
    return PacketFile(
        (words[starts] & MAX_PACKET_ID).tolist(), (ends - starts - 1).tolist(), np.delete(words, starts), data
    )
