"""Flows for the router's tests."""

import random
from dataclasses import replace

from aiesim.compile.route.flows import Flow, InterfacePort, SwitchPort
from aiesim.device.catalog import load_device
from tests.oracles.switches import ARRAYS, COUNTS, kind


def device_of(name):
    return replace(load_device(name.removesuffix("_1col")), columns=ARRAYS[name][0])


def dma(column, row, channel=0):
    return SwitchPort(column, row, "dma", channel)


def random_flows(device, seed, count, packets=0.0, fifos=0.0):
    rng = random.Random(seed)
    columns, memory_rows, compute_rows = ARRAYS[device]
    ports = [
        SwitchPort(column, row, bundle, number)
        for column in range(columns)
        for row in range(1, 1 + memory_rows + compute_rows)
        for bundle in ("dma", "core")
        for number in range(COUNTS[kind(device, row)].get(bundle, (0, 0))[0])
    ]

    def ends(prefix):
        outside = [
            InterfacePort(f"{prefix}{n}", tuple(range(n % columns, columns)), n % 3 == 0, n % 3 == 1, n % 6 in (2, 4))
            for n in range(columns)
        ]
        return rng.sample(ports + outside, len(ports) + len(outside))

    sources, targets, flows = ends("in"), ends("out"), []
    while len(flows) < count and len(targets) > 8:
        name = f"f{len(flows)}"
        if rng.random() >= packets:
            to = tuple(targets.pop() for _ in range(rng.choice([1, 1, 1, 2, 3])))
            depths = tuple(rng.choice([1, 2]) * (rng.random() < fifos) for _ in to)
            flows.append(Flow(name, sources.pop(), to, fifos=depths))
        elif rng.random() < 0.5:
            source = sources.pop()
            flows += [
                Flow(f"{name}.{n}", source, (targets.pop(),), n) for n in rng.sample(range(32), rng.randint(1, 6))
            ]
        else:
            target = targets.pop()
            flows += [Flow(f"{name}.{n}", sources.pop(), (target,), rng.randrange(3)) for n in range(rng.randint(1, 4))]
    return flows
