"""The append-only log: chained events and the payloads that they name."""

from lodemap.ingest.log.event_log import EventLog
from lodemap.ingest.log.store import AppendCondition, Conflict
from lodemap.ingest.log.verify import Problem, Verification
from lodemap.ingest.payloads import Payload

__all__ = ["AppendCondition", "Conflict", "EventLog", "Payload", "Problem", "Verification"]
