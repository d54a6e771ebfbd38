"""Reads the recent commits that a project has not recorded yet."""

import zlib
from collections import deque
from collections.abc import Mapping, Sequence

from lodemap.domain.commits import HISTORY_DEPTH, Commit
from lodemap.domain.paths import storable_bytes
from lodemap.domain.redaction import redact_and_trim
from lodemap.ingest.git import Git, GitFailed
from lodemap.ingest.text import decode

_MAX_SUBJECT = 500
_FORMAT = "--format=%H%x00%P%x00%ct%x00%s"
# A partial clone lacks the contents that finding edited renames needs, and may lack old trees too.
_DETAIL = (("--name-status", "-M", "-l300"), ("--name-status", "-M100%"))


def history_key(git: Git, head: str) -> str:
    """A key that changes when the head moves or a shallow clone is deepened."""
    return f"{head} {zlib.crc32(ascii(sorted(git.shallow_edge())).encode())}"


def new_commits(git: Git, head: str, recorded: Mapping[str, bool], covered: str = "") -> list[Commit]:
    """The unrecorded commits within `HISTORY_DEPTH` of `head`, parents first.

    `recorded` says of each known commit whether its parents are known too. `covered` is the `history_key`
    of an earlier call, whose result was recorded.
    """
    earlier = covered.partition(" ")[0]
    reach: dict[str, list[str]] = {}
    if earlier and covered == history_key(git, earlier):
        reach = _ancestors(git, "--ignore-missing", head, f"^{earlier}")
    if not any(earlier in parents for parents in reach.values()):
        reach = _ancestors(git, head)
    wanted = [
        c for c, parents in reversed(reach.items()) if c not in recorded or (parents and not recorded[c])
    ]
    if not wanted:
        return []
    return _describe(git, wanted)


def latest_commits(git: Git, count: int) -> list[Commit]:
    """Newest first. Quicker than `new_commits`, as it finds no rename of a file that was also edited."""
    commits = git.run("rev-list", f"--max-count={count}", "--no-merges", "HEAD", "--").decode().split()
    return _describe(git, commits, _DETAIL[1:])


def _ancestors(git: Git, *revisions: str) -> dict[str, list[str]]:
    listed = git.run("rev-list", "--parents", f"--max-count={HISTORY_DEPTH}", *revisions, "--")
    return {commit: parents for commit, *parents in map(str.split, listed.decode().splitlines())}


def _describe(git: Git, commits: list[str], details: Sequence[Sequence[str]] = _DETAIL) -> list[Commit]:
    options = ("--stdin", "--always", "--root", "-r", "-z", "--encoding=UTF-8", _FORMAT)
    for detail in details:
        try:
            return _parse(git.run("diff-tree", *options, *detail, lines=commits), git.shallow_edge())
        except GitFailed:
            continue
    bare = ("--stdin", "--no-walk=unsorted", "--encoding=UTF-8", f"{_FORMAT}%x00")
    listed = git.run("rev-list", *bare, lines=commits).split(b"\0")
    # Each record starts with a line of rev-list's own.
    return _parse(b"\0".join(f.rpartition(b"\n")[2] for f in listed), frozenset())


def _parse(output: bytes, edge: frozenset[str]) -> list[Commit]:
    fields = deque(output.split(b"\0")[:-1])
    commits = []
    while fields:
        commit, parents, time, subject = (fields.popleft() for _ in range(4))
        files, renames = [], []
        # A status is a letter and perhaps a score; anything longer is the next commit's id.
        while fields and len(fields[0]) < 10:
            status = fields.popleft().strip()
            files.append(storable_bytes(fields.popleft()))
            if status.startswith(b"R"):
                renames.append((files.pop(), storable_bytes(fields.popleft())))
                files.append(renames[-1][1])
        if commit.decode() in edge:
            files = []  # Git shows an edge as if it had added the whole tree.
        commits.append(
            Commit(
                commit.decode(),
                tuple(parents.decode().split()),
                min(int(time), 2**37) if time.isdigit() else 0,
                redact_and_trim(decode(subject), _MAX_SUBJECT),
                tuple(files),
                tuple(renames),
            )
        )
    return commits
