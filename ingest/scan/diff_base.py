"""Finds the files that differ over a range of commits, or from a commit, and reads both versions of each."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from lodemap.domain.commits import HISTORY_DEPTH
from lodemap.domain.diffs import Diff, FileDiff, FileVersion
from lodemap.domain.errors import InvalidInput
from lodemap.domain.files import FileEntry
from lodemap.domain.paths import native, some_files
from lodemap.ingest.extractors import is_streamed
from lodemap.ingest.git import Git
from lodemap.ingest.reading import LINK, SAMPLED, SECRET, Content, Reading, binary, unread
from lodemap.ingest.scan.blob_ids import whole_blob_id
from lodemap.ingest.scan.commit_tree import NOT_FETCHED, CommitTree
from lodemap.ingest.scan.git_index import GitIndex
from lodemap.ingest.scan.lfs import LfsPointer
from lodemap.ingest.scan.revisions import Range
from lodemap.ingest.scan.workers import Workers
from lodemap.ingest.text import is_binary

_SPARSE = "This checkout is sparse, so callers and tests in the files that it leaves out are not seen."
ReadPayload = Callable[[str], bytes | None]


def repository_of(root: Path) -> Git:
    if (git := Git.of(root)) is None:
        raise InvalidInput(
            f"{root} is not a Git repository, so it has no diff.", "Give `lodemap impact` a file or a symbol."
        )
    return git


def read_diff(root: Path, files: Mapping[str, FileEntry], payload: ReadPayload, span: Range) -> Diff:
    """`files` are the work tree's, as scanned. A nested repository is compared with its own head."""
    git, found = repository_of(root), dict[str, FileDiff]()
    with closing(Workers()) as workers:
        if span.end:
            found = _Comparison(git, root, "", workers).of_commits(span)
        for prefix, inside in () if span.end else _by_repository(root, files).items():
            inner = repository_of(root / native(prefix))
            comparison = _Comparison(inner, root / native(prefix), prefix, workers)
            found |= comparison.with_disk(inner.head()[0] if prefix else span.base, inside, payload)
    found = {path: each for path, each in sorted(found.items()) if not _is_same_text(each)}
    head = git.head()[0]
    later = ("rev-list", f"--max-count={HISTORY_DEPTH}", head, f"^{span.base}", "--")
    commits = git.run(*later).decode().split() if head and span.base else ()
    caveats = [*_caveats(found, files, span), *[_SPARSE] * git.is_set("core.sparsecheckout")]
    return Diff(span.base, found, tuple(caveats), frozenset(commits))


def _caveats(found: Mapping[str, FileDiff], files: Mapping[str, FileEntry], span: Range) -> Iterator[str]:
    versions = ((path, version) for path, each in found.items() for version in (each.old, each.new))
    if lacking := sorted({path for path, each in versions if each and each.entry.problem == NOT_FETCHED}):
        commits = f"{span.base[:12]} {span.end[:12]}".strip()
        yield (
            f"This partial clone lacks a version of {some_files(lacking)}, so only whole files were compared."
            f" `git diff --stat {commits}` fetches it."
        )
    if absent := [path for path, each in found.items() if each.new and path not in files]:
        yield f"Not checked out, so what depends on it is unknown: {some_files(absent)}."
    elsewhere = [p for p, each in found.items() if p in files and not _is_on_disk(each.new, files[p])]
    if span.end and elsewhere:
        yield f"Links come from the work tree, which has another version of {some_files(elsewhere)}."


def _is_on_disk(version: FileVersion | None, entry: FileEntry) -> bool:
    return version is not None and version.entry.text == entry.text


def _is_same_text(diff: FileDiff) -> bool:
    """Only line ends or the encoding differ, as after Git's own conversion."""
    old, new = diff.old, diff.new
    is_text = old and old.entry.text and not is_streamed(old.entry.path)
    return bool(is_text and old and new and old.entry.text == new.entry.text)


