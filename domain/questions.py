"""Splits a question about code, in English or Chinese, into parts that can each be looked up."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lodemap.domain.routes import METHODS

Intent = Literal["definition", "callers", "callees", "subtypes", "tests", "configuration", "flow", "topic"]

MOST_PARTS = 8

_OPENERS = (
    "where|who|what|which|how|when|why|find|trace|show|list|locate|explain|identify|tell|its|their|is it"
)
_BETWEEN_CLAUSES = re.compile(
    rf"[;?？；。\n]|\.\s+(?=[A-Z])|(?:^|\s)\(?\d[.)]\s"
    rf"|(?:,\s*|\s)(?:(?:and|then|also|plus),?\s+)+(?=(?:{_OPENERS}|the tests?)\b)"
    rf"|,\s*(?=(?:{_OPENERS})\b)|，|以及|并且|然后|还有",
)
_ASKS: dict[Intent, str] = {
    "tests": r"\b(?:tests?|tested|testing|covers?|covered)\b|测试|測試",
    "subtypes": r"\b(?:subclass\w*|subtypes?|implements?|implementations|implementers|extends?|inherit\w*)\b"
    r"|继承|子类|实现了",
    "callers": r"\b(?:call\w*|invok\w+|uses?|used|usages?|referenc\w+|reach\w*)\b|调用|調用|呼叫|使用|引用",
    "configuration": r"\b(?:configured|configures?|configuration of|set)\b|配置|设置|設定",
    "definition": r"\b(?:defin\w+|declar\w+|implemented)\b|定义|定義|声明",
}
_FLOW = re.compile(
    r"(?i)\bwhat (?:\w++ )?happens\b(?: when| if| after| on| during)?"
    r"|\b(?:flow|journey|lifecycle) (?:of|for|when)\b"
    r"|\bflow\W{0,3}\Z|\bwalk (?:me )?through\b|\bend[ -]to[ -]end\b"
    r"|\bfrom the (?:page|view|ui|front ?end) to\b"
    r"|\bhow (?:is|are|does|do) (?=an? |the )"
    r"(?=[^?]{0,60}\b(?:saved|created|updated|deleted|submitted|stored)\b)"
    r"|时?(?:会|都)?[发發]生了?什[么麼]|的?(?:完整|整个|调用)?(?:流程|链路)(?:是什么|是怎样的)?"
)
_ROUTE = re.compile(rf"\b(?:{'|'.join(METHODS)}) /", re.ASCII)
_PASSIVE = re.compile(r"called|invoked|used|usages?|referenced|reached|callers?|references", re.IGNORECASE)
_KINDS = r"class|interface|function|method|struct|enum|trait|type|constant|variable|macro|module"
_GRAMMAR = frozenset(
    f"""{_OPENERS.replace("|", " ")} {_KINDS.replace("|", " ")} a an the is are was be been does do did
    can i me we it them this that these those of in on for from by to at with and or all any also
    then please get gets exactly code file files place places site sites source located live lives
    classes functions methods types symbol implementation directly anywhere there""".split()
)
_TOKEN = re.compile(r"`([^`\n]+)`|([A-Za-z_$][\w$]*(?:(?:\.|::|#|->|/|-)[\w$]+)*)(\(\))?", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_$./:#>]|[a-z0-9][A-Z]|^[A-Z].*[A-Z0-9]")
_LISTED = re.compile(
    rf"\s{{0,9}}+(?:(?:{_KINDS})\s*+)?(?:,|、|和|与|,?\s{{0,9}}+(?:and|or)\b)\s*(?:the\s+)?", re.IGNORECASE
)
_REFERS_BACK = re.compile(r"\b(?:it|its|them|their|this|that)\b|它|其|该", re.IGNORECASE)
_CHINESE_GRAMMAR = re.compile(
    r"在|哪里|哪儿|哪个|哪些|哪|谁|被|了|的|是|有|它|该|其|找到|查找|找出|请"
    r"|如何|怎么|地方|文件|函数|方法|接口|类|中|又|什么"
)


class QuestionPart(Struct, frozen=True):
    text: str
    intent: Intent
    name: str = ""
    """What it asks about, or "" where it describes the thing instead of naming it."""
    within: tuple[str, ...] = ()
    """Names that narrow it down: the class or file of a definition, or the caller in "how Y calls X"."""
    kind: str = ""
    is_quoted: bool = False
    """The name is spelled as code, so nothing else will do for it."""


class _Name(Struct, frozen=True):
    text: str
    start: int
    end: int
    is_quoted: bool


def split_question(question: str) -> list[QuestionPart]:
    parts: list[QuestionPart] = []
    # "In orders.py, where is..." is one clause.
    joined = re.sub(r"^((?:In|Within) [^,;?]{1,80}),", r"\1", question, flags=re.IGNORECASE)
    for clause in filter(None, (each.strip(" \t\r,.:") for each in _BETWEEN_CLAUSES.split(joined))):
        if _FLOW.search(clause) or _asks_about_route(clause):
            # In Chinese the action may stand in a clause of its own: "保存公告时，会发生什么".
            before = parts.pop().text if parts and not without_flow_words(clause).strip() else ""
            parts.append(QuestionPart(f"{before} {clause}".strip(), "flow"))
        else:
            parts += _parts(clause, parts[-1] if parts else None)
    return list(dict.fromkeys(parts)) or [QuestionPart(question, "topic")]


def without_flow_words(question: str) -> str:
    return _FLOW.sub(" ", question)


def _asks_about_route(clause: str) -> bool:
    """A route's flow tells who requests it, what handles it and which table it reaches, but not its tests."""
    prose = re.sub(r"/[!-~]*+", "", clause)
    return bool(_ROUTE.search(clause)) and not re.search(_ASKS["tests"], prose, re.IGNORECASE)


