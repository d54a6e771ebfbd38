"""Decodes a SCIP index with protobuf. The messages are those of `scip.proto`, less the fields not read."""

from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from lodemap.domain.errors import InvalidInput

MAX_INDEX_BYTES = 256 * 1024**2
DEFINITION, IMPORT, FORWARD_DEFINITION = 0x1, 0x2, 0x40
"""Bits of `Occurrence.symbol_roles`."""
POSITION_ENCODINGS = {1: ("utf-8", 1), 2: ("utf-16-le", 2), 3: ("utf-32-le", 4)}
"""By `Document.position_encoding`: a codec, and the bytes in one of its units."""

_MESSAGES = {
    "Index": ("Metadata metadata 1", "repeated Document documents 2"),
    "Metadata": ("ToolInfo tool_info 2", "string project_root 3"),
    "ToolInfo": ("string name 1", "string version 2"),
    "Document": (
        "string relative_path 1",
        "repeated Occurrence occurrences 2",
        "repeated SymbolInformation symbols 3",
        "string text 5",
        "int32 position_encoding 6",
    ),
    "Occurrence": ("repeated int32 range 1", "string symbol 2", "int32 symbol_roles 3"),
    "SymbolInformation": ("string symbol 1", "repeated Relationship relationships 4"),
    "Relationship": ("string symbol 1", "bool is_implementation 3"),
}
_REMAKE = "Make it again with an indexer such as scip-typescript or scip-python."


def read_index(file: Path) -> Any:
    """The `Index` message in a file."""
    try:
        if not file.is_file():
            raise InvalidInput(f"There is no SCIP index at {file}.", "Give the file that the indexer wrote.")
        if file.stat().st_size > MAX_INDEX_BYTES:
            raise InvalidInput(
                f"{file.name} is larger than the limit of {MAX_INDEX_BYTES // 1024**2} MB.",
                "Index the project in parts, and scan with each.",
            )
        index = index_message().FromString(file.read_bytes())
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}.", "Check its permissions.") from error
    except DecodeError as error:
        raise InvalidInput(f"{file.name} is not a SCIP index, or is cut short.", _REMAKE) from error
    if not index.documents:
        raise InvalidInput(f"{file.name} is not a SCIP index, or has no files in it.", _REMAKE)
    return index


@cache
def index_message() -> Any:
    schema = descriptor_pb2.FileDescriptorProto(name="scip.proto", package="scip", syntax="proto3")
    for message, fields in _MESSAGES.items():
        described = schema.message_type.add(name=message)
        for *repeated, kind, name, number in map(str.split, fields):
            label = "LABEL_REPEATED" if repeated else "LABEL_OPTIONAL"
            typed = {"type_name": f".scip.{kind}"} if kind in _MESSAGES else {"type": f"TYPE_{kind.upper()}"}
            described.field.add(name=name, number=int(number), label=label, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("scip.Index"))
