"""Merges a team's file of signals into the log, and the log's signals into the file."""

from collections.abc import Sequence
from pathlib import Path

from lodemap.domain.located_signals import SignalLookup, StoredSignal
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.signals import LONGEST_MESSAGE, Note, SignalCleansed, SignalImported
from lodemap.ingest.signals.service import SignalService
from lodemap.ingest.signals.shared_file import Line, write_lines


def import_lines(service: SignalService, lines: Sequence[Line]) -> None:
    for line in lines:
        state = service.signals.states.get(line.id)
        is_new = not state or (line.id in service.signals.by_id and line.changed > state.changed)
        if line.cleansed:
            if state and state.status != "cleansed":
                service.changes.append(SignalCleansed(line.id, line.changed))
        elif line.type and line.anchor and is_new:
            note = service.store(
                Note(redact_and_trim(line.message, LONGEST_MESSAGE), line.author, line.editor)
            )
            fields = line.type, note, service.store(line.anchor), line.strength, line.decay, line.task
            service.changes.append(SignalImported(line.id, line.changed, *fields, line.created, line.renewed))


def export_lines(signals: SignalLookup, file: Path, before: Sequence[Line]) -> int:
    """`before` is what the file held, which must have been imported. Returns how many signals it wrote."""
    lines = {item.signal.id: _line(item.stored) for item in signals.accepted()}
    exported = len(lines)
    for line in before:
        if line.cleansed or (line.id in signals.by_id and signals.states[line.id].status == "accepted"):
            lines.setdefault(line.id, line)
        else:
            lines[line.id] = Line(
                path=line.path, id=line.id, cleansed=True, changed=signals.states[line.id].changed
            )
    write_lines(file, lines.values())
    return exported


def _line(stored: StoredSignal) -> Line:
    state = stored.state
    return Line(
        path=stored.anchor.path,
        id=state.id,
        type=state.type,
        message=stored.note.message,
        author=stored.note.author,
        editor=stored.note.editor,
        task=state.task,
        strength=state.strength,
        decay=state.decay,
        created=state.created,
        renewed=state.renewed,
        changed=state.changed,
        anchor=stored.anchor,
    )
