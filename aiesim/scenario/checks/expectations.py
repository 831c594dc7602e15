"""The faults of the entries under `expect`."""

from aiesim.formats.yaml.validation import Invalid
from aiesim.scenario.checks.faults import Faults, idle_keys
from aiesim.scenario.model import Expectation, Scenario
from aiesim.scenario.ports import Wiring


def expectation_faults(scenario: Scenario, wiring: Wiring, expectation: Expectation, number: int) -> Faults:
    at, is_sink = _place(scenario, wiring, expectation.at, scenario.where("expect", number, "at"))
    same_as = expectation.same_as
    if same_as is not None and _place(scenario, wiring, same_as, scenario.where("expect", number, "same_as"))[0] == at:
        yield Invalid(f"{at} is compared with itself.", "Name a port upstream of it.", "same_as")
    yield from demand_faults(expectation)
    if not is_sink:
        yield from idle_keys(expectation, "max_latency file", f"at a sink, which {at} is not")


def demand_faults(expectation: Expectation) -> Faults:
    if expectation.same_as is None:
        yield from idle_keys(expectation, "transposed rearrange", "with same_as", "name the upstream port in same_as")
        if expectation.contiguous is None:
            yield from idle_keys(expectation, "ignore_padding", "with contiguous or same_as")
    if expectation.rearrange is None:
        yield from idle_keys(expectation, "axes select halo crop", "with rearrange")
    else:
        yield from idle_keys(expectation, "transposed", "without rearrange", "put the transpose into rearrange")
    if "*" in expectation.select.values() and "*" not in f"{expectation.at}{expectation.same_as}":
        cause = "a * here stands for what a * of at or same_as has matched, and they have none."
        yield Invalid(cause, 'Give a number, or match several ports, as in at: "k*".', "select")
    yield from _overlap(expectation)
    if expectation.max_latency is None:
        yield from idle_keys(expectation, "latency_from latency_error", "with max_latency")
    if expectation.file is None:
        yield from idle_keys(expectation, "tolerance", "with a file of expected values")
    demands = ("contiguous", "same_as", "min_mb_per_s", "max_latency", "file")
    if all(getattr(expectation, key) is None for key in demands):
        yield Invalid(
            "this expects nothing.", "Add an order, with contiguous or same_as, or a limit such as min_mb_per_s."
        )


def _place(scenario: Scenario, wiring: Wiring, text: str, where: str) -> tuple[str, bool]:
    """What an expectation names, and whether it is a sink. An external buffer's bare name is the host's side."""
    if (buffer := scenario.buffers.get(text)) and buffer.external:
        emptied = not wiring.ports(text, "out")
        if emptied or not (wiring.ports(text, "in") or buffer.initial_value is not None):
            return text, emptied
    port = wiring.port(text, where)
    return wiring.name(port), port.node in scenario.sinks


def _overlap(expectation: Expectation) -> Faults:
    run, hop, frame = expectation.contiguous, expectation.hop, expectation.frame
    if run is None:
        yield from idle_keys(expectation, "hop frame", "with contiguous")
    elif hop is None:
        yield from idle_keys(expectation, "frame", "with hop")
    elif hop > run:
        cause = f"runs of {run} that begin every {hop} samples would leave samples out."
        yield Invalid(cause, f"Use a hop of at most {run}.", "hop")
    elif frame and (frame < run or (frame - run) % hop):
        shorter = max(0, frame - run) // hop * hop + run
        cause = f"runs of {run} that begin every {hop} samples do not end with a frame of {frame}."
        yield Invalid(cause, f"Use a frame of {shorter} or {shorter + hop} samples.", "frame")
