import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec import structs

from lodemap.domain.catalog import EVENTS
from lodemap.domain.errors import LogDamaged, LogTooNew
from lodemap.domain.events import Event
from lodemap.domain.log import Head
from lodemap.domain.projects import ProjectRegistered, ProjectRemoved
from lodemap.ingest.log import AppendCondition, Conflict, EventLog, Payload
from lodemap.ingest.log.opening import open_log


class Noted(Event, frozen=True):
    NAME = "trial.noted"
    text: str

    def payloads(self):
        return (self.text,)


class NotedLater(Event, frozen=True):
    NAME = "trial.noted"
    VERSION = 3
    body: str
    weight: int

    @classmethod
    def upcast(cls, version, fields):
        return {"body": fields["text"]} if version == 1 else fields | {"weight": 7}


@pytest.fixture
def log(home, store, monkeypatch):
    monkeypatch.setitem(EVENTS, Noted.NAME, Noted)
    with open_log(home) as opened:
        yield opened


# test_postgres.py has the same for PostgreSQL.
in_a_file = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def test_events_come_back_as_they_were_appended(log, home):
    assert log.head() == Head()
    written = log.record("a", [ProjectRegistered("商店"), ProjectRemoved()], actor="codex")

    with open_log(home) as again:
        assert list(again.read()) == written
        assert again.origin == log.origin == written[0].envelope.origin
        assert again.head() == Head(2, written[1].hash)
        assert [again.hash_at(n) for n in range(4)] == ["", written[0].hash, written[1].hash, None]


def test_reads_filter_by_project_name_and_position_across_pages(log):
    log.append(log.envelope("ab"[n % 2], ProjectRegistered(str(n))) for n in range(1300))
    log.record("a", [ProjectRemoved()])

    def positions(**filters):
        return [recorded.position for recorded in log.read(**filters)]

    assert positions() == list(range(1, 1302))
    assert positions(project="b") == list(range(2, 1301, 2))
    assert positions(project="a", after=3, until=9) == [5, 7, 9]
    assert positions(names=["project.removed"]) == [1301]
    assert positions(names=[]) == []
    assert positions(project="a", names=["project.removed", "project.registered"]) == list(range(1, 1302, 2))
    assert (log.head("b").position, log.head("c")) == (1300, Head())


def test_a_duplicate_id_is_ignored_with_its_payload(log):
    first, second = Payload.salted(b"hello"), Payload.salted(b"hello")
    envelope = log.envelope("a", Noted(first.digest))
    assert len(log.append([envelope, envelope], [first])) == 1

    repeat = structs.replace(envelope, event=Noted(second.digest))
    assert len(log.append([repeat, log.envelope("a", ProjectRemoved())], [second])) == 1
    assert (log.head().position, log.verify().payloads) == (2, 1)


def test_an_append_is_all_or_nothing(log):
    given = Payload.of(b"given")
    with pytest.raises(ValueError, match="not given"):
        log.record("a", [Noted(given.digest), Noted("0" * 64)], [given])

    assert log.head() == Head()
    with pytest.raises(LogDamaged, match="missing"):
        log.payload(given.digest)


def test_a_conditional_append_fails_once_its_premise_is_stale(log):
    premise = AppendCondition(("project.registered",), 0)
    log.record("a", [ProjectRemoved()])
    log.record("a", [ProjectRegistered("a")], only_if=premise)
    with pytest.raises(Conflict):
        log.record("b", [ProjectRegistered("a")], only_if=premise)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET topic = 'x'",
        "DELETE FROM events",
        "REPLACE INTO events VALUES ('log', 1, 'x', x'00')",
        "INSERT INTO events VALUES ('log', 1, 'x', x'00') ON CONFLICT DO UPDATE SET topic = 'x'",
        "DELETE FROM event_index",
        "REPLACE INTO event_index VALUES (1, 'x', 'x', 'x')",
        "DELETE FROM payloads",
    ],
)
@in_a_file
def test_the_database_refuses_to_rewrite_history(log, statement):
    payload = Payload.of(b"x")
    log.record("a", [Noted(payload.digest)], [payload])
    with closing(sqlite3.connect(log.path)) as db, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        db.execute(statement)


