"""Works out what an expression is, in any language, with no code run."""

from collections.abc import Sequence

from lodemap.domain import expressions as spelled
from lodemap.domain.expressions import parse_type
from lodemap.domain.facts import Declaration
from lodemap.projections.links import values
from lodemap.projections.links.declared import MOST_HOPS, DeclaredTypes, Site
from lodemap.projections.links.index import remembered
from lodemap.projections.links.inference import is_common, is_property
from lodemap.projections.links.interface import Binding
from lodemap.projections.links.lookup import FUNCTIONS, Lookup, prefixes
from lodemap.projections.links.overloads import PERHAPS, Overload, best_overloads, fit_of, signature
from lodemap.projections.links.places import Destination
from lodemap.projections.links.values import LIBRARY_OBJECT, SELF, Value, alternatives, one_of

VARIABLES = frozenset({"variable", "constant", "property", ""})
"""The kinds of what holds a value. A field is no symbol, so it has no kind."""

_CALLABLE = FUNCTIONS - {"property"}
_EXTENSION = "extension"
_MOST_EXTENSIONS = 4
_AWAITED = ("Generator", "Iterator", "AsyncGenerator", "AsyncIterator")


class Types(DeclaredTypes):
    def __init__(self, lookup: Lookup) -> None:
        super().__init__(lookup)
        self._references: dict[tuple[Site, str, bool], Value | None] = {}

    def forget_reader(self) -> None:
        """Call before each file: what is remembered here is not noted as consulted again."""
        self._references.clear()

    def reference(self, site: Site, expression: str, *, called: bool = False) -> Value | None:
        """What an expression names. For a variable, that is the variable and not its value."""
        if site.hops:
            return self._reference(site, expression, called)
        key = site, expression, called
        if key not in self._references:
            self._references[key] = self._reference(site, expression, called)
        return self._references[key]

    def value(self, site: Site, expression: str) -> Value | None:
        return self._held(self.reference(site, expression), site.hops)

    def start(self, site: Site, dotted: str, called: bool) -> tuple[Value | None, Sequence[str]]:
        """As much of a dotted name as scopes and imports explain, and the members that follow."""
        path, scope, package, _ = site
        head, *rest = dotted.split(".")
        owner = self.lookup.owner(path, scope, package) if head in self.rules.RECEIVERS else None
        if owner and not (head == SELF and self._kind(owner) == "module" and not self.rules.IMPLICIT_SELF):
            own = Value(owner, bool(rest))
            if head == SELF:
                return own, rest
            bases = self.lineage(owner)[1:] if rest or self.rules.CALLS_SUPER else []
            found = (
                base
                for base in bases
                if not rest or (not base.is_library and self.owners(base.place, rest[0]))
            )
            base = next(found, LIBRARY_OBJECT)
            return base._replace(is_object=bool(rest)), rest
        for prefix in prefixes(scope) if self.rules.IMPLICIT_SELF else ():
            if self.index.entry(path, prefix).kind not in FUNCTIONS and head != prefix.rpartition(".")[2]:
                owner = self.lookup.owner(path, prefix, package)
                if owner and (member := self._own_member(Value(owner), head, called and not rest)):
                    kind = self._kind(member.place)
                    if kind in ("", "property") or (kind in _CALLABLE and not rest and kind != "constructor"):
                        return member, rest
        reached = self.lookup.name(path, scope, package, dotted)
        if reached is None:
            # An unknown name with a capital is some library's class, and a bare call a built-in function.
            return (Value(is_object=False, name=head) if dotted.lstrip("^")[0].isupper() else None), rest
        if not reached.place.path:
            return Value(is_object=False, name=head), rest
        if not reached.left:
            return Value(reached.place, False), ()
        return Value(reached.place, False), dotted.split(".")[len(rest) + 1 - reached.left :]

    def overloads(self, site: Site, function: Value, token: str) -> list[Overload]:
        """The declarations that a call with these arguments may mean, for a function or a class."""
        place = function.place
        name = place.symbol.rpartition(".")[2]
        if function.name == _EXTENSION:
            places = [place]
        elif self._kind(place) in _CALLABLE:
            receiver = function.receiver or Value(place._replace(symbol=place.symbol.rpartition(".")[0]))
            owners = self.owners(receiver.place, name) if receiver.place.symbol else []
            places = [member for _, member in owners] or [place]
        else:
            places = [place._replace(symbol=f"{place.symbol}.{name}")]
        found = [each for member in places for each in self._overloads(member)]
        if len(found) < 2 or (given := spelled.arguments_of(token)) is None:
            return list({signature(each.declaration): each for each in reversed(found)}.values())[::-1]
        arguments = [self._described(self.value(site, each)) for each in given]
        if function.name == _EXTENSION:
            arguments.insert(0, self._described(function.receiver))
        return best_overloads(found, arguments) or found

    def _reference(self, site: Site, expression: str, called: bool) -> Value | None:
        before, _, token = expression.rpartition(" ")
        if not before:
            return self._first(site, token, called)
        mark = token[0]
        if mark in (spelled.CALL, spelled.CALLBACK):
            work = self._result if mark == spelled.CALL else self._callback_parameter
            functions = alternatives(self.reference(site, before, called=True))
            return next(filter(None, (work(site, each, token) for each in functions)), None)
        value = self.value(site, before)
        if mark == ".":
            return self._member_or_extension(site, value, token[1:], called)
        if value is None:
            return None
        if mark == spelled.UNWRAP:
            return values.unwrapped(self._aliased(value, site.hops) or value)
        if mark == spelled.RESULT:
            position = int(token[1:])
            if value.name == spelled.TUPLE:
                return value.arguments[position] if position < len(value.arguments) else None
            if self.rules.SEVERAL_RESULTS:
                return value if not position or value == LIBRARY_OBJECT else None
        containers = (
            each for option in alternatives(value) for each in self._library_sides(option, site.hops)
        )
        found = (values.element(each, indexed=token == spelled.INDEX) for each in containers)
        return next(filter(None, found), LIBRARY_OBJECT if value == LIBRARY_OBJECT else None)

    def _first(self, site: Site, token: str, called: bool) -> Value | None:
        mark = token[:1]
        if mark in ("", "."):
            return self._member_or_extension(site, None, token[1:], called and bool(mark))
        if mark == spelled.VALUE:
            return self._type(site, parse_type(token[1:]))
        if mark == spelled.OBJECT:
            return Value(Destination(site.path, site.scope))
        if mark == spelled.FIXTURE:
            fixture = self.rules.fixture(site.path, site.scope, token[1:], self.lookup.imported)
            return Value(fixture, False, spelled.FIXTURE) if fixture else None
        if mark == spelled.PATH:
            return self._by_path(site.path, token[1:].replace(":", ".").split("."))
        return self.members(site, *self.start(site, token, called), called)

    def members(self, site: Site, found: Value | None, names: Sequence[str], called: bool) -> Value | None:
        """Go on from `start`."""
        # The functions of a nested object are symbols of the variable that holds the outermost.
        is_variable = found and names[1:] and not found.is_object and self._kind(found.place) == "variable"
        if found and is_variable and (inner := self.lookup.own(found.place, names[-1])):
            return Value(inner._replace(certain=False), False)
        for number, name in enumerate(names, 1):
            holder = self._held(found, site.hops)
            found = self._member_or_extension(site, holder, name, called and number == len(names))
        return found

    def _member_or_extension(self, site: Site, holder: Value | None, name: str, called: bool) -> Value | None:
        member = holder and self._member(holder, name, called, site.hops)
        if (
            not called
            or (member and not member.is_library)
            or (holder and holder.place.path and not holder.is_object)
        ):
            return member
        extensions = []
        for place in self.rules.extensions(site.path, site.package, name):
            receivers = [each.parameters[0] for each in self._overloads(place) if each.parameters]
            fit = max((fit_of(self._described(holder), each) for each in receivers), default=PERHAPS)
            if fit > PERHAPS or (fit and not is_common(name)):
                extensions.append((fit, Value(place, False, _EXTENSION, receiver=holder)))
        best = [each for fit, each in extensions if fit == max(fit for fit, _ in extensions)]
        return one_of(best) if 0 < len(best) <= _MOST_EXTENSIONS else member

    def _by_path(self, path: str, names: list[str]) -> Value | None:
        for length in range(len(names), 0, -1):
            module = self.lookup.imported(path, Binding(".".join(names[:length]), "", "", ""))[-1].place
            if module.path:
                reached = self.lookup.follow(module._replace(certain=False), names[length:])
                return Value(reached.place, False) if not reached.left or reached.place.symbol else None
        return None

    def _type_of(self, site: Site, expression: str) -> Value | None:
        held = self.value(site._replace(hops=site.hops + 1), expression) if site.hops < MOST_HOPS else None
        return held._replace(is_object=True) if held and not (held.is_library and held.is_object) else None

    def _held(self, reference: Value | None, hops: int) -> Value | None:
        """The value of a variable, field, property or fixture. Anything else is its own value."""
        if reference is None or reference.is_object:
            if reference and reference.name == spelled.UNION:
                held = (self._held(each, hops) for each in reference.arguments)
                return one_of([option for each in held for option in alternatives(each)])
            return values.bounded(reference)
        if reference.is_library:
            # A library's property, such as `Value`. Where types are declared, no other holds the project's.
            if (receiver := reference.receiver) is None:
                return reference
            return values.library_result(receiver, reference.name) or self._opaque(receiver)
        place = reference.place
        if not place.symbol:
            return reference
        declarations = self._declarations(place)
        is_field = any(each.parameters is None and each.value for each in declarations)
        if (kind := self._kind(place)) in VARIABLES or (is_field and kind in _CALLABLE):
            if kind == "constant" and not is_field and self.rules.IMPLICIT_SELF:
                return Value(place)  # An enum's constant, which may have methods of its own.
            declared = next(
                (n for n, each in enumerate(declarations) if each.parameters is None and each.value), None
            )
        elif reference.name == spelled.FIXTURE or any(map(is_property, declarations)):
            declared = 0
        else:
            return reference
        found = self._declared_for(reference, place, declared, hops) if declared is not None else None
        if found and reference.name == spelled.FIXTURE and found.name in _AWAITED:
            return values.unwrapped(found)
        return found

    def _member(self, holder: Value, name: str, called: bool, hops: int) -> Value | None:
        if holder.name == spelled.UNION:
            found = [self._member(each, name, called, hops) for each in alternatives(holder)]
            return one_of([each for each in found if each and not each.is_library]) or next(iter(found), None)
        if holder.is_library:
            return Value(is_object=False, name=name, receiver=holder if holder.is_object else None)
        if not holder.place.symbol:
            reached = self.lookup.follow(holder.place, [name])
            return None if reached.left else Value(reached.place, False)
        if member := self._own_member(holder, name, called):
            return member
        if aliased := self._aliased(holder, hops):
            return self._member(aliased, name, called, hops + 1)
        if name in values.KEEP_THE_TYPE and called:
            return Value(is_object=False, name=SELF, receiver=holder._replace(is_object=True))
        for base in self.lineage(holder.place)[1:] if self.rules.SEVERAL_RESULTS else ():
            if (base.place.symbol or base.name) == name:  # An embedded type is a field of its own name.
                return base
        outside = self._library_sides(holder, hops)
        return (
            Value(is_object=False, name=name, receiver=outside[0]) if outside and self.rules.TYPED else None
        )

    def _own_member(self, holder: Value, name: str, called: bool) -> Value | None:
        owners = self.owners(holder.place, name)
        if owners[1:] and (called or not self.rules.OVERLOADS):  # Else a field and a method may share a name.
            owners = [pair for pair in owners if self._kind(pair[1])] or owners
        if not owners:
            return None
        return Value(
            owners[0][1]._replace(certain=holder.place.certain and owners[0][1].certain),
            False,
            receiver=holder,
        )

    def _aliased(self, value: Value, hops: int) -> Value | None:
        if self._kind(value.place) != "type" or hops >= MOST_HOPS:
            return None
        found = self._declared(value.place, 0, hops + 1)
        return values.substituted(found, value.arguments, value)

    def _library_sides(self, value: Value, hops: int) -> list[Value]:
        """The library's types that a value is of: its own, those it extends, or the one it is an alias of."""
        if value.is_library or not value.place.symbol:
            return [value] if value.is_library else []
        if aliased := self._aliased(value, hops):
            return self._library_sides(aliased, hops + 1)
        found = (values.substituted(each, value.arguments, value) for each in self.lineage(value.place))
        return [each for each in found if each and each.is_library]

    def _result(self, site: Site, function: Value, token: str) -> Value | None:
        place, receiver = function.place, function.receiver
        written = spelled.type_argument_of(token)
        given = self._type(site, parse_type(written)) if written else None
        if function.is_library:
            if given and function.name in values.GIVE_THEIR_TYPE_ARGUMENT:
                return given
            if given and function.name in ("OfType", "Cast"):
                return Value(name=spelled.LIST, arguments=(given,))
            if function.is_object:
                is_function = function.name in (spelled.FUNCTION, "Func") and function.arguments
                return function.arguments[-1] if is_function else None
            if function.name == SELF:
                return receiver
            if not (receiver or self.rules.TYPED) and function.name[:1].isupper():
                return Value(name=function.name)  # A library's class makes one of its own.
            return (receiver and values.library_result(receiver, function.name)) or self._opaque(receiver)
        if not place.symbol and (place := self.rules.definition(place) or place) == function.place:
            return None
        kind = self._kind(place)
        if function.is_object or kind in VARIABLES or function.name == spelled.FIXTURE:
            held = (
                self._aliased(function, site.hops) if function.is_object else self._held(function, site.hops)
            )
            if held is None or site.hops >= MOST_HOPS:
                return None
            return self._result(site._replace(hops=site.hops + 1), held, token)
        if kind not in _CALLABLE:
            return Value(place._replace(certain=False))
        if self.rules.OVERLOADS and (chosen := self.overloads(site, function, token)):
            found = self._declared_for(function, chosen[0].place, chosen[0].index, site.hops)
            found = found if given else self._inferred(site, found, chosen[0].declaration, token)
        else:
            declared = (n for n, each in enumerate(self._declarations(place)) if each.value)
            found = self._declared_for(function, place, next(declared, 0), site.hops)
        return values.substituted(found, (given,), None, spelled.GENERIC * 2) if given else found

    def _inferred(self, site: Site, result: Value | None, function: Declaration, token: str) -> Value | None:
        """A function's own type parameter is filled in by the argument that is declared with it."""
        if result and result.name.startswith(spelled.GENERIC * 2):
            for written, given in zip(
                function.parameters or (), spelled.arguments_of(token) or (), strict=False
            ):
                parameter = parse_type(written)
                if parameter.name == result.name and (value := self.value(site, given)):
                    return value
                if [each.name for each in parameter.arguments] == [result.name] and (
                    value := self.value(site, given)
                ):
                    return next(iter(value.arguments), None) or result
        return result

    def _opaque(self, receiver: Value | None) -> Value | None:
        """Where types are declared, what a library gives is the library's, unless it is generic."""
        is_plain = not receiver.arguments if receiver else self.rules.SEVERAL_RESULTS
        return LIBRARY_OBJECT if self.rules.TYPED and is_plain else None

    def _callback_parameter(self, site: Site, function: Value, token: str) -> Value | None:
        argument, position = map(int, token[1:].split("."))
        if function.is_library:
            if (container := function.receiver) is None or not container.arguments:
                return None
            if function.name == "forEach" and len(container.arguments) == 2 and self.rules.TYPED:
                return container.arguments[min(position, 1)]
            is_element = not position or function.name.lower().startswith("sort")
            return values.element(container, indexed=not self.rules.TYPED) if is_element else None
        for overload in self.overloads(site, function, spelled.CALL):
            for parameter in overload.parameters[argument : argument + 1]:
                taken = self._for_receiver(function, overload.place, parameter.value)
                if taken and position < len(given := self._inputs(self._aliased(taken, site.hops) or taken)):
                    return given[position]
        return None

    def _inputs(self, function: Value) -> Sequence[Value | None]:
        """The parameters of a function's type, or of an interface that has one method."""
        if function.is_library:
            return function.arguments
        place = function.place
        return [
            values.substituted(parameter.value, function.arguments, function)
            for name in self.index.entry(*place[:2]).abstract[:1]
            for method in self._overloads(place._replace(symbol=f"{place.symbol}.{name}"))[:1]
            for parameter in method.parameters
        ]

    def _declared_for(self, member: Value, place: Destination, index: int, hops: int) -> Value | None:
        found = self._declared(place, index, hops + 1) if hops < MOST_HOPS else None
        return self._for_receiver(member, place, found)

    def _for_receiver(self, member: Value, place: Destination, declared: Value | None) -> Value | None:
        if declared is None or not (declared.name or declared.arguments):
            return declared
        owner = place.symbol.rpartition(".")[0]
        receiver = member.receiver
        if receiver is None or member.name == _EXTENSION:
            own = self.lookup.owner(place.path, owner, self.index.entry(*place[:2]).package)
            return values.substituted(declared, (), own and Value(own._replace(certain=False)))
        arguments = receiver.arguments
        if receiver.place.symbol != owner:
            base = next((each for each in self.lineage(receiver.place) if each.place.symbol == owner), None)
            base = values.substituted(base, arguments, None)
            arguments = base.arguments if base else ()
        own_type = Value(receiver.place._replace(certain=False), arguments=receiver.arguments)
        return values.substituted(declared, arguments, own_type)

    @remembered
    def _declared(self, place: Destination, index: int, hops: int) -> Value | None:
        """The value of one declaration, with `self` and type parameters left open."""
        declarations = self._declarations(place)
        if index >= len(declarations) or not (written := declarations[index].value):
            return None
        if written == SELF:
            return Value(name=SELF)
        is_function = declarations[index].parameters is not None or written == spelled.OBJECT
        site = self._site(place, place.symbol if is_function else place.symbol.rpartition(".")[0], hops)
        found = self.reference(site, written)
        if found and not found.is_object:
            found = self._held(found, hops)
        return found and found._replace(place=found.place._replace(certain=found.is_library))
