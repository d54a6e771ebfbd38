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
from lodemap.projections.context.answer import draft_answer
from lodemap.projections.context.budget import file_words, fit_files
from lodemap.projections.context.memory import may_tell, rule_section, thread_section
from lodemap.projections.context.provisional import ProvisionalIndex
from lodemap.projections.context.sections import task_section
from lodemap.projections.context.selection import conversation_of
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import summarise
from lodemap.projections.tasks.threads import threads_of

_SOURCE = "this repository's map and past tasks"
_OPENING = "Where this request probably starts:"
_BEHIND = "Where this request probably starts (the map is behind the latest edits):"
_PROVISIONAL = "Where this request probably starts (provisional: the project is still being mapped):"
_PROVISIONAL_FILES, _LIKELY = 3, 0.08
_MAPPING = "Lodemap is mapping this project in the background."
_TOOLS = (
    "Its tools: context (where to start), impact (what a change reaches), history (what was done before), "
    "resume (unfinished work)."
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
    """With the rules that hold everywhere; after a compaction, also with the thread that it was on."""
    tasks = runner.get(Tasks)
    conversation, threads = conversation_of(tasks, session, is_prompted=False), threads_of(tasks)
    if OVERVIEW in conversation.told:
        return None
    lost = [threads.of(task) for task in threads.session(session)[-1:] if not conversation.turns]
    sections = [
        rule_section(runner, checkout.id, "", (), conversation),
        thread_section(tasks, [thread for thread in lost if thread.modified], budget // 2, excluded),
    ]
    sections = [each.without(conversation.told, excluded).fitted(budget) for each in sections]
    parts = [_overview(runner, checkout, budget, excluded), *(each.text for each in sections)]
    keys = [OVERVIEW, *(item.key for each in sections for item in each.items)]
    return Briefing(fenced("\n".join(filter(None, parts)), _SOURCE), keys) if any(parts) else None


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
    conversation = conversation_of(runner.get(Tasks), session, is_prompted=True)
    draft = draft_answer(
        runner, checkout, prompt, budget=budget, conversation=conversation, excluded=excluded
    )
    if not draft.text:
        return None
    text = f"{opening}\n{draft.text}" if draft.shown else draft.text
    return Briefing(fenced(text, _SOURCE), draft.keys, [file.path for file in draft.shown])


def provisional_briefing(
    index: ProvisionalIndex, budget: int, excluded: ExcludedPaths, prompt: str
) -> Briefing:
    """It has no keys, so that the full map may name a file again, with its tests and warnings."""
    ranking = index.rank(prompt, _PROVISIONAL_FILES, excluded)
    likely = [file for file in ranking.files if ranking.match == "good" and file.share >= _LIKELY]
    if not (files := fit_files(likely, budget - count_tokens(fenced(_PROVISIONAL, _SOURCE)) - 1)):
        return Briefing(fenced(f"{_MAPPING} {_TOOLS}", _SOURCE))
    text = "\n".join([_PROVISIONAL, *map(file_words, files)])
    return Briefing(fenced(text, _SOURCE), paths=[file.path for file in files])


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
    recent = [t for t in recent if not excluded.is_named_in(t.rejection)]
    lines.append(task_section("Recent tasks:", [replace(t, summary="") for t in recent]).fitted(budget).text)
    return "\n".join(filter(None, [*lines, _TOOLS]))
