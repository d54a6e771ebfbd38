import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from lodemap.cli.app.application import Application
from lodemap.cli.app.context import context
from lodemap.cli.app.request import Request
from lodemap.cli.app.scan import replay
from lodemap.domain.progress import Silent
from tests.benchmarks.damage import trial
from tests.commands import lodemap
from tests.shop import SHOP


@pytest.fixture
def shop(repository):
    made = repository(SHOP)
    lodemap(made.root, "impact", "src/shop/money.py")
    return made


def tamper(home, statement):
    """As a fault in a projection's own code would: no checksum is left to disagree."""
    (folder,) = home.glob("projections/*/tables")
    with closing(sqlite3.connect(next(folder.glob("*.db")))) as database, database:
        database.execute(statement)
    (folder / "seal").unlink()
    (folder / "projection.json").touch()


def test_verifying_names_the_rows_that_differ_and_repair_mends_them(shop, home):
    assert lodemap(shop.root, "replay", "--verify").status == 0
    tamper(home, "DELETE FROM files WHERE path = 'src/shop/money.py'")

    found = lodemap(shop.root, "replay", "tables", "--verify")

    assert found.status == 1
    assert "src/shop/money.py" in found.stdout and "missing" in found.stdout
    (listed,) = lodemap(shop.root, "replay", "tables", "--verify", "--json").json["projections"]
    assert [(each["table"], each["how"]) for each in listed["comparison"]["differences"]] == [
        ("files", "missing")
    ]
    assert "Rebuilt shop's projections: tables" in lodemap(shop.root, "doctor", "--repair").stdout
    assert lodemap(shop.root, "replay", "--verify").status == 0


class Pausing(Silent):
    """Holds a rebuild at its first report, and then lets it go on or breaks it off."""

    def __init__(self):
        self.reached, self.go = threading.Event(), threading.Event()

    def progress(self, *_):
        self.reached.set()
        assert self.go.wait(60)


def test_queries_are_answered_in_the_middle_of_a_rebuild(shop, home):
    app, pausing = Application(home), Pausing()
    asking = Request(app, shop.root, None, Silent())
    before = context(asking, "refund an order").files
    rebuilding = threading.Thread(
        target=replay, args=[Request(app, shop.root, None, pausing)], kwargs={"reset": True}
    )
    rebuilding.start()
    try:
        assert pausing.reached.wait(60)
        assert context(asking, "refund an order").files == before
        shop.write("--- src/shop/vouchers.py\ndef redeem_voucher(): pass\n")
        assert context(asking, "redeem a voucher").files[0].path == "src/shop/vouchers.py"
    finally:
        pausing.go.set()
        rebuilding.join()
    try:
        assert context(asking, "redeem a voucher").files[0].path == "src/shop/vouchers.py"
        assert replay(asking, verify=True).ok
    finally:
        app.close()


def test_caught_up_equals_rebuilt_through_random_histories_with_crashes():
    done = subprocess.run(
        [sys.executable, "-m", "tests.benchmarks.simulation", "--seeds=4"], capture_output=True, text=True
    )

    assert json.loads(done.stdout)["failed"] == [], done.stderr
    assert json.loads(done.stdout)["kills_within_a_command"]


@pytest.mark.parametrize(("state", "share"), [("running", 0.15), ("stopped", 0.02), ("killed", 0.02)])
def test_the_next_query_heals_a_damaged_file(tmp_path, home, resident, state, share):
    found = trial(tmp_path / "shop", home, resident=state, share=share)

    assert found["damages"] and found["failed"] == []
