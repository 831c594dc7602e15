"""Routes as a result lists them."""

from collections.abc import Iterable
from typing import TypedDict

from aiesim.machine.routes import Route, Wire

RouteEntry = TypedDict("RouteEntry", {"from": str, "to": str, "packet_id": int | None, "wires": tuple[Wire, ...]})


def route_entries(routes: Iterable[Route]) -> list[RouteEntry]:
    """A cascade passes no switch, so it has none."""
    return [
        {"from": route.source, "to": route.target, "packet_id": route.packet_id, "wires": route.wires}
        for route in routes
        if not route.cascade
    ]
