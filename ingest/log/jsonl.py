"""Events and payloads as JSON Lines: the format of exports and rotating backups, described in docs/log.md."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Annotated

import msgspec
import zstandard
from msgspec import Meta, Struct

from lodemap.domain.catalog import UPGRADE_HINT
from lodemap.domain.errors import InvalidInput, LogDamaged, LogTooNew
from lodemap.ingest.log import chain
from lodemap.ingest.log.chain import EventRow
from lodemap.ingest.log.exchange import EventPackage
from lodemap.ingest.payloads import Payload
from lodemap.ingest.text import marked_encoding

FORMAT = 1
LARGEST = 256 * 1024 * 1024
"""The most bytes of a line, and of a payload once unpacked."""
_HINT = "Nothing was imported. Export it again with `lodemap log export`."
# A project's id names a folder.
_PROJECT = re.compile(r"[A-Za-z0-9_-]{0,64}")

Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class ExportHeader(Struct, tag="log", omit_defaults=True):
    format: int
    origin: str = ""
    """Only in a backup: the home that it belongs to."""


class _PayloadLine(Struct, tag="payload", omit_defaults=True):
    digest: Hash
    data: bytes
    salt: bytes = b""


class _ErasedLine(Struct, tag="erased"):
    digest: str


class _EventLine(Struct, tag="event", omit_defaults=True):
    position: Annotated[int, Meta(ge=1, le=2**62)]
    topic: str
    hash: Hash
    envelope: msgspec.Raw
    previous: str = ""
    """Left out where it is the hash of the event before it in the file."""


class _EndLine(Struct, tag="end"):
    events: int


_ExportLine = ExportHeader | _PayloadLine | _ErasedLine | _EventLine | _EndLine
_decoder = msgspec.json.Decoder(_ExportLine)


def encode(packages: Iterable[EventPackage], origin: str = "") -> Iterator[bytes]:
    def line(record: _ExportLine) -> bytes:
        return msgspec.json.encode(record) + b"\n"

    yield line(ExportHeader(FORMAT, origin))
    count, last = 0, ""
    for package in packages:
        yield from (line(_PayloadLine(each.digest, each.data, each.salt)) for each in package.payloads)
        yield from (line(_ErasedLine(digest)) for digest in package.erased)
        row, previous = package.row, "" if package.previous == last else package.previous
        count, last = count + 1, chain.hash_of(row)
        yield line(_EventLine(row.position, row.topic, last, msgspec.Raw(chain.body_of(row)), previous))
    yield line(_EndLine(count))


def decode(lines: Iterable[bytes | str], name: str) -> Iterator[EventPackage]:
    """Checks every hash, and that nothing is cut off. Several exports may follow one another."""
    payloads: list[Payload] = []
    erased: list[str] = []
    count: int | None = None
    last, seen = "", False
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            record = _decoder.decode(text)
            if isinstance(record, ExportHeader) != (count is None):
                raise ValueError("an export starts with one line of the type `log`")
            match record:
                case ExportHeader():
                    if record.format > FORMAT:
                        raise LogTooNew(
                            f"{name} has format {record.format}, and this Lodemap reads up to {FORMAT}.",
                            UPGRADE_HINT,
                        )
                    count, last, seen = 0, "", True
                case _PayloadLine():
                    payloads.append(_checked(Payload(record.digest, record.data, record.salt)))
                case _ErasedLine():
                    erased.append(record.digest)
                case _EventLine():
                    row = EventRow(
                        record.position, record.topic, record.hash.encode() + bytes(record.envelope)
                    )
                    package = EventPackage(row, record.previous or last, tuple(payloads), tuple(erased))
                    _check(package, name)
                    payloads, erased, count, last = [], [], (count or 0) + 1, record.hash
                    yield package
                case _EndLine():
                    if record.events != count:
                        raise ValueError(f"it should end {record.events} events, but ends {count}")
                    count = None
        except (ValueError, RecursionError, msgspec.DecodeError, zstandard.ZstdError, LogDamaged) as error:
            raise InvalidInput(f"{name}, line {number}: {str(error).rstrip('.')}.", _HINT) from error
    if count is not None or not seen:
        raise InvalidInput(f"{name} is {'cut short' if seen else 'empty'}.", _HINT)


def _checked(payload: Payload) -> Payload:
    if not 0 <= zstandard.frame_content_size(payload.data) <= LARGEST:
        raise ValueError(f"a payload must state its size, of at most {LARGEST >> 20} MiB")
    if payload.content() is None:
        raise ValueError("the payload does not match its digest")
    return payload


def _check(package: EventPackage, name: str) -> None:
    if not chain.follows(package.row, package.previous):
        raise ValueError("the event does not match its hash, so it was changed or one before it is missing")
    try:
        envelope = chain.decode_row(package.row).envelope
    except LogTooNew as error:
        raise LogTooNew(error.message.replace("The log", name, 1), error.hint) from None
    if not _PROJECT.fullmatch(envelope.project) or envelope.time.tzinfo is None:
        raise ValueError("the event's project is not an id, or its time has no zone")
    # Only a file's contents may stay behind, since a scan can read them again.
    if absent := {*envelope.event.payloads()} - {
        *package.erased,
        *(each.digest for each in package.payloads),
    }:
        raise ValueError(f"the event's payload {min(absent)} does not come before it")


def read_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Yield the lines of a seekable export, which may be compressed or have a byte order mark."""
    try:
        if stream.read(4) == zstandard.FRAME_HEADER:
            stream.seek(0)
            reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
            stream, encoding = reader, "utf-8"
        else:
            stream.seek(0)
            encoding = marked_encoding(stream.read(4))
            stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, "replace")
        while line := text.readline(LARGEST + 1):
            if len(line) > LARGEST:
                raise InvalidInput(f"{name} has a line of more than {LARGEST >> 20} MiB.", _HINT)
            yield line
    except (OSError, zstandard.ZstdError) as error:
        raise InvalidInput(f"{name} cannot be read: {error}.", _HINT) from error


def origin_of(file: Path) -> str:
    """The home that a backup belongs to, or "" if the file does not say."""
    try:
        with file.open("rb") as stream:
            return msgspec.json.decode(next(read_lines(stream, file.name), ""), type=ExportHeader).origin
    except (OSError, InvalidInput, msgspec.DecodeError):
        return ""


def write_lines(lines: Iterable[bytes], file: Path, *, compressed: bool) -> None:
    with file.open("wb") as stream:
        if not compressed:
            stream.writelines(lines)
            return
        with zstandard.ZstdCompressor(write_checksum=True).stream_writer(stream) as packer:
            for line in lines:
                packer.write(line)
