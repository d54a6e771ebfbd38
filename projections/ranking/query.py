"""A task as weighted terms of one repository's vocabulary."""

import math
import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.projections.ranking.abbreviations import other_spellings
from lodemap.projections.ranking.chinese import has_chinese, senses
from lodemap.projections.ranking.dictionary import meanings, simplified
from lodemap.projections.ranking.task_text import FAINT_WORDS, SILENT_WORDS, TALK_WORDS, TaskText
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.terms import Integers, Scores, Terms, spelled_terms, term

VIEWS = ("title", "text", "prose", "code")
"""Each weighs the terms as one part of the task does. For Chinese, `code` is the translation."""

_MOST_TERMS = 96
_FAINT = 0.3
_OPENING_WORDS = 60
"""Prose says what is wrong first, and how it was found later: this far in, a word counts half."""
_HYPHENATED = re.compile(r"\b[A-Za-z]+(?:-[A-Za-z]+)+", re.ASCII)


class Query(Struct, frozen=True):
    """Arrays have an item for each term."""

    wording: TaskText
    terms: Terms
    words: list[str]
    ideas: Integers
    """Terms with the same number are alternatives for one word of the task."""
    rarity: Scores
    emphasis: dict[str, Scores]
    """By view, how much the task stresses each term."""
    known: float
    """The share of the title's words that the repository has."""
    substance: float
    """How many words say something, counting those of `FAINT_WORDS` in part."""

    is_talk: bool
    """It only steers a conversation, as "commit and push" does."""

    def weights(self, view: str) -> Scores:
        return self.emphasis[view] * self.rarity


class _QueryWord(Struct):
    word: str
    idea: str
    emphasis: dict[str, float]
    guessed: bool = False


def build_query(wording: TaskText, corpus: Corpus, in_history: Callable[[Terms], NDArray[np.bool_]]) -> Query:
    drafts = _english(wording)
    _add_abbreviations(drafts, corpus)
    if has_chinese(wording.text):
        _add_chinese(drafts, wording, corpus)
    all_terms = np.array(list(drafts), np.uint32)
    matches = corpus.find(all_terms)
    present = matches.found(len(all_terms)) | corpus.in_some_path(all_terms)
    present |= in_history(all_terms)
    rarity = corpus.rarity(matches, len(all_terms))
    listed = list(drafts.values())
    emphasis = {view: np.array([draft.emphasis.get(view, 0.0) for draft in listed]) for view in VIEWS}
    worth = (emphasis["text"] + 3 * emphasis["title"]) * rarity * present
    kept = np.argsort(-worth, kind="stable")[: min(_MOST_TERMS, np.count_nonzero(worth))]
    chosen = [listed[index] for index in kept.tolist()]
    ideas: dict[str, int] = {}
    asked = _ideas([draft for draft in listed if draft.word not in TALK_WORDS], "title")
    known = sum(asked.get(idea, 0.0) for idea in dict.fromkeys(d.idea for d in chosen if not d.guessed))
    return Query(
        wording,
        all_terms[kept],
        [draft.word for draft in chosen],
        np.array([ideas.setdefault(draft.idea, len(ideas)) for draft in chosen], np.int64),
        rarity[kept],
        {view: values[kept] for view, values in emphasis.items()},
        known / max(sum(asked.values()), 1e-9),
        sum(_ideas(listed, "text").values()),
        all(_is_talk(draft) for draft in listed if not draft.guessed),
    )


def _is_talk(draft: _QueryWord) -> bool:
    if has_chinese(draft.idea):
        return any(
            word in TALK_WORDS or word in FAINT_WORDS for word in list(meanings(simplified(draft.idea)))[:1]
        )
    return draft.word in TALK_WORDS or draft.word in FAINT_WORDS


def _ideas(drafts: list[_QueryWord], view: str) -> dict[str, float]:
    stress: dict[str, float] = {}
    for draft in drafts:
        if not draft.guessed:
            stress[draft.idea] = max(stress.get(draft.idea, 0.0), min(1.0, draft.emphasis.get(view, 0.0)))
    return stress


