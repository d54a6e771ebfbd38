"""Takes the data out of a SQL dump or seed, and leaves its lines where they were."""

import re

# By hand: rows must go even where the SQL does not parse, and sqlglot tokenizes only 0.7 MB a second.
_COPIED_ROWS = re.compile(
    r"(?im)(^[ \t]*\\?COPY\b(?>[^;\n]*?\sFROM\s+stdin)[^;]{0,200};)((?s:.*?))(?=^\\\.|\Z)"
)
_COMMENT = r"--[^\n]*+|\#[ \t][^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_GAP = rf"(?:\s|{_COMMENT})*+"
_VALUES = re.compile(rf"(?i)\bVALUES?\b{_GAP}")
_INSERT = re.compile(r"(?i)\b(?:INSERT|REPLACE|INTO)\b")
_ROW = re.compile(r"(?i)(?:ROW\s*)?\(")
_BETWEEN_ROWS = re.compile(rf"(?:\s|,|{_COMMENT})++")
_ESCAPED = r"""'(?:[^'\\]|\\(?s:.))*+'?|"(?:[^"\\]|\\(?s:.))*+"?"""
_PLAIN = r"""(?<=\W[Ee])'(?:[^'\\]|\\(?s:.))*+'?|'[^']*+'?|"[^"]*+"?"""
_IN_ROW = {
    escapes: re.compile(rf"[();]|{strings}|{_COMMENT}|(\$(?:[A-Za-z_]\w*)?\$)(?s:.*?)(?:\1|\Z)")
    for escapes, strings in ((False, _PLAIN), (True, _ESCAPED))
}


def has_escapes(sql: str) -> bool:
    """Whether a backslash escapes a quote, as in MySQL."""
    return bool(re.search(r"\\'[^,);\s]", sql)) or ("`" in sql and ("\\'" in sql or '\\"' in sql))


def without_rows(sql: str) -> str:
    sql = _COPIED_ROWS.sub(lambda found: found[1] + "\n" * found[2].count("\n"), sql)
    tokens, kept, done, looked = _IN_ROW[has_escapes(sql)], [], 0, 0
    is_insert = False  # A column may be called `value`, so one insert may have the word twice.
    while values := _VALUES.search(sql, looked):
        start = end = values.end()
        _, ended, statement = sql[looked:start].rpartition(";")
        is_insert = bool(_INSERT.search(statement)) or (is_insert and not ended)
        looked = start
        while is_insert and (row := _ROW.match(sql, looked)):
            end = _end_of_row(sql, row.end(), tokens)
            between = _BETWEEN_ROWS.match(sql, end)
            looked = between.end() if between else end
        if end > start:
            kept += [sql[done:start], "(…)", "\n" * sql.count("\n", start, end)]
            done, is_insert = end, False
    return "".join([*kept, sql[done:]])


def _end_of_row(sql: str, start: int, tokens: re.Pattern[str]) -> int:
    depth = 1
    for token in tokens.finditer(sql, start):
        if token[0] == ";":
            return token.start()
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end()
    return len(sql)
