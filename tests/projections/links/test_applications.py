"""Routes, requests, and the names that frameworks share between files."""

import random

import pytest

from lodemap.domain.facts import decode_symbols
from tests.projections.links.applications import ROUTED, WIRED
from tests.projections.links.maps import CHECKOUT, Map
from tests.repositories import parse_files

ALL = ROUTED | WIRED


def split(name):
    files = parse_files(ALL[name])
    listed = {part: files.pop(part, "").strip().splitlines() for part in ("routes", "requests", "links")}
    return files, listed


def every_link(mapped):
    projection = mapped.projection
    return [
        (path, link)
        for path, links in projection.links(CHECKOUT, projection.files(CHECKOUT))
        for link in links
    ]


def state(mapped):
    projection = mapped.projection
    return (
        projection.routes(CHECKOUT).routes,
        projection.added_symbols(CHECKOUT),
        sorted(map(str, every_link(mapped))),
    )


@pytest.mark.parametrize("name", ROUTED)
def test_routes_have_their_full_paths_their_handlers_and_their_requests(name, tmp_path):
    files, listed = split(name)
    mapped = Map(tmp_path / "links").change(files)
    routes = mapped.projection.routes(CHECKOUT).routes
    assert {f"{each.symbol} {each.handlers[0][1] if each.handlers else ''}".strip() for each in routes} == {
        *listed["routes"]
    }
    requests = {
        f"{link.source or path} {link.symbol}"
        for path, link in every_link(mapped)
        if link.kind == "requests" and " /" in link.symbol and "handler of" not in link.symbol
    }
    assert requests == {*listed["requests"]}


@pytest.mark.parametrize("name", [name for name in ALL if "--- links" in ALL[name]])
def test_files_are_joined_by_the_names_that_they_share(name, tmp_path):
    files, listed = split(name)
    found = {
        f"{path}#{link.source} {link.kind} {link.path}#{link.symbol} ".replace("# ", " ").strip()
        for path, link in every_link(Map(tmp_path / "links").change(files))
    }
    wrong = [
        line for line in listed["links"] if (line.removeprefix("not ") in found) == line.startswith("not ")
    ]
    assert not wrong, "\n".join(sorted(found))


@pytest.mark.parametrize("name", ALL)
def test_catching_up_equals_rebuilding(name, tmp_path):
    files, chance, present = split(name)[0], random.Random(name), {}
    mapped = Map(tmp_path / "links")
    for step in range(2 * len(files) + 6):
        path = chance.choice(sorted(files))
        lines = files[path].splitlines(keepends=True)
        kept = [line for line in lines if chance.random() > 0.2]
        text = chance.choice(
            [files[path], files[path], "\n" + files[path].replace("/", "/x", 1), "".join(kept), None]
        )
        if text is None and path not in present:
            continue
        present = {each: value for each, value in (present | {path: text}).items() if value is not None}
        mapped.change({path: text})
        if step % 3 == 0:
            mapped.reopen()
        if step % 2:
            assert state(mapped) == state(Map(tmp_path / str(step)).change(present))
    mapped.change(files)
    assert state(mapped) == state(Map(tmp_path / "whole").change(files))


@pytest.mark.parametrize("name", ALL)
def test_damaged_sources_link_only_to_what_exists(name, tmp_path):
    files, chance = split(name)[0], random.Random(name)
    mapped = Map(tmp_path / "links").change(files)
    for _ in range(15):
        path = chance.choice(sorted(files))
        at = chance.randint(0, len(text := files[path]))
        inserted = chance.choice(["", "", ".", "/", ",", "()", '"', "'", "{", "}", "[]", "é", "\x01", "\x03"])
        mapped.change({path: text[:at] + inserted + text[at + chance.randint(0, 12) :]})

        added = mapped.projection.added_symbols(CHECKOUT)
        names = {
            path: {
                "",
                *(each.name for each in (*decode_symbols(mapped.payloads[file.facts]), *added.get(path, ()))),
            }
            for path, file in mapped.projection.files(CHECKOUT).items()
        }
        for source, link in every_link(mapped):
            assert link.source in names[source] and link.symbol in names[link.path]


def test_a_long_chain_of_routes_and_a_cycle_of_mounts_end(tmp_path):
    chain = "".join(f".get('/r{n}', show)" for n in range(400))
    text = f"const a = new Hono(){chain}\nconst b = new Hono()\na.route('/b', b)\nb.route('/a', a)\n"
    assert len(Map(tmp_path / "links").change({"app.ts": text}).projection.routes(CHECKOUT).routes) == 400
