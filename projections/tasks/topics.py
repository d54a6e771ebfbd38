"""Extracts a prompt's terms, and measures the similarity of two prompts."""

import math

from msgspec import Struct

from lodemap.domain.tasks import title_of
from lodemap.projections.ranking.task_text import FAINT_WORDS, SILENT_WORDS
from lodemap.projections.text.terms import spelled_terms, term

_TELLING_START = 1500
_FAINT_TERMS = frozenset(map(term, FAINT_WORDS))


class PromptTopic(Struct, frozen=True):
    title: str
    terms: frozenset[int]
    """Of the words that say what it is about, unlike "please" and "fix"."""


def topic_of(prompt: str) -> PromptTopic:
    spelled = spelled_terms(prompt[:_TELLING_START])
    terms = frozenset(key for key, word in spelled if word not in SILENT_WORDS and len(word) > 1)
    return PromptTopic(title_of(prompt), terms - _FAINT_TERMS)


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    """From 0 to 1. One word in common is chance, unless it is all that both say."""
    shared = len(one & other)
    if shared < 2:
        return float(shared and one == other)
    return shared / math.sqrt(len(one) * len(other))
