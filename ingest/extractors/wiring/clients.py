"""The requests in languages whose calls `routes/requests.py` cannot read: Dart and the shell."""

import re

from lodemap.domain.facts import REQUESTS
from lodemap.domain.routes import ROUTE, UNKNOWN, local_path
from lodemap.ingest.extractors.wiring.conventions import Convention, Hit

_INTERPOLATED = re.compile(r"\$\{[^{}]*+\}|\$\w++")
_ADDRESS = re.compile(r"""(?<!\S)["']?((?:https?://|localhost|\$)[^\s"']{1,300}+)""")
_METHOD = re.compile(r"""(?:-X ?|--request )["']?([A-Z]{3,7})|\s(-d|--data|--json|-F|--form)\b""")


def _path(url: str) -> str:
    path = local_path(_INTERPOLATED.sub(UNKNOWN, re.sub(r"\Alocalhost", "//localhost", url))) or ""
    return path if "/" in path else ""


def _curl_method(hit: Hit) -> list[str]:
    given = _METHOD.findall(hit.name)
    return [next((method for method, _ in given if method), "POST" if given else "GET")]


CONVENTIONS = (
    Convention(
        "dart",
        "http dio Dio client",
        r"""\.(get|post|put|patch|delete)(?:<[\w<>, ?]{1,80}>)?\("""
        r"""\s*+(?:Uri\.parse\(\s*+)?["']([^"'\n]{1,300}+)""",
        ROUTE,
        REQUESTS,
        lambda hit: _path(hit.match[2]),
        members=lambda hit: [hit.name.upper()],
    ),
    Convention(
        "shell make",
        "curl",
        r"\bcurl( (?:[^\n|;\\]|\\\n?){1,600}+)",
        ROUTE,
        REQUESTS,
        lambda hit: map(_path, _ADDRESS.findall(hit.name)),
        members=_curl_method,
    ),
)
