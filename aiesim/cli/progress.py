"""Shows on stderr what a long command is doing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 1.0  # a command that ends sooner shows nothing


@contextmanager
def showing_progress() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal. Elsewhere, only the one-time compile is announced."""
    from aiesim.engine.stepper.cache import COMPILING

    started, bar = time.monotonic(), list[Any]()

    def update(what: str, fraction: float) -> None:
        if what.startswith(COMPILING):
            print(f"{what}...", file=sys.stderr)
        elif bar:
            bar[0].update(bar[1], description=what, completed=fraction)
        elif time.monotonic() - started > _QUIET_SECONDS and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            display = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.extend([display, display.add_task(what, total=1)])

    with ExitStack() as stack:
        yield update
