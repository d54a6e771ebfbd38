"""What a projection is: a named, versioned view of one project's events, with a checkpoint."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from lodemap.domain.events import Event, Recorded
from lodemap.domain.log import Head
from lodemap.domain.progress import Reporter

P = TypeVar("P", bound="Projection")
ProjectionRow = tuple[str, str, Hashable]
"""A table's name, a key and the value."""
Embed = Callable[[str, Sequence[str]], Any]
"""Runs the model with this id on passages, for an array of their vectors; None if it is not installed."""


class Sources(Protocol):
    """All that a projection may consult. It never reads the clock or the working tree."""

    reporter: Reporter
    embed: Embed

    def payload(self, digest: str) -> bytes | None:
        """A payload of the log, or None if it was erased or set aside as damaged."""

    def get(self, kind: type[P]) -> P:
        """Another projection, caught up to the end of this run. Ask each time: it may have been rebuilt."""


class Projection(ABC):
    """Keeps its files in `folder`, and raises `ProjectionDamaged` when it cannot trust them.

    The runner calls `apply` for each new event in `EVENTS`, then `commit`. After any error it closes the
    projection and opens it again, so nothing applied may outlive `close` without a `commit`.
    """

    NAME: ClassVar[str]
    VERSION: ClassVar[int]
    """Raise it when the files or their meaning change: the projection is then rebuilt."""
    EVENTS: ClassVar[tuple[type[Event], ...]]
    WATCHED: ClassVar[tuple[str, ...]] = ()
    """How the names end of those of its files that the runner guards against other writers."""

    def __init__(self, folder: Path, sources: Sources) -> None:
        self.folder = folder
        self.sources = sources

    @abstractmethod
    def checkpoint(self) -> Head:
        """The head of the last `commit`."""

    @abstractmethod
    def apply(self, recorded: Recorded) -> None:
        """Take in one event. Costly work can wait for `commit`, so that a rebuild does it once."""

    @abstractmethod
    def commit(self, head: Head) -> None:
        """Store what was applied together with the new checkpoint, atomically."""

    def rows(self, live: "Projection") -> Iterator[ProjectionRow]:
        """All that it holds, to compare with another route to the same event.

        What is built only on demand is given as far as `live`, one of its own kind, has built it.
        """
        raise NotImplementedError

    def release_memory(self) -> None:  # noqa: B027
        """Called when nothing has been asked for a moment: drop what is quick to get again."""

    @abstractmethod
    def close(self) -> None: ...
