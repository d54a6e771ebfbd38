"""What one of the doctor's checks says."""

from typing import Literal

from msgspec import Struct

CheckState = Literal["ok", "warning", "failed"]


class Finding(Struct):
    state: CheckState
    message: str
    hint: str = ""
