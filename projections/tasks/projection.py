"""The `tasks` projection. It holds no one's words, only their digests, so erasing them needs no rebuild."""

from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sql

from lodemap.domain.events import Recorded
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.tasks import (
    ChangesReverted,
    ContextGiven,
    SessionCompacted,
    Task,
    TaskActed,
    TaskClosed,
    TaskStarted,
    TaskStep,
)
from lodemap.projections import redacted
from lodemap.projections.database import SqlProjection
from lodemap.projections.projection import Sources
from lodemap.projections.record_table import RecordTable
from lodemap.projections.tasks.topics import PromptTopic, topic_of

_SCHEMA = sql.MetaData()
_GIVEN = sql.Table(
    "given",
    _SCHEMA,
    sql.Column("session", sql.Text, primary_key=True),
    sql.Column("key", sql.Text, primary_key=True),
    sqlite_with_rowid=False,
)
_COMPACTIONS = sql.Table(
    "compactions",
    _SCHEMA,
    sql.Column("session", sql.Text, primary_key=True),
    sql.Column("position", sql.Integer, nullable=False),
)
_REVERTS = sql.Table(
    "reverts",
    _SCHEMA,
    sql.Column("task", sql.Text, primary_key=True),
    sql.Column("path", sql.Text, primary_key=True),
    sql.Column("time", sql.Float, nullable=False),
    sqlite_with_rowid=False,
)
_TASKS = RecordTable("tasks", _SCHEMA, Task, ("id",))
_STEPS = RecordTable(
    "steps",
    _SCHEMA,
    TaskActed,
    ("task", "position"),
    sql.Column("position", sql.Integer),
    sql.Column("time", sql.Text),
)


class Tasks(SqlProjection):
    NAME = "tasks"
    VERSION = 4
    EVENTS = (
        TaskStarted,
        TaskActed,
        TaskClosed,
        ChangesReverted,
        ContextGiven,
        SessionCompacted,
        PayloadsErased,
        Forgotten,
    )
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._tasks: dict[str, Task] | None = None
        self._changed: set[str] = set()
        self._steps: list[tuple[object, ...]] = []
        self._subjects: dict[str, PromptTopic] = {}
        self.derived: dict[str, Any] = {}
        """For callers to keep what they work out from it. It is emptied by any change."""
        self.lasting: dict[str, Any] = {}
        """The same, but emptied only when something is erased."""

    def by_id(self) -> dict[str, Task]:
        if self._tasks is None:
            self._tasks = {task.id: task for task in _TASKS.select(self.db)}
        return self._tasks

    def newest_first(self) -> list[Task]:
        return sorted(self.by_id().values(), key=lambda task: (task.order, task.position), reverse=True)

    def steps(self, task: str) -> list[TaskStep]:
        rows = self.db.execute(
            _STEPS.table.select().where(_STEPS.c.task == task).order_by(_STEPS.c.position)
        ).all()
        events = _STEPS.records(row[2:] for row in rows)
        return [
            TaskStep(datetime.fromisoformat(row.time), event) for row, event in zip(rows, events, strict=True)
        ]

    def given(self, session: str) -> set[str]:
        """The keys of what the session was told, and still holds."""
        return set(self.db.scalars(sql.select(_GIVEN.c.key).where(_GIVEN.c.session == session)))

    def compacted_at(self, session: str) -> int:
        """The position before which the session holds only a summary."""
        return (
            self.db.scalar(sql.select(_COMPACTIONS.c.position).where(_COMPACTIONS.c.session == session)) or 0
        )

    def reverts(self, task: str) -> dict[str, float]:
        """When each of its files was found without its change."""
        return {
            row.path: row.time for row in self.db.execute(_REVERTS.select().where(_REVERTS.c.task == task))
        }

    def text(self, digest: str) -> str:
        """Empty if there was none, or it was erased."""
        return redacted.words(self.sources.payload(digest)) if digest else ""

    def subject(self, task: Task) -> PromptTopic:
        if task.prompt not in self._subjects:
            self._subjects[task.prompt] = topic_of(self.text(task.prompt))
        return self._subjects[task.prompt]

    def apply(self, recorded: Recorded) -> None:
        envelope, tasks = recorded.envelope, self.by_id()
        self.derived = {}
        match event := recorded.event:
            case TaskStarted(task, checkout, prompt, session):
                order = event.order or envelope.time.timestamp()
                tasks[task] = Task(
                    task, recorded.position, envelope.time, envelope.actor, checkout, session, prompt, order
                )
            case TaskActed(task) if task in tasks:
                self._steps.append(_STEPS.row(event, recorded.position, msgspec.to_builtins(envelope.time)))
                _act(tasks[task], event)
            case TaskClosed(task, result, summary) if task in tasks:
                tasks[task].ended, tasks[task].status, tasks[task].summary = envelope.time, result, summary
            case ChangesReverted(task, paths) if task in tasks:
                self.put(_REVERTS, [(task, path, envelope.time.timestamp()) for path in paths])
            case ContextGiven(session=session, task=task):
                self.put(_GIVEN, [(session, key) for key in event.keys])
                if task not in tasks:
                    return
                _extend(tasks[task].given, event.files)
            case SessionCompacted(session):
                self.db.execute(_GIVEN.delete().where(_GIVEN.c.session == session))
                self.put(_COMPACTIONS, [(session, recorded.position)])
                return
            case PayloadsErased(digests):
                self.lasting = {}
                for digest in digests:
                    self._subjects.pop(digest, None)
                return
            case Forgotten():
                self.settle()
                for task in event.tasks:
                    if tasks.pop(task, None):
                        self.db.execute(_TASKS.table.delete().where(_TASKS.c.id == task))
                        self.db.execute(_STEPS.table.delete().where(_STEPS.c.task == task))
                        self.db.execute(_REVERTS.delete().where(_REVERTS.c.task == task))
                return
            case _:
                return
        self._changed.add(task)

    def settle(self) -> None:
        self.put(_TASKS.table, [_TASKS.row(self.by_id()[task]) for task in self._changed])
        self.put(_STEPS.table, self._steps)
        self._changed, self._steps = set(), []


def _act(task: Task, event: TaskActed) -> None:
    if event.action == "modified":
        _extend(task.modified, event.paths)
    elif event.action == "read":
        _extend(task.read, event.paths)
    elif event.action == "tested" and event.ok is not None:
        task.tests_passed = event.ok


def _extend(paths: list[str], more: tuple[str, ...]) -> None:
    paths.extend(path for path in more if path not in paths)
