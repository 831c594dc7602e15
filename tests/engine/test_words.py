"""Parts, picks and joins that are only noted give what copying at each step would."""

import numpy as np
import pytest

from aiesim.engine.values.origins import PAD
from aiesim.engine.values.words import Words


def fresh(random, rows):
    """With the same as plain lists: a (value, origin) for each column of each row."""
    origins = random.integers(1, 1000, (rows, 12, 1))
    values = origins[..., 0].astype(np.uint32) + 7 if random.random() < 0.7 else None
    return Words(values, origins), [[(0 if values is None else o + 7, o) for o in row] for row in origins[..., 0]]


def changed(random, pool):
    words, plain = pool[random.integers(len(pool))]
    cuts = sorted(random.integers(words.length + 1, size=2).tolist())
    match random.integers(6):
        case 0:
            return words.part(*cuts), [row[slice(*cuts)] for row in plain]
        case 1:
            pieces = [words.part(0, cuts[0]), words.part(*cuts), words.part(cuts[1])]
            return Words.joined(pieces), plain
        case 2:
            places = random.integers(-random.integers(2), words.length, 9)
            pads = np.flatnonzero(places < 0) if places.min() < 0 else None
            return words.picked(places, pads), [[row[p] if p >= 0 else (0, PAD) for p in places] for row in plain]
        case 3:
            other, more = pool[random.integers(len(pool))]
            return Words.joined([words, other]), [one + two for one, two in zip(plain, more, strict=True)]
        case 4:
            return words.without_values(), [[(0, origin) for _, origin in row] for row in plain]
    return words.last_row(words.rows), [plain[-1]] * words.rows


def as_lists(words):
    return [list(zip(*row, strict=True)) for row in zip(words.values, words.origins[..., 0], strict=True)]


@pytest.mark.parametrize("seed", range(40))
def test_any_chain_of_them_looked_at_in_any_order(seed):
    random = np.random.default_rng(seed)
    pool = [fresh(random, 1 + seed % 3) for _ in range(2)]
    while len(pool) < 40:
        words, plain = changed(random, pool)
        if 0 < words.length < 200:
            pool.append((words, plain))
        if random.random() < 0.2:
            assert as_lists(words) == plain
    for place in random.permutation(len(pool)):
        assert as_lists(pool[place][0]) == pool[place][1]


def test_detached_words_outlive_a_change_to_their_arrays():
    whole = Words(np.arange(4, dtype=np.uint32).reshape(1, 4), np.arange(4).reshape(1, 4, 1))
    kept = [whole.detached(), whole.part(1, 3).detached(), whole.picked(np.array([3, 0])).detached()]
    whole.values[:], whole.origins[:] = 9, 9
    assert [as_lists(each)[0] for each in kept] == [[(n, n) for n in own] for own in ((0, 1, 2, 3), (1, 2), (3, 0))]
