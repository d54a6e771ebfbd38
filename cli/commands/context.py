"""`lodemap context`."""

import click

from lodemap.cli.arguments import LONGEST_TASK
from lodemap.cli.call import Call, as_of_option, with_call
from lodemap.cli.operations.budget import DEFAULT_BUDGET, SMALLEST_BUDGET
from lodemap.cli.operations.context import context

budget_option = click.option(
    "--budget",
    type=click.IntRange(SMALLEST_BUDGET),
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="The most that the text may cost.",
)
all_projects_option = click.option(
    "--all-projects", is_flag=True, help="Search every project, and follow the links between their concepts."
)


@click.command("context")
@click.argument("task", nargs=-1, required=True, metavar="TASK|-")
@click.option("--limit", type=click.IntRange(1, 1000), help="Rank this many files, however unlikely.")
@budget_option
@click.option(
    "--rerank", is_flag=True, help="Spend one call to the explorer's model on reordering the best files."
)
@all_projects_option
@as_of_option
@with_call
def context_command(
    call: Call, task: tuple[str, ...], limit: int | None, budget: int, rerank: bool, all_projects: bool
) -> None:
    """Show the files and lines to start a task from.

    TASK is a line, a whole issue or a traceback, in English or Chinese; - reads it from standard input.

    \b
    Examples:
      lodemap context "QuerySet.bulk_update ignores F() expressions"
      lodemap context - --limit 20 --json < issue.md
      lodemap context "who sends the invoice?" --all-projects
    """
    text = call.terminal.stdin.read(LONGEST_TASK + 1) if task == ("-",) else " ".join(task)
    if all_projects:
        if rerank:
            raise click.UsageError("Give --rerank or --all-projects, not both.")
        from lodemap.cli.operations.all_projects import context_everywhere  # It loads all of `recall`.

        return call.show(context_everywhere(call.request, text, limit=limit, budget=budget), lambda a: a.text)
    return call.show(
        context(call.request, text, limit=limit, budget=budget, rerank=rerank), lambda answer: answer.text
    )
