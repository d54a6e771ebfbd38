"""`lodemap export obsidian`."""

from lodemap.cli.app.vault import VaultAnswer, export_obsidian
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import wording


@wording(export_obsidian)
def _words(done: VaultAnswer, call: Call) -> str:
    for problem in done.problems:
        call.terminal.error(problem)
    counts = f"{done.written:,} written, {done.removed:,} removed, {done.corrections:,} edited and taken in"
    return f"{done.notes:,} notes in {done.folder}: {counts}."
