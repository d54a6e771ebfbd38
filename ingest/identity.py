"""Identifies a repository by its first commit and remote, or a plain folder by its entries."""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

from lodemap.domain.paths import storable
from lodemap.ingest.git import Git, GitFailed

ROOT = "root:"
"""The first commit, along first parents: a history that was merged in does not count."""
EDGE = "edge:"
"""The oldest commit of a shallow clone."""
REMOTE = "remote:"
FOLDER = "folder:"
"""Recognises a folder without history after it was moved."""
ALIAS = "id:"
"""The project's id on a server, where that is another."""

_ADDRESS = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]*@)?([^/:]{2,}):)([^?#]+)", re.I)


def repository_marks(git: Git, known: Collection[str] = ()) -> list[str]:
    """A repository's marks, the surest first. `known` marks spare the walk through its history."""
    try:
        commits = {mark.partition(":")[2]: mark for mark in known if mark.startswith((ROOT, EDGE))}
        marks = [commits[commit] for commit in git.sizes(commits)] if commits else []
        if not any(mark.startswith(ROOT) for mark in marks):
            marks = _first_commit(git) + marks
        address = _origin(git)
        if local := _local_repository(git, address):
            if git.shallow_edge() and not any(mark.startswith(ROOT) for mark in marks):
                marks = _first_commit(local) + marks
        elif remote := _ADDRESS.match(address):
            # Without the scheme, user, password and port, which differ between clones and may be secret.
            path = remote[3].strip("/").removesuffix(".git")
            marks.append(storable(f"{REMOTE}{remote[1] or remote[2]}/{path}".lower()))
    except GitFailed:
        return []
    return list(dict.fromkeys(marks))


def folder_marks(root: Path) -> list[str]:
    """Fingerprints of a folder's oldest entries. A move keeps them; a copy or a reused inode does not."""
    try:
        inode = root.stat().st_ino
        entries = sorted((entry.lstat().st_mtime_ns, os.fsencode(entry.name)) for entry in root.iterdir())
    except OSError:
        return []
    return [FOLDER + hashlib.sha256(repr((inode, entry)).encode()).hexdigest()[:24] for entry in entries[:8]]


def _first_commit(git: Git) -> list[str]:
    # The main work tree speaks for its linked ones, which may be on a branch with a history of its own.
    head = Git(git.shared, git.shared).head()[0] or git.head()[0]
    if not head:
        return []
    first = git.run("rev-list", "--first-parent", "--max-parents=0", head, "--").decode().strip()
    return [(EDGE if first in git.shallow_edge() else ROOT) + first]


def _origin(git: Git) -> str:
    return git.settings(r"^remote\.origin\.url$").get("remote.origin.url", "")


def _local_repository(git: Git, address: str) -> Git | None:
    if not address or (_ADDRESS.match(address) and not address.startswith("file://")):
        return None
    path = unquote(address.removeprefix("file://")) if address.startswith("file://") else address
    folder = git.shared.parent / path
    return Git.of(folder) or Git.at(folder)
