"""What people decide about concepts, and what a provider proposes."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from lodemap.domain.events import Event

IMPLEMENTED_BY = "implemented_by"
TESTED_BY = "tested_by"
DOCUMENTED_BY = "documented_by"
DEPENDS_ON = "depends_on"
LONGEST_NAME = 100
BY_FOLDERS, BY_FEATURES = 1, 2

ConceptAction = Literal[
    "create", "rename", "alias", "merge", "map", "unmap", "relate", "unrelate", "accept", "reject", "dismiss"
]


class FileMark(Struct, frozen=True):
    """Enough to find a file again after it has moved."""

    path: str
    blob: str = ""


class ConceptMark(Struct, frozen=True):
    """A concept's id, and some of its files, by which it is found if its folder is renamed."""

    id: str
    name: str = ""
    files: tuple[FileMark, ...] = ()
    grouping: int = BY_FOLDERS
    """The rules that made the concept. A stored mark without it is older than features."""


class Decision(Struct, frozen=True, omit_defaults=True):
    action: ConceptAction
    concept: ConceptMark
    words: str = ""
    """The new name, the alias, or the kind of relation."""
    files: tuple[FileMark, ...] = ()
    other: ConceptMark | None = None
    item: str = ""
    """The item of the review that it settles."""
    summary: str = ""


class Proposal(Struct, frozen=True):
    name: str
    files: tuple[str, ...]
    summary: str = ""
    confidence: float = 0.5


class ConceptDecided(Event, frozen=True):
    """A person corrected or reviewed a concept. Decisions apply in the order of `at`, then of their ids."""

    NAME = "concept.decided"
    decision: str
    at: datetime
    content: str
    """The payload that holds the `Decision`."""

    def payloads(self) -> tuple[str, ...]:
        return (self.content,)


class ConceptsLinked(Event, frozen=True):
    """A concept was related to one of another project. Only those who may read both are told."""

    NAME = "concept.linked"
    decision: str
    at: datetime
    content: str
    """The payload that holds the `Decision`."""
    other: str
    """The other project's id."""

    def payloads(self) -> tuple[str, ...]:
        return (self.content,)


class DecisionUndone(Event, frozen=True):
    """A decision about a concept was taken back, for good."""

    NAME = "concept.decision_undone"
    decision: str


class ConceptsProposed(Event, frozen=True):
    """A provider suggested concepts. They await review, in place of its earlier suggestions."""

    NAME = "concepts.proposed"
    at: datetime
    content: str
    """The payload that holds the list of `Proposal`s."""

    def payloads(self) -> tuple[str, ...]:
        return (self.content,)


@lru_cache(4096)
def slug(name: str) -> str:
    """Names that differ only in case and punctuation are one name."""
    return re.sub(r"[\W_]+", "-", name.casefold()).strip("-")


def is_named_in(name: str, text: str) -> bool:
    """As a whole word, where the script has words. `text` is already case-folded."""
    name = name.casefold()
    whole = rf"(?<![a-z0-9]){re.escape(name)}(?:e?s)?(?![a-z0-9])"
    return name in text and (not name.isascii() or bool(re.search(whole, text)))


class RecordedDecision(Struct, frozen=True):
    id: str
    at: datetime
    decision: Decision
