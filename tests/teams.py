"""People who each have a home and a clone, and sync with a server."""

import os
from pathlib import Path
from unittest.mock import patch

from tests.commands import lodemap


class Member:
    def __init__(self, folder, root, token):
        self.home, self.root, self.token = Path(folder), Path(root), token

    def run(self, *arguments, stdin="", folder=None):
        own = {"LODEMAP_HOME": str(self.home), "LODEMAP_TOKEN": self.token, "LODEMAP_DATABASE_URL": ""}
        with patch.dict(os.environ, own):
            return lodemap(folder or self.root, *arguments, stdin=stdin)

    def __call__(self, *arguments, folder=None):
        """The JSON of a command that must succeed."""
        outcome = self.run(*arguments, "--json", folder=folder)
        assert outcome.status == 0, outcome
        return outcome.json

    def mark(self, message, target="src/shop/money.py"):
        return self("secrete", target, message, "--type", "TODO")["signals"][0]["id"]

    def save(self, name, text):
        """The file goes again, so that only the document holds the text."""
        (self.root / name).write_text(text)
        saved = self("document", "add", name, "--replace")["id"]
        (self.root / name).unlink()
        return saved

    def messages(self):
        return sorted(each["message"] for each in self("sniff")["signals"])

    def state(self):
        signals = self("sniff")["signals"]
        return {
            "signals": sorted((s["id"], s["path"], s["type"], s["message"]) for s in signals),
            "documents": sorted(
                (d["id"], d["title"], d["added"]) for d in self("document", "list")["documents"]
            ),
            "corrections": self("correction", "list")["corrections"],
            "concepts": self("concept", "list")["concepts"],
        }
