"""Runs the user's C++ compiler, and the program that it builds, within limits of time and memory."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from aiesim.errors import InputError

MAX_MEMORY_BYTES = 4 << 30
_CHUNK_BYTES, _CHUNKS_KEPT = 1 << 16, 128


@dataclass(frozen=True)
class Finished:
    status: int  # minus the signal's number, when one ended it
    errors: str  # the end of its standard error
    timed_out: bool


def find_compiler() -> list[str]:
    """`$CXX`, which may hold options, or else the first usual name."""
    if named := os.environ.get("CXX", "").strip():
        with contextlib.suppress(ValueError):
            command = [named] if shutil.which(named) else shlex.split(named)
            if shutil.which(command[0]):
                return command
        raise InputError(f"CXX is {named!r}, which is not a program.", "Set it to a C++17 compiler, or unset it.")
    for name in ("c++", "g++", "clang++"):
        if shutil.which(name):
            return [name]
    raise InputError("importing needs a C++17 compiler, and none was found.", "Install g++ or clang++, or set CXX.")


def execute(command: Sequence[str], seconds: float, **variables: str) -> Finished:
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={**os.environ, "LC_ALL": "C", **variables},
            start_new_session=True,  # so that a compiler's own children can be ended with it
        )
    except OSError as error:
        fix = "Check the compiler, and that TMPDIR is a folder where programs may run."
        raise InputError(f"cannot run {command[0]}: {error.strerror}.", fix) from None
    late = threading.Event()

    def end() -> None:
        late.set()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, end)
    with process:
        assert process.stderr
        timer.start()
        try:
            _limit_memory(process.pid)
            tail = deque(iter(partial(process.stderr.read, _CHUNK_BYTES), b""), maxlen=_CHUNKS_KEPT)
            process.wait()
        finally:
            timer.cancel()
            if process.returncode is None:
                end()
    return Finished(process.returncode, b"".join(tail).decode(errors="replace"), late.is_set())


def _limit_memory(process: int) -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError, ValueError):  # it has ended, or has a lower limit already
            resource.prlimit(process, resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
