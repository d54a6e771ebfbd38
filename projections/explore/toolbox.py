"""The tools that the exploring model is offered, all of them read-only."""

from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.explore import citation_line
from lodemap.domain.projects import Checkout
from lodemap.domain.questions import Intent, QuestionPart
from lodemap.domain.redaction import redact
from lodemap.domain.settings import ExploreSettings
from lodemap.projections.explore import tools
from lodemap.projections.explore.answers import answer_part
from lodemap.projections.ranking.files import rank_files
from lodemap.projections.runner import Runner
from lodemap.projections.text.index import TextIndex

_RERANKED = 15
_LINES_SHOWN = 12


class Read(Struct):
    """Read numbered lines of a file."""

    path: str
    start: int = 1
    end: int | None = None


class Grep(Struct):
    """Search the files, or those that match a glob, for a regular expression."""

    pattern: str
    glob: str = "*"


class Glob(Struct):
    """List the paths that match a pattern such as src/**/*.py."""

    pattern: str


class Definition(Struct):
    """Find where a symbol is defined."""

    name: str


class Callers(Struct):
    """Find what calls or uses a symbol."""

    name: str


class Tests(Struct):
    """Find the tests of a symbol."""

    name: str


class Search(Struct):
    """Rank the code by how well it fits a description."""

    description: str


_Call = Read | Grep | Glob | Definition | Callers | Tests | Search
_TOOLS: dict[str, type[_Call]] = {
    kind.__name__.upper(): kind for kind in (Read, Grep, Glob, Definition, Callers, Tests, Search)
}
_INTENTS: dict[type[_Call], Intent] = {Definition: "definition", Callers: "callers", Tests: "tests"}


def tool_list() -> list[dict[str, Any]]:
    listed = []
    for name, kind in _TOOLS.items():
        fields = msgspec.structs.fields(kind)
        schema = {
            "type": "object",
            "properties": {
                field.name: {"type": "string" if field.type is str else "integer"} for field in fields
            },
            "required": [field.name for field in fields if field.required],
        }
        listed.append(
            {
                "type": "function",
                "function": {"name": name, "description": kind.__doc__, "parameters": schema},
            }
        )
    return listed


def parse_call(name: str | None, arguments: object) -> _Call:
    kind = _TOOLS.get((name or "").upper())
    if kind is None:
        raise InvalidInput("There is no such tool.", f"Use one of {', '.join(_TOOLS)}.")
    try:
        fields = msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
        return msgspec.convert(fields, kind, strict=False)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InvalidInput(f"The arguments are malformed: {error}.", "Send a JSON object.") from error


def run_call(call: _Call, runner: Runner, checkout: Checkout, settings: ExploreSettings) -> str:
    """The result in words, with secrets redacted, since it goes to the endpoint."""
    corpus, root = runner.get(TextIndex).corpus(checkout.id), checkout.root.as_posix()
    match call:
        case Read():
            result = tools.read(corpus, root, call.path, call.start, call.end, settings.read_lines)
        case Grep():
            result = tools.grep(corpus, root, call.pattern, call.glob, settings.grep_hits)
        case Glob():
            result = tools.glob(corpus, root, call.pattern, settings.paths)
        case _:
            part = (
                QuestionPart(call.description, "topic")
                if isinstance(call, Search)
                else QuestionPart(call.name, _INTENTS[type(call)], call.name)
            )
            cited = answer_part(runner, checkout.id, part, settings.citations)
            result = "\n".join(map(citation_line, cited)) or "(nothing matches)"
    return redact(result, in_file=True)


def run_tool(
    runner: Runner, checkout: Checkout, settings: ExploreSettings, name: str | None, arguments: object
) -> tuple[str, bool]:
    """The result, and whether the call was well formed. The project is held only while it runs."""
    call = None
    try:
        call = parse_call(name, arguments)
        return runner.answer(partial(run_call, call, checkout=checkout, settings=settings)), True
    except (InvalidInput, NotFound) as error:
        return f"Error: {error.message} {error.hint}", call is not None


def rerank_candidates(runner: Runner, checkout: Checkout, task: str) -> dict[str, str]:
    corpus = runner.get(TextIndex).corpus(checkout.id)
    ranking = rank_files(runner, checkout.id, task, limit=_RERANKED)
    shown = {}
    for file in ranking.files if ranking.match != "none" else ():
        lines = corpus.lines(corpus.paths.number[file.path])
        best = [line[:160] for r in file.regions[:1] for line in lines[r.start - 1 : r.end][:_LINES_SHOWN]]
        shown[file.path] = "\n".join([f"{file.path} ({'; '.join(file.why)})", *best])
    return shown
