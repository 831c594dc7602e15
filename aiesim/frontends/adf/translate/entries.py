"""Fills in the scenario's entry for each kernel, buffer and connection."""

import math
from collections import defaultdict

from aiesim.access.words import BufferDescriptor, descriptor_patterns
from aiesim.device.dtypes import DTYPES
from aiesim.errors import InputError
from aiesim.formats.yaml.validation import validate
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.notes import DEFAULT_MEMORY
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Entry, Link, Subject

_ACCUMULATORS = {"accfloat": "float", "caccfloat": "cfloat"}
_ACCUMULATORS |= {f"acc{bits}": "int32" if bits <= 32 else "int64" for bits in range(16, 81, 8)}
_ACCUMULATORS |= {f"cacc{bits}": "cint32" for bits in range(16, 81, 8)}
_TILING_DEFAULTS = {"packet_port_id": -1, "repetition": 1, "phase": 0}
_USUAL_OWN_BYTES = 4096  # of a kernel's stack, heap and tables together
_MEANINGLESS_ELSEWHERE = ("dimensions", "single_buffer", "async", "samples_per_iteration")


def describe(graph: AdfGraph) -> None:
    links: dict[AdfPort, list[Link]] = defaultdict(list)
    for link in graph.links:
        links[link.start].append(link)
        links[link.end].append(link)
    for node in graph.nodes:
        if node.is_buffer:
            _buffer(node, graph)
        elif node.kind == "kernel":
            _kernel(node, links, graph)
    for port, attached in links.items():
        if port.entry.get("kind") == "buffer" and "size" not in port.entry:
            _inherit_size(port, attached)
    for link in graph.links:
        _connection(link)
    _report_the_rest(graph)


def _dtype(element: Entry, subject: str, node: AdfNode, graph: AdfGraph, in_memory: bool = True) -> str:
    name, size = _ACCUMULATORS.get(element["name"], element["name"]), element["bytes"]
    if name in ("int4", "uint4"):
        raise InputError(
            f"{subject} holds {name}, which is not modelled.", "Declare pairs of them as int8.", node.where
        )
    if name in DTYPES and (DTYPES[name].bytes == size or not in_memory):
        return str(name)
    if f"uint{8 * size}" not in DTYPES and in_memory:
        cause = f"the elements of {subject} have {size} bytes, and types of 1, 2, 4 or 8 are modelled."
        raise InputError(cause, "Declare it with the type of one component.", node.where)
    name = f"uint{8 * size}" if f"uint{8 * size}" in DTYPES else "uint32"
    graph.assumed.add(subject, f"a type that aiesim does not know is taken as {name}", node.where)
    return name


def _keep(subject: AdfNode, **fields: str) -> None:
    subject.entry |= {key: subject.take(name) for key, name in fields.items() if name in subject.settings}


def _buffer(node: AdfNode, graph: AdfGraph) -> None:
    node.entry |= {"dtype": _dtype(node.details["element"], node.name, node, graph), "shape": node.details["shape"]}
    _keep(node, num_buffers="num_buffers", repetition_count="repetition_count", initial_value="initial_value")
    values = node.entry.get("initial_value", ())
    if len(set(values)) == 1 and len(values) == math.prod(node.entry["shape"]) * DTYPES[node.entry["dtype"]].components:
        node.entry["initial_value"] = values[0]
    if node.kind == "external_buffer":
        node.entry["external"] = True
        graph.assumed.add(node.name, DEFAULT_MEMORY)


def _kernel(node: AdfNode, links: dict[AdfPort, list[Link]], graph: AdfGraph) -> None:
    for port in node.ports.values():
        if port.is_parameter:
            _parameter(port, graph)
        else:
            _data_port(port, links[port], graph)
    node.entry |= {
        key: [port.entry for port in node.side(side)] for key, side in (("inputs", "in"), ("outputs", "out"))
    }
    _keep(node, repetition_count="repetition_count", runtime_ratio="runtime")
    own = [node.take(name, 0) for name in ("stack_size", "heap_size", "table_bytes")]
    own += [2 * port.argument["options"][0]["bytes"] for port in node.ports.values() if port.is_parameter]  # ping-pong
    if sum(own) > _USUAL_OWN_BYTES:
        reason = "its stack, heap and tables may be large, and are not counted in its tile's memory"
        graph.leave_out(node.name, reason, node.where, "large stacks, heaps and tables")


def _parameter(port: AdfPort, graph: AdfGraph) -> None:
    name = port.argument["element"]["name"]
    port.entry |= {"dtype": name if name in DTYPES else "int32", "kind": "parameter"}
    port.take("single_buffer")
    if port not in graph.wired:
        remark = "nothing is connected to this parameter, so the host cannot reach it. Connect it to a graph's port"
        graph.leave_out(str(port), remark, port.node.where, "a parameter that is not connected")
    if not port.take("async", port.side == "inout"):  # ADF's defaults
        graph.assumed.add(str(port), "the host serves this synchronous parameter without delay", port.node.where)
        graph.doubts["the host's time for synchronous parameters"] = None


