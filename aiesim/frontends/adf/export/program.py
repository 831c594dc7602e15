"""The program around an exported graph: its main(), and the data files of its PLIOs."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from aiesim.device.dtypes import DTYPES, WORD_BYTES
from aiesim.formats.plio.packets import header_word
from aiesim.formats.plio.write import write_beats
from aiesim.frontends.adf.export.header import Header
from aiesim.frontends.adf.export.spelling import fresh
from aiesim.machine.interface import Endpoint, PlPort
from aiesim.machine.program import Machine

Stimulus = Callable[[Endpoint, int], NDArray[np.uint32]]  # the first so many words that a source sends

_MOST_WORDS = 1 << 22  # of all data files together, unless one iteration has more


def iterations_to_run(machine: Machine | None) -> int:
    if not machine:
        return 1
    words = sum(port.words for port in machine.pl_ports if port.sends)
    return max(1, min(*(graph.iterations for graph in machine.graphs), _MOST_WORDS // max(1, words)))


def main_text(header: Header, file_name: str, machine: Machine | None) -> str:
    graph, runs = fresh("top", header.members.taken), iterations_to_run(machine)
    before, after = [f"{graph}.update({graph}.{port}, {dtype}());" for port, dtype in header.parameters.items()], []
    for endpoint in (endpoint for each in machine.graphs for endpoint in each.endpoints) if machine else ():
        member = header.members.names[endpoint.name]
        port = machine and machine.actor.get(endpoint.name)
        if endpoint.buffers:
            before.append(f"// Give {graph}.{member} its memory here, for {runs * endpoint.fills} fills.")
        elif isinstance(port, PlPort) and port.gmio:
            size, call = runs * port.words * WORD_BYTES, "gm2aie_nb" if port.sends else "aie2gm_nb"
            before.append(f"{graph}.{member}.{call}(adf::GMIO::malloc({size}), {size});")
            after += [] if port.sends else [f"{graph}.{member}.wait();"]
    body = [f"{graph}.init();", *before, f"{graph}.run({runs});", *after, f"{graph}.end();", "return 0;"]
    lines = ["// Written by aiesim export.", f'#include "{file_name}"', "", f"{header.name} {graph};", ""]
    lines += ["#if defined(__AIESIM__) || defined(__X86SIM__)", "int main() {", *(f"    {each}" for each in body), "}"]
    return "\n".join([*lines, "#endif", ""])


def write_stimulus(
    file: TextIO, endpoint: Endpoint, machine: Machine, stimulus: Stimulus, branches: dict[int | None, int]
) -> None:
    """In AMD's text format, where only a beat with TLAST may be short. Packets have their branch as their id."""
    words, port = stimulus(endpoint, iterations_to_run(machine) * endpoint.words), machine.actor[endpoint.name]
    assert isinstance(port, PlPort)
    dtype, beat = DTYPES["uint32"] if port.packets else endpoint.dtype, endpoint.width // 32
    for part in _packets(words, port, branches) if port.packets else [words]:
        last = np.zeros(-(-len(part) // beat), bool)
        last[-1] = bool(port.packets or len(part) % beat)
        write_beats(file, part.view(dtype.component), dtype, endpoint.width, None, last, csv=False)


def _packets(words: NDArray[np.uint32], port: PlPort, branches: dict[int | None, int]) -> Iterator[NDArray[np.uint32]]:
    start, packets = 0, cycle(port.packets)
    while start < len(words):
        packet = next(packets)
        header = np.uint32(header_word(branches.get(packet.id, packet.id), None))
        yield np.append(header, words[start : start + packet.words - 1])
        start += packet.words - 1
