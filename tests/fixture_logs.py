"""Writes a replay fixture: `python -m tests.fixture_logs NAME`. A released one is never written again."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from lodemap.cli.app.application import Application
from lodemap.domain.progress import Silent
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.projection import Documents
from lodemap.projections.links import Links
from lodemap.projections.ranking.files import rank_files
from lodemap.projections.registry import PROJECTIONS
from lodemap.projections.search import search
from lodemap.projections.signals.projection import Signals
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from tests.commands import lodemap
from tests.repositories import GIT_ENVIRONMENT, Repository
from tests.shop import SHOP

FIXTURES = Path(__file__).parent.parent / "replay_fixtures"


def live_through(shop):
    """A little of everything that the log can hold."""

    def run(*arguments):
        outcome = lodemap(shop.root, *arguments, "--json")
        assert outcome.status == 0, outcome.stderr
        return outcome.json

    run("scan")
    task = run("task", "start", "会话 expire too early")["id"]
    shop.commit("Keep a session for two hours", "--- src/shop/clock.py\nHOUR = 3600\n")
    shop.git("mv", "docs/refunds.md", "docs/退款.md")
    run("task", "event", task, "modified", "src/shop/sessions.py")
    run("task", "close", task)
    run("explore", "Who calls to_cents?")
    run("benchmark", "record", "expiry", "--with", "--task", task)
    run("secrete", "to_cents", "Billing relies on this rounding", "--type", "DANGER")
    run("correction", "add", "create", "billing", "src/shop/money.py", "src/shop/refunds.py")
    run("correction", "add", "alias", "billing", "账单")
    for title in ("Kept", "Erased"):
        shop.write(f"--- notes/{title}.md\n# {title}\nWe round half a cent to even.\n")
        run("document", "add", f"notes/{title}.md")
    for count in (200, 210):  # The second version is stored as a delta.
        shop.write("--- notes/primes.txt\n" + "".join(f"{7919**n % 99991}\n" for n in range(count)))
        run("scan")
    run("document", "delete", "Erased", "--force")
    run("scan")


def answers(home):
    """What the log alone says. Scores are left out, since a later model may rank better."""
    with closing(Application(home)) as app:
        [project] = app.projects.list()
        checkout = project.checkouts[0].id
        runner = app.runner(project.id, Silent())
        runner.strict = True
        for kind in PROJECTIONS:
            runner.get(kind)
        tables, tasks = runner.get(Tables), runner.get(Tasks)
        best = rank_files(runner, checkout, "Order.total_price rounds wrongly").files[0]
        found = {
            "events": [recorded.event.NAME for recorded in app.log.read()],
            "head": app.log.head(),
            "files": {path: entry.role for path, entry in sorted(tables.files(checkout).items())},
            "commits": [commit.subject for commit in tables.history(checkout)],
            "context": [best.path, best.regions[0]],
            "query": search(runner, checkout, "to_cents", 1).results,
            "dependents": [
                edge.source for edge in runner.get(Links).dependents(checkout, "src/shop/money.py")
            ],
            "tasks": [[tasks.text(task.prompt), task.status, task.modified] for task in tasks.newest_first()],
            "signals": {
                path: [item.signal.message for item in items]
                for path, items in runner.get(Signals).located(checkout).by_path.items()
            },
            "concepts": {
                concept.name: [sorted(concept.files), concept.aliases]
                for concept in runner.get(Concepts).concept_map(checkout).concepts.values()
                if concept.source == "human"
            },
            "documents": [document.title for document in runner.get(Documents).library().documents.values()],
        }
        return msgspec.json.decode(msgspec.json.encode(found))


def write_fixture(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        os.environ.update(GIT_ENVIRONMENT, LODEMAP_HOME=str(home), LODEMAP_RESIDENT="0")
        live_through(Repository(Path(scratch, "shop"), SHOP))
        (folder / "answers.json").write_text(
            json.dumps(answers(home), indent=1, ensure_ascii=False) + "\n", "utf-8"
        )
        shutil.copy(home / "log.db", folder)


if __name__ == "__main__":
    write_fixture(FIXTURES / sys.argv[1])
