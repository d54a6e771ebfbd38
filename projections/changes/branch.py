"""A diff beside the map of the work tree, with the look-ups that several kinds of finding share."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from lodemap.domain.diffs import Diff, FileVersion
from lodemap.domain.project_files import ProjectFiles
from lodemap.domain.projects import Checkout
from lodemap.projections.changes.symbols import changed_files, changed_symbols
from lodemap.projections.links import Links
from lodemap.projections.links.edges import Link
from lodemap.projections.links.former import FormerLinks
from lodemap.projections.redacted import file_text
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables


class Branch:
    def __init__(self, runner: Runner, checkout: Checkout, diff: Diff) -> None:
        self.runner, self.checkout, self.diff = runner, checkout, diff
        self.entries = runner.get(Tables).files(checkout.id)
        self.links = runner.get(Links)
        self.project = ProjectFiles(self.entries, lambda path: file_text(runner, self.entries[path]) or "")
        self.files = changed_files(diff)
        self.symbols = [
            symbol
            for each in self.files
            if each.change != "renamed"
            for symbol in changed_symbols(each.path, diff.files[each.path])
        ]
        self._versions: dict[str, FileVersion] = {}

    @cached_property
    def lost_links(self) -> list[tuple[str, Link]]:
        return FormerLinks(self.links, self.checkout.id, self.diff.former_facts()).lost()

    def version(self, path: str) -> FileVersion:
        """A file as the work tree has it."""
        if path not in self._versions:
            entry = self.entries[path]
            text, facts = ((key and self.runner.payload(key)) or b"" for key in (entry.text, entry.facts))
            self._versions[path] = FileVersion(entry, text, facts)
        return self._versions[path]

    def links_to(self, paths: Collection[str]) -> dict[tuple[str, str], list[tuple[str, Link]]]:
        """By the file and symbol that they lead to, each with the file that it starts in."""
        users = {edge.source for path in paths for edge in self.links.dependents(self.checkout.id, path)}
        found = defaultdict(list)
        for source, links in self.links.links(self.checkout.id, {*users, *paths}):
            for link in links:
                if link.path in paths:
                    found[link.path, link.symbol].append((source, link))
        return dict(found)

    def is_edited(self, path: str, first: int, last: int) -> bool:
        return path in self.diff.files and self.diff.files[path].touches(first, last)