@in_a_file
def test_erased_text_is_in_no_file_and_stays_erased_while_the_chain_verifies(log, home):
    payload = Payload.salted(b"my diary: 8d1f6c0b27e94a53")
    log.record("a", [Noted(payload.digest)], [payload])

    def on_disk():
        # Read by another process: closing a file here would drop this process's locks on it.
        script = "import sys; [sys.stdout.buffer.write(open(f, 'rb').read()) for f in sys.argv[1:]]"
        return subprocess.check_output([sys.executable, "-c", script, *home.iterdir()])

    assert payload.data in on_disk()
    log.erase("a", [payload.digest], "asked to")
    log.record("a", [Noted(payload.digest)], [payload])

    assert payload.data not in on_disk() and payload.salt not in on_disk()
    assert log.payload(payload.digest) is None
    assert (log.verify().ok, log.verify().erased) == (True, 1)


def test_erased_bulk_content_returns_when_it_is_seen_again(log):
    payload = Payload.of(b"def f(): pass")
    log.record("a", [Noted(payload.digest)], [payload])
    log.erase("a", [payload.digest])
    log.record("a", [Noted(payload.digest)], [payload])
    assert log.payload(payload.digest) == b"def f(): pass"


def test_old_events_are_upcast_one_version_at_a_time(log, monkeypatch):
    payload = Payload.of(b"")
    log.record("a", [Noted(payload.digest)], [payload])
    monkeypatch.setitem(EVENTS, Noted.NAME, NotedLater)
    assert [recorded.event for recorded in log.read()] == [NotedLater(payload.digest, 7)]


@pytest.mark.parametrize("novelty", ["name", "version", "format"])
def test_a_log_from_a_later_release_is_refused_untouched(home, monkeypatch, novelty):
    monkeypatch.setitem(EVENTS, Noted.NAME, NotedLater)
    with EventLog.open(home / "log.db") as log:
        log.record("a", [NotedLater("", 1)])
    if novelty == "name":
        monkeypatch.delitem(EVENTS, Noted.NAME)
    elif novelty == "version":
        monkeypatch.setitem(EVENTS, Noted.NAME, Noted)
    else:
        with closing(sqlite3.connect(log.path)) as db:
            db.execute("PRAGMA user_version = 3")
    before = log.path.read_bytes()

    with pytest.raises(LogTooNew):
        EventLog.open(log.path)
    assert log.path.read_bytes() == before


def test_a_file_that_is_no_log_is_refused_untouched(tmp_path):
    (tmp_path / "text.db").write_text("not a database " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE orders (id)")
    for file in (tmp_path / "text.db", tmp_path / "other.db"):
        before = file.read_bytes()
        with pytest.raises(LogDamaged):
            EventLog.open(file)
        assert file.read_bytes() == before


def test_a_home_may_have_any_name(tmp_path):
    file = tmp_path / "我的 #1 50% mode=memory" / "log.db"
    with EventLog.open(file) as log:
        log.record("a", [ProjectRemoved()])
    with EventLog.open(file) as log:
        assert log.head().position == 1


def test_writers_that_start_together_make_one_chain_of_which_no_reader_skips_an_event(home, store):
    script = """
import pathlib, sys
from lodemap.domain.projects import ProjectRegistered
from lodemap.ingest.log.opening import open_log
sys.stdin.read()
with open_log(pathlib.Path(sys.argv[1])) as log:
    for number in range(100):
        log.record("process", [ProjectRegistered(str(number))] * (1 + number % 3))
"""
    writers = [
        subprocess.Popen([sys.executable, "-c", script, home], stdin=subprocess.PIPE) for _ in range(4)
    ]
    for writer in writers:
        writer.stdin.close()

    def follow(**filters):
        """As a projection does: it never looks behind its checkpoint."""
        seen, ended = [], False
        while not ended:
            ended = all(writer.poll() is not None for writer in writers) and all(f.done() for f in writing)
            seen += log.read(after=seen[-1].position if seen else 0, **filters)
        return seen

    with open_log(home) as log, ThreadPoolExecutor(3) as readers, ThreadPoolExecutor(6) as threads:
        writing = [threads.submit(log.record, "thread", [ProjectRemoved()]) for _ in range(90)]
        filters = [{}, {"project": "process"}, {"names": [ProjectRegistered.NAME, ProjectRemoved.NAME]}]
        followed = list(readers.map(lambda each: follow(**each), filters))
        assert [writer.wait() for writer in writers] == [0] * 4
        assert followed == [list(log.read(**each)) for each in filters]
        verification = log.verify()
    assert (verification.ok, verification.events) == (True, 4 * 199 + 90)
