"""Selects the events that a sync sends, and splits them into pages."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import asdict, replace

from lodemap.domain.concepts import ConceptsLinked
from lodemap.domain.documents import DocumentAdded, DocumentDeleted
from lodemap.domain.events import Event, Recorded
from lodemap.domain.log import Head
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.redaction import redact, redact_values
from lodemap.domain.rules import RuleRemoved
from lodemap.domain.signals import SignalCleansed
from lodemap.domain.tokens import Caller
from lodemap.ingest.log import EventLog, Payload
from lodemap.ingest.sync.shared_state import SharedState, item_key
from lodemap.ingest.sync.wire import (
    MOST_EVENTS,
    SHARED,
    SIGNAL_EVENTS,
    TASK_EVENTS,
    Lane,
    SyncEvent,
    SyncPage,
    TextPayload,
)

PAGE_BYTES = 2 * 2**20
"""A larger event has a page to itself."""
NAMES: dict[Lane, list[str]] = {
    "memory": [kind.NAME for kind in SHARED if kind not in TASK_EVENTS],
    "tasks": [kind.NAME for kind in (*TASK_EVENTS, *SIGNAL_EVENTS)],
}

PositionedEvent = tuple[int, SyncEvent]
"""An event with its position in the sender's log."""


def outgoing(
    log: EventLog,
    project: str,
    lane: Lane,
    events: Iterable[Recorded],
    adapt: Callable[[Event], Event | None],
) -> Iterator[PositionedEvent]:
    """Yield the lane's events that may be sent. `adapt` can change or drop each one."""
    shared_state = SharedState(log, project)
    for recorded in events:
        event = _shareable(recorded.event, lane, shared_state)
        if event is None or (event := adapt(event)) is None:
            continue
        words = tuple(
            TextPayload(digest, stored.salt, content)
            for digest in event.payloads()
            if not shared_state.is_erased(event)
            and (stored := shared_state.words(digest))
            and (content := log.payload(digest)) is not None
        )
        if isinstance(event, DocumentAdded) and not words:
            continue  # An empty version would hide the others.
        event, words = _without_secrets(event, words)
        sent = recorded.envelope
        fields = event.NAME, event.VERSION, msgspec.to_builtins(event), words
        yield recorded.position, SyncEvent(sent.id, sent.time, sent.origin, sent.actor, *fields)


def _without_secrets(event: Event, words: tuple[TextPayload, ...]) -> tuple[Event, tuple[TextPayload, ...]]:
    """Words that were stored under older rules of redaction leave as a redacted copy."""
    fields = {value: name for name, value in asdict(event).items() if isinstance(value, str)}
    kept = []
    for each in words:
        field, content = fields.get(each.digest), each.content
        if field in ("note", "card", "content", "wording"):
            given = msgspec.json.decode(content)
            content = content if (shown := redact_values(given)) == given else msgspec.json.encode(shown)
        elif field and field != "anchor":
            content = redact(
                content.decode(errors="replace"), in_file=isinstance(event, DocumentAdded)
            ).encode()
        if field is None or content == each.content:
            kept.append(each)
        elif field != "detail":  # A command is erased by its digest alone, which a copy would not share.
            kept.append(TextPayload(Payload.salted(content, each.salt).digest, each.salt, content))
            event = replace(event, **{field: kept[-1].digest})
    return event, tuple(kept)


def _shareable(event: Event, lane: Lane, shared_state: SharedState) -> Event | None:
    item = item_key(event)
    if isinstance(event, TASK_EVENTS):
        return None if item in shared_state.forgotten else event
    quotes_a_task = (
        isinstance(event, SIGNAL_EVENTS) and bool(event.payloads()) and item in shared_state.proposed
    )
    if quotes_a_task != (lane == "tasks"):
        return None
    if isinstance(event, RuleRemoved) and item not in shared_state.rules:
        return None
    if isinstance(event, PayloadsErased):
        # The digest of a file's text would confirm a guess at it.
        own = event.is_forgetting and tuple(d for d in event.digests if d in shared_state.index.naming)
        return replace(event, digests=own) if own else None
    return Forgotten(event.tasks, event.documents, event.signals) if isinstance(event, Forgotten) else event


def pages(placed: Iterable[PositionedEvent]) -> Iterator[list[PositionedEvent]]:
    page: list[PositionedEvent] = []
    size = 0
    for each in placed:
        own = each[1].size
        if page and (len(page) == MOST_EVENTS or size + own > PAGE_BYTES):
            yield page
            page, size = [], 0
        page.append(each)
        size += own
    if page:
        yield page


def wiped_until(log: EventLog, project: str) -> int:
    """Where the last `forget --all` ends. It clears one home, and is not to clear the team's server."""
    end = 0
    for recorded in log.read(project=project, names=[Forgotten.NAME]):
        if isinstance(recorded.event, Forgotten) and recorded.event.everything:
            end = recorded.position
    for recorded in log.read(after=end, project=project) if end else ():
        if recorded.position > end + 1 or not isinstance(
            recorded.event, DocumentDeleted | SignalCleansed | RuleRemoved | PayloadsErased
        ):
            break
        end = recorded.position
    return end


def page_after(
    log: EventLog, project: str, caller: Caller, lane: Lane, after: int, seen: str, end: int | None
) -> SyncPage:
    """What a server offers a caller who last saw the head `seen`, up to the position `end`."""
    head = log.head(project)
    if end is not None and end < head.position:
        last = max((each.position for each in log.read(until=end, project=project)), default=0)
        head = Head(last, log.hash_at(last) or "")
    mark = f"{head.position}:{head.hash}"
    position, _, chained = seen.partition(":")
    if seen and log.hash_at(int(position)) != chained:
        return SyncPage([], 0, True, mark, restarted=True)

    def visible(event: Event) -> Event | None:
        return None if isinstance(event, ConceptsLinked) and not caller.may(event.other) else event

    events = log.read(after=after, until=head.position, project=project, names=NAMES[lane])
    paged = pages(outgoing(log, project, lane, events, visible))
    page, more = next(paged, []), next(paged, None) is not None
    return SyncPage([each for _, each in page], page[-1][0] if more else head.position, more, mark)
