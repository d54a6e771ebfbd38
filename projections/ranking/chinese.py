"""Lets a Chinese task find English code: its words, their dictionary meanings, and the repository's own."""

import math
import re
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from lodemap.projections.ranking.dictionary import glossary, meanings, simplified, traditional
from lodemap.projections.ranking.kana_hangul import is_japanese_or_korean, spoken_words
from lodemap.projections.ranking.task_text import FAINT_WORDS
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.terms import UNSPACED, Terms, is_english, term, words

_RUN = re.compile(f"[{UNSPACED}]+")
_KANJI = re.compile("[\u4e00-\u9fff]{2,}")
_MOST_WORDS = 60
_LEARNED_WORDS = 12
_FILES_CONSULTED = 16
_LINES_PER_FILE = 6
_LONGEST_ENTRY = 5


class Translation(Struct, frozen=True):
    """A term that may stand for a word of the task."""

    word: str
    """As the task has it."""
    term: int
    label: str
    weight: float
    translated: bool
    guessed: bool = False


def has_chinese(text: str) -> bool:
    return not text.isascii() and _RUN.search(text) is not None


def senses(text: str, corpus: Corpus) -> Iterator[Translation]:
    runs = _RUN.findall(text)
    for run in filter(is_japanese_or_korean, runs[:_MOST_WORDS]):
        for pairs in spoken_words(run):
            written = pairs[0] + "".join(pair[1] for pair in pairs[1:])
            yield from (Translation(written, term(p), written, 1 / len(pairs) ** 0.5, False) for p in pairs)
    runs = [each for run in runs for each in (_KANJI.findall(run) if is_japanese_or_korean(run) else [run])]
    spoken = dict(pair for run in runs[:_MOST_WORDS] for pair in _segment(run))
    telling = [pair for pair in spoken.items() if glossary().get(pair[1]) != []][:_MOST_WORDS]
    for place, (written, word) in enumerate(telling):
        english = _in_vocabulary(meanings(word), corpus)
        stress = 0.3 if next(iter(meanings(word)), "") in FAINT_WORDS else 1.0
        if len(word) == 1:
            stress *= 1.0 if word in glossary() else 0.3
        for form in dict.fromkeys([written, word, traditional(word)]):
            for pair in words(form):
                yield Translation(
                    written, term(pair), written, stress / len(words(form)) ** 0.5, translated=False
                )
        for each, weight in english.items():
            yield Translation(written, term(each), f"{written} ({each})", stress * weight, translated=True)
        if len(word) > 1 and stress == 1 and place < _LEARNED_WORDS:
            for key, weight in _learned(word, corpus):
                yield Translation(written, key, written, weight, translated=True)
    if telling:
        # A pair of characters across two words finds the very phrase, in a comment or a message.
        for pair in dict.fromkeys(pair for run in runs[:_MOST_WORDS] for pair in words(run)):
            yield Translation(pair, term(pair), pair, 0.3, translated=False, guessed=True)


def _segment(run: str) -> Iterator[tuple[str, str]]:
    """Each word as written and in simplified characters. The glossary mends the segmenter's cuts."""
    import rjieba

    plain = simplified(run)
    pieces: list[str] = rjieba.cut(plain)
    at = index = 0
    while index < len(pieces):
        taken = next((n for n in (3, 2) if "".join(pieces[index : index + n]) in glossary()), 1)
        word = "".join(pieces[index : index + taken])
        for part in _known_parts(word):
            yield run[at : at + len(part)], part
            at += len(part)
        index += taken


def _known_parts(word: str) -> list[str]:
    if len(word) < 3 or word in glossary():
        return [word]
    for size in range(min(_LONGEST_ENTRY, len(word) - 1), 1, -1):
        if word[:size] in glossary():
            return [word[:size], *_known_parts(word[size:])]
        if word[-size:] in glossary():
            return [*_known_parts(word[:-size]), word[-size:]]
    return [word] if meanings(word) else [word[:2], *_known_parts(word[2:])]


def _in_vocabulary(english: dict[str, float], corpus: Corpus) -> dict[str, float]:
    keys = np.array([term(word) for word in english], np.uint32)
    used = corpus.find(keys).found(len(keys)) | corpus.in_some_path(keys)
    kept = [pair for pair, is_used in zip(english.items(), used.tolist(), strict=True) if is_used]
    return dict(sorted(kept, key=lambda pair: -pair[1])[:5])


def _learned(word: str, corpus: Corpus) -> list[tuple[int, float]]:
    """Terms that keep this word company: in comments, beside messages' keys, in translation files."""
    key = term(word[-2:])
    found = corpus.find(np.array([key], np.uint32))
    files = found.document[np.lexsort((found.document, -found.count))][:_FILES_CONSULTED]
    around = [lines for file in files.tolist() for lines in _company(corpus, file, key)]
    if len(around) < 2:
        return []
    company, counts = np.unique(np.concatenate(around), return_counts=True)
    often = (counts >= max(2, 0.25 * len(around))) & is_english(company)
    company, shares = company[often], counts[often] / (len(around) + 2)
    rare_enough = min(3.0, math.log1p(len(corpus)) / 2)
    worth = shares * np.minimum(corpus.rarity(corpus.find(company), len(company)) / rare_enough, 1)
    best = np.argsort(-worth, kind="stable")[:3]
    return [(int(company[i]), min(0.9, 1.4 * float(worth[i]))) for i in best.tolist() if worth[i] > 0.15]


def _company(corpus: Corpus, file: int, key: int) -> Iterator[Terms]:
    outline = corpus.outline(file)
    places = np.flatnonzero(outline.sequence == int(outline.vocabulary.searchsorted(key)))
    lines = np.unique(outline.line_ends.searchsorted(places))
    for line in lines[:: max(1, len(lines) // _LINES_PER_FILE)][:_LINES_PER_FILE].tolist():
        first = outline.line_ends[line - 2] if line >= 2 else 0
        last = outline.line_ends[min(line + 1, len(outline.line_ends) - 1)]
        yield outline.vocabulary[np.unique(outline.sequence[first:last])]
