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
ENOUGH_SECONDS = 3  # what has taken so long is not repeated
_CALLS = """
import time, aiesim, numpy, designs
{setup}
began = time.perf_counter()
for _ in range({times}):
    start = time.perf_counter()
    {call}
    print(time.perf_counter() - start)
    if time.perf_counter() - began > {enough}:
        break
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str


def keep_bytecode(folder):
    """An installed package has its bytecode, whatever the environment says about writing any."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder)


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
    costs = []
    while len(costs) < times and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(python("-m", "aiesim", *shlex.split(line), status=status))
    return min(costs, key=lambda cost: cost.seconds)


def first_command(line):
    """As the first run after installing, which has to compile the engine."""
    with tempfile.TemporaryDirectory() as cache:
        return python("-m", "aiesim", *shlex.split(line), environment={"NUMBA_CACHE_DIR": cache})


def calls(call, setup="", times=3, one_core=False):
    """The seconds of the first call in a process, with its imports, and of the fastest. A slow one is made once."""
    code = _CALLS.format(setup=setup, call=call, times=times, enough=ENOUGH_SECONDS)
    cost = python("-c", code, environment={"LOKY_MAX_CPU_COUNT": "1"} if one_core else None)
    seconds = list(map(float, cost.output.split()))
    return seconds[0], min(seconds)
