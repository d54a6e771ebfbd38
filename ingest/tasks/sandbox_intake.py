"""Turns the records that a hook in a sandbox sends to a server into task events."""

import time
from collections.abc import Collection, Sequence
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.tasks import ContextGiven, SessionCompacted, TaskActed, TaskClosed, TaskLookup, TaskResult
from lodemap.ingest.hooks.clients import LONGEST_PROMPT
from lodemap.ingest.log import EventLog
from lodemap.ingest.tasks.records import EventBatch, HookRecord, derived_id, steps_of
from lodemap.ingest.tasks.sandbox import SandboxPaths

_Short = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]
_Path = Annotated[str, Meta(max_length=5000, pattern="^/")]
_Long = Annotated[str, Meta(max_length=50_000)]


class SandboxRecord(HookRecord, kw_only=True):
    session: _Short
    folder: _Path
    root: _Path
    """Of the project, in the sandbox."""
    agent: _Short = ""
    paths: Annotated[list[str], Meta(max_length=200)] = field(default_factory=list)
    keys: Annotated[list[_Short], Meta(max_length=1000)] = field(default_factory=list)
    excluded: Annotated[list[_Short], Meta(max_length=200)] = field(default_factory=list)
    """Paths from the root that the answer must not name."""


class SandboxWrite(Struct):
    session: _Short
    folder: _Path
    root: _Path
    agent: _Short = ""
    paths: Annotated[list[_Path], Meta(max_length=200)] = []
    edits: list[tuple[_Long, _Long]] = []
    """Old and new text. Without them, any of the file may change."""
    command: _Long = ""
    tool: _Short = ""
    excluded: Annotated[list[_Short], Meta(max_length=200)] = []


def owned_session(actor: str, session: str) -> str:
    """Nobody can add to the session of another actor."""
    return f"{session}@{derived_id(actor)[:12]}"


class _Turn(Struct):
    task: str
    started: float
    is_open: bool = True


class SandboxIntake:
    """A record belongs to the last task that its session began before it, whenever it arrives."""

    def __init__(
        self, log: EventLog, actor: str, checkout: Checkout, files: Collection[str], tasks: TaskLookup
    ) -> None:
        self._actor = actor
        self._checkout = checkout
        self._files = files
        self._tasks = tasks
        self._turns: dict[str, list[_Turn]] = {}
        self._batch = EventBatch(log, actor)

    def take(self, records: Sequence[SandboxRecord]) -> None:
        for record in sorted(records, key=lambda each: each.sort_key):
            session = owned_session(self._actor, record.session)
            self._take(
                replace(
                    record,
                    session=session,
                    id=derived_id(self._checkout.project, session, record.id),
                    turn="",  # A tool call after its task was forgotten must open another.
                    text=redact_and_trim(record.text, LONGEST_PROMPT),
                    time=min(record.time, time.time() + 86_400),
                )
            )
        self._batch.append()

    def _take(self, record: SandboxRecord) -> None:
        if record.session not in self._turns:
            own = (task for task in self._tasks.by_id().values() if task.session == record.session)
            self._turns[record.session] = [_Turn(t.id, t.order, t.status == "open") for t in own]
        turns, kind, project = self._turns[record.session], record.kind, self._checkout.project
        earlier = (turn for turn in turns if turn.started <= record.sort_key + 1e-6)
        current = max(earlier, key=lambda turn: turn.started, default=None)
        is_new = all(turn.task != record.task for turn in turns)
        opens = is_new and (kind == "prompt" or (kind == "tool" and not current))
        if current and current.is_open and (opens or kind in ("start", "end")):
            self._close(current, "cancelled" if opens else "interrupted", record)
        if opens:
            self._batch.add_start(project, "", record)
            turns.append(current := _Turn(record.task, record.sort_key))
        if kind == "compact":
            self._batch.add(record.id, project, record, SessionCompacted(record.session))
        elif kind == "given" and record.text:
            task = current.task if current and current.is_open else ""
            paths = SandboxPaths("/", ()).inside(f"/{path}" for path in record.paths)
            given = ContextGiven(record.session, self._batch.text(record.text), task, paths, (*record.keys,))
            self._batch.add(record.id, project, record, given)
        elif kind == "tool" and current:
            self._add_tool(current.task, record)
        elif kind == "stop" and current:
            self._close(current, record.result, record)

    def _add_tool(self, task: str, record: SandboxRecord) -> None:
        sandbox = SandboxPaths(record.root, self._files)
        for action, paths, detail, ok in steps_of(record, sandbox.effects, sandbox.is_file, lambda _: False):
            if (inside := sandbox.inside(paths)) or detail:
                event = TaskActed(task, action, inside, self._batch.text(detail), ok, record.agent)
                self._batch.add(f"{record.id} {action}", self._checkout.project, record, event)

    def _close(self, turn: _Turn, result: TaskResult, record: HookRecord) -> None:
        summary = self._batch.text(record.text) if record.kind == "stop" else ""
        closed = TaskClosed(turn.task, result, summary)
        self._batch.add(f"{record.id} closed", self._checkout.project, record, closed)
        turn.is_open = False