def _data_port(port: AdfPort, links: list[Link], graph: AdfGraph) -> None:
    node, argument = port.node, port.argument
    options = {key: value for option in argument["options"] for key, value in option.items()}
    # What connect<...> says, from the nearest call outwards.
    outward = [link.hops if port.side == "out" else link.hops[::-1] for link in links]
    stated: list[Entry] = [hop.kinds[port.side] | {"where": hop.where} for hops in outward for hop in hops]
    if argument["kind"] in ("stream", "cascade", "packets"):
        cascade = argument["element"]["name"] in _ACCUMULATORS or any(each.get("kind") == "cascade" for each in stated)
        dtype = _dtype(argument["element"], str(port), node, graph, in_memory=False)
        port.entry |= {"dtype": dtype, "kind": "cascade" if cascade or argument["kind"] == "cascade" else "stream"}
        if samples := port.take("samples_per_iteration"):
            port.entry["size"] = samples
        return
    dtype = _dtype(argument["element"], str(port), node, graph)
    port.entry |= {"dtype": dtype, "kind": "buffer"}
    window = next((each for each in stated if each.get("kind") == "window"), {})
    if any(window.get(key, 0) % DTYPES[dtype].bytes for key in ("bytes", "margin")):
        cause = f"the window of {port} is not a whole number of {dtype} samples."
        raise InputError(cause, "A window's size and margin count bytes.", window["where"])
    shapes = {
        "its signature": options.get("extents"),
        "dimensions()": port.take("dimensions"),
        "its window": window and [window["bytes"] // DTYPES[dtype].bytes],
    }
    sizes = {source: math.prod(shape) for source, shape in shapes.items() if shape and all(shape)}
    if len(set(sizes.values())) > 1:
        cause = f"{port} has " + " and ".join(f"{size} samples by {source}" for source, size in sizes.items()) + "."
        raise InputError(cause, "State its size once.", node.where)
    for source, size in sizes.items():
        port.entry["size"], argument["shape"] = size, argument.get("shape", shapes[source])
    if port.side == "in" and (margin := options.get("margin") or window.get("margin", 0) // DTYPES[dtype].bytes):
        port.entry["margin"] = margin
    if port.take("single_buffer"):
        port.entry["single_buffer"] = True
    argument["async"] = port.take("async", options.get("async", False))


def _inherit_size(port: AdfPort, links: list[Link]) -> None:
    others = [end.entry for link in links for end in (link.start, link.end) if "size" in end.entry]
    if not others:
        fix = f"Add dimensions({port}) = {{N}}, or extents<N> in the kernel's signature."
        raise InputError(f"nothing gives the size of {port}.", fix, port.node.where)
    size = others[0]["size"] * DTYPES[others[0]["dtype"]].bytes // DTYPES[port.entry["dtype"]].bytes
    port.entry["size"] = size


def _connection(link: Link) -> None:
    link.entry |= {"from": str(link.start), "to": str(link.end)}
    lines = {}
    for key, port in (("read", link.start), ("write", link.end)):
        if (setting := port.settings.get(f"{key}_access")) and not port.node.is_terminal:
            shape = port.argument.get("shape") or port.node.entry.get("shape") or [port.entry.get("size", 0)]
            link.entry[key] = [each for given in setting.value for each in _patterns(given, shape, port, setting.where)]
            lines[f"{key}_declared_at"] = setting.where
    if depth := sum(hop.peek("fifo_depth", 0) for hop in link.hops):
        link.entry["fifo_depth"] = depth
    # Most faults of a connection are those of its pattern.
    inner = link.hops[-1] if link.start.node.is_terminal else link.hops[0]
    if len(lines) == 1:
        [link.entry["declared_at"]] = lines.values()
    else:
        link.entry |= {"declared_at": inner.where} | lines


def _patterns(recorded: Entry | None, shape: list[int], port: AdfPort, where: str) -> list[Entry]:
    if recorded is None:
        raise InputError(f"an access pattern of {port} is empty.", "Assign tiling(...) to it.", where)
    if "length" in recorded:
        descriptor = validate(BufferDescriptor, recorded, where, ["buffer_descriptor"])
        return [each.model_dump(exclude_defaults=True) for each in descriptor_patterns(descriptor, port.dtype, where)]
    seen_as = recorded["buffer_dimension"] or shape
    recorded = recorded | {"buffer_dimension": seen_as, "tiling_dimension": recorded["tiling_dimension"] or seen_as}
    return [{key: value for key, value in recorded.items() if value != _TILING_DEFAULTS.get(key, [])}]


def _report_the_rest(graph: AdfGraph) -> None:
    """No constraint is dropped in silence."""
    for link in graph.links:
        for key, port in (("read", link.start), ("write", link.end)):
            if key in link.entry:
                port.take(f"{key}_access")
    for hop in graph.hops.values():
        hop.take("fifo_depth")
    subjects: list[tuple[str, Subject]] = [("a connection", hop) for hop in graph.hops.values()]
    subjects += [(node.name, node) for node in graph.nodes]
    subjects += [(str(port), port) for node in graph.nodes for port in node.ports.values() if port.side]
    for name, subject in subjects:
        for call, setting in subject.settings.items():
            if call in _MEANINGLESS_ELSEWHERE and isinstance(subject, AdfPort):
                graph.left_out.add(name, f"{call}() has no effect on this kind of port", setting.where)
            else:
                fix = "Apply it where ADF does: read_access to an output, write_access to an input, and so on."
                raise InputError(f"{call}() on {name} is not modelled.", fix, setting.where)
