"""Backing up a log in PostgreSQL, and bringing it back."""

import threading
from itertools import count

import pytest

from lodemap.domain.projects import ProjectRegistered
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.backups import Backups
from lodemap.ingest.log.opening import open_log
from tests import servers
from tests.commands import lodemap, lodemap_process
from tests.homes import holding, lived_in, ok
from tests.postgres import execute
from tests.residents import until
from tests.servers import Server

UNGUARDED = (
    "ALTER TABLE lodemap.events DISABLE TRIGGER USER; ALTER TABLE lodemap.payloads DISABLE TRIGGER USER;"
)


def recovered(folder, *options):
    done = lodemap_process(folder, "log", "recover", *options, "--json")
    assert done.status == 0, done
    return done.json


def exported(folder):
    done = lodemap(folder, "log", "export")
    assert done.status == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("target", ["postgres", "sqlite"])
def test_a_backup_restores_the_very_log_on_another_machine(
    database, cluster, repository, tmp_path, monkeypatch, target
):
    shop = lived_in(repository)
    secret = ok(shop.root, "token", "create", "ada", "--role=reader", "--all-projects")["secret"]
    ok(shop.root, "forget", "--path", "private", "--yes")
    backup, before = ok(tmp_path, "log", "backup", "team.db"), exported(tmp_path)
    monkeypatch.setenv("LODEMAP_HOME", str(other := tmp_path / "other"))
    monkeypatch.setenv("LODEMAP_DATABASE_URL", url := cluster.new_database() if target == "postgres" else "")

    report = recovered(tmp_path, "--from", "team.db")

    assert (report["head"], report["missing"]) == (backup["head"], [])
    assert exported(tmp_path) == before and ok(tmp_path, "log", "verify")["ok"]
    with Server(other, tmp_path, database=url) as server:
        assert "axolotlsignal" in server.client(secret, "shop").get("/signals").text


def test_a_backup_during_writes_is_a_sound_start_of_the_log(database, home, tmp_path):
    done = threading.Event()
    with open_log(home) as log:

        def write():
            for number in count():
                log.record(f"p{number}", [ProjectRegistered(f"p{number}")])
                if done.is_set():
                    return

        (writer := threading.Thread(target=write)).start()
        try:
            assert until(lambda: log.head().position > 100)
            ok(tmp_path, "log", "backup", "team.db")
        finally:
            done.set()
            writer.join()
        with EventLog.open(tmp_path / "team.db") as copy:
            assert 100 < copy.head().position < log.head().position
            assert copy.verify().ok and log.hash_at(copy.head().position) == copy.head().hash


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM lodemap.events WHERE originator_version = 1",
        "UPDATE lodemap.payloads SET data = 'x' WHERE salt <> ''",
        "DROP TABLE lodemap.settings, lodemap.events",
        "DROP SCHEMA lodemap CASCADE",
    ],
)
def test_recovery_mends_the_database_from_its_rotating_backup(database, repository, home, tmp_path, damage):
    shop = lived_in(repository)
    (home / "config.toml").write_text("[log]\nbackup_files = true\n")
    ok(shop.root, "log", "backup")
    before = exported(tmp_path)
    execute(database, UNGUARDED + damage)
    assert (
        lodemap_process(tmp_path, "log", "backup", "team.db").status and not (tmp_path / "team.db").exists()
    )

    assert recovered(tmp_path)["recovered"]

    assert exported(tmp_path) == before and len(Backups(home).files()) == 1
    ok(shop.root, "secrete", "src/shop/money.py", "Written afterwards", "--type", "TODO")
    assert not recovered(tmp_path)["recovered"]


def test_a_page_that_the_disk_spoilt_costs_only_its_own_rows(database, cluster, home, tmp_path):
    with open_log(home) as log:
        log.record("p", [ProjectRegistered(f"p{number}") for number in range(300)])
    on_page = "SELECT min(originator_version), max(originator_version) FROM lodemap.events"
    [(first, last)] = execute(database, f"{on_page} WHERE ctid >= '(2,0)' AND ctid < '(3,0)'")
    [(path,)] = execute(database, "SELECT pg_relation_filepath('lodemap.events')")
    cluster.execute("CHECKPOINT")
    cluster.stop()
    with (cluster.folder / "data" / path).open("r+b") as table:
        table.seek(2 * 8192)
        table.write(b"\xff" * 100)
    cluster.start()

    done = lodemap_process(tmp_path, "log", "recover", "--json")

    lost = {"first": first, "last": last, "names": {"project.registered": last - first + 1}}
    assert (done.status, done.json["missing"]) == (1, [lost])
    assert ok(tmp_path, "log", "verify")["events"] == 300 - (last - first + 1)


def test_another_logs_backup_and_a_foreign_schema_are_refused(database, cluster, tmp_path, monkeypatch):
    ok(tmp_path, "token", "create", "ada", "--role=reader", "--all-projects")
    ok(tmp_path, "log", "backup", "team.db")
    monkeypatch.setenv("LODEMAP_DATABASE_URL", cluster.new_database())
    ok(tmp_path, "token", "create", "bo", "--role=reader", "--all-projects")
    before = exported(tmp_path)

    assert "another log" in lodemap_process(tmp_path, "log", "recover", "--from", "team.db").stderr
    assert exported(tmp_path) == before

    monkeypatch.setenv("LODEMAP_DATABASE_URL", foreign := cluster.new_database())
    execute(foreign, "CREATE SCHEMA lodemap; CREATE TABLE lodemap.events AS SELECT 7 AS theirs")
    assert "not a Lodemap log" in lodemap_process(tmp_path, "log", "recover", "--from", "team.db").stderr
    assert execute(foreign, "SELECT * FROM lodemap.events") == [(7,)]


def test_what_another_home_forgets_leaves_this_homes_backups(database, repository, home, tmp_path):
    shop = lived_in(repository)
    assert Backups(home).files() == []
    ok(shop.root, "log", "backup")
    assert holding(home / "backups", "narwhalnote")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LODEMAP_HOME", str(tmp_path / "other"))
        ok(tmp_path, "forget", "--project", "shop", "--document", "note.md", "--yes")
    lodemap_process(tmp_path, "project", "list")

    assert not holding(home / "backups", "narwhalnote") and holding(home / "backups", "axolotlsignal")


@pytest.mark.parametrize("later", [[], ["Lost with the database"]])
def test_a_running_server_goes_on_from_the_restored_log(database, tmp_path, later):
    def mark(message):
        return shop.post("/signals", json={"target": "a.py", "message": message, "type": "TODO"})

    with Server(tmp_path / "server", tmp_path, database=database) as server:
        token = server.new_token("ada", "--role=admin", "--all-projects")
        servers.ok(server.client(token).post("/projects", json={"name": "shop"}))
        shop = server.client(token, "shop")
        servers.ok(mark("Backed up"))
        ok(tmp_path, "log", "backup", "team.db")
        for message in later:
            servers.ok(mark(message))
        execute(database, "DROP SCHEMA lodemap CASCADE")

        recovered(tmp_path, "--from", "team.db")

        assert until(lambda: shop.get("/signals").status_code == 200)
        servers.ok(mark("Written afterwards"))
        signals = servers.ok(shop.get("/signals"))["signals"]
        assert sorted(each["message"] for each in signals) == ["Backed up", "Written afterwards"]
