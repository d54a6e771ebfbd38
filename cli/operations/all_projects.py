"""`context` and `recall` over every project that the caller may read."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from lodemap.cli.arguments import checked_text
from lodemap.cli.concepts.links import Linked, linked, readable, turned_to
from lodemap.cli.operations.budget import DEFAULT_BUDGET, SMALLEST_BUDGET
from lodemap.cli.operations.context import ContextAnswer, context
from lodemap.cli.operations.recall import RelatedRecord, recall
from lodemap.cli.operations.sections import some_files
from lodemap.cli.request import Request
from lodemap.domain.concepts import is_named_in
from lodemap.domain.errors import NotFound
from lodemap.domain.token_count import count_tokens
from lodemap.ingest.git import Git
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.context import MatchQuality, RankedFile
from lodemap.projections.documents.chunk_index import ChunkIndex, TextChunk, senses_of
from lodemap.projections.documents.recall import DocumentGroup, RecalledChunk, RecallMode
from lodemap.projections.runner import Runner

T = TypeVar("T")

_MOST_PROJECTS = 5
_LEADING_FILES = 3


class ProjectFile(RankedFile, frozen=True):
    project: str


class ProjectLink(Linked):
    start: str
    """The project of `concept`."""


class ContextEverywhere(Struct, kw_only=True):
    match: MatchQuality
    projects: list[str]
    """Those that answer, the best first."""
    files: list[ProjectFile]
    """Each project's best, then each one's second, and so on. A score compares only within a project."""
    links: list[ProjectLink]
    """From the concepts of the best files, to concepts and files in other projects."""
    concepts: list[object] = []
    tasks: list[object] = []
    signals: list[object] = []
    documents: list[object] = []
    text: str
    tokens: int


class ProjectResult(RecalledChunk, kw_only=True):
    project: str


class ProjectGroup(DocumentGroup):
    project: str


class ProjectRelated(RelatedRecord):
    project: str


class RecallEverywhere(Struct):
    results: list[ProjectResult]
    context_groups: list[ProjectGroup]
    related: list[ProjectRelated]
    model: str | None
    note: str


def context_everywhere(
    request: Request, task: str, *, limit: int | None = None, budget: int = DEFAULT_BUDGET
) -> ContextEverywhere:
    """The projects that match well share the budget. If none does, the nearest has it."""
    task = checked_text(task, 'lodemap context --all-projects "sessions expire too early"')
    places = _places(request)
    answers = _each(places, lambda name: context(places[name], task, limit=limit, budget=budget))
    names = [name for name, answer in answers.items() if answer.match == "good" or answer.documents]
    names = names or [name for name, answer in answers.items() if answer.files]
    nearness = dict(zip(names, _nearness(task, [_gist(answers[name]) for name in names]), strict=True))
    names.sort(key=lambda name: (answers[name].match != "good", -nearness[name]))
    match: MatchQuality = answers[names[0]].match if names else "none"
    links = [
        ProjectLink(**asdict(link), start=name)
        for name in names[:_MOST_PROJECTS]
        for link in _links_of_files(
            places[name], [file.path for file in answers[name].files[:_LEADING_FILES]]
        )
    ]
    told = _link_lines(links, min(budget // 4, budget - 2 * SMALLEST_BUDGET))
    left = budget - sum(count_tokens(line) + 1 for line in told)
    names = names[: max(1, min(_MOST_PROJECTS if match == "good" else 1, left // (2 * SMALLEST_BUDGET)))]
    parts = []
    for name in names:
        share = left // len(names) - count_tokens(heading := f"In {name}:") - 2
        if answers[name].tokens > share:
            answers[name] = context(places[name], task, limit=limit, budget=share)
        parts.append(f"{heading}\n{answers[name].text}")
    text = "\n\n".join(filter(None, [*parts, "\n".join(told)])) or "Nothing matches in any project."
    files = [
        (n, ProjectFile(**asdict(f), project=name))
        for name in names
        for n, f in enumerate(answers[name].files)
    ]
    sections: dict[str, Any] = {
        key: [msgspec.to_builtins(item) | {"project": n} for n in names for item in getattr(answers[n], key)]
        for key in ("concepts", "tasks", "signals", "documents")
    }
    return ContextEverywhere(
        match=match,
        projects=names,
        files=[file for _, file in sorted(files, key=lambda each: each[0])][:limit],
        links=links,
        text=text,
        tokens=count_tokens(text),
        **sections,
    )


def recall_everywhere(
    request: Request, question: str, limit: int = 5, hops: int = 1, mode: RecallMode = "blend"
) -> RecallEverywhere:
    """A concept that the question names leads to the documents of those that it is linked with."""
    question = checked_text(question, 'lodemap recall --all-projects "why do sessions last an hour?"')[:4000]
    places, leads = _places(request), dict[str, list[str]]()
    for links in _each(places, lambda name: _links_named(places[name], question) if hops else []).values():
        for link in links:
            leads.setdefault(link.project, []).extend([link.other, *link.files])
    answers = _each(
        places, lambda name: recall(places[name], question, limit, hops, mode, leads.get(name, ()))
    )
    results = [
        ProjectResult(**asdict(r), project=name) for name, each in answers.items() for r in each.results
    ]
    if mode != "vectors":
        # Every project's best has much the same score, so the words are weighed once more, all together.
        texts = [f"{each.title} {each.heading} {each.text}" for each in results]
        for result, nearness in zip(results, _nearness(question, texts), strict=True):
            result.score = round((result.score + nearness) / 2, 4)
    results = sorted(results, key=lambda each: -each.score)[:limit]
    groups = []
    for name, document in dict.fromkeys((each.project, each.document) for each in results):
        group = next(each for each in answers[name].context_groups if each.document.id == document)
        group.citations = [r.citation for r in results if (r.project, r.document) == (name, document)]
        groups.append(ProjectGroup(**asdict(group), project=name))
    related = [
        ProjectRelated(**asdict(r), project=name) for name, each in answers.items() for r in each.related
    ]
    return RecallEverywhere(
        results,
        groups,
        sorted(related, key=lambda each: -each.score)[:limit],
        next((each.model for each in answers.values() if each.model), None),
        " ".join(dict.fromkeys(each.note for each in answers.values() if each.note)),
    )


def _places(request: Request) -> dict[str, Request]:
    """By the project's name. The repository that the user is in counts, even on its first use."""
    if not request.caller and any(map(Git.of, (request.folder, *request.folder.parents))):
        request.app.hooked_checkout(str(request.folder))
    return {project.name: turned_to(request, project) for project in readable(request)}


