"""Has the server that a sandbox's hooks use answer its tools too."""

import os
import re
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from mcp import types

from lodemap.cli.calls.messages import Invocation, Reply, failure_of
from lodemap.cli.home import home_folder
from lodemap.cli.mcp.tool_server import FOR_AGENT
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.domain.redaction import redact, redact_values
from lodemap.ingest.hooks.remote import HookServerClient
from lodemap.ingest.paths import path_candidates
from lodemap.ingest.sync.connection import Connection, checked_token, checked_url

_DOCUMENT_ROUTES = {"document_add": "documents", "document_validate": "document-check"}
_PATHS = ("target", "query", "id")
_WORDS = ("task", "question", "message")


def forward(invocation: Invocation, folder: str) -> Reply | types.CallToolResult | None:
    """None for a call that stays here: one about the sandbox's own changes, or in an excluded folder."""
    arguments = dict(invocation.arguments)
    if invocation.name == "changes" or (invocation.name == "impact" and arguments.get("diff")):
        return None
    named = arguments.pop("project", None)
    if isinstance(named, str) and named and os.path.isdir(place := os.path.join(folder, named)):
        folder, named = place, None
    try:
        server = _server(folder)
        if server.is_excluded:
            return None
        if not (token := checked_token(server.token)):
            raise InvalidInput(f"There is no token for {server.url}.", "Set LODEMAP_TOKEN.")
        project, root = quote(str(named or server.project), safe="", errors="replace"), Path(server.root)
        agent = FOR_AGENT if invocation.worded else "lodemap"
        with closing(Connection(checked_url(server.url), token, agent)) as connection:
            if invocation.name in _DOCUMENT_ROUTES:
                route = f"/projects/{project}/{_DOCUMENT_ROUTES[invocation.name]}"
                return Reply(200, connection.post(route, msgspec.Raw, **_document(arguments, root, folder)))
            sent = {key: _for_server(key, value, root, folder) for key, value in arguments.items()}
            return _call_tool(connection, project, invocation.name, sent)
    except LodemapError as error:
        return failure_of(error)


def _server(folder: str) -> HookServerClient:
    try:
        return HookServerClient(home_folder(), folder)
    except (OSError, ValueError, LookupError, AttributeError) as error:
        raise LodemapError(
            f"The settings for the hooks' server cannot be read: {error!r}.",
            "Mend config.toml, or run `lodemap integration install --url` again.",
        ) from error


def _for_server(key: str, value: object, root: Path, folder: str) -> object:
    """Paths from the project's root, and words without their secrets."""
    if not isinstance(value, str):
        return value
    path = re.sub(r"(:[\d-]+|#.*)$", "", value)
    if key in _PATHS and path and (os.path.isabs(path) or os.path.lexists(os.path.join(folder, path))):
        return next((each or "." for each in path_candidates(root, Path(folder), value)), value)
    return redact(value) if key in _WORDS else value


def _document(arguments: dict[str, Any], root: Path, folder: str) -> dict[str, Any]:
    """The server cannot read the sandbox's files."""
    from lodemap.ingest.documents.bundles import read_draft

    file = arguments.pop("file", None)
    if not isinstance(file, str) or not file or arguments.keys() - {"replace"}:
        raise InvalidInput("It needs the argument file, and takes no other but replace.", "Name the draft.")
    places = [Path(folder, file), root / file]
    name, text, source, metadata = read_draft(root, next(filter(os.path.lexists, places), places[0]))
    sent = {"name": name, "text": redact(text), "source": redact(source)}
    try:
        return sent | arguments | {"metadata": redact_values(msgspec.json.decode(metadata or "null"))}
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInput(f"metadata.json is not valid: {error}.", "Nothing was stored.") from error


def _call_tool(
    connection: Connection, project: str, name: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    """The server keeps no session, so one request does."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    address = f"{connection.url}/mcp?project={project}"
    answer = connection.post(address, dict[str, Any], **call, params={"name": name, "arguments": arguments})
    if "result" not in answer:
        raise LodemapError(f"{connection.url} has no tool {name}.", "Upgrade Lodemap there.")
    return types.CallToolResult.model_validate(answer["result"])
