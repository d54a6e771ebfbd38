"""Reads an agent's past sessions, by playing them through the contract of its hooks."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lodemap.cli.integrations.client import Client
from lodemap.cli.integrations.clients import all_clients
from lodemap.ingest.hooks.quick_json import loads
from lodemap.ingest.tasks.records import HookRecord, derived_id
from lodemap.ingest.tasks.transcripts import Transcript

_OPENING_BYTES = 2000


class History(Struct):
    sessions: list[list[HookRecord]]
    bad_lines: list[int]


def writer_of(file: Path) -> Client | None:
    """None for Claude Code and Codex, whose transcripts `Transcript` tells apart line by line."""
    with open(file, "rb") as opened:
        opening = opened.readline(_OPENING_BYTES) if file.suffix == ".jsonl" else opened.read(_OPENING_BYTES)
    return next((each for each in all_clients() if each.wrote(file, opening)), None)


def read_history(file: Path) -> History:
    if client := writer_of(file):
        return _replayed(client, file)
    transcript = Transcript(file)
    return History([transcript.records], transcript.bad_lines)


def _replayed(client: Client, file: Path) -> History:
    sessions, bad_lines = defaultdict[str, list[HookRecord]](list), []
    state: dict[str, Any] = {"file": file}
    for number, line in enumerate(client.stored_rows(file), 1):
        try:
            text = line.decode("utf-8-sig", "replace").strip()
            for event in client.past_events(loads(text), state) if text else ():
                given = state | event
                if fields := client.read(given):
                    # A task with no folder is skipped, and not taken for one of this folder's.
                    fields["folder"] = fields["folder"] if given["cwd"] else ""
                    records = sessions[fields["session"]]
                    records += _record(fields, given["timestamp"], len(records))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            bad_lines.append(number)
    return History(list(sessions.values()), bad_lines)


def _record(fields: dict[str, Any], stamp: str | float, number: int) -> list[HookRecord]:
    if fields["kind"] == "unattended":
        return []
    time = datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else stamp
    own = {"time": time, "id": derived_id(fields["session"], str(time), str(number)), "process": 0}
    return [msgspec.convert(fields | own, HookRecord)]
