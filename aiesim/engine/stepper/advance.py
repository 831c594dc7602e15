"""The compiled datapath: when each word moves. docs/timing.md states the rules that it follows.

Memory-tile channels that meet at the banks go cycle by cycle. The times of every other port follow from its
links alone, so it runs as far ahead as its links allow.
"""

from typing import Any

from aiesim.engine.counts import NEVER
from aiesim.engine.stepper.banks import run_banks
from aiesim.engine.stepper.channels import Stream, run_channel
from aiesim.engine.stepper.clocked import is_plain, run_clocked
from aiesim.engine.stepper.cores import run_step, watch
from aiesim.engine.stepper.external import serve_bursts
from aiesim.engine.stepper.jit import inline, jit
from aiesim.engine.stepper.links import wake
from aiesim.engine.stepper.records import BLOCKED, CHANNEL, CLOCKED, CORE, WOKEN, State


@inline
def start(s: Any, post: Any) -> None:
    job = s.jobs[post.job]
    port = s.ports[job.port]
    port.ready, port.state = post.start, BLOCKED
    port.watched, port.began, port.log = 1, NEVER, port.log_start
    if port.kind >= CORE:
        port.first_share, port.end_share, port.duration = job.first_row, job.end_row, job.cycles
        port.cursor, port.end_row = 0, 2 * s.shares[job.first_row].beats
        s.ends[s.shares[job.first_row].end].port = job.port  # an arbiter and its watchers take turns on its inputs
    else:
        port.cursor, port.end_row, port.left = job.first_row, job.end_row, job.words
        port.memory_cost = job.memory_cost
    wake(s, job.port)


@inline
def run_woken(s: Any) -> None:
    shared = s.shared[0]
    while shared.woken:
        shared.woken -= 1
        index = s.woken[shared.woken]
        port = s.ports[index]
        if port.state != WOKEN:  # it woke itself, through a link to itself, and has finished since
            continue
        port.state = BLOCKED
        # LLVM compiles each call apart, without the branches that its constants rule out.
        if port.kind == CHANNEL and (port.banked or shared.shift):
            run_channel(s, index, port, Stream(port.sends > 0, shared.shift), port.banked > 0)
        elif port.kind == CHANNEL and port.sends:
            run_channel(s, index, port, Stream(True, 0), False)
        elif port.kind == CHANNEL:
            run_channel(s, index, port, Stream(False, 0), False)
        elif port.kind == CLOCKED and not is_plain(s, port):
            run_clocked(s, index, port, port.sends > 0, False)
        elif port.kind == CLOCKED and port.sends:
            run_clocked(s, index, port, True, True)
        elif port.kind == CLOCKED:
            run_clocked(s, index, port, False, True)
        elif port.kind == CORE:
            run_step(s, index, port)
        else:
            watch(s, index, port)


@jit
def advance(s: State, posts: int, horizon: int, settle: bool) -> Any:
    """Starts the posted jobs, and runs until `horizon` or the end of a job. Returns how many jobs ended.

    With `settle`, lazy ports catch up as well, so that the state can be read.
    """
    shared = s.shared[0]
    shared.done, shared.horizon, shared.eager = 0, horizon, settle
    for number in range(posts):
        start(s, s.posts[number])
    for index in range(len(s.ports) if settle else 0):
        wake(s, index)
    while True:
        run_woken(s)
        end = min(shared.horizon, shared.next_burst)
        if shared.next_access < end:
            run_banks(s, end)
        elif shared.next_burst < shared.horizon:
            serve_bursts(s)
        else:
            return shared.done
