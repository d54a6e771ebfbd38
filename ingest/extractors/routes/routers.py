"""Says which rule of a framework a call falls under, and which router an expression is."""

import re
from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING

from lodemap.domain.expressions import PATH, is_known
from lodemap.domain.routes import APPLICATION, UNKNOWN, Mount, Router, path_of_regex, with_constants
from lodemap.ingest.extractors.definitions import TYPES, Definitions
from lodemap.ingest.extractors.expressions import ExpressionReader
from lodemap.ingest.extractors.names import dotted
from lodemap.ingest.extractors.routes.calls import (
    CALLS,
    FUNCTIONS,
    LISTS,
    OBJECTS,
    Call,
    call_around,
    call_of,
    items_of,
    source_text,
)
from lodemap.ingest.extractors.routes.frameworks import FRAMEWORKS
from lodemap.ingest.extractors.routes.rules import (
    CHAINED,
    DECORATED,
    Framework,
    Groups,
    Handles,
    Makes,
    Mounts,
    Prefixes,
    Rule,
)
from lodemap.ingest.extractors.routes.templates import STRINGS, TemplateReader
from lodemap.ingest.extractors.variables import Variable

if TYPE_CHECKING:
    from tree_sitter import Node

Matched = tuple[Framework, Rule]

_DEEPEST = 60
_LONGEST_CHAIN = 600
_ASSIGNMENTS = ("assignment", "declarator", "field_definition", "var_spec")
_PARAMETER_LISTS = ("parameter_list", "parameters")
_PATH_NAME = re.compile(r"(?i:path|prefix|url|base|endpoint)|\b[A-Z][A-Z_]")
_PATH_START = re.compile(r"(?:[A-Z]{3,7} +[\w.]*)?/|\*?\Z")


@cache
def rules_by_name(grammar: str) -> dict[str, list[tuple[str, Framework, Rule]]]:
    """Each with its name in full, which may say what it is called on, as in `gin.New`."""
    found = defaultdict(list)
    for framework in FRAMEWORKS:
        for rule in framework.rules if grammar in framework.grammars.split() else ():
            for name in rule.names.split():
                found[name.rpartition(".")[2]].append((name, framework, rule))
    return dict(found)


