"""What one of the doctor's checks is given, and what it says."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from lodemap.cli.request import Request

CheckState = Literal["ok", "warning", "failed"]
Connect = Callable[[], Request]
"""Opens the home, or raises why it cannot: the doctor must still work then."""


class Finding(Struct):
    state: CheckState
    message: str
    hint: str = ""
