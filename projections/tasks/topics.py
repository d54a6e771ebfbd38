"""Extracts a prompt's terms, and measures the similarity of two prompts."""

import math
import re

from msgspec import Struct

from lodemap.domain.prompts import asks_for_attempts, resumes
from lodemap.domain.tasks import title_of
from lodemap.projections.ranking.kana_hangul import without_grammar
from lodemap.projections.ranking.task_text import FAINT_WORDS, SILENT_WORDS, TALK_WORDS
from lodemap.projections.text.terms import spelled_terms, term

_TELLING_START = 1500
_FAINT_TERMS = frozenset(map(term, FAINT_WORDS))
_OPENING = 400
_STEERING_WORDS = (
    "left leave off resume pick back yesterday earlier today morning attempt prior past far solve "
    "claude codex remind began begun started unfinished"
)
_ALSO_SUBJECTS = {"retry", "status", "option", "summary", "undo"}
_STEERING_TERMS = frozenset(map(term, (*TALK_WORDS - _ALSO_SUBJECTS, *_STEERING_WORDS.split())))
_EARLIER = re.compile(
    r"\b(?:last|previous|other|that|our|unfinished) "
    r"(?:session|conversation|chat|task|job|thread|night|week)\b",
    re.I,
)
_CHINESE_STEERING = re.compile(
    "继续|繼續|接着|接著|[上这那]一?次|昨天|之前|以前|刚才|我们|咱们|工作|任务|没做完|未完成|没完成|做完"
    "|停下|地方|哪[里儿些]|什么|怎么"
    "|[尝嘗]?[试試][过過试]?|方法|办法|方案|问题|修复|解决|处理|一下|帮我|这个|那个|已经|关于|提交|谢谢|可以"
    "|做到|剩下|请(?!求)|在(?!线)|[的了吗呢吧啊都做把从好]"
)


class PromptTopic(Struct, frozen=True):
    title: str
    terms: frozenset[int]
    """Of the words that say what it is about, unlike "please", "fix" and "commit"."""
    opening: str
    looks_back: bool
    """It resumes earlier work, or asks what was tried."""


def topic_of(prompt: str) -> PromptTopic:
    looks_back = resumes(prompt) or asks_for_attempts(prompt)
    return PromptTopic(title_of(prompt), subject_terms(prompt), prompt[:_OPENING], looks_back)


def subject_terms(text: str) -> frozenset[int]:
    """Without the words that only steer a conversation, such as "commit" and "yesterday"."""
    spelled = spelled_terms(
        _CHINESE_STEERING.sub(" ", without_grammar(_EARLIER.sub(" ", text[:_TELLING_START])))
    )
    terms = frozenset(key for key, word in spelled if word not in SILENT_WORDS and len(word) > 1)
    return terms - _FAINT_TERMS - _STEERING_TERMS


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    """From 0 to 1. One word in common is chance, unless it is all that both say."""
    shared = len(one & other)
    if shared < 2:
        return float(shared and one == other)
    return shared / math.sqrt(len(one) * len(other))
