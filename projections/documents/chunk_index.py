"""Passages, and a BM25 index of them that lives only in memory."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.documents import without_markup
from lodemap.projections.ranking.dictionary import glossary, meanings, programming_words, simplified
from lodemap.projections.ranking.kana_hangul import is_japanese_or_korean, spoken_words
from lodemap.projections.ranking.task_text import SILENT_WORDS
from lodemap.projections.text.postings import Postings, count_postings, greatest, look_up, rarity, saturation
from lodemap.projections.text.terms import UNSPACED, Scores, spelled_terms, term, terms, words

ChunkScores = NDArray[np.float32]
Sense = dict[int, float]
"""The terms that may stand for one word of a question, each with its weight."""

UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_LONGEST_QUESTION = 2000
_K1, _B = 1.2, 0.6
_EXTRA_PASSAGES = 4.5
"""Rarity is judged as if there were a few more passages, so that a word in each of two still counts."""


class TextChunk(Struct, frozen=True, gc=False):
    key: str
    """Changes with its words. It begins with the digests of the payloads that they came from."""
    kind: Literal["document", "task", "signal", "concept"]
    owner: str
    heading: str
    text: str
    start: int = 0
    end: int = 0

    @property
    def words(self) -> str:
        return f"{self.heading}\n{self.text}"

    @property
    def prose(self) -> str:
        """What a model reads of it."""
        return without_markup(self.words) if self.kind == "document" else self.words


class ChunkIndex:
    def __init__(self, passages: Sequence[TextChunk]) -> None:
        self.passages = passages

    def match(self, senses: Sequence[Sense]) -> tuple[ChunkScores, float]:
        """Each passage's score, and the score of one that had each word of the question once."""
        senses = with_chinese(senses) if self._has_chinese else senses
        (postings, lengths), size = self._postings, len(self.passages)
        scores, whole = np.zeros(size), 0.0
        for sense in senses:
            found, weights = look_up(postings, np.array(list(sense), np.uint32)), np.array([*sense.values()])
            holders = np.bincount(found.asked, minlength=len(sense))
            worths = weights * rarity(np.maximum(holders, 1), size + _EXTRA_PASSAGES)
            whole += float((worths[holders > 0] if holders.any() else worths).max())
            each = worths[found.asked] * (_K1 + 1) * saturation(found, lengths, _K1, _B)
            scores += greatest(found.document, each, size)
        return scores.astype(np.float32), whole

    @cached_property
    def _has_chinese(self) -> bool:
        return any(not each.text.isascii() and UNSPACED_RUN.search(each.text) for each in self.passages)

    @cached_property
    def _postings(self) -> tuple[Postings, Scores]:
        """With each passage's length over the mean."""
        each = [terms(f"{passage.heading} {passage.words}".replace("\n", " ")) for passage in self.passages]
        lengths = np.array([len(found) for found in each], np.int64)
        places = np.repeat(np.arange(len(each)), lengths)
        postings = count_postings(np.concatenate([np.zeros(0, np.uint32), *each]), places)
        return postings, lengths * len(each) / max(1, int(lengths.sum()))


def senses_of(question: str) -> list[Sense]:
    """A Chinese word stands for itself and for its English meanings."""
    question = question[:_LONGEST_QUESTION]
    spelled = dict(spelled_terms(UNSPACED_RUN.sub(" ", question)))
    senses = [{key: 1.0} for key, word in spelled.items() if word not in SILENT_WORDS]
    runs = UNSPACED_RUN.findall(question)
    for pairs in (each for run in filter(is_japanese_or_korean, runs) for each in spoken_words(run)):
        senses += [{term(pair): 1 / len(pairs) ** 0.5} for pair in pairs]
    chinese = (run for run in runs if not is_japanese_or_korean(run))
    for written, word in dict(pair for run in chinese for pair in cut_chinese(run)).items():
        if glossary().get(word) != []:
            stress = 1.0 if len(word) > 1 or word in glossary() else 0.3
            own = {term(pair): stress for form in (written, word) for pair in words(form)}
            senses.append({term(each): stress * weight for each, weight in meanings(word).items()} | own)
    return senses


def with_chinese(senses: Sequence[Sense]) -> list[Sense]:
    """Each English word also stands for the Chinese words that mean it."""
    return [_chinese_terms().get(min(each), {}) | each if len(each) == 1 else each for each in senses]


@cache
def _chinese_terms() -> dict[int, Sense]:
    """By English term. Only words of two characters, since text is indexed in pairs."""
    found: dict[int, Sense] = {}
    for word, english in programming_words().items():
        for each, weight in english.items() if len(word) == 2 else ():
            found.setdefault(term(each), {})[term(word)] = weight
    return found


def cut_chinese(run: str) -> list[tuple[str, str]]:
    import rjieba

    found, at = [], 0
    for word in rjieba.cut(simplified(run)):
        size = len(word) if len(word) < 3 or meanings(word) else 2
        found += [
            (run[at + n : at + len(word)][:size], word[n : n + size]) for n in range(0, len(word), size)
        ]
        at += len(word)
    return found


def best_of(scores: ChunkScores, most: int) -> list[int]:
    """The places of the highest scores above 0, the best first, and of equals the earliest."""
    places = np.flatnonzero(scores > 0)
    if len(places) > most:
        places = places[scores[places] >= np.partition(scores[places], -most)[-most]]
    chosen: list[int] = places[np.argsort(-scores[places], kind="stable")][:most].tolist()
    return chosen
