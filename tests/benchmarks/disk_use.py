"""Follows a repository through its last commits, and weighs the home before and after `log gc`.

python -m tests.benchmarks.disk_use REPOSITORY [--commits 1000]
"""

import argparse
import json
import os
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from lodemap.cli.application import Application
from lodemap.domain.progress import Silent
from lodemap.projections.tables import Tables
from tests.homes import ok


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def weigh(home, root):
    """Megabytes, with the projections that `context` needs."""
    ok(root, "context", "sessions expire too early")
    parts = {"home": home, "log": home / "log.db", "backups": home / "backups"}
    return {
        name: round(sum(f.stat().st_size for f in (part, *part.rglob("*")) if f.is_file()) / 1e6, 1)
        for name, part in parts.items()
    }


def measure(folder, repository, count):
    home, root = folder / "home", folder / "clone"
    os.environ |= {"LODEMAP_HOME": str(home), "LODEMAP_RESIDENT": "0"}
    git(folder, "clone", "--shared", "--no-checkout", repository, root)
    commits = git(root, "rev-list", "--first-parent", "--reverse", f"-{count + 1}", "HEAD").split()
    with closing(Application(home)) as app:
        for commit in commits:
            git(root, "checkout", "-f", commit)
            checkout = app.projects.locate(root)
            app.scan(checkout, Silent())
        files = app.runner(checkout.project, Silent()).get(Tables).files(checkout.id).values()
        text = sum(len(app.log.payload(entry.text)) for entry in files if entry.text)
    for _ in range(3):
        ok(root, "log", "backup")
    before = weigh(home, root)
    ok(root, "log", "gc", "--keep", "0")
    return {
        "commits": len(commits) - 1,
        "text": round(text / 1e6, 1),
        "before": before,
        "after": weigh(home, root),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder), options.repository.resolve(), options.commits), indent=2))


if __name__ == "__main__":
    main()
