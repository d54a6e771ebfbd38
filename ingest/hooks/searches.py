"""The identifiers that an agent's search was for, if it was for nothing else."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PROGRAMS = ("rg", "grep", "egrep", "ag", "ack")
_TAKE_A_VALUE = (
    "-A -B -C -m -g -t -T -f -d -j -M --glob --type --include --exclude --exclude-dir --max-count --context"
)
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
    """A search after a pipe filters some output, and is no search of the project."""
    if not any(program in command for program in _PROGRAMS):
        return
    import shlex

    reader = shlex.shlex(command, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        words = list(reader)
    except ValueError:
        return
    for at, word in enumerate(words):
        if word.rpartition("/")[2] in _PROGRAMS and (
            not at or words[at - 1] in ("&&", ";", "||", "(", "git")
        ):
            for before, each in zip(words[at:], words[at + 1 :], strict=False):
                if not each.startswith("-") and before not in _TAKE_A_VALUE.split():
                    yield each
                    break


def _name(pattern: str) -> str:
    for mark in _NOISE:
        pattern = pattern.replace(mark, " ")
    words = [word for word in pattern.replace("\\.", ".").replace("::", ".").split() if word not in _KEYWORDS]
    name = words[0].strip(".") if len(words) == 1 else ""
    return name if len(name) >= _SHORTEST_NAME and all(map(str.isidentifier, name.split("."))) else ""
