"""What the log needs of a database. `sqlite.py` and `postgres.py` are the two stores."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct

from lodemap.ingest.payloads import Payload


class Row(Struct, frozen=True):
    """An event as it is stored."""

    position: int
    topic: str
    state: bytes


class IndexRow(Struct, frozen=True):
    """What an event is looked up by. It repeats part of the event, and `verify` compares the two."""

    position: int
    id: str
    project: str
    name: str


class Erased(Struct, frozen=True):
    """What is left of an erased payload."""

    digest: str
    position: int
    """Of the event that erased it."""


def stored_payload(
    digest: str, erased_by: int | None, salt: bytes | None, data: bytes | None
) -> Payload | Erased:
    """From a row of the table of payloads, which has these columns in both stores."""
    return Payload(digest, data or b"", salt or b"") if erased_by is None else Erased(digest, erased_by)


class Unchanged(Struct, frozen=True):
    """A condition on an append: no event with one of these names came after this position."""

    names: tuple[str, ...]
    after: int


class Conflict(Exception):
    """Another writer got in first. Read what it wrote, and decide again."""


class Transaction(Protocol):
    """One atomic write. No other writer runs meanwhile, so positions are committed in order."""

    def last(self) -> Row | None: ...

    def holds_event(self, event_id: str) -> bool: ...

    def satisfies(self, condition: Unchanged) -> bool: ...

    def missing_payloads(self, digests: Collection[str]) -> list[str]: ...

    def insert_events(self, rows: Sequence[Row], index: Sequence[IndexRow]) -> None: ...

    def insert_payloads(self, payloads: Collection[Payload]) -> None:
        """Bulk content that is seen again comes back, and mends a damaged copy. Salted text stays erased."""

    def erase_payloads(self, digests: Collection[str], position: int) -> None: ...


class Store(Protocol):
    origin: str
    """The id that this log was given when it was made."""

    def write(self) -> AbstractContextManager[Transaction]: ...

    def last(self, project: str | None = None) -> Row | None: ...

    def rows(
        self,
        after: int,
        until: int | None,
        limit: int,
        project: str | None = None,
        names: Collection[str] | None = None,
    ) -> list[Row]: ...

    def index_rows(self, after: int, limit: int) -> list[IndexRow]: ...

    def payload(self, digest: str) -> Payload | Erased | None: ...

    def payloads(self, after: str, limit: int) -> list[Payload | Erased]:
        """A page of all payloads, in the order of their digests."""

    def missing_payloads(self, digests: Collection[str]) -> list[str]: ...

    def faults(self) -> list[str]:
        """What the database finds wrong with its own structure."""

    def purge(self) -> None:
        """Drop the copies of erased content that the database keeps for its own recovery."""

    def compact(self) -> None:
        """Rewrite the database without the space that erased content took, and return that to the disk."""

    def close(self) -> None: ...
