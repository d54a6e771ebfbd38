"""The HTTP client with which a hook in a sandbox reports to a server."""

import hashlib
import http.client
import json
import os
import time
import tomllib
from contextlib import suppress
from typing import Any
from urllib import request
from urllib.error import URLError
from urllib.parse import quote, urlsplit

from lodemap.domain.redaction import redact_and_trim
from lodemap.ingest.hooks.exclusion import Exclusion
from lodemap.ingest.hooks.spool import OUTBOX, RECORD, REJECTED, SERVER, Spool
from lodemap.ingest.hooks.tools import RUNNING, edits_of, without_contents
from lodemap.ingest.hooks.watched import watch
from lodemap.ingest.text import marked_encoding

RecordFields = dict[str, Any]

MOST_RECORDS = 50
"""In one request. Each is under 130 kB."""
_SILENT = "silent"
_REST_SECONDS = 30
"""A server that let a hook's time run out is left alone this long, so that not every tool call waits."""
_LONGEST_EDIT = 20_000
_MOST_PATHS = 200


class ServerRefused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the server answered {status}: {message}")
        self.status = status


def stored_server(home: str) -> dict[str, str]:
    """What `integration install --url` wrote."""
    try:
        with open(os.path.join(home, SERVER), "rb") as file:
            stored: dict[str, str] = json.loads(file.read())
    except FileNotFoundError:
        return {}
    return stored


class HookServerClient:
    """The records for each server and project wait in a spool of their own, which no log here takes in."""

    def __init__(self, home: str, folder: str) -> None:
        stored = stored_server(home)
        self.url = (os.environ.get("LODEMAP_URL", "").strip() or stored["url"]).rstrip("/")
        stored = stored if stored.get("url") == self.url else {}
        self._home = home
        self.root = _root_of(folder)
        self.token = os.environ.get("LODEMAP_TOKEN", "").strip() or stored.get("token", "")
        self.project = (
            os.environ.get("LODEMAP_PROJECT") or stored.get("project") or os.path.basename(self.root)
        )
        self._exclusion = _read_exclusion(home)
        self._excluded_paths = self._exclusion.within(self.root)
        self.is_excluded = self._exclusion.covers(folder)
        key = hashlib.sha256(f"{self.url} {self.project}".encode(errors="replace")).hexdigest()[:16]
        os.makedirs(home, mode=0o700, exist_ok=True)
        self._spool = Spool(os.path.join(home, OUTBOX, key))

    def keep(self, record: RecordFields) -> None:
        if not self.is_excluded:
            self._spool.add(self._placed(record))

    def send(self, deadline: float, question: RecordFields | None = None) -> RecordFields | None:
        """Deliver what waits, then have a prompt or write answered. Raises `OSError` or `ServerRefused`."""
        note = os.path.join(self._spool.folder, _SILENT)
        with suppress(FileNotFoundError):
            if 0 <= time.time() - os.stat(note).st_mtime < _REST_SECONDS:
                if question and question["kind"] == "write" and not self.is_excluded:
                    raise TimeoutError("the server did not answer a moment ago")
                return None
        if self.is_excluded:
            return None
        body = {}
        if question:
            is_write = question["kind"] == "write"
            body = {"write" if is_write else "brief": self._placed(_bare(question) if is_write else question)}
            body["write" if is_write else "brief"]["excluded"] = self._excluded_paths.paths
        waiting, has_answered = self._spool.files(RECORD), False
        try:
            while len(waiting) > MOST_RECORDS:
                self._deliver(waiting[:MOST_RECORDS], {}, deadline)
                waiting, has_answered = waiting[MOST_RECORDS:], True
            return self._deliver(waiting, body, deadline) if waiting or body else None
        except TimeoutError:
            if not has_answered:
                os.makedirs(self._spool.folder, mode=0o700, exist_ok=True)
                with open(note, "w"):
                    os.utime(note)
            raise

    def _deliver(self, files: list[str], body: RecordFields, deadline: float) -> RecordFields | None:
        """Another hook may be sending the same files. The server takes each record once."""
        records = {}
        for file in files:
            with suppress(FileNotFoundError):
                try:
                    with open(file, "rb") as stream:
                        records[os.path.basename(file)] = {
                            **json.loads(stream.read()),
                            "id": os.path.basename(file),
                        }
                except (ValueError, TypeError):
                    os.replace(file, file + REJECTED)
        answer = self._post(body | {"records": list(records.values())}, deadline)
        for name in records:
            file = os.path.join(self._spool.folder, name)
            with suppress(FileNotFoundError):
                if name in answer["rejected"]:
                    os.replace(file, file + REJECTED)
                else:
                    os.unlink(file)
        watch(self._home, answer.get("watched", []))
        found: RecordFields | None = answer["given"] or answer["ruling"]
        return found

    def _post(self, body: RecordFields, deadline: float) -> RecordFields:
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ValueError("LODEMAP_URL must start with http:// or https://")
        if not (self.token and self.token.isascii() and self.token.isprintable()):
            raise ValueError("LODEMAP_TOKEN holds no token")
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        # No handler follows a redirect, which would take the token elsewhere.
        opener = request.OpenerDirector()
        opener.add_handler(request.HTTPSHandler() if address.scheme == "https" else request.HTTPHandler())
        if address.hostname not in ("localhost", "127.0.0.1", "::1"):
            opener.add_handler(request.ProxyHandler())
        asked = request.Request(
            f"{self.url}/api/v1/projects/{quote(self.project, safe='', errors='replace')}/hook",
            json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
        )
        try:
            with opener.open(asked, timeout=seconds) as response:
                content = response.read(2**22)
        except URLError as error:
            raise (error.reason if isinstance(error.reason, OSError) else error) from None
        except http.client.HTTPException as error:
            raise ConnectionError(repr(error)) from error
        try:
            answer: RecordFields = json.loads(content)
            if response.status == 200 and answer.keys() >= {"given", "ruling", "rejected"}:
                return answer
            message = answer["error"]["message"]
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "it is not Lodemap"
        raise ServerRefused(response.status, message)

    def _placed(self, record: RecordFields) -> RecordFields:
        """With links resolved here, since the server only compares the text of paths."""
        placed = record | {"root": _plain(self.root), "folder": _plain(record["folder"]), "process": 0}
        if record["kind"] != "given":
            named = [
                os.path.join(record["folder"], path[:500]) for path in record.get("paths", [])[:_MOST_PATHS]
            ]
            placed["paths"] = kept = [_plain(path) for path in named if not self._exclusion.covers(path)]
            for field in {"tool": ["text"], "write": ["command", "edits"]}.get(record["kind"], []):
                command = record.get("text") or record.get("command", "")
                if len(kept) < len(named) or self._exclusion.hides_command(command, record["folder"]):
                    placed.pop(field, None)
        if record["kind"] == "stop" and self._excluded_paths.is_named_in(record["text"]):
            placed["text"] = ""
        return placed


