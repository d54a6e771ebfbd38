"""Reads what a prompt does: rejects the last change, resumes work, or asks what was tried."""

import re

_LONGEST_READ = 6000
_OPENING = 400
_LONGEST_STEERING = 300

_TAG = re.compile(r"<(/?)([a-z][\w-]{1,40})(?: [^<>\n]{0,200})?>", re.I)
_QUOTED = re.compile(
    r'"[^"\n]{25,400}"|“[^”\n]{12,400}”|「[^」\n]{12,400}」|(?<!\w)\'[^\'\n]{25,400}\'(?!\w)'
)
_PASTED_LINE = re.compile(
    r"\s{0,3}(?:[>|$#⏺⎿●❯│+]|//|/\*"
    r"|\[?\d{2,4}[-:/]\d\d|\[[A-Z]{3,8}\]|(?:ERROR|WARN\w{0,3}|INFO|DEBUG|FAIL\w{0,3})\b"
    r"|(?i:\w{0,30}(?:error|warning|exception)|hint|note|fatal|npm \w{3,5}):|Traceback )|\s{4}|\t"
)
_INTRODUCES = re.compile(
    r"\b(?:says?|said|wrote|writes|reads|prints?|printed|got|output|logs?|errors?|message|comments?|feedback"
    r"|review|e-?mail|issue|ticket|readme|docs?|article|text|plan|summari[sz]e|translate|proofread|pasted?"
    r"|following|here(?:'s| is| are)|this)\b|如下|以下|下面|报错|日志|输出|写着|写道|说|翻译|总结|评论|这段"
    r"|内容",
    re.I,
)
_OWN_LIST = re.compile(
    r"\b(?:rules?|remember|from now on|going forward|in future)\b|规则|规矩|记住|以后|今后", re.I
)
_YOU = re.compile(r"(?<![\w-])u(?= )", re.I)
_COLON = re.compile(r":(?=\s|$)|：")
_SENTENCE = re.compile(r"(?<=[.!?])[ \t]+|(?<=[。！？])|\n")

