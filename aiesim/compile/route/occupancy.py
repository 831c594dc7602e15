"""Which nets use which ports, and what a port therefore costs the next one."""

import math
from collections import Counter
from collections.abc import Callable

from aiesim.compile.route.nets import Net, NetPin, Nets, Path, Ports
from aiesim.compile.route.rules import Passage, SwitchLoad, SwitchSettings, settings
from aiesim.compile.route.switches import PORTS

Price = Callable[[int, int], float]  # of going from a slave to a master
_STRANGER = 2.5  # added for a wire that unrelated packets use: more than a detour round it
_COMPANION = 0.99  # for one that related packets use, so that they stay together where the way is no longer


class Occupancy:
    """Ports may be overfull. The `pressure` and their `history` make that dearer from round to round."""

    def __init__(self, nets: Nets, strangers_share: bool) -> None:
        self.graph, self.strangers_share = nets.graph, strangers_share
        self.pressure = 0.0
        self.history: dict[int, float] = {}
        self.paths: dict[Net, dict[NetPin, Path]] = {}
        self.users: dict[int, list[Net]] = {}  # by the master of a wire or FIFO
        self.chosen: dict[NetPin, Ports] = {}
        self.holders: Counter[int] = Counter()  # the pins that have chosen each south port
        self.passages: dict[int, dict[tuple[Net, int], Passage]] = {}  # by switch, and then by net and slave
        self._loads: dict[int, SwitchLoad] = {}  # of switches that have not changed since they were priced
        fixed = [pin.choices[0][0] for pin in nets.pins.values() if pin.fixed]
        self.reserved = {*fixed, *(port for port in map(self.graph.across, fixed) if port is not None)}

    def add(self, net: Net, target: NetPin, path: Path) -> None:
        self.paths.setdefault(net, {})[target] = path
        for pin, port in (net.source, path[0][0]), (target, path[-1][1]):
            if not pin.fixed and pin not in self.chosen:
                self.chosen[pin] = next(ports for ports in pin.choices if ports[0] == port)
                self.holders.update(self.chosen[pin])
        for _, master in path[:-1]:
            if net not in self.users.setdefault(master, []):
                self.users[master].append(net)
        if net.packet_id is not None:
            for slave, master in path:
                self.passages.setdefault(slave // PORTS, {})[net, slave] = self._passage(net, slave, master)
                self._loads.pop(slave // PORTS, None)

    def remove(self, net: Net) -> dict[NetPin, Path]:
        for master in self.wires(net):
            self.users[master].remove(net)
        paths = self.paths.pop(net, {})
        if net.packet_id is not None:
            for slave in {slave for path in paths.values() for slave, _ in path}:
                del self.passages[slave // PORTS][net, slave]
                self._loads.pop(slave // PORTS, None)
        for pin in (net.source, *net.targets):
            if pin in self.chosen and not any(other in self.paths for other in pin.nets):
                self.holders.subtract(self.chosen.pop(pin))
        return paths

    def wires(self, net: Net) -> set[int]:
        return {master for path in self.paths.get(net, {}).values() for _, master in path[:-1]}

    def has_rivals(self, circuit: Net) -> bool:
        ports = [port for pin in (circuit.source, *circuit.targets) for port in self.chosen.get(pin, ())]
        return any(self.holders[port] > 1 for port in ports) or any(len(self.users[m]) > 1 for m in self.wires(circuit))

    def ports(self, pin: NetPin) -> dict[int, float]:
        """Those that it may take, and the price of each."""
        if pin.fixed or pin in self.chosen:
            return {self.chosen.get(pin, pin.choices[0])[0]: 0.0}
        prices, wanted = {}, self.holders.keys() | self.history.keys()
        for ports in filter(self.reserved.isdisjoint, pin.choices):
            if wanted.isdisjoint(ports):  # the usual case, and a PLIO has hundreds of choices
                prices[ports[0]] = 0.0
            else:
                prices[ports[0]] = sum(self._cost(port, self.holders[port]) - 1 for port in ports)
        return prices

    def price(self, net: Net) -> Price:
        """For the net's next branch, which cannot enter a wire that the net has already."""
        closed, users, cost = self.wires(net), self.users, self._cost

        def circuit(_: int, master: int) -> float:
            return math.inf if master in closed or master in self.reserved else cost(master, len(users.get(master, ())))

        def packet(slave: int, master: int) -> float:
            if master in closed or master in self.reserved:
                return math.inf
            others = users.get(master, ())
            price = cost(master, sum(self._rivals(net, other) for other in others))
            if others:
                price = price * _COMPANION if all(map(net.belongs_with, others)) else price + _STRANGER
            return price + self.crossing_price(net, slave, master)

        return circuit if net.packet_id is None else packet

    def crossing_price(self, net: Net, slave: int, master: int) -> float:
        """What it costs to ask more of a switch than its slots and arbiters can do."""
        present = self.passages.get(slave // PORTS, {}) if net.packet_id is not None else {}
        if not present or (len(present) < self.graph.device.switches.slots and not net.apart):
            return 0.0
        if slave // PORTS not in self._loads:
            self._loads[slave // PORTS] = SwitchLoad(present, self.graph.device.switches, self.strangers_share)
        fits = self._loads[slave // PORTS].admits(self._passage(net, slave, master))
        return 0.0 if fits else 2 * self._cost(master, 1)

    def settings(self, switch: int) -> SwitchSettings | None:
        return settings([*self.passages[switch].values()], self.graph.device.switches, self.strangers_share)

    def switches_fit(self, net: Net) -> bool:
        switches = {slave // PORTS for path in self.paths[net].values() for slave, _ in path}
        return net.packet_id is None or all(map(self.settings, switches))

    def conflicts(self) -> dict[int, list[Net]]:
        """The ports that are asked for too much, with the nets that ask."""
        found: dict[int, list[Net]] = {}
        for master, nets in self.users.items():
            if len(nets) > 1 and (rivals := [a for a in nets if any(self._rivals(a, b) for b in nets if b is not a)]):
                found[master] = rivals
        for pin, ports in self.chosen.items():
            for port in ports:
                if self.holders[port] > 1:
                    found.setdefault(port, []).extend(pin.nets)
        for switch, passages in self.passages.items():
            if not self.settings(switch):
                for net, _, masters in passages.values():
                    for master in sorted(masters):
                        found.setdefault(master, []).append(net)
        return found

    def _cost(self, port: int, rivals: int) -> float:
        price = 1 + self.history.get(port, 0.0)
        return price * (1 + self.pressure * rivals) if rivals else price

    def _rivals(self, net: Net, other: Net) -> bool:
        if net.packet_id is None or other.packet_id is None or other in net.apart:
            return True
        if net.packet_id == other.packet_id:
            return not net.may_join(other)
        return not (self.strangers_share or net.belongs_with(other))

    def _passage(self, net: Net, slave: int, master: int) -> Passage:
        before = self.passages.get(slave // PORTS, {}).get((net, slave))
        return Passage(net, slave, before.masters | {master} if before else frozenset({master}))
