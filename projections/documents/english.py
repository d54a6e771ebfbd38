"""Puts English words in the place of Chinese ones, so that an English model can compare the two."""

import re

from lodemap.projections.documents.chunk_index import UNSPACED_RUN, cut_chinese
from lodemap.projections.ranking.dictionary import glossary, meanings
from lodemap.projections.ranking.kana_hangul import is_japanese_or_korean

_MEANINGS = 2
_NEARLY_AS_USUAL = 0.7
_PUNCTUATION = re.compile("[，。、？！：；（）“”]")


def in_english(text: str) -> str:
    """Word for word, with no grammar. Other text stays as it is."""
    if not UNSPACED_RUN.search(text):
        return text
    return " ".join(_PUNCTUATION.sub(" ", UNSPACED_RUN.sub(_english_run, text)).split())


def _english_run(run: re.Match[str]) -> str:
    if is_japanese_or_korean(run[0]):
        return " "
    found = []
    for _, word in cut_chinese(run[0]):
        if glossary().get(word) or (len(word) > 1 and word not in glossary()):
            usual = sorted(meanings(word).items(), key=lambda pair: -pair[1])[:_MEANINGS]
            found += [english for english, weight in usual if weight >= _NEARLY_AS_USUAL * usual[0][1]]
    return f" {' '.join(found)} "
