"""Runs the points of a sweep on a Dask cluster, whose workers need not see the data files."""

import tempfile
import time
import zlib
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from aiesim.errors import InputError
from aiesim.explore.sweeping.point import PointRun, run_point
from aiesim.explore.sweeping.result import Row
from aiesim.formats.plio.read import MAX_BYTES
from aiesim.workers import WORKER_DIED, NoResult, on_one_core

CONNECT_SECONDS = 10
WORKERS_SECONDS = 60  # for which a cluster may be without workers
_POLL_SECONDS = 1
_TASKS_PER_THREAD = 4


def on_cluster(address: str, tasks: Sequence[PointRun]) -> Generator[tuple[int, Row], None, None]:
    """Each task's place with its row, as they finish. Dask runs again what a lost worker had."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask.", "Install it with: pip install 'aiesim[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        fix = "Check the address, such as tcp://127.0.0.1:8786, and that `dask scheduler` runs there."
        raise InputError(f"no Dask scheduler answers at {address!r}.", fix) from None
    with client:
        try:
            yield from _Cluster(client).run(tasks)
        except (OSError, CancelledError):
            raise InputError(f"the Dask scheduler at {address} was lost.", "Start it again, and resume.") from None


def _run_with_copies(task: PointRun, *contents: bytes) -> Row:
    with tempfile.TemporaryDirectory(prefix="aiesim-") as folder:
        copies = {path: Path(folder, str(number), path.name) for number, path in enumerate(task.files)}
        for copy, content in zip(copies.values(), contents, strict=True):
            copy.parent.mkdir()
            copy.write_bytes(content)
        return on_one_core(partial(run_point, copies=copies), task)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.shipped: dict[Path, Any] = {}

    def _threads(self) -> int:
        deadline = time.monotonic() + WORKERS_SECONDS
        while self.client.status == "running":
            if threads := sum(self.client.nthreads().values()):
                return int(threads)
            if time.monotonic() > deadline:
                cause = f"the Dask cluster has had no worker for {WORKERS_SECONDS} s."
                raise InputError(cause, "Start some with `dask worker ADDRESS`, and resume.")
            time.sleep(_POLL_SECONDS / 10)
        raise ConnectionError

    def _check_versions(self) -> None:
        """Another release may time designs differently."""
        own = version("aiesim")
        for worker, theirs in self.client.run(version, "aiesim", on_error="return").items():
            if theirs != own and not isinstance(theirs, OSError):
                has = f"aiesim {theirs}" if isinstance(theirs, str) else "no aiesim"
                raise InputError(f"the worker at {worker} has {has}.", f"Install aiesim {own} on every worker.")

    def _ship(self, path: Path) -> Any:
        """As a task and not scattered, since Dask cannot make scattered data again when its worker is lost."""
        if path not in self.shipped:
            self.shipped[path] = None
            with suppress(OSError):
                if path.is_file() and path.stat().st_size <= MAX_BYTES:
                    self.shipped[path] = self.client.submit(zlib.decompress, zlib.compress(path.read_bytes(), 1))
        return self.shipped[path]

    def run(self, tasks: Sequence[PointRun]) -> Iterator[tuple[int, Row]]:
        from distributed import KilledWorker, wait

        self._threads()
        self._check_versions()
        waiting, left, running = enumerate(tasks), len(tasks), dict[Any, int]()
        while left:
            for place, task in islice(waiting, max(0, _TASKS_PER_THREAD * self._threads() - len(running))):
                contents = [self._ship(path) for path in task.files]
                if any(content is None for content in contents):  # the reader here says what is wrong with the file
                    left -= 1
                    yield place, run_point(task)
                else:
                    # Bound into the callable, where Dask does not search it for tasks of its own.
                    running[self.client.submit(partial(_run_with_copies, task), *contents, pure=False)] = place
            if running:
                with suppress(TimeoutError), self.client.as_current():
                    wait(list(running), timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                place, left = running.pop(future), left - 1
                try:
                    row = future.result()
                except KilledWorker:
                    row = tasks[place].error(WORKER_DIED)
                except (OSError, CancelledError):
                    raise
                except Exception as error:
                    row = tasks[place].error(NoResult.after(error))
                yield place, row
