"""`lodemap explore`."""

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.exploring.toolbox import citation_line
from lodemap.cli.operations.explore import LONGEST_QUESTION, ExploreAnswer, explore
from lodemap.domain.explore import Provider


@click.command("explore")
@click.argument("question", nargs=-1, required=True, metavar="QUESTION|-")
@click.option(
    "--provider", type=click.Choice(["map", "model", "command"]), help="Who answers, if not the one set."
)
@click.option("--limit", type=click.IntRange(1, 100), help="The most citations.  [default: 8]")
@with_call
def explore_command(
    call: Call, question: tuple[str, ...], provider: Provider | None, limit: int | None
) -> None:
    """Answer a question about the code with a few path:first-last citations.

    It needs no model. With one set, the model reads the code too, and the map answers if it fails.

    \b
    Examples:
      lodemap explore "Where is the Order class defined?"
      lodemap explore "Find save_order, who calls it, and where it is tested"
    """
    text = call.terminal.stdin.read(LONGEST_QUESTION + 1) if question == ("-",) else " ".join(question)
    call.show(explore(call.request, text, provider=provider, limit=limit), _words)


def _words(answer: ExploreAnswer) -> str:
    lines = [f"{answer.fallback} This is the map's own answer."] if answer.fallback else []
    indent = "  " * (len(answer.parts) > 1)
    for number, part in enumerate(answer.parts, 1):
        if indent or not part.found:
            lines.append(f"{part.question}:{'' if part.found else ' not found'}")
        lines += [indent + citation_line(each) for each in answer.citations if each.part == number]
    return "\n".join([*lines, *(citation_line(each) for each in answer.citations if each.part is None)])
