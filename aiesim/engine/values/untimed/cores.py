"""A core in an untimed run."""

from collections.abc import Iterator
from fractions import Fraction

from aiesim.engine.values.untimed.actors import Shared, Untimed
from aiesim.machine.core import Core, CorePort, Step


class UntimedCore(Untimed):
    """A step moves its words at once, when all that it reads has come. If it is `hurried`, it moves what it can."""

    def __init__(self, core: Core, shared: Shared) -> None:
        super().__init__(core.name, shared, core.steps)
        self.core, self.hurried = core, False
        self._ports = {port.name: port for port in core.ports}
        self._uses = dict.fromkeys(self._ports, 0)

    def _run(self) -> Iterator[None]:
        core, shared, name = self.core, self.shared, self.name
        for step in core.program.steps():
            while self.done >= self.limit:
                yield
            for acquire in step.acquires:
                while not shared.acquire(name, acquire):
                    yield
            if step.enters:
                shared.monitor.entered(core, step)
            if step.touches:
                shared.monitor.touched(core, step)
            streams, written = [], []
            for move in step.moves:
                port = self._ports[move.port]
                if port.kind != "buffer":
                    streams.append((port, move.words))
                elif port.output:
                    written.append(port)
                else:
                    self._use(step, port)
            if streams:
                self.within_step = True
                yield from self._stream(step, [(port, words) for port, words in streams if words])
                self.within_step = False
            for port in written:
                self._use(step, port)
            for release in step.releases:
                shared.release(name, release)
            self.done += 1
            shared.progress += 1

    def _use(self, step: Step, port: CorePort) -> None:
        first, copies = self._uses[port.name], len(port.buffers)
        self._uses[port.name] = (first + 1) % copies
        seen = (port.buffers * 2)[first : first + port.window]
        self.shared.monitor.moved(self.core, step, port, port.words, seen)

    def _stream(self, step: Step, moves: list[tuple[CorePort, int]]) -> Iterator[None]:
        shared = self.shared
        reads = [(port, words, shared.receivers[port.name]) for port, words in moves if not port.output]
        writes = [(port, words, shared.senders[port.name]) for port, words in moves if port.output]
        while writes and all(sender.left <= 0 for _, _, sender in writes):
            yield
        moved = {port.name: 0 for port, _ in moves}
        while True:
            self.starved = [end for port, words, end in reads if moved[port.name] + end.words < words]
            if self.hurried or not self.starved:
                self.hurried = False
                share: Fraction | int = 1  # of the outputs: as much as has come of the input that lags most
                for port, words, receiver in reads:
                    receiver.words -= self._move(step, port, min(words, moved[port.name] + receiver.words), moved)
                    if self.starved:
                        share = min(share, Fraction(moved[port.name], words))
                for port, words, sender in writes:
                    sender.send(self._move(step, port, int(words * share), moved))
                if not self.starved:
                    return
            yield

    def _move(self, step: Step, port: CorePort, goal: int, moved: dict[str, int]) -> int:
        words, moved[port.name] = goal - moved[port.name], goal
        if words:
            self.shared.progress += 1
            self.shared.monitor.moved(self.core, step, port, words, ())
        return words
