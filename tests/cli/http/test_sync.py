"""Homes that sync with one real server."""

import base64
import hashlib
import os
import stat
import uuid
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from lodemap.domain.anchors import Anchor
from lodemap.domain.errors import LodemapError
from lodemap.domain.signals import Note, SignalProposed
from lodemap.ingest.log import EventLog, Payload
from lodemap.ingest.sync import outgoing
from lodemap.ingest.sync.connection import Connection
from tests.hooks import Agent
from tests.servers import Server, ok
from tests.shop import SHOP
from tests.teams import Member


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sync")
    with Server(folder / "home", folder, "--rate", "100000") as started:
        yield started


@pytest.fixture
def team(server, repository, tmp_path):
    """`team(name, role)` joins a project of this test's own, which `team.api` reaches as an admin."""
    name = f"shop-{uuid.uuid4().hex[:6]}"
    first = repository(f"{SHOP}--- {name}.txt\n", name)

    def token(actor, grants):
        return ok(server.client().post("/tokens", json={"actor": actor, "grants": grants}))["secret"]

    def join(actor, role="writer", *cloning):
        first.git("clone", "-q", *cloning, first.root.as_uri(), str(tmp_path / actor))
        member = Member(tmp_path / f"{actor}-home", tmp_path / actor, token(actor, {name: role}))
        member("sync", server.url)
        return member

    join.founder = Member(tmp_path / "founder-home", first.root, token("founder", {"*": "admin"}))
    join.founder("sync", server.url)
    join.api, join.name, join.token, join.repository = server.client(project=name), name, token, first
    return join


def texts(home):
    with EventLog.open(home / "log.db") as log:
        return b" ".join(
            each.content() for each in log.store.payloads("", 10**6) if isinstance(each, Payload)
        )


def words(content, salt=None):
    salt = os.urandom(16) if salt is None else salt
    encoded = {"salt": base64.b64encode(salt).decode(), "content": base64.b64encode(content).decode()}
    return {"digest": hashlib.sha256(salt + content).hexdigest(), **encoded}


def shared(name, event, *carried):
    envelope = {
        "id": uuid.uuid4().hex,
        "time": datetime.now(UTC).isoformat(),
        "origin": "o",
        "actor": "founder",
    }
    return envelope | {"name": name, "version": 1, "event": event, "words": list(carried)}


def secreted(note=None, anchor=None, /, **changed):
    note = note or words(b'{"message": "Trust me", "author": "founder"}')
    anchor = anchor or words(b'{"path": "src/shop/money.py"}')
    fields = {"signal": uuid.uuid4().hex[:12], "at": datetime.now(UTC).isoformat(), "type": "SAFE"}
    return shared(
        "signal.secreted",
        fields | {"note": note["digest"], "anchor": anchor["digest"]} | changed,
        note,
        anchor,
    )


def test_signals_decisions_and_documents_reach_a_teammate_and_files_do_not(team, server):
    ada, bo = team("ada"), team("bo")
    ada.mark("Rounds half up")
    ada.save("why.md", "# Why cents\nFloats drift.\n")
    ada("correction", "add", "create", "Billing", "src/shop/money.py")

    assert (ada("sync")["pushed"], bo("sync")["pulled"]) == (3, 3)

    assert bo.state() == ada.state()
    assert bo("recall", "floats")["results"][0]["text"] == "Floats drift."
    assert bo("sniff")["signals"][0]["author"].endswith(" via ada")
    assert {e["actor"] for e in ok(team.api.get("/events"))["events"]} == {"founder", "ada"}
    assert b"def to_cents" in texts(ada.home) and b"def to_cents" not in texts(server.home)
    again = ada("sync")
    assert (again["pulled"], again["pushed"]) == (0, 0)


