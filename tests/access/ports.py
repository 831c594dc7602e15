"""Short ways to write a pattern and to lower it."""

from aiesim.access.explanation import implied_shape
from aiesim.access.lowering import lower
from aiesim.access.order import element_order
from aiesim.device.catalog import load_device
from aiesim.device.dtypes import DTYPES
from tests.access.random_patterns import parse
from tests.designs.graphs import tiles
from tests.oracles.patterns import assert_in_range, walk


def tiling(buffer, tile, offset=(), *loops, **more):
    """Each loop is (dimension, stride, wrap)."""
    return tiles(tile, *loops, buffer_dimension=buffer, offset=offset, **more)


def strided(sizes, strides, **more):
    return {"sizes": sizes, "strides": strides} | more


def lowered(raw, dtype="int32", tile="memory", write=False, shape=None, device="xcve2802"):
    """Lowers a pattern or a list, and checks whatever is legal against the field widths and the word-by-word walker."""
    patterns, dma = parse(raw if isinstance(raw, list) else [raw]), load_device(device).dma(tile)
    shape = shape or implied_shape(patterns)
    result = lower(patterns, shape, DTYPES[dtype], dma, write, "p")
    if transfer := result.transfer:
        assert_in_range(transfer, dma, write)
        if DTYPES[dtype].bytes == 4:
            addresses = walk(transfer) if transfer.words < 50_000 else transfer.addresses().tolist()
            assert addresses == element_order(patterns, shape).tolist()
    return result
