"""What a shell command does: the files that it reads and changes, and whether it searches or runs tests."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile

from msgspec import Struct

from lodemap.domain.tasks import TaskAction
from lodemap.ingest.shell import programs
from lodemap.ingest.shell.bash import bash_commands
from lodemap.ingest.shell.command import ENTER, LEAVE, UNKNOWN, Command
from lodemap.ingest.shell.powershell import looks_like_powershell, powershell_commands
from lodemap.ingest.windows_paths import usual_path

_READERS = frozenset({"cat", "head", "tail", "less", "more", "nl", "bat", "wc", "diff", "awk", "sed", "jq"})
_GREPS = frozenset({"grep", "egrep", "rg", "ag", "ack", "fd"})
_SEARCHERS = _GREPS | {"find", "ls", "tree", "ls-files"}
_WRAPPERS = frozenset(
    {"sudo", "doas", "env", "time", "timeout", "nice", "nohup", "command", "builtin", "exec", "stdbuf"}
    | {"xargs", "parallel", "npx", "bunx", "uvx", "busybox"}
)
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|\{\}|%", re.S)
_RUNNERS = frozenset({"uv", "poetry", "pdm", "pipenv", "hatch", "pnpm", "bundle"})
_ONLY_CHECKS = frozenset({"--check", "--check-only", "--diff", "--dry-run", "--stat"})
_SCRIPT_WRITES = re.compile(
    r"""write_(?:text|bytes)|(?:write|append|rm|unlink|rename)(?:File|Text|Sync)|file_put_contents|File\.write"""
    r"""|["'](?:[wax]b?\+?|rb?\+|>>?)["']|inplace|\.unlink\(|os\.(?:remove|rename|replace)|shutil\."""
)
_PATH_IN_QUOTES = re.compile(r"""(?<=["'])[\w@.~/-][^"'\n]{0,300}(?=["'])""")
_DIFF_HEAD = re.compile(r"^(?:\+\+\+|---) (?:[ab]/)?([^\t\n]+)", re.M)
_DEEPEST = 5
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

    action: TaskAction = "ran"
    read: list[str] = []
    modified: list[str] = []
    removed: list[str] = []
    suspected: list[str] = []
    """Files and patterns that it may change: what a search feeds a writer, or an inline script names."""
    patches: list[str] = []
    """Diff files that it applies."""
    commands: list[list[str]] = []
    """The words of each simple command, with and without wrappers such as `sudo`."""
    hides_status: bool = False
    """Something ran after the tests whatever their result, so the exit status is not theirs."""


def effects_of(
    command: str, folder: str, is_folder: Callable[[str], bool] = os.path.isdir, *, powershell: bool = False
) -> Effects:
    reader = _EffectReader(folder, is_folder)
    reader.script(command, powershell or looks_like_powershell(command.partition("<<")[0]))
    order: tuple[TaskAction, ...] = ("tested", "ran", "searched")
    reader.effects.action = next((kind for kind in order if kind in reader.kinds), "ran")
    return reader.effects


def files_in_diff(diff: str, folder: str) -> list[str]:
    return [_absolute(folder, name.strip()) for name in _DIFF_HEAD.findall(diff)]


