"""`lodemap explore`."""

from lodemap.cli.app.explore import ExploreAnswer, explore
from lodemap.cli.terminal.declare import wording
from lodemap.domain.explore import citation_line


@wording(explore)
def _words(answer: ExploreAnswer) -> str:
    if answer.overview:
        return answer.overview
    lines = [f"{answer.fallback} This is the map's own answer."] if answer.fallback else []
    indent = "  " * (len(answer.parts) > 1)
    for number, part in enumerate(answer.parts, 1):
        if indent or not part.found:
            lines.append(f"{part.question}:{'' if part.found else ' not found'}")
        lines += [indent + citation_line(each) for each in answer.citations if each.part == number]
    return "\n".join([*lines, *(citation_line(each) for each in answer.citations if each.part is None)])
