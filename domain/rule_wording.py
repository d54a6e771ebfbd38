"""Finds the standing rules in a prompt, the scope of each, and whether one overturns another."""

import re
from functools import lru_cache

from lodemap.domain.prompts import own_words, sentences
from lodemap.domain.rules import LONGEST_RULE, MOST_SCOPES, Rule, RuleWording, rule_line

_LONGEST_TYPED = 1500
"""A prompt with more words of its own than this is a document, whose "always" is about its own subject."""
_LONGEST_SENTENCE = 300
_MOST_RULES = 5

_VERBS = (
    "use run edit touch modify change commit push add write keep put make ask check prefer call create "
    "delete remove update include answer reply respond speak name format test log import install follow "
    "start read tell show explain store send deploy merge rebase force amend squash skip bump leave mock "
    "print hard regenerate generate sign open wrap validate pass set pin handle catch document prefix sort "
    "lint build work branch give stop avoid do hand manually directly rename move mention expose share drop "
    "disable ignore rely assume guess verify confirm wait rerun apply escape quote indent end rewrite "
    "overwrite publish release be go treat save try let have stage switch execute introduce swallow comment "
    "hardcode git "
)
_VERB = f"(?:{'|'.join(_VERBS.split())})\\b"
_LEAD = (
    r"(?:(?:no|ok|okay|oh|and|but|also|so|please|pls|just|btw|note|remember(?: to| that)?|important"
    r"|rule)[ ,:!—–-]{1,4}){0,3}"
)
_START = rf"(?:^[-*\d.) ]{{0,4}}|[,;:—] ?| - ){_LEAD}"
_BINDING = (
    r"(?:you (?:need|are) to |(?:you|we) (?:should|must) |i (?:want|need) you to |make sure (?:to|you) "
    r"|be sure to )"
)
_EVER = r"(?:always|never(?:,? ever)?|(?:don'?t|do not) ever),? "
_NO_VERB = (
    r"(?:\w{1,20}(?:[^e]ed|[^r]ing|[^s]s)|mind|seen|saw|had|been|heard|thought|knew|got|ever|the|an?|again"
    r"|on|in"
    r"|before|not|good|nice|happy|same|true|false|null|empty|slow|when|after|at|it|that|or|and)\b"
)
_ALWAYS = re.compile(
    rf"{_START}{_BINDING}?{_EVER}{_VERB}|^[-*\d.) ]{{0,4}}{_LEAD}{_BINDING}?{_EVER}(?!{_NO_VERB})[a-z]{{2}}"
    rf"|^(?:in|for|when|before|after) (?:(?!i |we |they |it |can |could )\S{{1,60}} ){{1,5}}"
    rf"(?<!s ){_EVER}{_VERB}",
    re.I,
)
_HOUSE_STYLE = re.compile(
    r"\bin this (?:repo|repository|project|codebase),? (?:we |you )?(?:always|never|only use|don'?t)\b"
    r"|^we (?:always|never) (?:use|commit|push|edit|run|write|squash|rebase)\b",
    re.I,
)
_FOR_GOOD = r"\b(?:from (?:now|here) on|(?:going|moving) forward|henceforth|as a rule)\b"
_HENCEFORTH = re.compile(
    rf"{_START}{_FOR_GOOD}"
    rf"|{_START}(?:(?:actually|let'?s|you|we|i want you to|should|must|can|may|will|only|don'?t|not)"
    r",? ){0,4}"
    rf"{_VERB}(?:(?! so | because | that | which )[^,;]){{0,120}}{_FOR_GOOD}"
    rf"|^{_LEAD}(?:don'?t|do not) {_VERB}[^;]{{1,80}}\bever\b"
    rf"|^{_LEAD}(?:{_BINDING}|don'?t forget to )?{_VERB}[^,;]{{1,80}} "
    r"(?:(?:before|after) (?:every|each|any) (?:commit|push|change|edit|pr|release)"
    r"|(?:whenever|every time|each time) you)\b"
    r"|^(?:please )?(?:remember|keep in mind)(?: that|[:,]) (?:we|this (?:repo|project)) "
    r"(?:only |always |never |don'?t )?uses?\b"
    rf"|^(?:new |standing )?rule: (?:don'?t|do not|no|only|{_VERB})"
    rf"|^{_LEAD}(?:in (?:the )?future|next time),? {_LEAD}"
    rf"(?:you (?!will |can |see )|don'?t|always|never|{_VERB})"
    rf"|^{_LEAD}(?:whenever|every time|each time|any ?time) you [^,]{{3,80}}, ?{_LEAD}"
    rf"(?:don'?t|always|never|{_VERB})"
    rf"|^{_LEAD}(?:don'?t|do not|stop) [^,]{{3,80}} (?:ever again|any ?more|in (?:the )?future)\b",
    re.I,
)
_PASSIVE = re.compile(
    r"\b(?:must|should) (?:never|always) be (?:edited|modified|touched|committed|regenerated"
    r"|changed by hand)\b|\b(?:must|should)(?: not|n'?t) be (?:edited|modified|updated|changed),? ever\b"
    rf"|^{_LEAD}(?:you|we) must not [^,;]{{0,20}}\b(?:commit|push|edit)\b",
    re.I,
)
_BEHAVIOUR = re.compile(
    r"\b(?:always|never) (?:show|display|hide|render|return|redirect|expand|collapse|select|focus|scroll"
    r"|highlight|emit|retry|fall|default|want|get|see|receive|have|be)\b"
    r"(?! (?:me|your|the (?:diff|plan|command)|concise|brief|honest|explicit)\b)"
    r"|(?:总是|始终|永远|一律|以后)[^，。]{0,10}(?:显示|隐藏|跳转|弹出|置顶)",
    re.I,
)
"""What the program is to do, which is a request like any other."""
_TO_BE_NOTED = re.compile(
    r"\W{0,3}(?:please |also )?(?:add|update|put|note|write|save)\b[^.:]{0,40}? @?[\w/]{0,60}"
    r"(?:(?:agents|claude)\.md|your memory)(?:(?: and add)?(?: an? (?:instruction|rule))? (?:to instruct that"
    r"|that|to(?= always| never))|:| -) (?=\S{1,40} \S{1,40} \S)"
    r"|请?在 ?(?:agents|claude)\.md ?[里中]?(?:加上|写上|记下|记录)(?:一条)?(?:规则)?[：:，]",
    re.I,
)
"""What follows it is a rule, and the file that it names is no part of the scope."""
_ONLY_NOW = re.compile(
    r"\b(?:for now|this time|today|in this (?:pr|task|session|conversation|chat|function|case)|for this "
    r"(?:pr|task|one|session))\b"
    r"|这次|本次|暂时|今天|先别|先不",
    re.I,
)
_CHINESE_START = (
    r"(?:^[-*\d.、 ]{0,4}|[，,；;：:])(?:请|請|你|我们|咱们|记住|記住|注意|另外|还有|也|[，,：: ]){0,4}"
)
_CHINESE_ACTS = "用|使用|先|要|运行|执行|跑|写|加|保持|把|在|以|给|通过|走|检查|提交"
_CHINESE = re.compile(
    rf"{_CHINESE_START}(?:(?:从|從)(?:现在|現在|今天?|此)(?:开始|開始|起|以后|往后)"
    r"|(?:以后|以後|今后|今後|往后)(?!再[说看做改弄]|可能|也许|会|有空|的)[^。]{0,40}?"
    r"(?:都|不要|别|別|不许|不准|禁止|请|必须|一律|记得|统一|只|要|用|先)"
    rf"|(?:总是|總是|始终|始終|永远|永遠|一律|务必总是)(?:都)?(?:{_CHINESE_ACTS})"
    r"|(?:禁止|严禁|嚴禁|不许|不准)(?:直接|手动|手工|再)?"
    r"(?:修改|改|编辑|使用|提交|推送|运行|执行|在|把|向|往|强)"
    r"|每次[^。]{1,30}?(?:(?:都要|都得)(?![等花重])|必须|都先|要先|记得|都请)|(?:不要|别)再(?:手动|直接)?"
    r"(?:修改|改|动|碰|编辑|用)|(?:提交|推送|合并|发布)(?:代码)?之?前[，,]?(?:一定要|务必|都要|都必须|必须))"
    r"|^请?(?:记住|記住|切记|牢记)[，,：: ][^。]{0,40}?(?:一定|务必|必须|不要|别|不许|不能|只能?用|都要|统一)"
    r"|(?:永远|永遠|绝对|絕對|千万|千萬|任何时候|任何情况下)都?"
    r"(?:不要|别|別|不许|不准|不能(?=[直手修改编提]))|绝不要|再也(?:不要|别)|一律(?:不|用|使用)"
)
_DIRECTS = re.compile(
    r"\b(?:always|never|must|should|don'?t|do not|only)\b|^(?:no|use|prefer) |要|必须|禁止|用", re.I
)
_QUESTION = re.compile(r"[?？]\W{0,3}$|[吗嗎呢][。！]?$|为什么|怎么")
_POLITE = re.compile(r"(?:can|could|would|will) you (?:please )?(?=always|never|from now on)", re.I)
_REMEDY = re.compile(
    r"(?:instead|use|run|edit|regenerate|change)\b|.{0,100}\binstead\b|(?:请|要|应该)?(?:改用|用|运行|跑)",
    re.I,
)

