"""What an agent is told just before an edit or a command: the rules that it meets, and generated files."""

from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from lodemap.domain.anchors import mark
from lodemap.domain.generated import Origin, origin_line
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.redaction import redact
from lodemap.domain.rule_wording import forbids_edits, line_with_scope, stops_commands
from lodemap.domain.rules import Rule

_MOST_FILES = 50


class Reminder(Struct, frozen=True):
    key: str
    line: str
    holds: bool = False
    """The call may break a rule, so the agent is to read it before the call runs."""


def reminders(
    rules: Sequence[Rule],
    origin_of: Callable[[str], Origin | None],
    paths: Collection[str],
    commands: Sequence[Sequence[str]],
    excluded: ExcludedPaths,
) -> list[Reminder]:
    """`paths` would be written, and `commands` run."""
    paths, found = [] if _only_restores(commands) else list(paths)[:_MOST_FILES], []
    for rule in reversed(rules):
        covers, meets = rule.covers([*paths, *(f"{path}/" for path in paths)]), rule.meets(commands)
        if rule.status != "replaced" and (covers or meets):
            holds = (covers and forbids_edits(rule.text)) or (meets and stops_commands(rule.text))
            found.append(Reminder(f"rule:{rule.id}", f"The user's rule of {line_with_scope(rule)}", holds))
    for path in paths:
        if origin := origin_of(path):
            found.append(Reminder(f"generated:{mark(path)}", redact(origin_line(path, origin))))
    return [each for each in found if not excluded.is_named_in(each.line)]


def _only_restores(commands: Sequence[Sequence[str]]) -> bool:
    """Taking an edit back is what a rule against that edit asks for."""
    calls = [words for words in commands if words and words[0] != "cd"]
    return bool(calls) and all(map(_restores, calls))


def _restores(words: Sequence[str]) -> bool:
    """From the index or from HEAD: another commit's version would be an edit."""
    rest = [word for word in words[2:] if word != "HEAD"]
    if list(words[:2]) == ["git", "checkout"]:
        return rest[:1] == ["--"] or len(rest) == 1
    return list(words[:2]) == ["git", "restore"] and not any(w.startswith(("-s", "--source")) for w in rest)
