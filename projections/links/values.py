"""What an expression is worked out to be, and what the standard libraries' containers give back."""

from typing import NamedTuple

from lodemap.domain.expressions import FUNCTION, GENERIC, LIST, MAP, TUPLE, UNION
from lodemap.domain.word_set import word_set
from lodemap.projections.links.places import Destination


class Value(NamedTuple):
    """None stands for a value of which nothing is known."""

    place: Destination = Destination()
    """A symbol, module or package of the project. A library's thing has none, only a `name`."""
    is_object: bool = True
    """It is an object of that type, not the type, function or module itself."""
    name: str = ""
    arguments: tuple["Value | None", ...] = ()
    receiver: "Value | None" = None
    """What it was reached through, if it is a member."""

    @property
    def is_library(self) -> bool:
        return not (self.place.path or self.place.space)


LIBRARY_OBJECT = Value()
SELF = "self"


TRANSPARENT = word_set(
    "Box Rc Arc Mutex RwLock RefCell Cow Pin MutexGuard Ref RefMut unique_ptr shared_ptr Readonly Partial"
    " Required NonNullable Pick Omit Final ClassVar Annotated Mapped Nullable"
)
"""Types whose members are those of their first argument."""
_WRAPPERS = word_set(
    "Promise PromiseLike Task ValueTask Future CompletableFuture Awaitable Option Optional Result Generator"
    " Iterator AsyncGenerator AsyncIterator ContextManager Lazy ThreadLocal WeakReference SoftReference"
    " AtomicReference Supplier optional Pointer ShallowRef"
)
_BUILT_IN = word_set(
    "string str int long float double boolean bool char bytes list dict set array vec option"
)
_MAPS = word_set("dict Dict Mapping MutableMapping defaultdict OrderedDict")
"""A loop over one of these gives its keys, and one over any other map gives pairs."""
_GIVE_AN_ELEMENT = word_set(
    "get getmut getordefault getvalueordefault computeifabsent setdefault first firstordefault getfirst last"
    " lastordefault getlast single singleordefault elementat at pop popleft popfront popback shift peek poll"
    " pollfirst polllast remove removefirst removelast next previous dequeue front back top unwrap"
    " unwrapor unwraporelse unwrapordefault expect orelse orelseget orelsethrow value result load nth"
)
_GIVE_THE_SAME = word_set(
    "stream iterator listiterator iter itermut intoiter filter where sorted orderby orderbydescending"
    " distinct limit skip take rev reverse reversed slice sublist concat copy clone cloned copied asref asmut"
    " asderef tolist toarray tovec asenumerable findfirst findany maperr ok okor okorelse context withcontext"
    " configureawait peekable or"
)
GIVE_THEIR_TYPE_ARGUMENT = word_set(
    "GetService GetRequiredService Resolve Deserialize DeserializeObject Of For CreateInstance collect parse"
)
KEEP_THE_TYPE = word_set(
    "new default from clone unwrap expect lock read write borrow borrow_mut as_ref as_mut to_owned dup copy"
)
"""Where a project's type has no such method, it is derived, or belongs to a `TRANSPARENT` wrapper."""


def library_type(name: str, arguments: tuple[Value | None, ...]) -> Value | None:
    name = name.rpartition(".")[2]
    if arguments and name in TRANSPARENT:
        return arguments[0]
    if arguments and name in ("type", "Type"):
        return arguments[0] and arguments[0]._replace(is_object=False)
    if name == "Callable" and arguments:
        return Value(name=FUNCTION, arguments=arguments[-1:])
    name = {"Union": UNION, "tuple": TUPLE, "Tuple": TUPLE}.get(name, name)
    return Value(name=name, arguments=arguments)


def may_be_extended(value: Value) -> bool:
    """Whether an object of the project may be behind a value of a library's type."""
    return value.name[:1].isalpha() and value.name.lower() not in _BUILT_IN


def alternatives(value: Value | None) -> list[Value]:
    if value and value.name == UNION:
        return [each for option in value.arguments for each in alternatives(option)]
    return [value] if value else []


def one_of(values: list[Value]) -> Value | None:
    distinct = tuple(dict.fromkeys(values))
    return Value(name=UNION, arguments=distinct) if len(distinct) > 1 else next(iter(distinct), None)


def element(container: Value, *, indexed: bool) -> Value | None:
    arguments = container.arguments
    if len(arguments) != 2 or container.name in (TUPLE, "Result", "Generator"):
        return arguments[0] if arguments else None
    if indexed or container.name == MAP:
        return arguments[1]
    return arguments[0] if container.name in _MAPS else Value(name=TUPLE, arguments=arguments)


def unwrapped(value: Value) -> Value | None:
    return (value.arguments[0] if value.arguments else None) if value.name in _WRAPPERS else value


def library_result(container: Value, method: str) -> Value | None:
    """What a method or property of a library's generic type gives."""
    plain, arguments = method.lower().replace("_", ""), container.arguments
    if not arguments:
        return None
    if plain in _GIVE_THE_SAME:
        return container
    if plain == "enumerate":
        return Value(
            name=LIST, arguments=(Value(name=TUPLE, arguments=(None, element(container, indexed=False))),)
        )
    if plain in ("find", "findlast"):
        return element(container, indexed=False)
    if len(arguments) == 2:
        if plain in ("values", "valuesmut", "keys", "keyset"):
            return Value(name=LIST, arguments=(arguments[plain[0] == "v"],))
        if plain in ("items", "entries", "entryset"):
            return Value(name=LIST, arguments=(Value(name=TUPLE, arguments=arguments),))
        if plain in ("getkey", "key", "getvalue", "value", "second"):
            return arguments["key" not in plain]
    return element(container, indexed=True) if plain in _GIVE_AN_ELEMENT else None


def substituted(
    value: Value | None, arguments: tuple[Value | None, ...], own: Value | None, mark: str = GENERIC
) -> Value | None:
    """A member's type for one receiver: `own` in place of `self`, and the type parameters filled in."""
    if value is None or not (value.arguments or value.name):
        return value
    if value.name == SELF:
        return own
    if (
        (number := value.name.removeprefix(mark)).isdigit()
        and number != value.name
        and int(number) < len(arguments)
    ):
        return arguments[int(number)] or value
    return value._replace(
        arguments=tuple(substituted(each, arguments, own, mark) for each in value.arguments)
    )


def bounded(value: Value | None) -> Value | None:
    """A type parameter that nothing filled in has the members of its bound."""
    if value and value.name[:1] == GENERIC:
        return value.arguments[0] if value.arguments else None
    return value
