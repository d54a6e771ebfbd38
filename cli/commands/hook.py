"""`lodemap hook`, and the hidden commands through which it reaches the resident."""

import json

import click
import msgspec

from lodemap.cli import hook
from lodemap.cli.call import Call, with_call
from lodemap.cli.operations.briefing import brief, warm
from lodemap.ingest.hooks.clients import EVENTS
from lodemap.ingest.tasks.records import Record


@click.command("hook")
@click.argument("client", type=click.Choice(list(EVENTS)))
@click.option("--home", metavar="PATH", help="Stands for LODEMAP_HOME, which a client may not pass on.")
def hook_command(client: str, home: str | None) -> None:
    """Take one of a coding agent's events, as JSON on standard input. It always exits 0.

    `lodemap integration install` has the agent run this; you need not.

    \b
    Examples:
      lodemap hook claude < event.json
    """
    hook.main(client, home)


@click.command("brief", hidden=True)
@click.argument("record")
@click.option("--behind", is_flag=True)
@with_call
def brief_command(call: Call, record: str, behind: bool) -> None:
    """Print what to tell the agent about a hook's record."""
    given = brief(call.request, msgspec.convert(json.loads(record), Record), behind=behind)
    call.terminal.stdout.write(json.dumps(msgspec.to_builtins(given)))


@click.command("intake", hidden=True)
@click.option("--warm", "load", is_flag=True)
@with_call
def intake_command(call: Call, load: bool) -> None:
    """Take in the spool."""
    call.request.take_in()
    if load:
        warm(call.request)
