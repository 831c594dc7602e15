"""Quantities with units, held exactly as fractions of Hz, Sa/s, B/s and s."""

import re
from dataclasses import dataclass
from decimal import Context, Inexact
from fractions import Fraction
from functools import cache
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from aiesim.formats.yaml.tree import shown
from aiesim.formats.yaml.validation import Invalid

_NUMBER = r"[0-9]{1,30}/[1-9][0-9]{0,29}|(?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?"
_QUANTITY = re.compile(rf"\s*\+?({_NUMBER})\s*+(\S{{0,12}})\s*")


@cache
def _scale(prefix: str) -> Fraction:
    from quantiphy import Quantity

    return Fraction(repr(float(Quantity(f"1{prefix}B", binary=True))))


@dataclass(frozen=True)
class Measure:
    """One kind of quantity. Only the listed spellings are read, since `2 cycles` would be 2 centi-ycles."""

    noun: str
    unit: str
    spellings: str  # a regular expression, whose one group is the prefix
    prefixes: tuple[str, ...]  # for writing, largest first
    lowest: Fraction
    highest: Fraction
    example: str

    def parse(self, value: object) -> Fraction:
        amount = value if isinstance(value, Fraction) else self._read(value)
        if not self.lowest <= amount <= self.highest:
            limits = f"{self.format(self.lowest)} to {self.format(self.highest)}"
            raise Invalid(f"{shown(value)} is outside the range of {self.noun}, {limits}.", "Check the unit.")
        return amount

    def _read(self, value: object) -> Fraction:
        fix = f"Write a number and a unit, such as {self.example}."
        quantity = _QUANTITY.fullmatch(value) if isinstance(value, str) else None
        if type(value) in (int, float) or (quantity and not quantity[2]):
            raise Invalid(f"{shown(value)} has no unit, so it is ambiguous.", fix)
        if not quantity or not (unit := re.fullmatch(self.spellings, quantity[2])):
            raise Invalid(f"{shown(value)} is not {self.noun}.", fix)
        # No rate is given in thousandths, so there `mhz` and `msps` can only mean mega.
        prefix = unit[1] if self.unit == "s" else unit[1].capitalize()
        return Fraction(quantity[1]) * _scale(prefix)

    def format(self, amount: Fraction) -> str:
        """Text that `parse` reads back exactly, such as 1.25 GHz or 1000/3 MHz."""
        prefix = next((each for each in self.prefixes if amount >= _scale(each)), self.prefixes[-1])
        scaled = amount / _scale(prefix)
        try:
            number = f"{Context(prec=28, traps=[Inexact]).divide(scaled.numerator, scaled.denominator):f}"
        except Inexact:
            number = str(scaled)
        return f"{number} {prefix}{self.unit}"

    @property
    def schema(self) -> WithJsonSchema:
        return WithJsonSchema({"type": "string", "pattern": r"^\s*[+0-9.].*[A-Za-z]\s*$", "examples": [self.example]})


_LARGE = ("G", "M", "k", "")
FREQUENCY = Measure("a clock", "Hz", "(?ai)([kmg]?)hz", _LARGE, Fraction(10**6), Fraction(10**11), "500 MHz")
SAMPLE_RATE = Measure(
    "a sample rate",
    "Sa/s",
    "(?ai)([kmg]?)(?:sa?/s|sa?ps|samples/s|hz)",
    _LARGE,
    Fraction(1),
    Fraction(10**12),
    "125 MSa/s",
)
BANDWIDTH = Measure(
    "a bandwidth", "B/s", "((?:[kKMG]i?)?)B(?:/s|ps)", _LARGE, Fraction(10**3), Fraction(10**13), "4 GB/s (B is bytes)"
)
DURATION = Measure(
    "a time", "s", "([munp\u00b5\u03bc]?)s(?:ec)?", ("", "m", "u", "n"), Fraction(0), Fraction(10), "200 ns"
)

Frequency = Annotated[Fraction, PlainValidator(FREQUENCY.parse), PlainSerializer(FREQUENCY.format), FREQUENCY.schema]
SampleRate = Annotated[
    Fraction, PlainValidator(SAMPLE_RATE.parse), PlainSerializer(SAMPLE_RATE.format), SAMPLE_RATE.schema
]
Bandwidth = Annotated[Fraction, PlainValidator(BANDWIDTH.parse), PlainSerializer(BANDWIDTH.format), BANDWIDTH.schema]
Duration = Annotated[Fraction, PlainValidator(DURATION.parse), PlainSerializer(DURATION.format), DURATION.schema]