class Routers:
    def __init__(
        self,
        grammar: str,
        source: bytes,
        definitions: Definitions,
        expressions: ExpressionReader,
        templates: TemplateReader,
    ) -> None:
        self._rules = rules_by_name(grammar)
        self._source = source
        self._definitions = definitions
        self._expressions = expressions
        self._templates = templates
        self._frameworks = [each for each in FRAMEWORKS if grammar in each.grammars.split()]
        self._in_use: dict[Framework, bool] = {}
        self._matched: dict[tuple[int, int], Matched | None] = {}
        self._made: dict[tuple[int, int], Router] = {}
        self._receivers: dict[tuple[int, int], Router] = {}
        self._named: set[str] = set()
        self._clients: set[Router] = set()
        self._depth = 0
        self.mounts: dict[Mount, None] = {}
        self.prefixes: dict[tuple[Router, str], None] = {}

    def frameworks(self) -> list[Framework]:
        return list(filter(self._uses, self._frameworks))

    @property
    def may_be_passed(self) -> bool:
        """Whether the file has routers that it may hand to a function."""
        types = (each.router_types for each in self._frameworks if each.router_types)
        return bool(self._made) or any(re.search(each.encode(), self._source) for each in types)

    def scope(self, node: "Node") -> str:
        return self._definitions.at(node.start_byte).name

    def rule(self, call: Call) -> Matched | None:
        if call.name not in self._rules or self._depth > _DEEPEST:
            return None
        if (span := call.node.byte_range) not in self._matched:
            self._matched[span] = None
            self._depth += 1
            self._matched[span] = next(
                (
                    (framework, rule)
                    for name, framework, rule in self._rules[call.name]
                    if "." not in name or f".{dotted(source_text(call.callee))}".endswith(f".{name}")
                    if self._uses(framework) and self._applies(call, framework, rule)
                ),
                None,
            )
            self._depth -= 1
        return self._matched[span]

    def receiving(self, call: Call) -> Router:
        """The router that a call adds to."""
        if known := call.receiver and self.known(call.receiver):
            self._receivers[call.node.byte_range] = known
            return known
        if call.receiver and not source_text(_chain_start(call))[:1].isupper():
            return self.of(_chain_start(call))
        return self._around(call.node) or (
            self.of(_chain_start(call)) if call.receiver else Router(self.scope(call.node))
        )

    def of(self, node: "Node") -> Router:
        """Whatever an expression is, taken for a router."""
        if known := self.known(node):
            return known
        node, scope = self._templates.value(node), self.scope(node)
        if (variable := self._templates.local(node)) and (number := _parameter_number(variable)):
            return Router(self.scope(variable.match["local"][0]), "", number)
        call = call_of(node)
        if call and call.name in ("require", "import") and call.positional:
            node, call = call.positional[0], None
        if node.type in STRINGS:
            return Router(scope, PATH + self._templates.read(node))
        expression = self.callee(call) if call else self._expressions.read(node)
        return Router(scope, expression if is_known(expression) else "")

    def callee(self, call: Call) -> str:
        if (inner := call_of(call.callee)) and inner.name == "require":
            return self.of(call.callee).expression
        is_apart = call.receiver is not None and call.callee.start_byte > call.receiver.start_byte
        return self._expressions.callee(call.callee, call.receiver if is_apart else None)

    def known(self, node: "Node") -> Router | None:
        """None unless this file shows it to be a router or a client."""
        for _ in range(_LONGEST_CHAIN):
            node = self._templates.value(node)
            if (call := call_of(node)) is None:
                break
            matched = self.rule(call)
            if matched and isinstance(matched[1], Makes | Groups):
                return self.made(call, matched[1])
            if call.receiver is None or node.byte_range in self._receivers:
                return self._receivers.get(node.byte_range)
            node = call.receiver  # Routers' methods give the router back.
        if variable := self._templates.local(node):
            return self._parameter(variable)
        name = self._expressions.name(*node.byte_range) or ""
        return Router(self.scope(node) if "." in name else "", name) if name in self._named else None

    def is_client(self, node: "Node") -> bool:
        return self.known(node) in self._clients

    def made(self, call: Call, rule: Makes | Groups) -> Router:
        if (router := self._made.get(call.node.byte_range)) or self._depth > _DEEPEST:
            return router or Router()
        router = self._made[call.node.byte_range] = self._identity(call)
        prefixes = [each * (each != "/") for each in self.paths(call.argument(rule.prefix))]
        if isinstance(rule, Groups):
            prefixes = list(map(path_of_regex, prefixes)) if rule.is_regex else prefixes
            self._depth += 1
            parent = self.receiving(call)
            self._depth -= 1
            self.mounts.update((Mount(parent, each, router), None) for each in prefixes)
        else:
            self.prefixes.update(((router, each), None) for each in prefixes if each)
            self._clients.update([router] * rule.is_client)
        return router

    def paths(self, node: "Node | None") -> list[str]:
        """The templates of one path or of a list; with none given, the empty one."""
        given = items_of(node) if node and node.type not in FUNCTIONS | OBJECTS else []
        return [self._templates.read(each) for each in given] or [""]

    def is_path(self, node: "Node | None", framework: Framework) -> bool:
        first = next(iter(items_of(node)), None)
        if first is None or first.type in FUNCTIONS | OBJECTS:
            return False
        template = self._templates.read(first)
        if framework.relative_paths:
            return template != UNKNOWN
        literal = with_constants(template, lambda _: "").removeprefix(UNKNOWN)
        if template and not literal:  # A name alone, which may as well be that of a router.
            return bool(_PATH_NAME.search(template))
        return bool(_PATH_START.match(literal))

    def application(self, framework: Framework) -> Router | None:
        """The router above all of a framework's controllers, if it has one."""
        has_one = any(isinstance(rule, Prefixes) and rule.everywhere for rule in framework.rules)
        return APPLICATION if has_one else None

    def _uses(self, framework: Framework) -> bool:
        if framework not in self._in_use:
            self._in_use[framework] = bool(re.search(framework.sign, self._source)) and not (
                framework.unless and re.search(framework.unless, self._source)
            )
        return self._in_use[framework]

    def _applies(self, call: Call, framework: Framework, rule: Rule) -> bool:
        kind = self._definitions.at(call.node.start_byte).kind
        is_type = kind in TYPES
        if isinstance(rule, Makes):
            return (is_type or not call.is_annotation) and not (
                rule.is_client and not call.argument(rule.prefix)
            )
        if call.is_annotation != (isinstance(rule, Handles) and rule.handler == DECORATED):
            return False
        if call.is_annotation and call.receiver is None:
            return kind in ("function", "method") and framework.relative_paths
        if not self._is_receiver(call, framework):
            return False
        if isinstance(rule, Handles):
            return self._declares(call, framework, rule)
        if isinstance(rule, Mounts):
            return bool(self.children(call, framework, rule))
        if isinstance(rule, Groups | Prefixes):
            return bool(call.positional)
        return call.argument("1 viewset") is not None and self.is_path(call.argument("0 prefix"), framework)

    def _is_receiver(self, call: Call, framework: Framework) -> bool:
        if call.receiver and (known := self.known(call.receiver)):
            return known not in self._clients
        return not framework.receivers or bool(
            call.receiver and re.search(framework.receivers, source_text(_chain_start(call))[-80:])
        )

    def _declares(self, call: Call, framework: Framework, rule: Handles) -> bool:
        path, handler = call.argument(rule.path), call.argument(rule.handler)
        if rule.handler == DECORATED:
            return self.is_path(path, framework) or (path is None and framework.relative_paths)
        if rule.handler and (handler is None or handler.type in ("object", "dictionary")):
            return False
        if handler and handler == path:
            return self.has_path_before(call) and handler.type not in STRINGS
        if rule.methods.isdecimal() and not self._templates.methods(call.argument(rule.methods), ""):
            return False
        return self.is_path(path, framework) or (rule.methods != CHAINED and self.has_path_before(call))

    def has_path_before(self, call: Call) -> bool:
        """As in `route("/items").get(handler)`."""
        before: Call | None = call
        while before := before and before.receiver and call_of(before.receiver):
            if (matched := self.rule(before)) and isinstance(matched[1], Groups | Makes):
                return before.argument("0") is not None and before.positional[0].type not in OBJECTS
        return False

    def children(self, call: Call, framework: Framework, rule: Mounts) -> list["Node"]:
        if rule.child == "*":
            given = call.positional[self.is_path(call.argument(rule.prefix), framework) :]
        else:
            given = list(filter(None, [call.argument(rule.child)]))
        listed = (each.named_children[:1] if each.type == "tuple" else items_of(each) for each in given)
        return [each for items in listed for each in items if each.type not in FUNCTIONS | OBJECTS]

    def _identity(self, call: Call) -> Router:
        """One that is kept in a field or a top-level variable is known by that name, here and elsewhere."""
        scope, last = self.scope(call.node), call
        if call.is_annotation:
            return Router(scope)
        for last in call.following(_LONGEST_CHAIN):
            kinds = {type(rule) for *_, rule in self._rules.get(last.name, ())}
            if Groups in kinds and not (Mounts in kinds and last.positional[1:]):
                return Router(scope, "", -len(self._made) - 1)
        holder = last.node.parent
        holder = holder.parent if holder and holder.type == "expression_list" else holder
        if holder and any(word in holder.type for word in _ASSIGNMENTS):
            target = holder.child_by_field_name("name") or holder.named_children[0]
            variable = self._templates.local(target, declared=True)
            if not variable and (name := self._expressions.name(*target.byte_range)) and is_known(name):
                name = f"self.{name}" if "field" in holder.type else name
                self._named.add(name)
                return Router(scope if "." in name else "", name)
        return Router(scope, "", -len(self._made) - 1)

    def _around(self, node: "Node") -> Router | None:
        """The group in whose block or arguments a node stands."""
        start, parent = node.start_byte, node.parent
        while parent is not None:
            call = call_of(parent) if parent.type in CALLS else None
            if call and start >= call.callee.end_byte and (matched := self.rule(call)):
                if isinstance(matched[1], Groups):
                    return self.made(call, matched[1])
                if isinstance(matched[1], Handles) and (group := self.including(call, matched[1])):
                    return self.made(call, group)
            parent = parent.parent
        return None

    def including(self, call: Call, rule: Handles) -> Groups | None:
        """A route whose handler is other routes, as in `path("shop/", include(…))`, is a group."""
        handler = call.argument(rule.handler)
        inner = handler and call_of(handler)
        if inner and (matched := self.rule(inner)) and isinstance(matched[1], Mounts):
            return Groups(rule.names, "" if matched[1].prefix else rule.path, rule.is_regex)
        is_list = (
            handler and not rule.methods and (handler.type in LISTS - {"array_creation_expression", "array"})
        )
        if is_list or (handler and source_text(handler).endswith(".urls")):
            return Groups(rule.names, rule.path, rule.is_regex)
        return None

    def _parameter(self, variable: Variable) -> Router | None:
        name = variable.match["local"][0]
        function = name.parent
        for _ in range(3):
            function = function if function is None or function.type in FUNCTIONS else function.parent
        call = function and function.type in FUNCTIONS and call_around(function)
        if call and (matched := self.rule(call)) and isinstance(matched[1], Groups):
            return self.made(call, matched[1])
        if "type" in variable.match and (number := _parameter_number(variable)):
            typed = source_text(variable.match["type"][0])
            if any(each.router_types and re.search(each.router_types, typed) for each in self._frameworks):
                return Router(self.scope(name), "", number)
        return None


def _chain_start(call: Call) -> "Node":
    while call.receiver and (before := call_of(call.receiver)) and before.receiver:
        call = before
    return call.receiver or call.node


def _parameter_number(variable: Variable) -> int:
    """From 1; or 0 if it is no parameter."""
    name = variable.match["local"][0]
    if name.parent and name.parent.type == "arrow_function":
        return 1
    for holder in (name.parent, name.parent and name.parent.parent):
        if holder and holder.type.endswith(_PARAMETER_LISTS):
            return 1 + (holder.text or b"").count(b",", 0, name.start_byte - holder.start_byte)
    return 0
