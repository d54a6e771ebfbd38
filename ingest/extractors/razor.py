"""Extracts a Razor page by rewriting it, line for line, as the C# class that it compiles to."""

import re

from msgspec import Struct

from lodemap.domain.facts import FileFacts
from lodemap.ingest.extractors.code import CodeExtractor
from lodemap.ingest.extractors.protocol import Extraction, Source

# The language pack has no grammar for Razor.
_LITERAL = r"""@"(?:[^"]|"")*+"|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)'|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"""
_BRACKET = re.compile(rf"{_LITERAL}|(?P<open>[(\[])|(?P<close>[)\]])")
_CODE = re.compile(
    rf"{_LITERAL}|(?P<comment>@\*)|(?P<open>\{{)|(?P<close>\}})|(?P<line>@:)"
    r"|(?:(?<=[{};:>])|@(?=<))\s*+(?P<tag><[A-Za-z][\w.:-]*)|(?P<at>@)"
)
_MARKUP = re.compile(
    r"@@|(?P<comment>@\*)|(?<!\w)@(?:on\w+|bind[\w:-]*|ref|key)=\"(?P<bound>[\w.]+(?=\")|[^\"@\n]*=>[^\"\n]*)?"
    r"|(?P<at>(?<!\w)@|@(?=\())|<(?P<end>/)?(?P<tag>[A-Za-z][\w.:-]*)|(?P<empty>/>)"
    r"|(?<=\s)On[A-Z]\w*=\"(?P<callback>[A-Za-z_][\w.]*)\""
)
_DIRECTIVE = re.compile(
    r"(using(?!\s*(?:\(|var\b))|inject|model|inherits|implements|namespace|layout|page|attribute|typeparam"
    r"|rendermode|addTagHelper|removeTagHelper|preservewhitespace)(?![^ \t\n])([^\n]*)"
)
_MEMBERS = re.compile(r"(?:code|functions)\s*\{")
_STATEMENT = re.compile(r"\{|(?:if|for|foreach|while|switch|using|lock)\s*\(|(?:try|do)\s*\{")
_CONTINUATION = re.compile(r"\s*(?:else(?:\s+if\s*\(|\s*\{)|catch\s*[({]|finally\s*\{)")
_NAME = re.compile(r"(?:await\s+)?[^\W\d]\w*")
_STEP = re.compile(r"[?!]?\.[^\W\d]\w*|<[\w.<>, ]{1,99}>(?=\()")
_VOID = frozenset({"br", "hr", "img", "input", "link", "meta", "col", "source", "wbr"})
_PAGE_FOLDERS = ("Areas", "Components", "Pages", "Views", "Shared", "Layout")
_RENDER = "object _ = () => {"
"""The markup's code stands in a function without a name, so that it adds no symbol."""
_DEEPEST = 100


class RazorExtractor(Struct, frozen=True):
    csharp: CodeExtractor

    @property
    def version(self) -> str:
        return f"razor/3+{self.csharp.version}"

    def extract(self, source: Source) -> Extraction:
        if not source.text.strip():
            return Extraction(FileFacts())
        *folders, file = source.path.split("/")
        page = _Page(source.text)
        page.markup(0, len(source.text))
        # By default a project's root namespace is its name, which is usually its folder's.
        first = next((at for at, name in enumerate(folders) if name in _PAGE_FOLDERS), len(folders))
        namespace = page.namespace or ".".join(map(_identifier, folders[max(first - 1, 0) :]))
        header = f"namespace {namespace};" * bool(namespace) + f"class {_identifier(file.rpartition('.')[0])}"
        header += f" : {', '.join(page.bases)}" * bool(page.bases)
        return self.csharp.read(
            f"{header} {{{page.members}{_RENDER}{''.join(page.code)}}};}}".encode(errors="replace")
        )


