"""Reads the rows of a damaged SQLite file page by page, without following its B-trees."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

ColumnValue = int | str | bytes | None

_TABLE_LEAF, _INDEX_LEAF, _INDEX_INNER = 13, 10, 2
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_WAL_HEADER, _FRAME_HEADER = 32, 24
_USUAL_PAGE = 4096


def rows_in(file: Path) -> Iterator[tuple[int | None, list[ColumnValue]]]:
    """Each row of every table and index, with its rowid if it has one. Damaged ones may be among them."""
    with ExitStack() as resources:
        pages = _Pages(file, resources)
        for number in range(1, pages.count + 1):
            page, start = pages.read(number), 100 if number == 1 else 0
            if len(page) < start + 12 or page[start] not in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_INNER):
                continue
            kind, cells = page[start], int.from_bytes(page[start + 3 : start + 5])
            first = start + (12 if kind == _INDEX_INNER else 8)
            for at in range(first, min(first + 2 * cells, len(page)), 2):
                with suppress(IndexError, ValueError):
                    yield pages.cell(page, kind, int.from_bytes(page[at : at + 2]))


class _Pages:
    def __init__(self, file: Path, resources: ExitStack) -> None:
        self._main = resources.enter_context(file.open("rb"))
        stated = int.from_bytes(self._main.read(18)[16:])
        self._size = stated if stated in {1 << power for power in range(9, 16)} else _USUAL_PAGE
        self._newer: dict[int, int] = {}
        """Where the write-ahead file has a committed copy of a page."""
        if (wal := Path(f"{file}-wal")).is_file():
            self._wal = resources.enter_context(wal.open("rb"))
            self._read_frames()
        whole = -(-file.stat().st_size // self._size)
        self.count = whole + len(self._newer)

    def _read_frames(self) -> None:
        salts, open_frames = self._wal.read(_WAL_HEADER)[16:24], {}
        while len(frame := self._wal.read(_FRAME_HEADER + self._size)) == _FRAME_HEADER + self._size:
            if frame[8:16] == salts:
                number, commits = struct.unpack_from(">II", frame)
                open_frames[number] = self._wal.tell() - self._size
                if commits:
                    self._newer |= open_frames
                    open_frames = {}

    def read(self, number: int) -> bytes:
        stream = self._wal if number in self._newer else self._main
        stream.seek(self._newer.get(number, (number - 1) * self._size))
        return stream.read(self._size)

    def cell(self, page: bytes, kind: int, at: int) -> tuple[int | None, list[ColumnValue]]:
        size, at = _varint(page, at + 4 * (kind == _INDEX_INNER))
        rowid, at = _varint(page, at) if kind == _TABLE_LEAF else (None, at)
        if size > self.count * self._size:
            raise ValueError("a row is larger than its file")
        # How much of a row stays in its page: "Cell Payload Overflow Pages" in SQLite's file format.
        most = self._size - 35 if kind == _TABLE_LEAF else (self._size - 12) * 64 // 255 - 23
        least = (self._size - 12) * 32 // 255 - 23
        local = size if size <= most else least + (size - least) % (self._size - 4)
        local = local if local <= most else least
        record, following = bytearray(page[at : at + local]), page[at + local : at + local + 4]
        while len(record) < size:
            number = int.from_bytes(following)
            if not number or len(overflow := self.read(number)) <= 4:
                raise ValueError("a row's overflow is gone")
            following = overflow[:4]
            record += overflow[4 : 4 + size - len(record)]
        return rowid, _values(bytes(record))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for offset in range(8):
        value = value << 7 | data[at + offset] & 0x7F
        if data[at + offset] < 0x80:
            return value, at + offset + 1
    return value << 8 | data[at + 8], at + 9


def _values(record: bytes) -> list[ColumnValue]:
    body, at = _varint(record, 0)
    header_end, values = body, list[ColumnValue]()
    while at < header_end and len(values) < 8:
        kind, at = _varint(record, at)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_SIZES.get(kind, 0)
        data, body = record[body : body + size], body + size
        if kind >= 12:
            values.append(data.decode("utf-8", "replace") if kind % 2 else data)
        else:
            values.append(int.from_bytes(data, signed=True) if size else {8: 0, 9: 1}.get(kind))
    return values
