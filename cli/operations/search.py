"""Look something up by name or by words."""

from lodemap.cli.arguments import checked_text
from lodemap.cli.request import Request
from lodemap.domain.facts import Symbol
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import Checkout
from lodemap.projections import redacted
from lodemap.projections import search as searching
from lodemap.projections.named_parts import named_parts
from lodemap.projections.runner import Runner


def search(request: Request, text: str, limit: int = 20) -> searching.SearchAnswer:
    text = checked_text(text, "lodemap query bulk_update")

    def query(runner: Runner, checkout: Checkout) -> searching.SearchAnswer:
        named = [_found(runner, *each) for each in named_parts(runner, checkout.id, text)]
        if named:
            return searching.SearchAnswer(named[:limit])
        return searching.search(runner, checkout.id, text, limit)

    return request.ask(query)


def _found(runner: Runner, entry: FileEntry, part: Symbol) -> searching.SearchResult:
    lines = (redacted.file_text(runner, entry) or "").split("\n")
    first = "".join(lines[part.start - 1 : part.start]).strip()[:160]
    return searching.SearchResult(entry.path, part.start, part.end, part.kind, part.name, first)
