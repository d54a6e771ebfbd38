"""`lodemap secrete`, `sniff`, `cleanse` and `signal`."""

from functools import lru_cache
from itertools import groupby

import click

from lodemap.cli.call import Call, as_of_option, limit_option, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import sharing, signals
from lodemap.cli.vscode.packing import pack_extension
from lodemap.projections.signals.formatting import signal_line
from lodemap.projections.signals.located import Signal

_TYPE_HELP = "DANGER, TODO, SAFE, INSIGHT, or one of your own."
_types_option = click.option(
    "--type", "kinds", multiple=True, metavar="TYPE", help="Only this type. Repeatable."
)
_recursive_option = click.option("--recursive", "-r", is_flag=True, help="With all that is below a folder.")
_ids_argument = click.argument("ids", nargs=-1, required=True, metavar="ID...")


@click.command("secrete")
@click.argument("target")
@click.argument("message")
@click.option("--type", "kind", required=True, metavar="TYPE", help=_TYPE_HELP)
@click.option(
    "--strength", type=float, default=1.0, metavar="0..1", help="How much it matters; 1 by default."
)
@click.option("--decay", type=float, default=0.0, metavar="DAYS", help="Fade to nothing over this long.")
@click.option("--task", default="", metavar="ID", help="The task that it is left in. An agent's is found.")
@click.option("--agent", is_flag=True, hidden=True)
@with_call
def secrete_command(
    call: Call, target: str, message: str, kind: str, strength: float, decay: float, task: str, agent: bool
) -> None:
    """Leave a signal on a folder, a file, some lines or a symbol. It follows its code.

    \b
    Examples:
      lodemap secrete Cart.total "Billing relies on this rounding" --type DANGER
      lodemap secrete src/cart.py:42 "Drop after the migration" --type TODO --decay 30
    """
    _show(
        call, signals.secrete(call.request, target, message, kind, strength, decay, task=task, by_agent=agent)
    )


@click.command("sniff")
@click.argument("target", default="", metavar="[TARGET]")
@_types_option
@_recursive_option
@click.option("--expired", is_flag=True, help="With those that have faded away.")
@as_of_option
@limit_option
@with_call
def sniff_command(
    call: Call, target: str, kinds: tuple[str, ...], recursive: bool, expired: bool, limit: int | None
) -> None:
    """Show the signals on a target and on the folders above it, or all the project's.

    \b
    Examples:
      lodemap sniff src/cart.py
      lodemap sniff src/ --recursive --type DANGER
    """
    answer = signals.sniff(call.request, target, kinds, recursive=recursive, expired=expired)
    answer.signals = call.first(answer.signals, limit)
    _show(call, answer, "No signals.")


@click.command("cleanse")
@click.argument("names", nargs=-1, metavar="[ID|TARGET]...")
@_types_option
@_recursive_option
@with_call
def cleanse_command(call: Call, names: tuple[str, ...], kinds: tuple[str, ...], recursive: bool) -> None:
    """Remove signals by id, by target or by type, and show what went.

    A target's signals are those within it, never those of the folders above.

    \b
    Examples:
      lodemap cleanse 3f9a1c
      lodemap cleanse src/ --recursive --type TODO
    """
    answer = signals.cleanse(call.request, names, kinds, recursive=recursive)
    _show(call, answer, "No signal matches, so none was removed.", "Removed:")


@click.group("signal", cls=Family)
def signal_command() -> None:
    """Change, check, review and share signals. `secrete`, `sniff` and `cleanse` add, show and remove them."""


@signal_command.command("edit")
@click.argument("name", metavar="ID")
@click.argument("words", required=False, metavar="[MESSAGE]")
@click.option("--message", help="The same as MESSAGE.")
@click.option("--type", "kind", metavar="TYPE", help=_TYPE_HELP)
@click.option("--strength", type=float, metavar="0..1", help="How much it matters.")
@click.option("--decay", type=float, metavar="DAYS", help="Counted from now; 0 for never.")
@click.option("--target", help="Move it there.")
@with_call
def edit_command(
    call: Call,
    name: str,
    words: str | None,
    message: str | None,
    kind: str | None,
    strength: float | None,
    decay: float | None,
    target: str | None,
) -> None:
    """Change a signal. The first four characters of an id will do.

    \b
    Examples:
      lodemap signal edit 3f9a "Invoices rely on this rounding too"
      lodemap signal edit 3f9a --type TODO --decay 14
    """
    message = words if message is None else message
    _show(
        call,
        signals.edit(
            call.request, name, message=message, kind=kind, strength=strength, decay=decay, target=target
        ),
    )


@signal_command.command("confirm")
@_ids_argument
@with_call
def confirm_command(call: Call, ids: tuple[str, ...]) -> None:
    """Say that signals hold for their code as it is now: they are no longer stale, and fade afresh.

    \b
    Examples:
      lodemap signal confirm 3f9a
    """
    _show(call, signals.confirm(call.request, ids))


