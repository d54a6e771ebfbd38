"""Merges several projects' answers to `context` or `recall` into one."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from lodemap.domain.paths import some_files
from lodemap.domain.token_count import count_tokens
from lodemap.projections.concepts.project_links import LinkedConcept
from lodemap.projections.context.answer import ContextAnswer
from lodemap.projections.context.budget import SMALLEST_BUDGET
from lodemap.projections.documents.chunk_index import ChunkIndex, TextChunk, senses_of
from lodemap.projections.documents.recall import (
    DocumentGroup,
    RecallAnswer,
    RecalledChunk,
    RecallMode,
    RelatedRecord,
)
from lodemap.projections.ranking.files import MatchQuality, RankedFile

_MOST_PROJECTS = 5
_LEADING_FILES = 3


class ProjectFile(RankedFile, frozen=True, kw_only=True):
    project: str


class ProjectLink(LinkedConcept):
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
    concepts: list[dict[str, Any]] = []
    tasks: list[dict[str, Any]] = []
    signals: list[dict[str, Any]] = []
    documents: list[dict[str, Any]] = []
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
    install: str = ""


def merge_contexts(
    task: str,
    answers: dict[str, ContextAnswer],
    ask_again: Callable[[str, int], ContextAnswer],
    links_of: Callable[[str, list[str]], list[LinkedConcept]],
    limit: int | None,
    budget: int,
) -> ContextEverywhere:
    """The projects that match well share the budget. If none does, the nearest has it."""
    names = [name for name, answer in answers.items() if answer.match == "good" or answer.documents]
    names = names or [name for name, answer in answers.items() if answer.files]
    nearness = dict(zip(names, _nearness(task, [_gist(answers[name]) for name in names]), strict=True))
    names.sort(key=lambda name: (answers[name].match != "good", -nearness[name]))
    match: MatchQuality = answers[names[0]].match if names else "none"
    links = [
        ProjectLink(**asdict(link), start=name)
        for name in names[:_MOST_PROJECTS]
        for link in links_of(name, [file.path for file in answers[name].files[:_LEADING_FILES]])
    ]
    told = _link_lines(links, min(budget // 4, budget - 2 * SMALLEST_BUDGET))
    left = budget - sum(count_tokens(line) + 1 for line in told)
    names = names[: max(1, min(_MOST_PROJECTS if match == "good" else 1, left // (2 * SMALLEST_BUDGET)))]
    parts = []
    for name in names:
        share = left // len(names) - count_tokens(heading := f"In {name}:") - 2
        if answers[name].tokens > share:
            answers[name] = ask_again(name, share)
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


def merge_recalls(
    question: str, answers: dict[str, RecallAnswer], limit: int, mode: RecallMode
) -> RecallEverywhere:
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
        next((each.install for each in answers.values() if each.install), ""),
    )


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


def _link_lines(links: Sequence[ProjectLink], budget: int) -> list[str]:
    lines = ["Linked concepts:"]
    for link in links:
        line = f"  in {link.start}, {link.words}: {some_files(link.files)}".removesuffix(": ")
        if sum(count_tokens(each) + 1 for each in (*lines, line)) <= budget:
            lines.append(line.replace("\n", "\\n"))
    return lines if lines[1:] else []
