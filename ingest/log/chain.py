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


class Row(Struct, frozen=True):
    """An event as it is stored."""

    position: int
    topic: str
    state: bytes


class _Body(Struct, frozen=True):
    id: str
    time: datetime
    project: str
    origin: str
    actor: str
    event: msgspec.Raw


_bodies = msgspec.json.Decoder(_Body)


def _link(previous: str, position: int, topic: str, body: bytes) -> str:
    return hashlib.sha256(f"{previous}\n{position}\n{topic}\n".encode() + body).hexdigest()


def seal(envelope: Envelope, position: int, previous: str) -> Row:
    topic = f"{envelope.event.NAME}@{envelope.event.VERSION}"
    return _sealed(topic, msgspec.json.encode(envelope), position, previous)


def relink(row: Row, position: int, previous: str) -> Row:
    """The same event, byte for byte, at a place in another chain."""
    return _sealed(row.topic, body_of(row), position, previous)


def _sealed(topic: str, body: bytes, position: int, previous: str) -> Row:
    return Row(position, topic, _link(previous, position, topic, body).encode() + body)


def body_of(row: Row) -> bytes:
    return row.state[_HASH_LENGTH:]


def hash_of(row: Row) -> str:
    return row.state[:_HASH_LENGTH].decode("ascii", "replace")


def follows(row: Row, previous: str) -> bool:
    """Whether the row is exactly what was appended after the event with that hash."""
    return hash_of(row) == _link(previous, row.position, row.topic, row.state[_HASH_LENGTH:])


def split_topic(topic: str) -> tuple[str, int]:
    name, _, version = topic.partition("@")
    if not version.isdecimal():
        raise LogDamaged(f"The log holds a malformed event name: {topic!r}.", DAMAGE_HINT)
    return name, int(version)


def unseal(row: Row) -> Recorded:
    try:
        body = _bodies.decode(row.state[_HASH_LENGTH:])
        event = decode_event(*split_topic(row.topic), body.event)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise LogDamaged(f"Event {row.position} cannot be read: {error}.", DAMAGE_HINT) from error
    envelope = Envelope(body.id, body.time, body.project, body.origin, body.actor, event)
    return Recorded(row.position, hash_of(row), envelope)
