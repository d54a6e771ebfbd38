"""Measures routes and requests: python -m tests.benchmarks.routes --repos DIR [--misses] LISTING...

A listing is JSON that the application itself made: `repo`, a folder in DIR; `routes`, as its framework
prints them; `partial`, if it has only some; and `requests`, one `{stack, route}` for each that a run of its
tests made, with the `path:line` of the project's frames.
"""

import argparse
import json
import os
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from lodemap.api import Lodemap
from lodemap.ingest.extractors import extract


def plain(route):
    """Parameters without their names, by a rule of its own, so that Lodemap's spelling is measured too."""
    method, _, url = route.partition(" ")
    return f"{method} /" + re.sub(r"<[^>]*>|\{[^}]*\}|[:*]\w+", "*", url).strip("/").lower()


def holder(root, place, cache={}):  # noqa: B006
    """Like requests in one function share a link, so they are compared by function."""
    path, _, line = place.rpartition(":")
    if (root, path) not in cache:
        cache[root, path] = extract(path, (root / path).read_text(errors="replace")).facts.symbols
    around = [each.name for each in cache[root, path] if each.start <= int(line) <= each.end]
    return path, "".join(around[-1:])


def score(listing, root):
    answer = Lodemap(root).routes()
    found = {plain(f"{each.method} {each.url}") for each in answer.routes if not each.is_description}
    true = set(map(plain, listing["routes"]))
    linked, traced = defaultdict(set), defaultdict(set)
    for route in answer.routes:
        for place in route.requests:
            linked[holder(root, place)].add(plain(f"{route.method} {route.url}"))
    unlinked = []
    for request in listing["requests"]:
        holders, route = [holder(root, each) for each in request["stack"]], plain(request["route"])
        for each in holders:
            traced[each].add(route)
        if not any(route in linked[each] for each in holders):
            unlinked.append(f"{request['stack'][0]} {route}")
    links = [(each, route) for each in traced for route in linked[each]]
    return {
        "routes found": (sorted(true - found), len(true)),
        "routes right": ([], 0) if listing.get("partial") else (sorted(found - true), len(found)),
        "requests linked": (unlinked, len(listing["requests"])),
        "links right": (
            [f"{each} {route}" for each, route in links if route not in traced[each]],
            len(links),
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listings", nargs="+", type=Path)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    for file in arguments.listings:
        listing = json.loads(file.read_text())
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(LODEMAP_HOME=home, LODEMAP_RESIDENT="0")
            figures = score(listing, arguments.repos / listing["repo"])
        shown = (f"{name} {total - len(wrong)}/{total}" for name, (wrong, total) in figures.items() if total)
        print(f"{listing['repo']}: {', '.join(shown)}")
        for name, (wrong, _) in figures.items() if arguments.misses else ():
            print("".join(f"  not {name}: {each}\n" for each in dict.fromkeys(wrong)), end="")


if __name__ == "__main__":
    main()
