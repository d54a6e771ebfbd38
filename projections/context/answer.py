"""Ranks files for a task, adds the other sections, and fits it all in the budget."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.domain.located_signals import Signal
from lodemap.domain.overview_questions import asks_for_overview
from lodemap.domain.paths import NOTHING_EXCLUDED, ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.prompts import resumes
from lodemap.domain.rules import Rule
from lodemap.domain.token_count import count_tokens
from lodemap.projections.concepts.concept_map import ConceptBrief
from lodemap.projections.context.budget import DEFAULT_BUDGET, file_words, fit_files
from lodemap.projections.context.files import (
    LED_FILES,
    file_keys,
    rank_with_memory,
    with_sources,
    worth_naming,
)
from lodemap.projections.context.memory import (
    may_tell,
    off_limits,
    rule_section,
    thread_section,
    threads_meant,
)
from lodemap.projections.context.sections import (
    Section,
    concept_section,
    document_section,
    signal_section,
    task_section,
)
from lodemap.projections.context.selection import CANDIDATES, Conversation
from lodemap.projections.context.source import Excerpt, Source, is_extracted, source_within
from lodemap.projections.documents.projection import DocumentSummary
from lodemap.projections.overview.answer import Overview, project_overview
from lodemap.projections.ranking.files import MatchQuality, RankedFile, Ranking
from lodemap.projections.ranking.functions import RankedCode, RankedSymbol
from lodemap.projections.runner import Runner
from lodemap.projections.tasks.fates import fates_of
from lodemap.projections.tasks.handover import Handover
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import (
    RelatedTask,
    TaskSummary,
    failed_attempts,
    related_tasks,
    summarise,
)
from lodemap.projections.tasks.topics import subject_terms
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.index import TextIndex

_SHOWN_TASKS = 3
_SYMBOLS = 20
_LEAST_FOR_SOURCE = 150
LIST_SHARE = 0.1
"""Of the budget, for naming the files, when the rest goes to their code."""
_OVERVIEW_KEY = "project"
_STEERING_TERMS = 6
"""A prompt that looks back with no more words than this asks for nothing else."""
_OPENINGS: dict[MatchQuality, str] = {
    "good": "",
    "weak": "Nothing matches this well. The nearest files:",
    "none": "Nothing in this project matches. Name a feature, a symbol, a file or an error message.",
}


class ContextAnswer(Struct, kw_only=True):
    match: MatchQuality
    files: list[RankedFile]
    symbols: list[RankedSymbol] = []
    """The likeliest functions of all the files, the best first."""
    source: list[Excerpt] = []
    """The lines whose code `text` shows, if that was asked for."""
    concepts: list[ConceptBrief] = []
    tasks: list[TaskSummary] = []
    signals: list[Signal] = []
    documents: list[DocumentSummary] = []
    overview: Overview | None = None
    """For a question about the project as a whole. `files` are then its entry points."""
    rules: list[Rule] = []
    threads: list[Handover] = []
    provisional: bool = False
    """The project is still being mapped, so this is from paths, source text and Git history alone."""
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
    symbols: list[RankedSymbol] = []
    source: Source = Source()

    @property
    def text(self) -> str:
        if self.overview:
            return self.overview.text
        parts = [self.opening, *map(file_words, self.shown), self.source.text]
        parts += (section.text for section in self.sections)
        return "\n".join(filter(None, parts))

    @property
    def keys(self) -> list[str]:
        """One for each thing that it tells."""
        if self.overview:
            return [_OVERVIEW_KEY]
        of_files = [key for file in self.shown for key in file_keys(file)]
        return of_files + [item.key for section in self.sections for item in section.items]

    def answer(self, limit: int | None, *, provisional: bool = False) -> ContextAnswer:
        return ContextAnswer(
            match=self.match,
            files=self.shown if limit is None else self.ranked,
            symbols=self.symbols,
            source=self.source.excerpts,
            overview=self.overview,
            provisional=provisional,
            text=self.text,
            tokens=count_tokens(self.text),
            **{section.name: [item.value for item in section.items] for section in self.sections},
        )


def answer_task(
    runner: Runner,
    checkout: Checkout,
    task: str,
    *,
    limit: int | None = None,
    budget: int = DEFAULT_BUDGET,
    first: Sequence[str] = (),
    source: bool = False,
    symbols: bool = True,
) -> ContextAnswer:
    """With a limit, `files` holds that many whatever the budget. Without, it holds what `text` shows.

    Ranking `symbols` is a third of the work, and `text` needs them only for `source`.
    """
    draft = draft_answer(
        runner, checkout, task, limit=limit, budget=budget, first=first, source=source, symbols=symbols
    )
    return draft.answer(limit)


def draft_answer(
    runner: Runner,
    checkout: Checkout,
    task: str,
    *,
    limit: int | None = None,
    budget: int,
    conversation: Conversation | None = None,
    first: Sequence[str] = (),
    excluded: ExcludedPaths = NOTHING_EXCLUDED,
    source: bool = False,
    symbols: bool = False,
) -> Draft:
    """Each section takes what it needs of its share of the budget, and the files take the rest.

    A `conversation` has not asked, so it is told only what is new to it and likely to be used.
    """
    if checkout.id and asks_for_overview(task, checkout.name):
        if conversation and _OVERVIEW_KEY in conversation.told:
            return Draft("good", "", [], [], [])
        return _overview_draft(project_overview(runner, checkout, budget, excluded), limit)
    runner.head_start(runner)
    tasks, known = runner.get(Tasks), conversation or Conversation()
    threads = thread_section(tasks, threads_meant(tasks, checkout.id, task, known), budget, excluded)
    in_threads = [path for item in threads.items for path in item.value.files]
    related: list[RelatedTask] = []
    ranking = Ranking("none", [])
    # "Carry on where we left off" has no words that could find a file.
    if limit or len(subject_terms(task)) > (_STEERING_TERMS if threads.items else 0 if resumes(task) else -1):
        related = related_tasks(tasks, task, {each.id for each in known.turns})
        ranking = rank_with_memory(
            runner,
            checkout,
            task,
            CANDIDATES if conversation else limit,
            related,
            first,
            excluded,
            symbols or source,
        )
    code = ranking.code.without(off_limits(runner, {each.symbol.path for each in ranking.code.blocks}))
    at_stake = [file.path for file in ranking.files[:LED_FILES] if ranking.match == "good"]
    similar = [*failed_attempts(tasks, task, at_stake[:2]), *(each.task for each in related)]
    told = [t for t in {t.id: t for t in similar}.values() if t.session != known.session or not t.session]
    told = [each for each in told if may_tell(tasks, each, excluded)][:_SHOWN_TASKS]
    at_stake += [*in_threads, *(path for each in told for path in each.modified[:LED_FILES])]
    ranking = with_sources(runner, checkout, ranking, told, excluded)
    if conversation:
        ranking = worth_naming(runner, checkout, conversation, task, ranking, related)
    ranking = Ranking(ranking.match, ranking.files[:limit])
    is_warning = any(fates_of(tasks, each).undone for each in told)
    is_answered = ranking.match != "none" and (bool(ranking.files) or not conversation)
    summaries = [summarise(tasks, each) for each in told if is_answered or is_warning]
    files = ranking.files if is_answered else []
    sections = [
        threads,
        rule_section(runner, checkout.id, task, at_stake, known),
        signal_section(runner, checkout, [file.path for file in files] or in_threads),
        task_section("Similar earlier tasks:", [] if threads.items else summaries),
        concept_section(runner, checkout.id, files),
    ]
    if not conversation or not checkout.id or ranking.match == "good":
        sections.append(document_section(runner, checkout.id, task, ranking.files, excluded))
    match = "good" if threads.items else ranking.match
    opening = "" if conversation else _OPENINGS["weak" if ranking.files and match == "none" else match]
    left = budget - count_tokens(opening)
    for place, section in enumerate(sections):
        sections[place] = section = section.without(known.told, excluded).fitted(budget, left)
        left -= count_tokens(section.text) + 1 if section.items else 0
    draft = Draft(match, opening, ranking.files, [], sections, symbols=code.functions(_SYMBOLS))
    with_source = source and ranking.match == "good"
    fill_with_files(
        draft, code, left, (lambda: runner.get(TextIndex).corpus(checkout.id)) if with_source else None
    )
    return draft


def fill_with_files(draft: Draft, code: RankedCode, left: int, corpus: Callable[[], Corpus] | None) -> None:
    """Spend the tokens that are left on the files; given a corpus, mostly on their code."""
    if corpus and left >= _LEAST_FOR_SOURCE:
        draft.shown = fit_files(draft.ranked, max(int(LIST_SHARE * left), _LEAST_FOR_SOURCE // 2))
        spent = sum(count_tokens(file_words(each)) + 1 for each in draft.shown)
        draft.source = _source(corpus(), code, left - spent - 1)
    if not draft.source.text:
        draft.shown = fit_files(draft.ranked, left + count_tokens(draft.opening), draft.opening)


def _source(corpus: Corpus, code: RankedCode, budget: int) -> Source:
    number = corpus.paths.number
    lines_of = cache(lambda path: corpus.lines(number[path]))
    symbols_of = cache(lambda path: corpus.outline(number[path]).symbols)
    extracted = cache(
        lambda path: is_extracted(corpus.entries[number[path]].language, lines_of(path), symbols_of(path))
    )
    return source_within(code, budget, lines_of, symbols_of, extracted)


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
