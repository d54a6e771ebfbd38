"""Converts hook records, each one thing that an agent's client reported, into events."""

import hashlib
import os
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.events import Envelope, Event
from lodemap.domain.paths import storable
from lodemap.domain.rule_wording import rules_in
from lodemap.domain.rules import RuleProposed
from lodemap.domain.tasks import TaskActed, TaskAction, TaskResult, TaskStarted
from lodemap.ingest.git import Git
from lodemap.ingest.hooks.exclusion import Exclusion
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.ingest.shell.effects import Effects, effects_of
from lodemap.ingest.windows_paths import usual_path

_MOST_PATHS = 200


class HookRecord(Struct, kw_only=True):
    """The spool's format: a later release must still read it. Its text is already redacted."""

    kind: Literal["start", "compact", "prompt", "tool", "given", "stop", "end", "trial"]
    session: str
    folder: str
    time: Annotated[float, Meta(ge=0, le=2**37)] = 0
    order: Annotated[float, Meta(ge=0, le=2**37)] = 0
    """Set only if the clock had been put back: a time after that of every earlier record."""
    id: str = ""
    turn: str = ""
    agent: str = ""
    text: str = ""
    process: int = 0
    action: TaskAction = "ran"
    paths: list[str] = []
    keys: list[str] = []
    ok: bool | None = None
    verdict: bool | None = None
    result: TaskResult = "completed"

    @property
    def client(self) -> str:
        return self.session.partition(":")[0]

    @property
    def sort_key(self) -> float:
        return self.order or self.time

    @property
    def task(self) -> str:
        """The id of the task that it would open: the same from a hook and from a transcript."""
        return derived_id(self.session, self.turn or self.id)[:12]


class EventBatch:
    """Events with ids that derive from their records, so that appending them twice adds nothing."""

    def __init__(self, log: EventLog, actor: str = "", exclusion: Exclusion | None = None) -> None:
        """Without an actor, each event names its record's client."""
        self._log = log
        self._actor = actor
        self._exclusion = exclusion or Exclusion()
        self._envelopes: list[Envelope] = []
        self._payloads: list[Payload] = []

    def text(self, text: str) -> str:
        """Add text as a salted payload, and return its digest; "" for empty text."""
        if not text:
            return ""
        self._payloads.append(Payload.salted(text.encode(errors="replace")))
        return self._payloads[-1].digest

    def add(self, key: str, project: str, record: HookRecord, event: Event) -> None:
        time = datetime.fromtimestamp(record.time, UTC)
        self._envelopes.append(
            Envelope(derived_id(key), time, project, self._log.origin, self._actor or record.client, event)
        )

    def add_start(self, project: str, checkout: str, record: HookRecord) -> None:
        prompt = self.text(record.text) if record.kind == "prompt" else ""
        started = TaskStarted(record.task, checkout, prompt, record.session, record.order)
        self.add(record.task, project, record, started)
        # A task that the log holds may have been forgotten, and its transcript must not bring a rule back.
        if (rules := rules_in(record.text) if prompt else []) and not self._holds(record.task):
            for number, wording in enumerate(rules):
                rule = derived_id(record.task, "rule", str(number))[:12]
                at = datetime.fromtimestamp(record.sort_key, UTC) + timedelta(microseconds=number)
                words = self.text(msgspec.json.encode(wording).decode())
                self.add(rule, project, record, RuleProposed(rule, at, words, record.task))

    def _holds(self, key: str) -> bool:
        return self._log.store.holds_event(derived_id(key))

    def summary(self, record: HookRecord, root: Path) -> str:
        """The digest of a closing message, or "" if there is none or it names an excluded path."""
        is_kept = record.kind == "stop" and not self._exclusion.within(root).is_named_in(record.text)
        return self.text(record.text) if is_kept else ""

    def add_tool(self, project: str, task: str, root: Path, record: HookRecord) -> None:
        exclusion = self._exclusion
        steps = steps_of(record, effects_of, os.path.isfile, os.path.lexists)
        is_hidden = exclusion.hides_command(record.text, record.folder) or any(
            exclusion.covers(path) for _, paths, _, _ in steps for path in paths
        )
        for action, paths, detail, ok in steps:
            inside = project_paths(root, (path for path in paths if not exclusion.covers(path)))
            if inside or (detail and not is_hidden):
                event = TaskActed(
                    task, action, inside, "" if is_hidden else self.text(detail), ok, record.agent
                )
                self.add(f"{record.id} {action}", project, record, event)

    def append(self) -> int:
        """Store it all, and return how many events were new."""
        return len(self._log.append(self._envelopes, self._payloads)) if self._envelopes else 0


def steps_of(
    record: HookRecord,
    read_command: Callable[[str, str], Effects],
    is_file: Callable[[str], bool],
    remains: Callable[[str], bool],
) -> list[tuple[TaskAction, list[str], str, bool | None]]:
    """A tool call's actions, each with its absolute paths, its command or pattern, and its outcome."""
    named = [os.path.join(record.folder, usual_path(path)) for path in record.paths]
    if record.action != "ran":
        return [(record.action, named, record.text, None)]
    effects, ok = read_command(record.text, record.folder), record.ok
    if effects.action == "tested" and (record.verdict is not None or effects.hides_status):
        ok = record.verdict
    gone = [path for path in effects.removed if not remains(path) and is_literal(path)]
    return [
        (effects.action, [], record.text, ok),
        ("read", [*filter(is_file, effects.read)], "", None),
        ("modified", [*named, *filter(is_file, effects.modified), *gone], "", None),
    ]


def derived_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def project_paths(root: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """Make paths relative to the checkout or its other worktrees, and drop those outside."""
    own = Git.of(root)
    found: dict[str, None] = {}
    for path in list(paths)[:_MOST_PATHS]:
        folder, name = os.path.split(os.path.normpath(path.replace("\0", "")))
        place = Path(os.path.realpath(folder), name)
        if os.name == "nt" and not place.is_symlink():
            place = Path(os.path.realpath(place))  # For the letter case of its name.
        for top in place.parents:
            if top == root or (own and (git := Git.of(top)) and git.shared == own.shared):
                if ".git" not in (inside := place.relative_to(top)).parts:
                    found[storable(inside.as_posix())] = None
                break
    return tuple(found)


def is_literal(path: str) -> bool:
    """Whether it can be the name of a file that is gone, and not of a folder, a pattern or a variable."""
    return bool(os.path.splitext(path)[1]) and not any(sign in path for sign in "*?$`{…")