class _Comparison:
    """Within one repository, whose paths lack the `prefix` that the answer's have."""

    def __init__(self, git: Git, root: Path, prefix: str, workers: Workers) -> None:
        self._git, self._root, self._prefix, self._workers = git, root, prefix, workers
        self._pointers: dict[str, LfsPointer] = {}

    def of_commits(self, span: Range) -> dict[str, FileDiff]:
        old, new = CommitTree(self._git, span.base), CommitTree(self._git, span.end)
        paths = [path for path in old.blobs | new.blobs if old.blobs.get(path) != new.blobs.get(path)]
        before, after = self._versions(old, paths), self._versions(new, paths)
        return {path: FileDiff(before.get(path), after.get(path)) for path in paths}

    def with_disk(
        self, base: str, files: Mapping[str, FileEntry], payload: ReadPayload
    ) -> dict[str, FileDiff]:
        tree, index = CommitTree(self._git, base), GitIndex(self._git, self._root)
        names = {path: name for path in files if (name := index.tracked_name(path)) not in files}
        tree.rename({name: path for path, name in names.items()})
        edited = [
            path
            for path, entry in files.items()
            if (
                self._differs(path, entry, tree.blobs[path], index) if path in tree.blobs else _is_file(entry)
            )
        ]
        # What is on disk but was not scanned is ignored. What a sparse checkout leaves out is as indexed.
        sparse = {path: entry.blob for path, entry in index.entries.items() if entry.is_sparse}
        absent = [path for path in tree.blobs | sparse if path not in files and not self._exists(path)]
        absent = [
            path for path in absent if tree.blobs.get(path) != sparse.get(path) and tree.blobs.get(path) != ""
        ]
        before = self._versions(tree, edited + absent)
        edited = [p for p in edited if p not in self._pointers or not self._pointers[p].matches(self._at(p))]
        after = {path: _stored(files[path], payload) for path in edited}
        if left_out := [path for path in absent if path in sparse]:
            after |= self._versions(CommitTree(self._git, self._git.head()[0]), left_out)
        return {self._prefix + path: FileDiff(before.get(path), after.get(path)) for path in edited + absent}

    def _at(self, path: str) -> Path:
        return self._root / native(path)

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._at(path))

    def _differs(self, path: str, entry: FileEntry, blob: str, index: GitIndex) -> bool:
        if entry.blob == blob:
            return False
        if untouched := index.untouched_blob(path):
            return untouched != blob
        if entry.blob and not entry.blob.startswith(SAMPLED):
            return True
        if entry.problem == SECRET:  # It is never opened, so only a staged change shows.
            return path in index.entries and index.entries[path].blob != blob
        return entry.problem == LINK or whole_blob_id(self._at(path)) != blob

    def _versions(self, tree: CommitTree, paths: list[str]) -> dict[str, FileVersion]:
        found = {}
        if held := [path for path in paths if path in tree.blobs]:
            for reading in self._workers.read(self._contents(tree, held)):
                contents = {payload.digest: payload.content() for payload in reading.payloads}
                found[reading.entry.path.removeprefix(self._prefix)] = _stored(reading.entry, contents.get)
        return found

    def _contents(self, tree: CommitTree, paths: list[str]) -> Iterator[Content | Reading]:
        for file in tree.read(paths):
            path = self._prefix + file.path
            if not isinstance(file, Content):
                yield Reading(unread(path, file.size, file.problem))
                continue
            data: bytes | None = file.data
            if pointer := LfsPointer.of(file.data):
                self._pointers[file.path], data = pointer, pointer.content(self._git)
            if data is None:
                yield Reading(unread(path, 0, "kept in LFS"))
            elif is_binary(data) and not is_streamed(path):
                yield Reading(binary(Content(path, file.blob, data)))
            else:
                yield Content(path, file.blob, data)


def _is_file(entry: FileEntry) -> bool:
    """A link, or an untracked file of secrets, is no change."""
    return bool(entry.blob or entry.size)


def _stored(entry: FileEntry, payload: ReadPayload) -> FileVersion:
    text, facts = ((payload(digest) if digest else None) or b"" for digest in (entry.text, entry.facts))
    return FileVersion(entry, text, facts)


def _by_repository(root: Path, files: Mapping[str, FileEntry]) -> dict[str, dict[str, FileEntry]]:
    """The files by their paths within the innermost repository of each, by that repository's prefix."""
    prefixes = {"": ""}

    def prefix_of(folder: str) -> str:
        if folder not in prefixes:
            is_root = Git.of(root / native(folder)) is not None
            prefixes[folder] = f"{folder}/" if is_root else prefix_of(folder.rpartition("/")[0])
        return prefixes[folder]

    groups: dict[str, dict[str, FileEntry]] = {"": {}}
    for path, entry in files.items():
        prefix = prefix_of(path.rpartition("/")[0])
        groups.setdefault(prefix, {})[path.removeprefix(prefix)] = entry
    return groups
