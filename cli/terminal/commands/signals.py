"""`lodemap secrete`, `sniff`, `cleanse` and `signal`."""

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import Annotated, Any

from lodemap.cli.app.operation import Arg
from lodemap.cli.app.signals.operations import (
    SignalsAnswer,
    accept_signals,
    check_signals,
    cleanse,
    confirm_signals,
    edit_signal,
    proposed_signals,
    reject_signals,
    secrete,
    sniff,
)
from lodemap.cli.app.signals.sharing import SharingAnswer, export_signals, import_signals
from lodemap.cli.integrations.vscode.packing import pack_extension
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command, handler, run_and_show, wording
from lodemap.domain.located_signals import Signal, signal_line


def _listing(heading: str = "", if_none: str = "", advice: str = "") -> Callable[[SignalsAnswer, Call], str]:
    def words(answer: SignalsAnswer, call: Call) -> str:
        if not answer.signals:
            return if_none
        if heading:
            call.terminal.say(heading)
        is_coloured = call.terminal.stdout.isatty()
        for kind, run in groupby(answer.signals, lambda signal: signal.type * is_coloured):
            call.terminal.say("\n".join(map(_line, run)), colour=answer.types.get(kind, "magenta"))
        if advice:
            call.terminal.notice(advice)
        return ""

    return words


_MEND = "Run `lodemap signal confirm ID` if one still holds, or else `lodemap cleanse ID`."
wording(secrete, edit_signal, confirm_signals)(_listing())
wording(sniff, lists="signals")(_listing(if_none="No signals."))
wording(cleanse)(_listing("Removed:", "No signal matches, so none was removed."))
wording(proposed_signals, lists="signals")(_listing(if_none="No signal is proposed."))
wording(accept_signals)(_listing("Accepted:"))
wording(reject_signals)(_listing("Rejected:"))
wording(check_signals, failed=lambda answer: answer.signals)(
    _listing("", "No signal is stale or orphaned.", _MEND)
)


@handler(edit_signal)
def _edit(
    call: Call,
    arguments: dict[str, Any],
    words: Annotated[str | None, Arg(metavar="[MESSAGE]", positional=True)] = None,
) -> int:
    return run_and_show(
        call, edit_signal, arguments | ({"message": words} if arguments["message"] is None else {})
    )


@wording(export_signals)
def _exported(answer: SharingAnswer) -> str:
    taken = f" Taken in first: {answer.imported:,}." if answer.imported else ""
    return f"Signals written to {answer.file or 'PheroPath marks'}: {answer.exported:,}.{taken}"


@wording(import_signals)
def _imported(answer: SharingAnswer, call: Call) -> str:
    for problem in answer.problems:
        call.terminal.error(problem)
    return f"Signals added, changed or removed: {answer.imported:,}."


@command("signal vsix")
def _vsix(call: Call, file: Annotated[str, Arg(positional=True)] = "lodemap.vsix") -> None:
    """Write the VS Code extension to FILE, by default lodemap.vsix.

    Examples:
      lodemap signal vsix
    """
    written = pack_extension(call.terminal.folder / file)
    call.show({"file": written}, lambda _: f'Install it with: code --install-extension "{written}"')


@lru_cache(50_000)
def _line(signal: Signal) -> str:
    notes = signal.author
    if signal.editor not in ("", signal.author):
        notes += f", reworded by {signal.editor}"
    if signal.strength < 1:
        notes += f", strength {signal.strength:.2g}"
    if signal.expires:
        notes += f", until {signal.expires.date()}"
    return f"{signal.id}  {signal_line(signal)}  [{' '.join(notes.split())}]"
