"""Reads transcripts into conversations whose paths are the project's, on whatever machine they were held."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import convert
from msgspec.structs import asdict, replace

from lodemap.cli.integrations.history import read_history
from lodemap.ingest.tasks.records import HookRecord
from lodemap.ingest.tasks.sandbox_intake import SandboxRecord

Conversation = list[HookRecord]


def read_conversations(files: Sequence[Path]) -> list[Conversation]:
    """The oldest first. Of one that was saved many times, the longest copy."""
    longest: dict[str, Conversation] = {}
    for records in (session for file in files for session in read_history(file).sessions):
        first = next((at for at, record in enumerate(records) if record.kind == "prompt"), None)
        if first is not None and len(records) - first > len(longest.get(records[first].task, ())):
            longest[records[first].task] = records[first:]
    by_session = {each[0].session: each for each in sorted(longest.values(), key=len)}
    return sorted(by_session.values(), key=lambda each: (each[0].time, each[0].session))


def placed_turns(conversation: Conversation, files: Collection[str]) -> Iterator[list[SandboxRecord]]:
    """Each turn's records, with the root of the checkout in which each was made."""
    records = [
        replace(
            each,
            folder=_posix(each.folder),
            paths=[posixpath.join(_posix(each.folder), _posix(path)) for path in each.paths[:200]],
        )
        for each in conversation
    ]
    roots = _roots(records, files)
    turn: list[SandboxRecord] = []
    for record in records:
        place = record.paths[0] if record.paths else f"{record.folder}/"
        root = next((each for each in roots if place.startswith(f"{each}/")), roots[-1])
        if record.kind == "prompt" and turn:
            yield turn
            turn = []
        folder = posixpath.join("/", record.folder)
        fields = {"session": conversation[0].session, "folder": folder, "root": posixpath.join("/", root)}
        turn.append(convert(asdict(record) | fields, SandboxRecord))
    yield turn


def _roots(records: Sequence[HookRecord], files: Collection[str]) -> list[str]:
    """The folders below which its paths are the project's files, the deepest first."""
    folders = {record.folder for record in records}
    votes: Counter[str] = Counter()
    for path in {path for record in records for path in record.paths}:
        cuts = (at for at, sign in enumerate(path) if sign == "/" and path[at + 1 :] in files)
        votes.update([path[: next(cuts, 0)]])
    near = [r for r, _ in votes.most_common() if r and any(f"{f}/".startswith(f"{r}/") for f in folders)]
    # A worktree may lie within the checkout, but one `README.md` in a folder does not make it a root.
    found = near[:1] + [root for root, count in votes.items() if root and count > 2]
    return sorted({*found} or {records[0].folder}, key=lambda root: (-len(root), root))


def _posix(path: str) -> str:
    """`C:\\a` becomes `/c:/a`."""
    path = path.replace("\\", "/")
    return f"/{path[0].lower()}{path[1:]}" if path[1:2] == ":" else path
