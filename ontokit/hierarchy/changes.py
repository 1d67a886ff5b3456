"""The record of what a repair did."""

from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    SELF_LOOP = "self-loop"
    DUPLICATE = "duplicate"
    FALSE_ANCESTOR = "false ancestor"
    CYCLE = "cycle"
    REDUNDANT = "redundant"
    LOST_ANCESTOR = "lost ancestor"
    MERGED = "merged"
    RETIRED = "retired"
    UNKNOWN = "unknown"

    @property
    def action(self) -> str:
        if self in (Reason.LOST_ANCESTOR, Reason.MERGED):
            return "added"
        return "left out" if self in (Reason.RETIRED, Reason.UNKNOWN) else "removed"


class Change(NamedTuple):
    """A link that was removed or added or, with no parent, a node that was left out."""

    parent: str
    child: str
    source: str
    reason: Reason
    detail: str = ""
