"""`lodemap context`."""

from lodemap.cli.app.context import context, context_everywhere
from lodemap.cli.terminal.declare import wording
from lodemap.projections.context.all_projects import ContextEverywhere
from lodemap.projections.context.answer import ContextAnswer


@wording(context, context_everywhere)
def _words(answer: ContextAnswer | ContextEverywhere) -> str:
    return answer.text