_FORBIDS = re.compile(
    r"\b(?:never|don'?t|do not|stop|avoid|no more|must not)\b|不要|别|別|不许|不准|不能|禁止|严禁|嚴禁|绝不"
    r"|一律不",
    re.I,
)
_CLAUSE_END = re.compile(
    r"[,;，；。—]|\. | - |\b(?:instead|but|without|unless|except|because|use(?= \S{1,40} instead))\b"
)
_DROPPED = re.compile(
    r"\b(?:instead of|rather than|not) ([^,]{1,60})|(?:而不是|代替|取代)([^，]{1,30})", re.I
)
_BEFORE = re.compile(r"\bbefore ([^,]{1,80})|([^，,。]{1,20}?)之?前")
_CHANGES = re.compile(
    r"\b(?:edit|touch|modif|chang|writ|overwrit|delet|remov|rewrit)|改|编辑|編輯|动|碰|删|写", re.I
)
_FILE = re.compile(r"(?<![\w./*@:-])[A-Za-z0-9_.*/\[\]-]{2,200}+", re.A)
_EXTENSION = re.compile(r"[\w*\]-]\.[A-Za-z][A-Za-z0-9]{0,7}$|^\.[a-z]{2}")
_NOT_FILES = frozenset("e.g i.e node.js next.js vue.js and/or ci/cd i/o console.log".split())  # noqa: SIM905
_FOLDER = re.compile(r"(?<![\w./-])`?([\w.-]{2,60})`? ?(?:(?:folder|directory|dir)\b|目录|目錄|文件夹)", re.A)
_KINDS_OF_FILE = (
    (re.compile(r"\bmigration(?:s| files)\b|迁移(?:文件|脚本)", re.I), ("migrations",)),
    (re.compile(r"\block ?files?\b|锁文件", re.I), ("*.lock", "*-lock.*")),
)
_USED_FOR = re.compile(
    r"\buse \S{1,40} ((?:for|as|to) .{1,60})|用 ?[\w.-]{1,40} ?((?:做|来|处理|发).{1,30})", re.I | re.A
)
_BACKTICKED = re.compile(r"`([^`\n]{1,200})`")
_FAMILIES = (
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry", "conda", "pipenv"),
    ("docker", "podman"),
    ("mvn", "gradle"),
)
"""Programs of which a project uses one."""
_CHOICES = (
    *_FAMILIES,
    ("tabs", "spaces"),
    ("english", "chinese", "英文", "英语", "中文"),
    ("pytest", "unittest"),
    ("jest", "vitest", "mocha"),
    ("single", "double", "单引", "双引"),
)
_PROGRAMS = frozenset(
    {*(name for family in _FAMILIES for name in family), "git", "gh", "npx", "sudo", "rm", "kubectl", "helm"}
    | {"terraform", "cargo", "pytest", "curl", "psql", "ssh", "brew", "grep", "sed"}
)
_COMMAND = re.compile(
    rf"\b(?:{'|'.join(sorted(_PROGRAMS))})\b(?: (?:install|add|push|pull|commit|reset|rebase|stash|checkout"
    rf"|clean"
    r"|merge|apply|destroy|delete|publish|update|run|test|build|--?[a-zA-Z][\w-]{0,30})\b){0,3}",
    re.A,
)
_GIT_ACTS = {
    "git push --force": re.compile(r"\bforce[- ]?push|强推|强制推送", re.I | re.A),
    "git commit --amend": re.compile(r"\bamend", re.I | re.A),
    "git push": re.compile(r"\bpush(?:ing)?\b|推送", re.I | re.A),
    "git commit": re.compile(r"\bcommit(?:s|ting)?\b|提交", re.I | re.A),
    "git rebase": re.compile(r"\brebas(?:e|ing)\b", re.I | re.A),
}
_WORD = re.compile(r"[a-z0-9][a-z0-9_.*/-]{0,80}|(?=([一-鿿]{2}))")
_EDITS = re.compile(r"\b(?:touch|modify|change)\b|修改|编辑|改动|碰", re.A)
_FILLER = re.compile(
    r"\b(?:always|never|ever|from|now|on|going|forward|please|don'?t|do|not|no|the|an?|to|of|in|for|you|we"
    r"|it|is"
    r"|instead|can|may|use|using|and|again|any ?more|this|ok|actually|with|should|must|stop|feel free|fine"
    r"|repo|project|anything|under|inside|files?|folder|directory)\b"
    r"|从现在(?:开始|起)|以后|今后|永远|总是|始终|一律|不要|不许|禁止|可以|直接|改用|使用|目录|文件夹?|"
    r"[请都别再用了的]",
)


