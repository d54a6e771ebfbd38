"""Reads the routes in Rails' routing language, where each block changes what the words in it mean."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from inflection import camelize, pluralize, singularize
from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.facts import ROOT
from lodemap.domain.routes import ANY_METHOD, METHODS, Route, Router, joined
from lodemap.ingest.extractors.routes.calls import Call, call_of, items_of, source_text
from lodemap.ingest.extractors.routes.templates import TemplateReader

if TYPE_CHECKING:
    from tree_sitter import Node

SIGN = re.compile(rb"routes\.(?:draw|append|prepend)\b|(?m:^(?:namespace|resources|scope) [:\"'])")
_ACTIONS = (
    ("index", "GET", False, ""),
    ("create", "POST", False, ""),
    ("new", "GET", False, "new"),
    ("edit", "GET", True, "edit"),
    ("show", "GET", True, ""),
    ("update", "PATCH PUT", True, ""),
    ("destroy", "DELETE", True, ""),
)
"""Each with its methods, whether it is for one item, and the end of its path."""
_VERBS = {method.lower(): method for method in METHODS} | {"match": ANY_METHOD, "root": "GET"}
_OPTIONAL = re.compile(r"\([^()]*+\)")
_DEEPEST = 30

_Found = Iterator[tuple[Route, tuple[int, int]]]


class _Place(Struct, frozen=True):
    """A path, with the words that the name of a route there ends with."""

    path: str = ""
    name: str = ""


class _Scope(Struct, frozen=True):
    at: _Place = _Place()
    module: str = ""
    controller: str = ""
    collection: _Place | None = None
    member: _Place | None = None
    action_first: bool = False
    shallow: _Place | None = None
    outermost: _Place = _Place()
    """That of the namespaces alone, to which shallow routes go back."""
    depth: int = 0


class RailsReader:
    def __init__(self, templates: TemplateReader) -> None:
        self._templates = templates
        self._concerns: dict[str, Node] = {}

    def read(self, root: "Node") -> _Found:
        return self._block(root, _Scope())

    def _block(self, node: "Node | None", scope: _Scope) -> _Found:
        scope = replace(scope, depth=scope.depth + 1)
        for child in node.named_children if node and scope.depth < _DEEPEST else ():
            call = call_of(child)
            yield from self._statement(call, scope) if call else self._block(child, scope)

    def _statement(self, call: Call, scope: _Scope) -> _Found:
        first = self._text(call, "0")
        if call.receiver is not None:
            yield from self._block(call.block, scope)
        elif call.name in ("resources", "resource"):
            for each in call.positional:
                yield from self._resource(call, self._templates.read(each), scope)
        elif call.name in _VERBS:
            yield from self._verb(call, scope)
        elif call.name in ("namespace", "scope"):
            own = first if call.name == "namespace" else ""
            path, name = self._text(call, "path", first), self._text(call, "as", own)
            at = _Place(joined(scope.at.path, path), _words(scope.at.name, name))
            inner = replace(
                scope,
                at=at,
                module=_module(scope.module, self._text(call, "module", own)),
                controller=self._text(call, "controller", scope.controller),
                outermost=scope.outermost if scope.collection else at,
            )
            yield from self._block(
                call.block, replace(inner, shallow=at) if self._is_shallow(call) else inner
            )
        elif call.name == "concern" and call.block:
            self._concerns[first] = call.block
        elif call.name == "concerns":
            for each in (item for given in call.positional for item in items_of(given)):
                yield from self._block(self._concerns.get(self._templates.read(each)), scope)
        elif call.name == "controller":
            yield from self._block(call.block, replace(scope, controller=first))
        else:
            yield from self._block(call.block, _on(call.name, scope))

    def _resource(self, call: Call, name: str, scope: _Scope) -> _Found:
        is_single, word = call.name == "resource", self._text(call, "as", name)
        path, key = self._text(call, "path", name), self._text(call, "param", "id")
        one = word if is_single else singularize(word)
        shallow = scope.shallow or (scope.outermost if self._is_shallow(call) else None)
        above = shallow if shallow and not is_single else scope.at
        many = _Place(joined(scope.at.path, path), _words(scope.at.name, word))
        item_path = joined(above.path, path)
        item = many if is_single else _Place(f"{item_path}/:{key}", _words(above.name, one))
        inner = replace(
            scope,
            at=many if is_single else _Place(f"{item_path}/:{one}_{key}", item.name),
            module=_module(scope.module, self._text(call, "module")),
            controller=self._text(call, "controller", pluralize(name) if is_single else name),
            collection=many,
            member=item,
            action_first=False,
            shallow=shallow,
        )
        only, without = call.argument("only"), self._list(call, "except")
        for action, methods, is_item, end in _ACTIONS[is_single:]:
            if action not in without and (only is None or action in self._list(call, "only")):
                at = item if is_item else many
                called = _words(end, _words(scope.at.name, one) if end == "new" else at.name)
                for method in methods.split():
                    yield _route(call, method, joined(at.path, end), inner, inner.controller, action, called)
        for concern in self._list(call, "concerns"):
            yield from self._block(self._concerns.get(concern), inner)
        yield from self._block(call.block, inner)

    def _verb(self, call: Call, scope: _Scope) -> _Found:
        scope = _on(self._text(call, "on"), scope)
        path, target = self._text(call, "0"), self._text(call, "to")
        for pair in call.node.named_children[-1].named_children[:1] if not call.positional else ():
            if pair.type == "pair" and pair.named_children[0].type == "string":
                path, target = map(self._templates.read, (pair.named_children[0], pair.named_children[-1]))
        if call.name == "root":
            path, target = "", target or path
        words = [each for each in _OPTIONAL.sub("", path).replace("-", "_").split("/") if each]
        plain = [each for each in words if each[0] not in ":*"]
        controller, _, action = target.rpartition("#")
        if not target:
            is_short = len(words) > 1 and plain == words and not call.argument("action controller")
            controller, action = "/".join(words[:-1]) if is_short else "", "".join(plain[-1:])
        controller = controller or self._text(call, "controller", scope.controller)
        own = self._text(call, "as", "root" if call.name == "root" else "_".join(words) * (plain == words))
        name = own and (_words(own, scope.at.name) if scope.action_first else _words(scope.at.name, own))
        methods = self._templates.methods(via) if (via := call.argument("via")) else [_VERBS[call.name]]
        if (given := call.argument("path")) and given.type != "nil":
            path = self._templates.read(given)
        below = joined(scope.at.path, path)
        for method in methods:
            yield _route(call, method, below, scope, controller, self._text(call, "action", action), name)

    def _text(self, call: Call, place: str, otherwise: str = "") -> str:
        node = call.argument(place)
        return otherwise if node is None else "" if node.type == "nil" else self._templates.read(node)

    def _list(self, call: Call, place: str) -> list[str]:
        return [self._templates.read(each) for each in items_of(call.argument(place))]

    def _is_shallow(self, call: Call) -> bool:
        return (flag := call.argument("shallow")) is not None and source_text(flag) == "true"


def _on(word: str, scope: _Scope) -> _Scope:
    if word == "shallow":
        return replace(scope, shallow=scope.outermost)
    place = {"member": scope.member, "collection": scope.collection}.get(word)
    return replace(scope, at=place, action_first=True) if place else scope


def _route(
    call: Call, method: str, path: str, scope: _Scope, controller: str, action: str, name: str
) -> tuple[Route, tuple[int, int]]:
    owner = ".".join(map(camelize, filter(None, _module(scope.module, controller).split("/"))))
    is_named = controller and action.isidentifier()
    named = (f"{ROOT}{owner}Controller.{action}",) if is_named else ()
    route = Route(
        method, _OPTIONAL.sub("", _OPTIONAL.sub("", path)).rstrip("/"), Router(), "", "", named, name
    )
    return route, (call.node.start_byte, call.block.start_byte if call.block else call.node.end_byte)


def _module(outer: str, inner: str) -> str:
    return inner if inner.startswith("/") else f"{outer}/{inner}"


def _words(*names: str) -> str:
    return "_".join(filter(None, names)).replace("/", "_")
