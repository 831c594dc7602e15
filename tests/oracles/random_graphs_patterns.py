"""Random access patterns for the random graphs, in all three spellings."""

SAMPLE_BYTES = {"int8": 1, "int16": 2, "int32": 4, "cint16": 4, "int64": 8}


def transposition(rows, columns, samples):
    """A tiling that goes column by column through a matrix whose cells have so many samples each."""
    return {
        "buffer_dimension": [columns * samples, rows],
        "tiling_dimension": [samples, rows],
        "tile_traversal": [{"dimension": 0, "stride": samples, "wrap": columns}],
    }


def divisors(number):
    return [divisor for divisor in range(1, number + 1) if number % divisor == 0]


class Patterns:
    """Chooses a sample type, and then patterns that a DMA can run on it."""

    def __init__(self, rng):
        self.rng = rng
        self.dtype = rng.choice(list(SAMPLE_BYTES))
        self.samples = max(1, 4 // SAMPLE_BYTES[self.dtype])  # in a unit
        self.unit_bytes = max(4, SAMPLE_BYTES[self.dtype])

    def chance(self, share):
        return self.rng.random() < share

    def divisor(self, number, most):
        return self.rng.choice([divisor for divisor in divisors(number) if divisor <= most])

    def box(self, pitch, x, y, width, height):
        """A pattern over a box of the buffer, in any spelling."""
        n, spelling = self.samples, self.rng.choice(["tiles", "tiles", "strided", "domain"])
        if spelling == "domain":
            return {"domain_offset": [x * n, y], "domain_size": [width * n, height]}
        wide, high = self.divisor(width, self.rng.choice([1, width])), self.divisor(height, height)
        if spelling == "strided" and (wide > 1 or self.unit_bytes == 4):  # a lone 64-bit sample is refused
            sizes, strides = [width // wide, height, wide * n], [wide * n, pitch * n, 1]
            return {"offset": (y * pitch + x) * n, "sizes": sizes, "strides": strides}
        loops = [
            {"dimension": 0, "stride": wide * n, "wrap": width // wide},
            {"dimension": 1, "stride": high, "wrap": height // high},
        ]
        return {"tiling_dimension": [wide * n, high], "offset": [x * n, y], "tile_traversal": self.rng.sample(loops, 2)}

    def reads(self, pitch, columns, rows, may_pad):
        rng, n, kind = self.rng, self.samples, self.rng.choice(["all", "all", "part", "two", "twice", "padded"])
        if kind == "padded" and may_pad:
            left, right, top, bottom = rng.randint(0, 5), rng.randint(0, 2), rng.randint(0, 1), rng.randint(0, 1)
            if self.chance(0.5):
                pad = [[top, bottom], [left * n, right * n]]
                return [{"sizes": [rows, columns * n], "strides": [pitch * n, 1], "pad": pad}]
            tile = [(left + columns + right) * n, top + rows + bottom]
            return [{"tiling_dimension": tile, "offset": [-left * n, -top], "boundary_dimension": [columns * n, rows]}]
        if kind == "twice":
            return [{"tiling_dimension": [columns * n, rows], "repetition": 2}]
        if kind == "part":
            x, y = rng.randrange(columns), rng.randrange(rows)
            return [self.box(pitch, x, y, columns - x, rows - y)]
        if kind == "two" and rows > 1:
            y = rng.randrange(1, rows)
            return [self.box(pitch, 0, y, columns, rows - y), self.box(pitch, 0, 0, columns, y)]
        return [self.box(pitch, 0, 0, columns, rows)]

    def shuffle(self, pieces, samples):
        """A random transposition of so many pieces of so many samples each."""
        rows = self.rng.choice(divisors(pieces))
        return transposition(rows, pieces // rows, samples)