def _bare(write: RecordFields) -> RecordFields:
    """What the gate needs of a write: never a whole file, and an edit's two texts only once redacted."""
    given, bare = write["input"], dict[str, object]()
    command = str(given.get("command") or "")
    if write["tool"] in RUNNING:
        bare["command"] = redact_and_trim(without_contents(command), _LONGEST_EDIT)
    edits = edits_of(given)
    if sum(len(old) + len(new) for old, new in edits) <= _LONGEST_EDIT:
        bare["edits"] = [[redact_and_trim(text, 2 * _LONGEST_EDIT) for text in pair] for pair in edits]
    return {key: value for key, value in write.items() if key != "input"} | bare


def _plain(path: str) -> str:
    return "/" + os.path.realpath(path.replace("\0", "")).replace(os.sep, "/").lstrip("/")


def _root_of(folder: str) -> str:
    if named := os.environ.get("LODEMAP_ROOT"):
        return os.path.realpath(named)
    start = place = os.path.realpath(folder)
    while not os.path.lexists(os.path.join(place, ".git")):
        if place == (place := os.path.dirname(place)):
            return start
    return place


def _read_exclusion(home: str) -> Exclusion:
    try:
        with open(os.path.join(home, "config.toml"), "rb") as file:
            data = file.read()
    except FileNotFoundError:
        return Exclusion()
    settings = tomllib.loads(data.decode(marked_encoding(data)))
    return Exclusion(settings.get("hooks", {}).get("exclude", ()))
