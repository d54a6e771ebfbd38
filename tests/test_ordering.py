"""Order does not rest on the wall clock, and a backlog costs the same for each record."""

import json
import os
import sys
import time
from types import SimpleNamespace

import pytest

from lodemap.cli.app.application import Application
from lodemap.domain.tasks import HookTried
from lodemap.ingest.fsync import full_fsync
from lodemap.ingest.hooks.spool import RECORD, Spool
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.backups import Backups, position_of
from lodemap.ingest.scan.stamps import UNSURE, stamp
from tests.cli.log.test_backfill import claude_rows, listed, write
from tests.clock import later
from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP

MONEY, SESSIONS = "src/shop/money.py", "src/shop/sessions.py"


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def set_hook_clock(monkeypatch, seconds):
    clock = SimpleNamespace(time_ns=lambda: time.time_ns() + seconds * 10**9)
    monkeypatch.setattr("lodemap.ingest.hooks.spool.time", clock)


@pytest.mark.parametrize("is_backlog", [False, True])
def test_tasks_keep_their_order_when_the_clock_is_put_back(shop, monkeypatch, is_backlog):
    if is_backlog:
        monkeypatch.setattr("lodemap.cli.hooks.hook.Hook.ask", lambda *_: None)
    agent = Agent(shop.root)
    agent.prompt("first")
    set_hook_clock(monkeypatch, -3600)
    agent.tool("Edit", MONEY)
    agent.stop()
    agent.do("second", SESSIONS)
    set_hook_clock(monkeypatch, -7200)
    Agent(shop.root, "two").do("third")
    lodemap(shop.root, "task", "start", "fourth")

    assert [each[:3] for each in listed(shop)] == [
        ("first", "completed", [MONEY]),
        ("second", "completed", [SESSIONS]),
        ("third", "completed", []),
        ("fourth", "open", []),
    ]


def spool_as_released(home, shop, seconds, **fields):
    now = time.time_ns() + seconds * 10**9
    record = {"session": "claude:one", "folder": str(shop.root), "time": now / 1e9, **fields}
    (home / "spool").mkdir(parents=True, exist_ok=True)
    (home / "spool" / f"{now:020}-{os.urandom(8).hex()}.record").write_text(json.dumps(record))


def test_records_of_the_release_are_taken_in_whatever_their_times(shop, home):
    for seconds, text in ((3600, "first"), (0, "second")):
        spool_as_released(home, shop, seconds, kind="prompt", text=text)
        spool_as_released(home, shop, seconds, kind="stop")
        found = listed(shop)

    assert sorted(each[:2] for each in found) == [("first", "completed"), ("second", "completed")]


def test_a_new_record_sorts_after_those_that_the_release_left(shop, home):
    spool_as_released(home, shop, 3600, kind="prompt")
    Spool(str(home)).add({"kind": "stop"})

    with open(Spool(str(home)).files(RECORD)[-1]) as last:
        assert json.load(last)["kind"] == "stop"


def test_a_transcript_keeps_the_order_of_its_lines(shop):
    rows = claude_rows(shop.root)
    back = [row | {"timestamp": f"2025-03-01T09:{n:02}:00Z"} for n, row in enumerate(rows)]
    write(".claude/projects/shop/one.jsonl", rows[:3] + back[3:])
    lodemap(shop.root, "log", "backfill")

    assert [each[1:3] for each in listed(shop)] == [
        ("completed", [MONEY]),
        ("cancelled", []),
        ("interrupted", []),
    ]


def test_a_backup_from_the_future_does_not_stay_the_newest(home):
    with EventLog.open(home / "log.db") as log:
        backups = Backups(home)
        log.record("", [HookTried("one")])
        first = backups.take(log, 2, files=False)
        first.rename(first.with_name("2999" + first.name[4:]))
        for _ in range(2):
            log.record("", [HookTried("one")])
            backups.take(log, 2, files=False)

    assert [position_of(each) for each in backups.files()] == [3, 2]


def test_a_file_from_the_future_is_not_read_on_every_scan():
    with later(days=-4000):
        assert stamp(__file__, time.time_ns()) != UNSURE


def test_a_backlog_is_followed_by_one_scan(shop, home, monkeypatch):
    for number in range(30):
        for kind in ("prompt", "tool", "stop"):
            spool_as_released(home, shop, 0, kind=kind, text=f"make part{number}")
    scans, scan = [], Application.scan
    monkeypatch.setattr(Application, "scan", lambda *given: scans.append(scan(*given)))

    assert (len(listed(shop)) >= 20, len(scans)) == (True, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fcntl")
def test_macos_is_asked_to_flush_the_drives_cache(home, monkeypatch):
    calls = []
    with EventLog.open(home / "log.db") as log, log.store.write() as transaction:
        for pragma in ("fullfsync", "checkpoint_fullfsync"):
            assert transaction.select(f"PRAGMA {pragma}")[0][0] == 1
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda *given: calls.append(given))

    full_fsync(7)

    assert calls == [(7, 51)]
