"""Headers that the compiler does not find: which are the vendor's, and where the others may be."""

import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

# Ours declare what a graph needs of these, or they serve only kernel bodies, the host or the PL. So they are made
# empty. Names are spelt out, since a user's aie_config.h, made empty, would change the graph in silence.
_VENDORS = re.compile(
    r"(adf|aie_api|xrt|xaiengine|x86sim|CL)/.+|experimental/(xrt|xcl|aie)[\w./-]*"
    r"|(xrt|ert|xaiengine|xclbin|xclhal2|xstatus|xtime_l|xiltimer|ap_(int|fixed|axi_sdata)|hls_(stream|math|half))\.h"
    r"|xil_(assert|cache|exception|io|mmu|printf|types)\.h|xrt_(aie|bo|device|graph|kernel|mem|xclbin)\.h"
)
_LIBRARIES = (
    (
        r".*_graph\.hpp|device_defs\.h|graph_utils\.hpp",
        "If it is of the Vitis DSP or solver library, give that library's L1/include/aie, L1/src/aie and "
        "L2/include/aie with -I.",
    ),
    (
        r"(common|imgproc)/xf_.*",
        "It looks like the Vitis vision library's: give its L1/include/aie-ml, or L1/include/aie, with -I.",
    ),
)
_LEVELS_UP = 3
_MAX_FOLDERS = 2000  # searched below each level


def is_vendors(name: PurePosixPath) -> bool:
    return bool(_VENDORS.fullmatch(str(name)))


def where_to_find(name: PurePosixPath, source: Path) -> str:
    if not name.is_absolute():
        for level in _levels(source.parent):
            if found := [each for each in islice(_below(level), _MAX_FOLDERS) if os.path.isfile(each / name)]:
                return f"Add {' or '.join(f'-I {os.path.normpath(each)}' for each in found[:3])}."
    for pattern, fix in _LIBRARIES:
        if re.fullmatch(pattern, str(name)):
            return fix
    return (
        "Add its folder with -I, as for aiecompiler, or run the build step that writes it. "
        "If only the host needs it, import the graph's own header."
    )


def _levels(folder: Path) -> Iterator[Path]:
    """The folder and those above it, within its repository."""
    for _ in range(_LEVELS_UP + 1):
        yield folder
        if os.path.exists(folder / ".git"):
            return
        folder /= os.pardir


def _below(top: Path) -> Iterator[Path]:
    """Nearest first."""
    waiting = deque([top])
    while waiting:
        yield (folder := waiting.popleft())
        _, inner, _ = next(os.walk(folder), ("", [], []))
        waiting += [folder / each for each in sorted(inner) if each[0] != "." and not os.path.islink(folder / each)]
