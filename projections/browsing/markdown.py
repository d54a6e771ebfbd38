"""Parses Markdown into a tree of harmless elements, from which the page builds its own."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import Struct

LONGEST_MARKDOWN = 200_000
_SCHEMES = ("http", "https", "mailto")
_DEEPEST = 30
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Element(Struct, omit_defaults=True):
    tag: str
    """An HTML element's name, or `image` for a picture's caption. Pictures are never loaded."""
    children: list["Element | str"] = []
    address: str = ""
    """Of a link or picture: http, https, mailto, or relative to the document."""
    lines: tuple[int, int] | None = None
    """A block's first and last."""
    first_number: int | None = None
    """Of a numbered list."""


class MarkdownAnswer(Struct):
    elements: list[Element | str]


def parse_markdown(text: str) -> MarkdownAnswer:
    """HTML in it stays text, and front matter is shown as code."""
    lines, root = text.split("\n"), Element("")
    if lines[0] == "---" and "---" in lines[2:200]:
        end = lines.index("---", 2) + 1
        root.children.append(Element("pre", ["\n".join(lines[1 : end - 1])], lines=(1, end)))
        lines[:end] = [""] * end
    _build(_PARSER.parse("\n".join(lines)), root)
    return MarkdownAnswer(root.children)


def _build(tokens: Sequence[Token], root: Element) -> None:
    around = [root]
    for token in tokens:
        parent = around[-1]
        if token.nesting < 0:
            around.pop()
        elif token.nesting > 0:
            is_left_out = token.hidden or len(around) > _DEEPEST
            around.append(parent if is_left_out else _opened(token))
            parent.children += [] if is_left_out else around[-1:]
        elif token.type == "inline":
            _build(token.children or (), parent)
        else:
            parent.children.append(_leaf(token))


def _opened(token: Token) -> Element:
    first = token.attrs.get("start")
    return Element(
        token.tag, [], _address(token, "href"), _lines(token), None if first is None else int(first)
    )


def _leaf(token: Token) -> Element | str:
    match token.type:
        case "fence" | "code_block":
            return Element("pre", [token.content], lines=_lines(token))
        case "code_inline":
            return Element("code", [token.content])
        case "image":
            return Element("image", [token.content], _address(token, "src"))
        case "hr" | "hardbreak":
            return Element(token.tag)
    return "\n" if token.type == "softbreak" else token.content


def _lines(token: Token) -> tuple[int, int] | None:
    return (token.map[0] + 1, token.map[1]) if token.map else None


def _address(token: Token, name: str) -> str:
    address = str(token.attrs.get(name, ""))
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return address if parts.scheme in _SCHEMES or not (parts.scheme or parts.netloc) else ""