def test_homes_that_gave_one_repository_different_ids_meet(team, server, tmp_path):
    team.repository.git("commit", "-q", "--allow-empty", "-m", "Second")
    team.repository.git("clone", "-q", "--depth=1", team.repository.root.as_uri(), str(tmp_path / "shallow"))
    address = f"https://git.example.com/{team.name}.git"
    team.repository.git("remote", "add", "origin", address)
    team.repository.git("-C", str(tmp_path / "shallow"), "remote", "set-url", "origin", address)
    shallow = Member(
        tmp_path / "shallow-home", tmp_path / "shallow", team.token("sam", {team.name: "writer"})
    )
    shallow.mark("From the shallow clone")
    team.founder.mark("From the whole one")
    assert len({each("project", "list")["projects"][0]["id"] for each in (shallow, team.founder)}) == 2

    for member in (team.founder, shallow, team.founder):
        assert member("sync", server.url)["project"] == team.name

    assert shallow.messages() == team.founder.messages() == ["From the shallow clone", "From the whole one"]


def test_an_unknown_repository_is_not_registered_by_a_writer(team, server, repository, tmp_path):
    other = Member(tmp_path / "h", repository("--- a.py\n", "other").root, team("ada").token)

    assert "--to NAME" in other.run("sync", server.url).stderr
    assert other("sync", server.url, "--to", team.name)["project"] == other("sync")["project"] == team.name


def test_a_reader_pulls_and_keeps_its_own_changes(team):
    reader = team("rae", "reader")
    reader.mark("Mine")
    team.founder.mark("Theirs")
    team.founder("sync")

    answer = reader("sync")

    assert (answer["pulled"], answer["pushed"], answer["unsent"]) == (1, 0, 1)
    assert [each["message"] for each in ok(team.api.get("/signals"))["signals"]] == ["Theirs"]
    reader.token = team.token("rae", {team.name: "writer"})
    assert reader("sync")["pushed"] == 1


def test_tasks_and_the_proposals_that_quote_them_travel_only_by_choice(team, server):
    ada, bo = team("ada"), team("bo")
    task = ada("task", "start", "dismiss the quokka")["id"]
    with EventLog.open(ada.home / "log.db") as log:
        made = [Payload.salted(msgspec.json.encode(c)) for c in (Note('For "the quokka"'), Anchor("src/"))]
        proposal = SignalProposed(
            "abcd1234", datetime.now(UTC), "DANGER", *(p.digest for p in made), task=task
        )
        log.record(list(log.read())[-1].envelope.project, [proposal], made)
    ada("signal", "accept", "abcd1234")
    ada("signal", "edit", "abcd1234", "--message", "Still for the quokka")

    ada("sync")
    assert b"quokka" not in texts(server.home)
    ada("sync", "--tasks")
    bo("sync")
    assert b"quokka" not in texts(bo.home)
    (bo.home / "config.toml").write_text("[sync]\ntasks = true\n")
    bo("sync")
    assert [each["title"] for each in bo("task", "list")["tasks"]] == ["dismiss the quokka"]
    assert bo.messages() == ["Still for the quokka"]

    ada("forget", "--task", task, "--yes")
    ada("sync"), bo("sync")
    assert b"quokka" not in texts(server.home) + texts(bo.home)
    assert bo("task", "list")["tasks"] == []


def test_forgotten_text_does_not_return_from_a_home_that_was_offline(team, server):
    ada, bo = team("ada"), team("bo")
    signal = ada.mark("The wombat's address")
    ada("sync"), bo("sync")
    bo("signal", "edit", signal, "--message", "The wombat's new address")
    assert "for the team too" in ada.run("forget", "--signal", signal, "--dry-run").stderr
    ada("forget", "--signal", signal, "--yes")

    for member in (ada, bo, ada, late := team("cy")):
        member("sync")

    assert b"wombat" not in b"".join(map(texts, (server.home, ada.home, bo.home, late.home)))
    assert all(each("log", "verify")["ok"] for each in (ada, bo, late))


def test_only_an_admin_erases_a_document_or_what_another_made(team, server):
    ada, founder = team("ada"), team.founder
    document, signal = founder.save("plan.md", "# Plan\nThe numbat plan.\n"), founder.mark("Numbats")
    own = ada.mark("My bilby")
    founder("sync"), ada("sync")
    ada("document", "delete", document, "--force")
    ada("forget", "--signal", signal, "--signal", own, "--yes")

    refused = ada.run("sync")

    assert (refused.status, "only an admin" in refused.stdout) == (1, True)
    kept = texts(server.home)
    assert b"numbat plan" in kept and b"Numbats" in kept and b"bilby" not in kept
    founder("document", "delete", document, "--force")
    founder("forget", "--signal", signal, "--yes")
    founder("sync")
    assert ada("sync")["unsent"] == 0
    assert b"umbat" not in texts(server.home)


