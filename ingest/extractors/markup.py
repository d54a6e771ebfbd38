"""Extractors for documents in plain text: their sections, links, includes and mentions."""

import re
from collections.abc import Callable
from functools import partial

from lodemap.domain.facts import INCLUDES, LINKS, MENTIONS, FileFacts
from lodemap.domain.files import Role
from lodemap.domain.roles import role_of
from lodemap.ingest.extractors.code import compiled_query, parse
from lodemap.ingest.extractors.mentions import add_link, add_mentions
from lodemap.ingest.extractors.parts import LineCounter, Parts
from lodemap.ingest.extractors.protocol import Extraction, Source

# Patterns read Markdown's inline links and reStructuredText, whose grammars are 15 and 7 times slower.
# The language pack has no grammar for AsciiDoc, and LaTeX needs only a few commands.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINE_START = re.compile(r"(?m)^([ \t]*+(?:[*+-] |\d\. )?[^\s\[<>#`~=_|*+-])[^\n>]*+$")
_TOO_NESTED = re.compile(r"(?m)^([ \t>*+\d.)-]{100}).*")  # The grammar crashes at about 250 levels.
_INLINE_LINK = re.compile(r"\]\([ \t]*(<[^>\n]{1,300}>|(?:[^()\s]|\([^()\s]*\)){1,300})")
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:#([^\[\]|\n]*))?(?:\|[^\[\]\n]*)?\]\]")
_MDX_IMPORT = re.compile(r"\n(?:import\b[^\n'\"]*|--8<-- )['\"]([^'\"\n]+)['\"]")
_DECORATION = re.compile(r"\]\([^)\]]*\)|\{#[^{}]*\}|<[^<>]*>|:\w+:(?=`)|[`*\[\]]|(?<=\s)#+\s*$")
_TEMPLATE = re.compile(r"""\{%-?\s*(?:extends|include|import|from)\s+["']([^"'\n]+)["']""")
_TEMPLATE_CODE = re.compile(r"\{%[^{]*?%\}|\{\{[^{]*?\}\}")
_RULE = re.compile(r"\n([=\-~^\"'`#*+_:.])\1{2,}[ \t]*(?=\n)")
_DIRECTIVE = re.compile(
    r"\.\. (include|literalinclude|image|figure|module|auto(?:module|class|function|method)|toctree)"
    r"::[ \t]*(\S*)"
)
_INDENTED = re.compile(r"(?:\n(?:[ \t].*+)?(?=\n))*")
_ROLE = re.compile(r":do(?:c|wnload):`(?:[^`<]*<)?([^`<>]+)>?`")
_HYPERLINK = re.compile(r"<([^<>`\s]+)>`_")
_ADOC_BLOCK = re.compile(r"\n(-{4,}|\.{4,}|/{4,})(?=\n)(?:\n.*)*?\n\1(?=\n)")
_ADOC_HEADING = re.compile(r"\n(={1,6})[ \t]+(.+)")
_ADOC_LINK = re.compile(r"\b(include:|image:?|link|xref):([^\s\[]{1,300})\[|<<([^\s,<>]+\.adoc[^\s,>]*)")
_TEX_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_TEX_COMMAND = re.compile(
    rf"\\({'|'.join(_TEX_LEVELS)}|input|include|subfile|includegraphics|lstinputlisting|bibliography|addbibresource)"
    r"\*?(?:\[[^\[\]\n]*\])?\{((?:[^{}]|\{[^{}]*\}){1,300})\}"
)


def _document(scan: Callable[[str, Parts], str], source: Source) -> Extraction:
    """`scan` adds sections and links, and returns the prose in which to look for mentions."""
    if role_of(source.path) in (Role.VENDORED, Role.GENERATED, Role.DATA):
        return Extraction(FileFacts())
    parts = Parts()
    labels = add_mentions(parts, scan(source.text, parts))
    return Extraction(parts.facts(LineCounter(source.text).last, labels), parts.problem)


def scan_markdown(text: str, parts: Parts) -> str:
    from tree_sitter import QueryCursor

    # A line's start decides its kind of block, and the grammar is three times quicker without the rest.
    starts, lines = _TOO_NESTED.sub(r"\1", _LINE_START.sub(r"\1", text)) + "\n", text.split("\n")
    found = QueryCursor(compiled_query("markdown", ("markdown",))[1]).captures(parse("markdown", starts))
    for node in sorted(found.get("heading", ()), key=lambda node: node.start_byte):
        mark = next(each.type for each in node.children if each.type.startswith(("atx_h", "setext_h")))
        if title := node.child_by_field_name("heading_content"):
            level = int(mark.split("_")[1][1])
            row, column = title.start_point
            parts.begin(_title(lines[row][column:]), "section", level, row + 1)
    for node in found.get("link", ()):
        add_link(parts, node.start_point[0] + 1, LINKS, (node.text or b"").decode())
    for node in found.get("code", ()):
        first, last = node.start_point[0], node.end_point[0]
        lines[first:last] = [""] * (last - first)
    prose = _blank(_COMMENT, "\n" + "\n".join(lines))
    line = _line_of(prose)
    for link in _INLINE_LINK.finditer(prose):
        add_link(parts, line(link), LINKS, link[1])
    for link in _WIKILINK.finditer(prose):
        kind = INCLUDES if prose[link.start() - 1] == "!" else LINKS
        parts.point(line(link), kind, "", "note", link[1].strip(" \\"), filter(None, [link[2]]))
    for link in _MDX_IMPORT.finditer(prose):
        add_link(parts, line(link), INCLUDES, link[1])
    if "href=" in prose or "src=" in prose:
        _add_html(prose[1:], parts, headings=False)
    return text


