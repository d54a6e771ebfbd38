"""Finds the HTTP requests in code of any language, and the constants that hold parts of URLs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from lodemap.domain.routes import (
    ANY_METHOD,
    BY_NAME,
    ELSEWHERE,
    METHODS,
    UNKNOWN,
    Router,
    local_path,
    with_constants,
)
from lodemap.ingest.extractors.definitions import TYPES, Definitions
from lodemap.ingest.extractors.routes.calls import OBJECTS, Call, call_around, call_of, pairs_of, source_text
from lodemap.ingest.extractors.routes.routers import Routers
from lodemap.ingest.extractors.routes.templates import STRINGS, SUMS, URL_MAKERS, TemplateReader

if TYPE_CHECKING:
    from tree_sitter import Node

_VERB = "|".join(method.lower() for method in METHODS)
_VERB_CALL = re.compile(
    rf"(?:\$|_|http_?|api_?|do|use|send|request_?)?({_VERB}|del)"
    r"(?:_?(?:request|json|form|data|api|action|axios)|for(?:object|entity|location)"
    r"|(?:asjson|fromjson|string|stream|bytearray)?async)?"
)
_REQUEST_CALL = re.compile(
    r"(?:fetch|request|ajax|axios|http|api|client|swr|(?:down|up)load)(?:json|async|data|call|file|message|withcontext)?\Z"
    r"|\A(?:ky|got|open|visit|goto|uri|exchange|json|call|generic|multipart|sendbeacon|eventsource|websocket(?:_connect)?)\Z"
)
_CLIENT = re.compile(r"(?i)(?:client|http|api|axios|\bky)(?:\(\w*\))?\Z")
_BARE_CLIENT = re.compile(r"(?:\$|use|o)?[fF]etch|api|axios|http|ky")
_RELATIVE = re.compile(r"(?:\{\})?/?[\w.~@{}:-]*+(?:/[\w.~@{}:%+,=$\[\]-]*+)*+")
_URL_NAME = re.compile(r"(?i)url|uri\b|endpoint|route|api")
_URL_KEYS = frozenset({"url", "uri", "endpoint", "action", "URL", "Url"})
_PATH_STRING = re.compile(rb"""["'`}](?:/[\w{$%]|https?://[\w{$]|(?<=url: .)\w)""")
_HOLDERS = (
    "declarator",
    "assignment",
    "_spec",
    "const_item",
    "const_element",
    "property_declaration",
    "property_element",
    "field_definition",
)
_DEEPEST = 8

Found = tuple["Node", str, str, Router | None]
"""Where a request is written, its method, its URL's template, and its client."""


@lru_cache(maxsize=50_000)
def may_request(name: str) -> bool:
    plain = name.lower()
    return name in URL_MAKERS or bool(_VERB_CALL.fullmatch(plain) or _REQUEST_CALL.search(plain))


