"""Extractors for documents in plain text: their sections, links, includes and mentions."""

import html
import re
from collections.abc import Callable

from msgspec import Struct

from lodemap.domain.facts import INCLUDES, LINKS, MENTIONS, FileFacts
from lodemap.domain.files import Role
from lodemap.domain.roles import role_of
from lodemap.ingest.extractors.mentions import add_link, add_mentions
from lodemap.ingest.extractors.parts import LineCounter, Parts
from lodemap.ingest.extractors.protocol import Extraction, Source

_FENCE = re.compile(r"\n[ \t]*(`{3,}|~{3,})[^`\n]*(?=\n)(?:\n.*)*?(?:\n[ \t]*\1[`~]*[ \t]*(?=\n)|\Z)")
_FRONT_MATTER = re.compile(r"\A\n---\n(?:.*\n){0,200}?(?:---|\.\.\.)(?=\n)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HEADING = re.compile(r"\n {0,3}(?:(#{1,6})[ \t]+(.+)|([^\s>|*-].*)\n(=+|-{2,})[ \t]*(?=\n))")
_INLINE_LINK = re.compile(
    r"\]\([ \t]*(<[^>\n]{1,300}>|(?:[^()\s]|\([^()\s]*\)){1,300})|\n {0,3}\[[^\]\n^]+\]:[ \t]*(\S+)"
)
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:#([^\[\]|\n]*))?(?:\|[^\[\]\n]*)?\]\]")
_MDX_IMPORT = re.compile(r"\n(?:import\b[^\n'\"]*|--8<-- )['\"]([^'\"\n]+)['\"]")
_DECORATION = re.compile(r"\]\([^)\]]*\)|\{#[^{}]*\}|<[^<>]*>|:\w+:(?=`)|[`*\[\]]|(?<=\s)#+\s*$")
_ATTRIBUTE = re.compile(r"""\s(href|src|HREF|SRC)=(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'>]+))""")
_HTML_HEADING = re.compile(r"<h([1-6])\b[^>]{0,500}>(.{0,1000}?)</h\1", re.IGNORECASE | re.DOTALL)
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


class Markup(Struct, frozen=True):
    scan: Callable[[str, Parts], str]
    """Takes the text between two added line ends, and gives the prose in which to look for mentions."""

    def __call__(self, source: Source) -> Extraction:
        if role_of(source.path) in (Role.VENDORED, Role.GENERATED, Role.DATA):
            return Extraction(FileFacts())
        parts = Parts()
        labels = add_mentions(parts, self.scan(f"\n{source.text}\n", parts)[1:])
        return Extraction(parts.facts(LineCounter(source.text).last, labels), parts.problem)


@Markup
def markdown(text: str, parts: Parts) -> str:
    prose = _blank(_COMMENT, _blank(_FENCE, _blank(_FRONT_MATTER, text)))
    line = _numbering(prose)
    for found in _HEADING.finditer(prose):
        level = len(found[1]) if found[1] else 1 + (found[4][0] == "-")
        parts.begin(_title(found[2] or found[3]), "section", level, line(found))
    for found in _INLINE_LINK.finditer(prose):
        add_link(parts, line(found), LINKS, found[1] or found[2])
    for found in _WIKILINK.finditer(prose):
        kind = INCLUDES if prose[found.start() - 1] == "!" else LINKS
        parts.point(line(found), kind, "", "note", found[1].strip(" \\"), filter(None, [found[2]]))
    for found in _MDX_IMPORT.finditer(prose):
        add_link(parts, line(found), INCLUDES, found[1])
    if "<" in prose:
        _attributes(prose, parts)
    return text


@Markup
def restructured(text: str, parts: Parts) -> str:
    """Plain text too, in which the same underlined headings are usual."""
    lines, line = LineCounter(text), _numbering(text)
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
    return text


@Markup
def asciidoc(text: str, parts: Parts) -> str:
    prose = _blank(_ADOC_BLOCK, text)
    line = _numbering(prose)
    for found in _ADOC_HEADING.finditer(prose):
        parts.begin(_title(found[2]), "section", len(found[1]), line(found))
    line = _numbering(text)
    for found in _ADOC_LINK.finditer(text):
        add_link(parts, line(found), INCLUDES if found[1] == "include:" else LINKS, found[2] or found[3])
    return text


@Markup
def hypertext(text: str, parts: Parts) -> str:
    text = _blank(_COMMENT, text)
    line = _numbering(text)
    for found in _HTML_HEADING.finditer(text):
        title = re.sub(r"<[^<>]*>", "", _TEMPLATE_CODE.sub("", found[2]))
        if any(map(str.isalnum, title)):
            parts.begin(html.unescape(title), "section", int(found[1]), line(found))
    for found in _TEMPLATE.finditer(text):
        add_link(parts, line(found), INCLUDES, found[1])
    _attributes(text, parts)
    return re.sub(r"</?code>", "`", _blank(_TEMPLATE, text))


@Markup
def latex(text: str, parts: Parts) -> str:
    text = re.sub(r"(?<!\\)%.*", "", text).replace("\\_", "_")
    line = _numbering(text)
    for found in _TEX_COMMAND.finditer(text):
        if found[1] in _TEX_LEVELS:
            title = re.sub(r"\\label\{[^{}]*\}|\\[a-zA-Z]+|[{}\\]", "", found[2])
            parts.begin(title, "section", _TEX_LEVELS.index(found[1]), line(found))
        else:
            for path in found[2].split(","):
                add_link(parts, line(found), INCLUDES, path)
    return re.sub(r"\\(?:texttt|code|path)\{([^{}\n]*)\}", r"`\1`", text)


def _attributes(text: str, parts: Parts) -> None:
    line = _numbering(text)
    for found in _ATTRIBUTE.finditer(text):
        add_link(parts, line(found), LINKS, html.unescape(found[2] or found[3] or found[4] or ""))


def _numbering(text: str) -> Callable[[re.Match[str]], int]:
    """The line of a match, which may begin with the end of the line before."""
    lines = LineCounter(text)
    return lambda found: lines.at(found.start() + 1) - 1


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: "\n" * found[0].count("\n"), text)


def _title(written: str) -> str:
    return _DECORATION.sub("", written[:300])
