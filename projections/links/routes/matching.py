"""Chooses, among routes, those that a request's method and URL, or a route's name, may mean."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from lodemap.domain.routes import ANY_METHOD, segments
from lodemap.projections.links.routes.table import ResolvedRoute, name_words

_BASE = re.compile(r"(?:\w+-)?apis?|rest|v\d[\w.]{0,9}|\{(?:api|v|lang|locale)\w*\}|v\{\w*\}")
"""What a client's base URL or a proxy usually adds."""
_BRACES = re.compile(r"\{[^{}]*\}")
_MOST_SKIPPED = 3


class Fit(NamedTuple):
    """The greater fits better."""

    is_whole: bool
    """The route has no part that takes whatever remains."""
    is_usual: bool
    """What one has before the other's start looks like a base URL."""
    literals: int
    shortfall: int
    """Less than 0 by how many segments one has before the other's start."""
    computed: int
    """How many of the request's computed segments meet parameters."""

    @property
    def is_exact(self) -> bool:
        return self.is_whole and not self.shortfall


def by_url(routes: Iterable[ResolvedRoute], method: str, url: str) -> list[tuple[ResolvedRoute, Fit]]:
    """Those that fit best. A URL that starts with a computed piece may lack any of a route's start."""
    is_open = url.startswith("{}") or not url.startswith("/")
    asked = segments(re.sub(r"\A(?:\{\})+", "", url))
    if asked and not asked[-1].startswith("{"):
        asked[-1] = re.sub(r"(?<=\w)(?:\{\})+\Z", "", asked[-1])  # A query, as in `/items${search}`.
    routes = list(routes)
    fits = [(each, fit) for each in routes if (fit := _fit(asked, segments(each.url), is_open))]
    if not fits and asked[1:] and asked[-1] == "{}":
        fits = [(each, fit) for each in routes if (fit := _fit(asked[:-1], segments(each.url), is_open))]
    if method not in ("", ANY_METHOD):
        accepted = (method, ANY_METHOD, "GET" if method == "HEAD" else "")
        # A base URL is not made up for a path that exists, only because that lacks the method.
        is_there = any(fit.is_exact and fit.literals + fit.computed == len(asked) for _, fit in fits)
        fits = [(e, fit) for e, fit in fits if e.method in accepted and (fit.is_usual or not is_there)]
    best = max((fit for _, fit in fits), default=None)
    fits = [(each, fit) for each, fit in fits if fit == best]
    if best and not best.is_usual and len({each.url for each, _ in fits}) > 1:
        return []
    preferred = [(each, fit) for each, fit in fits if each.method == (method or "GET")]
    return fits if method == ANY_METHOD else preferred or fits


def by_name(routes: Iterable[ResolvedRoute], method: str, name: str) -> list[ResolvedRoute]:
    """What stands before a route's own name is a namespace, which its file or its URL is likely named for."""
    words, ranked = name_words(name), []
    for route in routes:
        own = name_words(route.name)
        before = words[: len(words) - len(own)]
        if words[len(before) :] == own and (not method or route.method in (method, ANY_METHOD)):
            around = re.split(r"[\W_]+", f"{route.path} {route.url}".lower())
            named = sum(any(each.startswith(word) for each in around) for word in before)
            if named or len(own) > 1 or not before or ":" in name:
                ranked.append(((len(own), named), route))
    best = max((rank for rank, _ in ranked), default=None)
    found = [route for rank, route in ranked if rank == best]
    return [each for each in found if not method and each.method in ("GET", ANY_METHOD)] or found


def _fit(asked: Sequence[str], served: Sequence[str], is_open: bool) -> Fit | None:
    fits = []
    for skipped in range(min(len(served), _MOST_SKIPPED + 1) or 1):
        is_usual = all(_BASE.fullmatch(each) for each in served[:skipped])
        if not is_usual and any("{" in each and not _BASE.fullmatch(each) for each in served[:skipped]):
            break
        fit = _aligned(asked, served[skipped:], is_usual, skipped)
        fits += [fit] if fit and (is_usual or fit.literals > (not is_open)) else []
    for skipped, segment in enumerate(asked[: min(len(asked) - 1, _MOST_SKIPPED)], 1):
        if not _BASE.fullmatch(segment):
            break
        fits += filter(None, [_aligned(asked[skipped:], served, True, skipped)])
    return max(fits, default=None)


def _aligned(asked: Sequence[str], served: Sequence[str], is_usual: bool, skipped: int) -> Fit | None:
    is_whole = not (served and served[-1].startswith("{*"))
    if not is_whole:
        asked, served = asked[: len(served) - 1], served[:-1]
    while len(served) > len(asked) and served[-1].endswith("?}"):
        served = served[:-1]
    if len(asked) != len(served):
        return None
    literals = computed = 0
    for given, wanted in zip(asked, served, strict=True):
        if "{" not in wanted:
            is_partly = given.replace("{}", "") and "{}" in given  # As in `v{}`.
            if given != wanted and not (is_partly and fnmatchcase(wanted, given.replace("{}", "*"))):
                return None
            literals += given == wanted
        elif _BRACES.fullmatch(wanted) or fnmatchcase(_BRACES.sub("x", given), _BRACES.sub("*", wanted)):
            computed += "{" in given
            literals += not _BRACES.fullmatch(wanted) and len(served) == 1  # As in `/~{user}`.
        else:
            return None
    is_root = not asked and is_whole and not skipped
    return Fit(is_whole, is_usual, literals, -skipped, computed) if literals or is_root else None
