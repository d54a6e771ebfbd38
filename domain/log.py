"""The protocol through which projections read the log and its payloads."""

from collections.abc import Collection, Iterator
from typing import Protocol

from msgspec import Struct

from lodemap.domain.events import Recorded


class Head(Struct, frozen=True):
    """A place in the chain. The default is the place before the first event."""

    position: int = 0
    hash: str = ""


class Payloads(Protocol):
    def payload(self, digest: str) -> bytes | None:
        """A payload's content, or None if it was erased. Raises `LogDamaged` if it is missing or corrupt."""


class LogReader(Payloads, Protocol):
    def head(self, project: str | None = None) -> Head:
        """The last event of the whole log, or of one project."""

    def hash_at(self, position: int) -> str | None:
        """The chain's hash at a position: "" at 0, None past the end."""

    def read(
        self,
        *,
        after: int = 0,
        until: int | None = None,
        project: str | None = None,
        names: Collection[str] | None = None,
    ) -> Iterator[Recorded]:
        """Events with `after < position <= until`, in order and upcast, read a page at a time."""
