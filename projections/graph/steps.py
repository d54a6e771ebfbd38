"""One step along the links, and the files and symbols at its ends."""

from msgspec import Struct

from lodemap.domain.shared_names import ENVIRONMENT
from lodemap.domain.targets import symbol_target


class ImpactTarget(Struct, frozen=True, order=True, gc=False):
    """A whole file, or one symbol of it."""

    path: str
    symbol: str = ""

    @property
    def is_variable(self) -> bool:
        """One of the environment, which belongs to no file more than to another."""
        return self.symbol.startswith(f"{ENVIRONMENT}:")

    def __str__(self) -> str:
        return symbol_target(self.path, self.symbol) if self.symbol else self.path


class GraphStep(Struct, frozen=True, gc=False):
    """One link, or a sum of them, from `source` to `target`."""

    source: ImpactTarget
    target: ImpactTarget
    kinds: tuple[str, ...]
    certain: bool
    weight: int = 1
    namesake: bool = False
    line: int = 0
    overloads: int = 0
    through: str = ""
    """What the source names, if that is not the thing asked about."""
    is_indirect: bool = False
    """It ends at other code of the target's file, which leads to the target."""
