"""Many clients at once on real servers: is any acknowledged write lost, and how quick are the answers?

python -m tests.benchmarks.server_load REPOSITORY [--store sqlite] [--clients 50] [--seconds 60]

With `--against COMMIT`, the servers of that commit and of this tree take turns, `--rounds` times.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch
from urllib.parse import quote, urlencode

import psutil

from tests.postgres import Cluster
from tests.residents import resident_pid
from tests.servers import Server, ok


def main(against, rounds, **load):
    with tempfile.TemporaryDirectory() as folder:
        versions = {"this tree": {}}
        if against:
            tree = subprocess.check_output(
                ["git", "archive", "--prefix=lodemap/", against], cwd=Path(__file__).parents[2]
            )
            subprocess.run(["tar", "-x", "-C", folder], input=tree, check=True)
            versions = {against: {"PYTHONPATH": folder}} | versions
        failures = 0
        for name, environment in [*versions.items()] * rounds:
            print(f"\n== {name}")
            with patch.dict(os.environ, environment):
                failures += measure(**load)
    return failures


def cpu_seconds(processes):
    """For each kind of process, with their children."""
    return {
        kind: sum(sum(each.cpu_times()[:4]) for each in group) for kind, group in processes.items() if group
    }


def measure(repository, store, clients, seconds, one_server):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(Cluster()) if store == "postgres" else None
        url = cluster.new_database() if cluster else ""
        servers = [
            stack.enter_context(Server(scratch / name, scratch, database=url))
            for name in ("ab" if url and not one_server else "a")
        ]
        # On PostgreSQL a third home scans, so that the servers have no folder, as a team's have not.
        scanner = Server(scratch / "scanner", scratch, database=url, resident=False) if url else servers[0]
        project = scanner.lodemap("scan", "--json", folder=repository).json["project"]
        admin = servers[0].new_token("operations", "--role=admin", "--all-projects")
        api, views = servers[0].client(admin), [server.client(admin, project) for server in servers]
        files = ok(views[0].get("/files", params={"limit": 1000}))
        paths = [each["path"] for each in files["files"] if each["role"] == "source"]
        questions = [each["title"] for each in ok(views[0].get("/history", params={"limit": 200}))["tasks"]]
        for view in views:
            ok(view.get("/context", params={"task": questions[0]}))
        tokens = [
            ok(api.post("/tokens", json={"actor": f"client-{n}", "grants": {project: "writer"}}))["secret"]
            for n in range(clients)
        ]
        tasks = [ok(views[0].post("/tasks", json={"text": f"load {n}"}))["id"] for n in range(clients)]

        def work(number):
            draw, done = random.Random(number), []
            with closing(
                HTTPConnection(servers[number % len(servers)].url.removeprefix("http://"))
            ) as connection:
                while time.monotonic() < started + seconds:
                    mark, path = f"{number}-{len(done)}", draw.choice(paths)
                    kind, route, body = draw.choice(
                        [
                            (
                                "leave a signal",
                                "signals",
                                {"target": path, "message": mark, "type": "INSIGHT"},
                            ),
                            (
                                "record a step",
                                f"tasks/{tasks[number]}/steps",
                                {"action": "ran", "detail": mark},
                            ),
                            ("sniff a file", f"signals?{urlencode({'target': path})}", None),
                            ("context", f"context?{urlencode({'task': draw.choice(questions)})}", None),
                        ]
                    )
                    sent, address = time.monotonic(), f"/api/v1/projects/{quote(project)}/{route}"
                    headers = {"Authorization": f"Bearer {tokens[number]}"}
                    connection.request("POST" if body else "GET", address, body and json.dumps(body), headers)
                    response = connection.getresponse()
                    response.read()
                    done.append((kind, response.status, time.monotonic() - sent, body and mark))
            return done

        def processes():
            found = {
                "HTTP": [psutil.Process(server.process.pid) for server in servers],
                "resident": [psutil.Process(resident_pid(server.home)) for server in servers],
            }
            found["readers"] = [child for each in found["resident"] for child in each.children()]
            if cluster:
                first = psutil.Process(int((cluster.folder / "data/postmaster.pid").read_text().split()[0]))
                found["PostgreSQL"] = [first, *first.children()]
            return found

        before, started = cpu_seconds(processes()), time.monotonic()
        with ThreadPoolExecutor(clients) as threads:
            done = [each for some in threads.map(work, range(clients)) for each in some]
        took = time.monotonic() - started
        spent = {
            kind: 1000 * (now - before.get(kind, 0)) / len(done)
            for kind, now in cpu_seconds(processes()).items()
        }

        acknowledged = Counter(mark for _, status, _, mark in done if mark and status == 200)
        held = [stored(view, tasks) for view in views]
        is_intact = ok(api.get("/log/verify"))["ok"]
    print(f"{project}, {files['total']:,} files; {len(servers)} server(s) on {store}; {clients} clients")
    print(f"{len(done):,} requests in {took:.0f} s: {len(done) / took:.0f} a second")
    parts = ", ".join(f"{kind} {each:.1f}" for kind, each in spent.items())
    print(f"CPU for a request: {sum(spent.values()):.1f} ms ({parts})")
    print(f"statuses: {dict(Counter(status for _, status, _, _ in done))}")
    times = defaultdict(list)
    for kind, _, elapsed, _ in done:
        times[kind].append(elapsed)
        times["all"].append(elapsed)
    for kind, each in sorted(times.items()):
        cuts = statistics.quantiles(each, n=20)
        print(f"{kind:<15} median {cuts[9] * 1000:.0f} ms, p95 {cuts[18] * 1000:.0f} ms")
    for each in held:
        lost, extra = (acknowledged - each).total(), (each - acknowledged).total()
        print(f"{acknowledged.total():,} writes acknowledged: {lost} lost, {extra} extra")
    print("the chain verifies" if is_intact else "THE CHAIN IS BROKEN")
    return int(not is_intact or any(each != acknowledged for each in held))


def stored(view, tasks):
    marks = Counter(each["message"] for each in ok(view.get("/signals"))["signals"])
    for task in tasks:
        marks.update(step["detail"] for step in ok(view.get(f"/tasks/{task}"))["steps"])
    return marks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--store", choices=["postgres", "sqlite"], default="postgres")
    parser.add_argument("--one-server", action="store_true", help="PostgreSQL has two by default")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--rounds", type=int, default=1)
    sys.exit(main(**vars(parser.parse_args())))
