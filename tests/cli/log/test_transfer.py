"""Exporting, importing, backing up and recovering the log."""

import json
import os
import random
import shutil
import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import pytest

from lodemap.cli.app.log.transfer import recover_log
from lodemap.domain.progress import Silent
from lodemap.domain.tasks import TaskStarted
from lodemap.ingest.log import EventLog, Payload, chain
from lodemap.ingest.log.backups import Backups
from lodemap.ingest.log.chain import EventRow
from lodemap.ingest.log.sqlite_schema import TRIGGERS
from tests.clock import later
from tests.commands import lodemap, lodemap_process
from tests.homes import holding, lived_in, ok
from tests.hooks import Agent
from tests.shop import SHOP

NEWER_EVENT = """
INSERT INTO topics VALUES ('task.started@9');
INSERT INTO events VALUES ('log', 1, 'task.started@9', x'00')
"""


@contextmanager
def other_home(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LODEMAP_HOME", str(folder))
        yield folder


@contextmanager
def unguarded(file):
    with closing(sqlite3.connect(file)) as db, db:
        for name in TRIGGERS:
            db.execute(f"DROP TRIGGER {name}")
        yield db
        for name, trigger in TRIGGERS.items():
            db.execute(f"CREATE TRIGGER {name} {trigger}")


def exported(folder):
    done = lodemap(folder, "log", "export")
    assert done.status == 0, done.stderr
    return done.stdout


def add_tasks(log, count, size=10):
    for number in range(count):
        prompt = Payload.salted(os.urandom(size).hex().encode())
        log.record("p", [TaskStarted(f"task{number}", "c", prompt.digest)], [prompt])


def ids(file):
    with EventLog.open(file) as log:
        assert log.verify().ok
        return [each.envelope.id for each in log.read()]


def test_an_export_round_trips_exactly_and_a_second_import_adds_nothing(repository, tmp_path):
    shop = lived_in(repository)
    ok(shop.root, "forget", "--document", "note.md", "--yes")
    shop.write("--- src/shop/money.py\nCHANGED = 1\n--- README.md\nChanged.\n")
    ok(shop.root, "scan")
    ok(shop.root, "log", "gc", "--keep", "0")
    shop.git("checkout", "README.md")
    ok(shop.root, "scan")
    ok(tmp_path, "log", "export", "all.jsonl.zst")
    text, verified = exported(tmp_path), ok(tmp_path, "log", "verify")

    with other_home(tmp_path / "other"):
        first = ok(tmp_path, "log", "import", "all.jsonl.zst")
        second = ok(tmp_path, "log", "import", "-", stdin=text)

        assert (first["events"], second["events"], second["held"]) == (verified["events"], 0, first["events"])
        assert (exported(tmp_path), ok(tmp_path, "log", "verify")) == (text, verified)
        assert "wombatprompt" in ok(shop.root, "history")["tasks"][0]["title"]


@pytest.mark.parametrize("order", [("early", "late"), ("late", "early"), ("erasures", "early")])
def test_forgotten_text_stays_gone_in_whatever_order_exports_arrive(repository, tmp_path, order):
    shop = lived_in(repository)
    texts = {"early": exported(tmp_path)}
    task = ok(shop.root, "history")["tasks"][0]["id"]
    ok(shop.root, "forget", "--task", task, "--path", "private", "--yes")
    texts["late"] = exported(tmp_path)
    events = [line for line in texts["late"].splitlines() if '"type":"event"' in line]
    before, last = next(pair for pair in pairwise(events) if "payloads.erased" in pair[1])
    last = last[:-1] + f',"previous":"{json.loads(before)["hash"]}"}}'
    texts["erasures"] = "\n".join(['{"type":"log","format":1}', last, '{"type":"end","events":1}'])

    with other_home(tmp_path / "other") as home:
        for name in order:
            ok(tmp_path, "log", "import", "-", stdin=texts[name])
            ok(tmp_path, "log", "backup")

        assert holding(home, "wombatprompt") + holding(home, "quetzalfile") == []
        assert holding(home, "axolotlsignal")
        assert ok(tmp_path, "log", "verify")["ok"]


def test_a_late_version_of_a_deleted_document_is_erased_too(repository, tmp_path, home):
    shop = lived_in(repository)
    first = exported(tmp_path)
    with other_home(tmp_path / "other"):
        ok(tmp_path, "log", "import", "-", stdin=first)
        shop.write("--- note.md\n# Refund rules\nNow it needs ocelotedit.\n--- .gitignore\nnote.md\n")
        ok(shop.root, "document", "add", "note.md", "--replace")
        theirs = exported(tmp_path)
    ok(shop.root, "document", "delete", "note.md", "--force")

    ok(tmp_path, "log", "import", "-", stdin=theirs)

    assert holding(home, "ocelotedit") == []
    assert ok(shop.root, "document", "list")["documents"] == []


def test_another_homes_gc_takes_no_file_from_this_one(repository, tmp_path, home):
    shop = repository(SHOP)
    ok(shop.root, "scan")
    with other_home(tmp_path / "other"):
        ok(shop.root, "scan")
        (shop.root / "src/shop/orders.py").unlink()
        ok(shop.root, "scan")
        assert ok(shop.root, "log", "gc", "--keep", "0")["erased"]
        theirs = exported(tmp_path)

    ok(tmp_path, "log", "import", "-", stdin=theirs)

    assert "log.db" in holding(home, "left the depot")
    assert ok(tmp_path, "log", "verify")["ok"]


def resealed(text, old, new):
    """The export's first event alone, changed and hashed anew."""
    record = json.loads(text.splitlines()[1])
    body = json.dumps(record["envelope"], separators=(",", ":")).replace(old, new)
    topic = record["topic"].replace(old, new)
    digest = chain.hash_of(chain.relink(EventRow(1, topic, b"0" * 64 + body.encode()), 1, ""))
    event = f'{{"type":"event","position":1,"topic":"{topic}","hash":"{digest}","envelope":{body}}}'
    return "\n".join([text.splitlines()[0], event, '{"type":"end","events":1}'])


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text.rsplit("\n", 2)[0], "cut short"),
        (lambda text: text.replace('"main"', '"maim"'), "does not match its hash"),
        (lambda text: text.replace('"data":"KLUv', '"data":"KLUw', 1), "line"),
        (lambda text: text.replace('"format":1', '"format":2'), "Upgrade Lodemap"),
        (lambda text: resealed(text, "@1", "@9"), "Upgrade Lodemap"),
        (lambda text: resealed(text, '"project":"', '"project":"../'), "not an id"),
        (lambda text: "", "is empty"),
        (lambda text: "hello\n", "line 1"),
    ],
)
def test_a_bad_or_newer_export_leaves_the_log_as_it_was(repository, tmp_path, spoil, said):
    ok(repository(SHOP).root, "scan")
    text = spoil(exported(tmp_path))
    with other_home(tmp_path / "other") as home:
        ok(tmp_path, "log", "verify")
        before = (home / "log.db").read_bytes()

        done = lodemap(tmp_path, "log", "import", "-", stdin=text)

        assert (done.status > 0, said in done.stderr) == (True, True), done.stderr
        assert (home / "log.db").read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_as_windows_saves_it_is_read(repository, tmp_path, encoding):
    ok(repository(SHOP, "商店").root, "scan")
    text = exported(tmp_path)
    (tmp_path / "saved.jsonl").write_bytes((text + "\n\n").replace("\n", "\r\n").encode(encoding))
    with other_home(tmp_path / "other"):
        ok(tmp_path, "log", "import", "saved.jsonl")
        assert exported(tmp_path) == text


