"""What the review of a branch points out."""

from typing import Literal, get_args

from msgspec import Struct

Risk = Literal["high", "medium", "low"]
FindingKind = Literal["removed", "signature", "generated", "signal", "companion", "decision", "untested"]
RISKS: tuple[Risk, ...] = get_args(Risk)
FINDING_KINDS: tuple[FindingKind, ...] = get_args(FindingKind)


class Finding(Struct, frozen=True):
    risk: Risk
    kind: FindingKind
    path: str
    line: int
    """0 for a whole file."""
    text: str
    symbol: str = ""
    places: list[str] = []
    """What else to look at, each as `path:line` and perhaps a reason."""

    @property
    def rank(self) -> tuple[int, int]:
        return RISKS.index(self.risk), FINDING_KINDS.index(self.kind)

    def meets(self, threshold: str) -> bool:
        """A threshold is a kind, or the least risk."""
        return threshold == self.kind or threshold in RISKS[RISKS.index(self.risk) :]
