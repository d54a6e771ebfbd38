"""The wire format of sync, and its validation. It omits project ids, which differ by log."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.anchors import Anchor
from lodemap.domain.catalog import UPGRADE_HINT, decode_event
from lodemap.domain.concepts import ConceptDecided, ConceptsLinked, Decision, DecisionUndone
from lodemap.domain.documents import DocumentAdded, DocumentDeleted, DocumentHeader
from lodemap.domain.errors import LogTooNew
from lodemap.domain.events import Envelope, Event
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.rules import RuleAdded, RuleRemoved, RuleWording
from lodemap.domain.signals import Change, Days, Note, Strength, TypeName
from lodemap.domain.tasks import ChangesReverted, TaskActed, TaskClosed, TaskStarted
from lodemap.ingest.payloads import SALT_BYTES, Payload

Lane = Literal["memory", "tasks"]
"""Each has its own cursors, so that tasks can be chosen on one day and not on the next."""

TASK_EVENTS: tuple[type[Event], ...] = (TaskStarted, TaskActed, TaskClosed, ChangesReverted)
SIGNAL_EVENTS: tuple[type[Event], ...] = get_args(Change)
SHARED: tuple[type[Event], ...] = (
    *SIGNAL_EVENTS,
    *TASK_EVENTS,
    ConceptDecided,
    ConceptsLinked,
    DecisionUndone,
    DocumentAdded,
    DocumentDeleted,
    RuleAdded,
    RuleRemoved,
    Forgotten,
    PayloadsErased,
)
MOST_EVENTS = 500
"""In a page."""

_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
Id = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Digest = Annotated[str, Meta(min_length=64, max_length=64, pattern="^[0-9a-f]{64}$")]
_FIELDS: dict[str, Any] = {
    "type": TypeName,
    "strength": Strength,
    "decay": Days,
    "digests": list[Digest],
    **dict.fromkeys(("signal", "rule", "replaces", "document", "decision", "task", "checkout"), Id),
    "session": Annotated[str, Meta(max_length=2000)],
    "other": Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")],
}
_CONTENTS: dict[str, Any] = {
    "note": Note,
    "anchor": Anchor,
    "card": DocumentHeader,
    "content": Decision,
    "wording": RuleWording,
}


class TextPayload(Struct, frozen=True):
    """A payload of people's text. It is not compressed, so its size is what the limit on a request sees."""

    digest: Digest
    salt: bytes
    content: bytes


class SyncEvent(Struct, frozen=True):
    id: Id
    time: datetime
    origin: Id
    actor: str
    """A server puts the token's actor in its place."""
    name: Id
    version: Annotated[int, Meta(ge=1, le=1000)]
    event: dict[str, Any]
    words: tuple[TextPayload, ...] = ()
    """The payloads that it names, but for those that were erased."""

    @property
    def size(self) -> int:
        return len(msgspec.json.encode(self))


class SyncPage(Struct):
    events: list[SyncEvent]
    after: int
    """Where the next page starts."""
    more: bool
    head: str
    """`position:hash` of the project's last event. The next pull sends it back as `seen`."""
    restarted: bool = False
    """The log does not hold `seen`, as after a restore. Every cursor is void, and the page is empty."""


class RefusedEvent(Struct, frozen=True):
    id: str
    reason: str


class PushResult(Struct):
    added: int = 0
    refused: list[RefusedEvent] = []
    head: str = ""


def decode_sync_event(shared: SyncEvent, project: str) -> tuple[Envelope, list[Payload]]:
    """Decode and validate a received event. Raises `ValueError` if it is malformed or not synced."""
    try:
        event = decode_event(shared.name, shared.version, msgspec.json.encode(shared.event))
    except LogTooNew:
        unknown = f"This Lodemap does not know the event {shared.name}, version {shared.version}."
        raise LogTooNew(unknown, UPGRADE_HINT) from None
    if not isinstance(event, SHARED):
        raise ValueError(f"{shared.name} is not a kind of event that is shared")
    fields = msgspec.structs.asdict(event)
    for name, value in (*fields.items(), ("time", shared.time)):
        if isinstance(value, datetime) and not (value.tzinfo and _EARLIEST < value < _LATEST):
            raise ValueError(f"its `{name}` has no zone, or is out of range")
        if name in _FIELDS and value:
            msgspec.convert(value, _FIELDS[name])
    named = msgspec.convert(event.payloads(), list[Digest])
    if len(set(named)) < len(named):
        raise ValueError("it names a payload twice")
    paths, payloads = list(event.paths if isinstance(event, TaskActed | ChangesReverted) else ()), []
    for words in shared.words:
        payload = Payload.salted(words.content, words.salt)
        if payload.digest != words.digest or len(words.salt) != SALT_BYTES or words.digest not in named:
            raise ValueError("a payload does not match its digest, has no salt, or is not the event's")
        text = words.content.decode()
        for name, kind in _CONTENTS.items():
            if fields.get(name) == words.digest:
                paths += _paths_in(msgspec.json.decode(text, type=kind))
        payloads.append(payload)
    if any(path.startswith("/") or ".." in path.split("/") or "\0" in path for path in paths):
        raise ValueError("it names a path outside the project")
    return Envelope(shared.id, shared.time, project, shared.origin, shared.actor, event), payloads


def _paths_in(content: object) -> list[str]:
    match content:
        case Anchor():
            return [content.path]
        case DocumentHeader():
            return [content.name, *content.described, *content.beside]
    return []
