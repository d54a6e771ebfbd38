"""The events that record a project's Git commits."""

import msgspec
from msgspec import Struct

from lodemap.domain.events import Event
from lodemap.domain.log import Payloads
from lodemap.domain.redaction import redact_each

HISTORY_DEPTH = 5000
"""How many commits back from a checkout's head are recorded and consulted."""


class Commit(Struct, frozen=True, array_like=True):
    id: str
    parents: tuple[str, ...]
    time: int
    """The committer's time, in seconds since 1970."""
    subject: str
    files: tuple[str, ...] = ()
    """The paths that it changed, as named after it. Empty for a merge and at a shallow clone's edge."""
    renames: tuple[tuple[str, str], ...] = ()
    """(old, new) paths."""


class CommitsRecorded(Event, frozen=True):
    """Commits that the project had not seen. They belong to no one checkout.

    A shallow clone's edge has no parents, and is recorded once more when they become known.
    """

    NAME = "commits.recorded"
    commits: str
    """The payload that holds the list of `Commit`s."""

    def payloads(self) -> tuple[str, ...]:
        return (self.commits,)

    def read(self, log: Payloads) -> list[Commit]:
        payload = log.payload(self.commits)
        commits = msgspec.msgpack.decode(payload, type=list[Commit]) if payload else []
        subjects = redact_each([commit.subject for commit in commits])
        return [msgspec.structs.replace(c, subject=s) for c, s in zip(commits, subjects, strict=True)]
