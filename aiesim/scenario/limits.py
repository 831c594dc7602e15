"""How large a scenario may be. Each limit is far above what a device can hold."""

from aiesim.errors import InputError
from aiesim.formats.yaml.parse import MAX_VALUES

MAX_NODES = 10_000
MAX_CONNECTIONS = 50_000
MAX_NAME = 128
MAX_PORTS = 64  # of a kernel, on each side
MAX_STEPS = 256  # of a kernel's call
MAX_LOCK_VALUE = 63
MAX_PATTERNS = 1024  # in one `read` or `write`
MAX_INSTANCES = 1 << 16  # of one source
MAX_DISCARD_CYCLE = 1 << 24  # samples of one source
MAX_FIFO_WORDS = 1 << 20
MAX_EXTERNAL_BYTES = 1 << 30
MAX_TIMING_CYCLES = 100_000
MAX_TIMING_WORDS = 4096
MAX_TEXT = 4096  # characters that a substitution may make


class Allowance:
    """Counts the values that one step of loading makes, since a short file can ask for any number of them."""

    def __init__(self) -> None:
        self.left = MAX_VALUES

    def require(self, values: int, where: str) -> None:
        if values > self.left:
            cause = f"the scenario grows past the limit of {MAX_VALUES:,} values."
            raise InputError(cause, "Repeat less, or check the counts and the parameters.", where)

    def spend(self, values: int, where: str) -> None:
        self.require(values, where)
        self.left -= values
