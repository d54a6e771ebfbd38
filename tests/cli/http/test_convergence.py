"""Three homes edit offline, and sync in a random order through two servers, one of which is killed."""

import random

import pytest

from lodemap.ingest.sync import outgoing
from lodemap.ingest.sync.connection import Connection
from tests.servers import Server, ok
from tests.shop import SHOP
from tests.teams import Member

FILES = ("src/shop/money.py", "src/shop/sessions.py", "src/")


def edit(member, chance, word):
    """One change, which often meets another home's. Returns the words that it erased for good, if any."""
    signals = member("sniff")["signals"]
    signal = chance.choice(sorted(signals, key=lambda each: each["message"])) if signals else None
    name = f"note-{chance.randrange(2)}.md"
    match chance.choice(
        ["mark", "mark", "edit", "edit", "cleanse", "forget", "save", "delete", "name", "undo"]
    ):
        case "edit" if signal:
            member("signal", "edit", signal["id"], "--message", word)
        case "cleanse" if signal:
            member("cleanse", signal["id"])
        case "forget" if signal:
            member("forget", "--signal", signal["id"], "--yes")
            return signal["message"]
        case "delete" if member.run("document", "delete", name, "--force").status == 0:
            pass
        case "save" | "delete":
            member.save(name, f"# {word}\n")
        case "undo" if made := member("correction", "list")["corrections"]:
            member("correction", "remove", chance.choice(made)["id"])
        case "name" | "undo":
            member("correction", "add", "rename", member("concept", "list")["concepts"][0]["id"], word)
        case _:
            member.mark(word, chance.choice(FILES))
    return None


@pytest.mark.parametrize("seed", [1, 2])
def test_three_homes_end_with_the_same_shared_state(seed, cluster, repository, tmp_path, monkeypatch):
    chance, database, origin = random.Random(seed), cluster.new_database(), repository(SHOP)
    monkeypatch.setattr(outgoing, "MOST_EVENTS", 1)
    with (
        Server(tmp_path / "a", tmp_path, database=database) as lasting,
        Server(tmp_path / "b", tmp_path, database=database) as doomed,
    ):
        members, forgotten = [], []
        for name in ("ada", "bo", "cy"):
            origin.git("clone", "-q", str(origin.root), str(root := tmp_path / name / "shop"))
            token = lasting.new_token(name, "--role=admin", "--all-projects")
            members.append(Member(tmp_path / name / "home", root, token))

        def work(round_, servers):
            for member in members:
                for step in range(3):
                    forgotten.append(edit(member, chance, f"w{round_}{member.root.parent.name}{step}x"))
            for member in chance.choices(members, k=3):
                synced = member.run("sync", (server := chance.choice(servers)).url)
                assert synced.status == (server.process.poll() is not None), synced

        work(0, [lasting, doomed])
        work(1, [lasting, doomed])

        # It dies having stored a page whose receipt never arrives, with more pages to come.
        victim, post = chance.choice(members), Connection.post
        survivors = {victim.mark(f"mid-sync {n}") for n in range(3)}

        def dying(connection, path, kind, **body):
            answer = post(connection, path, kind, **body)
            if path.endswith("/sync"):
                doomed.kill()
                return post(connection, path, kind, **body)
            return answer

        with monkeypatch.context() as patch:
            patch.setattr(Connection, "post", dying)
            assert "Nothing is lost" in victim.run("sync", doomed.url).stderr
        victim("sync", lasting.url)
        api = lasting.client(victim.token, "shop")
        assert survivors <= {each["id"] for each in ok(api.get("/signals"))["signals"]}

        # One home forgets a signal while another, offline, rewords it.
        editor = chance.choice([member for member in members if member is not victim])
        secret = victim.mark("first secret")
        victim("sync"), editor("sync", lasting.url)
        editor("signal", "edit", secret, "--message", "second secret")
        victim("forget", "--signal", secret, "--yes")
        forgotten += ["first secret", "second secret"]

        work(2, [lasting, doomed])
        for _ in range(2):
            for member in chance.sample(members, 3):
                member("sync", lasting.url)

        first, second, third = (member.state() for member in members)
        assert first == second == third and first["signals"]
        served = ok(api.get("/signals"))["signals"]
        assert sorted((s["id"], s["path"], s["type"], s["message"]) for s in served) == first["signals"]
        assert ok(api.get("/corrections"))["corrections"] == first["corrections"]
        assert {d["id"] for d in ok(api.get("/documents"))["documents"]} == {d[0] for d in first["documents"]}
        told = [ok(api.get("/events", params={"limit": 1000}))]
        told += [member("log", "show", "--limit", 1000) for member in members]
        assert [word for word in forgotten if word and word in str(told)] == []
        assert all(member("log", "verify")["ok"] for member in members)
        assert ok(lasting.client(victim.token).get("/log/verify"))["ok"]
