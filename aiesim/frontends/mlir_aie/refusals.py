"""The ways in which lowering stops, beside input that cannot be understood."""

from aiesim.errors import InputError, Problem
from aiesim.formats.mlir.syntax import Op, unquoted

_REGISTERS = ("raw register writes", "Use aiex.dma_configure_task or aiex.npu.dma_memcpy_nd for transfers.")
_RECONFIGURATION = ("reconfiguration", "Check each configuration as a program of its own.")
_SWITCHES = ("switches set by hand", "Give the program as it is before routing, with aie.flow and aie.packet_flow.")
_SCRATCHPAD = ("scratchpad parameters in BDs", "Write the value in as a constant.")
_CONTROL_PACKETS = ("control packets", "Check the design without them.")
PLACE_THEM = (
    "aiesim chose where the logical tiles go, and mlir-aie may do better. "
    "Place them, or give the program as it is after --aie-place-tiles."
)
_NOT_MODELLED = {
    **dict.fromkeys(("write32", "maskwrite32", "blockwrite", "writebd", "address_patch", "push_queue"), _REGISTERS),
    **dict.fromkeys(("configure", "run", "load_pdi", "preempt", "core_reset"), _RECONFIGURATION),
    **dict.fromkeys(("dma_channel_reset", "dma_channel_reset_for", "objectfifo_rearm_binding"), _RECONFIGURATION),
    **dict.fromkeys(("switchbox", "shim_mux", "wire", "configure_cascade"), _SWITCHES),
    **dict.fromkeys(("create_scratchpad", "update_from_scratchpad"), _SCRATCHPAD),
    "control_packet": _CONTROL_PACKETS,
}
_START = ("repeat_count", "pad_value", "loop")
_TASK = ("issue_token", "repeat_count", "packet")
_SHIM = ("packet", "burst_length", "axcache")
# Those that are modelled, or that change neither order nor locks.
_ATTRIBUTES = {
    "objectfifo": (
        "via_DMA", "via_shared_mem", "plio", "disable_synchronization", "repeat_count", "memtile_repeat", "iter_count",
        "padDimensions", "padValue", "aie_stream", "aie_stream_port", "prod_dma_channel", "cons_dma_channels",
    ),
    "dma": _START,
    "dma_start": _START,
    "dma_bd": ("bd_id", "next_bd_id", "iteration", "len", "offset", *_SHIM),
    "dma_configure_task": _TASK,
    "dma_configure_task_for": _TASK,
    "dma_memcpy_nd": ("id", "issue_token", "metadata", *_SHIM),
    "packet_flow": ("keep_pkt_header", "priority_route"),
}  # fmt: skip


class Illegal(Exception):
    """The hardware cannot run the program."""

    def __init__(self, kind: str, cause: str, fix: str, where: str, at: str = "") -> None:
        super().__init__(cause)
        self.problem = Problem(kind, cause, fix, at, where)


class Undecidable(Exception):
    """What a core or the host does depends on something that is not in the file."""

    def __init__(self, cause: str, fix: str, where: str) -> None:
        super().__init__(cause)
        self.problem = Problem("unknown", cause, fix, where=where)


def not_modelled(op: Op, what: str = "", fix: str = "") -> InputError:
    if not what:
        what, fix = _NOT_MODELLED.get(op.name.rpartition(".")[2], ("this op here", "docs/mlir-aie.md lists the ops."))
    return _not_supported(op.name, what, fix, op.where)


def control_packets(subject: str, where: str) -> InputError:
    return _not_supported(subject, *_CONTROL_PACKETS, where)


def _not_supported(subject: str, what: str, fix: str, where: str) -> InputError:
    return InputError(f"{subject} is not supported: aiesim does not model {what}.", fix, where)


def check_attributes(op: Op) -> None:
    """A tool's notes, which are strings or have a dotted name, are passed over."""
    known = _ATTRIBUTES.get(op.name.rpartition(".")[2]) if op.name.startswith("aie") else None
    if known is None:
        return
    for entry in (entry for group in op.groups("{") for entry in group.entries):
        key, noted = unquoted(entry[0]), str(entry[-1]).startswith('"')
        if key not in known and "." not in key and not noted:
            raise not_modelled(op, f"its attribute {key}", "Remove it, if the design can do without.")
