"""Reads the versions that a commit has of the files that differ from it now."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.files import FileEntry
from lodemap.domain.paths import native
from lodemap.ingest.git import Git
from lodemap.ingest.reading import SAMPLED, Content, Reading
from lodemap.ingest.scan.commit_tree import CommitTree
from lodemap.ingest.scan.workers import Workers


def former_versions(root: Path, files: Mapping[str, FileEntry], revision: str) -> dict[str, Reading | None]:
    """By path, with None for a new file. A nested repository is compared with its own head."""
    git = Git.of(root)
    if git is None:
        raise InvalidInput(
            f"{root} is not a Git repository, so it has no diff.", "Name a file or a symbol instead."
        )
    commit = git.commit(revision)
    if not commit and revision != "HEAD":
        raise NotFound(
            f"{revision} is not a commit of this repository.",
            "Name one branch, tag or commit, such as `main` or `HEAD~3`; the work tree is compared with it.",
        )
    formers: dict[str, Reading | None] = {}
    with closing(Workers()) as workers:
        for prefix, paths in _by_repository(root, files).items():
            inner = Git.of(root / native(prefix)) if prefix else git
            head = inner.head()[0] if inner and prefix else commit
            tree = CommitTree(inner, head) if inner and head else None
            blobs = tree.blobs if tree else {}
            formers.update(
                (prefix + path, None) for path in paths if path not in blobs and files[prefix + path].blob
            )
            differing = [path for path, blob in blobs.items() if _differs(root, files, prefix + path, blob)]
            if tree and differing:
                formers.update(
                    (read.entry.path, read) for read in workers.read(_contents(tree, prefix, differing))
                )
    return formers


def _differs(root: Path, files: Mapping[str, FileEntry], path: str, blob: str) -> bool:
    if entry := files.get(path):
        # A file that is never read in full cannot be compared.
        return entry.blob not in ("", blob) and not entry.blob.startswith(SAMPLED)
    return not os.path.lexists(root / native(path))  # Otherwise it is there, but ignored.


def _contents(tree: CommitTree, prefix: str, paths: list[str]) -> Iterator[Content | Reading]:
    for file in tree.read(paths):
        path = prefix + file.path
        if isinstance(file, Content):
            yield Content(path, file.blob, file.data)
        else:
            yield Reading(FileEntry(path, file.blob, file.size, file.role))


def _by_repository(root: Path, files: Mapping[str, FileEntry]) -> dict[str, list[str]]:
    """The files' paths within the innermost repository of each, by that repository's prefix."""
    prefixes = {"": ""}

    def prefix_of(folder: str) -> str:
        if folder not in prefixes:
            is_root = Git.of(root / native(folder)) is not None
            prefixes[folder] = f"{folder}/" if is_root else prefix_of(folder.rpartition("/")[0])
        return prefixes[folder]

    groups: dict[str, list[str]] = {"": []}
    for path in files:
        prefix = prefix_of(path.rpartition("/")[0])
        groups.setdefault(prefix, []).append(path.removeprefix(prefix))
    return groups
