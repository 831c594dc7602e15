"""Which samples of a kernel's input one of its outputs holds, by that output's `origins`."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.access.order import element_order
from aiesim.access.spellings import Pattern
from aiesim.device.dtypes import DType
from aiesim.errors import InputError


class PortBlock(NamedTuple):
    name: str
    samples: int
    dtype: DType


def kept_order(
    origins: Literal["keep"] | Pattern, source: PortBlock, output: PortBlock, where: str
) -> NDArray[np.int64] | None:
    """None if they stay in order. Raises InputError unless they fill the output."""
    order = None
    if origins != "keep":
        try:
            order = element_order((origins,), (source.samples,))
        except InputError as error:
            raise error.at(where) from None
        if order.max(initial=0) >= source.samples:
            cause = f"the origins of {output.name} reach sample {order.max()}, but {source.name} has {source.samples}."
            raise InputError(cause, "Keep the pattern within the first input.", where)
    samples = source.samples if order is None else len(order)
    kept_bytes, output_bytes = samples * source.dtype.bytes, output.samples * output.dtype.bytes
    # The same bytes may take another type, or the same samples another size.
    if samples != output.samples and kept_bytes != output_bytes:
        cause = (
            f"the origins of {output.name} cover {samples} samples ({kept_bytes} bytes) of {source.name}, "
            f"but the port has {output.samples} ({output_bytes} bytes)."
        )
        raise InputError(cause, "Give a pattern of the output's size, or use origins: new.", where)
    return order
