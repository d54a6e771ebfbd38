"""`lodemap log verify`, `backfill`, `export`, `import`, `backup` and `recover`."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from lodemap.cli.app.log.backfill import BackfillAnswer, backfill
from lodemap.cli.app.log.transfer import (
    ExportAnswer,
    ImportAnswer,
    back_up_log,
    export_log,
    export_to,
    import_from,
    import_log,
    recover_log,
    verify_log,
)
from lodemap.cli.app.operation import Arg, Names
from lodemap.cli.home import home_folder
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command, handler, run_and_show, wording
from lodemap.ingest.log import Verification
from lodemap.ingest.log.recovery import MissingEvents, Recovery

_SHOWN = 20


@handler(export_log)
def _export(call: Call, arguments: dict[str, Any]) -> int:
    if arguments["file"] != "-":
        return run_and_show(call, export_log, arguments)
    export_to(call.request, call.terminal.stdout.write)
    return 0


@handler(import_log)
def _import(call: Call, arguments: dict[str, Any]) -> int:
    if arguments["file"] != "-":
        return run_and_show(call, import_log, arguments)
    # Stdin is read to its end first, so that a slow writer does not hold the log's lock.
    with tempfile.TemporaryFile() as stream:
        while text := call.terminal.stdin.read(1 << 20):
            stream.write(text.encode(errors="replace"))
        stream.seek(0)
        call.show(import_from(call.request, stream, "The input", tokens=arguments["tokens"]), _imported_words)
    return 0


@command("log recover")
def _recover(
    call: Call,
    others: Annotated[Names, Arg("A backup or export of this log to use too.", "FILE", flag="--from")] = (),
) -> int:
    """Salvage a damaged log from its own pages, the backups and the spool, and say what is missing.

    The original is kept. It exits 1 if something is known to be missing.

    Examples:
      lodemap log recover
      lodemap log recover --from ~/backups/lodemap.db
    """
    report = recover_log(Path(home_folder()), list(map(call.request.file, others)), call.terminal)
    call.show(report, _recovery_words)
    return 0 if report.ok else 1


@wording(backfill)
def _backfill_words(answer: BackfillAnswer) -> str:
    lines = [
        f"Transcripts: {answer.transcripts:,}. New tasks: {answer.tasks:,}. New events: {answer.events:,}."
    ]
    if answer.corrections or answer.documents:
        lines.append(f"New corrections: {answer.corrections:,}. New documents: {answer.documents:,}.")
    if answer.skipped:
        lines.append(
            f"Tasks skipped as unfinished, or in a folder that is gone or left out: {answer.skipped:,}."
        )
    return "\n".join(lines + answer.problems)


@wording(verify_log)
def _verified(found: Verification) -> str:
    if found.ok:
        erased = f", {found.erased:,} erased" if found.erased else ""
        head = f"\nHead: {found.head.position}:{found.head.hash}" if found.events else ""
        return f"The log is intact: {found.events:,} events, {found.payloads:,} payloads{erased}.{head}"
    advice = "`lodemap log recover` salvages what it can, from the log and its backups."
    if all(problem.payload for problem in found.problems):
        advice = "`lodemap scan --full` restores the payloads of files that are still on disk."
    return "\n".join(["The log is damaged:", *(f"  {each.message}" for each in found.problems), advice])


@wording(export_log, back_up_log)
def _written_words(answer: ExportAnswer) -> str:
    note = "\nIt leaves out the text of files, which a scan reads again. `log backup FILE` copies all."
    size = f"{answer.bytes / 1e6:,.1f} MB" if answer.bytes >= 1e5 else f"{answer.bytes:,} bytes"
    return f"Wrote {answer.events:,} events to {answer.file} ({size})." + note * (not answer.files)


@wording(import_log)
def _imported_words(answer: ImportAnswer) -> str:
    counts = f"New events: {answer.events:,}. Already in the log: {answer.held:,}."
    if not answer.tokens:
        return counts
    fate = "now work here" if answer.took_tokens else "were left out; --tokens takes them"
    return f"{counts}\nThe server tokens of {', '.join(dict.fromkeys(answer.tokens))} {fate}."


def _recovery_words(report: Recovery) -> str:
    if not report.recovered:
        return f"The log is intact, with {report.events:,} events. There is nothing to recover."
    lines = [f"The log is sound again, with {report.events:,} events."]
    sources = report.sources | ({"the spool": report.spooled} if report.spooled else {})
    lines += [f"  {count:,} from {name}" for name, count in sources.items()]
    lines += _some([_gap_words(gap) for gap in report.missing]) or ["No event is known to be missing."]
    if not report.end_known:
        lines.append(f"The old log's end is unreadable: any events after {report.last_seen} are lost too.")
    lines += _some([f"Event {at} was kept, but its hash could not be checked." for at in report.unchecked])
    lines += _some(
        [
            f"The text of event {each.position} ({each.name}, {each.time:%Y-%m-%d %H:%M} UTC) is lost."
            for each in report.lost_texts
        ]
    )
    if report.lost_file_payloads:
        lines.append(
            f"{report.lost_file_payloads:,} payloads of files are lost; a scan restores those on disk."
        )
    lines += report.problems
    if report.original:
        lines.append(f"The original is kept in {report.original}, until you delete it or forget something.")
    return "\n".join(lines)


def _gap_words(gap: MissingEvents) -> str:
    span = f"event {gap.first}" if gap.first == gap.last else f"events {gap.first} to {gap.last}"
    kinds = ", ".join(f"{count:,} {name}" for name, count in gap.names.items())
    return f"Missing: {span} of the old log" + (f" ({kinds})." if kinds else ".")


def _some(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"And {len(lines) - _SHOWN:,} more; --json lists all."] * (len(lines) > _SHOWN)
