"""Shares signals through a file that a team commits, or through PheroPath's marks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.operation import Arg, Filter, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.signals.operations import with_signals
from lodemap.domain.errors import InvalidInput
from lodemap.domain.paths import storable
from lodemap.ingest.signals.marks import take_marks, write_marks
from lodemap.ingest.signals.service import SignalService
from lodemap.ingest.signals.shared_file import NAME, Line, read_lines
from lodemap.ingest.signals.sharing import export_lines, import_lines
from lodemap.projections.runner import Runner
from lodemap.projections.signals.view import SignalView

_SharedFile = Annotated[Filter, Arg(positional=True)]


class SharingAnswer(Struct):
    file: str | None
    """None for PheroPath's marks."""
    imported: int = 0
    """Signals that were added, changed or removed here."""
    exported: int = 0
    problems: list[str] = []


@operation(command="signal import")
def import_signals(
    request: Request,
    file: _SharedFile = "",
    pheropath: Annotated[bool, Arg("Read PheroPath's attributes and sidecars instead.")] = False,
) -> SharingAnswer:
    """Take in what is new in FILE, by default .lodemap-signals.jsonl at the root.

    Examples:
      lodemap signal import
      lodemap signal import --pheropath
    """
    place = _file(request, file, pheropath)
    return _import(request, place, read_lines(place) if place else [])


@operation(command="signal export")
def export_signals(
    request: Request,
    file: _SharedFile = "",
    pheropath: Annotated[bool, Arg("Write PheroPath's attribute on each marked file instead.")] = False,
    sidecars: Annotated[bool, Arg("The same, but in sidecars even where attributes work.")] = False,
) -> SharingAnswer:
    """Merge the signals into FILE, by default .lodemap-signals.jsonl at the root, for a team to commit.

    Examples:
      lodemap signal export
      lodemap signal export --pheropath
    """
    place = _file(request, file, pheropath or sidecars)
    before = read_lines(place) if place and place.exists() else []
    # What is there already is taken in first, so that nobody's signal is lost.
    taken = _import(request, place, before)
    exported = with_signals(
        request,
        lambda _, view, __: (
            export_lines(view, place, before) if place else write_marks(view, sidecars=sidecars)
        ),
    )
    return SharingAnswer(taken.file, taken.imported, exported)


def _file(request: Request, name: str, is_pheropath: bool) -> Path | None:
    if name and is_pheropath:
        raise InvalidInput("PheroPath's marks lie with their files.", "Name no FILE.")
    return None if is_pheropath else request.file(name) if name else request.checkout().root / NAME


def _import(request: Request, file: Path | None, lines: Sequence[Line]) -> SharingAnswer:
    def work(_: Runner, __: SignalView, service: SignalService) -> SharingAnswer:
        import_lines(service, lines)
        problems = (
            [] if file else [f"{each.message} {each.hint}" for each in take_marks(service, everywhere=True)]
        )
        return SharingAnswer(
            storable(str(file)) if file else None, len(service.record(request.actor)), 0, problems
        )

    return with_signals(request, work)
