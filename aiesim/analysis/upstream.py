"""What lies upstream of a port."""

from typing import Literal

from aiesim.engine.data.flow import Place
from aiesim.mapping.program import Channel, Graph, Kernel, KernelPort, Memory, PlPort

Through = Literal["none", "origins", "all"]  # which of a kernel's inputs count as feeding its outputs


class Upstream:
    def __init__(self, graph: Graph) -> None:
        self.producer = {link.consumer: link.producer for link in graph.links}
        self.kernel: dict[KernelPort, Kernel] = {port: kernel for kernel in graph.kernels for port in kernel.ports}

    def of(self, place: Place, through: Through, stop_at: Place | None = None) -> list[Place]:
        """The place itself and all that feeds it."""
        found, stack = {place: None}, [place]
        while stack:
            current = stack.pop()
            for earlier in self._before(current, through) if current is not stop_at else ():
                if earlier not in found:
                    found[earlier] = None
                    stack.append(earlier)
        return list(found)

    def _before(self, place: Place, through: Through) -> list[Place]:
        if isinstance(place, Memory):
            return [*place.writers]
        if place in self.producer:
            return [self.producer[place]]
        if isinstance(place, PlPort):
            return []
        if isinstance(place, Channel) or not place.output:
            return [place.memory] if place.memory else []
        inputs = self.kernel[place].inputs
        return [*inputs[: {"none": 0, "origins": place.keeps_origins, "all": len(inputs)}[through]]]
