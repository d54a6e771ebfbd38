"""How code implements and calls what Protobuf and GraphQL files define."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lodemap.domain.facts import INCLUDES, INHERITS, REQUESTS, USES
from lodemap.domain.shared_names import FIELD, RPC, SCHEMA_TYPE
from lodemap.ingest.extractors.wiring.conventions import DEFINES, FILE, Convention, Hit, compiled, quoted

_ECMASCRIPT = "javascript typescript tsx vue svelte"
_CODE = f"python go java kotlin csharp rust ruby cpp dart {_ECMASCRIPT}"
_SERVED = (
    r"\b(\w{1,80})(?:Servicer\b|ImplBase\b|::Service\b)|\bUnimplemented(\w{1,80})Server\b|\b(\w++)\.\3Base\b"
    r"|\.(\w++)\.service\b|\bimpl (?:\w++::)*+(\w++) for\b"
)
_CALLED = r"\b(?:New)?(\w{1,80}?)(?:Blocking|Future|Coroutine)?(?:Stub|Client|Grpc)\b"
_FUNCTION = (
    r"^[ \t]*+(?:[\w<>\[\]?,.*]++ ){0,6}?(?:\([^()\n]{1,80}+\) )?(\w++) ?(?:\(|: ?(?:async|\(|function))"
)
_OPERATION = r"(?:^|[`\"])[ \t]*+(query|mutation|subscription)(?: ++\w++)? *+(?:\([^()]{0,2000}+\)\s*+)?\{"
_TOKEN = re.compile(r"\.\.\. ?\w++|\w++(?!\s*+:)|[{}()]")


def _defined_here(hit: Hit) -> str:
    return (
        hit.name
        if hit.owner
        and hit.owner_name.rpartition(".")[2] == hit.name
        and hit.owner.kind in ("function", "method")
        else ""
    )


def _all(pattern: str, hit: Hit) -> list[str]:
    """The names that a pattern finds in the whole file, or one that nothing has."""
    return _found(pattern, hit.match.string) or ["-"]


@lru_cache(maxsize=4)
def _found(pattern: str, text: str) -> list[str]:
    return list({next(filter(None, each.groups())): None for each in compiled(pattern).finditer(text)})[:20]


def _root_fields(hit: Hit) -> Iterator[str]:
    depth = 1
    for token in _TOKEN.findall(hit.match.string, hit.match.end(), hit.match.end() + 5000):
        depth += (token in "{(") - (token in "})")
        if not depth:
            return
        if depth == 1 and token.isidentifier():
            yield token


CONVENTIONS = (
    Convention(
        "protobuf graphql",
        "{ =",
        r"^(?:message|enum|type|input|interface|union|scalar|fragment) ++(\w++)",
        SCHEMA_TYPE,
        DEFINES,
        value=lambda hit: hit.name,
    ),
    Convention(
        "protobuf",
        "import",
        r"(?:[(<,] *+|stream |repeated |optional |^[ \t]++)(?:\w++\.){0,9}+([A-Z]\w++)(?! *+=)",
        SCHEMA_TYPE,
        USES,
    ),
    Convention("protobuf", "import", rf"^import (?:public )?{quoted('[^ ;]{1,200}?')}", FILE, INCLUDES),
    Convention("graphql", "{", r"(?:[:|&=] *+\[*+|\bimplements |\bon |\.\.\.)([A-Z]\w++)", SCHEMA_TYPE, USES),
    Convention("protobuf", "rpc", r"\brpc\s++(\w++)", RPC, DEFINES),
    Convention(
        _CODE,
        "Servicer ImplBase ::Service Grpc.Core addService tonic",
        _FUNCTION,
        RPC,
        INHERITS,
        _defined_here,
        members=lambda hit: _all(_SERVED, hit),
    ),
    # A Go server's methods may be in any file of its package, so they are known by their shape.
    Convention(
        "go",
        "pb proto v1. Unimplemented",
        r"^func \([^()]++\) ([A-Z]\w++)\(\s*+(?:\w++ context\.Context,\s*+\w++ \*\w++\.\w"
        r"|[^()]{0,200}?\w\.\w++(?<=Server)\b)",
        RPC,
        INHERITS,
    ),
    Convention(
        _CODE,
        "grpc Grpc tonic",
        r"\.([A-Za-z]\w++)\(",
        RPC,
        REQUESTS,
        lambda hit: hit.name.removesuffix("Async"),
        members=lambda hit: _all(_CALLED, hit),
    ),
    Convention(
        "graphql",
        "type",
        r"(?<![\w$])(\w++)\s*+[(:]",
        FIELD,
        DEFINES,
        lambda h: h.name * h.owner_name.endswith(f".{h.name}"),
    ),
    Convention(
        _ECMASCRIPT,
        "Query: Mutation: esolvers",
        _FUNCTION,
        FIELD,
        INHERITS,
        _defined_here,
        members=lambda hit: _all(r"\b([A-Z]\w++)(?:: ?|(?:: \w++)? = )\{", hit),
    ),
    Convention(
        f"java kotlin {_ECMASCRIPT}",
        "Mapping graphql Dgs",
        r"@(Query|Mutation|Subscription)Mapping\b|@Dgs(Query|Mutation)\b"
        r"|^[ \t]*+@(Query|Mutation|Subscription)\(\(",
        FIELD,
        INHERITS,
        lambda hit: hit.owner_name.rpartition(".")[2],
        members=lambda hit: [hit.name],
    ),
    Convention(
        "go",
        "Resolver)",
        r"^func \(\w++ \*?(\w+)Resolver\) (\w++)",
        FIELD,
        INHERITS,
        lambda hit: hit.match[2],
        members=lambda hit: [hit.name],
    ),
    Convention(
        "python",
        "ariadne graphene",
        rf"@\w++\.field\({quoted()}|\bdef resolve_(\w++)",
        FIELD,
        INHERITS,
    ),
    *(
        Convention(
            languages, signs, _OPERATION, FIELD, REQUESTS, _root_fields, members=lambda hit: [hit.name]
        )
        for languages, signs in (("graphql", "{"), (f"python {_ECMASCRIPT}", "gql graphql GraphQL"))
    ),
)
