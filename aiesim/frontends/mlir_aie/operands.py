"""What several ops spell alike: a direction, a packet id, and the use of a lock."""

from aiesim.device.model import MAX_PACKET_ID
from aiesim.formats.mlir.patterns import Resolve
from aiesim.formats.mlir.syntax import Group, Items, Op, unquoted
from aiesim.frontends.mlir_aie.design import (
    DeclaredLock,
)
from aiesim.frontends.mlir_aie.refusals import Illegal, not_modelled
from aiesim.machine.memory import LockOp
from aiesim.scenario.limits import MAX_LOCK_VALUE


def is_s2mm(op: Op, items: Items) -> bool:
    if (direction := unquoted(items[0])) not in ("S2MM", "MM2S"):
        raise op.error(f"has the direction '{direction}'.", "Write S2MM or MM2S.")
    return direction == "S2MM"


def packet_id_in(op: Op, items: Items) -> int | None:
    for group in (item for item in items if isinstance(item, Group)):
        if "pkt_id" in group.fields:
            return checked_packet_id(op, op.integer(group.fields["pkt_id"]))
        if (found := packet_id_in(op, group.items)) is not None:
            return found
    return None


def checked_packet_id(op: Op, number: int) -> int:
    if not 0 <= number <= MAX_PACKET_ID:
        raise Illegal("routing", f"a packet has the id {number}.", f"Use an id from 0 to {MAX_PACKET_ID}.", op.where)
    return number


def decode_use_lock(op: Op, lock: object, resolve: Resolve) -> tuple[bool, LockOp]:
    """Whether it acquires, and the operation."""
    if not isinstance(lock, DeclaredLock):
        raise op.error(f"names {op.operand()}, which is not a lock.", "Declare it first, with aie.lock.")
    action = unquoted(op.argument(1)[0])
    if action not in ("Acquire", "AcquireGreaterEqual", "Release"):
        raise op.error(f"has the action '{action}'.", "Write Acquire, AcquireGreaterEqual or Release.")
    if any("NonBlocking" in unquoted(entry[0]) for entry in op.arguments):
        raise not_modelled(op, "acquires that do not wait", "Make it a plain acquire.")
    value = resolve(op, op.arguments[2]) if op.arguments[2:] else 1
    if abs(value) > MAX_LOCK_VALUE:
        cause = f"the value {value} for {lock.name} is more than a lock can count."
        raise Illegal("resources", cause, f"Use at most {MAX_LOCK_VALUE}.", op.where)
    if (action == "AcquireGreaterEqual" and value == 0) or (action != "Release" and not op.flag("acq_en", True)):
        return False, LockOp(lock.name, 0, where=op.where)  # it neither waits nor takes, like a release of 0
    return action != "Release", LockOp(lock.name, -value if action == "AcquireGreaterEqual" else value, where=op.where)