class _Page:
    """Each method reads from an offset, and returns the offset at which it stopped."""

    def __init__(self, text: str) -> None:
        self.code: list[str] = []
        self.bases: list[str] = []
        self.namespace = ""
        self.members = ""
        self._text = text
        self._written = 0
        self._depth = 0

    def markup(self, at: int, end: int, element: str = "") -> int:
        """Up to `end`, or to the end of the element that starts here."""
        text, depth, last = self._text, 0, ""
        while found := _MARKUP.search(text, at, end):
            at = found.end()
            if found["comment"]:
                at = self._past("*@", at)
            elif found["at"]:
                at = self._transition(at)
            elif found["bound"] or found["callback"]:
                self._copy(*found.span("bound" if found["bound"] else "callback"), "_(", ");")
            elif found["tag"]:
                last = found["tag"]
                if last[0].isupper() and last.isidentifier() and not found["end"]:
                    self._copy(*found.span("tag"), "new ", "();")
                depth += (last == element) * (-1 if found["end"] else 1)
                if element and (not depth or element in _VOID):
                    return self._past(">", at) if found["end"] else self.markup(at, self._past(">", at))
            elif found["empty"] and element and last == element and not (depth := depth - 1):
                return at
        return max(at, end)

    def _transition(self, at: int) -> int:
        """What follows an `@`."""
        text = self._text
        if (found := _DIRECTIVE.match(text, at)) and self._depth <= (found[1] == "model"):
            self._directive(found)
            return found.end()
        if not self._depth and (found := _MEMBERS.match(text, at)):
            self.code.append("};")
            at = self._block(found.end())
            self.code.append(_RENDER)
            return at
        if found := _STATEMENT.match(text, at):
            while found:
                body = found.end() if found[0][-1] == "{" else self._past("{", self._closed(found.end() - 1))
                # The variables of `@{ }` are visible in the rest of the page.
                is_bare = found[0] == "{"
                self._copy(at + is_bare, body)
                at = self._block(body)
                self.code.append("" if is_bare else "}")
                found = None if is_bare else _CONTINUATION.match(text, at)
            return at
        end = found.end() if (found := _NAME.match(text, at)) else at
        while found and ((step := _STEP.match(text, end)) or text.startswith(("(", "["), end)):
            end = step.end() if step else self._closed(end)
        if text.startswith("(", at):
            end = self._closed(at)
        self._copy(at, end, "_(", ");")
        return end

    def _directive(self, found: re.Match[str]) -> None:
        value = found[2].strip().rstrip(";")
        member = {
            "using": f"using {value};",
            "inject": f"{value};",
            "model": f"{value} Model;",
            "layout": f"{value} _layout;",
        }.get(found[1])
        if member and self._depth:
            self.members += member  # Here it would end the scope of the block's variables.
        elif member:
            self._copy(found.start(), found.start(), f"}};{member}{_RENDER}")
        elif found[1] == "namespace":
            self.namespace = value
        elif found[1] in ("inherits", "implements"):
            self.bases.append(value)

    def _block(self, at: int) -> int:
        """C# with markup in it, up to the brace that closes it, which is left out."""
        text, depth, start = self._text, 1, at
        self._depth += 1
        while self._depth < _DEEPEST and (found := _CODE.search(text, at)):
            at = found.end()
            depth += bool(found["open"]) - bool(found["close"])
            if not depth or found.lastgroup in ("comment", "line", "tag", "at"):
                self._copy(start, found.start())
                if not depth:
                    break
                if found["comment"]:
                    at = self._past("*@", at)
                elif found["line"]:
                    at = self.markup(at, self._past("\n", at))
                elif found["tag"]:
                    is_template = found[0].startswith("@")
                    self.code.append("() => {" * is_template)
                    at = self.markup(found.start("tag"), len(text), found["tag"][1:])
                    self.code.append("}" * is_template)
                elif text[max(at - 200, 0) : at - 1].rstrip()[-1:] in "{};>":
                    at = self._transition(at)
                start = at
        self._depth -= 1
        return at

    def _closed(self, at: int) -> int:
        """Past the bracket that closes the one here."""
        depth = 0
        for found in _BRACKET.finditer(self._text, at):
            if not (depth := depth + bool(found["open"]) - bool(found["close"])):
                return found.end()
        return len(self._text)

    def _past(self, mark: str, at: int) -> int:
        found = self._text.find(mark, at)
        return found + len(mark) if found >= 0 else len(self._text)

    def _copy(self, start: int, end: int, before: str = "", after: str = "") -> None:
        lines = "\n" * self._text.count("\n", self._written, start)
        self.code.append(f"{lines}{before}{self._text[start:end]}{after}")
        self._written = end


def _identifier(name: str) -> str:
    return re.sub(r"[^\w.]|^(?=\d)", "_", name)
