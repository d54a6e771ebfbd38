"""Versions of a file cost what changed, and everything else treats them as if they were stored whole."""

import hashlib
import random
import sqlite3
from contextlib import closing

import pytest

from lodemap.domain.catalog import EVENTS
from lodemap.domain.scans import FilesScanned
from lodemap.ingest.log import EventLog, Payload
from lodemap.ingest.log.opening import open_log
from lodemap.ingest.payload_deltas import DeltaPayload
from tests.commands import lodemap, lodemap_process
from tests.ingest.log.test_event_log import Noted
from tests.scanning import tamper


def lines(draw, count):
    return "".join(f"GET /orders/{draw.getrandbits(48):x} 200\n" for _ in range(count))


@pytest.fixture
def chained(home, store, monkeypatch):
    """A log with 70 versions of a growing text."""
    monkeypatch.setitem(EVENTS, Noted.NAME, Noted)
    draw, texts, previous = random.Random(1), {}, ""
    text = lines(draw, 2000)
    with open_log(home) as log:
        for _ in range(70):
            payload = Payload.of((text := text + lines(draw, 2)).encode())
            log.record("p", [Noted(payload.digest)], [payload], predecessors={payload.digest: previous})
            texts[previous := payload.digest] = text.encode()
        yield log, texts


def stored_bytes(log):
    return sum(len(each.data) for each in log.store.payloads("", 10**6) if isinstance(each, Payload))


def test_versions_cost_little_and_their_chains_stay_short(chained):
    log, texts = chained
    deltas = [each for each in map(log.store.payload, texts) if isinstance(each, DeltaPayload)]

    assert {digest: log.payload(digest) for digest in texts} == texts
    assert stored_bytes(log) < 2 * len(Payload.of(max(texts.values())).data)
    assert (len(deltas), max(len(each.ancestors()) for each in deltas)) == (69, 9)


def test_erasing_any_versions_leaves_the_others(chained):
    log, texts = chained
    draw, first = random.Random(2), [next(iter(texts))]
    while len(texts) > 10:
        gone, first = {*first, *draw.sample(sorted(texts), 10)}, []
        log.erase("p", gone)
        texts = {digest: text for digest, text in texts.items() if digest not in gone}

        assert {digest: log.payload(digest) for digest in texts} == texts
        assert {log.payload(digest) for digest in gone} == {None}
    assert log.verify().ok


@pytest.fixture
def grown(repository):
    """A project whose log file, table and source file each changed six times."""
    draw, project = random.Random(3), repository("--- README.md\nA server.\n")
    files = {
        "server.log": lambda count: lines(draw, count),
        "orders.csv": lambda count: lines(draw, count).replace(" ", ","),
        "big.py": lambda count: "".join(f"def f{draw.getrandbits(48):x}(): pass\n" for _ in range(count)),
    }
    for count in (3000, *[3] * 6):
        for name, more in files.items():
            with open(project.root / name, "a") as file:
                file.write(more(count))
        assert lodemap(project.root, "scan").status == 0
    return project


def versions(home):
    with EventLog.open(home / "log.db") as log:
        scans = (each.event.read(log) for each in log.read(names=[FilesScanned.NAME]))
        return {digest: log.payload(digest) for scan in scans for digest in scan.payloads()}, stored_bytes(
            log
        )


def test_scans_imports_and_recovery_all_keep_versions_small(grown, home, tmp_path, monkeypatch):
    kept, size = versions(home)
    assert size < sum(len(Payload.of(each).data) for each in kept.values()) / 5

    with closing(sqlite3.connect(home / "log.db")) as db:
        db.execute("DROP TRIGGER events_refuse_delete")
    assert lodemap_process(grown.root, "log", "recover", "--json").json["recovered"]
    assert versions(home) == (kept, size)

    lodemap(grown.root, "log", "export", str(tmp_path / "all.jsonl"))
    monkeypatch.setenv("LODEMAP_HOME", str(tmp_path / "other"))
    lodemap(tmp_path, "log", "import", "all.jsonl")
    assert versions(tmp_path / "other") == (kept, size)


def test_gc_keeps_the_current_version_and_no_word_of_the_old(grown, home):
    text = (grown.root / "server.log").read_bytes()
    dropped, rest = text.split(b"\n", 1)
    (grown.root / "server.log").write_bytes(rest)
    lodemap(grown.root, "scan")

    assert lodemap(grown.root, "log", "gc", "--keep=0").status == 0

    kept = [each for each in versions(home)[0].values() if each]
    assert rest in kept
    assert not any(dropped in each for each in kept)
    assert lodemap(grown.root, "log", "verify").status == 0


@pytest.mark.parametrize(
    "change", ["data = x'00' WHERE base IS NULL AND length(data) > 9000", "base = digest WHERE base > ''"]
)
def test_a_damaged_base_is_found_and_a_full_scan_restores_the_current_version(grown, home, change):
    text = (grown.root / "server.log").read_bytes()
    tamper(home / "log.db", f"UPDATE payloads SET {change}")

    assert lodemap(grown.root, "log", "verify", "--json").json["problems"][0]["kind"] == "payload_damaged"
    lodemap(grown.root, "scan", "--full")
    with EventLog.open(home / "log.db") as log:
        assert log.payload(hashlib.sha256(text).hexdigest()) == text


def test_the_notification_log_is_read_by_index(home):
    with EventLog.open(home / "log.db") as log:
        [plan] = log.store.select(
            "EXPLAIN QUERY PLAN SELECT rowid, * FROM events WHERE rowid >= 5 ORDER BY rowid"
        )
    assert "events_by_notification" in plan[3]