_LEAD = (
    r"(?:(?:no|nope|nah|ok|okay|oh|hm{1,4}|ugh|wtf|wait|stop|sorry|actually|please|pls|just|so|and|but|then|now"
    r"|yeah"
    r"|yes|well|right|alright|hey|hi|let'?s|let us|can (?:you|we)|could (?:you|we)|would you|i think|maybe"
    r"|we (?:should|need to)|you should|i(?: want|'d like) (?:you )?to|go ahead and"
    r"|good morning)[ ,.!—–-]{1,4}){0,5}"
)
_CLAUSE = r"(?:^|[.,;:!?—\n] ?| - )"
_UNDO = re.compile(
    rf"{_CLAUSE}{_LEAD}(?:(?:revert|undo|roll ?back|back out)"
    rf"(?:\W{{0,3}}$|[,.;!]| (?:that|this|it|those|these|them"
    r"|the|your|all|everything|what|and|please|to (?:the )?(?:previous|old|original|how|what))\b"
    r"|(?: \S{1,30}){1,3} (?:changes?|edits?)\b)"
    r"|\w{3,6} back to [^,]{0,40}\b(?:how|where|what) it was|go back\W{0,3}$"
    r"|(?:bring|add) (?:it|that|this|them|those)(?: part)? back\b"
    r"|(?:roll|put|change|switch|set|move) (?:it|that|this|them|those|everything|the \S{1,30}"
    r"(?: \S{1,30})?) back\b"
    r"|(?:back|take|rip) (?:it|that|this|those|them|the \S{1,30}) (?:back )?out\b(?! of| into| to)"
    r"|(?:scrap|discard|ditch|drop|throw away) (?:that|this|it|those|your|the)"
    r"(?:[,.;!]|$| (?:changes?|approach|edits?)\b)"
    r"|go back to (?:the (?:previous|old|original|earlier)|how it was|what (?:we|you) had)"
    r"|restore (?:it|that|the (?:previous|old|original))\b)"
    r"|\bi(?:'ve| have| just| had to)? (?:reverted|undid|undone|rolled back|discarded) "
    r"(?:it|that|this|those|your|the (?:change|edit|commit))",
    re.I,
)
_DISOWNED = re.compile(
    r"\b(?:not|isn'?t) what i (?:asked|wanted|meant|want|said|had in mind)|\bi (?:didn'?t|did not|never) "
    r"(?:ask|want|tell)\b"
    r"|\b(?:that|this)(?:'s| is| was)(?: \w{1,12})? (?:the wrong "
    r"(?:fix|approach|file|place|way|solution|direction)"
    r"|not the (?:right )?(?:fix|way|approach|solution|cause|problem)|wrong[,.!])|^\W{0,3}wrong "
    r"(?:fix|approach|file|place)"
    rf"|^{_LEAD}(?:remove|delete|get rid of) (?:that|it|this(?=[,.;!]|$)|what you|your|the [^,.]{{1,40}} "
    rf"(?:again|you))\b"
    r"|^(?:i don'?t (?:want|like) (?:that|this|it)|(?:that|this)(?: isn'?t|'s not| is not) "
    r"(?:right|correct|it))\b"
    r"|\byou (?:shouldn'?t|should not) have\b|\b(?:made|makes) (?:it|things) worse"
    r"|^(?:no|nope|nah)\b[ ,.!—–-]{1,4}(?:please )?(?:(?:don'?t|do not)(?! "
    r"(?:push|commit|run|worry|bother|merge|open))"
    r"|never(?! mind)|not (?:like )?th(?:at|is)|remove|delete"
    r"|drop|get rid|take|(?:that|this)(?:'s| is) (?:wrong|not)|i don'?t (?:want|like)|wrong|we don'?t "
    r"(?:want|need))\b",
    re.I,
)
_FAULTED = re.compile(
    rf"^{_LEAD}(?:(?:that|this)(?:'s| is| was)(?: (?:just|all|completely|totally|so|very|really|still))? "
    r"(?:wrong|incorrect|backwards|overkill|over-?engineered|unnecessary|a hack|hacky|worse|too complicated"
    r"|not (?:correct|right|good|ideal|needed|necessary|acceptable|how|what (?:i|we)))\b(?! with)"
    r"|you (?:misunderstood|got (?:it|that|this) wrong|(?:were|are)(?: not|n'?t) supposed to)"
    r"|i (?:don'?t|do not) (?:\w{4,6} )?(?:like|want) (?:that|this|it|these|those)\b(?! to)"
    r"|i don'?t think (?:that|this)(?:'s| is) (?:right|correct|ideal|good|the right)"
    r"|who (?:told|asked) you|why (?:(?:the \w{4}|tf) (?:did|are|would)|would) you"
    r"|why (?:did|are) you [^?!]{1,80}[?!]{2}|why did you (?:remove|delete|drop|revert)\b"
    r"|what the \w{4} is (?:this|that)|i (?:don'?t|do not) like (?:the|how)\b"
    r"|(?:that|this)(?:'s| is) not an? |i (?:just|already) told you|stop (?:with|adding|using|doing)\b"
    r"|(?:don'?t|do not) (?:do (?:that|this|it (?:like|th))|hard[- ]?code|fall ?back"
    r"|(?:use|mock|wrap|shorten|swallow|duplicate|remove|delete) (?![^.]{0,80}\b(?:when|yet|but|for now)\b)))"
    r"|^(?:no|nope|nah)\b[ ,.!—–-]{1,4}(?:(?:you|we|it) should(?: not|n'?t)|it should|i (?:meant|said)"
    r"|no need|use [^,.]{1,40} instead)\b",
    re.I,
)
_UNDO_IN_CHINESE = re.compile(
    r"(?:^|[，。！；,.!\s])(?:请|先|快|帮我|麻烦|还是|直接|全部|都|给我){0,3}(?:把[^，。！？]{1,30}?)?"
    r"(?:(?:撤销|撤回|回滚|回退|还原|撤銷|回滾|還原)(?=$|[，。！；,.!\s吧掉了]|一下|这|那|刚|剛|你|上|到"
    r"|回去|它|修改|改动)"
    r"|改回[去来原]|撤掉|撤了|恢复[成到]?(?:原|之前)|退回去)"
)
_DISOWNED_IN_CHINESE = re.compile(
    r"^(?:不对|不對|错了|錯了|不是这样|不是這樣)(?=$|[，。！,.!\s啊呀的])|不是我(?:想)?要的|"
    r"(?:别|不要|不该)这[么样]改"
    r"|改错了|^(?:把[^，。]{1,20})?(?:删掉|去掉)(?:刚才|你|吧|[，。]|$)|^(?:这样?|那样?)(?:改)?(?:不对|不行)"
    r"|谁让你|我没让你|方向(?:错|不对)|^(?:不|不行)[，,！ ]{1,2}(?:别|不要|去掉|删)|我(?:已经)?"
    r"(?:回滚|撤销|还原)了|^你?(?:理解|搞|弄)错了|(?:思路|做法|改法|改得|改的)(?:不对|错了)|不是这个意思"
    r"|^(?:问题|原因)不在这|^不是这个(?:问题|原因)|越改越|不(?:应该|该)(?:改|删|加|动)"
)
_RESUMES = re.compile(
    r"\bwhere (?:we|you|i|it|\w{3,8}) (?:left off|stopped|got to)|\bwhere "
    r"(?:were we|was i|did (?:we|you|i) (?:leave|stop|get to))"
    r"|\bwhat (?:were|was) (?:we|i|you) (?:doing|working on)|\bwhat(?:'s| is| was) (?:still )?left"
    r"(?: to do|\W{0,3}$| on| from)"
    rf"|^\W{{0,3}}{_LEAD}(?:(?:continue|carry on|resume|keep going|go on|keep working|pick "
    rf"(?:(?:it|this|things|back) ){{0,2}}up)"
    r"(?:\W{0,3}$|[,.]| (?:please|with|on|from|the|our|my|your|work\w{0,3}|what|where|yesterday|last|that"
    r"|again)\b)"
    r"|finish (?:up|off|it|what|(?:the|our|that) (?:\S{1,20} ){0,3}(?:work|task|job)|yesterday)|"
    r"(?:get )?back to (?:the|our|work|it|what))"
    r"|^(?:好的?|请|那|我们|咱们|你|麻烦|帮我|来|[，, ]){0,4}(?:继续|繼續|接着|接著)"
    r"|(?:上次|昨天|之前|刚才)[^，。]{0,12}(?:到哪|没做完|未完成|没完成|停下|继续|接着)|做到哪",
    re.I,
)
_THE_LAST = re.compile(
    r"\b(?:where|what|yesterday|last \w|previous|unfinished)|上次|昨天|之前|刚才|哪|完",
    re.I,
)
_ASKS_FOR_ATTEMPTS = re.compile(
    r"\b(?:what|which)(?: \w{1,12}){0,2} (?:did|have|has|had|was|were) (?:we|you|i|been|already)"
    r"(?: already| been| so far)? (?:try|tried|attempt\w{0,2}|do (?:about|on|for|to fix)|done "
    r"(?:about|on|for|so far))\b"
    r"|\bwhat(?:'s| was)(?: been)? tried|\bwhat (?:we|you|i)(?:'ve| have)?(?: already)? tried"
    r"|\b(?:have|did|didn'?t|haven'?t) we(?: already| ever)? (?:try|tried)\b|\b"
    r"(?:previous|earlier|past|prior) attempts"
    r"|\bhow did (?:we|you) (?:fix|solve)|\bwhat happened (?:with|to|on) (?:the|our) .{0,40}"
    r"(?:bug|fix|work|issue)"
    r"|(?:试|試|尝试|嘗試|做)[过過了](?:些)?(?:什么|什麼|哪些|啥)|(?:试|試)[过過][^。？]{0,20}[吗嗎]|"
    r"(?:之前|以前|上次)的尝试"
    r"|(?:之前|上次|当时)[^，。]{0,20}怎么(?:修|解决|处理)",
    re.I,
)
_FOLLOWS_UP = re.compile(
    r"\W{0,3}(?:no|nope|nah|yes|yeah|yep|sure|but|also|and|actually|hm{1,4}|wait|still|instead|why|same|again"
    r"|it|it's|that|that's|those|try|commit|push|oops|sorry|i meant|not)\b"
    r"|不对|不是|不行|不，|还是|还有|但是|可是|再|也|对|是的|这个|那个|它|等等|为什么|提交|试试",
    re.I,
)
_CORRECTS = re.compile(
    r"\b(?:instead|rather|i said|i meant|(?:make|call|keep|leave|name|put|do) (?:it|that|them)|other way"
    r"|the other"
    r"|you (?:forgot|missed|broke))\b|, not |^(?:please )?(?:don'?t|do not|just|only|use|keep)\b"
    r"|^(?:please )?(?:always|never|from now on|going forward)\b|^(?:以后|今后|从现在|永远|记住)"
    r"|而不是|改成|换成|我是说|我说的是|你忘了|你漏了|^(?:别|不要|不用|只|用)",
    re.I,
)


