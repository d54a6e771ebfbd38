"""A standing rule is something that a person wants of every agent from now on: its events, and its scope."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from lodemap.domain.events import Event
from lodemap.domain.globs import glob_covers

LONGEST_RULE = 500
MOST_SCOPES = 20

RuleStatus = Literal["proposed", "accepted", "replaced"]
_Scopes = Annotated[
    tuple[Annotated[str, Meta(min_length=1, max_length=LONGEST_RULE)], ...], Meta(max_length=MOST_SCOPES)
]


class RuleWording(Struct, frozen=True, omit_defaults=True):
    """People's part of a rule, which lives in a salted payload. With no scope, it holds everywhere."""

    text: Annotated[str, Meta(max_length=LONGEST_RULE)]
    paths: _Scopes = ()
    """Globs."""
    commands: _Scopes = ()
    """Each is the words that a command must have, as in `git push --force`."""


class RuleProposed(Event, frozen=True):
    """A person's prompt stated a rule. It holds in this home at once, and is not synced."""

    NAME = "rule.proposed"
    rule: str
    at: datetime
    wording: str
    """The payload that holds the `RuleWording`."""
    task: str

    def payloads(self) -> tuple[str, ...]:
        return (self.wording,)


class RuleAdded(Event, frozen=True):
    """A person added a rule, or accepted a proposed one."""

    NAME = "rule.added"
    rule: str
    at: datetime
    """When it was first said."""
    wording: str
    replaces: str = ""
    via: str = ""
    """The actor of the token that synced it."""

    def payloads(self) -> tuple[str, ...]:
        return (self.wording,)


class RuleRemoved(Event, frozen=True):
    """A rule was removed or rejected, for good."""

    NAME = "rule.removed"
    rule: str


RuleEvent = RuleProposed | RuleAdded | RuleRemoved


class Rule(Struct, frozen=True):
    """As every answer gives it."""

    id: str
    text: str
    said: datetime
    paths: tuple[str, ...]
    commands: tuple[str, ...]
    status: RuleStatus
    task: str | None = None
    """The task in whose prompt it was said."""
    via: str = ""
    replaced_by: str | None = None

    @property
    def scope(self) -> str:
        return ", ".join([*self.paths, *(f"`{each}`" for each in self.commands)]) or "everywhere"

    def covers(self, paths: Iterable[str]) -> bool:
        return any(glob_covers(pattern, path) for path in paths for pattern in self.paths)

    def meets(self, commands: Iterable[Sequence[str]]) -> bool:
        """Whether one of these simple commands is its program, with all its other words."""
        for words in commands:
            given = {_plain(word) for word in words[1:]}
            for program, *rest in filter(None, map(str.split, self.commands)):
                if words and _program(words[0]) == _program(program) and given >= set(map(_plain, rest)):
                    return True
        return False


def rule_line(rule: Rule) -> str:
    """On one line, so that no rule can pass for another."""
    return f'{rule.said:%Y-%m-%d}{f" (via {rule.via})" if rule.via else ""} "{" ".join(rule.text.split())}"'


def _program(word: str) -> str:
    return word.rpartition("/")[2].rstrip("0123456789.")


def _plain(word: str) -> str:
    return "--force" if word == "-f" else word.removeprefix("./")