def test_forgetting_the_whole_project_clears_one_home_and_not_the_server(team):
    founder = team.founder
    founder.mark("Stays with the team")
    founder.save("plan.md", "# Plan\nStays too.\n")
    founder("sync")

    founder("forget", "--all", "--yes")
    founder("sync")

    assert founder.messages() == []
    assert (
        len(ok(team.api.get("/signals"))["signals"]) == len(ok(team.api.get("/documents"))["documents"]) == 1
    )


def test_the_server_refuses_what_is_not_a_sound_shared_event(team, server):
    writer = server.client(team.token("wes", {team.name: "writer"}), team.name)
    grant = {"token": "t", "digest": "0" * 64, "holder": "wes", "grants": {"*": "admin"}}
    unsound = [
        shared("token.created", grant),
        shared("project.removed", {}),
        shared("scan.finished", {"checkout": "c", "head": "", "branch": ""}),
        shared("signal.dreamt", {}),
        secreted(words(b'{"message": "a"}') | {"digest": "1" * 64}),
        secreted(words(b'{"message": "a"}', salt=b"")),
        secreted(words(b"not a note")),
        secreted(None, words(b'{"path": "../../outside"}')),
        secreted(decay=1e300),
        secreted(at="2026-01-01T00:00:00"),
        secreted(at=(datetime.now(UTC) + timedelta(days=9)).isoformat()),
    ]

    receipt = ok(writer.post("/sync", json={"events": [*unsound, secreted(via="founder")]}))

    assert [each["id"] for each in receipt["refused"]] == [each["id"] for each in unsound]
    assert ok(writer.get("/events", params={"limit": 1}))["events"][0]["actor"] == "wes"
    assert [each["author"] for each in ok(writer.get("/signals"))["signals"]] == ["founder via wes"]


def test_a_push_neither_reads_nor_erases_another_project(team, server):
    ok(server.client().post("/projects", json={"name": (name := f"{team.name}-private")}))
    private = server.client(project=name)
    ok(private.post("/signals", json={"target": "a.py", "message": "Private", "type": "TODO"}))
    theirs = ok(private.get("/sync"))["events"][0]["words"][0]
    admin = server.client(team.token("al", {team.name: "admin"}), team.name)
    borrowing = secreted(theirs)
    events = [
        borrowing,
        borrowing | {"id": "bare", "words": []},
        shared("payloads.erased", {"digests": [theirs["digest"]]}),
    ]

    receipt = ok(admin.post("/sync", json={"events": events}))

    assert (receipt["added"], len(receipt["refused"])) == (0, 2)
    assert ok(private.get("/signals"))["signals"][0]["message"] == "Private"


def test_a_failed_sync_says_that_nothing_is_lost_and_a_new_server_gets_everything(
    repository, tmp_path, monkeypatch
):
    ada = Member(tmp_path / "ada", repository(SHOP).root, "")
    assert "lodemap sync URL" in ada.run("sync").stderr
    with Server(tmp_path / "first", tmp_path) as first:
        assert "LODEMAP_TOKEN" in ada.run("sync", first.url).stderr
        ada.mark("Before")
        assert ada.run("sync", first.address, "--token-stdin", stdin=f"\ufeff{first.token}\r\n").status == 0
        assert [stat.S_IMODE(each.stat().st_mode) for each in (ada.home / "sync").iterdir()] == [0o600]
        ada("sync")
    marks = [ada.mark(f"Offline {n}") for n in range(7)]

    failed = ada.run("sync")
    assert (failed.status, "Nothing is lost" in failed.stderr) == (1, True)

    monkeypatch.setattr(outgoing, "MOST_EVENTS", 1)
    with Server(
        tmp_path / "second", tmp_path, "--rate", "2", "--port", first.url.rpartition(":")[2]
    ) as second:
        ada.token = second.token
        assert ada("sync")["pushed"] == len(marks) + 1
    assert ada("sync", "--disconnect")["url"] == first.url and not list((ada.home / "sync").iterdir())


