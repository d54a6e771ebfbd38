"""`lodemap init`, `scan`, `watch` and `replay`."""

import os
import signal
import threading
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from lodemap.cli.app.operation import Arg
from lodemap.cli.app.scan import ScanAnswer, init, replay, scan
from lodemap.cli.home import home_folder
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command, wording
from lodemap.domain.paths import native
from lodemap.ingest.watching import changes
from lodemap.projections.replay import ReplayAnswer


@wording(scan, place=True)
def _scanned(answer: ScanAnswer) -> str:
    counts = {
        "added": answer.added,
        "modified": answer.modified,
        "renamed": answer.renamed,
        "removed": answer.removed,
        "new commit" if answer.commits == 1 else "new commits": answer.commits,
    }
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "no changes"
    files = f"{answer.files:,} file{'' if answer.files == 1 else 's'}"
    lines = [f"{answer.project}: {files} ({changes}) in {answer.seconds:.1f} s"]
    if scip := answer.scip:
        total = scip.files + len(scip.changed) + len(scip.unknown)
        lines.append(
            f"{scip.indexer or 'SCIP'}: {scip.links:,} certain links from {scip.files:,} of {total:,} files"
        )
        for paths, why in ((scip.changed, "changed since indexing"), (scip.unknown, "not in the map")):
            if paths:
                lines.append(f"  {len(paths):,} {why}: {', '.join(paths[:3])}{', ...' * (len(paths) > 3)}")
    return "\n".join(lines)


@command("watch")
def _watch(call: Call, folder: Annotated[str, Arg(metavar="[PATH|NAME]", positional=True)] = "") -> None:
    """Scan whenever the project changes, until Ctrl-C. With --json, print a line for each change.

    Answers are fresh without this; it does the work ahead of the question.

    Examples:
      lodemap watch
    """
    call, stop = (
        replace(call, request=replace(call.request, project=folder or call.request.project)),
        threading.Event(),
    )
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    root = Path(native(call.run_apart(scan).root))
    call.terminal.notice(f"Watching {root}. Ctrl-C stops.")
    for _ in changes(root, {os.path.realpath(home_folder())}, stop, call.terminal):
        if (answer := call.run_apart(scan)).events:
            call.terminal.say(msgspec.json.encode(answer).decode() if call.as_json else _scanned(answer))


@wording(replay)
def _replayed(answer: ReplayAnswer) -> str:
    lines = []
    for each in answer.projections:
        lines.append(f"{each.name}: at event {each.position:,} ({each.seconds:.1f} s)")
        lines += [f"  set aside: {problem.reason}" for problem in each.set_aside]
        if (found := each.comparison) and found.differing:
            lines.append(f"  differs from a rebuild in {found.differing:,} of {found.rows:,} rows:")
            lines += [f"    {row.how}: {row.table} {row.key}" for row in found.differences]
            lines.append(f"  `lodemap replay {each.name} --reset` mends it.")
        elif found:
            lines[-1] += f", the same as a rebuild in {found.rows:,} rows"
    return "\n".join(lines)


wording(init, place=True)(
    lambda answer: f'{_scanned(answer)}\nNow ask: lodemap context "what you want to change"'
)