def rules_in(prompt: str) -> list[RuleWording]:
    """Each in the person's own words, with the sentence after it if that says what to do instead."""
    own = own_words(prompt)
    if len(own) > _LONGEST_TYPED or own.startswith(("/loop", "/schedule")):
        return []
    # What lies between an opening and a closing paragraph is often pasted.
    parts = own.split("\n\n")
    parts[1:-1] = [
        part for part in parts[1:-1] if len(part) < _LONGEST_SENTENCE / 2 or _HENCEFORTH.search(part)
    ]
    said, found = sentences("\n".join(parts)), []
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        if (noted := _TO_BE_NOTED.match(sentence)) and _DIRECTS.search(rest := sentence[noted.end() :]):
            found.append(worded(rest.strip()))
        elif _is_rule(sentence):
            is_remedy = forbids(sentence) and _REMEDY.match(following) and not _is_rule(following)
            found.append(worded(f"{sentence} {following}" if is_remedy else sentence.lstrip("-* ")))
    return found[:_MOST_RULES]


def _is_rule(sentence: str) -> bool:
    if polite := _POLITE.match(sentence):
        sentence = sentence[polite.end() :].rstrip("?")
    if len(sentence) > _LONGEST_SENTENCE or _QUESTION.search(sentence) or len(_terms(sentence)) < 1:
        return False
    sentence = _BACKTICKED.sub("it", sentence)
    if _ONLY_NOW.search(sentence.replace("从今天", "")) or _BEHAVIOUR.search(sentence):
        return False
    if len(sentence) <= _LONGEST_SENTENCE / 3:  # In a long one, "and always" describes what to build.
        sentence = sentence.replace(" and never ", ", never ").replace(" and always ", ", always ")
    return any(each.search(sentence) for each in (_ALWAYS, _HENCEFORTH, _HOUSE_STYLE, _PASSIVE, _CHINESE))


