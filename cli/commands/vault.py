"""`lodemap export obsidian`."""

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import vault


@click.group("export", cls=Family)
def export_command() -> None:
    """Write what Lodemap knows for another tool to read."""


@export_command.command("obsidian")
@click.option("--destination", metavar="VAULT", help="By default, vault/ in Lodemap's home.")
@with_call
def obsidian_command(call: Call, destination: str | None) -> int:
    """Write linked notes into a vault's Lodemap folder, and take in the names and decisions edited there.

    \b
    Examples:
      lodemap export obsidian --destination ~/Notes
    """
    done = vault.export_obsidian(call.request, destination)
    for problem in done.problems:
        call.terminal.error(problem)
    counts = f"{done.written:,} written, {done.removed:,} removed, {done.corrections:,} edited and taken in"
    call.show(done, lambda _: f"{done.notes:,} notes in {done.folder}: {counts}.")
    return int(bool(done.problems))
