"""`lodemap serve`."""

import os
import secrets
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode

from msgspec import Meta

from lodemap.cli.app.operation import Arg, Limit, Names
from lodemap.cli.app.projects import project_name
from lodemap.cli.calls.invoke import invoke
from lodemap.cli.http.asgi import build_site
from lodemap.cli.http.authentication import IDENTITY, Authenticator
from lodemap.cli.http.listening import listen, run_site
from lodemap.cli.http.security import LOOPBACK
from lodemap.cli.mcp.over_http import session_manager
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command
from lodemap.domain.errors import LodemapError
from lodemap.ingest.log.opening import database_url


@command("serve")
def _serve(
    call: Call,
    port: Annotated[
        Annotated[int, Meta(ge=0, le=65535)] | None, Arg("0 for any.  [default: 7467, or any if it is taken]")
    ] = None,
    host: Annotated[str, Arg("The address to listen on.")] = "127.0.0.1",
    names: Annotated[Names, Arg("A name that clients use. Repeatable.", "NAME", flag="--allow-host")] = (),
    rate: Annotated[Limit, Arg("Requests a second for each token.")] = 200,
    no_open: Annotated[bool, Arg("Do not open a browser.")] = False,
) -> None:
    """Serve the page, the JSON API and MCP over HTTP, until it is stopped.

    It prints an address whose token signs the page in. A server that is shared, by --host,
    --allow-host or LODEMAP_DATABASE_URL, prints no token: make them with `lodemap token create`.

    Examples:
      lodemap serve
      lodemap serve --port 8080 --no-open
    """

    is_shared = bool(database_url() or names or host not in LOOPBACK)
    secret = None if is_shared else f"lodemap_{secrets.token_hex(24)}"
    with listen(host, port) as listener:
        invoke(IDENTITY, str(call.terminal.folder), repeatable=True).answer(object)  # The log must open.
        project = _opening_project(call, is_shared)
        authenticator = Authenticator(secret, rate)
        site = build_site(authenticator, (host, *names), session_manager(authenticator.ask))
        shown = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
        # After the `#`, a browser sends it to no server and no proxy logs it.
        fragment = urlencode(
            {key: value for key, value in (("token", secret), ("project", project)) if value}
        )
        address = f"{url}/{'#' * bool(fragment)}{fragment}"
        call.show({"url": url, "token": secret, "address": address}, lambda _: address)
        call.terminal.stdout.flush()
        if host not in LOOPBACK:
            call.terminal.notice(
                "This is plain HTTP. Put a proxy with TLS before it, or tokens can be overheard."
            )
        signing = (
            "Tokens come from `lodemap token create`." if is_shared else "Keep that address to yourself."
        )
        call.terminal.notice(f"The API is at {url}/api/v1/ and MCP at {url}/mcp. {signing} Ctrl-C stops it.")
        if not (no_open or is_shared or call.as_json) and call.terminal.stdout.isatty():
            threading.Thread(target=_open_browser, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            run_site(site, listener)


def _opening_project(call: Call, is_shared: bool) -> str | None:
    """Registers the project that was named or, on one's own machine, the one around this folder."""
    if call.request.project:
        return call.run_apart(project_name)
    with suppress(LodemapError):
        return None if is_shared else call.run_apart(project_name)
    return None


def _open_browser(address: str) -> None:
    # Without a display, Python would start a browser in this terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(address)
