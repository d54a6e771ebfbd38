"""`log gc`: drops the old versions of files."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.log.forget import logged_project
from lodemap.cli.app.operation import Arg, DryRun, Filter, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.scrub import drop_derived
from lodemap.domain.arguments import parse_time
from lodemap.domain.errors import LodemapError
from lodemap.domain.payloads import COLLECTED, erasures
from lodemap.ingest.forget.file_versions import NAMES, FileVersions
from lodemap.ingest.log import AppendCondition, Conflict, Payload
from lodemap.ingest.settings import read_settings


class GcAnswer(Struct):
    erased: bool
    payloads: int
    bytes: int
    """Their compressed size."""
    ok: bool = True
    problems: list[str] = []


@operation(command="log gc")
def collect_garbage(
    request: Request,
    keep: Annotated[
        Filter | None, Arg("Keep what was replaced within this time. By default, 30d.", "AGE|DATE")
    ] = None,
    dry_run: DryRun = False,
) -> GcAnswer:
    """Drop the text of file versions that were replaced long ago, and return the space to the disk.

    It covers every project, unless --project chooses one.

    Examples:
      lodemap log gc
      lodemap log gc --keep 7d --dry-run
    """
    app, log = request.app, request.app.log
    days = timedelta(days=read_settings(app.home).log.keep_days)
    before = (
        datetime.now(UTC) - days
        if keep is None
        else parse_time("0s" if keep == "0" else keep, datetime.now(UTC))
    )
    project = logged_project(request)[0] if request.project else None
    with app.erasing:
        with app.scanner.paused(each.id for each in app.projects.list()):
            versions = FileVersions(log)
            stored = ((digest, log.store.payload(digest)) for digest in versions.superseded(before, project))
            sizes = {digest: len(each.data) for digest, each in stored if isinstance(each, Payload)}
            if dry_run:
                return GcAnswer(False, len(sizes), sum(sizes.values()))
            by_project = versions.by_project(sizes)
            envelopes = [
                log.envelope(owner, event, request.actor)
                for owner, digests in by_project.items()
                for event in erasures(digests, COLLECTED)
            ]
            try:
                log.append(envelopes, only_if=AppendCondition(NAMES, versions.position))
            except Conflict:
                raise LodemapError("Another home wrote to the log meanwhile.", "Run it again.") from None
        drop_derived(app, by_project, request.reporter)
        log.store.compact()
    return GcAnswer(bool(sizes), len(sizes), sum(sizes.values()))
