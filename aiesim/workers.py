"""Runs many simulations on this machine's cores, and survives the loss of a worker."""

import gc
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple, TypeVar

from aiesim.errors import InputError, SystemFailure

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_JOBS = 512
_WORTH_WORKERS_SECONDS = 3.0  # of work left; a new process takes about a third of that to load the simulator
_in_task = ContextVar("in_task", default=False)


class NoResult(NamedTuple):
    """Why one of many runs gave no verdict."""

    message: str
    crashed: bool  # through no fault of its input

    @staticmethod
    def after(error: Exception) -> "NoResult":
        if isinstance(error, InputError):
            return NoResult(str(error), crashed=False)
        return NoResult(f"the run crashed: {type(error).__name__}: {error}", crashed=True)


WORKER_DIED = NoResult("the worker process died, perhaps for lack of memory.", crashed=True)


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"{jobs} is not a number of jobs.", f"Give one from 1 to {MAX_JOBS}.")


def run_in_order(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    progress: Callable[[float], None] | None = None,
    long: bool = False,
) -> Generator[Outcome, None, None]:
    """Tasks that are known to be `long` go on every core from the start."""
    early: dict[int, Outcome] = {}
    given = 0
    with closing(run_each(work, tasks, _cores() if long else None)) as finished:
        for done, (place, outcome) in enumerate(finished, 1):
            if outcome is None:
                raise SystemFailure(WORKER_DIED.message)
            if progress:
                progress(done / len(tasks))
            early[place] = outcome
            while given in early:
                yield early.pop(given)
                given += 1


def _cores() -> int:
    """A worker of a caller's own pool is a daemon, which may not start processes."""
    import multiprocessing

    import joblib

    return 1 if _in_task.get() or multiprocessing.current_process().daemon else int(joblib.cpu_count())


def run_each(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int | None
) -> Generator[tuple[int, Outcome | None], None, None]:
    """Each task's place with its outcome, as they finish. The outcome is None if the task kills its worker.

    Without `jobs`, tasks run in this process until the rest prove long enough to repay starting workers.
    """
    done, started = 0, time.monotonic()
    while done < len(tasks):
        left = len(tasks) - done
        slow = done and (time.monotonic() - started) / done * left > _WORTH_WORKERS_SECONDS
        if jobs is None and slow and left > 1:
            jobs = _cores()
        if jobs and jobs > 1:
            yield from _in_workers(work, dict(enumerate(tasks[done:], done)), max(2, min(jobs, left)))
            return
        yield done, on_one_core(work, tasks[done])
        done += 1


def on_one_core(work: Callable[[Task], Outcome], task: Task) -> Outcome:
    """For one of many tasks, among which the cores have been shared out already."""
    token = _in_task.set(True)
    try:
        return work(task)
    finally:
        _in_task.reset(token)


@cache
def _settle_worker() -> None:
    """Keeps the libraries' objects out of garbage collections, which would take a tenth of a worker's time."""
    gc.freeze()
    gc.set_threshold(200_000)


def _placed(work: Callable[[Task], Outcome], place: int, task: Task) -> tuple[int, Outcome]:
    outcome = on_one_core(work, task)
    _settle_worker()
    return place, outcome


def _in_workers(
    work: Callable[[Task], Outcome], left: dict[int, Task], jobs: int
) -> Iterator[tuple[int, Outcome | None]]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    def attempt(places: list[int]) -> Generator[tuple[int, Outcome], None, bool]:
        pool = Parallel(jobs, backend="loky", batch_size=1, return_as="generator_unordered")
        try:
            finished = pool([delayed(_placed)(work, place, left[place]) for place in places])
            try:
                for place, outcome in finished:
                    del left[place]
                    yield place, outcome
            finally:
                with warnings.catch_warnings(action="ignore"):  # joblib remarks on the tasks that an interrupt drops
                    finished.close()
        except TerminatedWorkerError:
            return False
        return True

    while left and not (yield from attempt(list(left))):
        # One death takes down all the workers, so the tasks that may have been running are tried one by one.
        for suspect in list(left)[:jobs]:
            if not (yield from attempt([suspect])):
                del left[suspect]
                yield suspect, None