class _EffectReader:
    def __init__(self, folder: str, is_folder: Callable[[str], bool]) -> None:
        self.effects = Effects()
        self.kinds: set[str] = set()
        self._folders = [folder]
        self._is_folder = is_folder
        self._found: list[str] = []
        """Where the last search looked. A writer with unknown arguments is taken to be fed by it."""
        self._piped = ""
        self._depth = 0

    def script(self, script: str, is_powershell: bool = False) -> None:
        if self._depth < _DEEPEST:
            self._depth += 1
            for command in (powershell_commands if is_powershell else bash_commands)(script):
                self._command(command)
            self._depth -= 1

    def _command(self, command: Command) -> None:
        if command.words == [ENTER]:
            self._folders.append(self._folders[-1])
        elif command.words == [LEAVE]:
            del self._folders[max(1, len(self._folders) - 1) :]
        else:
            self._change(self._paths(command.outputs))
            self.effects.read += self._paths(command.inputs)
            self._piped = command.stdin or self._piped
            if words := _unwrapped(command.words):
                self.effects.commands += [words] if words == command.words else [command.words, words]
                self.effects.hides_status |= "tested" in self.kinds and not command.after_success
                self.kinds.add(self._program(_program_name(words[0]), words[1:]))

    def _program(self, program: str, arguments: list[str]) -> str:
        """Note its files, and return its kind."""
        named = self._paths(_operands(arguments))
        if program in ("cd", "pushd"):
            # Claude Code reports the folder that the command ended in.
            self._folders[-1] = next(filter(self._is_folder, named[:1]), self._folders[-1])
            return "moved"
        if _TESTS.match(" ".join([program, *arguments])[:1000]):
            return "tested"
        if program in programs.SHELLS | programs.POWERSHELLS | {"eval"}:
            self._inner_script(program, arguments)
            return "ran" if not self.kinds else "moved"
        if program in _RUNNERS and arguments[:1] in (["run"], ["exec"]) and self._depth < _DEEPEST:
            self._nested(["env", *arguments[1:]])
        elif program == "git":
            return self._git(arguments)
        elif program in _SEARCHERS:
            self._search(program, arguments)
            return "searched"
        elif _ONLY_CHECKS.isdisjoint(arguments) and self._write(program, arguments, named):
            return "ran"
        elif program in _READERS:
            self.effects.read += named
            return "read"
        return "ran"

    def _write(self, program: str, arguments: list[str], named: list[str]) -> bool:
        flag = programs.WRITE_WITH_FLAG.get(program)
        if program in programs.ALWAYS_WRITE or (flag and any(re.fullmatch(flag, a) for a in arguments)):
            self._change(named)
        elif program in programs.REMOVE:
            self._change(named, removed=True)
        elif program in programs.COPY:
            self._copy(program, arguments, named)
        elif program in programs.OUTPUT_FLAGS:
            self._change(self._paths(_values_of(arguments, *programs.OUTPUT_FLAGS[program])))
        elif program in ("patch", "apply"):
            self._change(named[:1] if program == "patch" and "-i" not in arguments else [])
            self.effects.patches += [*named, *self.effects.read[-1:]]
            self.effects.suspected += files_in_diff(self._piped, self._folders[-1])
        elif program.rstrip("0123456789.") in programs.INTERPRETERS:
            if arguments[:1] == ["-m"] and self._depth < _DEEPEST:
                self._nested(arguments[1:])
            elif _SCRIPT_WRITES.search(script := "\n".join([*arguments, self._piped])):
                quoted = (
                    each for each in _PATH_IN_QUOTES.findall(script) if re.search(r"\w\.\w|\w/\w", each)
                )
                self.effects.suspected += self._paths([*quoted, *_operands(arguments)[1:]])
        else:
            return False
        return True

    def _copy(self, program: str, arguments: list[str], named: list[str]) -> None:
        into = self._paths(_values_of(arguments, "-t", "--target-directory") if program != "rsync" else [])
        sources = [each for each in named if each not in into] if into else named[:-1]
        targets = into or named[-1:]
        if targets and (into or self._is_folder(targets[0])):
            # `cp -r a/. b` and `rsync a/ b` fill the folder itself.
            fills = any(each.endswith("/." if program == "cp" else "/") for each in _operands(arguments)[:-1])
            targets = targets if fills else [os.path.join(targets[0], os.path.basename(s)) for s in sources]
        self._change(targets)
        if program == "mv":
            self.effects.removed += sources
            self._suspect_unknown(sources)

    def _git(self, arguments: list[str]) -> str:
        self._folders.append(self._folders[-1])
        while arguments and arguments[0].startswith("-"):
            if arguments[0] == "-C" and arguments[1:]:
                self._folders[-1] = _absolute(self._folders[-1], arguments[1])
            arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
        action, rest, kind = "".join(arguments[:1]), arguments[1:], "ran"
        only_index = "--cached" in rest or ("--staged" in rest and "--worktree" not in rest)
        if action in ("mv", "rm", "grep", "ls-files", "apply") and not only_index:
            kind = self._program(action, rest)
        elif action in ("checkout", "restore") and not only_index and {"-b", "-B"}.isdisjoint(rest):
            named = rest[rest.index("--") + 1 :] if "--" in rest else _operands(rest)
            self._change(self._paths(named))
        self._folders.pop()
        return kind

    def _search(self, program: str, arguments: list[str]) -> None:
        if program == "find":
            places = list(takewhile(lambda each: not each.startswith(("-", "(", "!")), arguments))
            names = _values_of(arguments, "-name", "-iname")
        else:
            places = _operands(arguments)[program in _GREPS :]
            names = _values_of(arguments, "--include", "--glob", "-g")
            if program == "ls-files":
                places, names = [], [each for each in places if each] or names
            places = [each for each in places if each not in names]
        found = self._paths(places or ["."])
        self._found = [os.path.join(place, "**", name) for place in found for name in names] or found
        if "-delete" in arguments:
            self.effects.suspected += self._found
        for at, word in enumerate(arguments):
            if word in ("-exec", "-execdir", "--exec") and self._depth < _DEEPEST:
                words = takewhile(lambda each: each not in (";", "+"), arguments[at + 1 :])
                self._nested([each.replace("{}", UNKNOWN) for each in words])

    def _inner_script(self, program: str, arguments: list[str]) -> None:
        is_powershell = program in programs.POWERSHELLS
        flags = (at for at, each in enumerate(arguments) if re.fullmatch(r"-\w*c|-command", each, re.I))
        at = -1 if program == "eval" else next(flags, None)
        if at is None:
            script, self._piped = self._piped, ""
        else:
            script = " ".join(arguments[at + 1 : None if is_powershell or at < 0 else at + 2])
        self._folders.append(self._folders[-1])
        self.script(script, is_powershell)
        self._folders.pop()

    def _nested(self, words: list[str]) -> None:
        self._depth += 1
        self._command(Command(words, after_success=True))
        self._depth -= 1

    def _change(self, paths: list[str], *, removed: bool = False) -> None:
        self.effects.modified += paths
        self.effects.removed += paths if removed else []
        self._suspect_unknown(paths)

    def _suspect_unknown(self, paths: list[str]) -> None:
        for path in paths:
            if path == os.path.join(self._folders[-1], UNKNOWN):
                self.effects.suspected += self._found
            elif UNKNOWN in os.path.basename(path):
                self.effects.suspected.append(path.replace(UNKNOWN, "*"))
            elif UNKNOWN in path and "." in os.path.basename(path) and "*" not in path:
                self.effects.suspected.append(path.replace(UNKNOWN, "**"))

    def _paths(self, words: list[str]) -> list[str]:
        return [_absolute(self._folders[-1], word) for word in words if word]


