"""Reads a SQL file with sqlglot: the tables and routines that it defines and uses."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, takewhile

from sqlglot import Dialect, ErrorLevel, ParseError, TokenError, Tokenizer, exp
from sqlglot.tokenizer_core import Token, TokenType

from lodemap.domain.facts import EVERYTHING, READS, USES, WRITES
from lodemap.ingest.extractors.parts import LineCounter, Parts
from lodemap.ingest.extractors.protocol import Extraction, Source
from lodemap.ingest.extractors.sql_fragments import TableAccess, fragment_accesses, routine_calls
from lodemap.ingest.extractors.sql_rows import has_escapes, without_rows

logging.getLogger("sqlglot").disabled = True

_MOST_REPAIRS = 12
_MOST_QUERIES = 500
"""Later ones are read as fragments: sqlglot parses only 0.2 MB a second."""
_PLACEHOLDER = re.compile(r"[$#]?\{[{%]?[^{}\n]{0,200}\}\}?|%\(\w+\)s|%s\b|\?\d+|…")
_COMMENT = re.compile(r"--.*|/\*(?s:.*?)(?:\*/|\Z)")
_NOT_PARSED = {"FUNCTION", "PROCEDURE", "PROC", "TRIGGER", "DO", "BEGIN", "IF", "GRANT", "REVOKE"}
_ROUTINE = re.compile(
    r"""(?i)create\s+(?:(?:or|replace|alter|constraint|definer\s*=\s*\S+|temp\w*|\w*editionable)\s+){0,4}"""
    r"""(?:function|procedure|proc|aggregate|trigger)\s+(?:if not exists\s+)?"""
    r"""(?:[\w"`\[\]]+\.){0,2}["`\[]?([\w$]+)"""
)
_ROUTINE_END = re.compile(r"(?im)^end\b(?!\s+(?:if|loop|while|case|repeat|try|catch)\b)")
_WRITERS = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Alter, exp.Into, exp.Copy)


def script(source: Source) -> Extraction:
    text, parts = without_rows(source.text), Parts()
    lines = LineCounter(text)
    sql = _PLACEHOLDER.sub(lambda found: "_" * len(found[0]), text)
    dialect, seen, routine = _dialect_of(sql), set[str](), ""
    for tokens in _statements(sql, dialect):
        start, end = tokens[0].start, tokens[-1].end + 1
        # The body of a routine that is not quoted is many statements, up to its `END` or the next definition.
        if routine and tokens[0].text.upper() in ("CREATE", "ALTER", "GO", "DELIMITER"):
            routine = ""
            parts.close(0, lines.at(start) - 1)
        if sql[start:end] in seen and not routine:
            continue  # Without their rows, a dump's inserts are all the same.
        seen.add(sql[start:end])
        bare = [token for token in tokens if token.token_type is not TokenType.SEMICOLON]
        is_wanted = len(seen) <= _MOST_QUERIES or tokens[0].token_type in (TokenType.CREATE, TokenType.ALTER)
        if is_wanted and (tree := _parse(bare, sql, dialect)):
            defined, found = _define(tree, lines.at(start), parts, lines), [*_accesses(tree)]
            found += routine_calls(text[start:end])
        else:
            head = _ROUTINE.match(text, start)
            defined = parts.begin(head[1], "routine", 0, lines.at(start)) if head else ""
            if head and any(token.token_type is TokenType.BEGIN for token in tokens):
                routine = defined
            found = [*fragment_accesses(text[start:end])]
        for access in found:
            parts.point(defined or routine, access.kind, "", "table", access.table, access.words)
        if not routine or _ROUTINE_END.search(sql, start, end):
            routine = ""
            parts.close(0, lines.at(tokens[-1].end))
    return Extraction(parts.facts(lines.last), parts.problem, text)


def _dialect_of(sql: str) -> str:
    code = _COMMENT.sub("", sql)
    if re.search(r"(?im)^GO[ \t]*$|(?:from|table|join|into|update|insert) \[\w", code):
        return "tsql"
    is_mysql = re.search(r"(?im)`[\w -]+`|^# |[\w)] auto_increment\b|\b(?:engine|comment) ?=", code)
    return "mysql" if is_mysql or has_escapes(code) else "postgres"


@cache
def _tokenizer(dialect: str) -> Tokenizer:
    """One that does not take the rest of a statement such as `REPLACE` or `GO` for a string."""
    base = Dialect.get_or_raise(dialect).tokenizer_class
    tokenizer: Tokenizer = type("Tokenizer", (base,), {"COMMANDS": set()})(dialect)
    return tokenizer


def _statements(sql: str, dialect: str) -> Iterator[list[Token]]:
    with suppress(TokenError):  # What stands before an unclosed quote is still read.
        _tokenizer(dialect).tokenize(sql)
    groups: list[list[Token]] = [[]]
    for token in _tokenizer(dialect).tokens:
        if sql[token.start - 1] == "\n" and token.text.upper() in ("CREATE", "ALTER", "GO"):
            groups.append([])
        groups[-1].append(token)
        if token.token_type is TokenType.SEMICOLON:
            groups.append([])
    return filter(None, groups)


def _parse(tokens: list[Token], sql: str, dialect: str) -> exp.Expr | None:
    """None for a routine, or what sqlglot cannot read. In a table's definition, unknown words are dropped."""
    words = [token.text.upper() for token in tokens[:16]]
    head = {*takewhile(lambda word: word not in ("TABLE", "VIEW", "INDEX", "SELECT", "("), words)}
    if not words or head & _NOT_PARSED:
        return None
    is_definition = words[0] == "CREATE" and not {"TABLE", "VIEW"}.isdisjoint(words)
    for repairs in reversed(range(_MOST_REPAIRS if is_definition else 1)):
        level = ErrorLevel.IGNORE if is_definition and not repairs else ErrorLevel.IMMEDIATE
        try:
            (tree, *_) = Dialect.get_or_raise(dialect).parser(error_level=level).parse(tokens, sql)
        except ParseError as error:
            places = [(each["line"], each["col"]) for each in error.errors]
            tokens = [token for token in tokens if (token.line, token.col) not in places]
            continue
        except Exception:  # On broken input the library raises anything; the other statements still count.
            return None
        if not isinstance(tree, exp.Command):
            return tree
        tokens = _without_options(tokens)
    return None


def _without_options(tokens: list[Token]) -> list[Token]:
    """A definition that sqlglot passed over, less the words before its kind and after its brackets."""
    kinds = [token.token_type for token in tokens]
    kind = next((at for at, each in enumerate(kinds[:16]) if each in (TokenType.TABLE, TokenType.VIEW)), 1)
    steps = [(each is TokenType.L_PAREN) - (each is TokenType.R_PAREN) for each in kinds]
    closings = (at for at, depth in enumerate(accumulate(steps)) if steps[at] < 0 and not depth)
    return tokens[:1] + tokens[kind:] if kind > 1 else tokens[: next(closings, len(tokens) - 2) + 1]


def _accesses(tree: exp.Expr) -> Iterator[TableAccess]:
    nodes = list(tree.walk(bfs=False))
    local = {node.alias.lower() for node in nodes if isinstance(node, exp.CTE)}
    names = dict.fromkeys(node.name for node in nodes if isinstance(node, exp.Identifier))
    if any(isinstance(node, exp.Star) and not isinstance(node.parent, exp.Func) for node in nodes):
        names[EVERYTHING] = None
    for table in (node for node in nodes if isinstance(node, exp.Table)):
        node = table.parent if isinstance(table.parent, exp.Schema) else table
        if not table.name.strip("_") or table.name.lower() in local:
            continue
        if isinstance(node.parent, exp.Index):
            kind = USES
        elif isinstance(node.parent, exp.From | exp.Join | exp.Subquery) or node.arg_key == "using":
            kind = READS
        elif isinstance(node.parent, exp.TruncateTable | exp.Drop) or (
            isinstance(node.parent, _WRITERS) and node.arg_key == "this"
        ):
            kind = WRITES if node.parent.args.get("kind") in (None, True, False, "TABLE", "VIEW") else ""
        else:
            continue
        if kind:
            yield TableAccess(kind, table.name, tuple(names)[:200])


def _define(tree: exp.Expr, line: int, parts: Parts, lines: LineCounter) -> str:
    """Adds what a statement creates or adds to a table. Returns the name of a new table or view."""
    if not isinstance(tree, exp.Create | exp.Alter) or tree.kind not in ("TABLE", "VIEW"):
        return ""
    if not tree.this or not (named := tree.this.find(exp.Table)):
        return ""
    table, is_new = named.name, isinstance(tree, exp.Create)
    if is_new:
        table = parts.begin(table, tree.kind.lower(), 0, line)
    for item in tree.this.expressions if is_new else tree.args.get("actions") or ():
        owner = table
        if isinstance(item, exp.ColumnDef | exp.Identifier):
            starts = [node.meta["start"] for node in item.walk() if "start" in node.meta]
            first, last = (lines.at(pick(starts)) if starts else line for pick in (min, max))
            owner = parts.begin(f"{table}.{item.name}", "column", 1, first)
            parts.close(1, last)
        for reference in item.find_all(exp.Reference):
            if isinstance(reference.parent, exp.ForeignKey) and reference.parent.expressions:
                column = f"{table}.{reference.parent.expressions[0].name}"
                owner = column if column in parts.names else table
            if other := reference.find(exp.Table):
                columns = (each.name for each in reference.this.expressions)
                parts.point(owner, USES, "", "table", other.name, columns)
    return table if is_new else ""
