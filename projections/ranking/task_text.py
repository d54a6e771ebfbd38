"""Splits a task's text into title, prose and code, and drops its stop words."""

import re

from msgspec import Struct

LONGEST_READ = 24_000
"""Characters of a task that are ranked on. A longer one gives its start and its end, where errors are."""
_LONGEST_TITLE = 240

SILENT_WORDS = frozenset(
    """
    a about above actually after again ahead all almost already also although always am an and another any
    anything anyway are aren as at awesome be because been before being below between both but by bye can
    cannot carry cheers cool could couldn d did didn do does doesn doing don done during e each eg either else
    enough etc even ever every everything excellent few fine for from further g go goes going good got great
    had has hasn have haven having he hello her here hey hi him his hmm how however i ie if in indeed instead
    into is isn it its itself just let lets lgtm like likely ll look looks lot m many may maybe me might mine
    more most much must my need needed needs nice no nope nor not nothing now of oh ok okay on once one only
    onto or other otherwise our ours out over own perfect perhaps please pls pretty probably proceed quite
    rather re really s said same see seem seems shall she should shouldn since so some something sorry sounds
    still such sure t than thank thanks that the their them then there therefore these they thing things think
    this those though through thus thx to too under until up upon us ve very via want wanted wants was wasn
    way we well were what whatever when whenever where whether which while who whom whose why will with within
    without won would wouldn wow yeah yep yes yet you your yours
    """.split()  # noqa: SIM905
)
FAINT_WORDS = frozenset(
    """
    able actual add added adding adds allow avoid behavior behaviour better broken bug bugs case cases cause
    caused causes change changed changes code continue correct correctly current currently describe
    description ensure example expect expected fail failed failing fails feature fix fixed fixes fixing
    following get gets give gives handle handling happen happens implement improve incorrect incorrectly
    issue keep make makes modified new next possible prevent problem proper properly refactor remove
    reproduce result results right start step steps stop support try unexpected update use used uses using
    wait work working works wrong
    """.split()  # noqa: SIM905
)
"""Words of the trade of asking for a change. They count a little, since code uses them too."""

TALK_WORDS = frozenset(
    """
    affect affects amend approach approve branch break breaks check commit diff explain file files finish
    finished first good idea last line merge open option plan pr previous pull push rebase redo rename rerun
    rest retry revert review run say second ship show status summarise summarize summary tell test tests
    think third time understand undo write
    """.split()  # noqa: SIM905
)
"""Words for steering an agent. They count in full, but a prompt with no others names no code."""

_COMMENT = re.compile(r"<!--(?:(?!<!--).){0,4000}?-->", re.DOTALL)
_ADDRESS = re.compile(r"https?://[^\s)>\]]+")
_VERSION_LINE = re.compile(
    r"^[ \t*-]*+[\w .()-]{1,30}(?::|==| {2})\s*+(?:None|v?\d+\.\d[\w.+-]*)\s*$", re.MULTILINE
)
_SENTENCE_END = re.compile(r"[.?!;]\s|[。？！；]")
_CODE_LINE = re.compile(
    r"\s{2,}|\t|>>>|\.\.\. |\$ |(?:from \S+ )?import |def |class |[\w.\[\]]+ ?= ?\S|.*[{};]$"
)
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*)*(\(?)", re.ASCII)
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_BACKTICKED = re.compile(r"`([^`\n]{1,200})`")
_LOOKS_LIKE_CODE = re.compile(r"[_$]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]|\w\w(?:\.|::|#|->)\w")
_OPTION = re.compile(r"""(?:(?<![\w-])--|[`'"])([a-z][a-z0-9]{0,30}+(?:-[a-z0-9]{1,30}+){1,6}+)""")
_MOST_OPTIONS = 12
_MESSAGE = re.compile(
    r"(?:Error|Exception|Warning|error|panic|panicked|fatal)\b[^:\n]{0,30}: +([^\n]{8,300})"
    r"|[\"“]([^\"”\n]{15,300})[\"”]"
)
_ABOUT_TESTS = re.compile(
    r"\b(?:tests?|testing|specs?|flaky|e2e|fixtures?|coverage)\b|测试|測試|单测", re.I | re.A
)
_ABOUT_DOCUMENTS = re.compile(
    r"\b(?:docs?|document(?:ation|ed)?|readme|guide|tutorial|changelog|manual|faq)\b|文档|文檔|说明|教程",
    re.I | re.A,
)


class TaskText(Struct, frozen=True):
    original: str
    title: str
    text: str
    """All of it, less comments, web addresses and lists of versions."""
    prose: str
    """The lines that are not code."""
    title_names: list[str]
    names: list[str]
    """Whatever is spelled like code, with `.` for every language's separator."""
    options: list[str]
    """Flags and options whose words are joined by hyphens, which code joins in other ways."""
    messages: str
    """Error messages and quoted sentences, one a line."""
    about_tests: bool
    about_documents: bool


def read_wording(task: str) -> TaskText:
    if len(task) > LONGEST_READ:
        task = f"{task[: LONGEST_READ * 3 // 4]}\n{task[-LONGEST_READ // 4 :]}"
    task = task.replace("\r\n", "\n")
    text = _VERSION_LINE.sub("", _ADDRESS.sub(_fragment, _COMMENT.sub("", task))).strip()
    title = text.partition("\n")[0]
    if len(title) > _LONGEST_TITLE:
        end = _SENTENCE_END.search(title, 30, _LONGEST_TITLE)
        title = title[: end.end() if end else _LONGEST_TITLE]
    return TaskText(
        task,
        title,
        text,
        _prose(text),
        _names(title),
        _names(text),
        list(dict.fromkeys(_OPTION.findall(text)))[:_MOST_OPTIONS],
        "\n".join(raised or quoted for raised, quoted in _MESSAGE.findall(text)),
        bool(_ABOUT_TESTS.search(title)),
        bool(_ABOUT_DOCUMENTS.search(title)),
    )


def _fragment(address: re.Match[str]) -> str:
    """A link to a manual often ends in the name of what it documents."""
    return address[0].partition("#")[2]


def _prose(text: str) -> str:
    lines, fenced = [], False
    for number, line in enumerate(text.split("\n")):
        if line.lstrip().startswith("```"):
            fenced ^= line.count("```") == 1
        elif number == 0 or not (fenced or _CODE_LINE.match(line)):
            lines.append(line)
    return "\n".join(lines)


def _names(text: str) -> list[str]:
    found = [m[0] for m in _NAME.finditer(text) if m[1] or _LOOKS_LIKE_CODE.search(m[0])]
    found += [m[0] for quoted in _BACKTICKED.findall(text) for m in _NAME.finditer(quoted)]
    found += _CAPITALISED.findall(text)
    return list(dict.fromkeys(re.sub(r"::|#|->", ".", name.rstrip("(")) for name in found))
