"""Pipelines that reorder samples, and order checks done one sample at a time on the per-cycle model's origins."""

import random
import re

from aiesim.api.run import run
from tests.engine.agreement import compiled
from tests.oracles.cycles.model import CycleModel
from tests.oracles.cycles.streams import PAD, to_bytes
from tests.oracles.random_graphs_patterns import SAMPLE_BYTES, transposition

ITERATIONS = 26  # of the model: more than two periods of any check below


def random_pipeline(seed):
    """A scenario with one order check. Transpositions often undo each other, so that many checks hold."""
    rng = random.Random(seed)
    dtype, instances = rng.choice(list(SAMPLE_BYTES)), rng.choice([1, 2, 3, 4, 8])
    rows, columns = rng.choice([2, 4, 4, 8]), rng.choice([instances, instances, 2, 4])
    word = max(1, 4 // SAMPLE_BYTES[dtype])
    terminal = {"dtype": dtype, "width": 64, "clock": "625 MHz"}
    scenario = {"sources": {"din": {**terminal, "instances": instances}}, "sinks": {"dout": terminal}}
    scenario |= {"buffers": {}, "kernels": {}, "connections": []}
    link, ports, shape = {"from": "din"}, ["din"], [rows, columns]
    for number in range(rng.randint(1, 3)):
        name, size = f"stage{number}", rows * columns * rng.choice([1, 1, 1, 2])
        size *= 1 if size % word == 0 else word
        pattern = None
        if rng.random() < 0.7:
            pattern = transposition(size // shape[1], shape[1], 1)
            shape = shape[::-1]
        scenario["connections"].append({**link, "to": name})
        link = {"from": name}
        if rng.random() < 0.5 or (pattern and word > 1):  # a DMA moves whole words, so only a kernel can do that
            port = {"dtype": dtype, "size": size}
            scenario["kernels"][name] = {"inputs": [port], "outputs": [{**port, "origins": pattern}]}
        else:
            scenario["buffers"][name] = {"dtype": dtype, "shape": [size], "num_buffers": 2}
            link["read"] = pattern or _faulty_read(rng, size, word)
        ports += [f"{name}.in[0]", f"{name}.out[0]"]
    scenario["connections"].append({**link, "to": "dout"})
    ports.append("dout")
    at = rng.choice([len(ports) - 1, rng.randrange(1, len(ports))])
    check = {"at": ports[at], "ignore_padding": rng.random() < 0.3}
    if rng.random() < 0.45:
        check["contiguous"] = rng.choice([rows, rows, 1, 2, 3, 2 * rows])
    else:
        check["same_as"] = rng.choice(["din", rng.choice(ports[:at])])
        check["transposed"] = rng.choice([None, None, [rows, columns], [rows, columns], [columns, rows], [1, 3]])
    return scenario | {"expect": [check]}


def _faulty_read(rng, size, word):
    """Mostly linear: else one word is dropped, added or read out of turn, or all is read twice."""
    cut = max(word, size - word)
    return rng.choice(
        [
            None,
            {"tiling_dimension": [cut]},
            {"tiling_dimension": [size + word]},
            {"tiling_dimension": [size], "repetition": 2},
            [{"tiling_dimension": [size - cut or size], "offset": [cut % size]}, {"tiling_dimension": [cut]}],
        ]
    )


def _samples(origins, size):
    """The index of each sample in its source's stream, or something else if its bytes are not those of one."""
    samples = [tuple(origins[at : at + size]) for at in range(0, len(origins) - size + 1, size)]
    return [
        (sample[0][0], sample[0][1] // size)
        if isinstance(sample[0], tuple)
        and sample == tuple((sample[0][0], sample[0][1] // size * size + n) for n in range(size))
        else (None, sample)
        for sample in samples
    ]


def _first_break(samples, length, instances):
    """The first sample that is not its instance's next, and the instances that were seen."""
    following = {}
    for place, (source, index) in enumerate(samples[: len(samples) // length * length]):
        if source is None:
            return place, following
        if place % length == 0:
            instance = source, index % instances[source]
        if (source, index) != (instance[0], following.get(instance, instance[1])):
            return place, following
        following[instance] = index + instances[source]
    return None, following


def _transposed(samples, rows, columns):
    starts = range(0, len(samples) - rows * columns + 1, rows * columns)
    return [
        samples[start + row * columns + column] for start in starts for column in range(columns) for row in range(rows)
    ]


def same_order_verdict(scenario):
    """Returns whether the scenario's one check holds."""
    program, result, [check] = compiled(scenario), run(scenario), scenario["expect"]
    machine, at = program.machine, check["at"]
    model = CycleModel(machine, program.conditions).run(ITERATIONS)
    sources = [endpoint for endpoint in machine.graphs[0].endpoints if endpoint.sends]
    words = {port.name: port.words * port.uses for core in machine.cores for port in core.ports}
    words = {name: machine.words(name) for name in machine.end} | words

    def samples_at(port):
        origins = [byte.origin for byte in to_bytes(model.passed[port][: ITERATIONS * words[port]])]
        origins = [origin for origin in origins if not (origin == PAD and check.get("ignore_padding"))]
        return _samples(origins, sources[0].dtype.bytes)

    got = samples_at(at)
    if "contiguous" in check:
        wrong, seen = _first_break(got, check["contiguous"], {source.name: source.instances for source in sources})
        reached = [source for source in sources if any(name == source.name for name, _ in seen)]
        complete = seen and all((source.name, n) in seen for source in reached for n in range(source.instances))
    else:
        passed = samples_at(check["same_as"])
        wanted = _transposed(passed, *check.get("transposed") or (1, 1))
        wrong = next((place for place, pair in enumerate(zip(got, wanted, strict=False)) if pair[0] != pair[1]), None)
        complete = len(got) == len(passed) > 0
    failures = [found.message for found in result.checks if found.kind == "order" and not found.ok]
    assert (wrong is None and bool(complete)) == (not failures), failures
    if named := re.search(r"sample (\d+) at \S+ is wrong", " ".join(failures)):
        assert int(named[1]) == wrong
    return not failures