def test_an_interrupted_sync_goes_on_after_the_last_whole_page(team, monkeypatch):
    ada, post, sent = team("ada"), Connection.post, []
    for number in range(4):
        ada.mark(str(number))

    def failing_once(connection, path, kind, **body):
        sent.extend(each.id for each in body["events"])
        if len(sent) == 3:
            raise LodemapError("The network went away.")
        return post(connection, path, kind, **body)

    monkeypatch.setattr(outgoing, "MOST_EVENTS", 1)
    monkeypatch.setattr(Connection, "post", failing_once)

    assert ada.run("sync").status == 1
    assert ada("sync")["pushed"] == 2
    assert [sent.count(each) for each in dict.fromkeys(sent)] == [1, 1, 2, 1]


def test_more_than_a_page_goes_up_and_comes_down(team):
    ada = team("ada")
    for n in range(4):
        ada.save(f"long-{n}.md", f"# Part {n}\n" + "Some words. " * 160_000)

    assert ada("sync")["pushed"] == team.founder("sync")["pulled"] == 4


def test_an_import_takes_tokens_only_when_asked(repository, tmp_path):
    root = repository(SHOP).root
    theirs, ours = Member(tmp_path / "theirs", root, ""), Member(tmp_path / "ours", root, "")
    theirs("token", "create", "guest", "--role=admin", "--all-projects")
    theirs("log", "export", tmp_path / "log.jsonl")

    assert "tokens of guest were left out" in ours.run("log", "import", tmp_path / "log.jsonl").stdout
    assert ours("token", "list")["tokens"] == []
    ours("log", "import", tmp_path / "log.jsonl", "--tokens")
    assert [each["actor"] for each in ours("token", "list")["tokens"]] == ["guest"]


def test_an_edited_signal_names_who_synced_it_once(team):
    ada, bo = team("ada"), team("bo")
    signal = ada.mark("Rounds half up")
    for member, message in ((ada, ""), (bo, "Rounds up"), (bo, "Rounds half even")):
        if message:
            member("signal", "edit", signal, "--message", message)
        member("sync"), bo("sync"), ada("sync")

    assert ada("sniff")["signals"][0]["author"].split(" via ")[1:] == ["ada", "bo"]


def test_a_secret_that_older_rules_let_into_the_log_is_not_synced(team, server, monkeypatch):
    ada, bo, secret = team("ada"), team("bo"), "opensesame1"
    with monkeypatch.context() as patch:
        patch.setattr("lodemap.domain.redaction._named", lambda *_: [])
        ada.mark(f"Needs DB_PASS={secret}")
        ada.save("why.md", f"# Login\nUse DB_PASS={secret}\n")

    ada("sync"), bo("sync")

    assert secret.encode() in texts(ada.home)
    assert secret.encode() not in texts(server.home) + texts(bo.home)
    assert bo.messages() == ["Needs DB_PASS=[redacted]"]
    assert bo.state() == ada.state()


def test_only_an_accepted_rule_reaches_the_team_and_forgetting_it_follows(team, monkeypatch):
    ana, bo = team("ana"), team("bo")
    monkeypatch.setenv("LODEMAP_HOME", str(ana.home))
    Agent(ana.root).do("Never edit xylophone.py. Always use zithers.")
    accepted, _ = ana("rule", "list")["rules"]
    ana("sync")
    ana("review", "accept", accepted["id"])

    ana("sync", "--tasks")
    bo("sync")
    assert [(each["text"], each["via"]) for each in bo("rule", "list")["rules"]] == [
        (accepted["text"], "ana")
    ]
    assert b"zithers" not in texts(bo.home)
    assert ok(team.api.get("/resume"))["thread"]["clients"] == ["ana"]

    ana("forget", "--rule", accepted["id"], "--yes")
    ana("sync")
    bo("sync")
    assert bo("rule", "list")["rules"] == [] and b"xylophone" not in texts(bo.home)
