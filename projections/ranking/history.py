"""Evidence from Git history: similar commit subjects, recency, and files changed together."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.commits import HISTORY_DEPTH, Commit
from lodemap.projections.ranking.query import Query
from lodemap.projections.text.paths import Paths
from lodemap.projections.text.postings import (
    Matches,
    Postings,
    add_up,
    count_postings,
    greatest,
    look_up,
    rarity,
    saturation,
    spans,
    total,
)
from lodemap.projections.text.terms import Integers, Scores, Terms, terms

_PRESUMED_TRUST = 0.4
_DOUBT = 6
"""How many changes it takes for a term's record to count as much as the presumption."""
_MOST_NAMES = 64
_SWEEPING = 30
"""A commit that changes more files than this says nothing about any of them."""


class HistoryEvidence(Struct, frozen=True):
    evidence: dict[str, Scores]
    likeness: Scores
    """For each commit, how like the task its subject is, from 0 to 1."""


class History:
    """A checkout's commits, newest first, with their files under today's names."""

    def __init__(self, subjects: "Subjects", paths: Paths) -> None:
        self.subjects, self.commits = subjects, subjects.commits
        self._files = len(paths.all)
        self._commit, self._file = _changes(subjects, paths)
        self._share = 1 / np.sqrt(subjects.sizes[self._commit])
        self._by_commit, words, lengths = subjects.index, subjects.words, subjects.lengths
        starts = np.cumsum(lengths) - lengths
        each_change = spans(starts[self._commit], lengths[self._commit])
        self._by_file = _SubjectIndex(
            words[each_change], np.repeat(self._file, lengths[self._commit]), self._files
        )
        self._changes = self._by_files(self._share)
        self._activity = {
            "history.changes": _against_busiest(self._changes),
            "history.lately": _against_busiest(self._by_files(self._share * 0.5 ** (self._commit / 300))),
            "history.just_now": np.log1p(self._by_files(self._share * 0.5 ** (self._commit / 15))),
            "history.last_change": greatest(
                self._file, 1 - np.log1p(self._commit) / np.log1p(HISTORY_DEPTH), self._files
            ),
        }

    def has(self, keys: Terms) -> NDArray[np.bool_]:
        """Whether each term is in the subject of some change to a file that still exists."""
        return self._by_file.has(keys)

    def recall(self, query: Query) -> HistoryEvidence:
        evidence = dict(self._activity)
        likeness = {}
        for view in ("title", "text"):
            scores = self._by_commit.scores(query, view)
            likeness[view] = scores / max(float(scores.max(initial=0)), 1e-9)
            alike = likeness[view][self._commit] * self._share
            evidence[f"history.similar_{view}"] = _to_best(self._by_files(alike**3))
            evidence[f"history.nearest_{view}"] = greatest(self._file, alike, self._files)
            evidence[f"history.subjects_{view}"] = _to_best(self._by_file.scores(query, view))
        recent = likeness["title"][self._commit] ** 2 * self._share * 0.5 ** (self._commit / 200)
        evidence["history.similar_lately"] = _to_best(self._by_files(recent))
        return HistoryEvidence(evidence, likeness["title"])

    def trust(self, keys: Terms, holders: Matches) -> tuple[Scores, Scores]:
        """For each term: when a subject had it, how often the changed file has it; and how often any does.

        It tells the words that name code here from those that only describe a change, such as "crash".
        """
        holds = np.zeros((len(keys), self._files), bool)
        holds[holders.asked, holders.document] = True
        said = self._by_file.find(keys)
        times = np.sqrt(said.count)
        anyway = (add_up(holders.asked, self._changes[holders.document], len(keys)) + 0.5) / (
            self._changes.sum() + 1
        )
        presumed = anyway + _PRESUMED_TRUST * (1 - anyway)
        kept = add_up(said.asked, times * holds[said.asked, said.document], len(keys))
        return (kept + _DOUBT * presumed) / (add_up(said.asked, times, len(keys)) + _DOUBT), anyway

    def changed_with(self, seeds: Scores) -> Scores:
        """How often each file changed together with the seeds, itself aside."""
        pull = (seeds / (self._changes + 2))[self._file]
        others = add_up(self._commit, pull, len(self.commits))[self._commit] - pull
        return self._by_files(others * self._share**2)

    def together(self, files: Integers) -> Scores:
        """For each two of some files, how much they changed in the same commits; for each alone, at all."""
        rows = np.full(self._files, -1)
        rows[files] = np.arange(len(files))
        kept = np.flatnonzero(rows[self._file] >= 0)
        commits, columns = np.unique(self._commit[kept], return_inverse=True)
        changed = np.zeros((len(files), len(commits)))
        changed[rows[self._file[kept]], columns] = np.sqrt(self._share[kept])
        return changed @ changed.T

    def nearest(self, file: int, recalled: HistoryEvidence) -> Commit | None:
        commits = self._commit[self._file == file]
        return self.commits[commits[recalled.likeness[commits].argmax()]] if len(commits) else None

    def _by_files(self, values: Scores) -> Scores:
        return add_up(self._file, values, self._files)


