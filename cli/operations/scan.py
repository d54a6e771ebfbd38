"""Take in what changed in a checkout."""

from time import monotonic

from msgspec import structs

from lodemap.cli.request import Request
from lodemap.domain.scans import ScanReport
from lodemap.projections.registry import PROJECTIONS


class ScanAnswer(ScanReport, frozen=True, kw_only=True):
    project: str
    root: str
    seconds: float


def scan(request: Request, *, full: bool = False) -> ScanAnswer:
    """Writes to the log alone. Each projection catches up when a query next needs it."""
    started = monotonic()
    checkout = request.checkout()
    report = request.app.scan(checkout, request.reporter, full=full)
    return ScanAnswer(
        **structs.asdict(report),
        project=checkout.name,
        root=checkout.shown_root,
        seconds=round(monotonic() - started, 3),
    )


def init(request: Request) -> ScanAnswer:
    """Do now all that the first query would have to: register, scan and build every projection."""
    started = monotonic()
    answer = scan(request)
    runner = request.app.runner(request.checkout().project, request.reporter)
    runner.answer(runner.head_start, first_use=True)
    runner.answer(lambda _: [runner.get(kind) for kind in PROJECTIONS])
    return structs.replace(answer, seconds=round(monotonic() - started, 3))
