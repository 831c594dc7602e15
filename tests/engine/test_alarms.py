"""What the engine relies on in SimPy, beyond its public interface."""

from collections import deque

import simpy
from simpy.events import URGENT

from aiesim.engine.control.alarms import LAST, Alarm, go_ahead


def test_one_alarm_wakes_its_process_again_and_again_at_times_learned_later():
    env, woken = simpy.Environment(), []
    alarm = Alarm(env)

    def sleeper():
        while True:
            yield alarm.wait()
            woken.append(env.now)

    def ringer():
        for at in (5, 12, 20):
            yield env.timeout(1)
            alarm.ring(at)
            yield env.timeout(at - env.now)

    env.process(sleeper())
    env.process(ringer())
    env.run()
    assert woken == [5, 12, 20]


def test_a_process_that_runs_ahead_goes_on_before_the_clock_does():
    env, rung, woken = simpy.Environment(), deque(), []
    alarm = Alarm(env)

    def sleeper():
        while True:
            yield alarm.wait(rung)
            woken.append((alarm.at, env.now))

    env.process(sleeper())
    env.run()
    for at in (5, 12):
        alarm.ring(at)
        go_ahead(rung)
    assert woken == [(5, 0), (12, 0)]


def test_within_a_cycle_the_arbiters_go_first_and_the_banks_last():
    env, order = simpy.Environment(), []

    def process(name, *priority):
        yield Alarm(env).wait().ring(3, *priority)
        order.append(name)

    for arguments in (("banks", LAST), ("actor",), ("arbiter", URGENT)):
        env.process(process(*arguments))
    env.run()
    assert order == ["arbiter", "actor", "banks"]
