"""The terms in which `frameworks.py` describes a framework.

`names` are those of calls, decorators or annotations, with spaces between. A *place* says where an argument
is: positions and keywords, of which the first that is given counts, as in `"0 path"`.
"""

from msgspec import Struct

DECORATED = "@"
"""The place of a handler that is the function under the decorator or annotation."""
CHAINED = "chained"
"""The place of methods that come with their handlers, as in `get(list).post(create)`."""


class Handles(Struct, frozen=True):
    """Declares a route."""

    names: str
    path: str = "0"
    handler: str = "-1"
    methods: str = ""
    """A place, or the name of a call chained after this one. By default the method is in the name."""
    default: str = "ANY"
    name: str = "name"
    is_regex: bool = False
    item: str = ""
    """The place of a flag that puts it below a resource's item. Its path is then by default its name."""


class Makes(Struct, frozen=True):
    """Makes a router; as an annotation, makes one of a class."""

    names: str
    prefix: str = ""
    is_client: bool = False
    """It makes no router but a client, whose requests start with the prefix."""


class Groups(Struct, frozen=True):
    """Makes a router within the receiver. It is the call's result, and that of the routes in its block."""

    names: str
    prefix: str = "0"
    is_regex: bool = False


class Prefixes(Struct, frozen=True):
    """Sets the receiver's own prefix."""

    names: str
    everywhere: bool = False
    """It sets that of all the application's controllers."""


class Mounts(Struct, frozen=True):
    """Puts a router within the receiver."""

    names: str
    child: str
    """A place, or `*` for every argument but the prefix."""
    prefix: str = ""
    replaces: bool = False


class Action(Struct, frozen=True):
    name: str
    methods: str
    path: str
    """Below the resource's. `{id}` stands for its key."""
    route_name: str = ""
    bases: str = ""
    """The library's classes that bring it. With none, it always exists."""


class Resources(Struct, frozen=True):
    """Declares the usual routes of a class. Its place is 1, and that of its path 0."""

    names: str
    actions: tuple[Action, ...]
    key: str = ""
    """The name of the parameter; by default, the singular of the resource's."""
    name: str = "{resource}.{action}"


Rule = Handles | Makes | Groups | Prefixes | Mounts | Resources


class Framework(Struct, frozen=True, eq=False):
    name: str
    grammars: str
    rules: tuple[Rule, ...]
    sign: bytes = b""
    """A pattern that a file must match somewhere."""
    unless: bytes = b""
    relative_paths: bool = False
    """A path need not start with a slash."""
    receivers: str = ""
    """If given, a receiver that is not known to be a router must be named so."""
    router_types: str = ""
    """A pattern for the types of the parameters that hold routers."""
    path_annotation: str = ""
    """One that gives a method's path where the annotation for its HTTP method has none."""
    client_annotations: str = ""
    """Those of a type whose methods' annotations are requests."""
    without_prefix: str = ""
    """The path of a route that has none, in a class that has none."""
    implicit_actions: bytes = b""
    """A pattern for the start of a controller's method that is a route with no annotation."""
    keeps_slash: bool = False
    """`/` below `/items` is `/items/`."""
