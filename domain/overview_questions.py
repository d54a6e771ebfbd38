"""Tells a question about a project as a whole, in English or Chinese, from one about something in it."""

import re

_LONGEST = 200
_PROJECT = r"project|repo|repository|codebase|code base|app|application|library|package|service|system"
_GENERAL = """
    code a about all an and are around at before best big brief briefly by can could current do does doing
    don't file files first for from get gets give go good have hello help here hi high how i i'm im in
    into is it it's its just key know level like local locally look looking m main major me my need of on
    one or our out place please quick quickly read reading s short should show so some tell thanks that
    the things this through to understand understanding up us use want way we what what's whats where
    which who whole with work works would you your am new joined familiar learn start started starting
    begin beginning getting overview tour walk explain describe summarize summarise summary introduce
    introduction intro onboard onboarding orient architecture structure structured layout laid organized
    organised picture entry point points entrypoint entrypoints features parts modules components build
    built compile run running test tests tested set setup install launch dev development environment
    commands command suite purpose exploring contributing
"""
_ENGLISH_WORDS = frozenset([*_GENERAL.split(), *_PROJECT.replace("|", " ").split()])
_ASKS_BY_ITSELF = re.compile(
    r"overview|\btour\b|get(?:ting)? started|onboard|entry ?point|main features|i'?m new|i am new"
    r"|\b(?:where|how) (?:(?:do|should|can|would) (?:i|we|you|one)|to) "
    r"(?:start|begin|build|compile|run|test|set|install|launch)\b|(?:read|look at) first"
)
_ASKS_OF_PROJECT = re.compile(
    r"start|begin|explain|describe|summar|intro|walk|architecture|structure|layout|laid out"
    r"|organi[sz]ed|understand|\b(?:what|what's|how|about|around|familiar|new to|learn)\b"
)
_CHINESE_PROJECT = r"项目|項目|專案|仓库|倉庫|代码库|代码|代碼|程式碼|工程|系统|系統|应用|程序|源码|库"
_CHINESE_ASKS = (
    r"入手|下手|上手|入门|入門|开始|開始|看起|读起|讀起|概览|概覽|概述|总览|概况|入口|主要功能|介绍|介紹"
    r"|架构|架構|结构|結構|构建|構建|编译|編譯|打包|运行|運行|執行|启动|啟動|跑起来|跑|测试|測試|安装|搭建"
    r"|做什么|做什麼|干什么|干嘛|了解|熟悉|讲讲|模块|功能|先看"
)
_CHINESE_GRAMMAR = (
    r"应该|應該|怎么样|怎么|怎麼|怎样|如何|哪里|哪裡|哪儿|哪些|什么|什麼|一下|本地|整体|整个|当前|简单|大概|快速|主要"
    r"|核心|开发|环境|文件|目录|阅读|以及|新人|新手|接手|起来|可以|地方"
    r"|[我们你请請帮给想要该該从從在哪这這个個本此的是有和与并及了吗嗎呢啊呀把刚看读好里用来说下先点]"
)
_CHINESE_WORDS = re.compile(f"{_CHINESE_PROJECT}|{_CHINESE_ASKS}|{_CHINESE_GRAMMAR}")
_CHINESE_QUESTION = re.compile(rf"{_CHINESE_PROJECT}|怎[么麼样]|如何|哪|概[览覽述]|主要功能")


def asks_for_overview(text: str, project: str = "") -> bool:
    """One word that names anything else, as in "Where do I start with refunds?", makes it a task."""
    if len(text) > _LONGEST:
        return False
    text = text.casefold().replace("’", "'")
    if not text.isascii() and re.search(r"[\u4e00-\u9fff]", text):
        text = re.sub(rf"repo|{re.escape(project.casefold() or 'repo')}", "项目", text)
        is_general = not re.search(r"\w", _CHINESE_WORDS.sub("", text))
        return is_general and bool(re.search(_CHINESE_ASKS, text) and _CHINESE_QUESTION.search(text))
    if project and project.casefold() not in _ENGLISH_WORDS:
        text = re.sub(rf"(?<![\w.]){re.escape(project.casefold())}(?!\w)", "this project", text)
    if not _ENGLISH_WORDS.issuperset(re.findall(r"[\w']+", text)):
        return False
    names_project = re.search(
        rf"\b(?:this|our) (?:{_PROJECT})\b|\b(?:project|repo|repository|code ?base)\b", text
    )
    return bool(_ASKS_BY_ITSELF.search(text) or (names_project and _ASKS_OF_PROJECT.search(text)))
