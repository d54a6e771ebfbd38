"""Ranks files for a task, adds the other sections, and fits it all in the budget."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.anchors import mark
from lodemap.domain.files import Role
from lodemap.domain.located_signals import Signal
from lodemap.domain.overview_questions import asks_for_overview
from lodemap.domain.paths import NOTHING_EXCLUDED, ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import Task
from lodemap.domain.token_count import count_tokens
from lodemap.projections.concepts.concept_map import ConceptBrief
from lodemap.projections.concepts.leads import concept_leads
from lodemap.projections.context.budget import DEFAULT_BUDGET, file_words, fit_files
from lodemap.projections.context.sections import (
    Section,
    concept_section,
    document_section,
    signal_section,
    task_section,
)
from lodemap.projections.documents.projection import DocumentSummary
from lodemap.projections.explore.projection import Explorations
from lodemap.projections.overview.answer import Overview, project_overview
from lodemap.projections.ranking.files import MatchQuality, RankedFile, Ranking, rank_files
from lodemap.projections.ranking.named_parts import with_named_parts
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import RelatedTask, TaskSummary, leads_from, related_tasks, summarise

_SHOWN_TASKS = 3
_LED_FILES = 5
_OVERVIEW_KEY = "project"
_OPENINGS: dict[MatchQuality, str] = {
    "good": "",
    "weak": "Nothing matches this well. The nearest files:",
    "none": "Nothing in this project matches. Name a feature, a symbol, a file or an error message.",
}


class ContextAnswer(Struct, kw_only=True):
    match: MatchQuality
    files: list[RankedFile]
    concepts: list[ConceptBrief] = []
    tasks: list[TaskSummary] = []
    signals: list[Signal] = []
    documents: list[DocumentSummary] = []
    overview: Overview | None = None
    """For a question about the project as a whole. `files` are then its entry points."""
    text: str
    """The answer in words, within the budget."""
    tokens: int


class Draft(Struct):
    """An answer before it is worded."""

    match: MatchQuality
    opening: str
    ranked: list[RankedFile]
    shown: list[RankedFile]
    sections: list[Section]
    overview: Overview | None = None

    @property
    def text(self) -> str:
        if self.overview:
            return self.overview.text
        parts = [self.opening, *map(file_words, self.shown), *(section.text for section in self.sections)]
        return "\n".join(filter(None, parts))

    @property
    def keys(self) -> list[str]:
        """One for each thing that it tells."""
        if self.overview:
            return [_OVERVIEW_KEY]
        of_files = [key for file in self.shown for key in _file_keys(file)]
        return of_files + [item.key for section in self.sections for item in section.items]

    def without(self, known: Collection[str]) -> "Draft":
        """A file is told again only if its likeliest place is new."""
        if self.overview:
            return Draft(self.match, "", [], [], []) if _OVERVIEW_KEY in known else self
        shown = [file for file in self.shown if _file_keys(file)[0] not in known]
        return replace(self, shown=shown, sections=[section.without(known) for section in self.sections])


def _file_keys(file: RankedFile) -> list[str]:
    """Keys are kept in events, which cannot be erased, so they hold a mark of a symbol and not its name."""
    return [*(f"file:{file.path}#{mark(r.symbol or '')}" for r in file.regions), f"file:{file.path}"]


def answer_task(
    runner: Runner,
    checkout: Checkout,
    task: str,
    *,
    limit: int | None = None,
    budget: int = DEFAULT_BUDGET,
    first: Sequence[str] = (),
) -> ContextAnswer:
    """With a limit, `files` holds that many whatever the budget. Without, it holds what `text` shows."""
    draft = draft_answer(runner, checkout, task, limit=limit, budget=budget, first=first)
    return ContextAnswer(
        match=draft.match,
        files=draft.shown if limit is None else draft.ranked,
        overview=draft.overview,
        text=draft.text,
        tokens=count_tokens(draft.text),
        **{section.name: [item.value for item in section.items] for section in draft.sections},
    )


def draft_answer(
    runner: Runner,
    checkout: Checkout,
    task: str,
    *,
    limit: int | None = None,
    budget: int,
    session: str = "",
    first: Sequence[str] = (),
    excluded: ExcludedPaths = NOTHING_EXCLUDED,
) -> Draft:
    """Each section takes what it needs of its share of the budget, and the files take the rest."""
    if checkout.id and asks_for_overview(task, checkout.name):
        return _overview_draft(project_overview(runner, checkout, budget, excluded), limit)
    runner.head_start(runner)
    tasks = runner.get(Tasks)
    related = related_tasks(tasks, task)
    ranking = with_named_parts(
        runner, checkout.id, task, _rank(runner, checkout, task, limit, related, first, excluded), limit
    )
    ranking = ranking.without(excluded)
    # A session knows its own tasks.
    told = [each.task for each in related if not session or each.task.session != session]
    told = [each for each in told if may_tell(tasks, each, excluded)]
    sections = [
        signal_section(runner, checkout, [file.path for file in ranking.files]),
        task_section("Similar earlier tasks:", [summarise(tasks, each) for each in told[:_SHOWN_TASKS]]),
    ]
    sections.append(concept_section(runner, checkout.id, ranking.files))
    sections = [section for section in sections if ranking.match != "none"]
    sections.append(document_section(runner, checkout.id, task, ranking.files, excluded))
    sections = [
        replace(each, items=[item for item in each.items if not excluded.is_named_in(item.line)]).fitted(
            budget
        )
        for each in sections
    ]
    opening = _OPENINGS["weak" if ranking.files and ranking.match == "none" else ranking.match]
    left = budget - sum(count_tokens(section.text) + 1 for section in sections if section.items)
    return Draft(ranking.match, opening, ranking.files, fit_files(ranking.files, left, opening), sections)


def _overview_draft(overview: Overview, limit: int | None) -> Draft:
    reasons = {each.path: f"the feature {each.name}" for each in overview.features}
    entries = {each.path: each.why for each in overview.entry_points}
    files = [
        RankedFile(path, 0.0, Role.SOURCE, [entries.get(path) or reasons[path]], [], [], [])
        for path in entries | reasons
    ]
    return Draft(
        "good", "", files[:limit], [each for each in files if each.path in overview.text], [], overview
    )


def may_tell(tasks: Tasks, task: Task, excluded: ExcludedPaths) -> bool:
    """Not if it worked on an excluded file, or its words name one."""
    return not excluded.paths or not (
        any(map(excluded.covers, task.modified or task.read))
        or excluded.is_named_in(f"{tasks.text(task.prompt)} {tasks.text(task.summary)}")
    )


def _rank(
    runner: Runner,
    checkout: Checkout,
    task: str,
    limit: int | None,
    related: list[RelatedTask],
    first: Sequence[str],
    excluded: ExcludedPaths,
) -> Ranking:
    tasks, tables = runner.get(Tasks), runner.get(Tables)
    files, commits = tables.files(checkout.id), tables.history(checkout.id)
    named = concept_leads(runner, checkout.id, task)
    leads = [*leads_from(tasks, related, files, commits), *named, *runner.get(Explorations).leads(task)]
    ranking = rank_files(runner, checkout.id, task, limit=limit, leads=leads, first=first, excluded=excluded)
    repeats = [each for each in related if each.is_repeat]
    if ranking.match == "good" or not (leads := [*leads_from(tasks, repeats, files, commits), *named]):
        return ranking
    # The code does not use the task's words, but its predecessor found the way, or people defined them.
    leads = list({lead.path: lead for lead in leads}.values())[:_LED_FILES]
    ranked = {file.path: file for file in ranking.files}
    led = [
        ranked.pop(lead.path, RankedFile(lead.path, 0.0, files[lead.path].role, [lead.why], [], [], []))
        for lead in leads
    ]
    return Ranking("good", [*led, *ranked.values()][:limit])
