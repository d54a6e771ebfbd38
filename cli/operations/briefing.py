"""What a hook tells an agent: an overview when a session starts, and context with each prompt."""

from collections import Counter
from itertools import islice

from msgspec import structs

from lodemap.cli.operations.context import draft_answer, may_tell
from lodemap.cli.operations.sections import task_section
from lodemap.cli.request import Request
from lodemap.cli.settings import read_settings
from lodemap.domain.fence import fenced
from lodemap.domain.files import Role
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import OVERVIEW
from lodemap.domain.token_count import count_tokens
from lodemap.ingest.projects import NotAProject
from lodemap.ingest.tasks.records import Record, derived_id
from lodemap.projections.ranking.index import load_ranking_index
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import load_topics, summarise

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
    refusals: list[NotAProject] = []
    if checkout := request.app.hooked_checkout(asked.folder, refusals.append):
        return brief_in(
            request, checkout, asked, request.app.exclusion().within(checkout.root), behind=behind
        )
    return _say_once(request, asked, refusals[0]) if refusals else None


def _say_once(request: Request, asked: Record, refusal: NotAProject) -> Record | None:
    said = request.app.home / "projections" / "notices" / derived_id(refusal.message)
    if said.exists() or not read_settings(request.app.home).hooks.inject:
        return None
    said.parent.mkdir(parents=True, exist_ok=True)
    said.touch()
    text = f"{refusal.message} {refusal.hint}"
    return Record(kind="given", session=asked.session, folder=asked.folder, text=text)


def brief_in(
    request: Request, checkout: Checkout, asked: Record, excluded: ExcludedPaths, *, behind: bool = False
) -> Record | None:
    settings = read_settings(request.app.home).hooks
    if not settings.inject:
        return None
    blank = Record(kind="given", session=asked.session, folder=asked.folder)
    if asked.kind == "prompt" and not behind:
        request.app.scan(checkout, request.reporter)

    def query(runner: Runner) -> Record | None:
        known = runner.get(Tasks).given(asked.session)
        if asked.kind != "prompt":
            text = "" if OVERVIEW in known else _overview(runner, checkout, settings.budget, excluded)
            given = structs.replace(blank, text=text, keys=[OVERVIEW])
        elif behind and not runner.get(Tables).state(checkout.id).revision:
            given = structs.replace(blank, text=f"{_MAPPING} {_TOOLS}")
        else:
            opening = _BEHIND if behind else _OPENING
            budget = settings.budget - count_tokens(fenced(opening, _SOURCE)) - 1
            draft = draft_answer(
                runner, checkout, asked.text, budget=budget, session=asked.session, excluded=excluded
            )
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
        runner.answer(lambda _: load_ranking_index(runner, checkout.id), first_use=True)
        runner.answer(lambda _: load_topics(runner.get(Tasks)), first_use=True)


def _overview(runner: Runner, checkout: Checkout, budget: int, excluded: ExcludedPaths) -> str:
    files = [
        each for each in runner.get(Tables).files(checkout.id).values() if not excluded.covers(each.path)
    ]
    tasks = runner.get(Tasks)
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
    told = (task for task in tasks.newest_first() if task.modified and may_tell(tasks, task, excluded))
    recent = [summarise(tasks, task) for task in islice(told, 3)]
    lines.append(
        task_section("Recent tasks:", [structs.replace(t, summary="") for t in recent]).fitted(budget).text
    )
    return "\n".join(filter(None, [*lines, _TOOLS]))
