"""The team's server as it is deployed: behind PgBouncer in transaction mode, and behind nginx with TLS."""

import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests import homes
from tests.commands import lodemap_process
from tests.hooks import Agent
from tests.postgres import execute
from tests.proxies import nginx, pgbouncer
from tests.servers import Server, ok, patiently
from tests.shop import SHOP
from tests.teams import Member


def test_two_servers_and_the_logs_upkeep_work_through_pgbouncer(cluster, repository, tmp_path, monkeypatch):
    with pgbouncer(cluster, direct := cluster.new_database()) as url:
        monkeypatch.setenv("LODEMAP_DATABASE_URL", url)
        shop = homes.lived_in(repository)
        token = homes.ok(shop.root, "token", "create", "ada", "--role=admin", "--all-projects")["secret"]
        with (
            Server(tmp_path / "a", tmp_path, database=url) as a,
            Server(tmp_path / "b", tmp_path, database=url) as b,
        ):
            clients = a.client(token, "shop"), b.client(token, "shop")

            def mark(number):
                body = {"target": "README.md", "message": f"note {number}", "type": "TODO"}
                ok(patiently(clients[number % 2].post, "/signals", json=body))
                ok(patiently(clients[number % 2].get, "/signals"))

            with ThreadPoolExecutor(12) as threads:
                list(threads.map(mark, range(60)))

            for client in clients:
                signals = ok(client.get("/signals", params={"target": "README.md"}))["signals"]
                assert {each["message"] for each in signals} == {f"note {number}" for number in range(60)}
            member = Member(tmp_path / "bo", repository(SHOP, "clone").root, token)
            member.mark("Pushed by sync")
            assert ", 1 sent" in member.run("sync", a.url, "--to", "shop").stdout
        homes.ok(shop.root, "forget", "--document", "note.md", "--yes")
        backup = homes.ok(tmp_path, "log", "backup", "team.db")
        execute(direct, "DROP TABLE lodemap.payloads")

        assert lodemap_process(tmp_path, "log", "recover", "--from", "team.db").status == 0

        assert homes.ok(tmp_path, "log", "verify")["head"] == backup["head"]


def test_the_page_the_api_sync_hooks_and_tools_work_through_a_tls_proxy(repository, tmp_path, monkeypatch):
    served, clone = repository(SHOP), repository(SHOP, "workspace")
    with (
        Server(tmp_path / "server", served.root, "--allow-host", "maps.example.com") as server,
        nginx(tmp_path / "nginx", server.url) as (url, authority),
    ):
        server.lodemap("scan")
        token = server.new_token("ada", "--role=writer", "--project=shop")
        member, trusting = (
            Member(tmp_path / "ada", clone.root, token),
            ssl.create_default_context(cafile=authority),
        )
        headers = {"Authorization": f"Bearer {token}", "Origin": url}
        with httpx2.Client(
            base_url=url, verify=trusting, headers=headers, trust_env=False, timeout=60
        ) as web:
            assert "<html" in web.get("/").text and ok(web.get("/health/ready")) == {"ok": True}
            large = {"name": "notes/long.md", "text": "# Long\n" + "A line of words.\n\n" * 70_000}
            ok(web.post("/api/v1/projects/shop/document-check", json=large))
            ok(web.get("/api/v1/projects/shop/context", params={"task": "会话过期 " * 900}))
            named = {"Host": "maps.example.com", "Origin": "https://maps.example.com"}
            assert ok(web.get("/api/v1/me", headers=named))["actor"] == "ada"
            assert web.get("/api/v1/me", headers={"Origin": "https://other.example.com"}).status_code == 403

        member.mark("Sent over TLS")
        assert "certificate" in member.run("sync", url, "--to", "shop").stderr.lower()
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        assert ", 1 sent" in member.run("sync", url, "--to", "shop").stdout

        for name, value in {"URL": url, "TOKEN": token, "PROJECT": "shop", "HOOK_SECONDS": "30"}.items():
            monkeypatch.setenv(f"LODEMAP_{name}", value)
        Agent(clone.root).do("sessions expire too early", "src/shop/sessions.py")
        sniffed = lodemap_process(clone.root, "mcp", "--call", "sniff")
        assert "Sent over TLS" in sniffed.stdout, sniffed
        tasks = ok(server.client(token, "shop").get("/history"))["tasks"]
        assert (tasks[0]["title"], tasks[0]["actor"]) == ("sessions expire too early", "ada")