@pytest.mark.parametrize("change", ["PRAGMA user_version = 99", NEWER_EVENT])
@pytest.mark.parametrize("crashed", [False, True])
def test_a_log_from_a_newer_version_is_refused_untouched(tmp_path, home, change, crashed):
    EventLog.open(tmp_path / "log.db").close()
    home.mkdir()
    with closing(sqlite3.connect(tmp_path / "log.db", isolation_level=None)) as db:
        db.executescript(change)
        if not crashed:
            db.close()
        before = {f.name: f.read_bytes() for f in tmp_path.glob("log.db*") if not f.name.endswith("shm")}
    for name, data in before.items():
        (home / name).write_bytes(data)

    for command in ("gc", "recover"):
        done = lodemap_process(tmp_path, "log", command)
        assert (done.status, "Upgrade Lodemap" in done.stderr) == (1, True)
    assert {name: (home / name).read_bytes() for name in before} == before


def test_a_noted_head_catches_a_tail_that_was_cut_off(tmp_path, home):
    with EventLog.open(home / "log.db") as log:
        add_tasks(log, 5)
    head = lodemap(tmp_path, "log", "verify").stdout.split()[-1]
    assert ok(tmp_path, "log", "verify", "--head", head)["ok"]
    with unguarded(home / "log.db") as db:
        db.execute("DELETE FROM events WHERE originator_version = 5")
        db.execute("DELETE FROM event_index WHERE position = 5")

    cut = lodemap(tmp_path, "log", "verify", "--head", head)
    with EventLog.open(home / "log.db") as log:
        add_tasks(log, 2)
    regrown = lodemap(tmp_path, "log", "verify", "--head", head)

    assert (cut.status, "cut off" in cut.stdout, regrown.status) == (1, True, 1)
    assert lodemap(tmp_path, "log", "verify", "--head", "5").status == 2


