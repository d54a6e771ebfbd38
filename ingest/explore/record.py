"""Records an exploration, with what it cost."""

from collections.abc import Sequence

from lodemap.domain.explore import Citation, Explored, Provider, Usage
from lodemap.domain.redaction import redact_and_trim
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload

_LONGEST_KEPT = 4000


def record_exploration(
    log: EventLog,
    project: str,
    actor: str,
    question: str,
    source: Provider,
    citations: Sequence[Citation],
    model: str,
    usage: Usage,
    *,
    fell_back: bool,
) -> None:
    asked = Payload.salted(redact_and_trim(question, _LONGEST_KEPT).encode())
    cited = tuple((each.path, each.start, each.end) for each in citations)
    event = Explored(
        asked.digest, source, cited, model, usage.prompt_tokens, usage.completion_tokens, fell_back
    )
    log.record(project, [event], [asked], actor)
