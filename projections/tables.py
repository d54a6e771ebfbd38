"""The `tables` projection: each checkout's files and the project's commits."""

import heapq
from collections.abc import Mapping
from pathlib import Path

import msgspec
import sqlalchemy as sql
from msgspec import Struct

from lodemap.domain.commits import HISTORY_DEPTH, Commit, CommitsRecorded
from lodemap.domain.events import Recorded
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.projects import CheckoutRemoved, ProjectRemoved
from lodemap.domain.scans import FilesScanned, ScanFinished
from lodemap.domain.scip import ScipImported
from lodemap.projections.database import SqlProjection
from lodemap.projections.projection import Sources
from lodemap.projections.record_table import RecordTable

_SCHEMA = sql.MetaData()
_CHECKOUTS = sql.Table(
    "checkouts",
    _SCHEMA,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("revision", sql.Integer, nullable=False),
    sql.Column("head", sql.Text, nullable=False),
    sql.Column("branch", sql.Text, nullable=False),
)
_FILES = RecordTable("files", _SCHEMA, FileEntry, ("checkout", "path"), sql.Column("checkout", sql.Text))
_COMMITS = RecordTable("commits", _SCHEMA, Commit, ("id",))


class CheckoutRevision(Struct, frozen=True):
    revision: int = 0
    """The position of the last event that changed its files: a key for anything derived from them."""
    head: str = ""
    branch: str = ""


class Tables(SqlProjection):
    NAME = "tables"
    VERSION = 3
    EVENTS = (FilesScanned, ScipImported, ScanFinished, CommitsRecorded, CheckoutRemoved, ProjectRemoved)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._checkouts: dict[str, CheckoutRevision] | None = None
        self._files: dict[str, dict[str, FileEntry]] = {}
        self._by_role: dict[tuple[str, Role], frozenset[str]] = {}
        self._commits: dict[str, Commit] | None = None
        self._histories: dict[str, tuple[str, list[Commit]]] = {}

    def checkouts(self) -> dict[str, CheckoutRevision]:
        if self._checkouts is None:
            rows = self.db.execute(sql.select(_CHECKOUTS))
            self._checkouts = {row[0]: CheckoutRevision(*row[1:]) for row in rows}
        return dict(self._checkouts)

    def state(self, checkout: str) -> CheckoutRevision:
        return self.checkouts().get(checkout, CheckoutRevision())

    def files(self, checkout: str) -> Mapping[str, FileEntry]:
        """A live view by path, in no particular order."""
        if checkout not in self._files:
            entries = _FILES.select(self.db, _FILES.c.checkout == checkout)
            self._files[checkout] = {entry.path: entry for entry in entries}
        return self._files[checkout]

    def with_role(self, checkout: str, role: Role) -> frozenset[str]:
        """The same object comes back for as long as it is still true."""
        if (checkout, role) not in self._by_role:
            self._by_role[checkout, role] = frozenset(
                p for p, f in self.files(checkout).items() if f.role is role
            )
        return self._by_role[checkout, role]

    def history(self, checkout: str) -> list[Commit]:
        """The recent commits that lead to the checkout's head, newest first, and no others.

        The same list object comes back for as long as it is still true.
        """
        head = self.state(checkout).head
        cached = self._histories.get(checkout)
        if cached is None or cached[0] != head:
            cached = self._histories[checkout] = head, _ancestors(self.commits(), head)
        return cached[1]

    def apply(self, recorded: Recorded) -> None:
        match event := recorded.event:
            case FilesScanned(checkout=checkout):
                self._change_files(event)
                self._store(checkout, revision=recorded.position)
            case ScipImported(checkout=checkout):
                self._store(checkout, revision=recorded.position)  # What is cached of its links is stale.
            case ScanFinished(checkout=checkout):
                self._store(checkout, head=event.head, branch=event.branch)
            case CommitsRecorded():
                commits = event.read(self.sources)
                self.put(_COMMITS.table, [_COMMITS.row(commit) for commit in commits])
                if self._commits is not None:
                    self._commits.update((commit.id, commit) for commit in commits)
                self._histories.clear()
            case CheckoutRemoved(checkout=checkout):
                self._drop(checkout)
            case ProjectRemoved():
                for checkout in self.checkouts():
                    self._drop(checkout)

    def _change_files(self, event: FilesScanned) -> None:
        delta = event.read(self.sources)
        if delta.removed:
            self.db.execute(
                _FILES.table.delete().where(
                    _FILES.c.checkout == event.checkout, _FILES.c.path == sql.bindparam("gone")
                ),
                [{"gone": path} for path in delta.removed],
            )
        self.put(_FILES.table, [_FILES.row(entry, event.checkout) for entry in delta.changed])
        if (files := self._files.get(event.checkout)) is not None:
            for path in delta.removed:
                files.pop(path, None)
            files.update((entry.path, entry) for entry in delta.changed)
        for (checkout, role), paths in list(self._by_role.items()):
            gone = paths.intersection([*delta.removed, *(each.path for each in delta.changed)])
            come = {each.path for each in delta.changed if each.role is role}
            if checkout == event.checkout and gone != come:
                self._by_role[checkout, role] = paths - gone | come

    def _store(self, checkout: str, **changes: object) -> None:
        state = msgspec.structs.replace(self.state(checkout), **changes)
        self.put(_CHECKOUTS, [(checkout, *msgspec.structs.astuple(state))])
        self._checkouts = None

    def _drop(self, checkout: str) -> None:
        self.db.execute(_FILES.table.delete().where(_FILES.c.checkout == checkout))
        self.db.execute(_CHECKOUTS.delete().where(_CHECKOUTS.c.id == checkout))
        self._checkouts = None
        self._files.pop(checkout, None)
        self._histories.pop(checkout, None)
        self._by_role.clear()

    def commits(self) -> Mapping[str, Commit]:
        """All of the project's, by id."""
        if self._commits is None:
            self._commits = {commit.id: commit for commit in _COMMITS.select(self.db)}
        return self._commits


def _ancestors(commits: Mapping[str, Commit], head: str) -> list[Commit]:
    found: list[Commit] = []
    seen = {head}
    frontier = [(0, head)] if head in commits else []
    while frontier and len(found) < HISTORY_DEPTH:
        commit = commits[heapq.heappop(frontier)[1]]
        found.append(commit)
        for parent in commit.parents:
            if parent not in seen and parent in commits:
                seen.add(parent)
                heapq.heappush(frontier, (-commits[parent].time, parent))
    return found
