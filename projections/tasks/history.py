"""Answers "what was done here?" from tasks and commits together."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.domain.errors import NotFound
from lodemap.domain.targets import parse_target
from lodemap.domain.tasks import Task
from lodemap.projections.concepts.concept_map import ConceptBrief, ConceptMap
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.kana_hangul import without_grammar
from lodemap.projections.ranking.task_text import SILENT_WORDS
from lodemap.projections.search import definitions
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import TaskSummary, summarise
from lodemap.projections.text.index import TextIndex
from lodemap.projections.text.terms import spelled_terms, terms

T = TypeVar("T", bound=TaskSummary)

_MOST_FILES = 50


class HistoryAnswer(Struct):
    paths: list[str]
    """The files or folders that the question was taken to mean; empty if it was read as words."""
    tasks: list[TaskSummary]
    concepts: list[ConceptBrief] = []
    """Those of `paths`."""


def with_concepts(concept_map: ConceptMap, task: T) -> T:
    task.affects = [
        each.name for each in concept_map.of_files(filter(None, map(concept_map.moves.now, task.files)))
    ]
    return task


def find_history(
    sources: Sources, checkout: str, text: str, spellings: Callable[[str], Sequence[str]], limit: int
) -> HistoryAnswer:
    """The newest first; for words or a symbol, the best match first."""
    tasks, tables = sources.get(Tasks), sources.get(Tables)
    commits = [commit for commit in tables.history(checkout) if len(commit.parents) < 2]
    entries: list[Task | Commit] = [*tasks.newest_first(), *commits]
    concept_map = sources.get(Concepts).concept_map(checkout)
    paths: list[str] = []
    scores = [1.0] * len(entries)
    if text:
        known = {*tables.files(checkout), *(path for entry in entries for path in _touched(entry))}
        concept = concept_map.named(text[8:]) if text.startswith("concept:") else concept_map.meant_by(text)
        # `Order` is the class, where there is one, and `order` the concept.
        is_symbol = (
            concept
            and text != text.lower()
            and any(definitions(sources.get(TextIndex).corpus(checkout), text))
        )
        if concept and not is_symbol and not _paths(text, spellings, known):
            paths, words = sorted(concept.files), text
        else:
            paths, words = _meaning(sources, checkout, text, spellings, known)
        names = _with_former_names(paths, commits)
        folders = tuple(f"{path}/" if path else "" for path in paths)
        asked = {key for key, word in spelled_terms(without_grammar(words)) if word not in SILENT_WORDS}
        for place, entry in enumerate(entries):
            touches = bool(paths) and any(p in names or p.startswith(folders) for p in _touched(entry))
            share = len(asked & _said(tasks, entry)) / len(asked) if asked else 0.0
            scores[place] = touches + (share if share > (0.99 if paths else 0.49) else 0)
    ranked = sorted(
        (pair for pair in zip(scores, entries, strict=True) if pair[0]),
        key=lambda pair: (-pair[0], -_seconds(pair[1])),
    )
    found = [summarise(tasks, e) if isinstance(e, Task) else _of_commit(e) for _, e in ranked[:limit]]
    return HistoryAnswer(
        paths, [with_concepts(concept_map, each) for each in found], concept_map.of_files(paths)
    )


def _meaning(
    sources: Sources, checkout: str, text: str, spellings: Callable[[str], Sequence[str]], known: set[str]
) -> tuple[list[str], str]:
    """The paths that the text names, and the words that are left to look for."""
    if "\n" in text or len(text) > 1000:
        return [], text
    if paths := _paths(text, spellings, known):
        return paths, ""
    target = parse_target(text)
    if paths := _paths(target.path, spellings, known):
        return paths, target.name
    if " " in text:
        return [], text
    if "/" in target.path:
        raise NotFound(
            f"The project has no file or folder {target.path}, and none in its history.",
            "Check the path, or ask with words.",
        )
    defined = definitions(sources.get(TextIndex).corpus(checkout), text)
    return sorted({found.path for found in defined}), text


def _paths(typed: str, spellings: Callable[[str], Sequence[str]], known: Collection[str]) -> list[str]:
    for path in spellings(typed):
        if path in known or not path or any(each.startswith(f"{path}/") for each in known):
            return [path]
    return sorted(path for path in known if path.endswith(f"/{typed}"))


def _with_former_names(paths: Iterable[str], commits: Sequence[Commit]) -> set[str]:
    names = set(paths)
    for commit in commits:
        names.update([old for old, new in commit.renames if new in names])
    return names


def _touched(entry: Task | Commit) -> Sequence[str]:
    return entry.modified if isinstance(entry, Task) else entry.files


def _said(tasks: Tasks, entry: Task | Commit) -> frozenset[int]:
    if isinstance(entry, Commit):
        return _terms(entry.subject)
    subject = tasks.subject(entry)
    return subject.terms | frozenset(terms(subject.title).tolist())


@lru_cache(20_000)
def _terms(subject: str) -> frozenset[int]:
    return frozenset(terms(subject).tolist())


def _seconds(entry: Task | Commit) -> float:
    return entry.order if isinstance(entry, Task) else entry.time


def _of_commit(commit: Commit) -> TaskSummary:
    return TaskSummary(
        id=commit.id[:12],
        kind="commit",
        title=commit.subject,
        status="committed",
        time=datetime.fromtimestamp(commit.time, UTC),
        actor="git",
        files=list(commit.files[:_MOST_FILES]),
    )
