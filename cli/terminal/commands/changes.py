"""`lodemap changes`, as text and as Markdown."""

import re
from collections.abc import Sequence
from typing import Annotated

from lodemap.cli.app.changes import changes
from lodemap.cli.app.operation import Arg, Limit
from lodemap.cli.terminal.declare import wording
from lodemap.domain.findings import Finding
from lodemap.projections.changes.answer import ChangesAnswer
from lodemap.projections.changes.symbols import ChangedSymbol


@wording(changes)
def _words(
    answer: ChangesAnswer,
    markdown: Annotated[bool, Arg("Print Markdown, for a pull request.")] = False,
    limit: Annotated[Limit, Arg("The most lines in each list; JSON has all.")] = 15,
) -> str:
    since = answer.base + f" ({answer.base_commit[:8]})" * bool(answer.base_commit)
    count = f"{len(answer.files):,} file{'s' * (len(answer.files) > 1)}" if answer.files else "Nothing has"
    opening = f"{count} changed in " if re.search(r"\.\.|\^[!-]", answer.base) else f"{count} changed since "
    return (_markdown if markdown else _text)(answer, opening, since, limit)


def _text(answer: ChangesAnswer, opening: str, since: str, limit: int) -> str:
    findings = [
        "\n".join(
            [
                _one_line(f"{each.risk:<6}  {each.kind:<9}  {_where(each)}"),
                *(
                    f"      {_one_line(line)}"
                    for line in (each.text, *(f"  {p}" for p in _cut(each.places, limit)))
                ),
            ]
        )
        for each in answer.findings
    ]
    lists = [
        ("Findings, riskiest first", findings),
        *((t, [*map(_one_line, rows)]) for t, rows in _lists(answer)),
    ]
    parts = [f"{opening}{since}." + " No findings." * bool(answer.files and not findings)]
    parts += ("\n  ".join([f"{title} ({len(rows):,}):", *_cut(rows, limit)]) for title, rows in lists if rows)
    if answer.files:
        parts.append(
            f"Run the tests:\n  {answer.test_command}" if answer.test_command else _no_command(answer)
        )
    return "\n\n".join(parts)


def _markdown(answer: ChangesAnswer, opening: str, since: str, limit: int) -> str:
    """Names and notes stand in code spans, where they can neither format the page nor mention anyone."""
    parts = ["## Review of the changes", f"{opening}{_code(since)}."]
    rows = [
        "\n".join(
            [
                f"- **{each.risk}**, {each.kind}: {_code(_where(each))}  \n  {_code(each.text)}",
                *(f"  - {_code(place)}" for place in _cut(each.places, limit)),
            ]
        )
        for each in answer.findings
    ]
    if answer.files:
        parts += ["### Findings", "\n\n".join(_cut(rows, limit)) or "None."]
        fence = "```" + max(re.findall("`+", answer.test_command), default="")
        command = f"{fence}sh\n{answer.test_command}\n{fence}"
        parts += ["### Tests", command if answer.test_command else _no_command(answer)]
    for title, lines in _lists(answer):
        parts += [f"### {title}", "\n".join(f"- {_code(line)}" for line in _cut(lines, limit))] * bool(lines)
    return "\n\n".join(parts)


def _lists(answer: ChangesAnswer) -> list[tuple[str, list[str]]]:
    listed = {each.path for each in (*answer.symbols, *answer.routes)}
    others = [
        f"{each.change:<9}  {each.path}" + f"  (was {each.former_path})" * bool(each.former_path)
        for each in answer.files
        if each.path not in listed
    ]
    return [
        ("Routes", list(map(_symbol, answer.routes))),
        ("Symbols", list(map(_symbol, answer.symbols))),
        ("Other files" if listed else "Files", others),
        ("Not checked", answer.gaps),
    ]


def _no_command(answer: ChangesAnswer) -> str:
    return "There is no command for its tests." if answer.tests else "No test is seen to reach these changes."


def _symbol(symbol: ChangedSymbol) -> str:
    return f"{symbol.change:<9}  {symbol.name}  {symbol.path}:{symbol.line}"


def _where(finding: Finding) -> str:
    return finding.path + f":{finding.line}" * bool(finding.line)


def _cut(lines: Sequence[str], limit: int) -> list[str]:
    return [*lines[:limit], *[f"and {len(lines) - limit:,} more"] * (len(lines) > limit)]


def _one_line(text: str) -> str:
    return text.replace("\n", "\\n").replace("\r", "\\r")


def _code(text: str) -> str:
    ticks = "`" + max(re.findall("`+", text), default="")
    return f"{ticks} {_one_line(text)} {ticks}" if "`" in text else f"`{_one_line(text)}`"
