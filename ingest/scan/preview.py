"""A quick first look at a work tree, for a provisional answer. It parses nothing, and records nothing."""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lodemap.domain.commits import Commit
from lodemap.domain.facts import FileFacts
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.paths import storable
from lodemap.domain.progress import Reporter, Silent
from lodemap.domain.roles import role_of
from lodemap.ingest.extractors import Extraction, is_streamed
from lodemap.ingest.extractors.rough_symbols import rough_symbols
from lodemap.ingest.git import Git, GitFailed
from lodemap.ingest.payloads import Payload
from lodemap.ingest.reading import Content, Reading, read
from lodemap.ingest.scan.history import latest_commits
from lodemap.ingest.scan.listing import TreeWalk
from lodemap.ingest.scan.work_tree import read_file
from lodemap.ingest.text import is_binary

_MOST_BYTES = 600_000_000
_COMMITS = 2000


class Preview:
    """Reads source files. Of tests, documents and the rest, it takes only the paths."""

    def __init__(self, root: Path, excluded: Collection[str]) -> None:
        self._root = root
        self.roles = {name: role_of(storable(name)) for name in TreeWalk(root, excluded, Silent()).run()[1]}
        self.payloads: dict[str, Payload] = {}

    def code_sizes(self) -> Iterator[int]:
        for name, role in self.roles.items():
            with suppress(OSError):
                yield os.lstat(self._root / name).st_size if role in (Role.SOURCE, Role.TEST) else 0

    def read_history(self) -> Future[list[Commit]]:
        """Git works on another core while the files are read."""
        beside = ThreadPoolExecutor(1)
        reading = beside.submit(self._history)
        beside.shutdown(wait=False)
        return reading

    def read_files(self, reporter: Reporter) -> dict[str, FileEntry]:
        """Tests and documents are listed too, but not data, translations, binaries and the like."""
        files, left = {}, _MOST_BYTES
        for done, (name, role) in enumerate(self.roles.items()):
            reporter.progress("Reading", done, len(self.roles))
            path = storable(name)
            if role is Role.SOURCE and left > 0 and not is_streamed(path) and (reading := self._read(name)):
                files[path] = reading.entry
                self.payloads.update((each.digest, each) for each in reading.payloads)
                left -= reading.entry.size
            elif role in (Role.SOURCE, Role.TEST, Role.DOCUMENT, Role.CONFIG, Role.EXAMPLE):
                files[path] = FileEntry(path, "", 0, role)
        return files

    def _read(self, name: str) -> Reading | None:
        with suppress(OSError):
            content = read_file(storable(name), os.path.join(self._root, name))
            if isinstance(content, Content) and not is_binary(content.data):
                return read(content, lambda _, text: Extraction(FileFacts(rough_symbols(str(text)))))
        return None

    def _history(self) -> list[Commit]:
        git = Git.of(self._root)
        with suppress(GitFailed):
            return latest_commits(git, _COMMITS) if git else []
        return []
