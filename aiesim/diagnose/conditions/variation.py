"""One way in which the hardware may differ from the stated values, and the --set strings that say the same."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from aiesim.compile.clocks import pl_clock
from aiesim.machine.conditions import Conditions
from aiesim.machine.program import Machine, with_paces
from aiesim.scenario.model import Scenario
from aiesim.scenario.units import DURATION, FREQUENCY, SAMPLE_RATE

FASTEST = Fraction(96, 100)  # the least share of its stated cycles that a kernel may take
DRIFT = Fraction(9_999, 10_000)  # an oscillator that is 100 ppm slow, which common crystals allow


@dataclass(frozen=True)
class Variation:
    timing: Mapping[str, int] = field(default_factory=dict)
    starts: Mapping[str, int] = field(default_factory=dict)  # by source, in cycles
    speeds: Mapping[str, Fraction] = field(default_factory=dict)  # by kernel
    drifting: tuple[str, ...] = ()  # the PL ports whose oscillator is slow

    @property
    def key(self) -> tuple[object, ...]:
        return *(frozenset(part.items()) for part in (self.timing, self.starts, self.speeds)), self.drifting

    def conditions(self, stated: Conditions) -> Conditions:
        timing = replace(stated.timing, **self.timing)
        return replace(stated, timing=timing, starts={**stated.starts, **self.starts}, speeds=self.speeds)

    def machine(self, stated: Machine) -> Machine:
        if not self.drifting:
            return stated
        paces = {port.name: port.pace for port in stated.pl_ports if port.name in self.drifting}
        return with_paces(stated, {name: replace(pace, period=pace.period / DRIFT) for name, pace in paces.items()})

    def renamed(self, names: Mapping[str, str]) -> "Variation":
        return Variation(
            self.timing,
            {names[source]: cycle for source, cycle in self.starts.items()},
            {names[kernel]: speed for kernel, speed in self.speeds.items()},
            tuple(names[port] for port in self.drifting),
        )

    def simpler(self) -> Iterator["Variation"]:
        """Each has one part less, the larger parts first."""
        if self.timing:
            yield replace(self, timing={})
        if self.speeds:
            yield replace(self, speeds={})
        if self.starts:
            yield replace(self, starts={})
        for name in self.timing if len(self.timing) > 1 else ():
            yield replace(self, timing={other: value for other, value in self.timing.items() if other != name})

    def settings(self, scenario: Scenario, machine: Machine) -> list[str]:
        """With these, the scenario compiles to just this machine and these conditions."""
        stated = machine.device.timing
        settings = [f"timing.{name}={value}" for name, value in self.timing.items() if value != getattr(stated, name)]
        for name, speed in self.speeds.items():
            kernel = scenario.kernels[name]
            if not kernel.steps and (cycles := math.floor((kernel.cycles or 0) * speed)) < (kernel.cycles or 0):
                settings.append(f"kernels.{name}.cycles={cycles}")
            elif kernel.steps and speed < 1:
                steps = [math.floor(cycles * speed) for cycles in kernel.step_cycles]
                settings += [f"kernels.{name}.steps[{place}].cycles={cycles}" for place, cycles in enumerate(steps)]
                settings.append(f"kernels.{name}.cycles=null")
        for name, cycle in self.starts.items():
            if cycle:
                # To the picosecond, which rounds back to the same cycle.
                seconds = Fraction(round(cycle / machine.clock * 10**12), 10**12)
                settings.append(f"sources.{name}.start={DURATION.format(seconds)}")
        for name in self.drifting:
            section = "sources" if name in scenario.sources else "sinks"
            port = scenario.sources.get(name) or scenario.sinks[name]
            settings.append(f"{section}.{name}.clock={FREQUENCY.format(pl_clock(port.clock, machine.clock) * DRIFT)}")
            if port.sample_rate:
                settings.append(f"{section}.{name}.sample_rate={SAMPLE_RATE.format(port.sample_rate * DRIFT)}")
        return settings