class Subjects:
    """What is worked out from the commits alone, and so outlasts files' coming and going."""

    def __init__(self, commits: Sequence[Commit]) -> None:
        self.commits = [commit for commit in commits if commit.files]
        self.sizes = np.array([len(commit.files) for commit in self.commits], np.int64)
        packed = [_subject_terms(commit.subject) for commit in self.commits]
        self.lengths = np.array([len(each) // 4 for each in packed], np.int64)
        self.words = np.frombuffer(b"".join(packed), np.uint32)
        self.index = _SubjectIndex(self.words, np.repeat(np.arange(len(packed)), self.lengths), len(packed))
        self.changed: list[tuple[str, ...]] = []
        """For each change to a file, the names that the file has had since, the latest first."""
        indexes, later = [], dict[str, tuple[str, ...]]()
        for index, commit in enumerate(self.commits):
            if len(commit.files) <= _SWEEPING:
                self.changed += [later.get(path) or later.setdefault(path, (path,)) for path in commit.files]
                indexes += [index] * len(commit.files)
            later.update(
                {
                    old: (*later.get(new, (new,)), *later.get(old, (old,)))[:_MOST_NAMES]
                    for old, new in commit.renames
                }
            )
        self.commit_of_change = np.array(indexes, np.int64)


class _SubjectIndex:
    """Subjects' words, gathered by commit or by file."""

    def __init__(self, words: Terms, owners: Integers, size: int) -> None:
        self._postings: Postings = count_postings(words, owners)
        lengths = np.bincount(owners, minlength=size)
        self._filled = max(1, int(np.count_nonzero(lengths)))
        self._lengths = lengths / max(1.0, len(words) / self._filled)

    def has(self, keys: Terms) -> NDArray[np.bool_]:
        return self.find(keys).found(len(keys))

    def find(self, keys: Terms) -> Matches:
        return look_up(self._postings, keys)

    def scores(self, query: Query, view: str) -> Scores:
        found = self.find(query.terms)
        here = rarity(np.bincount(found.asked, minlength=len(query.terms)), self._filled)
        weights = query.emphasis[view] * np.sqrt(here * query.rarity)
        return total(found, saturation(found, self._lengths, b=0.5), weights, len(self._lengths))


def _changes(subjects: Subjects, paths: Paths) -> tuple[Integers, Integers]:
    """The commit and the file of each change to a file that still exists."""
    number = paths.number
    now = {
        names: next((number[each] for each in names if each in number), -1) for names in set(subjects.changed)
    }
    files = np.fromiter(map(now.__getitem__, subjects.changed), np.int64)
    return subjects.commit_of_change[files >= 0], files[files >= 0]


@lru_cache(4 * HISTORY_DEPTH)
def _subject_terms(subject: str) -> bytes:
    return terms(subject).tobytes()


def _to_best(scores: Scores) -> Scores:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def _against_busiest(counts: Scores) -> Scores:
    return _to_best(np.log1p(counts))