def test_a_backup_during_writes_is_a_sound_start_of_the_log(tmp_path, home):
    with EventLog.open(home / "log.db") as log:
        add_tasks(log, 1)
        writer = threading.Thread(target=add_tasks, args=(log, 300, 3000))
        writer.start()
        for number in range(4):
            ok(tmp_path, "log", "backup", f"{number}.db")
        writer.join()

    for number in range(4):
        copied = ids(tmp_path / f"{number}.db")
        assert copied == ids(home / "log.db")[: max(1, len(copied))]
    assert lodemap(tmp_path, "log", "backup", "0.db").status == 2
    assert lodemap(tmp_path, "log", "backup", home / "log.db", "--force").status == 2


def test_backups_are_taken_unasked_and_rotate(tmp_path, home):
    backups = Backups(home)
    (home / "backups" / "claude").mkdir(parents=True)
    (home / "config.toml").write_text("[log]\nbackups = 2\n")
    for aged in (True, True, False, False):
        with EventLog.open(home / "log.db") as log:
            add_tasks(log, 1)
        assert lodemap_process(tmp_path, "project", "list").status == 0
        if aged:
            os.utime(backups.files()[0], (0, 0))

    assert [file.name.split("-")[1] for file in backups.files()] == ["3.jsonl.zst", "2.jsonl.zst"]
    assert (home / "backups" / "claude").is_dir()


def test_a_backup_is_due_once_its_hours_have_passed_and_the_log_has_grown(home):
    def is_due(hours):
        with later(hours=hours):
            return Backups(home).is_due(log, 24)

    with EventLog.open(home / "log.db") as log:
        add_tasks(log, 1)
        Backups(home).take(log, 1, files=False)
        assert not is_due(25)
        add_tasks(log, 1)

        # A clock that was set back must not put backups off.
        assert [is_due(23), is_due(25), is_due(-1)] == [False, True, True]


def test_the_resident_backs_up_when_it_is_idle(repository, home, resident, monkeypatch):
    monkeypatch.setenv("LODEMAP_IDLE_SECONDS", "6")
    assert lodemap_process(repository(SHOP).root, "scan").status == 0

    deadline = time.monotonic() + 30
    while not Backups(home).files() and time.monotonic() < deadline:
        time.sleep(0.1)

    assert len(Backups(home).files()) == 1


@pytest.mark.parametrize("damage", ["header", "deleted", "emptied"])
def test_recovery_brings_back_the_log_its_backup_and_the_spool(repository, home, damage):
    shop = lived_in(repository)
    ok(shop.root, "log", "backup")
    projects, file = ok(shop.root, "project", "list"), home / "log.db"
    Agent(shop.root).tool("Edit", "src/shop/money.py")
    damaged = b"\xff" * 4096 + file.read_bytes()[4096:] if damage == "header" else b""
    file.unlink() if damage == "deleted" else file.write_bytes(damaged)
    assert "lodemap log recover" in lodemap_process(shop.root, "status").stderr

    done = lodemap_process(shop.root, "log", "recover", "--json")

    assert (done.status, done.json["missing"], done.json["spooled"]) == (0, [], 1)
    assert damage == "deleted" or Path(done.json["original"], "log.db").read_bytes() == damaged
    assert ok(shop.root, "project", "list") == projects
    assert "src/shop/money.py" in ok(shop.root, "history")["tasks"][0]["files"]
    assert ok(shop.root, "context", "parcel left the depot")["files"][0]["path"] == "src/shop/orders.py"
    assert ok(shop.root, "replay", "--verify", "--strict")["ok"]
    assert ok(shop.root, "log", "verify")["ok"]


