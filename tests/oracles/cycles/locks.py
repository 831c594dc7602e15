"""Counting locks. `ask` leaves a request, and `answer` gives None until it is granted, and then two cycles: that of the
grant, and that of the release which made it possible."""

from aiesim.machine.host import SetLock


def make_locks(machine):
    takers, plain = {lock.name: [] for lock in machine.locks}, {lock.name for lock in machine.locks}
    uses = [(c.name, bd.acquire, bd.release) for c in machine.channels for bd in c.bds]
    for core in machine.cores:
        uses += [(core.name, acquire, None) for step in core.program.written() for acquire in step.acquires]
        uses += [(core.name, None, release) for step in core.program.written() for release in step.releases]
    for actor, acquire, release in uses:
        if acquire and actor not in takers[acquire.lock]:
            takers[acquire.lock].append(actor)
        if acquire and acquire.value >= 0:
            plain.discard(acquire.lock)
        if release and release.value < 0:
            plain.discard(release.lock)
    plain -= {command.lock for command in machine.host if isinstance(command, SetLock)}
    return {
        lock.name: Counter(lock.initial)
        if lock.name in plain and len(takers[lock.name]) < 2
        else Arbitrated(lock.initial, takers[lock.name])
        for lock in machine.locks
    }


class Counter:
    def __init__(self, initial):
        self.added, self.subtracted, self.grants = [0] * initial, 0, []  # the cycle in which each unit came

    @property
    def value(self):
        return len(self.added) - self.subtracted

    def begin_cycle(self, now):
        pass

    def ask(self, actor, value):
        self.wanted = -value

    def answer(self, actor, now):
        if self.value < self.wanted:
            return None
        self.subtracted += self.wanted
        return now, self.added[self.subtracted - 1]

    def release(self, value, now):
        self.added += [now] * value


class Arbitrated:
    def __init__(self, initial, takers):
        self.value, self.takers, self.changed, self.setting = initial, takers, 0, None
        self.asked, self.answers, self.grants = {}, {}, []

    def begin_cycle(self, now):
        if self.setting is not None:
            self.value, self.setting = self.setting, None
        winners = [actor for actor, value in self.asked.items() if value >= 0 and value == self.value]
        after = self.takers.index(self.grants[-1]) + 1 if self.grants else 0
        for actor in self.takers[after:] + self.takers[:after]:
            if self.asked.get(actor, 0) < 0 and self.value + self.asked[actor] >= 0:
                self.value += self.asked[actor]
                self.grants.append(actor)
                winners.append(actor)
                break
        for actor in winners:
            del self.asked[actor]
            self.answers[actor] = now, self.changed

    def ask(self, actor, value):
        self.asked[actor] = value

    def answer(self, actor, now):
        return self.answers.pop(actor, None)

    def release(self, value, now):
        self.value, self.changed = self.value + value, now

    def set(self, value, now):
        self.setting, self.changed = value, now