def own_words(prompt: str) -> str:
    """Without what was pasted or quoted: blocks, logs, quotations, and all that "it says:" introduces."""
    text = _without_tags("\n".join(prompt[:_LONGEST_READ].replace("’", "'").split("```")[::2]))
    kept: list[str] = []
    in_output = False
    for line in _QUOTED.sub("…", text).splitlines():
        if line.startswith(("# ", "## ", "---", '"""')):
            break  # A document starts here.
        if pasted := _PASTED_LINE.match(line):
            in_output = in_output or pasted[0].strip() != ">"
            continue
        if in_output := in_output and bool(line.strip()):
            continue  # A tool's output runs on to the next blank line.
        for colon in _COLON.finditer(line):
            before = _SENTENCE.split(line[max(0, colon.start() - 100) : colon.start()])[-1]
            if _INTRODUCES.search(before) and not _OWN_LIST.search(before):
                return "\n".join([*kept, line[: colon.start()]]).strip()
        kept.append(line)
    return "\n".join(kept).strip()


def sentences(text: str) -> list[str]:
    return [each for part in _SENTENCE.split(text) if (each := part.strip())]


def rejects(prompt: str) -> bool:
    """Whether it turns down the change before it. Asking for more, or reporting a failure, does not."""
    opening = _opening(prompt)
    patterns = (_UNDO, _UNDO_IN_CHINESE, _DISOWNED, _FAULTED, _DISOWNED_IN_CHINESE)
    return any(each.search(opening) for each in patterns)


