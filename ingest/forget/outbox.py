"""Finds the records that wait in `outbox/` for a server and that tell of something forgotten."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from lodemap.domain.payloads import Forgotten
from lodemap.domain.projects import CheckoutAdded
from lodemap.domain.tasks import TaskStarted
from lodemap.ingest.hooks.spool import OUTBOX, RECORD, Spool
from lodemap.ingest.log import EventLog
from lodemap.ingest.tasks.records import HookRecord

_SAME_PROMPT_SECONDS = 5
"""How far the times of one prompt may differ between a hook and a transcript."""


def outbox_spools(home: Path) -> list[Spool]:
    return [Spool(str(folder)) for folder in sorted(home.glob(f"{OUTBOX}/*/"))]


def forgotten_records(home: Path, log: EventLog, project: str, forgotten: Forgotten) -> Iterator[Path]:
    """Their files. One that cannot be read is among them, since it cannot be checked."""
    if not (files := [Path(file) for spool in outbox_spools(home) for file in spool.files(RECORD)]):
        return
    roots, starts = [], []
    for each in log.read(project=project, names=[CheckoutAdded.NAME, TaskStarted.NAME]):
        if isinstance(each.event, CheckoutAdded):
            roots.append("/" + each.event.path.replace(os.sep, "/").strip("/") + "/")
        elif isinstance(each.event, TaskStarted) and each.event.task in forgotten.tasks:
            starts.append((each.event.session, each.envelope.time.timestamp()))
    before = datetime.fromisoformat(forgotten.before).timestamp() if forgotten.before else 0
    ids = {*forgotten.tasks, *forgotten.documents, *forgotten.signals}
    in_forgotten_task: dict[str, bool] = {}
    for file in files:
        try:
            record = msgspec.json.decode(file.read_bytes(), type=HookRecord)
        except FileNotFoundError:
            continue  # A hook has just delivered it.
        except (msgspec.DecodeError, ValueError):
            yield file
            continue
        places = [f"{place}/" for place in (record.folder, *record.paths)]
        if not any(place.startswith(tuple(roots)) for place in places):
            continue
        # With its prompt already delivered, a record belongs to the task that began before it.
        began = [time for session, time in starts if session.endswith(record.session)]
        if record.kind == "prompt":
            is_same = any(abs(time - record.time) < _SAME_PROMPT_SECONDS for time in began)
            in_forgotten_task[record.session] = record.task in ids or is_same
        named = {f"{root}{path}/" for root in (*roots, "") for path in forgotten.paths}
        if (
            forgotten.everything
            or record.time < before
            or in_forgotten_task.get(record.session, any(time <= record.time for time in began))
            or any(place.startswith(tuple(named)) for place in places)
            or any(path in record.text for path in forgotten.paths)
            or not ids.isdisjoint(part for key in record.keys for part in key.split(":"))
        ):
            yield file
