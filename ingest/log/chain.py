"""The stored form of an event, and the hash that links it to the one before.

The topic is `name@version`. The state is the hash in hexadecimal, followed by the envelope as JSON.
"""

import hashlib
from datetime import datetime

import msgspec
from msgspec import Struct

from lodemap.domain.catalog import decode_event
from lodemap.domain.errors import LogDamaged
from lodemap.domain.events import Envelope, Recorded

_HASH_LENGTH = 64
DAMAGE_HINT = "`lodemap log verify` shows how far the damage goes, and `lodemap log recover` mends it."


class EventRow(Struct, frozen=True):
    """An event as it is stored."""

    position: int
    topic: str
    state: bytes


class _StoredEnvelope(Struct, frozen=True):
    id: str
    time: datetime
    project: str
    origin: str
    actor: str
    event: msgspec.Raw


_bodies = msgspec.json.Decoder(_StoredEnvelope)


def _link(previous: str, position: int, topic: str, body: bytes) -> str:
    return hashlib.sha256(f"{previous}\n{position}\n{topic}\n".encode() + body).hexdigest()


def encode_row(envelope: Envelope, position: int, previous: str) -> EventRow:
    topic = f"{envelope.event.NAME}@{envelope.event.VERSION}"
    return _linked_row(topic, msgspec.json.encode(envelope), position, previous)


def relink(row: EventRow, position: int, previous: str) -> EventRow:
    """Hash the same stored bytes for a position in another chain."""
    return _linked_row(row.topic, body_of(row), position, previous)


def _linked_row(topic: str, body: bytes, position: int, previous: str) -> EventRow:
    return EventRow(position, topic, _link(previous, position, topic, body).encode() + body)


def body_of(row: EventRow) -> bytes:
    return row.state[_HASH_LENGTH:]


def hash_of(row: EventRow) -> str:
    return row.state[:_HASH_LENGTH].decode("ascii", "replace")


def follows(row: EventRow, previous: str) -> bool:
    """Whether the row is exactly what was appended after the event with that hash."""
    return hash_of(row) == _link(previous, row.position, row.topic, row.state[_HASH_LENGTH:])


def split_topic(topic: str) -> tuple[str, int]:
    name, _, version = topic.partition("@")
    if not version.isdecimal() or int(version) < 1:
        raise LogDamaged(f"The log holds a malformed event name: {topic!r}.", DAMAGE_HINT)
    return name, int(version)


def decode_row(row: EventRow) -> Recorded:
    try:
        body = _bodies.decode(row.state[_HASH_LENGTH:])
        event = decode_event(*split_topic(row.topic), body.event)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise LogDamaged(f"Event {row.position} cannot be read: {error}.", DAMAGE_HINT) from error
    envelope = Envelope(body.id, body.time, body.project, body.origin, body.actor, event)
    return Recorded(row.position, hash_of(row), envelope)