def _parts(clause: str, before: QuestionPart | None) -> Iterator[QuestionPart]:
    names = _quoted_names(clause)
    grammar = clause
    for name in names:
        grammar = grammar[: name.start] + " " * (name.end - name.start) + grammar[name.end :]
    asked = {intent: m for intent, asks in _ASKS.items() if (m := re.search(asks, grammar, re.IGNORECASE))}
    rest = re.sub("|".join(_ASKS.values()), lambda m: " " * len(m[0]), grammar, flags=re.IGNORECASE)
    words = [_Name(m[0], *m.span(), False) for m in _TOKEN.finditer(rest) if m[0].lower() not in _GRAMMAR]
    described = len(words) > 1 or bool(re.search(r"[\u4e00-\u9fff]", _CHINESE_GRAMMAR.sub("", rest)))
    if not described:
        names = sorted([*names, *words], key=lambda name: name.start)
    elif all(name.text.isupper() and name.text.isalpha() for name in names):
        names = []  # In "the CSRF token check", an acronym is one more word.
    kind = found[0].lower() if (found := re.search(rf"\b(?:{_KINDS})\b", grammar, re.IGNORECASE)) else ""
    if "tests" in asked and "callers" in asked and not _LISTED.search(grammar):
        del asked["callers"]  # "Which tests call X?"
    intents = sorted(asked, key=lambda intent: asked[intent].start())
    for intent in intents or ["topic" if described else "definition"]:
        subjects, within = _listed(names, clause)
        refers_back = bool(_REFERS_BACK.search(grammar))
        if intent == "callers" and not _PASSIVE.fullmatch(asked[intent][0]) and "被" not in grammar:
            callers = [name for name in names if name.start < asked[intent].start()]
            subjects, within = _listed(names[len(callers) :], clause)[0], tuple(name.text for name in callers)
            if not subjects and re.search(
                r"\bwhat (?:does|do)\b|(?:了|用)(?:什么|哪些)", grammar, re.IGNORECASE
            ):
                intent, subjects, within = "callees", callers, ()
            elif not subjects and not refers_back:
                subjects, within = callers, ()
        elif refers_back and before and before.name and intent == "callers":
            subjects, within = [], tuple(name.text for name in names)
        if subjects and not (refers_back and before and not before.name and not subjects[0].is_quoted):
            yield from (
                QuestionPart(clause, intent, each.text, within, kind, each.is_quoted) for each in subjects
            )
        elif before and (refers_back or not described):
            text = clause if before.name else f"{before.text}: {clause}"
            yield QuestionPart(text, intent, before.name, within, before.kind, before.is_quoted)
        else:
            yield QuestionPart(clause, intent, kind=kind)


def _quoted_names(clause: str) -> list[_Name]:
    names = []
    is_chinese = bool(re.search(r"[\u4e00-\u9fff]", clause))
    for m in _TOKEN.finditer(clause):
        is_plain = m[2] and m[2].lower() in _GRAMMAR
        by_kind = re.match(rf" (?:{_KINDS})\b", clause[m.end() :]) and clause[: m.start()].endswith("the ")
        is_proper = m.start() > 0 and m[0][0].isupper() and m[0] != "I" and not is_plain
        is_proper |= is_chinese
        if m[1] or m[3] or by_kind or is_proper or _LOOKS_LIKE_CODE.search(m[0]):
            text = re.sub(r"::|#|->", ".", (m[1] or m[2]).partition("(")[0].strip())
            names.append(_Name(text, *m.span(), True))
    return names


def _listed(names: list[_Name], clause: str) -> tuple[list[_Name], tuple[str, ...]]:
    """The names that are asked about, as in "A, B and C", and those that only say where to look."""
    if len(names) > 1 and re.fullmatch(r"\s*(?:'s|中?的|里的?|中)\s*", clause[names[0].end : names[1].start]):
        return names[1:2], (names[0].text,)
    if len(names) > 1 and re.search(r"\b(?:in|within) (?:the )?$", clause[: names[0].start], re.IGNORECASE):
        return _listed(names[1:], clause)[0], (names[0].text,)
    count = 1
    while count < len(names) and _LISTED.fullmatch(clause[names[count - 1].end : names[count].start]):
        count += 1
    return names[:count], tuple(name.text for name in names[count:])


def label_of(part: QuestionPart) -> str:
    if not part.name or part.intent == "topic":
        return part.text
    within = f" in {' '.join(part.within)}" if part.within else ""
    return f"{part.intent} of {part.name}{within}"
