"""What thin clients must know of the operations without importing them.

`python -m tests.reference` writes `manifest.json` from the declarations.
"""

import json
import os
from functools import cache
from typing import Any

FILE = os.path.join(os.path.dirname(__file__), "manifest.json")


@cache
def manifest() -> dict[str, Any]:
    with open(FILE, "rb") as file:
        found: dict[str, Any] = json.load(file)
    return found
