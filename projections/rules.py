"""The `rules` projection. It stores events that name payloads, so erasing words needs no rebuild."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from lodemap.domain.events import Event
from lodemap.domain.log import Payloads
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.rule_wording import is_repeated, overturns
from lodemap.domain.rules import Rule, RuleAdded, RuleEvent, RuleProposed, RuleRemoved, RuleWording
from lodemap.projections import redacted
from lodemap.projections.event_table import EventTableProjection
from lodemap.projections.projection import Sources

_COMPARED = 200
"""A rule is compared with this many before it."""


class Rules(EventTableProjection):
    NAME = "rules"
    VERSION = 1
    EVENTS = (*get_args(RuleEvent), PayloadsErased)

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._rules: list[Rule] | None = None

    def all(self) -> list[Rule]:
        """The oldest first, with those that were replaced."""
        if self._rules is None:
            self._rules = fold_rules((event for _, event in sorted(self.events().items())), self.sources)
        return self._rules

    def standing(self) -> list[Rule]:
        return [rule for rule in self.all() if rule.status != "replaced"]

    def changed(self, erased: tuple[str, ...]) -> None:
        self._rules = None


def fold_rules(events: Iterable[Event], payloads: Payloads) -> list[Rule]:
    """The rules that were neither removed nor erased. The events' order does not matter."""
    proposed: dict[str, RuleProposed] = {}
    added: dict[str, RuleAdded] = {}
    removed: set[str] = set()
    for event in events:
        if isinstance(event, RuleProposed):
            proposed[event.rule] = event
        elif isinstance(event, RuleAdded):
            added.setdefault(event.rule, event)
        elif isinstance(event, RuleRemoved):
            removed.add(event.rule)
    stated: list[RuleProposed | RuleAdded] = [*(proposed | added).values()]
    rules: list[Rule] = []
    for each in sorted(stated, key=lambda each: (each.at, each.rule)):
        if each.rule in removed or not (content := payloads.payload(each.wording)):
            continue
        said, task = (
            redacted.record(content, RuleWording),
            proposed[each.rule].task if each.rule in proposed else None,
        )
        rule = Rule(each.rule, said.text, each.at, said.paths, said.commands, "proposed", task)
        if isinstance(each, RuleAdded):
            rule = replace(rule, status="accepted", via=each.via)
        _take(rules, rule, each.replaces if isinstance(each, RuleAdded) else "")
    return rules


def _take(rules: list[Rule], rule: Rule, replaces: str) -> None:
    for place, old in enumerate(rules):
        is_near = place >= len(rules) - _COMPARED and old.status != "replaced"
        if old.id == replaces or (is_near and _same_files(old, rule) and overturns(rule.text, old.text)):
            if old.status == "accepted" and rule.status == "proposed" and is_repeated(old.text, rule.text):
                rules.append(replace(rule, status="replaced", replaced_by=old.id))  # It was only said again.
                return
            rules[place] = replace(old, status="replaced", replaced_by=rule.id)
    rules.append(rule)


def _same_files(old: Rule, new: Rule) -> bool:
    """A rule for one folder is an exception to a wider one, and leaves it standing."""
    earlier, later = ({path.rstrip("/") for path in rule.paths} for rule in (old, new))
    return not later or later >= earlier > set()