def test_recovery_leaves_a_sound_log_alone(home):
    with EventLog.open(home / "log.db") as log:
        add_tasks(log, 3)
    before = (home / "log.db").read_bytes()

    assert not recover_log(home, [], Silent()).recovered
    assert ((home / "log.db").read_bytes(), list(home.glob("damaged/*"))) == (before, [])


def test_recovery_reads_what_only_the_write_ahead_file_holds(tmp_path, home):
    home.mkdir()
    with EventLog.open(tmp_path / "log.db") as log:
        add_tasks(log, 20, 6000)
        shutil.copy(tmp_path / "log.db-wal", home)
    (home / "log.db").write_bytes(b"")

    assert recover_log(home, [], Silent()).ok
    assert ids(home / "log.db") == ids(tmp_path / "log.db")


def test_recovery_does_not_take_forgotten_text_from_an_old_backup(repository, tmp_path, home):
    shop = lived_in(repository)
    ok(tmp_path, "log", "backup", "old.db")
    ok(
        shop.root,
        "forget",
        "--task",
        ok(shop.root, "history")["tasks"][0]["id"],
        "--path",
        "private",
        "--yes",
    )
    (home / "log.db").unlink()

    assert recover_log(home, [tmp_path / "old.db"], Silent()).ok
    assert holding(home, "wombatprompt") + holding(home, "quetzalfile") == []


@pytest.mark.parametrize("seed", range(24))
def test_recovery_names_exactly_the_events_and_texts_that_are_gone(home, seed):
    chance, file = random.Random(seed), home / "log.db"
    with EventLog.open(file) as log:
        add_tasks(log, 30)
        Backups(home).take(log, 1, files=False)
        add_tasks(log, 90, chance.choice([10, 6000]))
        before = [each.envelope for each in log.read()]
    data = bytearray(file.read_bytes())
    for _ in range(len(data) // 25_000):
        size = chance.choice([1, 64, 4096])
        at = chance.randrange(len(data) - size)
        data[at : at + size] = chance.randbytes(size)
    file.write_bytes(data[: len(data) * 3 // 4] if seed % 4 == 0 else data)

    report = recover_log(home, [], Silent())

    missing = {at for gap in report.missing for at in range(gap.first, gap.last + 1)}
    kept = [at for at in range(1, report.last_seen + 1) if at not in missing]
    with EventLog.open(file) as log:
        assert (log.verify().ok, log.origin) == (True, before[0].origin)
        after = list(log.read(names=[TaskStarted.NAME]))
        lost = [each.position for each in after if log.payload(each.event.prompt) is None]
    assert kept[:30] == list(range(1, 31))
    for at, recorded in zip(kept, after, strict=True):
        assert recorded.envelope == before[at - 1] or at in report.unchecked
    assert lost == [each.position for each in report.lost_texts]
    assert report.last_seen == len(before) or not report.end_known


def test_a_backup_that_turns_up_later_fills_what_recovery_could_not(tmp_path, home):
    with EventLog.open(home / "log.db") as log:
        add_tasks(log, 10)
        texts = {each.envelope.id: log.payload(each.event.prompt) for each in log.read()}
        damaged = next(log.read(after=7)).event.prompt
    ok(tmp_path, "log", "backup", "drawer.db")
    with unguarded(home / "log.db") as db:
        db.execute("DELETE FROM events WHERE originator_version IN (3, 4, 5)")
        db.execute("UPDATE payloads SET data = x'00' WHERE digest = ?", (damaged,))
    first = lodemap_process(tmp_path, "log", "recover")

    second = recover_log(home, [tmp_path / "drawer.db"], Silent())

    assert first.status == 1
    assert "Missing: events 3 to 5 of the old log (3 task.started)." in first.stdout
    assert (second.ok, second.sources[str(tmp_path / "drawer.db")]) == (True, 3)
    with EventLog.open(home / "log.db") as log:
        found = log.read(names=[TaskStarted.NAME])
        assert {each.envelope.id: log.payload(each.event.prompt) for each in found} == texts


def test_an_imported_erasure_reaches_the_same_text_in_another_project(repository, tmp_path, home):
    copy = "--- plan.py\ndef launch_quetzalfile(): ...\n"
    ok(repository(copy + "--- till.txt\n", "till").root, "context", "quetzalfile")
    with other_home(tmp_path / "other"):
        ok(repository(SHOP + copy).root, "forget", "--path", "plan.py", "--yes")
        theirs = exported(tmp_path)

    ok(tmp_path, "log", "import", "-", stdin=theirs)

    assert holding(home, "quetzalfile") == []
