"""Takes in what changed in a checkout, says what is mapped, and rebuilds the projections."""

from functools import partial
from time import monotonic
from typing import Annotated

from msgspec import structs

from lodemap.cli.app.operation import Arg, Names, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.scans import ScanReport
from lodemap.domain.scip import ScipReport
from lodemap.ingest.reading import MAX_TEXT_BYTES
from lodemap.projections.registry import PROJECTIONS
from lodemap.projections.replay import ReplayAnswer, replay_projections
from lodemap.projections.status import StatusAnswer, status_of
from lodemap.projections.tables import Tables


class ScanAnswer(ScanReport, frozen=True, kw_only=True):
    project: str
    root: str
    seconds: float
    scip: ScipReport | None = None


@operation(
    command="scan",
    route="POST /scan",
    role="reader",
    repeatable=True,
    tool=Tool("scan", "Refresh the map. Other tools do so themselves."),
)
def scan(
    request: Request,
    full: Annotated[
        bool, Arg("Read and parse every file again, trusting nothing cached.", http=False)
    ] = False,
    scip: Annotated[
        str | None, Arg("Take exact links from a SCIP index that a compiler made.", "FILE", http=False)
    ] = None,
) -> ScanAnswer:
    """Take in what changed on disk and in Git. Every query does this first by itself.

    Examples:
      lodemap scan
      lodemap scan ~/code/shop --full
      lodemap scan --scip index.scip
    """
    started = monotonic()
    checkout = request.checkout()
    report = request.app.scan(checkout, request.reporter, full=full)
    imported = None
    if scip is not None:
        from lodemap.ingest.scan.scip_file import read_index
        from lodemap.ingest.scan.scip_import import import_index

        index = read_index(file := request.file(scip))
        entries = request.look(lambda runner, _: runner.get(Tables).files(checkout.id))
        imported, events = import_index(request.app.log, checkout, entries, index, file, request.actor)
        report = structs.replace(report, events=report.events + events)
    return ScanAnswer(
        **structs.asdict(report),
        project=checkout.name,
        root=checkout.shown_root,
        seconds=round(monotonic() - started, 3),
        scip=imported,
    )


@operation(command="init")
def init(request: Request) -> ScanAnswer:
    """Map this project now, so that the first question is quick. Nothing is written in it.

    Examples:
      lodemap init
      lodemap init ~/code/shop
    """
    started = monotonic()
    answer = scan(request)
    runner = request.app.runner(request.checkout().project, request.reporter)
    runner.answer(runner.head_start, first_use=True)
    runner.answer(lambda _: [runner.get(kind) for kind in PROJECTIONS])
    return structs.replace(answer, seconds=round(monotonic() - started, 3))


@operation(
    command="status",
    route="GET /status",
    role="reader",
    tool=Tool("status", "What is mapped, and what was skipped."),
)
def status(request: Request) -> StatusAnswer:
    """Show what is mapped of this project, what was skipped and why, and how far each projection is.

    Examples:
      lodemap status
      lodemap status shop --all
    """
    return request.ask(partial(status_of, request.app.log, MAX_TEXT_BYTES))


@operation(command="replay", repeatable=True)
def replay(
    request: Request,
    projections: Annotated[Names, Arg(metavar="[PROJECTION]...", positional=True)] = (),
    reset: Annotated[bool, Arg("Rebuild from the first event instead of catching up.")] = False,
    strict: Annotated[bool, Arg("Stop at an event that cannot be applied.")] = False,
    verify: Annotated[bool, Arg("Rebuild aside, and name the rows in which the live ones differ.")] = False,
) -> ReplayAnswer:
    """Bring the project's projections up to date from the log alone.

    Examples:
      lodemap replay --reset
      lodemap replay text --strict
      lodemap replay --verify
    """
    runner = request.app.runner(request.checkout().project, request.reporter)
    return replay_projections(runner, projections, reset=reset, strict=strict, verify=verify)
