"""The identifiers that an agent's search was for, if it was for nothing else."""

from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PROGRAMS = ("rg", "grep", "egrep", "ag", "ack")
_TAKE_A_VALUE = (
    "-A -B -C -m -g -t -T -d -j -M --glob --iglob --type --type-not --type-add --include --exclude "
    "--exclude-dir --ignore --ignore-dir --ignore-file --max-count --max-depth --max-columns --max-filesize "
    "--context --after-context --before-context --sort --sortr --threads --encoding --engine --replace"
)
_GIVE_A_PATTERN = ("-e", "--regexp")
_GIVE_NO_PATTERN = ("-f", "--file", "--files")
_COLOURS = ("never", "auto", "always", "ansi")
"""`rg --color` takes one as its next word, and `grep --color` takes none."""
_SEPARATORS = "();|&\n"
_KEYWORDS = ("def", "class", "func", "fn", "function", "interface", "struct", "type", "const", "new", "async")
_NOISE = ("\\b", "\\<", "\\>", "\\s+", "\\s*", "\\(", "\\)", "(", ")", "^")
_MOST_NAMES = 3
_SHORTEST_NAME = 4


def searched_names(action: str, text: str) -> list[str]:
    """`text` is a search tool's pattern, or a shell command."""
    patterns = [text] if action == "searched" else _patterns(text) if action == "ran" else []
    options = [each for pattern in patterns for each in pattern.replace("\\|", "|").split("|")]
    names = list(dict.fromkeys(filter(None, map(_name, options))))
    return names if len(names) <= _MOST_NAMES else []


def _patterns(command: str) -> "Iterator[str]":
    """A search after a pipe filters some output, and is no search of the project, unless `xargs` runs it."""
    if not any(program in command for program in _PROGRAMS):
        return
    import shlex

    lines = command.replace("\\\n", "").split("\n")
    command = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    reader = shlex.shlex(command, posix=True, punctuation_chars=f"{_SEPARATORS}<>")
    reader.whitespace, reader.whitespace_split, reader.commenters = " \t\r", True, ""
    try:
        words = [*reader, ";"]
    except ValueError:
        return
    own: list[str] = []
    is_piped = False
    for word in words:
        if not word or word.strip(_SEPARATORS):
            own.append(word)
            continue
        at = next((n for n, each in enumerate(own) if each.rpartition("/")[2] in _PROGRAMS), None)
        if at is not None and (own[0] == "xargs" or (not is_piped and (not at or own[0] == "git"))):
            yield from _patterns_among(own[at:])
        own, is_piped = [], word.strip() in ("|", "|&")


def _patterns_among(words: list[str]) -> list[str]:
    """`words` are a search program and its arguments."""
    pairs = list(pairwise(words))
    given = [each for before, each in pairs if before in _GIVE_A_PATTERN]
    if given or any(each in _GIVE_NO_PATTERN for each in words):
        return given
    return [
        each
        for before, each in pairs
        if not each.startswith("-")
        and before not in _TAKE_A_VALUE.split()
        and not (before == "--color" and each in _COLOURS)
    ][:1]


def _name(pattern: str) -> str:
    for mark in _NOISE:
        pattern = pattern.replace(mark, " ")
    words = [word for word in pattern.replace("\\.", ".").replace("::", ".").split() if word not in _KEYWORDS]
    name = words[0].strip(".") if len(words) == 1 else ""
    return name if len(name) >= _SHORTEST_NAME and all(map(str.isidentifier, name.split("."))) else ""
