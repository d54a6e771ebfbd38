"""Parsing Markdown for the page."""

from typing import Annotated

from msgspec import Meta

from lodemap.cli.app.operation import operation
from lodemap.cli.app.request import Request
from lodemap.projections.browsing.markdown import LONGEST_MARKDOWN, MarkdownAnswer, parse_markdown


@operation(route="POST /markdown", role="reader", over="some", reads=True, internal=True)
def markdown(request: Request, text: Annotated[str, Meta(max_length=LONGEST_MARKDOWN)]) -> MarkdownAnswer:
    """Parse Markdown into elements that are safe to show."""
    return parse_markdown(text)
