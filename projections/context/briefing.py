"""What a hook tells an agent: an overview when a session starts, and context with each prompt."""

from collections import Counter
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.fence import fenced
from lodemap.domain.files import Role
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import OVERVIEW
from lodemap.domain.token_count import count_tokens
from lodemap.projections.context.answer import draft_answer, may_tell
from lodemap.projections.context.sections import task_section
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import summarise

_SOURCE = "this repository's map and past tasks"
_OPENING = "Where this request probably starts:"
_BEHIND = "Where this request probably starts (the map is behind the latest edits):"
_MAPPING = "Lodemap is mapping this project in the background."
_TOOLS = (
    "Its tools: context (where to start), impact (what a change reaches), history (what was done before)."
)


class Briefing(Struct, frozen=True):
    text: str
    """Fenced as data."""
    keys: list[str] = []
    """One for each thing that it tells, so that the session is not told it again."""
    paths: list[str] = []


def session_briefing(
    runner: Runner, checkout: Checkout, session: str, budget: int, excluded: ExcludedPaths
) -> Briefing | None:
    text = (
        "" if OVERVIEW in runner.get(Tasks).given(session) else _overview(runner, checkout, budget, excluded)
    )
    return Briefing(fenced(text, _SOURCE), [OVERVIEW]) if text else None


def prompt_briefing(
    runner: Runner,
    checkout: Checkout,
    session: str,
    budget: int,
    excluded: ExcludedPaths,
    prompt: str,
    *,
    behind: bool,
) -> Briefing | None:
    """`behind` says that there was no time to scan."""
    if behind and not runner.get(Tables).state(checkout.id).revision:
        return Briefing(fenced(f"{_MAPPING} {_TOOLS}", _SOURCE))
    opening = _BEHIND if behind else _OPENING
    budget -= count_tokens(fenced(opening, _SOURCE)) + 1
    draft = draft_answer(runner, checkout, prompt, budget=budget, session=session, excluded=excluded)
    if not checkout.id:
        # A server with no scan has no files to point to, but it has the team's documents.
        draft = replace(draft, match="good", opening="")
    if draft.match != "good" or not (draft := draft.without(runner.get(Tasks).given(session))).text:
        return None
    return Briefing(
        fenced(f"{opening}\n{draft.text}", _SOURCE), draft.keys, [file.path for file in draft.shown]
    )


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
    lines.append(task_section("Recent tasks:", [replace(t, summary="") for t in recent]).fitted(budget).text)
    return "\n".join(filter(None, [*lines, _TOOLS]))
