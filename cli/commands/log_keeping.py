"""`lodemap log export`, `import`, `backup` and `recover`."""

import tempfile
from pathlib import Path

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.home import home_folder
from lodemap.cli.operations.log import Imported, Written, back_up, export_log, import_log, recover_log
from lodemap.domain.errors import NotFound
from lodemap.ingest.log.recovery import Gap, Recovery

_SHOWN = 20
_force = click.option("--force", is_flag=True, help="Replace FILE if it exists.")


@click.command("export")
@click.argument("file", default="-")
@_force
@with_call
def export_command(call: Call, file: str, force: bool) -> None:
    """Write the log as JSON Lines, to FILE or to stdout. A name that ends in .zst is compressed.

    It covers every project, unless --project chooses one.

    \b
    Examples:
      lodemap log export memory.jsonl.zst
      lodemap log export --project shop > shop.jsonl
    """
    if file == "-":
        export_log(call.request, call.terminal.stdout.write)
    else:
        call.show(export_log(call.request, file, force=force), _written_words)


@click.command("import")
@click.argument("file")
@click.option("--tokens", is_flag=True, help="Take its server tokens too, so that they work here.")
@with_call
def import_command(call: Call, file: str, tokens: bool) -> None:
    """Merge an export into this log, all or none. A second run adds nothing. - reads stdin.

    \b
    Examples:
      lodemap log import memory.jsonl.zst
    """
    path = call.terminal.folder / Path(file).expanduser()
    if file != "-" and not path.is_file():
        raise NotFound(f"There is no file {path}.", "Name what `lodemap log export` wrote, or - for stdin.")
    # Stdin is read to its end first, so that a slow writer does not hold the log's lock.
    with tempfile.TemporaryFile() if file == "-" else path.open("rb") as stream:
        while file == "-" and (text := call.terminal.stdin.read(1 << 20)):
            stream.write(text.encode(errors="replace"))
        stream.seek(0)
        name = "The input" if file == "-" else file
        call.show(import_log(call.request, stream, name, tokens=tokens), _imported_words)


@click.command("backup")
@click.argument("file", required=False)
@_force
@with_call
def backup_command(call: Call, file: str | None, force: bool) -> None:
    """Copy the log's database to FILE, even while others write. Without FILE, take a rotating backup now.

    \b
    Examples:
      lodemap log backup
      lodemap log backup ~/backups/lodemap.db --force
    """
    call.show(back_up(call.request, file, force=force), _written_words)


@click.command("recover")
@click.option(
    "--from", "others", multiple=True, metavar="FILE", help="A backup or export of this log to use too."
)
@with_call
def recover_command(call: Call, others: tuple[str, ...]) -> int:
    """Salvage a damaged log from its own pages, the backups and the spool, and say what is missing.

    The original is kept. It exits 1 if something is known to be missing.

    \b
    Examples:
      lodemap log recover
      lodemap log recover --from ~/backups/lodemap.db
    """
    files = [call.terminal.folder / Path(each).expanduser() for each in others]
    report = recover_log(Path(home_folder()), files, call.terminal)
    call.show(report, _recovery_words)
    return 0 if report.ok else 1


def _written_words(answer: Written) -> str:
    note = "\nIt leaves out the text of files, which a scan reads again. `log backup FILE` copies all."
    size = f"{answer.bytes / 1e6:,.1f} MB" if answer.bytes >= 1e5 else f"{answer.bytes:,} bytes"
    return f"Wrote {answer.events:,} events to {answer.file} ({size})." + note * (not answer.files)


def _imported_words(answer: Imported) -> str:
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


def _gap_words(gap: Gap) -> str:
    span = f"event {gap.first}" if gap.first == gap.last else f"events {gap.first} to {gap.last}"
    kinds = ", ".join(f"{count:,} {name}" for name, count in gap.names.items())
    return f"Missing: {span} of the old log" + (f" ({kinds})." if kinds else ".")


def _some(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"And {len(lines) - _SHOWN:,} more; --json lists all."] * (len(lines) > _SHOWN)