class RequestReader:
    def __init__(self, routers: Routers, definitions: Definitions, templates: TemplateReader) -> None:
        self._routers = routers
        self._definitions = definitions
        self._templates = templates
        self.constants: dict[str, str] = {}
        self.calls: list[Call] = []
        """Those that are given a path."""
        self.objects: list[Node] = []
        """Those that hold one."""

    def read_strings(self, root: "Node", source: bytes) -> None:
        """Sort the strings that look like paths by where they stand."""
        for found in _PATH_STRING.finditer(source):
            node = root.named_descendant_for_byte_range(found.start() + 1, found.start() + 2)
            node = node if node is None or node.type in STRINGS else node.parent
            if node is None or node.type not in STRINGS:
                continue
            parent = node.parent
            while parent is not None and (parent.type in SUMS or parent.type == "expression_list"):
                node, parent = parent, parent.parent
            if parent is None:
                continue
            if call := call_around(node):
                self.calls.append(call)
            if parent.parent and parent.parent.type in OBJECTS:
                self.objects.append(parent.parent)
            if not call and (name := self._constant_name(node)):
                path = local_path(self._templates.read(node))
                self.constants[name] = ELSEWHERE if path is None else path

    def of_call(self, call: Call) -> Iterator[Found]:
        verb = _VERB_CALL.fullmatch(call.name.lower())
        listed = [each for each in call.positional[:3] if _is_method(each)]
        if call.name in URL_MAKERS:
            if call.node.byte_range not in self._templates.used:
                url = self._templates.read(call.node)
                yield from [(call.node, "", url, None)] * url.startswith(BY_NAME)
            return
        if not (verb or listed or _REQUEST_CALL.search(call.name.lower())):
            return
        is_client = bool(call.receiver and _CLIENT.search(source_text(call.receiver)[-40:]))
        given = [call.argument("url path uri"), *(each for each in call.positional[:4] if each not in listed)]
        urls = (
            self._url(each, is_client or bool(_BARE_CLIENT.fullmatch(source_text(call.callee)[:20])))
            for each in given[: 2 if verb else 4]
            if each
        )
        if url := next(filter(None, urls), ""):
            holder = call.receiver or call.callee
            client = None if call_of(holder) or call.name == "fetch" else self._routers.of(holder)
            for method in [_method_of(verb)] if verb else self._methods(call, listed):
                yield (
                    call.node,
                    method,
                    url,
                    client if client and (client.expression or client.number < 0) else None,
                )

    def of_object(self, node: "Node") -> Iterator[Found]:
        """As in `{url: "/items", method: "put"}`, where it is not passed on at once."""
        pairs = pairs_of(node)
        for key in _URL_KEYS.intersection(pairs):
            if url := self._url(pairs[key], False):
                for method in self._templates.methods(pairs.get("method")) or [""]:
                    yield pairs[key], method, url, None

    def _methods(self, call: Call, listed: list["Node"]) -> list[str]:
        options = [self._templates.value(each) for each in call.positional]
        held = (pairs_of(each).get("method") for each in options if each.type in OBJECTS)
        given = [*listed, call.argument("method"), *held]
        if node := next(filter(None, given), None):
            return self._templates.methods(node)
        if named := self._templates.methods(call.argument("type"), ""):
            return named
        before = call.receiver and call_of(call.receiver)
        chained = (each.name for each in (*filter(None, [before]), *call.following()))
        if verb := next(filter(None, (_VERB_CALL.fullmatch(name.lower()) for name in chained)), None):
            return [_method_of(verb)]
        is_plain = all(each.type in OBJECTS and b"..." not in (each.text or b"") for each in options[1:])
        return [
            "GET"
            if call.name == "fetch" and is_plain
            else ""
            if is_plain or call.name != "fetch"
            else ANY_METHOD
        ]

    def _url(self, node: "Node", is_sure: bool) -> str:
        """`is_sure`: the call is a request whatever it is given, so a lone word may be a path."""
        if node.type in OBJECTS:
            return ""
        template = self._templates.read(node)
        if template.startswith(BY_NAME):
            return re.split("[?#{]", template)[0]
        path = local_path(template) or ""
        plain = with_constants(path, lambda _: UNKNOWN)
        if not _RELATIVE.fullmatch(plain) or plain.startswith("../"):
            return ""
        if not plain.replace(UNKNOWN, "").strip("/"):
            is_telling = "\x01" in path and (is_sure or _URL_NAME.search(path))
            return path if is_telling or path == "/" else ""
        return path if "/" in plain or is_sure else ""

    def _constant_name(self, value: "Node") -> str:
        """That of the function that returns a value, or of the variable, field or key that holds it."""
        names, node = list[str](), value
        for _ in range(_DEEPEST):
            if (parent := node.parent) is None:
                break
            first = parent.child_by_field_name("name") or parent.named_children[0]
            if parent.type == "return_statement" and not names:
                return self._definitions.at(parent.start_byte).name
            if parent.type == "pair":
                names.append(source_text(first).strip("\"'"))
            elif any(word in parent.type for word in _HOLDERS) and first != node:
                name = source_text(first).lstrip("$")
                owner = self._definitions.at(parent.start_byte)
                is_field = name.startswith(("self.", "this.", "this->"))
                if is_field and owner.parent:
                    owner, name = owner.parent, re.split("[.>]", name)[-1]
                if owner.name.rpartition(".")[2] == name:
                    return ".".join([owner.name, *reversed(names)])
                if owner.kind in TYPES | {"file", "module"} and name.isidentifier():
                    return ".".join(filter(None, [owner.name, name, *reversed(names)]))
                break
            elif parent.type not in ("object", "as_expression", "arrow_function"):
                break
            node = parent
        return ""


def _is_method(node: "Node") -> bool:
    text = source_text(node)[:30]
    return (
        text.strip("\"'").upper() in METHODS
        if node.type in STRINGS
        else bool(re.match(r"(?:http\.|Http)?Method(?:\.|::)?[A-Z]\w+\Z", text))
    )


def _method_of(verb: re.Match[str]) -> str:
    return "DELETE" if verb[1] == "del" else verb[1].upper()
