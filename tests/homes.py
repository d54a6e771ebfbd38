"""Fills a home with every kind of memory, and searches all its files for a text."""

import base64
import re
import sqlite3
from contextlib import closing, suppress

import zstandard

from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP


def ok(folder, *arguments, **options):
    done = lodemap(folder, *arguments, "--json", **options)
    assert done.status == 0, done.stderr + done.stdout
    return done.json


def lived_in(repository):
    """A shop with a task, a signal, a document and a private file, each with a word of its own."""
    shop = repository(
        SHOP + "--- private/plan.py\ndef launch_quetzalfile():\n    'Launch the refund plan.'\n"
    )
    Agent(shop.root).do("refund the order of wombatprompt", "src/shop/refunds.py")
    ok(shop.root, "secrete", "src/shop/refunds.py", "refunds upset axolotlsignal", "--type", "DANGER")
    shop.write("--- note.md\n# Refund rules\nA refund needs narwhalnote, see src/shop/refunds.py.\n")
    ok(shop.root, "document", "add", "note.md")
    return shop


def holding(home, text):
    """The files under the home in which the text is: plainly, or inside zstd frames and base64."""
    files = [file for file in sorted(home.rglob("*")) if file.is_file()]
    return [
        file.relative_to(home).as_posix()
        for file in files
        if text in file.name or any(text.encode() in layer.lower() for layer in _layers_of(file))
    ]


def _layers_of(file):
    data = file.read_bytes()
    yield from _layers(data)
    if data.startswith(b"SQLite"):
        # A large value is split over pages, and so is no whole frame in the file's bytes.
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as db,
        ):
            for (value,) in db.execute("SELECT data FROM payloads WHERE data IS NOT NULL"):
                yield from _layers(value)


def _layers(data):
    yield data
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
        with suppress(zstandard.ZstdError):
            rest = memoryview(data)[frame.start() :]
            yield from _layers(zstandard.ZstdDecompressor().decompressobj().decompress(rest))
    for encoded in re.findall(rb'"data":"([A-Za-z0-9+/=]+)"', data):
        yield from _layers(base64.b64decode(encoded))
