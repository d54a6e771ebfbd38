"""Appends people's decisions about concepts."""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec

from lodemap.domain.concepts import ConceptDecided, ConceptsLinked, Decision, RecordedDecision
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload


def record_decisions(
    log: EventLog, project: str, actor: str, at: datetime, decisions: Sequence[Decision], other: str = ""
) -> list[RecordedDecision]:
    """They apply in order, from `at`. With an `other` project, each links a concept here to one there."""
    made = [
        RecordedDecision(uuid.uuid4().hex[:12], at + timedelta(microseconds=n), d)
        for n, d in enumerate(decisions)
    ]
    payloads = [Payload.salted(msgspec.json.encode(each)) for each in decisions]
    events = [
        ConceptsLinked(each.id, each.at, payload.digest, other)
        if other
        else ConceptDecided(each.id, each.at, payload.digest)
        for each, payload in zip(made, payloads, strict=True)
    ]
    log.record(project, events, payloads, actor)
    return made
