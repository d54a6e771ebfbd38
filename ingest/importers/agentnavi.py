"""Reads AgentNavi's two journals, `events.jsonl` and `semantic-overlays.jsonl`, in their schema 1."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.tasks import TaskAction, TaskResult
from lodemap.ingest.hooks.clients import LONGEST_PROMPT, summary_of
from lodemap.ingest.tasks.records import HookRecord
from lodemap.ingest.text import marked_encoding

_NAMES = ("events.jsonl", "semantic-overlays.jsonl")
_ACTIONS: dict[str, TaskAction] = {
    "read": "read",
    "modify": "modified",
    "write": "modified",
    "search": "searched",
    "test": "tested",
}
_NonEmpty = Annotated[str, Meta(min_length=1)]


class JournalProject(Struct, frozen=True):
    root: _NonEmpty
    name: str = ""


class JournalCorrection(Struct):
    correction_id: _NonEmpty
    action: Literal[
        "create_concept",
        "rename_concept",
        "add_alias",
        "merge_concept",
        "accept_concept",
        "reject_concept",
        "add_edge",
        "accept_edge",
        "reject_edge",
        "map_file",
        "unmap_file",
    ]
    subject_key: _NonEmpty
    relation: str = ""
    object_key: str = ""
    value: dict[str, Any] = {}
    note: str = ""


class CorrectionEntry(Struct):
    event: str
    line: int
    time: datetime
    correction: JournalCorrection
    in_force: bool = True
    """False once a later line has replaced or removed it."""


class _JournalLine(Struct):
    schema_version: Literal[1]
    event_id: _NonEmpty
    event_type: str
    created_at: datetime
    project: JournalProject
    payload: dict[str, Any]


class _TaskCreated(Struct):
    task_id: _NonEmpty
    title: str = ""
    prompt: str = ""
    agent: str = ""
    external_session_id: str | None = None


class _ToolEvent(Struct):
    event_type: str
    task_id: str | None = None
    """A tool's event has none: it belongs to its session's open task."""
    agent: str = ""
    external_session_id: str | None = None
    paths: list[str] = []
    data: Any = None


class _TaskEnded(Struct):
    task_id: _NonEmpty
    status: TaskResult | Literal["running"]
    summary: str = ""


def is_journal(file: Path) -> bool:
    return file.name in _NAMES or any(
        '"schema_version"' in line and '"event_id"' in line for line in islice(_lines(file), 3)
    )


class Journal:
    """Each project's tasks, as the records that hooks would have made, and its corrections."""

    def __init__(self, file: Path) -> None:
        self.tasks: dict[JournalProject, list[list[HookRecord]]] = {}
        self.corrections: dict[JournalProject, list[CorrectionEntry]] = {}
        self.bad_lines: dict[int, str] = {}
        self._tasks: dict[str, list[HookRecord]] = {}
        self._sessions: dict[tuple[str, str | None], str] = {}
        self._latest: dict[str, CorrectionEntry] = {}
        seen: set[str] = set()
        for number, text in enumerate(_lines(file), 1):
            try:
                if (
                    text.strip()
                    and (line := msgspec.json.decode(text, type=_JournalLine)).event_id not in seen
                ):
                    self._read(number, line)
                    seen.add(line.event_id)
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                self.bad_lines[number] = str(error).replace("$.", "")[:200]

    def _read(self, number: int, line: _JournalLine) -> None:
        time = line.created_at if line.created_at.tzinfo else line.created_at.replace(tzinfo=UTC)
        if not 1970 < time.year < 3000:
            raise ValueError(f"{time.year} is no year for an event")
        payload = line.payload
        match line.event_type:
            case "task_created":
                self._open(line, time, msgspec.convert(payload, _TaskCreated))
            case "task_event":
                self._act(line, time, msgspec.convert(payload, _ToolEvent))
            case "task_closed":
                closed = msgspec.convert(payload, _TaskEnded)
                if closed.status != "running":
                    self._add(
                        closed.task_id,
                        line,
                        time,
                        "stop",
                        result=closed.status,
                        text=summary_of(closed.summary),
                    )
            case "session_end":
                records = self._tasks.get(task := str(payload.get("active_task_id")))
                if records and records[-1].kind != "stop":
                    self._add(task, line, time, "stop", result="interrupted")
            case "correction_upsert":
                made = CorrectionEntry(
                    line.event_id, number, time, msgspec.convert(payload, JournalCorrection)
                )
                self._withdraw(made.correction.correction_id)
                self._latest[made.correction.correction_id] = made
                self.corrections.setdefault(line.project, []).append(made)
            case "correction_remove":
                self._withdraw(msgspec.convert(payload.get("correction_id"), _NonEmpty))
            case "session_upsert":
                pass
            case other:
                raise ValueError(f"there is no event_type {other!r}")

    def _withdraw(self, correction: str) -> None:
        if made := self._latest.pop(correction, None):
            made.in_force = False

    def _open(self, line: _JournalLine, time: datetime, task: _TaskCreated) -> None:
        if task.task_id not in self._tasks:
            prompt = HookRecord(
                kind="prompt",
                session=f"{task.agent or 'agentnavi'}:{task.external_session_id or task.task_id}",
                folder="",
                time=time.timestamp(),
                id=line.event_id,
                turn=task.task_id,
                text=redact_and_trim(task.prompt or task.title, LONGEST_PROMPT),
            )
            self._tasks[task.task_id] = [prompt]
            if task.external_session_id:
                self._sessions[task.agent, task.external_session_id] = task.task_id
            self.tasks.setdefault(line.project, []).append(self._tasks[task.task_id])

    def _act(self, line: _JournalLine, time: datetime, acted: _ToolEvent) -> None:
        task = acted.task_id or self._sessions.get((acted.agent, acted.external_session_id))
        if task is None or (not acted.task_id and self._tasks[task][-1].kind == "stop"):
            return
        data = acted.data if isinstance(acted.data, dict) else {}
        kind = acted.event_type.removesuffix("_failed")
        failed, command = kind != acted.event_type, data.get("command")
        if isinstance(command, str) and command and kind in ("command", "test", "search"):
            ok = False if failed else _succeeded(data.get("response"))
            self._add(task, line, time, "tool", text=redact_and_trim(command, LONGEST_PROMPT), ok=ok)
        elif kind in _ACTIONS and not failed:
            paths = [path.replace("\\", "/") for path in acted.paths]
            self._add(task, line, time, "tool", action=_ACTIONS[kind], paths=paths)

    def _add(
        self, task: str, line: _JournalLine, time: datetime, kind: Literal["tool", "stop"], **fields: Any
    ) -> None:
        if (records := self._tasks.get(task)) is None:
            raise ValueError(f"no earlier line creates the task {task}")
        records.append(
            HookRecord(
                kind=kind,
                session=records[0].session,
                folder="",
                time=time.timestamp(),
                id=line.event_id,
                **fields,
            )
        )


def _succeeded(response: object) -> bool | None:
    match response:
        case {"exit_code": int(code)}:
            return code == 0
        case {"success": bool(success)}:
            return success
    return None


def _lines(file: Path) -> Iterator[str]:
    with file.open("rb") as stream:
        encoding = marked_encoding(stream.read(4))
    # A byte that is no UTF-8 becomes a lone surrogate, so that its line is reported and not misread.
    with file.open(
        encoding=encoding, errors="surrogateescape" if encoding == "utf-8-sig" else "replace"
    ) as lines:
        yield from lines
