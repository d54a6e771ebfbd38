"""Reads the manual's fenced examples, and makes the project in which they run."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from unittest.mock import patch

from tests.commands import lodemap
from tests.sales import workbook
from tests.shop import SHOP

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = re.compile(r"<!-- not run: .+ -->")
"""On the line before a block, with the reason."""

_BLOCK = re.compile(r"^([^\n]*)\n```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_BESIDE_THE_SHOP = """
--- issue.md
Sessions expire too early
--- notes/tax.md
# Tax
We round down, because the tax office does.
--- docs/decisions/sessions.md
# Sessions
A login ends after an hour, as the audit asks.
--- db/schema.sql
CREATE TABLE orders (id INTEGER, total INTEGER);
--- private/plans.md
# Plans
"""


@dataclass
class Block:
    language: str
    text: str
    runs: bool

    @property
    def is_shell(self):
        return self.language in ("sh", "console")

    @property
    def steps(self):
        """Each script, with the output that the page shows for it."""
        text = self.text.replace("\\\n", " ")
        if self.language == "sh":
            return [(text, "")]
        return [step.partition("\n")[::2] for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def blocks_of(page):
    found = _BLOCK.findall(page.read_text("utf-8"))
    return [Block(language, text, not NOT_RUN.fullmatch(before)) for before, language, text in found]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def reads_like(shown, printed):
    """`…` stands for any text, and `...` on its own line for any lines. The log's size and hashes vary."""

    def plain(text):
        return re.sub(r"(\d+:)?\b[0-9a-f]{12,}\b|[\d,]+(?= events| payloads)", "#", text.strip())

    pattern = re.escape(plain(shown)).replace("…", "[^\n]*")
    return bool(re.fullmatch(re.sub(r"(?m)^\\\.\\\.\\\.(?=\\?$)", "(?s:.*)", pattern), plain(printed)))


def example_project(repository):
    """The shop, known since 2025, and the real ids for those that the manual writes."""
    shop = repository(SHOP)
    (shop.root / "data").mkdir()
    workbook(shop.root / "data/sales.xlsx", {"Raw": [["day", "amount"], [1, 20]]})
    shop.commit("Add the notes and the data", _BESIDE_THE_SHOP)
    shop.commit("Lengthen the sessions", "--- src/shop/limits.py\nLONGEST = 1\n")
    shop.commit("Raise the longest order of the shop", "--- src/shop/limits.py\nLONGEST = 2\n")
    with patch("lodemap.ingest.log.event_log.datetime") as clock:
        clock.now.side_effect = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=n) for n in count())
        task = lodemap(shop.root, "task", "start", "fix the session expiry").stdout.strip()
        lodemap(shop.root, "task", "event", task, "modified", "src/shop/sessions.py")
        lodemap(shop.root, "task", "close", task)
        left = lodemap(shop.root, "secrete", "src/shop/orders.py", "Shipped orders stay", "--type", "INSIGHT")
    return shop, {"3f9a": task, "7c1e": left.stdout.split()[0]}
