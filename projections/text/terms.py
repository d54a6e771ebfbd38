"""Turns code and prose into terms, so that `bulk_update`, `bulkUpdate` and "bulk updates" meet.

A term is the CRC-32 of its stem. It needs no vocabulary, so a file's terms depend on that file alone.
"""

import re
import struct
from enum import IntEnum
from functools import lru_cache
from zlib import crc32

import numpy as np
import Stemmer
from numpy.typing import NDArray

Terms = NDArray[np.uint32]
Integers = NDArray[np.int64]
Scores = NDArray[np.float64]

LINE_END = 0
"""The term that stands for the end of a line."""

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
"""Scripts written without spaces, which are indexed as overlapping pairs of characters."""

_LONGEST_WORD = 80
_REMEMBERED_TOKENS = 400_000
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_RUNS = re.compile(f"([{UNSPACED}]+)|([^\\W{UNSPACED}]+)")
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or b in b"_\n" else 32 for b in range(256))
_pack = struct.Struct("I").pack
_stem = Stemmer.Stemmer("english", 0).stemWord


class Field(IntEnum):
    """Where in a file a term stands. XOR with the field gives the term's key in the one shared index."""

    BODY = 0
    NAMES = 0x5BD1E995
    PATH = 0x27D4EB2F
    DEFINES = 0x165667B1


def words(token: str) -> list[str]:
    """The lower-case words of one token: a compound identifier gives itself, then its parts."""
    if token.isascii():
        parts = _PARTS.findall(token) if len(token) <= _LONGEST_WORD else []
        parts = [part.lower() for part in parts]
        return ["".join(parts), *parts] if len(parts) > 1 else parts
    found: list[str] = []
    for unspaced, spaced in _RUNS.findall(token):
        if unspaced:
            found += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        else:
            found += words(spaced) if spaced.isascii() else [spaced.casefold()]
    return found


def term(word: str) -> int:
    return crc32(_stem(word).encode()) | 1 if word.isascii() else crc32(word.encode()) & ~1 or 2


def is_english(keys: Terms) -> NDArray[np.bool_]:
    """The last bit of a term says whether its word is in ASCII."""
    return (keys & 1).astype(bool)


def name_key(name: str) -> int:
    """The key of a whole name as it is defined: not split or stemmed, and case matters."""
    return crc32(name.encode(errors="replace"))


class _TokenTerms(dict[bytes, bytes]):
    """Each token's terms, packed. Few tokens are new, so a file is tokenised at the speed of `join`."""

    def __missing__(self, token: bytes) -> bytes:
        if len(self) > _REMEMBERED_TOKENS:
            self.clear()
        text = token.decode(errors="ignore")
        if token == b"\x01":
            packed = _pack(LINE_END)
        elif not text.isascii():
            # Most are one word of a script with spaces, which needs no pattern.
            is_plain = text.isalpha() and max(text) < UNSPACED[0]
            packed = b"".join(map(_pack, map(term, [text.casefold()] if is_plain else words(text))))
        elif (found := words(text)) == [text]:
            packed = _pack(term(text))
        else:
            # The parts of names recur, and are stemmed once.
            packed = b"".join([self[w.encode()] if w.isalpha() else _pack(term(w)) for w in found])
        self[token] = packed
        return packed


_TOKEN_TERMS = _TokenTerms()


def terms(text: bytes | str) -> Terms:
    """Every term of a text in order, with `LINE_END` after each line."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    tokens = data.translate(_SEPARATORS).replace(b"\n", b" \x01 ").split()
    return np.frombuffer(b"".join(map(_TOKEN_TERMS.__getitem__, tokens)), np.uint32)


def forget_tokens() -> None:
    """Free the memory that indexing many files took."""
    _TOKEN_TERMS.clear()


def spelled_terms(text: str) -> list[tuple[int, str]]:
    """The same terms as `terms`, without line ends, each with the word that it came from."""
    tokens = text.encode(errors="replace").translate(_SEPARATORS).decode().split()
    return [pair for token in tokens for pair in _spelled(token)]


@lru_cache(8192)
def _spelled(token: str) -> list[tuple[int, str]]:
    return [(term(word), word) for word in words(token)]
