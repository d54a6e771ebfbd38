"""Turns the calls and annotations that fall under a framework's rules into routes and mounts."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from inflection import singularize

from lodemap.domain.expressions import PATH, is_known, member
from lodemap.domain.routes import ANY_METHOD, METHODS, Mount, Route, Router, joined, path_of_regex
from lodemap.ingest.extractors.definitions import TYPES, Definition, Definitions
from lodemap.ingest.extractors.expressions import ExpressionReader
from lodemap.ingest.extractors.routes.calls import (
    FUNCTIONS,
    OBJECTS,
    Call,
    call_of,
    items_of,
    pairs_of,
    source_text,
)
from lodemap.ingest.extractors.routes.routers import Routers
from lodemap.ingest.extractors.routes.rules import (
    CHAINED,
    DECORATED,
    Framework,
    Groups,
    Handles,
    Makes,
    Mounts,
    Prefixes,
    Resources,
)
from lodemap.ingest.extractors.routes.templates import STRINGS, TemplateReader

if TYPE_CHECKING:
    from tree_sitter import Node

_METHOD_IN_NAME = re.compile(rf"(?:HTTP|MAP)?({'|'.join(METHODS)})(?:MAPPING)?")
_METHOD_IN_PATH = re.compile(r"([A-Z]{3,7}) ++[\w.]*+(?=/)")
_OF_ITS_RECEIVER = frozenset({"as_view", "bind"})
_DEEPEST_WRAPPER = 4


class RouteReader:
    def __init__(
        self,
        routers: Routers,
        definitions: Definitions,
        expressions: ExpressionReader,
        templates: TemplateReader,
    ) -> None:
        self._routers = routers
        self._definitions = definitions
        self._expressions = expressions
        self._templates = templates
        self.routes: dict[Route, tuple[int, int]] = {}
        """Each with its first and last byte."""
        self.inline: dict[Node, str] = {}
        """The handlers that have no name, each with one for it."""
        self.requested: list[tuple[Call, str, str]] = []
        """The annotations of clients, each with its method and URL."""

    def read(self, call: Call, annotations: dict[Definition, list[Call]], objects: Sequence["Node"]) -> bool:
        """Whether the call is part of a framework's routing."""
        if (matched := self._routers.rule(call)) is None:
            return False
        framework, rule = matched
        routers = self._routers
        if isinstance(rule, Makes | Groups):
            router = routers.made(call, rule)
            if call.is_annotation and (application := routers.application(framework)):
                routers.mounts[Mount(application, "", router)] = None
            for each in call.positional[1:] if isinstance(rule, Groups) else ():
                if each.type not in FUNCTIONS | OBJECTS and (name := routers.of(each)).expression:
                    routers.mounts[Mount(router, "", name)] = None  # A function that fills the group.
        elif isinstance(rule, Prefixes):
            router = (rule.everywhere and routers.application(framework)) or routers.receiving(call)
            routers.prefixes[router, self._templates.read(call.positional[0])] = None
        elif isinstance(rule, Mounts):
            self._mount(call, framework, rule, objects)
        elif isinstance(rule, Resources):
            self._resource(call, rule)
        elif rule.handler == DECORATED:
            self._annotated(call, framework, rule, annotations)
        elif group := routers.including(call, rule):
            router, handler = routers.made(call, group), call.argument(rule.handler)
            if handler and not call_of(handler):
                routers.mounts[Mount(router, "", routers.of(handler))] = None
        else:
            self._called(call, framework, rule)
        return True

    def read_passing(self, call: Call) -> None:
        """A router that is handed to a function holds the routes which that function adds to it."""
        routers = self._routers
        passed = [*enumerate(call.positional, 1), *([(1, call.receiver)] if call.receiver else [])]
        for number, node in passed:
            router = routers.known(node)
            if router and not routers.is_client(node) and (callee := routers.callee(call)):
                routers.mounts[Mount(router, "", Router(routers.scope(call.node), callee, number))] = None

    def read_implicit(self, framework: Framework, source: bytes) -> None:
        handled = {route.handler for route in self.routes}
        for found in re.finditer(framework.implicit_actions, source) if framework.implicit_actions else ():
            method = self._definitions.at(found.end())
            owner = method.name.rpartition(".")[0]
            if owner.endswith("Controller") and method.name not in handled and method.kind == "method":
                route = Route(
                    ANY_METHOD, "", Router(owner), "", method.name, otherwise=framework.without_prefix
                )
                self.routes[route] = method.start, method.end

    def _mount(self, call: Call, framework: Framework, rule: Mounts, objects: Sequence["Node"]) -> None:
        routers, given = self._routers, call.argument(rule.prefix)
        parent, children = routers.receiving(call), routers.children(call, framework, rule)
        mounted = [(given if routers.is_path(given, framework) else None, each) for each in children]
        keys = [source_text(each).partition(".")[2] for each in call.positional[:2]]
        if len(keys) == 2 and all(keys) and not mounted[0][0]:
            # As in a loop over `[{path: "/auth", route: auth}]`.
            rows = (pairs for each in objects if {*keys} <= (pairs := pairs_of(each)).keys())
            mounted = [(row[keys[0]], row[keys[1]]) for row in rows] or mounted
        for prefix, node in mounted:
            inner = call_of(node)
            matched = inner and inner.receiver is None and routers.rule(inner)
            if matched and not isinstance(matched[1], Makes):
                continue  # It finds its own place, in the group around it.
            if (child := routers.of(node)) != parent and (child.expression or child.number):
                for path in routers.paths(prefix):
                    routers.mounts[Mount(parent, path, child, rule.replaces and prefix is not None)] = None

    def _annotated(
        self, call: Call, framework: Framework, rule: Handles, annotations: dict[Definition, list[Call]]
    ) -> None:
        function = self._definitions.at(call.node.start_byte)
        owner = function.parent if function.parent and function.parent.kind in TYPES else None
        siblings = [each for each in annotations[function] if each is not call and self._routers.rule(each)]
        if call.name == framework.path_annotation and any(_method_in(each.name) for each in siblings):
            return
        given = call.argument(rule.path) or next(
            (
                each.argument("0 value")
                for each in annotations[function]
                if each.name == framework.path_annotation
            ),
            None,
        )
        paths, short = self._routers.paths(given), function.name.rpartition(".")[2]
        if rule.item:
            is_item = (flag := call.argument(rule.item)) and source_text(flag) == "True"
            paths = [f"{'{pk}/' if is_item else ''}{path_of_regex(paths[0] or short)}/"]
        router = self._routers.receiving(call) if call.receiver else Router((owner or function).name)
        marks = annotations.get(owner, []) if owner else []
        client = next((each for each in marks if each.name in framework.client_annotations.split()), None)
        for method in self._methods(call, rule):
            for path in paths:
                if client:
                    made = [
                        self._templates.read(each.argument("0 value")) for each in marks if each is not client
                    ]
                    base = self._templates.read(client.argument("path")) + "".join(
                        e for e in made if "/" in e
                    )
                    self.requested.append((call, method, joined(base, path)))
                    continue
                is_absolute = bool(framework.without_prefix) and path.startswith(("/", "~/"))
                route = Route(
                    method,
                    _tidy(path.lstrip("~"), framework),
                    Router() if is_absolute else router,
                    handler=function.name,
                    name=self._name(call, rule) or (short.replace("_", "-") if rule.item else short),
                    otherwise="" if is_absolute else framework.without_prefix,
                )
                self.routes[route] = call.node.start_byte, function.end

    def _called(self, call: Call, framework: Framework, rule: Handles) -> None:
        given = call.argument(rule.path)
        has_path = given != call.argument(rule.handler) and self._routers.is_path(given, framework)
        for path in self._routers.paths(given if has_path else None):
            if rule.methods == CHAINED:
                pairs = list(self._chained(call.positional[-1]))
            else:
                pairs = [(method, call.argument(rule.handler)) for method in self._methods(call, rule)]
            if spelled := _METHOD_IN_PATH.match(path):
                path, pairs = path[spelled.end() :], [(spelled[1], pairs[0][1])]
            path = _tidy(path_of_regex(path) if rule.is_regex else path.removesuffix("{$}"), framework)
            around = [each for each in call.positional[has_path:] if each != given and rule.handler == "-1"]
            for method, handler in pairs:
                self._add(call, method, path, handler, around if rule.methods != CHAINED else [], rule)

    def _add(
        self, call: Call, method: str, path: str, handler: "Node | None", around: list["Node"], rule: Handles
    ) -> None:
        scope, own = self._routers.scope(call.node), ""
        function = handler and self._inline_function(handler)
        if function:
            self.inline.setdefault(function, f"{method} {path}".strip())
            holder = self._definitions.at(function.start_byte)
            own = holder.name if holder.start == function.start_byte else ""
        nodes = [
            *filter(None, [handler]),
            *(each for each in around if each != handler and each.type not in STRINGS),
        ]
        named = dict.fromkeys(
            name for each in nodes for name in self._handlers(each, call, 0) if is_known(name)
        )
        name = self._name(call, rule)
        route = Route(method, path, self._routers.receiving(call), scope, own, tuple(named), name)
        self.routes[route] = call.callee.end_byte - 1, call.node.end_byte

    def _inline_function(self, handler: "Node") -> "Node | None":
        wrapper = call_of(handler)
        inner = wrapper.positional[-1] if wrapper and wrapper.positional else handler
        return inner if inner.type in FUNCTIONS else None

    def _handlers(self, node: "Node", route: Call, depth: int) -> Iterator[str]:
        """What a wrapper is given comes before the wrapper."""
        node = self._templates.value(node)
        if node.type in FUNCTIONS or depth > _DEEPEST_WRAPPER:
            return
        if call := call_of(node):
            if call.name in _OF_ITS_RECEIVER and call.receiver:
                yield self._expressions.read(call.receiver)
                return
            for each in (each for each in call.positional if each.type not in STRINGS):
                yield from self._handlers(each, route, depth + 1)
            yield self._routers.callee(call)
        elif node.type == "array_creation_expression":
            if len(items := items_of(node)) == 2:
                yield member(_class_name(items[0], self._expressions), self._templates.read(items[1]))
            elif uses := pairs_of(node).get("uses"):
                yield from self._handlers(uses, route, depth + 1)
        elif node.type in STRINGS:
            text = self._templates.read(node)
            if "@" in text:
                yield self._expressions.handler(node, None)
            elif owner := self._controller(route):
                yield member(owner, text)
            elif "." in text:
                yield PATH + text
        else:
            for each in items_of(node):
                yield _class_name(each, self._expressions)

    def _controller(self, route: Call) -> str:
        """The class in Laravel's `Route::controller(X::class)->group(…)` around a route."""
        node: Node | None = route.node
        while node is not None:
            call = call_of(node)
            while call and call.name != "controller":
                call = call.receiver and call_of(call.receiver)
            if call and call.positional:
                return _class_name(call.positional[0], self._expressions)
            node = node.parent
        return ""

    def _chained(self, node: "Node") -> Iterator[tuple[str, "Node | None"]]:
        call, handler, is_plain = call_of(node), None, True
        while call:
            handler = call.argument("0") or handler if call.name == "to" or _method_in(call.name) else handler
            if call.name in ("any", "route") or _method_in(call.name):
                is_plain = False
                yield _method_in(call.name) or ANY_METHOD, call.argument("0") or handler
            call = call.receiver and call_of(call.receiver)
        if is_plain:
            yield ANY_METHOD, node

    def _resource(self, call: Call, rule: Resources) -> None:
        routers, scope = self._routers, self._routers.scope(call.node)
        written, given = self._templates.read(call.argument("0 prefix")), call.argument("1 viewset")
        assert given is not None
        owner, router = _class_name(given, self._expressions), routers.receiving(call)
        *outer, last = [path_of_regex(written)] if rule.key else written.split(".")
        path = "".join(f"{each}/{{{singularize(each.rpartition('/')[2])}}}/" for each in outer) + last
        word = last.strip("/").rpartition("/")[2]
        key = rule.key or singularize(word).replace("-", "_")
        name = self._templates.read(call.argument("basename 2")) if rule.key else ".".join([*outer, word])
        only, without = (self._listed(call, each) for each in ("only", "except"))
        if is_known(owner):
            routers.mounts[Mount(router, path, Router(scope, owner))] = None
        for action in rule.actions:
            if action.name in without or (only and action.name not in only):
                continue
            called = rule.name.format(
                resource=name or singularize(word), action=action.route_name or action.name
            )
            below = joined(path, action.path.replace("{id}", f"{{{key}}}"))
            named = (member(owner, action.name),) if is_known(owner) else ()
            for method in action.methods.split():
                route = Route(method, below, router, scope, "", named, called, tuple(action.bases.split()))
                self.routes[route] = call.node.start_byte, call.node.end_byte

    def _listed(self, call: Call, option: str) -> list[str]:
        chained = (each.positional for each in call.following() if each.name == option)
        given = next(chained, None) or list(filter(None, [call.argument(option)]))
        return [self._templates.read(item) for each in given for item in items_of(each)]

    def _methods(self, call: Call, rule: Handles) -> list[str]:
        if not rule.methods:
            return [_method_in(call.name) or rule.default]
        chained = next((each.positional for each in call.following() if each.name == rule.methods), [])
        nodes = chained or list(filter(None, [call.argument(rule.methods)]))
        return [method for each in nodes for method in self._templates.methods(each)] or [rule.default]

    def _name(self, call: Call, rule: Handles) -> str:
        chained = (
            each.argument("0") for each in call.following() if each.name in ("name", "Name", "WithName")
        )
        given = call.argument(rule.name) or next(chained, None)
        return self._templates.read(given) if given and given.type in STRINGS else ""


def _method_in(name: str) -> str:
    found = _METHOD_IN_NAME.fullmatch(name.upper())
    return found[1] if found else ""


def _tidy(path: str, framework: Framework) -> str:
    return "" if path == "/" and not framework.keeps_slash else path


def _class_name(node: "Node", expressions: ExpressionReader) -> str:
    """What a node names; for PHP's `X::class`, the class."""
    is_literal = node.type == "class_constant_access_expression"
    return expressions.read(node.named_children[0] if is_literal else node)
