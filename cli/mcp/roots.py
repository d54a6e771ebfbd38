"""Finds the folder that a client is working in, which need not be the one that it started the server in."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.shared.message import SessionMessage

from lodemap.cli.home import home_folder
from lodemap.ingest.hooks.spool import Spool
from lodemap.ingest.windows_paths import usual_path

_ROOTS_SECONDS = 3
_ROOTS = "roots"


async def client_folder(
    context: ServerRequestContext[Any], otherwise: str
) -> str | types.InputRequiredResult:
    """The folder, or a request for the roots, with which the client then repeats its call."""
    session, params = context.session, context.params or {}
    # Only a hook knows the folder of a subagent that has a worktree of its own.
    if call := params.get("_meta", {}).get("claudecode/toolUseId"):
        told = Spool(home_folder()).release_folder(str(call))
        if os.path.isdir(told):
            return told
    if not session.client_capabilities or not session.client_capabilities.roots:
        return otherwise
    uris = []
    if session.can_send_request:
        with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError, ValueError), warnings.catch_warnings():
            # The newest protocol deprecates roots, but clients still offer them.
            warnings.simplefilter("ignore")
            uris = [str(root.uri) for root in (await session.list_roots()).roots]
    elif params.get("requestState") != _ROOTS:
        # In the newest protocol a server sends no requests, and asks in its result instead.
        return types.InputRequiredResult(
            input_requests={_ROOTS: types.ListRootsRequest()}, request_state=_ROOTS
        )
    else:
        uris = [root["uri"] for root in (params.get("inputResponses") or {}).get(_ROOTS, {}).get(_ROOTS, [])]
    return next(filter(os.path.isdir, map(_path, uris)), otherwise)


def mend_roots(received: SessionMessage | Exception) -> None:
    """Cursor sends bare paths, and remote editors other schemes. The SDK refuses a message with either."""
    message = getattr(received, "message", None)
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        answer = getattr(message, "result", None) or getattr(message, "params", {})["inputResponses"][_ROOTS]
        uris = (_file_uri(root["uri"]) for root in answer[_ROOTS])
        answer[_ROOTS] = [{"uri": uri} for uri in uris if uri]


def _file_uri(root: str) -> str:
    if root.startswith("file:"):
        return root
    path = Path(usual_path(root))
    return path.as_uri() if path.is_absolute() else ""


def _path(uri: str) -> str:
    parts = urlsplit(uri)
    share = f"//{parts.netloc}" if os.name == "nt" and parts.netloc else ""
    # VS Code escapes the colon after a drive's letter.
    return url2pathname(share + parts.path.replace("%3A", ":").replace("%3a", ":"))
