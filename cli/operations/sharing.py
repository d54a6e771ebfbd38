"""Signals to and from a file that a team commits, and to and from PheroPath's marks."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from lodemap.cli.operations.signals import with_service
from lodemap.cli.request import Request
from lodemap.cli.signals.desk import SignalService
from lodemap.cli.signals.marks import take_marks, write_marks
from lodemap.domain.paths import storable
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.signals import LONGEST_MESSAGE, Note, SignalCleansed, SignalImported
from lodemap.ingest.signals.shared_file import NAME, Line, read_lines, write_lines
from lodemap.projections.signals.located import StoredSignal


class SharingAnswer(Struct):
    file: str | None
    """None for PheroPath's marks."""
    imported: int = 0
    """Signals that were added, changed or removed here."""
    exported: int = 0
    problems: list[str] = []


def import_signals(request: Request, name: str | None = None) -> SharingAnswer:
    file = _file(request, name)
    lines = read_lines(file)
    return SharingAnswer(
        storable(str(file)), with_service(request, lambda service: _take(request, service, lines))
    )


def export_signals(request: Request, name: str | None = None) -> SharingAnswer:
    """What the file already holds is taken in first, so that nobody's line is lost."""
    file = _file(request, name)
    before = read_lines(file) if file.exists() else []
    imported = with_service(request, lambda service: _take(request, service, before))

    def write(service: SignalService) -> int:
        stored, states = service.signals.stored(), service.signals.states()
        lines = {item.signal.id: _line(item.stored) for item in service.accepted()}
        exported = len(lines)
        for line in before:
            if line.cleansed or (line.id in stored and stored[line.id].state.status == "accepted"):
                lines.setdefault(line.id, line)
            else:
                lines[line.id] = Line(
                    path=line.path, id=line.id, cleansed=True, changed=states[line.id].changed
                )
        write_lines(file, lines.values())
        return exported

    return SharingAnswer(storable(str(file)), imported, with_service(request, write))


def import_marks(request: Request) -> SharingAnswer:
    def work(service: SignalService) -> SharingAnswer:
        problems = [f"{each.message} {each.hint}" for each in take_marks(service, everywhere=True)]
        return SharingAnswer(None, len(service.record(request.actor)), problems=problems)

    return with_service(request, work)


def export_marks(request: Request, *, sidecars: bool = False) -> SharingAnswer:
    imported = import_marks(request).imported
    return SharingAnswer(
        None, imported, with_service(request, lambda service: write_marks(service, sidecars=sidecars))
    )


def _file(request: Request, name: str | None) -> Path:
    return request.folder / name if name else request.checkout().root / NAME


def _take(request: Request, service: SignalService, lines: Sequence[Line]) -> int:
    states = service.signals.states()
    for line in lines:
        state = states.get(line.id)
        if line.cleansed:
            if state and state.status != "cleansed":
                service.changes.append(SignalCleansed(line.id, line.changed))
        elif (
            line.type
            and line.anchor
            and (not state or (line.id in service.located.by_id and line.changed > state.changed))
        ):
            note = service.store(Note(redact_and_trim(line.message, LONGEST_MESSAGE), line.author))
            fields = line.type, note, service.store(line.anchor), line.strength, line.decay, line.task
            service.changes.append(SignalImported(line.id, line.changed, *fields, line.created, line.renewed))
    return len(service.record(request.actor))


def _line(stored: StoredSignal) -> Line:
    state = stored.state
    return Line(
        path=stored.anchor.path,
        id=state.id,
        type=state.type,
        message=stored.note.message,
        author=stored.note.author,
        task=state.task,
        strength=state.strength,
        decay=state.decay,
        created=state.created,
        renewed=state.renewed,
        changed=state.changed,
        anchor=stored.anchor,
    )
