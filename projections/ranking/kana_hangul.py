"""The words of Japanese and Korean text, which a segmenter for Chinese would cut into single letters."""

import re

from lodemap.projections.text.terms import UNSPACED, words

_RUN = re.compile(f"[{UNSPACED}]+")
_OWN_SCRIPT = re.compile("[\u3040-\u30ff\uac00-\ud7af]")
_ONE_SCRIPT = re.compile("[\u3040-\u309f]+|[\u30a0-\u30ff]+|[\uac00-\ud7af]+|[^\u3040-\u30ff\uac00-\ud7af]+")
_KOREAN_ENDING = re.compile(
    "(?<=..)(?:에서|으로|해줘|해주세요|하세요|합니다|입니다|하는|하기|[은는이가을를의에도])$"
)


def is_japanese_or_korean(run: str) -> bool:
    return _OWN_SCRIPT.search(run) is not None


def without_grammar(text: str) -> str:
    """With a space for each particle and ending, so that two prompts are compared by their words."""
    if text.isascii():
        return text
    return _RUN.sub(
        lambda run: (
            " ".join(p for word in spoken_words(run[0]) for p in word)
            if is_japanese_or_korean(run[0])
            else run[0]
        ),
        text,
    )


def spoken_words(run: str) -> list[list[str]]:
    """Each as the pairs of characters that index it. Hiragana beside another script is mostly grammar."""
    parts = list(_ONE_SCRIPT.finditer(run))
    found = []
    for part in parts:
        word = _KOREAN_ENDING.sub("", part[0])
        if len(word) == 1 and not is_japanese_or_korean(word):
            found.append(words(run[part.start() : part.end() + 1]))  # One kanji, with its ending.
        elif len(parts) == 1 or not "\u3040" <= word[0] <= "\u309f":
            found.append(words(word))
    return found
