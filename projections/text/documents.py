"""One version of one file as the index stores it: a bag of terms, and the same terms in order."""

import posixpath
import threading
from array import array
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import msgspec
import numpy as np
import zstandard
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.errors import ProjectionDamaged
from lodemap.domain.facts import Symbol
from lodemap.projections.text.postings import MOST_COUNTED
from lodemap.projections.text.terms import Field, Integers, Terms, name_key, terms


class _Compressors(threading.local):
    def __init__(self) -> None:
        self.own = zstandard.ZstdCompressor(1)


_compressors = _Compressors()


class TermCounts(Struct, frozen=True, array_like=True, gc=False):
    """A file's distinct terms and their counts: first the body's, sorted, then the other fields' keys."""

    keys: bytes
    counts: bytes
    body_terms: int
    body_length: int
    names_length: int
    path_length: int

    def vocabulary(self) -> Terms:
        return np.frombuffer(self.keys, np.uint32, self.body_terms)


def own_name(symbol: Symbol) -> str:
    return symbol.name.rpartition(".")[2]


def short_name(symbol: Symbol) -> str:
    """Its own name behind its parent's, as people quote a method."""
    return ".".join(symbol.name.rsplit(".", 2)[-2:])


def index_document(path: str, text: bytes, symbols: Sequence[Symbol]) -> tuple[bytes, bytes]:
    """The stored forms of a file's bag and sequence."""
    bag, sequence = count_terms(path, text, symbols)
    packed = sequence.astype(_width(bag)).tobytes()
    return _seal(msgspec.msgpack.encode(bag)), _seal(_compressors.own.compress(packed))


def path_counts(path: str) -> TermCounts:
    """The bag of a file whose text is not read."""
    found = terms(posixpath.splitext(path)[0]).tolist()
    counts = Counter(found)
    keys = array("I", [key ^ Field.PATH.value for key in counts])
    return TermCounts(
        keys.tobytes(), bytes(min(n, MOST_COUNTED) for n in counts.values()), 0, 0, 0, len(found)
    )


def count_terms(path: str, text: bytes, symbols: Sequence[Symbol]) -> tuple[TermCounts, NDArray[np.uint32]]:
    """A file's bag, and its terms in order as places in the bag's vocabulary."""
    body = terms(text + b"\n")
    vocabulary, sequence, counts = _distinct(body)
    names = [own_name(symbol) for symbol in symbols]
    defined = [*names, *(short_name(symbol) for symbol in symbols if "." in symbol.name)]
    name_terms, path_terms = terms(" ".join(names)), terms(posixpath.splitext(path)[0])
    defines = np.array(list(map(name_key, defined)), np.uint32)
    fields = (name_terms, Field.NAMES), (path_terms, Field.PATH), (defines, Field.DEFINES)
    keys, _, key_counts = _distinct(np.concatenate([found ^ np.uint32(field) for found, field in fields]))
    bag = TermCounts(
        vocabulary.tobytes() + keys.tobytes(),
        np.minimum(np.concatenate([counts, key_counts]), MOST_COUNTED).astype(np.uint8).tobytes(),
        len(vocabulary),
        len(body) - int(counts[0]),
        len(name_terms),
        len(path_terms),
    )
    return bag, sequence


def _distinct(found: Terms) -> tuple[Terms, NDArray[np.uint32], Integers]:
    """As `np.unique` with the inverse and the counts, but by a plain sort, which is the quicker."""
    paired = found.astype(np.uint64) << np.uint64(32) | np.arange(len(found), dtype=np.uint64)
    paired.sort()
    ordered = (paired >> np.uint64(32)).astype(np.uint32)
    is_first = np.ones(len(found) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:-1])
    starts = is_first.nonzero()[0]
    counts = starts[1:] - starts[:-1]
    places = np.empty(len(found), np.uint32)
    places[paired.astype(np.uint32)] = np.arange(len(counts), dtype=np.uint32).repeat(counts)
    return ordered[starts[:-1]], places, counts


def read_bag(stored: bytes) -> TermCounts:
    return msgspec.msgpack.decode(_unseal(stored), type=TermCounts)


def read_sequence(stored: bytes, bag: TermCounts) -> NDArray[np.unsignedinteger]:
    """The body's terms in order, as places in its vocabulary. Place 0 is the end of a line."""
    return np.frombuffer(zstandard.decompress(_unseal(stored)), _width(bag))


def _width(bag: TermCounts) -> type[np.unsignedinteger]:
    return np.uint8 if bag.body_terms <= 0xFF else np.uint16 if bag.body_terms <= 0xFFFF else np.uint32


def _seal(data: bytes) -> bytes:
    """SQLite notices damage to its own structure, but not inside a value."""
    return data + crc32(data).to_bytes(4)


def _unseal(stored: bytes) -> bytes:
    if not isinstance(stored, bytes) or crc32(data := stored[:-4]).to_bytes(4) != stored[-4:]:
        raise ProjectionDamaged("an indexed file fails its checksum")
    return data
