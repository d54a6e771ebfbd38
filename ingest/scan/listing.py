"""Walks a work tree for the files that belong to it: those that Git tracks or would offer to."""

import os
import time
import zlib
from collections.abc import Collection
from pathlib import Path
from sys import intern

from msgspec import Struct, structs

from lodemap.domain.ignore import GIT_IGNORE, OWN_IGNORE, IgnoreFile, verdict
from lodemap.domain.progress import Reporter, Silent
from lodemap.ingest.git import Git, GitFailed
from lodemap.ingest.reading import MAX_TEXT_BYTES
from lodemap.ingest.scan.stamps import changed_paths, stamp
from lodemap.ingest.text import decode

_VCS_FOLDERS = frozenset((".git", ".hg", ".svn", ".jj"))
_TOOL_OUTPUT = frozenset(
    {"node_modules", "__pycache__", ".tox", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".DS_Store"}
    | {".lodemap"}  # Drafts of documents, which are not indexed until they are added.
)
"""Left out unless tracked, even where nobody wrote an ignore file."""
_TOOL_FOLDER_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")
_SIGNS = frozenset((".git", GIT_IGNORE, OWN_IGNORE, *_TOOL_FOLDER_MARKERS))
"""The names that bear on a folder's other entries."""
_NO_SIGNS = frozenset[str]()


class Listing(Struct):
    """The names are the operating system's, relative to the root."""

    folders: dict[str, int] = {}
    """The stamp of each folder that was listed, by its path: "" or one that ends in a slash."""
    names: dict[str, int] = {}
    """A checksum of what each of those folders holds."""
    rules: dict[str, int] = {}
    """The stamp of each ignore file, index and configuration that was consulted, by its absolute path."""
    indexes: dict[str, tuple[Git, int]] = {}
    """For each index, its repository and a checksum of the names that it tracks."""

    def rules_are_current(self, now: int) -> bool:
        """Whether the ignore rules and tracked names are unchanged, even if Git rewrote its index."""
        for file in changed_paths("", self.rules, follow=True):
            if file not in self.indexes:
                return False
            current, (git, tracked) = stamp(file, now, follow=True), self.indexes[file]
            try:
                if zlib.crc32(git.run("ls-files", "-z")) != tracked:
                    return False
            except GitFailed:
                return False
            self.rules[file] = current
        return True


class _FolderRules(Struct, frozen=True):
    """The ignore rules and tracked paths that apply in a folder."""

    git_rules: tuple[IgnoreFile, ...] = ()
    own_rules: tuple[IgnoreFile, ...] = ()
    tracked: Collection[str] = frozenset()
    """Tracked files, and the folders above them."""
    repositories: tuple[Path, ...] = ()
    ignores_case: bool = False
    """Git's `core.ignorecase`. The tracked names are then case-folded."""

    def tracks(self, path: str) -> bool:
        return (path.casefold() if self.ignores_case else path) in self.tracked


class _Visited(Struct, frozen=True, gc=False):
    scope: _FolderRules
    signs: frozenset[str]
    files: tuple[str, ...]
    folders: tuple[str, ...]


_Contents = tuple[list[str], list[tuple[str, _FolderRules]]]
"""A folder's own files, and the folders to enter with their rules."""


