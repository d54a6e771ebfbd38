"""What is PostgreSQL's own. The rest of the log's tests run on it through the `store` fixture."""

import msgspec
import psycopg
import pytest

from lodemap.cli.home import home_folder
from lodemap.domain.catalog import EVENTS
from lodemap.domain.errors import LodemapError, LogDamaged, LogTooNew, LogUnavailable
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.projects import ProjectRegistered, ProjectRemoved
from lodemap.domain.scans import FileDelta, FilesScanned
from lodemap.ingest.log import Payload, opening
from lodemap.ingest.log.opening import open_log
from tests.commands import lodemap
from tests.postgres import Cluster, execute
from tests.shop import SHOP

TEXT = Payload.salted(b"print('hello')\n" * 20)
DELTA = Payload.of(
    msgspec.msgpack.encode(FileDelta((FileEntry("a.py", "1", 1, Role.SOURCE, text=TEXT.digest),)))
)


@pytest.fixture
def log(home, database):
    with open_log(home) as opened:
        opened.record("p", [ProjectRegistered("one"), ProjectRegistered("two")])
        opened.record("p", [FilesScanned("c", DELTA.digest)], [DELTA, TEXT])
        opened.record("p", [ProjectRegistered("four"), ProjectRegistered("five")])
        yield opened


def tamper(database, statement):
    def triggers(verb):
        return "".join(
            f"ALTER TABLE {table} {verb} TRIGGER USER;" for table in ("events", "event_index", "payloads")
        )

    execute(database, f"SET search_path = lodemap; {triggers('DISABLE')} {statement}; {triggers('ENABLE')}")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE lodemap.events SET topic = 'x'",
        "INSERT INTO lodemap.events VALUES (1, 'x', '')"
        " ON CONFLICT (originator_version) DO UPDATE SET topic = 'x'",
        *(
            f"{verb} lodemap.{table}"
            for verb in ("DELETE FROM", "TRUNCATE")
            for table in ("events", "event_index", "payloads")
        ),
    ],
)
def test_the_database_refuses_to_rewrite_history(log, database, statement):
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        execute(database, statement)


@pytest.mark.parametrize(
    ("change", "kind", "position"),
    [
        ("UPDATE events SET state = replace(encode(state, 'escape'), 'two', 'owt')::bytea", "changed", 2),
        ("UPDATE events SET topic = 'project.removed@1' WHERE originator_version = 4", "changed", 4),
        ("DELETE FROM events WHERE originator_version IN (3, 4)", "missing", 3),
        ("DELETE FROM events WHERE originator_version = 5", "missing", 5),
        (
            "UPDATE events SET originator_version = -originator_version WHERE originator_version IN (2, 4);"
            "UPDATE events SET originator_version = 6 + originator_version WHERE originator_version < 0",
            "reordered",
            2,
        ),
        ("UPDATE event_index SET project = 'q' WHERE position = 4", "index", 4),
        (f"DELETE FROM payloads WHERE digest = '{TEXT.digest}'", "payload_missing", 3),
        (
            f"UPDATE payloads SET data = substr(data, 1, 20) WHERE digest = '{TEXT.digest}'",
            "payload_damaged",
            3,
        ),
    ],
)
def test_the_first_fault_is_named(log, database, change, kind, position):
    assert log.verify().ok
    tamper(database, change)
    found = log.verify()
    assert (found.ok, found.problems[0].kind, found.problems[0].position) == (False, kind, position)


def test_a_disabled_trigger_is_reported(log, database):
    execute(database, "ALTER TABLE lodemap.events DISABLE TRIGGER USER")
    assert "events_refuse_change" in log.verify().problems[0].message


def test_erased_text_is_in_no_row_and_stays_erased_while_the_chain_verifies(log, database):
    log.erase("p", [TEXT.digest], "asked to")
    log.record("p", [FilesScanned("c", DELTA.digest)], [DELTA, TEXT])
    log.store.compact()

    assert execute(database, f"SELECT salt, data FROM lodemap.payloads WHERE digest = '{TEXT.digest}'") == [
        (None, None)
    ]
    assert log.payload(TEXT.digest) is None
    assert (log.verify().ok, log.verify().erased) == (True, 1)


def test_a_later_release_s_log_and_a_foreign_schema_are_refused(log, home, database, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(LogTooNew, match=r"files\.scanned"):
        patch.delitem(EVENTS, FilesScanned.NAME)
        open_log(home)
    execute(database, "UPDATE lodemap.settings SET value = '3'")
    with pytest.raises(LogTooNew, match="format 3"):
        open_log(home)
    execute(database, "DROP TABLE lodemap.settings")
    with pytest.raises(LogDamaged, match="not a Lodemap log"):
        open_log(home)


def test_what_was_appended_survives_a_crash_and_the_log_reconnects(home, cluster, monkeypatch):
    with Cluster() as own:
        monkeypatch.setenv("LODEMAP_DATABASE_URL", own.new_database())
        with open_log(home) as log:
            log.record("p", [ProjectRemoved()])
            own.stop()
            with pytest.raises(LogUnavailable, match="cannot be used"):
                log.record("p", [ProjectRemoved()])
            own.start()
            log.record("p", [ProjectRemoved()])
            own.stop()
            own.start()
            assert (log.verify().ok, log.head().position) == (True, 2)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://u:s3cret@/db",
        "postgresql://u:p@s3cret@/db",
        "postgresql://u:s3cret@/db?host={folder}",
        "s3cret",
    ],
)
def test_a_bad_address_is_explained_without_its_password_and_ties_the_home_to_nothing(
    home, tmp_path, monkeypatch, url
):
    monkeypatch.setenv("LODEMAP_DATABASE_URL", url.format(folder=tmp_path))
    with pytest.raises(LodemapError) as caught:
        open_log(home)

    said = f"{caught.value.message} {caught.value.hint}"
    assert "LODEMAP_DATABASE_URL" in said and "s3cret" not in said
    assert not (home / "origin").exists()


def test_a_missing_driver_names_its_extra(home, tmp_path, monkeypatch):
    monkeypatch.setenv("LODEMAP_DATABASE_URL", f"postgresql:///db?host={tmp_path}")
    monkeypatch.setattr(opening, "find_spec", lambda _: None)
    with pytest.raises(LodemapError) as caught:
        open_log(home)
    assert "lodemap[postgres]" in caught.value.hint


def test_a_home_never_mixes_its_own_log_with_a_shared_one(log, home, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("LODEMAP_DATABASE_URL")
        with pytest.raises(LodemapError, match="keeps its log in PostgreSQL"):
            open_log(home)
        open_log(tmp_path / "own").close()
    monkeypatch.setenv("LODEMAP_HOME", str(tmp_path / "own"))
    assert home_folder() == str(tmp_path / "own" / "server")


def test_commands_work_on_it_and_another_home_answers_from_the_scan(
    database, repository, home, tmp_path, monkeypatch
):
    shop = repository(SHOP)
    here = lodemap(shop.root, "context", "sessions expire too early", "--json").json
    assert lodemap(shop.root, "replay", "--verify", "--json").json["ok"]
    assert not (home / "log.db").exists()

    monkeypatch.setenv("LODEMAP_HOME", str(tmp_path / "other"))
    assert lodemap(tmp_path, "context", "sessions expire too early", "--project=shop", "--json").json == here
    assert "shop (no folder here)" in lodemap(tmp_path, "status", "--project=shop").stdout
    checks = {each["name"]: each["state"] for each in lodemap(tmp_path, "doctor", "--json").json["checks"]}
    assert (checks["log"], checks["projects"]) == ("ok", "ok")
