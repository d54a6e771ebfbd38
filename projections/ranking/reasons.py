"""Says in plain words what counted for a file."""

import numpy as np

from lodemap.projections.ranking.evidence import Evidence
from lodemap.projections.ranking.index import RankingIndex
from lodemap.projections.text.terms import Field

_MOST_REASONS = 3
_LONGEST_SUBJECT = 70


def reasons(ranking_index: RankingIndex, evidence: Evidence, candidate: int) -> list[str]:
    """The most specific reasons first."""
    file = int(evidence.files[candidate])

    def has(column: str, least: float) -> bool:
        return bool(evidence.columns[column][candidate] >= least)

    found = []
    if has("quote.frame", 0.5):
        found.append(
            "innermost in the traceback" if has("quote.innermost", 1) else "quoted with a line number"
        )
    elif has("quote.path", 0.3) or has("quote.module", 0.5):
        found.append("named in the task")
    if symbol := evidence.quotes.symbols.get(file):
        found.append(f"defines {symbol}")
    if _has_message(evidence, candidate):
        found.append("has the quoted message")
    said: dict[int, str] = {}
    for field, verb in ((Field.PATH, "path has"), (Field.BODY, "mentions")):
        if words := _telling_words(evidence, candidate, field, said):
            found.append(f"{verb} {', '.join(words)}")
    commit = (
        ranking_index.history.nearest(file, evidence.recalled) if has("history.nearest_title", 0.5) else None
    )
    if commit:
        subject = commit.subject[:_LONGEST_SUBJECT] + "…" * (len(commit.subject) > _LONGEST_SUBJECT)
        found.append(f'changed by {commit.id[:7]} "{subject}"')
    for column, reason in (
        ("graph.used_by_tests", "used by matching tests"),
        ("graph.used_by_hits", "used by other matches"),
        ("graph.changed_with_hits", "often changes with other matches"),
    ):
        if has(column, 0.7):
            found.append(reason)
    return found[:_MOST_REASONS] or ["changed by commits with similar words"]


def _has_message(evidence: Evidence, candidate: int) -> bool:
    first, after = evidence.reading.firsts[candidate : candidate + 2]
    runs = evidence.reading.evidence["phrase.longest_message"]
    return bool(runs[first:after].max(initial=0) >= max(5.0, 0.8 * runs.max(initial=0)))


def _telling_words(evidence: Evidence, candidate: int, field: Field, said: dict[int, str]) -> list[str]:
    """Up to three of the task's words in a field, leaving out the ideas in `said` and adding to them."""
    query, counts = evidence.query, evidence.counts[field][candidate]
    worth = (3 * query.weights("title") + query.weights("text")) * counts / (counts + 1)
    words: list[str] = []
    for asked in np.argsort(-worth, kind="stable").tolist():
        if len(words) == 3 or worth[asked] == 0 or (field is Field.PATH and query.rarity[asked] < 0.5):
            break
        word, idea = query.words[asked], int(query.ideas[asked])
        if idea not in said and not any(word in each for each in said.values()):
            words.append(word)
            said[idea] = word
    pieces = (piece for name in query.wording.names for piece in name.split("."))
    as_written = {piece.replace("_", "").lower(): piece for piece in pieces}
    return [as_written.get(word, word) for word in words]
