"""Makes a repository of several copies of a Python project, each under a package name of its own.

    python -m tests.benchmarks.tenfold path/to/django django path/to/new

No two copies share a file's path, and each one's imports lead into itself. It has one commit.
"""

import argparse
import os
from pathlib import Path

from tests.repositories import Repository


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("package")
    parser.add_argument("target", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    given = parser.parse_args()
    for path in filter(None, Repository(given.source, git=False).git("ls-files", "-z").split("\0")):
        if os.path.islink(source := given.source / path):
            continue
        content = source.read_bytes()
        for copy in range(given.copies):
            name = f"{given.package}{copy}"
            file = given.target / f"part{copy}" / path.replace(given.package, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            is_text = b"\0" not in content
            file.write_bytes(content.replace(given.package.encode(), name.encode()) if is_text else content)
    Repository(given.target)


if __name__ == "__main__":
    main()
