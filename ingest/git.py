"""The one way to read a Git repository: nothing that it configures is run, and nothing in it is written.

Only plumbing that reads objects, references and the index is allowed. None of it looks at the content of
the work tree, so no filter applies.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from lodemap.domain.errors import LodemapError

_COMMANDS = {
    "cat-file": (),
    "config": ("--null", "--get-regexp"),
    "diff-tree": ("--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-notes"),
    "ls-files": (),
    "ls-tree": (),
    "merge-base": (),
    "rev-list": (),
    "rev-parse": (),
}
_SETTINGS: tuple[str, ...] = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "protocol.allow=never",
    "gc.auto=0",
)
_SETTINGS += ("sparse.expectFilesOutsideOfPatterns=true",)
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # For a Git too old to know the variable above: a fetch then finds no protocol that it may use.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# These only say where the user's own settings are, which name their global ignore file.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_TIMEOUT_SECONDS = 300


class GitFailed(LodemapError):
    """Git is not installed, or cannot read the repository."""


class Git(Struct, frozen=True):
    """One repository, as one of its work trees sees it."""

    folder: Path
    """The Git directory, with this work tree's HEAD and index."""
    shared: Path
    """The directory with the objects, which linked worktrees share."""

    @classmethod
    def of(cls, work_tree: Path) -> "Git | None":
        """The repository whose work tree starts exactly at this folder."""
        folder = work_tree / ".git"
        if os.path.isfile(folder):
            pointer = _line(folder)
            if not pointer.startswith("gitdir: "):
                return None
            folder = Path(os.path.realpath(work_tree / pointer.removeprefix("gitdir: ")))
        return cls.at(folder)

    @classmethod
    def at(cls, folder: Path) -> "Git | None":
        """The repository with this Git directory, which may be bare."""
        if not os.path.isfile(folder / "HEAD"):
            return None
        shared = _line(folder / "commondir")
        return cls(folder.absolute(), Path(os.path.realpath(folder / shared)))

    def run(self, command: str, *arguments: str, lines: Iterable[str] = ()) -> bytes:
        """A command's output, given `lines` as its input."""
        given = "".join(f"{line}\n" for line in lines).encode()
        with self._start(command, *arguments, errors=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(given, _TIMEOUT_SECONDS)
            except BaseException as error:
                process.kill()
                if isinstance(error, subprocess.TimeoutExpired):
                    raise self._failure(f"`git {command}` did not finish") from error
                raise
        # `config` and `rev-parse --quiet` say "there is none" with a silent 1.
        if process.returncode and (process.returncode != 1 or errors):
            reasons = errors.decode("utf-8", "replace").strip().splitlines()
            raise self._failure(reasons[-1] if reasons else f"`git {command}` was stopped")
        return output

    def _start(self, command: str, *arguments: str, errors: int) -> "subprocess.Popen[bytes]":
        program = git_program()
        if program is None:
            raise GitFailed("Git is not installed.", "Install Git to have history and clones recognised.")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INHERITED}
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        # Naming a work tree keeps `core.worktree` from choosing one; no allowed command reads it.
        place = [f"--git-dir={self.folder}", f"--work-tree={self.folder}"]
        try:
            return subprocess.Popen(
                [program, "--no-pager", *place, *settings, command, *_COMMANDS[command], *arguments],
                cwd=self.folder,
                env=inherited | _ENVIRONMENT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise self._failure(str(error)) from error

    def _failure(self, reason: str) -> GitFailed:
        hint = "Run `git fsck` there to see why."
        if "promisor" in reason:
            hint = "This partial clone lacks it. `git diff --stat` of the same commits fetches it."
        return GitFailed(f"Git cannot read {self.folder}: {reason}.", hint)

    def head(self) -> tuple[str, str]:
        """The commit and the branch that are checked out, each "" if there is none. Rarely starts Git."""
        head = _line(self.folder / "HEAD")
        if _OBJECT_ID.fullmatch(head):
            return head, ""
        reference = head.removeprefix("ref: ")
        if reference != "refs/heads/.invalid":  # What HEAD holds when the references are in a reftable.
            loose = _line(self.shared / reference) if reference.startswith("refs/") else ""
            if _OBJECT_ID.fullmatch(loose):
                return loose, reference.removeprefix("refs/heads/")
        tables = (self.folder / "reftable/tables.list", self.shared / "reftable/tables.list")
        return _packed_head(self, head, tuple(map(signature, (self.shared / "packed-refs", *tables))))

    def commit(self, revision: str) -> str:
        """The id of the commit that a revision names, or ""."""
        try:
            found = self.run("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitFailed:
            if revision == "HEAD":
                raise
            return ""  # Such as `@{upstream}` where there is none, or the name of a tree.
        return found.decode().strip()

    def is_set(self, key: str) -> bool:
        """Whether a setting, named in lower case, is true."""
        value = self.settings(f"^{re.escape(key)}$").get(key, "false")
        return value.lower() not in ("false", "no", "off", "0")

    def unfetched(self, commit: str) -> frozenset[str]:
        """The objects of a commit that a partial clone lacks. Asking for one of them would be fatal."""
        if not self.settings(r"^(remote\..*\.promisor|extensions\.partialclone)$"):
            return frozenset()
        listed = self.run("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit, "--")
        return frozenset(listed.decode().replace("?", "").split())

    def settings(self, pattern: str) -> dict[str, str]:
        """The configuration whose keys match a regular expression."""
        pairs = (os.fsdecode(pair).partition("\n") for pair in self.run("config", pattern).split(b"\0"))
        return {key: value for key, _, value in pairs if key}

    def shallow_edge(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks."""
        return frozenset(_line(self.shared / "shallow").split())

    def sizes(self, objects: Iterable[str]) -> dict[str, int]:
        """The size of each of these objects that the repository holds."""
        listed = self.run("cat-file", "--batch-check=%(objectname) %(objectsize)", lines=objects)
        pairs = (line.split() for line in listed.decode().splitlines())
        return {name: int(size) for name, size in pairs if size.isdecimal()}

    def contents(self, blobs: Iterable[str]) -> Iterator[bytes]:
        """The bytes of each blob, one at a time."""
        with self._start("cat-file", "--batch", errors=subprocess.DEVNULL) as process:
            assert process.stdin and process.stdout
            for blob in blobs:
                process.stdin.write(f"{blob}\n".encode())
                process.stdin.flush()
                header = process.stdout.readline().split()
                size = int(header[2]) if len(header) == 3 else -1
                content = process.stdout.read(size + 1)
                if size < 0 or len(content) <= size:
                    raise self._failure(f"the object {blob} is missing or damaged")
                yield content[:-1]


def git_program() -> str | None:
    """Where Git is installed, if it is."""
    return _program(os.environ.get("PATH", os.defpath))


def signature(file: Path) -> tuple[int, ...]:
    """Changes when Git replaces one of its files."""
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


@lru_cache(maxsize=64)
def _packed_head(git: Git, _head: str, _references: object) -> tuple[str, str]:
    commit = git.commit("HEAD")
    name = os.fsdecode(git.run("rev-parse", "--symbolic-full-name", "HEAD")).strip() if commit else ""
    return commit, name.removeprefix("refs/heads/") if name != "HEAD" else ""


@lru_cache(maxsize=4)
def _program(search_path: str) -> str | None:
    """Git from an absolute folder of PATH, never from the current folder, which may be the project."""
    name = "git.exe" if os.name == "nt" else "git"
    places = (os.path.join(folder, name) for folder in search_path.split(os.pathsep) if os.path.isabs(folder))
    return next(filter(None, map(shutil.which, places)), None)


def _line(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip() if os.path.isfile(file) else ""
    except (OSError, ValueError):
        return ""
