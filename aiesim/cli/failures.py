"""Turns whatever ends a command early into one message and an exit status that is no verdict."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn, TextIO

from aiesim.errors import InputError, SystemFailure

BAD_INPUT = 2
FAILED = 3
_TRACEBACK = "AIESIM_TRACEBACK"


@contextmanager
def exit_on_failure() -> Iterator[None]:
    try:
        try:
            yield
        except SystemExit as stop:
            # Typer and Rich answer these with status 1, which would read as a verdict.
            for cause in _causes(stop):
                if isinstance(cause, BrokenPipeError | EOFError):
                    raise cause from None
            raise
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except InputError as error:
        _leave(str(error), BAD_INPUT)
    except Exception as error:
        if os.environ.get(_TRACEBACK):
            traceback.print_exc()
        _leave(f"aiesim failed: {_described(error)}", FAILED)


def _causes(error: BaseException) -> Iterator[BaseException]:
    while error.__context__:
        yield (error := error.__context__)


def _described(error: Exception) -> str:
    if isinstance(error, SystemFailure):
        return str(error)
    if isinstance(error, MemoryError):
        return "it ran out of memory."
    if isinstance(error, BrokenPipeError):
        return "the program that reads its output has closed the pipe."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {' '.join(str(error).split())[:300]}\n"
        f"This is a fault in aiesim, not in your design. Please report it, with what {_TRACEBACK}=1 prints."
    )


def _leave(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        print(message, file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        _drop_unwritten(stream)
    sys.exit(status)


def _drop_unwritten(stream: TextIO) -> None:
    """Python would try again as it exits, and then change the status."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
