"""Counts the secrets that redaction misses, and the innocent lines that it changes.

python -m tests.benchmarks.redaction [FOLDER]    with a folder, also the lines changed in its files
"""

import sys
import time
from pathlib import Path

from lodemap.domain.redaction import redact
from tests.secret_lines import FOLDER, false_alarms, misses

SEEDS = 20


def main():
    for name in sorted({file.stem.partition("-")[0] for file in FOLDER.iterdir()}):
        for what, count in (("missed", misses), ("false alarms", false_alarms)):
            runs = [count(name, redact, seed) for seed in range(SEEDS)]
            wrong, size = sum(len(found) for found, _ in runs), runs[0][1]
            print(f"{name}: {what} {wrong / size / SEEDS:.1%} of {size} lines, with {SEEDS} sets of keys")
            for line in runs[0][0]:
                print(f"    {line!r} -> {redact(line)!r}")
    for folder in sys.argv[1:]:
        files = [file for file in Path(folder).rglob("*.*") if file.is_file() and ".git" not in file.parts]
        texts = [text for file in files if "\0" not in (text := file.read_text("utf-8", "replace"))]
        began = time.process_time()
        shown = [redact(text, in_file=True) for text in texts]
        speed = sum(map(len, texts)) / 1e6 / (time.process_time() - began)
        pairs = [zip(a.split("\n"), b.split("\n"), strict=True) for a, b in zip(texts, shown, strict=True)]
        changed = [(old, new) for each in pairs for old, new in each if old != new]
        for old, new in changed:
            print(f"    {old.strip()[:110]!r} -> {new.strip()[:70]!r}")
        total = sum(text.count("\n") for text in texts)
        print(f"{folder}: {len(changed):,} of {total:,} lines changed, at {speed:.1f} MB/s")


if __name__ == "__main__":
    main()
