"""Explains a deadlock: the chain of waits, what is too small, and the fix."""

from aiesim.analysis.cures import Cure, blocks_needed, broadcasts
from aiesim.analysis.waits import Room, circle
from aiesim.checks.result import Check
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.observation import Stuck
from aiesim.errors import Problem
from aiesim.mapping.program import Channel, Graph, Link, Memory
from aiesim.phrases import listed


def explain(graph: Graph, stuck: Stuck, cure: Cure) -> tuple[Check, list[str]]:
    """The failed check, and the names on its chain."""
    chain, extras = circle(graph, stuck), cure.extras(graph)
    lines = [f"deadlock: no word moves after cycle {stuck.cycle:,}."]
    lines += [f"{step}. {wait.name} is blocked because {wait.because}." for step, wait in enumerate(chain, 1)]
    lines += [str(Problem("deadlock", _shortage(*entry), where=entry[0].where)) for entry in extras.items()]
    if extras:
        lines.append(_fix(graph, cure))
    elif any(wait.full_cascade for wait in chain):
        lines.append(
            "A cascade cannot have a FIFO. Make it a stream or a buffer, or the other path's blocks smaller. "
            "If the kernel releases a buffer before it writes the cascade, give that port hold: 0."
        )
    else:
        lines.append(
            "No FIFO within the limit clears it. A loop needs data to start with: make the input that closes it "
            "asynchronous, with `every` and a later `at_call`."
        )
    names = list(dict.fromkeys(wait.name.partition(",")[0] for wait in chain))
    return Check("deadlock", names[0], False, "\n".join(lines)), names


def _shortage(room: Room, extra: int) -> str:
    end = room.readers[0] if isinstance(room, Memory) else room.consumer
    if not (needed := blocks_needed(room, extra)):
        assert isinstance(room, Link)
        return f"{end.name} needs {room.capacity + extra:,}, holds {room.capacity:,} (words of FIFO)."
    memory, copies = needed
    samples = (end.transfer.words if isinstance(end, Channel) else memory.words) * WORD_BYTES // memory.dtype.bytes
    return f"{end.name} needs {copies}, holds {memory.copies} (blocks of {samples:,} samples)."


def _fix(graph: Graph, cure: Cure) -> str:
    """Buffers come first, since AIE-ML has only short FIFOs."""
    extras, fixes = cure.extras(graph), []
    if cure.own_ports:
        ports = broadcasts(graph, extras)
        buffers, names = list(dict.fromkeys(port.memory.name for port in ports)), [port.name for port in ports]
        fixes.append(f"give each kernel its own read port of {listed(buffers)}, not the broadcast from {listed(names)}")
    if cure.more_copies:
        most = dict(sorted(filter(None, (blocks_needed(*entry) for entry in extras.items())), key=lambda need: need[1]))
        fixes.append(" and ".join(_more_copies(memory, copies) for memory, copies in most.items()))
    fixes.append("set " + " and ".join(_depth(room, extra) for room, extra in extras.items()))
    text = "; or ".join(fixes)
    return f"{text[0].upper()}{text[1:]}."


def _more_copies(memory: Memory, copies: int) -> str:
    if memory.tile != "compute":
        return f"give {memory.name} num_buffers: {copies}"
    return (
        f"remove single_buffer from {listed(list(dict.fromkeys(p.name for p in (*memory.writers, *memory.readers))))}"
    )


def _depth(room: Room, extra: int) -> str:
    if isinstance(room, Link):
        return f"fifo_depth: {room.fifo_words + extra} from {room.producer.name} to {room.consumer.name}"
    # A FIFO joins the kernels by DMA, which gives each of them a buffer of its own.
    words = max(1, (extra - room.copies) * room.words)
    return f"fifo_depth: {words} from {room.writers[0].name} to {room.readers[0].name}"
