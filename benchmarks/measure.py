"""Times commands and calls, each in its own process. Imports nothing heavy, since children inherit its peak memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
_CALLS = """
import time, aiesim, numpy, designs
{setup}
for _ in range({times}):
    start = time.perf_counter()
    {call}
    print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str


def python(*arguments, status=0, environment=None):
    paths = {"PYTHONPATH": str(HERE)}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments], stdout=output, stderr=errors, env=os.environ | paths | (environment or {})
        )
        _, code, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(code)
        output.seek(0)
        errors.seek(0)
        if child.returncode != status:
            sys.exit(
                f"{shlex.join(arguments)} ended with status {child.returncode}:\n{errors.read()}{output.read(2000)}"
            )
        return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read(1000))


def command(line, times=3, status=0):
    """The fastest of some whole processes of `aiesim LINE`."""
    costs = [python("-m", "aiesim", *shlex.split(line), status=status) for _ in range(times)]
    return min(costs, key=lambda cost: cost.seconds)


def first_command(line):
    """As the first run after installing, which has to compile the engine."""
    with tempfile.TemporaryDirectory() as cache:
        return python("-m", "aiesim", *shlex.split(line), environment={"NUMBA_CACHE_DIR": cache})


def calls(call, setup="", times=3):
    """The seconds of the first call in a process, with its imports, and of the fastest call."""
    seconds = list(map(float, python("-c", _CALLS.format(setup=setup, call=call, times=times)).output.split()))
    return seconds[0], min(seconds)
