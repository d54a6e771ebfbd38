"""The kinds of name that a framework shares between files with no import, and when two spellings are one."""

import re

from msgspec import Struct

TABLE = "table"
MODEL = "model"
"""A table, as a class maps it. It stands for the table where no schema or migration makes one."""
ENTITY = "entity"
"""A class whose table another file names."""
MAPPER = "mapper"
"""An interface whose methods are statements in XML."""
ENVIRONMENT = "env"
TAG = "tag"
TEMPLATE = "template"
RPC = "rpc"
FIELD = "field"
"""Of a GraphQL type."""
SCHEMA_TYPE = "schema type"
"""A Protobuf message or a GraphQL type."""
PRISMA = "prisma"
HELM = "helm"
SPACES = frozenset({ENVIRONMENT, TAG, TEMPLATE, RPC, FIELD, SCHEMA_TYPE, PRISMA, HELM})
"""Those that a `Pointer` has as its part. Tables are found as SQL's are."""


class SharedName(Struct, frozen=True, array_like=True, gc=False):
    """A name that a file defines for all others."""

    space: str
    name: str
    value: str
    """The symbol or the imported name that it stands for, if any."""
    line: int


def key_of(space: str, name: str) -> str:
    if space == TEMPLATE:
        folder, _, file = name.lower().strip("/").rpartition("/")
        name = f"{folder}/{file.partition('.')[0].lstrip('_')}"
    elif space in (TABLE, MODEL):
        name = name.lower()
    elif space not in (ENVIRONMENT, HELM):
        name = re.sub(r"[\W_]+", "", name).lower()
    return f"{space}:{name}"
