"""What a hook tells an agent: an overview when a session starts, and context with each prompt."""

from collections import Counter

from msgspec import structs

from lodemap.cli.operations.context import draft_answer
from lodemap.cli.operations.sections import task_section
from lodemap.cli.request import Request
from lodemap.cli.settings import read_settings
from lodemap.domain.fence import fenced
from lodemap.domain.files import Role
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import OVERVIEW
from lodemap.domain.tokens import count_tokens
from lodemap.ingest.tasks.records import Record
from lodemap.projections.ranking.atlas import load_atlas
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import load_subjects, summarise

_SOURCE = "this repository's map and past tasks"
_OPENING = "Where this request probably starts:"
_BEHIND = "Where this request probably starts (the map is behind the latest edits):"
_MAPPING = "Lodemap is mapping this project in the background."
_TOOLS = (
    "Its tools: context (where to start), impact (what a change reaches), history (what was done before)."
)


def brief(request: Request, asked: Record, *, behind: bool = False) -> Record | None:
    """A record of kind `given`, for the hook to spool once it has passed the text on."""
    request.take_in(settling=asked.kind == "prompt" and not behind)
    checkout = request.app.hooked_checkout(asked.folder)
    return brief_in(request, checkout, asked, behind=behind) if checkout else None


def brief_in(request: Request, checkout: Checkout, asked: Record, *, behind: bool = False) -> Record | None:
    settings = read_settings(request.app.home).hooks
    if not settings.inject:
        return None
    blank = Record(kind="given", session=asked.session, folder=asked.folder)
    if asked.kind == "prompt" and not behind:
        request.app.scan(checkout, request.reporter)

    def query(runner: Runner) -> Record | None:
        known = runner.get(Tasks).given(asked.session)
        if asked.kind != "prompt":
            text = "" if OVERVIEW in known else _overview(runner, checkout, settings.budget)
            given = structs.replace(blank, text=text, keys=[OVERVIEW])
        elif behind and not runner.get(Tables).state(checkout.id).revision:
            given = structs.replace(blank, text=f"{_MAPPING} {_TOOLS}")
        else:
            opening = _BEHIND if behind else _OPENING
            budget = settings.budget - count_tokens(fenced(opening, _SOURCE)) - 1
            draft = draft_answer(runner, checkout, asked.text, budget=budget, session=asked.session)
            if not checkout.id:
                # A server with no scan has no files to point to, but it has the team's documents.
                draft = structs.replace(draft, match="good", opening="")
            if draft.match != "good" or not (draft := draft.without(known)).text:
                return None
            paths = [file.path for file in draft.shown]
            given = structs.replace(blank, text=f"{opening}\n{draft.text}", paths=paths, keys=draft.keys)
        return structs.replace(given, text=fenced(given.text, _SOURCE)) if given.text else None

    return request.app.runner(checkout.project, request.reporter).answer(query, first_use=True)


def warm(request: Request) -> None:
    """Scan and load now all that the first prompt will need."""
    if checkout := request.app.hooked_checkout(str(request.folder)):
        request.app.scan(checkout, request.reporter)
        runner = request.app.runner(checkout.project, request.reporter)
        runner.answer(lambda _: load_atlas(runner, checkout.id), first_use=True)
        runner.answer(lambda _: load_subjects(runner.get(Tasks)), first_use=True)


def _overview(runner: Runner, checkout: Checkout, budget: int) -> str:
    files, tasks = runner.get(Tables).files(checkout.id).values(), runner.get(Tasks)
    sources = sorted((entry.path, entry.language) for entry in files if entry.role is Role.SOURCE)
    if not files and not checkout.on_disk:
        return ""
    lines = [f"Lodemap knows {checkout.name}: {len(files):,} files." if files else _MAPPING]
    for title, names in (
        ("Languages", [language for _, language in sources if language]),
        ("Most source is in", ["/".join(path.split("/")[:-1][:2]) for path, _ in sources if "/" in path]),
    ):
        if names:
            lines.append(f"{title}: {', '.join(name for name, _ in Counter(names).most_common(4))}.")
    recent = [summarise(tasks, task) for task in [t for t in tasks.newest_first() if t.modified][:3]]
    lines.append(
        task_section("Recent tasks:", [structs.replace(t, summary="") for t in recent]).fitted(budget).text
    )
    return "\n".join(filter(None, [*lines, _TOOLS]))
