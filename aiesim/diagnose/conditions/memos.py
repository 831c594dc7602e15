"""What the verdict on a changed design need not simulate again."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiesim.diagnose.conditions.search import Examined
    from aiesim.diagnose.conditions.trials import Memo


@dataclass
class Memos:
    trials: "dict[Hashable, Memo]" = field(default_factory=dict)  # by island
    held: "dict[Hashable, Examined]" = field(default_factory=dict)  # the families that did, without their runs
