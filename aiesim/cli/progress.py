"""Shows on stderr what a long command is doing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial

_QUIET_SECONDS = 1.0  # a command that ends sooner shows nothing


@contextmanager
def showing_progress() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal. Elsewhere, only the one-time compile is announced."""
    from aiesim.engine.stepper.cache import COMPILING

    started = time.monotonic()

    @cache
    def bar() -> Callable[..., None]:
        from rich.console import Console
        from rich.progress import Progress

        display = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        return partial(display.update, display.add_task("", total=1))

    def update(what: str, fraction: float) -> None:
        if what.startswith(COMPILING):
            print(f"{what}...", file=sys.stderr)
        elif time.monotonic() - started > _QUIET_SECONDS and sys.stderr.isatty():
            bar()(description=what, completed=fraction)

    with ExitStack() as stack:
        yield update
