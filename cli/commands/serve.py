"""`lodemap serve`, and the hidden command by which the resident answers its requests."""

import os
import secrets
import sys
import threading
import webbrowser
from contextlib import suppress
from urllib.parse import urlencode

import click
import msgspec

from lodemap.cli.call import Call, Session, with_call
from lodemap.cli.capture import capture
from lodemap.cli.http.exchange import Asked, Failure
from lodemap.domain.errors import LodemapError
from lodemap.ingest.log.opening import database_url

USUAL_RATE = 200


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="0 for any.  [default: 7467, or any if it is taken]"
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients use. Repeatable."
)
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=USUAL_RATE,
    show_default=True,
    help="Requests a second for each token.",
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@with_call
def serve_command(
    call: Call, port: int | None, host: str, names: tuple[str, ...], rate: int, no_open: bool
) -> None:
    """Serve the page, the JSON API and MCP over HTTP, until it is stopped.

    It prints an address whose token signs the page in. A server that is shared, by --host,
    --allow-host or LODEMAP_DATABASE_URL, prints no token: make them with `lodemap token create`.

    \b
    Examples:
      lodemap serve
      lodemap serve --port 8080 --no-open
    """
    from lodemap.cli.http.guard import LOOPBACK
    from lodemap.cli.http.listening import listen, run_site
    from lodemap.cli.http.site import build_site

    is_shared = bool(database_url() or names or host not in LOOPBACK)
    secret = None if is_shared else f"lodemap_{secrets.token_hex(24)}"
    with listen(host, port) as listener:
        _check_log()
        project = _opening_project(call, is_shared)
        site = build_site(secret, (host, *names), rate)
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


@click.command("answer", hidden=True)
@click.pass_obj
def answer_command(session: Session) -> None:
    """Answer the request on standard input."""
    from lodemap.cli.http.answering import answer

    asked = msgspec.json.decode(session.terminal.stdin.read(), type=Asked)
    session.terminal.stdout.write(msgspec.json.encode(answer(session.application, asked)).decode())


def _check_log() -> None:
    from lodemap.cli.http.front import relay

    if (reply := relay(Asked("identity", {}, None))).status != 200:
        trouble = msgspec.json.decode(reply.body, type=Failure).error
        raise LodemapError(trouble.message, trouble.hint)


def _opening_project(call: Call, is_shared: bool) -> str | None:
    """Registers the project that was named or, on one's own machine, the one around this folder."""
    if is_shared and not call.project:
        return None
    named = [f"--project={call.project}"] if call.project else []
    status, out, errors = capture(["project", "which", "--json", *named], str(call.terminal.folder))
    if status and call.project:
        message, _, hint = errors[max(0, errors.find("Error: ")) :].strip().partition("\nHint: ")
        raise LodemapError(message.removeprefix("Error: "), hint)
    return None if status else str(msgspec.json.decode(out)["name"])


def _open_browser(address: str) -> None:
    # Without a display, Python would start a browser in this terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(address)
