"""The health check, and the metrics as Prometheus's own parser reads them."""

from prometheus_client.parser import text_string_to_metric_families

from tests.residents import until
from tests.servers import Server, ok
from tests.shop import SHOP


def test_metrics_count_requests_by_route_and_name_nothing_of_a_project(repository, home):
    with Server(home, repository(SHOP).root) as server:
        shop, address = server.client(project="shop"), f"{server.url}/metrics"
        watcher = server.client(server.new_token("prometheus", "--role=reader", "--all-projects"))
        narrow = server.client(server.new_token("ci", "--role=admin", "--project=shop"))
        for _ in range(3):
            ok(shop.get("/context", params={"task": "parcel"}))
        assert shop.get("/documents/wombat").status_code == shop.get("/wombat").status_code == 404
        assert shop.request("WOMBAT", "/context").status_code == 405
        assert server.lodemap("log", "backup").status == 0

        text = watcher.get(address).text

        assert (server.client("").get(address).status_code, narrow.get(address).status_code) == (401, 403)
        events = ok(server.client().get("/log/verify"))["events"]
    found = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    project = "/api/v1/projects/{project}"
    assert found["lodemap_http_requests_total", "GET", f"{project}/context", "200"] == 3
    assert found["lodemap_http_request_seconds_count", "GET", f"{project}/context"] == 3
    assert found["lodemap_http_requests_total", "GET", project + "/documents/{document}", "404"] == 1
    assert found["lodemap_http_requests_total", "other", "other", "405"] == 1
    assert (found["lodemap_log_events",], found["lodemap_projects",]) == (events, 1)
    assert found["lodemap_resident_memory_bytes",] > 1e7 and found["lodemap_backup_timestamp_seconds",] > 1e9
    assert "shop" not in text and "wombat" not in text.lower()


def test_a_server_is_not_ready_while_its_database_is_away(cluster, database, home, tmp_path):
    with Server(home, tmp_path, database=database) as server:
        anyone, ready = server.client(""), f"{server.url}/health/ready"
        assert ok(anyone.get(ready)) == {"ok": True}
        cluster.stop()
        try:
            assert until(lambda: anyone.get(ready).status_code == 503)
            assert anyone.get(ready).json() == {"ok": False}
            assert ok(anyone.get(f"{server.url}/health")) == {"ok": True}
        finally:
            cluster.start()
        assert until(lambda: anyone.get(ready).status_code == 200)