def _english(wording: TaskText) -> dict[int, _QueryWord]:
    drafts: dict[int, _QueryWord] = {}
    quoted = {part.lower() for name in wording.title_names for part in name.split(".")}
    parts = wording.title, wording.text, wording.prose, " ".join(wording.names)
    for view, part in zip(VIEWS, parts, strict=True):
        spelled = [pair for pair in spelled_terms(part) if not has_chinese(pair[1])]
        counts = Counter(key for key, _ in spelled)
        for place, (key, word) in reversed(list(enumerate(spelled))):
            if word in quoted or not (
                word in SILENT_WORDS or len(word) < 2 or (word.isdigit() and len(word) < 3)
            ):
                stress = _FAINT if word in FAINT_WORDS and word not in quoted else 1.0
                repeats = 1.0 if view == "title" else 1 + math.log(counts[key])
                early = 1 / (1 + place / _OPENING_WORDS) if view == "prose" else 1.0
                draft = drafts.setdefault(key, _QueryWord(word, str(key), {}))
                draft.emphasis[view] = stress * repeats * early
        if view in ("title", "prose"):
            _add_compounds(drafts, [word for _, word in spelled[:200]], view)
    for written in _HYPHENATED.findall(wording.title):
        _guess(drafts, written.replace("-", "").lower(), written, "title", 1.0)
    for written in wording.options:
        _guess(drafts, written.replace("-", "").lower(), written, "code", 1.0)
    return drafts


def _add_compounds(drafts: dict[int, _QueryWord], words: list[str], view: str) -> None:
    """Prose writes "reverse proxy" where code has `ReverseProxy` or `reverseproxy`."""
    for first, second in pairwise(words):
        if first not in SILENT_WORDS and second not in SILENT_WORDS and len(first) > 1 < len(second):
            _guess(drafts, first + second, f"{first} {second}", view, 0.7)


def _add_abbreviations(drafts: dict[int, _QueryWord], corpus: Corpus) -> None:
    """Prose writes "enumeration" where a file is called `enums`, and "address" where code has `addr`."""
    for draft in [d for d in drafts.values() if d.emphasis.get("title", 0) > 0 and not d.guessed]:
        for other in other_spellings(draft.word):
            stress = 0.6 * draft.emphasis["title"]
            drafts.setdefault(
                term(other), _QueryWord(other, draft.idea, dict.fromkeys(VIEWS[:3], stress), guessed=True)
            )
    long = [
        d
        for d in drafts.values()
        if d.emphasis.get("title", 0) >= 1 and d.word.isascii() and d.word.isalpha()
    ]
    cuts = [(d, d.word[:size]) for d in long for size in range(4, min(8, len(d.word) - 2))]
    used = corpus.in_some_path(np.array([term(cut) for _, cut in cuts], np.uint32))
    for (draft, cut), is_used in zip(cuts, used.tolist(), strict=True):
        if is_used and term(cut) not in drafts:
            drafts[term(cut)] = _QueryWord(cut, draft.idea, {"title": 0.5, "text": 0.5}, guessed=True)


def _guess(drafts: dict[int, _QueryWord], word: str, label: str, view: str, stress: float) -> None:
    draft = drafts.setdefault(term(word), _QueryWord(label, word, {}, guessed=True))
    for each in (view, "text"):
        draft.emphasis[each] = max(draft.emphasis.get(each, 0.0), stress)


def _add_chinese(drafts: dict[int, _QueryWord], wording: TaskText, corpus: Corpus) -> None:
    for draft in drafts.values():
        draft.emphasis["code"] = draft.emphasis.get("text", 0.0)
        draft.emphasis.pop("prose", None)
    for sense in senses(wording.text, corpus):
        draft = drafts.setdefault(sense.term, _QueryWord(sense.label, sense.word, {}, sense.guessed))
        views = ["text", "code" if sense.translated else "prose"]
        for view in [*views, "title"] if sense.word in wording.title else views:
            draft.emphasis[view] = max(draft.emphasis.get(view, 0.0), sense.weight)
