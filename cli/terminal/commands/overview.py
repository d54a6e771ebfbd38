"""`lodemap overview`."""

from lodemap.cli.app.overview import overview
from lodemap.cli.terminal.declare import wording
from lodemap.projections.overview.answer import Overview


@wording(overview)
def _words(answer: Overview) -> str:
    return answer.text
