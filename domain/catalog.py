"""Every kind of event by its stored name, and how a stored event becomes today's."""

from typing import Any

import msgspec

from lodemap.domain import (
    commits,
    concepts,
    documents,
    explore,
    payloads,
    projects,
    rules,
    savings,
    scans,
    scip,
    signals,
    tasks,
    tokens,
)
from lodemap.domain.errors import LogTooNew
from lodemap.domain.events import Event

EVENTS: dict[str, type[Event]] = {
    kind.NAME: kind
    for subject in (
        commits,
        concepts,
        documents,
        explore,
        payloads,
        projects,
        rules,
        savings,
        scans,
        scip,
        signals,
        tasks,
        tokens,
    )
    for kind in vars(subject).values()
    if isinstance(kind, type) and issubclass(kind, Event) and hasattr(kind, "NAME")
}

UPGRADE_HINT = "Upgrade Lodemap. The log was left as it is."


def event_class(name: str, version: int) -> type[Event]:
    """The class that reads an event stored under this name and version."""
    kind = EVENTS.get(name)
    if kind is None or version > kind.VERSION:
        raise LogTooNew(
            f"The log holds an event that this Lodemap does not know: {name}, version {version}.",
            UPGRADE_HINT,
        )
    return kind


def decode_event(name: str, version: int, stored: bytes | msgspec.Raw) -> Event:
    """An event from its stored JSON, upcast one version at a time."""
    kind = event_class(name, version)
    if version == kind.VERSION:
        return msgspec.json.decode(stored, type=kind)
    fields = msgspec.json.decode(stored, type=dict[str, Any])
    for old in range(version, kind.VERSION):
        fields = kind.upcast(old, fields)
    return msgspec.convert(fields, kind)
