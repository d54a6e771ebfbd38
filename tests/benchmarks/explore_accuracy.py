"""Asks `explore` generated questions, with no model, and checks them against regular expressions.

    python -m tests.benchmarks.explore_accuracy REPOSITORY...

The right answers come from the text alone, not from Lodemap's parsers. Each repository is Python, Go or
TypeScript.
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.app.explore import explore
from lodemap.cli.app.request import Request

DEFINITIONS, THREE_PARTS = 100, 30
DECLARATION = {
    ".py": r"\s*(?:async )?(def|class) (\w+)",
    ".go": r"(func|type) (?:\([^)]*\) )?(\w+)",
    ".ts": r"(?:export )?(?:async |abstract )?(function|class|interface|type|enum) (\w+)",
}
KINDS = {"def": "function", "func": "function"}
IS_TEST = re.compile(r"(^|/)(tests?|__tests__)/|_test\.go$|\.(spec|test)\.ts$")
COMMENT = re.compile(r"\s*(#|//|/?\*|>>>)")
ASK_DEFINITION = (
    "Where is {name} defined?",
    "Where is the {name} {kind} defined?",
    "Find the definition of `{name}`.",
    "Which file declares {name}?",
    "{name} 在哪里定义？",
)
ASK_THREE = (
    "Where is {name} defined, who calls it, and where is it tested?",
    "Find {name}, show where it is used, and list the tests that cover it.",
    "{name} 在哪里定义，谁调用了它，它的测试在哪里？",
)


def survey(root):
    """Each name's declarations and calls, as (path, line), and its kind."""
    paths = subprocess.check_output(["git", "ls-files"], cwd=root, text=True).splitlines()
    [(suffix, _)] = Counter(Path(p).suffix for p in paths if Path(p).suffix in DECLARATION).most_common(1)
    declared, called, kinds = defaultdict(list), defaultdict(list), {}
    for path in (path for path in paths if path.endswith(suffix)):
        for number, line in enumerate((root / path).read_text("utf-8", "replace").split("\n"), 1):
            if found := re.match(DECLARATION[suffix], line):
                declared[found[2]].append((path, number))
                kinds[found[2]] = KINDS.get(found[1], found[1])
            elif not COMMENT.match(line):
                for name in re.findall(r"(\w+)\(", line):
                    called[name].append((path, number))
    once = {name: at for name, at in declared.items() if len(at) == 1 and not IS_TEST.search(at[0][0])}
    return once, called, kinds


def holds(citations, places):
    return any(c.path == path and c.start <= line <= c.end for c in citations for path, line in places)


def main(roots):
    draw, right = random.Random(1), Counter()
    with tempfile.TemporaryDirectory() as home, closing(Application(Path(home))) as app:
        for number, root in enumerate(roots):
            request = Request(app, root)
            declared, called, kinds = survey(root)
            for name in draw.sample(sorted(declared), len(range(number, DEFINITIONS, len(roots)))):
                question = draw.choice(ASK_DEFINITION).format(name=name, kind=kinds[name])
                is_right = holds(explore(request, question).citations[:1], declared[name])
                right["definitions"] += is_right
                if not is_right:
                    print(f"missed in {root.name}: {question}")
            tests = {name: [at for at in called[name] if IS_TEST.search(at[0])] for name in declared}
            usable = [
                n for n in sorted(declared) if kinds[n] == "function" and 0 < len(tests[n]) < len(called[n])
            ]
            for name in draw.sample(usable, len(range(number, THREE_PARTS, len(roots)))):
                question = draw.choice(ASK_THREE).format(name=name)
                cited = explore(request, question).citations
                truths = declared[name], [at for at in called[name] if at not in tests[name]], tests[name]
                parts = [holds([c for c in cited if c.part == part], at) for part, at in enumerate(truths, 1)]
                right["three parts"] += all(parts)
                if not all(parts):
                    print(f"missed in {root.name}: {question} {parts}")
    print(f"Definitions right at rank one: {right['definitions']} of {DEFINITIONS}")
    print(f"Three-part questions with every part: {right['three parts']} of {THREE_PARTS}")


if __name__ == "__main__":
    main([Path(root).resolve() for root in sys.argv[1:]])
