"""`lodemap forget`, and `lodemap log gc`."""

import click

from lodemap.cli.call import Call, with_call, yes_option
from lodemap.cli.operations.collect import Collected, collect
from lodemap.cli.operations.forget import Asked, ForgetAnswer, forget

_SHOWN = 5


@click.command("forget")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="A task's prompt, commands and summary.")
@click.option(
    "--document", "documents", multiple=True, metavar="NAME", help="A document, in all its versions."
)
@click.option("--signal", "signals", multiple=True, metavar="ID", help="A signal, in all its wordings.")
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A file or folder, and the signals on it."
)
@click.option("--older-than", metavar="AGE|DATE", help="Tasks, signals, documents and replaced files: 90d.")
@click.option("--all", "everything", is_flag=True, help="The whole project, which also leaves the list.")
@yes_option
@click.option("--dry-run", is_flag=True, help="Only say what would be erased.")
@with_call
def forget_command(
    call: Call,
    tasks: tuple[str, ...],
    documents: tuple[str, ...],
    signals: tuple[str, ...],
    paths: tuple[str, ...],
    older_than: str | None,
    everything: bool,
    yes: bool,
    dry_run: bool,
) -> int:
    """Erase text for good, from the log and every other file of the home. The log records that it did.

    \b
    Examples:
      lodemap forget --task 3f9a1c
      lodemap forget --path config/keys.py --yes
      lodemap forget --older-than 90d --dry-run
    """
    asked, terminal = Asked(tasks, documents, signals, paths, older_than, everything), call.terminal
    if not yes and not dry_run:
        planned = forget(call.request, asked, dry_run=True)
        if not planned.payloads and not planned.tasks:
            call.show(planned, _words)
            return 0
        terminal.notice(_words(planned))
        if not call.confirm("Forgetting cannot be undone.", "Erase it?"):
            terminal.notice("Nothing was erased.")
            return 1
    call.show(forget(call.request, asked, dry_run=dry_run), _words)
    return 0


@click.command("gc")
@click.option("--keep", metavar="AGE|DATE", help="Keep what was replaced within this time. By default, 30d.")
@click.option("--dry-run", is_flag=True, help="Only say what would be dropped.")
@with_call
def gc_command(call: Call, keep: str | None, dry_run: bool) -> None:
    """Drop the text of file versions that were replaced long ago, and return the space to the disk.

    \b
    Examples:
      lodemap log gc
      lodemap log gc --keep 7d --dry-run
    """
    call.show(collect(call.request, keep, dry_run=dry_run), _gc_words)


def _words(answer: ForgetAnswer) -> str:
    verb = "Erased" if answer.erased else "To erase"
    lines = [f"{verb} from {answer.project}: {answer.payloads:,} stored texts."]
    if not answer.payloads and not answer.tasks:
        lines = [f"There is nothing of that to forget in {answer.project}."]
    for title, names in (
        ("  Tasks", answer.tasks),
        ("  Documents", answer.documents),
        ("  Signals", answer.signals),
        ("  Files", answer.files),
        ("Still on disk, and stored again when it next changes unless you ignore it", answer.on_disk),
        ("The same text stays stored for these other files", answer.shared),
    ):
        if names:
            more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
            lines.append(f"{title}: {', '.join(names[:_SHOWN])}{more}")
    return "\n".join(lines)


def _gc_words(answer: Collected) -> str:
    if not answer.payloads:
        return "No version of a file was replaced that long ago."
    verb = "Dropped" if answer.erased else "Would drop"
    return f"{verb} {answer.payloads:,} payloads of replaced files, {answer.bytes / 1e6:,.1f} MB."