def worded(text: str) -> RuleWording:
    """With the scope that its words give. Of a prohibition, that is what it forbids, and not the remedy."""
    text = text[:LONGEST_RULE]
    part = _forbidden(text) or text
    paths = _paths(part) or (() if _commands(part) else _paths(text[: text.find(part)]))
    before = _BEFORE.search(text)
    commands = _commands(before[1] or before[2]) if before and not forbids(text) else ()
    commands = commands or _commands(part)
    if not forbids(text) and not before and not paths:
        commands = _rivals(text) or commands
    return RuleWording(text, paths[:MOST_SCOPES], commands[:MOST_SCOPES])


def line_with_scope(rule: Rule) -> str:
    """For an agent, which must be told a scope that was given apart from the words."""
    said = worded(rule.text)
    is_implied = set(rule.paths) <= set(said.paths) and set(rule.commands) <= set(said.commands)
    return rule_line(rule) + ("" if is_implied else f" (for {' '.join(rule.scope.split())})")


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(text))


def stops_commands(text: str) -> bool:
    """Whether a command in its scope may break it, and is not merely what it asks for."""
    return forbids(text) or bool(_BEFORE.search(text) or _rivals(text))


def is_repeated(one: str, other: str) -> bool:
    return _terms(one) == _terms(other) and forbids(one) == forbids(other)


def forbids_edits(text: str) -> bool:
    """Whether it keeps agents out of its files altogether, unlike "never use print in src/"."""
    if not (found := _FORBIDS.search(text)):
        return False
    return bool(_CHANGES.search(text[found.end() : found.end() + (20 if found[0].isascii() else 5)]))