@signal_command.command("check")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@_types_option
@with_call
def check_command(call: Call, targets: tuple[str, ...], kinds: tuple[str, ...]) -> int:
    """List stale and orphaned signals, and exit 1 if there are any. It suits a pre-commit hook.

    \b
    Examples:
      lodemap signal check
      lodemap signal check src/ --type DANGER
    """
    answer = signals.check(call.request, targets, kinds)
    _show(call, answer, "No signal is stale or orphaned.")
    if answer.signals and not call.as_json:
        call.terminal.notice(
            "Run `lodemap signal confirm ID` if one still holds, or else `lodemap cleanse ID`."
        )
    return int(bool(answer.signals))


@signal_command.command("proposals")
@limit_option
@with_call
def proposals_command(call: Call, limit: int | None) -> None:
    """List the DANGER signals proposed where an edit failed the tests and was undone.

    \b
    Examples:
      lodemap signal proposals
    """
    answer = signals.proposals(call.request)
    answer.signals = call.first(answer.signals, limit)
    _show(call, answer, "No signal is proposed.")


@signal_command.command("accept")
@_ids_argument
@with_call
def accept_command(call: Call, ids: tuple[str, ...]) -> None:
    """Put proposed signals into effect.

    \b
    Examples:
      lodemap signal accept 3f9a
    """
    _show(call, signals.review(call.request, ids, "accepted"), heading="Accepted:")


@signal_command.command("reject")
@_ids_argument
@with_call
def reject_command(call: Call, ids: tuple[str, ...]) -> None:
    """Turn proposed signals down. `accept` undoes it.

    \b
    Examples:
      lodemap signal reject 3f9a
    """
    _show(call, signals.review(call.request, ids, "rejected"), heading="Rejected:")


@signal_command.command("export")
@click.argument("file", required=False)
@click.option("--pheropath", is_flag=True, help="Write PheroPath's attribute on each marked file instead.")
@click.option("--sidecars", is_flag=True, help="The same, but in sidecars even where attributes work.")
@with_call
def export_command(call: Call, file: str | None, pheropath: bool, sidecars: bool) -> None:
    """Merge the signals into FILE, by default .lodemap-signals.jsonl at the root, for a team to commit.

    \b
    Examples:
      lodemap signal export
      lodemap signal export --pheropath
    """
    if _wants_marks(file, pheropath or sidecars):
        answer = sharing.export_marks(call.request, sidecars=sidecars)
    else:
        answer = sharing.export_signals(call.request, file)
    taken = f" Taken in first: {answer.imported:,}." if answer.imported else ""
    call.show(
        answer,
        lambda _: f"Signals written to {answer.file or 'PheroPath marks'}: {answer.exported:,}.{taken}",
    )


@signal_command.command("import")
@click.argument("file", required=False)
@click.option("--pheropath", is_flag=True, help="Read PheroPath's attributes and sidecars instead.")
@with_call
def import_command(call: Call, file: str | None, pheropath: bool) -> int:
    """Take in what is new in FILE, by default .lodemap-signals.jsonl at the root.

    \b
    Examples:
      lodemap signal import
      lodemap signal import --pheropath
    """
    request = call.request
    answer = (
        sharing.import_marks(request)
        if _wants_marks(file, pheropath)
        else sharing.import_signals(request, file)
    )
    for problem in answer.problems:
        call.terminal.error(problem)
    call.show(answer, lambda _: f"Signals added, changed or removed: {answer.imported:,}.")
    return int(bool(answer.problems))


@signal_command.command("vsix")
@click.argument("file", default="lodemap.vsix")
@with_call
def vsix_command(call: Call, file: str) -> None:
    """Write the VS Code extension to FILE, by default lodemap.vsix.

    \b
    Examples:
      lodemap signal vsix
    """
    written = pack_extension(call.terminal.folder / file)
    call.show({"file": written}, lambda _: f'Install it with: code --install-extension "{written}"')


def _wants_marks(file: str | None, pheropath: bool) -> bool:
    if file and pheropath:
        raise click.UsageError("PheroPath's marks lie with their files, so name no FILE.")
    return pheropath


def _show(call: Call, answer: signals.SignalsAnswer, if_none: str = "", heading: str = "") -> None:
    terminal = call.terminal
    if call.as_json or not answer.signals:
        return call.show(answer, lambda _: if_none)
    if heading:
        terminal.say(heading)
    if not terminal.stdout.isatty():
        return terminal.say("\n".join(map(_line, answer.signals)))
    for kind, run in groupby(answer.signals, lambda signal: signal.type):
        terminal.say("\n".join(map(_line, run)), colour=answer.types.get(kind, "magenta"))
    return None


@lru_cache(50_000)
def _line(signal: Signal) -> str:
    notes = signal.author
    if signal.strength < 1:
        notes += f", strength {signal.strength:.2g}"
    if signal.expires:
        notes += f", until {signal.expires.date()}"
    return f"{signal.id}  {signal_line(signal)}  [{' '.join(notes.split())}]"