def _unwrapped(words: list[str]) -> list[str]:
    """Without `sudo`, `timeout 5` and their like. What `xargs` adds is an unknown argument."""
    at, is_fed = 0, False
    while at < len(words) and (program := _program_name(words[at])) in _WRAPPERS:
        is_fed |= program in ("xargs", "parallel")
        at += 1
        while at < len(words) and _WRAPPER_ARGUMENT.fullmatch(words[at]):
            at += 1 + (words[at] in ("-u", "-s", "-I"))
    rest = words[at:]
    if is_fed and rest:
        return [each.replace("{}", UNKNOWN) for each in rest] + [UNKNOWN] * ("{}" not in " ".join(rest))
    return rest


def _program_name(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def _values_of(arguments: list[str], *flags: str) -> list[str]:
    def values() -> Iterator[str]:
        for word, following in pairwise([*arguments, ""]):
            flag, has_value, value = word.partition("=")
            # The last of several short flags, as in `curl -sSo FILE`.
            is_joined = word[:1] == "-" and word[1:].isalpha() and len(word) < 7 and f"-{word[-1]}" in flags
            if flag in flags or is_joined:
                yield value if has_value else following

    return list(values())


def _absolute(folder: str, word: str) -> str:
    return os.path.normpath(os.path.join(folder, usual_path(os.path.expanduser(word.replace("\0", "")))))