def overturns(later: str, earlier: str) -> bool:
    """Whether the later rule says the same again, the opposite, or makes the same choice another way."""
    new, old = _terms(_forbidden(later) or later), _terms(_forbidden(earlier) or earlier)
    if not new or not old:
        return False
    if new == old or (forbids(later) != forbids(earlier) and old <= new and len(new - old) < 2):
        return True
    if forbids(earlier):
        return False
    dropped = _DROPPED.search(later)
    if dropped and (gone := _terms(dropped[1] or dropped[2])) & old and old <= gone | new:
        return True
    if forbids(later):
        return old == new
    if {each for each in new ^ old if not each.isdigit()} == set():
        return True
    purposes = [
        _terms(found[1] or found[2]) for each in (later, earlier) if (found := _USED_FOR.search(each))
    ]
    if len(purposes) == 2 and purposes[0] == purposes[1]:
        return True
    for family in map(frozenset, _CHOICES):
        if new & family and old & family - new:
            one, other = (_terms(re.sub("|".join(family), " ", each.lower())) for each in (later, earlier))
            return not one or not other or len(one & other) >= 0.5 * min(len(one), len(other))
    return False


def _forbidden(text: str) -> str:
    """The clause after "never"."""
    found = _FORBIDS.search(text)
    if not found:
        return ""
    rest = text[found.end() :].removeprefix(", ever,")
    end = _CLAUSE_END.search(rest, 1)
    while end and end[0] == "," and _paths(rest[end.end() :].lstrip().partition(" ")[0]):
        end = _CLAUSE_END.search(rest, end.end())  # A list of files goes on.
    return rest[: end.start()] if end else rest


def _paths(text: str) -> tuple[str, ...]:
    plain = _BACKTICKED.sub(lambda found: " " if " " in found[1] else f" {found[1]} ", text)
    plain = re.sub(
        r"(?i)(?:\b(?:run|running|call|calling|use)|运行|执行|调用) {0,3}[\w./-]{1,100}", " ", plain
    )
    names = (name.rstrip(".").removeprefix("./") for name in _FILE.findall(plain))
    found = [
        f"*{name}"
        if name.startswith(".") and re.search(rf"{re.escape(name)} {{0,2}}(?:files|文件)", plain)
        else name
        for name in names
        if name.lower() not in _NOT_FILES
        and name.strip("*/.")
        and not name.startswith(("/", ".."))
        and ("/" in name or _EXTENSION.search(name))
    ]
    found = [".env*" if name.startswith("*.env") else name for name in found]
    folders = [
        f"{name}/" for name in _FOLDER.findall(text) if name.lower() not in ("the", "this", "that", "any")
    ]
    kinds = [name for kind, names in _KINDS_OF_FILE if kind.search(text) and not folders for name in names]
    return tuple(dict.fromkeys([*found, *folders] or kinds))


def _rivals(text: str) -> tuple[str, ...]:
    """ "Always use pnpm" is about npm and yarn."""
    wanted = [each for each in _commands(_DROPPED.sub("", text)) if " " not in each]
    return next((tuple(n for n in f if n != each) for each in wanted for f in _FAMILIES if each in f), ())


def _commands(text: str) -> tuple[str, ...]:
    quoted = [
        each
        for each in _BACKTICKED.findall(text)
        if re.fullmatch(r"[a-z./][\w./-]{0,60}(?: [\w./:=@-]{1,60}){1,6}", each) or each.startswith("./")
    ]
    quoted += re.findall(
        r"(?:\b(?:[Rr]un|running)|运行|执行) ?`?([\w./-]{1,80}\.(?:sh|py)|make [\w-]{1,30})", text
    )
    rest = _BACKTICKED.sub(lambda found: " " if found[1] in quoted else found[0], text)
    named = [each for each in _COMMAND.findall(rest) if each != "git"]
    rest = _COMMAND.sub(" ", rest)
    for command, pattern in _GIT_ACTS.items():
        if pattern.search(rest):
            named.append(command)
            rest = pattern.sub(" ", rest)
    if flag := re.search(r"(?<![\w-])--no-verify\b", rest):
        named = [f"git commit {flag[0]}", f"git push {flag[0]}"]
    return tuple(dict.fromkeys([*quoted, *named]))


@lru_cache(4096)
def _terms(text: str) -> frozenset[str]:
    found = _WORD.finditer(_FILLER.sub(" ", _EDITS.sub(" edit ", text.lower())))
    return frozenset(each[1] or each[0].rstrip("./") for each in found)
