"""Turns one string into a real Git repository."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

HAS_GIT = bool(shutil.which("git"))
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
}


def parse_files(fixture):
    """Split a fixture, in which a line `--- path` starts each file, into {path: text}."""
    parts = re.split(r"^--- (.+)\n", textwrap.dedent(fixture), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


class Repository:
    def __init__(self, root, fixture="", *, git=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.write(fixture)
        # Wine has no Git. A test that only needs some project then runs on a plain folder.
        if git and HAS_GIT:
            self.git("init", "-q", "-b", "main")
            self.commit(f"Start {self.root.name}")

    def write(self, fixture):
        for path, text in parse_files(fixture).items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")

    def git(self, *arguments):
        if not HAS_GIT:
            pytest.skip("Git is not installed")
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            env=os.environ | GIT_ENVIRONMENT,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject, fixture=""):
        self.write(fixture)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")
