"""An inverted index as one sorted array, and BM25 over what it finds."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.projections.text.terms import Integers, Scores, Terms

Postings = NDArray[np.uint64]
"""Sorted; each holds a term (32 bits), a document's number (24) and a count (8)."""

MOST_COUNTED = 255


class Matches(Struct, frozen=True):
    """Parallel arrays: the query's term number `asked` occurs `count` times in `document`."""

    asked: Integers
    document: Integers
    count: Integers

    def found(self, terms: int) -> NDArray[np.bool_]:
        """For each of the terms that were asked for, whether any document has it."""
        return np.bincount(self.asked, minlength=terms) > 0


def pack_postings(terms: Terms, documents: Integers, counts: NDArray[np.uint8]) -> Postings:
    """They are yet to be sorted."""
    packed = terms.astype(np.uint64)
    packed <<= np.uint64(24)
    packed |= documents.view(np.uint64)
    packed <<= np.uint64(8)
    packed |= counts
    return packed


def count_postings(terms: Terms, documents: Integers) -> Postings:
    """The postings of single occurrences, in which a (term, document) pair may repeat."""
    pairs, counts = np.unique(
        pack_postings(terms, documents, np.zeros(len(terms), np.uint8)), return_counts=True
    )
    return pairs | np.minimum(counts, MOST_COUNTED).astype(np.uint64)


def look_up(postings: Postings, terms: Terms) -> Matches:
    lowest = terms.astype(np.uint64) << np.uint64(32)
    starts = postings.searchsorted(lowest)
    sizes = postings.searchsorted(lowest | np.uint64(0xFFFFFFFF)) - starts
    found = postings[spans(starts, sizes)].view(np.int64)
    return Matches(np.repeat(np.arange(len(terms)), sizes), (found >> 8) & 0xFFFFFF, found & 0xFF)


def spans(starts: Integers, sizes: Integers) -> Integers:
    """The concatenation of `range(start, start + size)` for each pair."""
    offsets: Integers = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.arange(len(offsets)) + offsets


def rarity(holders: Scores | Integers, total: float) -> Scores:
    """BM25's inverse document frequency."""
    return np.log1p((np.maximum(total - holders, 0) + 0.5) / (holders + 0.5))


def saturation(matches: Matches, relative_lengths: Scores, k1: float = 1.2, b: float = 0.75) -> Scores:
    """BM25's worth of each match's count, below 1, given each document's length over the mean."""
    return matches.count / (matches.count + (k1 * (1 - b + b * relative_lengths))[matches.document])


def total(matches: Matches, worth: Scores | float, weights: Scores, documents: int) -> Scores:
    """Each document's sum of its matches' worth times their terms' weights."""
    return add_up(matches.document, worth * weights[matches.asked], documents)


def add_up(groups: Integers, values: Scores, size: int) -> Scores:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def greatest(groups: Integers, values: Scores, size: int) -> Scores:
    best = np.zeros(size)
    np.maximum.at(best, groups, values)
    return best