def _scan_html(text: str, parts: Parts) -> str:
    text = _blank(_COMMENT, text)
    _add_html(text, parts, headings=True)
    lines = LineCounter(text)
    for found in _TEMPLATE.finditer(text):
        add_link(parts, lines.at(found.start()), INCLUDES, found[1])
    return re.sub(r"</?code>", "`", _blank(_TEMPLATE, text))


def _add_html(text: str, parts: Parts, *, headings: bool) -> None:
    from lxml import etree

    data = re.sub("(?i)</html", "</x", f"<html>{text}").encode(errors="replace")  # It would stop there.
    root = etree.fromstring(data, etree.HTMLParser(encoding="utf-8", huge_tree=True))
    for heading in root.iter("h1", "h2", "h3", "h4", "h5", "h6") if headings else ():
        if any(map(str.isalnum, title := _TEMPLATE_CODE.sub("", "".join(heading.itertext())))):
            parts.begin(title, "section", int(heading.tag[1]), heading.sourceline)
    for address in root.xpath("//@href | //@src"):
        add_link(parts, address.getparent().sourceline, LINKS, str(address))


def _scan_restructured_text(plain: str, parts: Parts) -> str:
    """Plain text too, in which the same underlined headings are usual."""
    text = f"\n{plain}\n"
    lines, line = LineCounter(text), _line_of(text)
    styles: list[tuple[str, bool]] = []
    for rule in _RULE.finditer(text):
        start = text.rfind("\n", 0, rule.start()) + 1
        title, mark = text[start : rule.start()], rule[0].strip()
        overlined = text.endswith(f"\n{mark}\n", 0, start)
        is_apart = overlined or text[max(start - 200, 0) : start].rstrip(" \t\n")[-1:] in ("", ":", mark[0])
        is_apart = is_apart or text.endswith("\n\n", 0, start)
        if not is_apart or not any(map(str.isalnum, title)) or (title[0] in " \t" and not overlined):
            continue
        if (style := (mark[0], overlined)) not in styles:
            styles.append(style)
        parts.begin(_title(title), "section", styles.index(style), lines.at(start) - 1 - overlined)
    for found in _DIRECTIVE.finditer(text):
        if found[1] == "toctree":
            for entry in _INDENTED.match(text, found.end())[0].split("\n"):  # type: ignore[index]
                if not entry.strip().startswith(":"):
                    add_link(parts, line(found), LINKS, entry.rpartition("<")[2])
        elif found[1].startswith(("auto", "module")):
            parts.point(line(found), MENTIONS, "", "entry", found[2])
        else:
            add_link(parts, line(found), INCLUDES if "include" in found[1] else LINKS, found[2])
    for found in (*_ROLE.finditer(text), *_HYPERLINK.finditer(text)):
        add_link(parts, line(found), LINKS, found[1])
    return plain


def _scan_asciidoc(plain: str, parts: Parts) -> str:
    text = f"\n{plain}\n"
    line = _line_of(prose := _blank(_ADOC_BLOCK, text))
    for found in _ADOC_HEADING.finditer(prose):
        parts.begin(_title(found[2]), "section", len(found[1]), line(found))
    line = _line_of(text)
    for found in _ADOC_LINK.finditer(text):
        add_link(parts, line(found), INCLUDES if found[1] == "include:" else LINKS, found[2] or found[3])
    return plain


def _scan_latex(text: str, parts: Parts) -> str:
    text = re.sub(r"(?<!\\)%.*", "", text).replace("\\_", "_")
    lines = LineCounter(text)
    for found in _TEX_COMMAND.finditer(text):
        if found[1] in _TEX_LEVELS:
            title = re.sub(r"\\label\{[^{}]*\}|\\[a-zA-Z]+|[{}\\]", "", found[2])
            parts.begin(title, "section", _TEX_LEVELS.index(found[1]), lines.at(found.start()))
        else:
            for path in found[2].split(","):
                add_link(parts, lines.at(found.start()), INCLUDES, path)
    return re.sub(r"\\(?:texttt|code|path)\{([^{}\n]*)\}", r"`\1`", text)


markdown = partial(_document, scan_markdown)
html = partial(_document, _scan_html)
restructured_text = partial(_document, _scan_restructured_text)
asciidoc = partial(_document, _scan_asciidoc)
latex = partial(_document, _scan_latex)


def _line_of(text: str) -> Callable[[re.Match[str]], int]:
    """Gives a match's line, in a text that has a line end added at its start."""
    lines = LineCounter(text)
    return lambda found: lines.at(found.start() + 1) - 1


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: "\n" * found[0].count("\n"), text)


def _title(written: str) -> str:
    return _DECORATION.sub("", written[:300])
