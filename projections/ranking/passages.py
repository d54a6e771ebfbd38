"""Scores each candidate's passages by where, and in what order, the task's terms occur."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.projections.ranking.query import Query
from lodemap.projections.ranking.quotes import Quotes
from lodemap.projections.text.outline import Outline
from lodemap.projections.text.postings import Matches, add_up, greatest, rarity, saturation, total
from lodemap.projections.text.terms import LINE_END, Integers, Scores, Terms, name_key, terms

_TYPICAL_PASSAGE = 120
_WINDOW_LINES = 10
_PHRASE_TERMS = 1200


class PassageScores(Struct, frozen=True):
    """Arrays have an item for each passage of each candidate, in order."""

    candidate: Integers
    firsts: Integers
    """For each candidate, and once more at the end, the number of its first passage."""
    callable: NDArray[np.bool_]
    evidence: dict[str, Scores]
    file_evidence: dict[str, Scores]


class _Hits(Struct, frozen=True):
    """Each place in the candidates that holds a term of the task."""

    place: Integers
    known: Integers
    line: Integers
    passage: Integers


def read_closely(outlines: Sequence[Outline], query: Query, quotes: Quotes, trusted: Scores) -> PassageScores:
    counts = [len(outline.starts) for outline in outlines]
    firsts = np.concatenate([[0], np.cumsum(counts)])
    candidate = np.repeat(np.arange(len(outlines)), counts)
    spoken = terms(query.wording.text)[:_PHRASE_TERMS]
    messages = terms(query.wording.messages)[: _PHRASE_TERMS // 4]
    known = np.setdiff1d(np.concatenate([query.terms, spoken, messages]), [LINE_END]).astype(np.uint32)
    hits = _find_hits(outlines, known, firsts)
    asked_of_known = np.full(len(known), -1)
    asked_of_known[known.searchsorted(query.terms)] = np.arange(len(query.terms))
    asked = asked_of_known[hits.known]
    weighed = np.flatnonzero(asked >= 0)
    asked, line, passage = asked[weighed], hits.line[weighed], hits.passage[weighed]

    size = len(candidate)
    lengths = np.concatenate([outline.lengths for outline in outlines]) / _TYPICAL_PASSAGE
    in_passages = _count(asked, passage)
    worth = saturation(in_passages, lengths, b=0.6)
    evidence = {
        f"passage.{view}": total(in_passages, worth, query.weights(view), size)
        for view in ("title", "text", "prose", "code")
    }
    # A term that all the candidates' passages have cannot tell them apart, however rare it is elsewhere.
    local = rarity(np.bincount(in_passages.asked, minlength=len(query.terms)), size)
    for view in ("title", "text"):
        evidence[f"passage.local_{view}"] = total(in_passages, worth, query.emphasis[view] * local, size)
        evidence[f"passage.trusted_{view}"] = total(
            in_passages, worth, query.emphasis[view] * np.sqrt(trusted * local), size
        )
    for name, group in (("line", line), ("window", line // _WINDOW_LINES)):
        is_first = np.diff(group, prepend=-1) != 0
        together = _count(asked, np.cumsum(is_first) - 1)
        for view in ("title", "text"):
            scores = total(together, 1.0, query.weights(view), int(is_first.sum()))
            evidence[f"passage.{name}_{view}"] = greatest(passage[is_first], scores, size)
    evidence |= _names(outlines, query, quotes, local)

    file_evidence: dict[str, Scores] = {}
    rarities = np.where(asked_of_known >= 0, query.rarity[asked_of_known], 0.2)
    for name, sequence in (("title", terms(query.wording.title)), ("text", spoken), ("message", messages)):
        pairs, longest, by_file = _phrases(sequence, known, rarities, hits, candidate)
        evidence[f"phrase.pairs_{name}"], evidence[f"phrase.longest_{name}"] = pairs, longest
        file_evidence[f"phrase.file_{name}"] = np.pad(by_file, (0, len(outlines) - len(by_file)))
    return PassageScores(
        candidate,
        firsts,
        np.concatenate([outline.callables for outline in outlines]),
        evidence,
        file_evidence,
    )


def _find_hits(outlines: Sequence[Outline], known: Terms, firsts: Integers) -> _Hits:
    found = []
    places = lines = 0
    for outline, first in zip(outlines, firsts.tolist(), strict=False):
        at = np.minimum(outline.vocabulary.searchsorted(known), len(outline.vocabulary) - 1)
        here = (outline.vocabulary[at] == known).nonzero()[0]
        table = np.zeros(len(outline.vocabulary), np.int16)
        table[at[here]] = here + 1
        translated = table.take(outline.sequence)
        place = (translated > 0).nonzero()[0]
        line = outline.line_ends.searchsorted(place)
        passage = outline.ends.searchsorted(line, "right") + first
        found.append((place + places, translated[place] - 1, line + lines, passage))
        places += len(outline.sequence)
        lines += (len(outline.line_ends) // _WINDOW_LINES + 1) * _WINDOW_LINES
    return _Hits(
        *(np.concatenate(column).astype(np.int64, copy=False) for column in zip(*found, strict=True))
    )


def _count(asked: Integers, groups: Integers) -> Matches:
    keys, counts = np.unique(((groups << 8) | asked).astype(np.uint32), return_counts=True)
    return Matches((keys & 0xFF).astype(np.int64), (keys >> 8).astype(np.int64), counts)


def _names(outlines: Sequence[Outline], query: Query, quotes: Quotes, local: Scores) -> dict[str, Scores]:
    keys = np.concatenate([outline.name_keys for outline in outlines])
    words = np.concatenate([outline.name_terms for outline in outlines])
    slot = np.cumsum(words == LINE_END)
    order = np.argsort(query.terms)
    asked = order[np.minimum(query.terms[order].searchsorted(words), len(order) - 1)]
    hit = query.terms[asked] == words
    found = _count(asked[hit], slot[hit])
    sizes = np.maximum(np.bincount(slot[words != LINE_END], minlength=2 * len(keys)), 1)
    evidence = {}
    for view in ("title", "text"):
        scores = total(found, 1.0, query.emphasis[view] * np.sqrt(query.rarity * local), 2 * len(keys))
        scores /= sizes**0.3
        evidence[f"name.own_{view}"], evidence[f"name.parent_{view}"] = scores[0::2], scores[1::2]
    framed = np.array([name_key(frame.function) for frame in quotes.frames if frame.function], np.uint32)
    for name, quoted in (("title", quotes.title_keys), ("text", quotes.keys)):
        for column, part in enumerate(("own", "member", "parent")):
            is_quoted = np.isin(keys[:, column], quoted)
            if part == "member":
                is_quoted &= keys[:, 0] != keys[:, 1]
            evidence[f"name.quoted_{part}_{name}"] = is_quoted.astype(np.float64)
    for name, quoted in (("title", quotes.title_keys), ("text", quotes.keys)):
        # A name at the top of a file is likelier meant than a method that many classes have.
        rare = np.isin(keys[:, 0], quoted) & (keys[:, 0] == keys[:, 1])
        _, which, times = np.unique(keys[rare, 0], return_inverse=True, return_counts=True)
        evidence[f"name.quoted_top_{name}"] = np.zeros(len(keys))
        evidence[f"name.quoted_top_{name}"][rare] = times[which] ** -0.25
    evidence["name.in_frame"] = np.isin(keys[:, 0], framed).astype(np.float64)
    return evidence


def _phrases(
    sequence: Terms, known: Terms, rarities: Scores, hits: _Hits, candidate: Integers
) -> tuple[Scores, Scores, Scores]:
    """Terms in the task's own order: each passage's pairs and its longest run, and each file's pairs."""
    size = len(candidate)
    numbers = known.searchsorted(sequence)
    is_known = np.isin(sequence, known)
    joined = np.flatnonzero(is_known[:-1] & is_known[1:])
    pairs = np.unique(numbers[joined] * len(known) + numbers[joined + 1])
    if not len(pairs):
        return np.zeros(size), np.zeros(size), np.zeros(0)
    table = np.zeros(len(known) ** 2, np.int16)
    table[pairs] = np.arange(1, len(pairs) + 1)
    beside = np.flatnonzero(np.diff(hits.place) == 1)
    pair = table[hits.known[beside] * len(known) + hits.known[beside + 1]].astype(np.int64) - 1
    beside, pair = beside[pair >= 0], pair[pair >= 0]
    passage = hits.passage[beside]
    file, file_pair = np.divmod(np.unique(candidate[passage] * len(pairs) + pair), len(pairs))
    worth = np.sqrt(rarities[pairs // len(known)] + rarities[pairs % len(known)])
    worth /= np.sqrt(np.maximum(np.bincount(file_pair, minlength=len(pairs)), 1))
    in_passage, passage_pair = np.divmod(np.unique(passage * len(pairs) + pair), len(pairs))
    begins = np.diff(beside, prepend=-2) != 1
    runs = add_up(np.cumsum(begins) - 1, worth[pair], int(begins.sum()))
    return (
        add_up(in_passage, worth[passage_pair], size),
        greatest(passage[begins], runs, size),
        add_up(file, worth[file_pair], 0),
    )
