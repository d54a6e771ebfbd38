"""Records an exploration, with what it cost."""

from collections.abc import Sequence

from lodemap.cli.request import Request
from lodemap.domain.explore import Citation, Explored, Provider, Usage
from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.ingest.payloads import Payload

_LONGEST_KEPT = 4000


def record_exploration(
    request: Request,
    checkout: Checkout,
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
    if request.as_of or (request.caller and not request.caller.may(checkout.project, "writer")):
        return  # It would shape later answers, which is not for a reader to do.
    request.app.log.record(checkout.project, [event], [asked], request.actor)
