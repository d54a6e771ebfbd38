"""Finds the code that still names a file or symbol that a branch removed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lodemap.domain.facts import IMPORTS, LINKS, MENTIONS, OVERRIDES, REFERS
from lodemap.domain.findings import RISKS, Finding, Risk
from lodemap.projections.changes.branch import Branch
from lodemap.projections.links.edges import REQUESTS, TESTS, Link


def removed_names(branch: Branch) -> Iterator[Finding]:
    files = branch.diff.files
    lost = [
        (path, link)
        for path, link in branch.lost_links
        if link.kind not in (TESTS, OVERRIDES, REQUESTS) and link.path in files
    ]
    present = dict(branch.links.links(branch.checkout.id, {path for path, _ in lost}))
    gone = {(each.path, each.name): each for each in branch.symbols if each.change == "removed"}
    users = defaultdict(list)
    for path, link in lost:
        if not _leads_elsewhere(branch, link, present.get(path, [])):
            # A file that went takes its symbols along, and a class its members.
            names = [link.symbol[:at] for at, sign in enumerate(f"{link.symbol}.") if sign == "."]
            name = next((name for name in names if (link.path, name) in gone), link.symbol)
            if not files[link.path].new or (link.path, name) in gone:
                users[link.path, name if files[link.path].new else ""].append((path, link))
    renamed = {each.former_path: each.path for each in branch.files if each.former_path}
    for (path, name), found in sorted(users.items()):
        risks = [_risk(link) for _, link in found]
        places = {
            (source, link.line): f"{source}:{link.line}".removesuffix(":0")
            + " (inferred)" * (not link.certain)
            for source, link in sorted(found, key=lambda pair: pair[1].certain)
        }
        what = f"{name} is gone" if name else f"moved to {renamed[path]}" if path in renamed else "is gone"
        yield Finding(
            min(risks, key=RISKS.index),
            "removed",
            path,
            gone[path, name].line if name else 0,
            f"{'' if name else 'The file '}{what}, but is still named in:",
            name,
            [places[key] for key in sorted(places)],
        )


def _risk(link: Link) -> Risk:
    if link.kind == IMPORTS:
        return "high"  # Even where its path rests on a convention, the name is spelled out.
    return (
        "low"
        if link.kind in (LINKS, MENTIONS)
        else "high"
        if link.certain and link.kind != REFERS
        else "medium"
    )


def _leads_elsewhere(branch: Branch, lost: Link, present: list[Link]) -> bool:
    """The name moved to a base class or another file, or the file now imports or assigns it."""
    name, now = lost.symbol.rpartition(".")[2], branch.diff.files[lost.path].new
    if now and name and any(each.alias == lost.symbol for each in now.facts.imports):
        return True
    assigned = re.compile(rf"[ \t]*(?:self\.|this\.)?{re.escape(name)}(?:: [^=]+)? = ")
    edit = branch.diff.files[lost.path].lines
    if now and edit and "." in lost.symbol and any(assigned.match(now.lines[n - 1]) for n in edit.added):
        return True
    return any(
        (link.source, link.line, link.kind) == (lost.source, lost.line, lost.kind)
        and (link.certain or not lost.certain)
        and (link.symbol.rpartition(".")[2] == name if name else link.kind == IMPORTS)
        for link in present
    )
