"""A server's side of a hook in a sandbox. It keeps no session, so any server can take any call."""

import time
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from lodemap.cli.operations.briefing import brief_in
from lodemap.cli.operations.gate import Attempt, Ruling, gate_mode, in_the_way, ruling_on
from lodemap.cli.request import Request
from lodemap.cli.signals.desk import SignalView
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.tasks import ContextGiven, SessionCompacted, TaskActed, TaskClosed, TaskResult
from lodemap.ingest.hooks.clients import LONGEST_PROMPT
from lodemap.ingest.signals.writes import Write, changed_by
from lodemap.ingest.tasks.records import Batch, Record, derived_id, steps_of
from lodemap.ingest.tasks.sandbox import Sandbox
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks

_Short = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]
_Path = Annotated[str, Meta(max_length=5000, pattern="^/")]
_Long = Annotated[str, Meta(max_length=50_000)]


class SandboxRecord(Record, kw_only=True):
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


class HookAnswer(Struct):
    rejected: list[str]
    """The ids of the records that cannot be read."""
    given: Record | None = None
    ruling: Ruling | None = None


def answer_hook(
    request: Request,
    records: Sequence[dict[str, Any]],
    brief: SandboxRecord | None,
    write: SandboxWrite | None,
) -> HookAnswer:
    """The records go in first, since what the session was told before bears on the answer."""
    answer, sound = HookAnswer([]), []
    for each in records:
        try:
            sound.append(msgspec.convert(each, SandboxRecord))
        except msgspec.ValidationError:
            answer.rejected.append(str(each.get("id"))[:100])
    if sound:
        request.look(lambda runner, checkout: _Timeline(request, runner, checkout).take(sound))
    if brief:
        asked = replace(brief, session=_owned(request, brief.session), text=brief.text[:LONGEST_PROMPT])
        if given := brief_in(request, request.checkout(), asked, ExcludedPaths(brief.excluded)):
            answer.given = replace(given, session=brief.session)
    if write and (ruling := _gate(request, write)):
        answer.ruling = replace(
            ruling, given=replace(ruling.given, session=write.session, folder=write.folder)
        )
    return answer


def _owned(request: Request, session: str) -> str:
    """Nobody can add to the session of another actor."""
    return f"{session}@{derived_id(request.actor)[:12]}"


def _gate(request: Request, write: SandboxWrite) -> Ruling | None:
    attempt = Attempt(_owned(request, write.session), write.folder, "", {}, agent=write.agent)
    if (mode := gate_mode(request.app.home, attempt)) == "off":
        return None

    def decide(runner: Runner, checkout: Checkout) -> Ruling | None:
        view, sandbox = (
            SignalView(runner, checkout),
            Sandbox(write.root, runner.get(Tables).files(checkout.id)),
        )
        effects = sandbox.effects(write.command, write.folder, powershell=write.tool == "PowerShell")
        writes = [Write(path, write.edits) for path in sandbox.inside(write.paths)]
        writes += map(Write, sandbox.inside(changed_by(effects)))
        dangers = [found for each in writes for found in in_the_way(view.located, view.now, each.path, each)]
        return ruling_on(attempt, mode, dangers, runner.get(Tasks).given(attempt.session))

    return request.ask(decide)


class _Turn(Struct):
    task: str
    started: float
    is_open: bool = True


class _Timeline:
    """A record belongs to the last task that its session began before it, whenever it arrives."""

    def __init__(self, request: Request, runner: Runner, checkout: Checkout) -> None:
        self._request = request
        self._checkout = checkout
        self._files = runner.get(Tables).files(checkout.id)
        self._tasks = runner.get(Tasks)
        self._turns: dict[str, list[_Turn]] = {}
        self._batch = Batch(request.app.log, request.actor)

    def take(self, records: Sequence[SandboxRecord]) -> None:
        for record in sorted(records, key=lambda each: each.sort_key):
            session = _owned(self._request, record.session)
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
            paths = Sandbox("/", ()).inside(f"/{path}" for path in record.paths)
            given = ContextGiven(record.session, self._batch.text(record.text), task, paths, (*record.keys,))
            self._batch.add(record.id, project, record, given)
        elif kind == "tool" and current:
            self._add_tool(current.task, record)
        elif kind == "stop" and current:
            self._close(current, record.result, record)

    def _add_tool(self, task: str, record: SandboxRecord) -> None:
        sandbox = Sandbox(record.root, self._files)
        for action, paths, detail, ok in steps_of(record, sandbox.effects, sandbox.is_file, lambda _: False):
            if (inside := sandbox.inside(paths)) or detail:
                event = TaskActed(task, action, inside, self._batch.text(detail), ok, record.agent)
                self._batch.add(f"{record.id} {action}", self._checkout.project, record, event)

    def _close(self, turn: _Turn, result: TaskResult, record: Record) -> None:
        summary = self._batch.text(record.text) if record.kind == "stop" else ""
        closed = TaskClosed(turn.task, result, summary)
        self._batch.add(f"{record.id} closed", self._checkout.project, record, closed)
        turn.is_open = False
