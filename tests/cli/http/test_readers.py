"""A busy project's costly reads are answered side by side, by processes with projections of their own."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from lodemap.cli.app.readers import FOLDER
from lodemap.domain.projects import ProjectRegistered
from lodemap.ingest.log.exchange import export_events, merge
from lodemap.ingest.log.opening import open_log
from tests.homes import holding
from tests.residents import resident_pid, until
from tests.servers import Server, ok, patiently
from tests.shop import SHOP

READS = {
    "/context": {"task": "parcel left the depot", "provisional": True},
    "/impact": {"target": "total_price"},
    "/overview": {},
    "/query": {"text": "total_price"},
    "/routes": {},
}


def readers(server):
    children = psutil.Process(resident_pid(server.home)).children()
    return [each for each in children if each.status() != "zombie" and "calls.reader" in str(each.cmdline())]


def crowd(client, route):
    """The answers that eight clients get at once."""
    with ThreadPoolExecutor(8) as threads:
        return list(threads.map(lambda _: ok(patiently(client.get, route, params=READS[route])), range(16)))


def answered_by_readers(admin, client, route):
    def count():
        return ok(admin.get("/measurements"))["reader_answers"]

    before = count()
    assert until(lambda: crowd(client, route) and count() > before, seconds=60)
    return crowd(client, route)


@pytest.fixture
def shop(repository, home):
    shop = repository(SHOP)
    home.mkdir()
    (home / "config.toml").write_text("[server]\nreaders = 1\n")
    return shop


def test_readers_give_the_residents_answers_stay_fresh_and_keep_nothing_erased(shop, home):
    with Server(home, shop.root) as server:
        admin, own = server.client(), server.client(project="shop")
        client = server.client(server.new_token("ada", "--role=writer", "--project=shop"), "shop")
        alone = {route: ok(own.get(route, params=asked)) for route, asked in READS.items()}
        crowd(own, "/context")
        assert readers(server) == []

        for route in READS:
            assert all(each == alone[route] for each in answered_by_readers(admin, client, route))
        assert client.get("/impact", params={"target": "no_such_name"}).status_code == 404

        shop.write("--- private/depot.py\ndef parcel_left_the_depot():\n    return 'quetzalfile'\n")
        assert ok(client.get("/query", params={"text": "quetzalfile"})) == ok(
            own.get("/query", params={"text": "quetzalfile"})
        )
        assert "private/depot.py" in client.get("/context", params=READS["/context"]).text
        (shop.root / "private/depot.py").unlink()
        assert server.lodemap("forget", "--path", "private", "--yes").status == 0
        assert readers(server) == [] and not holding(home, "quetzalfile")


def test_the_resident_answers_for_a_reader_that_died(shop, home):
    with Server(home, shop.root) as server:
        client = server.client(server.new_token("ada", "--role=reader", "--project=shop"), "shop")
        before = answered_by_readers(server.client(), client, "/query")

        (reader,) = readers(server)
        reader.kill()

        assert crowd(client, "/query") == before
        assert not list(home.glob(f"projections/*/{FOLDER}/*"))


def test_a_request_sees_what_it_merged_and_the_next_what_another_process_wrote(store, home, tmp_path):
    with open_log(home) as log, open_log(home) as other, log.open(tmp_path / "source.db") as source:
        source.record("one", [ProjectRegistered("one")])
        with log.cached():
            merge(log, export_events(source))
            assert [each.event.name for each in log.read(project="one")] == ["one"]
        other.record("two", [ProjectRegistered("two")])
        with log.cached():
            assert (log.head(), log.head("one")) == (other.head(), other.head("one"))
            assert list(log.read()) == list(other.read())
