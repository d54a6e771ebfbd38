"""Chooses the route that a question such as "what happens when a notice is saved?" is about."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lodemap.domain.questions import without_flow_words
from lodemap.domain.routes import ANY_METHOD, METHODS, as_request, segments
from lodemap.projections.explore.symbols import Symbols
from lodemap.projections.links.routes import matching
from lodemap.projections.links.routes.table import ResolvedRoute
from lodemap.projections.ranking.query import build_query
from lodemap.projections.ranking.task_text import read_wording
from lodemap.projections.text.terms import terms

_ACTIONS = (
    (r"sav|submit|stor|保存|提交", "POST PUT PATCH", "save add create store insert edit update"),
    (r"creat|add|insert|新增|添加|创建|新建", "POST", "add create store insert new"),
    (r"updat|edit|chang|modif|renam|修改|更新|编辑", "PUT PATCH POST", "update edit change"),
    (r"delet|remov|destro|删除|移除", "DELETE POST", "delete remove destroy"),
    (r"list|search|brows|列表|查询|搜索", "GET", "list index all search"),
    (r"view|show|shown|open|read|load|fetch|查看|打开|加载", "GET", "get show read detail"),
)
"""How a question names an action, the methods that do it, and what their handlers are called."""
_URL = re.compile(rf"(?:\b({'|'.join(METHODS)}) )?(?<![\w./])(/[\w/{{}}:<>.-]*+)", re.ASCII)
_PHRASES = ((r"log(?:s|ged|ging)? ?(in|out)\b", r"log\1"), (r"sign(?:s|ed|ing)? ?(in|up|out)\b", r"sign\1"))
_SYNONYMS = {"signin": "login", "signup": "register", "signout": "logout"}
_ACTOR = re.compile(
    r"(?i)\b(?:user|admin|customer|client|visitor)s? (?!is\b|are\b|gets?\b)(?=\w++\b)|用户(?=登|注|退|点)"
)
_IN_URL, _IN_HANDLER, _IN_FILE, _IN_TEXT = 1.0, 0.8, 0.6, 0.35
_COMMENT_LINES = 6


def routes_meant(symbols: Symbols, routes: Sequence[ResolvedRoute], question: str) -> list[ResolvedRoute]:
    """The likeliest first, then those that fit nearly as well. None, if no route has its subject."""
    if named := _URL.search(question):
        return [
            route for route, _ in matching.by_url(routes, named[1] or "", as_request(named[2].rstrip(".")))
        ]
    text = _ACTOR.sub("", without_flow_words(question))
    for pattern, word in _PHRASES:
        text = re.sub(pattern, word, text, flags=re.IGNORECASE)
    text += "".join(f" {other}" for word, other in _SYNONYMS.items() if word in text)
    action = next(((each, m) for each in _ACTIONS if (m := _action(each[0]).search(text))), None)
    subject = text[: action[1].start()] + " " + text[action[1].end() :] if action else text
    query = build_query(read_wording(subject), symbols.corpus, lambda keys: np.zeros(len(keys), bool))
    weights = dict(
        zip(
            query.terms.tolist(),
            zip(query.ideas.tolist(), query.emphasis["text"].tolist(), strict=True),
            strict=True,
        )
    )
    methods, verbs = (action[0][1].split(), _terms(action[0][2])) if action else ([], set())
    scored = []
    for route in routes:
        url = _terms(" ".join(each for each in segments(route.url) if "{" not in each))
        path, handler = route.handlers[0] if route.handlers else (route.path, "")
        own = _terms(handler.rpartition(".")[2])
        fields = (
            (url, _IN_URL),
            (own, _IN_HANDLER),
            (_terms(f"{path.rpartition('/')[2]} {handler}"), _IN_FILE),
        )
        if not (score := _score(weights, fields)) and question.isascii():
            continue
        if not (score := _score(weights, (*fields, (_handler_terms(symbols, path, handler), _IN_TEXT)))):
            continue
        if methods and route.method != ANY_METHOD:
            score += 0.5 - 0.05 * methods.index(route.method) if route.method in methods else -0.5
        elif route.method == "POST":
            score += 0.05  # Asked what happens, one means the form's submission more than the form.
        unasked = (url | own) - weights.keys() - verbs
        scored.append((score + 0.3 * bool(verbs & (own | url)) - 0.08 * len(unasked), route))
    scored.sort(key=lambda pair: (-pair[0], pair[1].symbol))
    return [route for score, route in scored if score >= scored[0][0] - 0.1 and score > _IN_TEXT]


def _action(stems: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?<![a-z])(?:{stems})(?:e|es|s|ed|ing|t?ted|y|ys|yed|ie[sd])?(?![a-z])", re.IGNORECASE
    )


def _score(weights: dict[int, tuple[int, float]], fields: Sequence[tuple[set[int], float]]) -> float:
    """Each word of the question counts once, where it is found best."""
    best: dict[int, float] = defaultdict(float)
    for found, share in fields:
        for idea, weight in map(weights.__getitem__, found & weights.keys()):
            best[idea] = max(best[idea], share * min(weight, 1.0))
    return sum(best.values())


def _handler_terms(symbols: Symbols, path: str, handler: str) -> set[int]:
    """With the comment above it, which is often all that is in the question's language."""
    if (site := symbols.named(path, handler)) is None:
        return set()
    lines = symbols.corpus.lines(symbols.corpus.paths.number[path])
    return _terms("\n".join(lines[max(site.symbol.start - 1 - _COMMENT_LINES, 0) : site.symbol.end][:60]))


def _terms(text: str) -> set[int]:
    return set(terms(text).tolist()) - {0}
