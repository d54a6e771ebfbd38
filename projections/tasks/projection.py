"""The `tasks` projection. It holds no one's words, only their digests, so erasing them needs no rebuild."""

from datetime import datetime
from pathlib import Path

import msgspec
import sqlalchemy as sql

from lodemap.domain.events import Recorded
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.tasks import (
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
    VERSION = 3
    EVENTS = (TaskStarted, TaskActed, TaskClosed, ContextGiven, SessionCompacted, PayloadsErased, Forgotten)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._tasks: dict[str, Task] | None = None
        self._changed: set[str] = set()
        self._steps: list[tuple[object, ...]] = []
        self._subjects: dict[str, PromptTopic] = {}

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

    def text(self, digest: str) -> str:
        """Empty if there was none, or it was erased."""
        return redacted.words(self.sources.payload(digest)) if digest else ""

    def subject(self, task: Task) -> PromptTopic:
        if task.prompt not in self._subjects:
            self._subjects[task.prompt] = topic_of(self.text(task.prompt))
        return self._subjects[task.prompt]

    def apply(self, recorded: Recorded) -> None:
        envelope, tasks = recorded.envelope, self.by_id()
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
            case ContextGiven(session=session, task=task):
                self.put(_GIVEN, [(session, key) for key in event.keys])
                if task not in tasks:
                    return
                _extend(tasks[task].given, event.files)
            case SessionCompacted(session):
                self.db.execute(_GIVEN.delete().where(_GIVEN.c.session == session))
                return
            case PayloadsErased(digests):
                for digest in digests:
                    self._subjects.pop(digest, None)
                return
            case Forgotten():
                self.settle()
                for task in event.tasks:
                    if tasks.pop(task, None):
                        self.db.execute(_TASKS.table.delete().where(_TASKS.c.id == task))
                        self.db.execute(_STEPS.table.delete().where(_STEPS.c.task == task))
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
