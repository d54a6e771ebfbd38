"""What docs/tables.md promises to someone with a SQLite client."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP

[PAGE] = (each.read_text("utf-8") for each in Path(__file__).parents[2].glob("docs/**/tables.md"))
MONEY = "src/shop/money.py"


@pytest.fixture
def shop(repository):
    shop = repository(SHOP)
    Agent(shop.root).do("round zebra prices down", MONEY)
    lodemap(shop.root, "secrete", "to_cents", "Zebra billing relies on this", "--type", "DANGER")
    return shop


@pytest.fixture
def select(shop, home, tmp_path):
    def select(file, statement):
        assert lodemap(shop.root, "replay", "tables", "links", "tasks", "signals").status == 0
        copy = shutil.copy(next(home.glob(f"projections/*/*/{file}")), tmp_path)
        assert b"zebra" not in Path(copy).read_bytes().lower()
        with closing(sqlite3.connect(copy)) as database:
            return database.execute(statement).fetchall()

    return select


def test_the_pages_queries_answer(select):
    queries = re.findall(r"in `(\w+\.db)`:\n\n```sql\n(.*?)```", PAGE, re.S)

    assert [select(*each) for each in queries] == [
        [("python", 5)],
        [("src/shop/refunds.py", "issue_refund")],
        [("src/shop/orders.py",)],
        [(MONEY, 1)],
        [(MONEY, "to_cents")],
    ]


def test_every_listed_column_has_values(select):
    tables = re.findall(r"(?m)^\| `(\w+\.db)` \| `(\w+)` \| (.*) \|$", PAGE)

    assert len(tables) == 7
    for file, table, columns in tables:
        assert select(file, f"SELECT {', '.join(re.findall(r'`(.+?)`', columns))} FROM {table}")


def test_rows_follow_changes_and_a_worktree_shares_them(shop, select, tmp_path):
    counts = "SELECT (SELECT count(*) FROM link_sets), (SELECT count(*) FROM links)"
    [(stored, shown)] = select("links.db", counts)
    shop.git("worktree", "add", "-q", str(tmp_path / "second"))
    lodemap(tmp_path / "second", "scan")
    assert select("links.db", counts) == [(stored, 2 * shown)]

    shop.write(f"--- {MONEY}\ndef to_pence(amount): pass\n")
    shutil.rmtree(tmp_path / "second")
    lodemap(shop.root, "scan")
    [(signal,)] = select("signals.db", "SELECT id FROM signals")
    lodemap(shop.root, "cleanse", signal)

    assert select("links.db", "SELECT name FROM symbol_sets WHERE name LIKE 'to_%'") == [("to_pence",)]
    assert select("signals.db", "SELECT id FROM signals") == []
    assert lodemap(shop.root, "replay", "--verify").status == 0
