"""What the engine relies on in SimPy, beyond its public interface."""

import pytest
import simpy
from simpy.events import URGENT

from aiesim.engine.control.alarms import LAST, Alarm, Ready, go_ahead


def test_one_alarm_wakes_its_process_again_and_again_at_times_learned_later():
    env, woken = simpy.Environment(), []
    alarm = Alarm(env)

    def sleeper():
        while True:
            woken.append(((yield alarm), env.now))

    def ringer():
        for at in (5, 12, 20):
            yield env.timeout(1)
            alarm.ring(at)
            yield env.timeout(at - env.now)

    env.process(sleeper())
    env.process(ringer())
    env.run()
    assert woken == [(5, 5), (12, 12), (20, 20)]


def test_a_grant_wakes_its_process_at_once_and_tells_it_a_later_cycle():
    env, woken = simpy.Environment(3), []
    alarm = Alarm(env)

    def sleeper():
        woken.append(((yield alarm), env.now))

    env.process(sleeper())
    env.run()
    alarm.grant(9)
    env.run()
    assert woken == [(9, 3)]


@pytest.mark.parametrize("queued", [False, True])
def test_a_process_that_runs_ahead_goes_on_before_the_clock_does_and_can_still_wait_for_it(queued):
    env, ready, woken = simpy.Environment(), Ready(), []
    alarm = Alarm(env)

    def sleeper():
        while True:
            for _ in range(2):
                at = yield alarm
                woken.append((at, env.now))
            yield alarm.until(at)
            woken.append(env.now)

    env.process(events := sleeper())
    alarm.let_run_ahead(events, ready if queued else None)
    for at in (5, 12, 20, 23):
        env.run()
        alarm.ring(at)
        go_ahead(ready)
    env.run()
    assert woken == [(5, 0), (12, 0), 12, (20, 12), (23, 12), 23]


def test_within_a_cycle_the_arbiters_go_first_and_the_banks_last():
    env, order = simpy.Environment(), []

    def process(name, *priority):
        yield Alarm(env).until(3, *priority)
        order.append(name)

    for arguments in (("banks", LAST), ("actor",), ("arbiter", URGENT)):
        env.process(process(*arguments))
    env.run()
    assert order == ["arbiter", "actor", "banks"]
