"""Signals to and from a file that a team commits, and to and from PheroPath's marks."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from lodemap.cli.operations.signals import at_desk
from lodemap.cli.request import Request
from lodemap.cli.signals.desk import Desk
from lodemap.cli.signals.marks import take_marks, write_marks
from lodemap.domain.paths import storable
from lodemap.domain.redaction import keepable
from lodemap.domain.signals import LONGEST_MESSAGE, Note, SignalCleansed, SignalImported
from lodemap.ingest.signals.shared_file import NAME, Line, read_lines, write_lines
from lodemap.projections.signals.board import Kept


class Shared(Struct):
    file: str | None
    """None for PheroPath's marks."""
    imported: int = 0
    """Signals that were added, changed or removed here."""
    exported: int = 0
    problems: list[str] = []


def import_signals(request: Request, name: str | None = None) -> Shared:
    file = _file(request, name)
    lines = read_lines(file)
    return Shared(storable(str(file)), at_desk(request, lambda desk: _take(request, desk, lines)))


def export_signals(request: Request, name: str | None = None) -> Shared:
    """What the file already holds is taken in first, so that nobody's line is lost."""
    file = _file(request, name)
    before = read_lines(file) if file.exists() else []
    imported = at_desk(request, lambda desk: _take(request, desk, before))

    def write(desk: Desk) -> int:
        kept, states = desk.signals.kept(), desk.signals.states()
        lines = {pin.signal.id: _line(pin.kept) for pin in desk.pins()}
        exported = len(lines)
        for line in before:
            if line.cleansed or (line.id in kept and kept[line.id].state.status == "accepted"):
                lines.setdefault(line.id, line)
            else:
                lines[line.id] = Line(
                    path=line.path, id=line.id, cleansed=True, changed=states[line.id].changed
                )
        write_lines(file, lines.values())
        return exported

    return Shared(storable(str(file)), imported, at_desk(request, write))


def import_marks(request: Request) -> Shared:
    def work(desk: Desk) -> Shared:
        problems = [f"{each.message} {each.hint}" for each in take_marks(desk, sweep=True)]
        return Shared(None, len(desk.record(request.actor)), problems=problems)

    return at_desk(request, work)


def export_marks(request: Request, *, sidecars: bool = False) -> Shared:
    imported = import_marks(request).imported
    return Shared(None, imported, at_desk(request, lambda desk: write_marks(desk, sidecars=sidecars)))


def _file(request: Request, name: str | None) -> Path:
    return request.folder / name if name else request.checkout().root / NAME


def _take(request: Request, desk: Desk, lines: Sequence[Line]) -> int:
    states = desk.signals.states()
    for line in lines:
        state = states.get(line.id)
        if line.cleansed:
            if state and state.status != "cleansed":
                desk.changes.append(SignalCleansed(line.id, line.changed))
        elif (
            line.type
            and line.anchor
            and (not state or (line.id in desk.board.pins and line.changed > state.changed))
        ):
            note = desk.store(Note(keepable(line.message, LONGEST_MESSAGE), line.author))
            fields = line.type, note, desk.store(line.anchor), line.strength, line.decay, line.task
            desk.changes.append(SignalImported(line.id, line.changed, *fields, line.created, line.renewed))
    return len(desk.record(request.actor))


def _line(kept: Kept) -> Line:
    state = kept.state
    return Line(
        path=kept.anchor.path,
        id=state.id,
        type=state.type,
        message=kept.note.message,
        author=kept.note.author,
        task=state.task,
        strength=state.strength,
        decay=state.decay,
        created=state.created,
        renewed=state.renewed,
        changed=state.changed,
        anchor=kept.anchor,
    )
