"""Feeds the links projection with facts extracted from a fixture, as a scan would."""

import hashlib
from datetime import UTC, datetime

import msgspec

from lodemap.domain.events import Envelope, Recorded
from lodemap.domain.facts import encode_facts
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.log import Head
from lodemap.domain.progress import Silent
from lodemap.domain.scans import FileDelta, FilesScanned
from lodemap.ingest.extractors import extract, language_of
from lodemap.projections.links import Links

CHECKOUT = "main"


class Map:
    def __init__(self, folder):
        folder.mkdir()
        self.reporter = Silent()
        self.payloads = {}
        self.read = []
        self.projection = Links(folder, self)

    def payload(self, digest):
        self.read.append(digest)
        return self.payloads.get(digest)

    def change(self, texts):
        """A text of None removes the file."""
        changed = [self._entry(path, text) for path, text in texts.items() if text is not None]
        removed = [path for path, text in texts.items() if text is None]
        delta = self._store(msgspec.msgpack.encode(FileDelta(tuple(changed), tuple(removed))))
        envelope = Envelope("", datetime.fromtimestamp(0, UTC), "", "", "", FilesScanned(CHECKOUT, delta))
        self.projection.apply(Recorded(1, "", envelope))
        self.projection.commit(Head())
        return self

    def reopen(self):
        self.projection.close()
        self.projection = Links(self.projection.folder, self)

    def links(self):
        """Those between files, as "a#f calls b#g", with "?" after one that is inferred."""
        return {
            f"{_end(path, link.source)} {link.kind} {_end(link.path, link.symbol)}" + "?" * (not link.certain)
            for path, links in self.projection.links(CHECKOUT, self.projection.files(CHECKOUT))
            for link in links
            if link.path != path
        }

    def _entry(self, path, text):
        role = Role.TEST if "test" in path.lower() else Role.SOURCE
        facts = self._store(encode_facts(extract(path, text).facts))
        return FileEntry(path, "", len(text), role, language_of(path, text), facts=facts)

    def _store(self, content):
        digest = hashlib.sha256(content).hexdigest()
        self.payloads[digest] = content
        return digest


def _end(path, symbol):
    return f"{path}#{symbol}" if symbol else path
