"""Takes the spool into the log exactly once, and decides which task each record belongs to."""

import json
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from lodemap.domain.paths import native, storable
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import ContextGiven, HookTried, SessionCompacted, TaskClosed, TaskResult
from lodemap.ingest.hooks.exclusion import Exclusion
from lodemap.ingest.hooks.spool import DRAFT, HELD, RECORD, REJECTED, Spool
from lodemap.ingest.log import EventLog
from lodemap.ingest.tasks.records import EventBatch, HookRecord, derived_id

SILENT_SECONDS = 6 * 3600
"""An open task that nothing was heard of for this long was interrupted."""
_REMEMBERED_SECONDS = 4 * SILENT_SECONDS
_BATCH = 500

CheckoutLocator = Callable[[str], Checkout | None]
"""The checkout around a folder, or None where nothing is to be recorded."""


class SessionTask(Struct):
    """A session's latest task. What a background subagent does after the stop still belongs to it."""

    task: str
    project: str
    checkout: str
    root: str
    started: float
    """The sort key of the record that opened it."""
    heard: float
    process: int = 0
    is_open: bool = True


class Intake:
    """Moves spooled records into the log. It needs the home's lock, and is thread-safe."""

    def __init__(
        self,
        log: EventLog,
        home: Path,
        locate: CheckoutLocator,
        exclusion: Callable[[], Exclusion] = Exclusion,
    ) -> None:
        self._log = log
        self._locate = locate
        self._exclusion = exclusion
        self._spool = Spool(str(home))
        self._file = Path(self._spool.folder, "sessions.json")
        self._lock = threading.Lock()
        self._sessions: dict[str, SessionTask] | None = None
        self._stopped: list[SessionTask] = []

    def take_stopped(self) -> dict[str, set[str]]:
        """By checkout, the tasks that have stopped since the last call, for one caller to rescan after."""
        stopped: dict[str, set[str]] = {}
        with self._lock:
            for each in self._stopped:
                stopped.setdefault(each.checkout, set()).add(each.task)
            self._stopped = []
        return stopped

    def abandon(self, tasks: Collection[str]) -> None:
        """Detach tasks from their sessions, whose next records then open new tasks."""
        with self._lock:
            sessions = self._sessions or self._load()
            self._sessions = {name: each for name, each in sessions.items() if each.task not in tasks}
            self._stopped = [each for each in self._stopped if each.task not in tasks]
            if self._sessions != sessions:
                self._save(self._sessions)

    def drain(self) -> int:
        """Take in the whole spool, and return the number of new events.

        It appends, saves the sessions, and only then deletes: after a crash, each step can be done again.
        """
        with self._lock:
            # If anything fails, the sessions are read again as they were saved.
            sessions, self._sessions = self._sessions or self._load(), None
            # Before the listing, so that the last words of a session that has died are in it.
            dead = {name: each.task for name, each in sessions.items() if _has_ended(each.process)}
            added = 0
            waiting = iter(self._spool.files(RECORD))
            # Each batch saves all sessions, so it grows with them.
            while files := list(islice(waiting, max(_BATCH, len(sessions)))):
                batch = EventBatch(self._log, exclusion=self._exclusion())
                for file in files:
                    try:
                        self._take(_read(file), sessions, batch)
                    except (ValueError, RecursionError, msgspec.ValidationError, PermissionError):
                        # One bad record must not stand in the way of every query.
                        os.replace(file, file + REJECTED)
                added += batch.append()
                self._save(sessions)
                for file in files:
                    Path(file).unlink(missing_ok=True)
            added += self._expire(sessions, dead)
            self._sessions = sessions
            return added

    def _take(self, record: HookRecord, sessions: dict[str, SessionTask], batch: EventBatch) -> None:
        kind, current = record.kind, sessions.get(record.session)
        if current and self._is_repeat(record, current):
            return None
        if kind == "trial":
            return batch.add(record.id, "", record, HookTried(record.session))
        opens = (kind == "prompt" and not (current and current.task == record.task)) or (
            kind == "tool" and not current
        )
        if current and current.is_open and (opens or kind in ("start", "end")):
            # A client says nothing when the user stops it and types another prompt.
            _close(current, "cancelled" if opens else "interrupted", record, batch)
        if opens:
            current = self._open(record, sessions, batch)
        if kind in ("start", "compact", "given"):
            self._note(record, current, batch)
        if current is None:
            return None
        current.heard = record.time
        if kind == "tool":
            batch.add_tool(current.project, current.task, Path(native(current.root)), record)
        elif kind == "stop":
            _close(current, record.result, record, batch)
            self._stopped.append(current)
        return None

    def _is_repeat(self, record: HookRecord, current: SessionTask) -> bool:
        """Whether a crash left it in the spool after it was taken in. It must not end a later task."""
        if record.sort_key >= current.started:
            return False
        if record.kind in ("prompt", "stop"):
            key = record.task if record.kind == "prompt" else f"{record.id} closed"
            return self._log.store.holds_event(derived_id(key))
        return record.kind in ("start", "end")

    def _open(
        self, record: HookRecord, sessions: dict[str, SessionTask], batch: EventBatch
    ) -> SessionTask | None:
        sessions.pop(record.session, None)
        checkout = self._locate(record.folder)
        if checkout is None:
            return None
        batch.add_start(checkout.project, checkout.id, record)
        root = storable(str(checkout.root))
        current = SessionTask(
            record.task, checkout.project, checkout.id, root, record.sort_key, record.time, record.process
        )
        sessions[record.session] = current
        return current

    def _note(self, record: HookRecord, current: SessionTask | None, batch: EventBatch) -> None:
        checkout = self._locate(record.folder)
        if checkout and record.kind == "compact":
            batch.add(record.id, checkout.project, record, SessionCompacted(record.session))
        elif checkout and record.kind == "given":
            task = current.task if current and current.is_open else ""
            given = ContextGiven(
                record.session, batch.text(record.text), task, (*record.paths,), (*record.keys,)
            )
            batch.add(record.id, checkout.project, record, given)

    def _expire(self, sessions: dict[str, SessionTask], dead: dict[str, str]) -> int:
        now, batch, changed = time.time(), EventBatch(self._log), False
        for name, current in list(sessions.items()):
            died, silence = dead.get(name) == current.task, now - current.heard
            if current.is_open and (died or silence > SILENT_SECONDS):
                last = HookRecord(kind="end", session=name, folder="", time=current.heard, id=current.task)
                _close(current, "interrupted", last, batch)
                changed = True
            if died or silence > _REMEMBERED_SECONDS:
                del sessions[name]
                changed = True
        added = batch.append()
        if changed:
            self._save(sessions)
            for leftover in self._spool.files(DRAFT) + self._spool.files(HELD):
                with suppress(OSError):
                    if now - os.stat(leftover).st_mtime > SILENT_SECONDS:
                        os.unlink(leftover)
        return added

    def _load(self) -> dict[str, SessionTask]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, SessionTask])
        except (FileNotFoundError, msgspec.DecodeError):
            return {}

    def _save(self, sessions: dict[str, SessionTask]) -> None:
        draft = self._file.with_suffix(DRAFT)
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(msgspec.json.encode(sessions))
        draft.replace(self._file)


def _read(file: str) -> HookRecord:
    # Not msgspec's parser, which refuses the lone surrogates that stand for a name that is not UTF-8.
    record = msgspec.convert(json.loads(Path(file).read_bytes()), HookRecord)
    # What could not be stored must fail here, and not with its whole batch.
    "".join([record.session, record.agent, *record.keys]).encode()
    os.fsencode("".join([record.folder, *record.paths]))
    record.id = os.path.basename(file)
    return record


def _close(current: SessionTask, result: TaskResult, record: HookRecord, batch: EventBatch) -> None:
    summary = batch.summary(record, Path(native(current.root)))
    batch.add(f"{record.id} closed", current.project, record, TaskClosed(current.task, result, summary))
    current.is_open = False


def _has_ended(process: int) -> bool:
    import psutil  # Few tasks get this far.

    return 0 < process < 2**31 and not psutil.pid_exists(process)
