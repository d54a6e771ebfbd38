"""What a hook adds after an agent's own search for an identifier: what its hits cannot show."""

import re
from collections.abc import Collection, Iterator, Sequence

from lodemap.domain.anchors import mark
from lodemap.domain.facts import CALLS, PARTS
from lodemap.domain.fence import fenced
from lodemap.domain.files import Role
from lodemap.domain.located_signals import key_of, signal_line
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.rules import rule_line
from lodemap.domain.token_count import count_tokens
from lodemap.projections.context.briefing import Briefing
from lodemap.projections.explore.symbols import Symbols, SymbolSite
from lodemap.projections.rules import Rules
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import signals_of
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks

MOST_TOKENS = 150
_SOURCE = "the map"
_MOST_DEFINITIONS = 2
_LEAST_FILES = 2
"""With users in fewer other files, a search's own hits say all that there is."""
_NAMED_USERS = 3
_LONGEST_WARNING = 130


def search_note(
    runner: Runner,
    checkout: Checkout,
    session: str,
    agent: str,
    names: Sequence[str],
    excluded: ExcludedPaths,
) -> Briefing | None:
    """For the first of the names that is new to the agent, and of which there is something to say."""
    if not runner.get(Tables).state(checkout.id).revision:
        return None
    symbols, told = Symbols(runner, checkout.id), runner.get(Tasks).given(session)
    for name in names:
        sites = [
            each
            for each in symbols.defined(name)
            if each.symbol.name.rpartition(".")[2] == name.rpartition(".")[2]
            and each.symbol.kind not in (*PARTS, "declaration")
            and symbols.role(each.path) is Role.SOURCE
        ]
        places = {(each.path, each.symbol.name): each for each in reversed(sites)}
        if not 0 < len(places) <= _MOST_DEFINITIONS or any(excluded.covers(each.path) for each in sites):
            continue
        # A subagent has not read what its parent has.
        if (key := f"searched:{mark(sites[0].path, sites[0].symbol.name)}:{agent}") in told:
            continue
        warnings = {
            known: line
            for each in places.values()
            for known, line in _warnings(runner, checkout, each, () if agent else told)
            if not excluded.is_named_in(line)
        }
        users = [(site, link) for site, link in symbols.users(sites[0]) if not excluded.covers(site.path)]
        if not warnings and len({site.path for site, _ in users} - {sites[0].path}) < _LEAST_FILES:
            continue
        shown = [
            f"{site.symbol.name or 'top level'} {site.path}:{link.line or site.symbol.start}"
            + " (inferred)" * (not link.certain)
            for site, link in users
        ]
        # A type's users include those that call its methods.
        is_function = sites[0].symbol.kind in ("function", "method")
        is_called = is_function and any(link.kind == CALLS for _, link in users[:_NAMED_USERS])
        verb = "Called" if is_called else "Used"
        defined = [
            f"{each.symbol.name} is defined at {each.path}:{each.symbol.start}." for each in places.values()
        ]
        if text := _fitted(defined[::-1], [*warnings.values()], verb, shown):
            return Briefing(text, [key, *(known for known, line in warnings.items() if line in text)])
    return None


def _warnings(
    runner: Runner, checkout: Checkout, site: SymbolSite, told: Collection[str]
) -> Iterator[tuple[str, str]]:
    for signal in signals_of(runner, checkout, [site.path]):
        if (
            signal.touches(site.symbol.start, site.symbol.end)
            and (key := f"signal:{key_of(signal)}") not in told
        ):
            yield key, signal_line(signal, _LONGEST_WARNING)
    own = site.symbol.name.rpartition(".")[2]
    for rule in runner.get(Rules).standing():
        is_named = own in re.findall(r"\w+", rule.text) and not (own.isalpha() and own.islower())
        if (rule.covers([site.path]) or is_named) and (key := f"rule:{rule.id}") not in told:
            yield key, f"The user's rule of {rule_line(rule)}"[: 2 * _LONGEST_WARNING]


def _fitted(defined: list[str], warnings: list[str], verb: str, users: list[str]) -> str:
    """Users are dropped before warnings."""
    for warned in range(len(warnings), -1, -1):
        for named in range(min(_NAMED_USERS, len(users)), -1, -1):
            more = f"{' and ' if named else ''}{len(users) - named:,} {'more' if named else 'places'}"
            used = f"{verb} by {', '.join(users[:named])}{more * (named < len(users))}." * bool(users)
            lines = [defined[0], used, *defined[1:], *warnings[:warned]]
            text = fenced("\n".join(filter(None, lines)), _SOURCE)
            if count_tokens(text) <= MOST_TOKENS:
                return text
    return ""