def _each(places: dict[str, Request], ask: Callable[[str], T]) -> dict[str, T]:
    """A project that cannot answer, as one that did not exist at `as_of`, is left out with a notice."""
    answers = {}
    for name, request in places.items():
        try:
            answers[name] = ask(name)
        except NotFound as error:
            request.reporter.notice(f"{name} is left out: {error.message}")
    return answers


def _gist(answer: ContextAnswer) -> str:
    best = answer.files[:_LEADING_FILES]
    return " ".join(word for f in best for word in (f.path, *f.why, *(r.symbol or "" for r in f.regions)))


def _nearness(question: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 1, by words."""
    if not texts:
        return []
    chunk_index = ChunkIndex(
        [TextChunk(f"all:{n}", "document", "", "", text) for n, text in enumerate(texts)]
    )
    weights, _ = chunk_index.match(senses_of(question[:4000]))
    return [float(weight) / max(float(weights.max()), 1e-6) for weight in weights]


def _links_of_files(request: Request, paths: Sequence[str]) -> list[Linked]:
    concepts = request.ask(
        lambda runner, checkout: runner.get(Concepts).concept_map(checkout.id).of_files(paths)
    )
    return linked(request, [each.id for each in concepts])


def _links_named(request: Request, question: str) -> list[Linked]:
    def named(runner: Runner, checkout: str) -> list[str]:
        every, asked = runner.get(Concepts).concept_map(checkout).concepts.values(), question.casefold()
        return [c.id for c in every if any(is_named_in(name, asked) for name in (c.name, *c.aliases))]

    return linked(request, request.ask(lambda runner, checkout: named(runner, checkout.id)))


def _link_lines(links: Sequence[ProjectLink], budget: int) -> list[str]:
    lines = ["Linked concepts:"]
    for link in links:
        line = f"  in {link.start}, {link.words}: {some_files(link.files)}".removesuffix(": ")
        if sum(count_tokens(each) + 1 for each in (*lines, line)) <= budget:
            lines.append(line.replace("\n", "\\n"))
    return lines if lines[1:] else []