def entries_of(folder: str) -> dict[str, bool] | None:
    """Each name in a folder and whether it is a folder itself, or None if that cannot be read."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: _is_folder(entry) for entry in entries}
    except OSError:
        return None


def _is_folder(entry: "os.DirEntry[str]") -> bool:
    if not entry.is_dir(follow_symlinks=False):
        return False
    # A Windows junction is a link that passes for a folder.
    return os.name != "nt" or getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) != 0xA0000003


def checksum(entries: dict[str, bool] | None) -> int:
    return -1 if entries is None else zlib.crc32(ascii(sorted(entries.items())).encode())


class ListingChange(Struct):
    added: list[str] = []
    removed: list[str] = []


class TreeWalk:
    """Walks once, and can then list a single folder again for as long as the rules hold."""

    def __init__(self, root: Path, excluded: Collection[str], reporter: Reporter) -> None:
        self._root = os.path.join(root, "")
        self._excluded = excluded
        self._reporter = reporter
        self._now = time.time_ns()
        self._listing = Listing()
        self._visited: dict[str, _Visited] = {}

    def run(self) -> tuple[Listing, list[str]]:
        """Also returns the files, sorted."""
        files = sorted(self._walk([("", _FolderRules())]))
        self._reporter = Silent()  # It belongs to the request that asked first.
        return self._listing, files

    def revisit(self, folder: str, entries: dict[str, bool] | None) -> ListingChange | None:
        """Take in that a folder now holds these. None if that may change the rules, and needs a new walk."""
        before = self._visited.get(folder)
        if before is None or entries is None or before.signs != _SIGNS.intersection(entries):
            return None
        self._now = time.time_ns()
        files, below = self._admit(folder, before.scope, entries)
        gone, new = (
            {*before.folders}.difference(dict(below)),
            [b for b in below if b[0] not in before.folders],
        )
        if gone or new:
            self._listing.folders = dict(self._listing.folders)  # A watcher knows them by this object.
        removed = [*{*before.files}.difference(files)]
        while gone:
            if (old := self._visited.pop(each := gone.pop(), None)) is None:
                return None
            del self._listing.folders[each], self._listing.names[each]
            removed += old.files
            gone.update(old.folders)
        return ListingChange([*{*files}.difference(before.files), *self._walk(new)], removed)

    def _walk(self, pending: list[tuple[str, _FolderRules]]) -> list[str]:
        found = []
        while pending:
            files, below = self._visit(*pending.pop())
            found += files
            pending += below
        return found

    def _visit(self, folder: str, scope: _FolderRules) -> _Contents:
        listing = self._listing
        place = self._root + folder
        listing.folders[folder] = stamp(place, self._now)
        entries = entries_of(place)
        listing.names[folder] = checksum(entries)
        if entries is None:
            return [folder[:-1]] * bool(folder), []  # Reading it then tells why it was skipped.
        if ".git" in entries:
            # Watched even if it is no repository yet, because `git init` or a clone may be under way.
            git = Git.of(Path(place))
            if git is None:
                self._watch(place + ".git")
            elif git.folder != git.shared and git.shared in scope.repositories:
                return [], []  # A linked worktree is a checkout of its own.
            else:
                scope = self._enter_repository(git, folder, scope)
        elif (
            folder and not scope.tracks(folder[:-1]) and any(sign in entries for sign in _TOOL_FOLDER_MARKERS)
        ):
            return [], []
        if GIT_IGNORE in entries:
            scope = structs.replace(
                scope, git_rules=scope.git_rules + self._rules(place + GIT_IGNORE, folder, scope.ignores_case)
            )
        if OWN_IGNORE in entries:
            scope = structs.replace(
                scope, own_rules=scope.own_rules + self._rules(place + OWN_IGNORE, folder)
            )
        return self._admit(folder, scope, entries)

    def _admit(self, folder: str, scope: _FolderRules, entries: dict[str, bool]) -> _Contents:
        place, files, below = self._root + folder, [], []
        for name, is_folder in entries.items():
            path = intern(folder + name)
            own = verdict(scope.own_rules, path, is_folder) if scope.own_rules else None
            if own or name in _VCS_FOLDERS or (is_folder and place + name in self._excluded):
                continue
            tracked = scope.tracks(path)
            if tracked and not is_folder:
                files.append(path)
            elif tracked:
                below.append((path + "/", scope))
            elif own is False or not (name in _TOOL_OUTPUT or self._ignored(scope, path, is_folder)):
                if is_folder:
                    below.append((path + "/", structs.replace(scope, tracked=frozenset())))
                else:
                    files.append(path)
        signs = _SIGNS.intersection(entries) or _NO_SIGNS
        self._visited[folder] = _Visited(scope, signs, tuple(files), tuple(path for path, _ in below))
        return files, below

    def _ignored(self, scope: _FolderRules, path: str, is_folder: bool) -> bool:
        if verdict(scope.git_rules, path, is_folder):
            return True
        # Tracked folders are entered without a verdict, which is only needed once something untracked shows.
        while (path := path.rpartition("/")[0]) and scope.tracks(path):
            if verdict(scope.own_rules, path, True) is not False and verdict(scope.git_rules, path, True):
                return True
        return False

    def _enter_repository(self, git: Git, folder: str, outer: _FolderRules) -> _FolderRules:
        for file in (git.folder / "index", git.shared / "config"):
            self._watch(str(file))
        settings_folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        own_settings = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
        for settings in (own_settings, os.path.join(settings_folder, "git", "config")):
            if settings != os.devnull:
                self._watch(settings)
        global_rules = os.path.join(settings_folder, "git", "ignore")
        tracked: set[str] = set()
        folds = False
        try:
            global_rules = git.settings(r"^core\.excludesfile$").get("core.excludesfile", global_rules)
            folds, listed = git.is_set("core.ignorecase"), git.run("ls-files", "-z")
            self._listing.indexes[str(git.folder / "index")] = git, zlib.crc32(listed)
            names = os.fsdecode(listed).split("\0")[:-1]
        except GitFailed as error:
            self._reporter.notice(f"{error.message} Its files are scanned by their ignore rules alone.")
            names = []
        for name in names:
            while name and folder + name not in tracked:
                tracked.add(intern(folder + name))
                name = name.rpartition("/")[0]
        files = (
            os.path.join(self._root + folder, os.path.expanduser(global_rules)),
            str(git.shared / "info" / "exclude"),
        )
        tracked = {path.casefold() for path in tracked} if folds else tracked
        rules = tuple(found for file in files for found in self._rules(file, folder, folds, follow=True))
        return _FolderRules(rules, outer.own_rules, tracked, (*outer.repositories, git.shared), folds)

    def _watch(self, file: str) -> None:
        self._listing.rules[file] = stamp(file, self._now, follow=True)

    def _rules(
        self, file: str, folder: str, folds: bool = False, *, follow: bool = False
    ) -> tuple[IgnoreFile, ...]:
        self._watch(file)
        if not os.path.isfile(file) or (not follow and os.path.islink(file)):
            return ()
        try:
            with open(file, "rb") as stream:
                return (IgnoreFile(folder, decode(stream.read(MAX_TEXT_BYTES)), folds),)
        except OSError:
            return ()
