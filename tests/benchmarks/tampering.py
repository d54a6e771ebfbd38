"""Makes one change at a time to a log's stored events and payloads, and counts what `log verify` catches.

python -m tests.benchmarks.tampering [--changes 1000] [--seed 0]
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from lodemap.domain.errors import LodemapError
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.sqlite_schema import TRIGGERS
from tests.homes import lived_in, ok
from tests.hooks import Agent
from tests.repositories import Repository

# The table, the rows that it can be done to, and the column in which one bit is flipped, or a statement.
_AT = "WHERE originator_version = :key"
CHANGES = {
    "a bit of an event": ("events", "1", "state"),
    "a bit of an event's name": ("events", "1", "topic"),
    "an erasure's version lowered": (
        "events",
        "topic LIKE 'payloads.erased@%'",
        f"UPDATE events SET topic = 'payloads.erased@0' {_AT}",
    ),
    "an event deleted": ("events", "1", f"DELETE FROM events {_AT}"),
    "an event moved": ("events", "1", f"UPDATE events SET originator_version = :key + 1000 {_AT}"),
    "an event overwritten by its neighbour": (
        "events",
        "originator_version > 1",
        f"UPDATE events SET (topic, state) = (SELECT topic, state FROM events {_AT} - 1) {_AT}",
    ),
    "a bit of the index": ("event_index", "1", "id"),
    "a bit of a payload": ("payloads", "data IS NOT NULL", "data"),
    "a bit of a salt": ("payloads", "length(salt)", "salt"),
    "a bit of a digest": ("payloads", "1", "digest"),
    "a payload deleted": ("payloads", "1", "DELETE FROM payloads WHERE digest = :key"),
    "a payload cut short": (
        "payloads",
        "data IS NOT NULL",
        "UPDATE payloads SET data = substr(data, 1, length(data) - 1) WHERE digest = :key",
    ),
    "a payload passed off as erased": (
        "payloads",
        "data IS NOT NULL",
        "UPDATE payloads SET data = NULL, salt = NULL, erased_by = (SELECT max(erased_by) FROM payloads)"
        " WHERE digest = :key",
    ),
}
_KEYS = {"events": "originator_version", "event_index": "position", "payloads": "digest"}


def change(file, kind, chance):
    """The triggers are put back, so that they give nothing away."""
    table, rows, how = CHANGES[kind]
    column = _KEYS[table]
    with closing(sqlite3.connect(file)) as db, db:
        for name in TRIGGERS:
            db.execute(f"DROP TRIGGER {name}")
        (key,) = chance.choice(db.execute(f"SELECT {column} FROM {table} WHERE {rows} ORDER BY 1").fetchall())
        if " " in how:
            db.execute(how, {"key": key})
        else:
            (value,) = db.execute(f"SELECT {how} FROM {table} WHERE {column} = ?", (key,)).fetchone()
            is_text = isinstance(value, str)
            data = bytearray(value.encode() if is_text else value)
            data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
            cast = "CAST(? AS TEXT)" if is_text else "?"
            db.execute(f"UPDATE {table} SET {how} = {cast} WHERE {column} = ?", (bytes(data), key))
        for name, trigger in TRIGGERS.items():
            db.execute(f"CREATE TRIGGER {name} {trigger}")


def contents(file):
    """Unpacked without Lodemap. A zstd frame has a few bits on which its content does not depend."""
    with closing(sqlite3.connect(file)) as db, suppress(zstandard.ZstdError):
        frames = db.execute("SELECT data FROM payloads WHERE data IS NOT NULL ORDER BY digest")
        return [zstandard.ZstdDecompressor().decompressobj().decompress(frame) for (frame,) in frames]
    return None


def is_caught(file):
    try:
        with EventLog.open(file) as log:
            return not log.verify().ok
    except LodemapError:
        return True


def measure(folder, changes, seed):
    """It fills the home that LODEMAP_HOME names."""
    shop = lived_in(lambda fixture: Repository(folder / "shop", fixture))
    Agent(shop.root, "two").do("From now on, never edit README.md")
    ok(shop.root, "rule", "add", "Always round refunds down")
    ok(shop.root, "rule", "remove", ok(shop.root, "rule", "list")["rules"][0]["id"])
    ok(shop.root, "forget", "--path", "private", "--yes")
    sound, copy = Path(os.environ["LODEMAP_HOME"], "log.db"), folder / "changed.db"
    chance, made, missed = random.Random(seed), Counter(), Counter()
    same_content = 0
    assert not is_caught(sound)
    for number in range(changes):
        kind = list(CHANGES)[number % len(CHANGES)]
        shutil.copy(sound, copy)
        change(copy, kind, chance)
        made[kind] += 1
        if is_caught(copy):
            continue
        if kind == "a bit of a payload" and contents(copy) == contents(sound):
            same_content += 1
        else:
            missed[kind] += 1
    return {"changes": changes, "made": dict(made), "same_content": same_content, "missed": dict(missed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LODEMAP_HOME": f"{folder}/home", "LODEMAP_RESIDENT": "0"}
        result = measure(Path(folder), options.changes, options.seed)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["missed"]))


if __name__ == "__main__":
    main()
