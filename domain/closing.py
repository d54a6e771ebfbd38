"""The parts of an agent's closing message that are worth keeping: what it did, why, and what is left."""

import re

LONGEST_PART = 400
_LONGEST_READ = 20_000
_LONGEST_HEADING = 50
_WHY, _LEFT = "Why: ", "Left: "

_MARKUP = re.compile(r"[#>*\s-]*+(?:\d{1,2}[.)] )?")
_ITEM = re.compile(r"\s*+(?:[-*+•]|\d{1,2}[.)、])")
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z`])|(?<=[。！？])")
_WHY_HEADING = re.compile(
    r"(?:the )?(?:why|root cause|cause|reason|rationale|problem|diagnosis)\b|根本?原因|根因|原因|为什么", re.I
)
_LEFT_HEADING = re.compile(
    r"left\b|remaining|to[ -]?do|next\b|still |not (?:yet )?done|outstanding|follow[ -]?ups?\b|pending"
    r"|what(?:'s| is)? (?:left|remains|next)|open (?:items|questions)|known (?:issues|limit)|unfinished"
    r"|待办|剩余|剩下|下一步|接下来|未完成|后续|遗留|还[需要没差剩]",
    re.I,
)
_SAYS_WHY = re.compile(
    r"\b(?:because|caused by|(?:root|the|real) cause|the reason|due to|turn(?:s|ed) out"
    r"|the (?:real )?(?:issue|problem|bug|culprit) (?:was|is))\b|因为|由于|原因|根因|导致|问题(?:出在|在于)",
    re.I,
)
_SAYS_LEFT = re.compile(
    r"\b(?:still (?:needs?|fail\w{0,3}|to\b|ha(?:s|ve) to|missing|broken|open|pending)|left to do|yet to\b"
    r"|not yet|(?:have|has|did)(?:n't| not) (?:yet|\w{2,20} (?:\S{1,40} ){0,5}yet)|remains? to|what remains"
    r"|(?:is|are)(?:n't| not) (?:done|finished|implemented|wired)|(?:is|are) (?:still )?left\b|next,? I\b"
    r"|next steps?\b|remaining (?:work|steps?|tasks?)|ran out of|todo:)"
    r"|还(?:需要|没有?|未|要|剩|差)|尚未|仍(?:然|需|未)|下一步|接下来|未完成|待(?:完成|处理|办)|剩下",
    re.I,
)
_NOTHING_LEFT = re.compile(r"\b(?:nothing|none|no (?:further|remaining|more))\b|^(?:无|没有)", re.I)


def closing_parts(message: str) -> tuple[str, str, str]:
    """Its opening, its reasons and what is left to do, without any code that it quotes."""
    prose = "\n\n".join(message[:_LONGEST_READ].replace("\r\n", "\n").split("```")[::2]).strip()
    opening = prose.partition("\n\n")[0].strip()
    found: dict[str, list[str]] = {_WHY: [], _LEFT: []}
    under, is_list = "", False
    for line in prose.split("\n"):
        text = _plain(line)
        title, colon, rest = text.replace("：", ":").partition(":")
        is_heading = line.startswith("#") or (line.startswith("**") and line.rstrip().endswith("**"))
        is_item = bool(_ITEM.match(line)) and not line.startswith("**")
        kind = _kind(title) if (colon or is_heading) and len(title) <= _LONGEST_HEADING else ""
        if not text:
            under = "" if under and found[under] and not is_list else under
        elif kind:
            under, is_list = kind, not rest.strip()
            found[kind] += filter(None, [text[len(title) + 1 :].strip()])
        elif under and not is_heading and (is_item or not found[under]):
            found[under].append(text)
        else:
            under = ""
            for sentence in _SENTENCE_END.split(text):
                if kind := _LEFT if _SAYS_LEFT.search(sentence) else _WHY * bool(_SAYS_WHY.search(sentence)):
                    found[kind].append(sentence.strip())
                    under, is_list = kind * sentence.endswith((":", "：")), True
    left = [each for each in found[_LEFT] if not _NOTHING_LEFT.match(each)]
    return "" if opening.startswith((_WHY, _LEFT)) else opening, _joined(found[_WHY]), _joined(left)


def worth_keeping(message: str) -> list[str]:
    """The paragraphs to store, from which `closing_parts` gets the same parts again."""
    opening, why, left = closing_parts(message)
    said = _plain(" ".join(opening[:LONGEST_PART].split()))
    more = [label + part for label, part in ((_WHY, why), (_LEFT, left)) if part not in said]
    return list(filter(None, [opening, *more]))


def _kind(title: str) -> str:
    return _LEFT if _LEFT_HEADING.match(title) else _WHY if _WHY_HEADING.match(title) else ""


def _plain(line: str) -> str:
    markup = _MARKUP.match(line)
    return line[markup.end() if markup else 0 :].replace("**", "").strip()


def _joined(parts: list[str]) -> str:
    text = ""
    for part in dict.fromkeys(parts):
        if part not in text:
            text = part if text in part else text + (" " if text[-1] in ".:;!?。：" else "; ") + part
    return text