def asks_to_undo(prompt: str) -> bool:
    opening = _opening(prompt)
    return bool(_UNDO.search(opening) or _UNDO_IN_CHINESE.search(opening))


def resumes(prompt: str) -> bool:
    return bool(_RESUMES.search(_steering(prompt)))


def means_the_last(prompt: str) -> bool:
    """Whether one that resumes says that it is the latest work, whatever else it chats about."""
    return bool(_THE_LAST.search(_steering(prompt)))


def asks_for_attempts(prompt: str) -> bool:
    return bool(_ASKS_FOR_ATTEMPTS.search(_steering(prompt)))


def follows_up(prompt: str) -> bool:
    """Whether it opens as an answer does, and not as a new request."""
    return bool(_FOLLOWS_UP.match(_steering(prompt)))


def corrects(prompt: str) -> bool:
    """Whether it is a short reply that sets the agent right, whose words say little about where to look."""
    is_short = len(prompt) <= _LONGEST_STEERING and "\n\n" not in prompt.strip()
    return is_short and (follows_up(prompt) or rejects(prompt) or bool(_CORRECTS.search(prompt)))


def _opening(prompt: str) -> str:
    """A reply often starts by quoting the agent."""
    return _YOU.sub("you", own_words(prompt[: 4 * _OPENING])[:_OPENING].lstrip("… \n"))


def _steering(prompt: str) -> str:
    return prompt.lstrip()[:_LONGEST_STEERING].replace("’", "'").partition("\n")[0]


def _without_tags(text: str) -> str:
    """Clients wrap a selection, a paste or a tool's output in a pair of tags."""
    kept, start, inside = [], 0, ""
    for tag in _TAG.finditer(text):
        if not inside and not tag[1] and (f"</{tag[2]}>" in text or not text[start : tag.start()].strip()):
            kept.append(text[start : tag.start()])
            inside = tag[2]
        elif tag[1] and tag[2] == inside:
            start, inside = tag.end(), ""
    return "".join(kept) + ("" if inside else text[start:])
