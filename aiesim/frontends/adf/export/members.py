"""What a scenario's nodes and ports are called in an exported graph."""

from aiesim.frontends.adf.export.spelling import fresh
from aiesim.scenario.model import KernelPort, Scenario
from aiesim.scenario.ports import PortRef, Wiring


def is_asynchronous(port: KernelPort) -> bool:
    return port.kind == "buffer" and (port.every > 1 or not port.hold or port.assumed)


class Members:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.wiring = scenario, Wiring(scenario)
        self.taken: set[str] = set()
        allowed_first = sorted(scenario.nodes, key=lambda name: fresh(name, set()) != name)  # those keep their names
        self.names = {name: fresh(name, self.taken) for name in allowed_first}

    def takes_packets(self, ref: PortRef) -> bool:
        return any(self.scenario.connections[n].packet_id is not None for n in self.wiring.users.get(ref, ()))

    def index(self, ref: PortRef) -> int:
        """ADF numbers the parameters that a kernel writes apart from its outputs."""
        kernel = self.scenario.kernels.get(ref.node)
        earlier = kernel.outputs[: ref.index] if kernel and ref.direction == "out" else ()
        return ref.index - sum(port.kind == "parameter" for port in earlier)

    def port(self, ref: PortRef) -> str:
        return f"{self.names[ref.node]}.{ref.direction}[{self.index(ref)}]"

    def element(self, ref: PortRef) -> tuple[str, tuple[int, ...]] | None:
        """The type and shape at a port of a kernel or buffer."""
        if buffer := self.scenario.buffers.get(ref.node):
            return buffer.dtype, buffer.shape
        if kernel := self.scenario.kernels.get(ref.node):
            port = (kernel.inputs if ref.direction == "in" else kernel.outputs)[ref.index]
            return port.dtype, (port.size,)
        return None
