import random
from collections import Counter

import pytest

from aiesim.access.lowering import lower
from aiesim.access.nest import to_nest
from aiesim.access.order import element_order
from aiesim.access.respell import as_domain, as_strided, as_tilings, reshapings
from tests.access.random_patterns import parse, random_port
from tests.oracles.patterns import assert_in_range, elements, pattern_order, walk


@pytest.mark.parametrize("seed", range(3))
def test_what_is_legal_fits_every_field_and_gives_the_order_of_nested_loops(seed):
    rng, seen = random.Random(seed), Counter()
    for _ in range(300):
        case = raw, shape, dtype, dma, write = random_port(rng)
        expected = pattern_order(raw, shape)
        assert element_order(parse(raw), shape).tolist() == expected, case
        lowered = lower(parse(raw), shape, dtype, dma, write, "port")
        assert (lowered.transfer is None) == bool(lowered.problems)
        if transfer := lowered.transfer:
            assert_in_range(transfer, dma, write)
            addresses = walk(transfer)
            assert elements(addresses, dtype.bytes) == expected, case
            assert transfer.addresses().tolist() == addresses
            assert transfer.words == len(addresses)
            seen.update(legal=1, padded=-1 in expected, small=dtype.bytes < 4, tasks=len(transfer.tasks) > 1)
            seen.update(strided="sizes" in raw[0], domain="domain_size" in raw[0])
    assert seen["legal"] > 120 and min(seen.values()) > 5, seen


@pytest.mark.parametrize("seed", range(2))
def test_every_other_spelling_keeps_the_order(seed):
    rng, seen = random.Random(seed), Counter()
    for _ in range(200):
        raw, shape, *_ = random_port(rng)
        pattern, expected = parse(raw)[0], pattern_order(raw[:1], shape)
        box = as_domain(pattern, shape)
        spellings = [as_tilings(pattern, shape), as_strided(pattern, shape), box and (box,)]
        if "tiling_dimension" in raw[0]:
            spellings += [(each,) for each in reshapings(to_nest(pattern, shape), shape)]
        for spelling in filter(None, spellings):
            plain = [each.model_dump() for each in spelling]
            assert parse(plain) == spelling
            assert pattern_order(plain, shape) == expected, (raw[0], spelling)
            seen[type(pattern), type(spelling[0])] += 1
    assert len(seen) == 9, seen
