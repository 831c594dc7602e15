"""The numbers in PLIO data files: how many make a beat, and what each type accepts."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DType
from aiesim.errors import InputError
from aiesim.formats.yaml.tree import shown

_DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_SPECIAL = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_HEX = re.compile(r"(0[xX])?[0-9a-fA-F]+")
_MAX_DIGITS = 400
_HEADER_FIELDS = 0x8FFF701F  # parity, column, row, type and id


def per_beat(dtype: DType, width: int, where: str = "") -> int:
    """How many numbers one beat of a PLIO holds."""
    if dtype.bytes * 8 > width:
        raise InputError(
            f"a {dtype.name} sample has {dtype.bytes * 8} bits, so a {width}-bit PLIO cannot carry it.",
            f"Use a width of {dtype.bytes * 8} or more.",
            where,
        )
    return width // 8 // dtype.component_bytes


class PacketEnd(NamedTuple):
    values: int  # that the file has up to here
    line: int


def _is_header(value: int) -> bool:
    return not value & ~_HEADER_FIELDS and value.bit_count() % 2 == 1


class Numbers:
    """Reads the components of one type. `hex` means bit patterns at the component's width."""

    def __init__(self, dtype: DType, hex: bool, packets: bool = False) -> None:
        """The words of `packets` are int32, written with or without a sign."""
        self.dtype, self.hex, self.packets = dtype, hex, packets
        self.headers = False  # the file has TLAST, so an int32 may be a packet's header that is written unsigned
        self.not_plain: tuple[str, int] | None = None  # the first whole number written like 3.0, with its line
        self.line = 0  # that is being read
        self.bits = 8 * dtype.component_bytes
        self.wide = np.dtype("float64" if dtype.is_float else "uint64" if dtype.name.startswith("u") else "int64")
        self.read: Callable[[str], float] = self._bits if hex else self._real if dtype.is_float else self._whole
        if dtype.is_float:
            import ml_dtypes

            # Up to half a step above the largest value still rounds down to it.
            info = ml_dtypes.finfo(dtype.component)  # type: ignore[no-untyped-call]
            self.high: float = float(info.max) + 2.0 ** (info.maxexp - info.nmant - 2) * (1 - 2**-12)
            self.low = -self.high
        else:
            self.low, self.high = np.iinfo(dtype.component).min, np.iinfo(dtype.component).max
        if packets:
            self.high = (1 << 32) - 1

    def narrowed(self, values: NDArray[Any]) -> NDArray[Any] | None:
        """The values in their own type, if all of them fit."""
        fit = self.low <= values.min().item() and values.max().item() <= self.high
        return values.astype(self.dtype.component) if fit else None

    def array(self, values: list[float]) -> NDArray[Any]:
        if self.hex:
            return np.array(values, f"uint{self.bits}").view(self.dtype.component)
        return np.array(values, self.wide).astype(self.dtype.component)

    def _whole(self, token: str) -> int:
        if token.isascii() and token.removeprefix("-").isdecimal() and len(token) < 30:
            value = int(token)
        elif (exact := Decimal(self._decimal(token))) == int(exact):
            value = int(exact)
            if not token.removeprefix("+").isdecimal():
                self.not_plain = self.not_plain or (token, self.line)
        else:
            raise InputError(f"{shown(token)} is not a whole number, as {self.dtype.name} needs.", "Check the dtype.")
        if not (self.low <= value <= self.high or (self.headers and self.dtype.name == "int32" and _is_header(value))):
            raise self._misfit(token, f"{self.low} to {self.high}")
        return value

    def _real(self, token: str) -> float:
        if _SPECIAL.fullmatch(token):
            return float(token)
        if not math.isfinite(value := float(self._decimal(token))) or abs(value) > self.high:
            raise self._misfit(token, f"magnitudes up to {self.high:.3g}")
        return value

    def _bits(self, token: str) -> int:
        if not _HEX.fullmatch(token):
            raise InputError(f"{shown(token)} is not a hexadecimal number.", "Write digits 0-9 and a-f, with no sign.")
        if (value := int(token, 16)) >> self.bits:
            raise self._misfit(token, f"{self.bits} bits a component")
        return value

    def _decimal(self, token: str) -> str:
        if len(token) <= _MAX_DIGITS and _DECIMAL.fullmatch(token):
            return token
        if _HEX.fullmatch(token) and re.search("[a-fxA-FX]", token):
            fix = "If the file is hexadecimal, declare it so (`hex`)."
        elif "," in token or ";" in token:
            fix = "Use a decimal point. Separate numbers with blanks, or in a .csv file with commas."
        else:
            fix = "Correct or remove it."
        raise InputError(f"{shown(token)} is not a decimal number.", fix)

    def _misfit(self, token: str, holds: str) -> InputError:
        return InputError(
            f"{shown(token)} does not fit {self.dtype.name}, which holds {holds}.", "Correct the value, or the dtype."
        )
