"""One simple command of a shell script, with its words expanded as far as the script itself tells."""

from msgspec import Struct

UNKNOWN = "$?"
"""Stands in a word for a variable or a substitution whose value is not known."""
ENTER, LEAVE = "(", ")"
"""Commands that mark the start and the end of a subshell."""


class Command(Struct):
    words: list[str] = []
    outputs: list[str] = []
    """The files that its output is redirected to."""
    inputs: list[str] = []
    stdin: str = ""
    """The text of a here-document."""
    after_success: bool = False
    """It follows `&&`."""
