"""Reads a shell command for the files that it names, and for whether it searches or runs tests."""

import os
import re
import shlex
from collections.abc import Callable, Iterator

from msgspec import Struct

from lodemap.domain.tasks import Action

_READERS = frozenset({"cat", "head", "tail", "less", "more", "nl", "bat", "wc", "diff", "awk", "sed", "jq"})
_SEARCHERS = frozenset({"grep", "egrep", "rg", "ag", "ack", "find", "fd", "ls", "tree"})
_WRITERS = frozenset({"tee", "touch", "rm", "mv", "truncate", "unlink"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_PREFIX = re.compile(r"\w+=.*|sudo|env|time|timeout|nice|command|exec|do|then|else|if|!|\{|\d+[smh]?", re.S)
_OPERATOR = re.compile(r"[();<>|&\n]+")
_TESTS = re.compile(
    r"(?:(?:uv|poetry|pdm|pipenv|hatch|coverage) run (?:--?\S+ )*"
    r"|bundle exec |npx |bunx |(?:pnpm|yarn) (?:exec )?)?"
    r"(?:(?:python[\d.]*|py|bash|sh) (?:-\w+ )*)?(?:\S*/)?"
    r"(?:pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|pest|ctest|bats|run_?tests?(?:\.\w+)?"
    r"|node --test|(?:npm|pnpm|yarn|bun) (?:run )?test\S*|(?:make|just|rake) (?:\S+ )*?(?:test\S*|check|spec)"
    r"|(?:go|cargo|dotnet|mix|swift|deno|dart|flutter|bazel|sbt|playwright|rails|manage\.py) (?:test|nextest)"
    r"|(?:mvnw?|gradlew?) (?:\S+ )*?(?:\S*:)?(?:test|verify|check))(?: |$)"
)


class Effects(Struct):
    """Paths are absolute, and are only candidates: a pattern or an option's value may be among them."""

    action: Action = "ran"
    read: list[str] = []
    modified: list[str] = []
    removed: list[str] = []
    hides_status: bool = False
    """Something ran after the tests whatever their result, so the exit status is not theirs."""


def effects_of(command: str, folder: str, is_folder: Callable[[str], bool] = os.path.isdir) -> Effects:
    effects = Effects()
    kinds: set[str] = set()
    for words, joint in _simple_commands(command):
        words = _take_redirections(words, folder, effects)
        while words and _PREFIX.fullmatch(words[0]):
            del words[0]
        if not words:
            continue
        effects.hides_status |= "tested" in kinds and joint != "&&"
        program, arguments = os.path.basename(words[0]), words[1:]
        if program == "git" and arguments[:1] in (["mv"], ["rm"], ["grep"]):
            program, *arguments = arguments
        named = [_absolute(folder, word) for word in arguments if word and not word.startswith("-")]
        if program in ("cd", "pushd"):
            # Claude Code reports the folder that the command ended in.
            folder = named[0] if named and is_folder(named[0]) else folder
        elif _TESTS.match(" ".join([program, *arguments])):
            kinds.add("tested")
        elif program in _SEARCHERS:
            kinds.add("searched")
        elif program in _WRITERS or (program in ("sed", "perl") and any(map(_in_place, arguments))):
            kinds.add("ran")
            effects.modified += _moved(named, is_folder) if program == "mv" else named
            effects.removed += named if program in ("rm", "unlink") else named[:-1] if program == "mv" else []
        elif program == "cp":
            kinds.add("ran")
            effects.modified += _moved(named, is_folder)
        elif program in _READERS:
            kinds.add("read")
            effects.read += named
        else:
            kinds.add("ran")
    order: tuple[Action, ...] = ("tested", "ran", "searched")
    effects.action = next((kind for kind in order if kind in kinds), "ran")
    return effects


def _simple_commands(command: str) -> Iterator[tuple[list[str], str]]:
    """Each command's words, with the operator before it."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    tokens: list[str] = []
    try:
        tokens.extend(lexer)
    except ValueError:
        tokens.append("")  # It was cut short, or is not POSIX shell; what came before still counts.
    words: list[str] = []
    joint = ""
    for token in [*tokens, ";"]:
        if not _OPERATOR.fullmatch(token) or "<" in token or ">" in token:
            words.append(token)
            continue
        if len(words) > 2 and os.path.basename(words[0]) in _SHELLS and words[1] in ("-c", "-lc"):
            yield from _simple_commands(words[2])
        elif words and not words[0].startswith("#"):
            yield words, joint
        words, joint = [], token.strip()


def _take_redirections(words: list[str], folder: str, effects: Effects) -> list[str]:
    kept: list[str] = []
    rest = iter(words)
    for word in rest:
        if not _OPERATOR.fullmatch(word):
            kept.append(word)
            continue
        target = _absolute(folder, next(rest, ""))
        if kept and kept[-1] in ("1", "2"):
            kept.pop()
        if word in (">", ">>", "&>", ">|"):
            effects.modified.append(target)
        elif word == "<":
            effects.read.append(target)
    return kept


def _moved(named: list[str], is_folder: Callable[[str], bool]) -> list[str]:
    if named and is_folder(named[-1]):
        return [os.path.join(named[-1], os.path.basename(source)) for source in named[:-1]]
    return named[-1:]


def _in_place(argument: str) -> bool:
    return bool(re.match(r"--in-place|-[pnlErs0]*i", argument))


def _absolute(folder: str, word: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(word.replace("\0", ""))))
