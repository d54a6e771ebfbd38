"""Reads a MyBatis mapper: the tables that each statement uses, and the method and types that it is for."""

from typing import Any

from lodemap.domain.facts import HERE, REFERS, USES
from lodemap.domain.shared_names import MAPPER, TABLE, SharedName
from lodemap.ingest.extractors.parts import Parts
from lodemap.ingest.extractors.sql_fragments import fragment_accesses

_STATEMENTS = ("select", "insert", "update", "delete")
_PARTS_NAMED = ("refid", "resultMap", "extends", "select")
_TYPES_NAMED = ("type", "resultType", "parameterType", "ofType", "javaType")


def read_mapper(root: Any, shift: int, parts: Parts) -> list[SharedName]:
    """`root` is lxml's, and its lines are `shift` short of the file's."""
    namespace, shared = root.get("namespace", ""), []
    for element in root.iterchildren(*_STATEMENTS, "sql", "resultMap") if namespace else ():
        if (name := element.get("id", "")) not in parts.names:
            continue
        for access in fragment_accesses(" ".join(element.itertext("*"))):
            parts.point(name, access.kind, "", TABLE, access.table, access.words)
        for inner in element.iter("*"):
            for other in filter(None, map(inner.get, _PARTS_NAMED)):
                parts.point(name, USES, HERE, "key", other.removeprefix(f"{namespace}."))
            for other in filter(None, map(inner.get, _TYPES_NAMED)):
                parts.point(name, USES, "", "symbol", other)
        if element.tag in _STATEMENTS:
            shared.append(SharedName(MAPPER, namespace, name, element.sourceline + shift))
            parts.point(name, REFERS, "", "symbol", f"{namespace}.{name}")
    return shared
