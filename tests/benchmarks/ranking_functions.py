"""For `fit_ranking`: the rows of the model of functions, and how often `--source` shows a changed line."""

import re
import subprocess
from collections import defaultdict
from functools import partial

import numpy as np

from lodemap.domain.cases import covers_a_line
from lodemap.domain.token_count import count_tokens
from lodemap.ingest.cases.reading import find_repository
from lodemap.projections.context.answer import LIST_SHARE
from lodemap.projections.context.source import source_within
from lodemap.projections.ranking.blocks import FILES, block_evidence
from lodemap.projections.ranking.functions import ranked_code
from lodemap.projections.ranking.model import RankingModel, softmax
from lodemap.projections.ranking.task_text import SILENT_WORDS
from tests.benchmarks.ranking_examples import choice_of

BUDGETS = (2000, 4000, 8000)
SEARCHED_SHARE = 4
"""One case in this many is also tried by search, which is slow."""
AROUND_A_HIT = 20


def blocks_of(example, chances):
    opened = example.opened
    best = [
        each for each in np.argsort(-chances).tolist() if opened.shortlist.files[each].path in opened.texts
    ]
    return block_evidence(opened.shortlist, best[:FILES], chances, opened.links)


def functions_in(example, blocks):
    """For each block its path and name, or None if it is no function."""
    files = example.opened.shortlist.files
    rows = zip(blocks.files, blocks.symbols, blocks.is_function, strict=True) if blocks else ()
    return [(files[file].path, symbol.name) if is_function else None for file, symbol, is_function in rows]


def block_choice(example, blocks):
    files = example.opened.shortlist.files
    right = np.array(
        [
            covers_a_line(example.case, {files[file].path: [(symbol.start, symbol.end)]})
            for file, symbol in zip(blocks.files, blocks.symbols, strict=True)
        ]
    )
    # Imports change along with the code that needs them, and are no place to start.
    if (right & blocks.is_function).any():
        right &= blocks.is_function | (blocks.columns["shape.opening"] == 0)
    return choice_of(blocks.columns, right)


def shown_by_source(example, ranked, model, budget):
    if id(example) not in ranked:
        return {}
    opened, (blocks, scores) = example.opened, ranked[id(example)]

    code = ranked_code(opened.shortlist, blocks, softmax(scores), opened.links, model)
    lines = {path: text.split("\n") for path, text in opened.texts.items()}
    symbols = {file.path: file.symbols for file in opened.shortlist.files}
    shown = defaultdict(list)
    for each in source_within(code, int(budget * (1 - LIST_SHARE)) - 30, lines.get, symbols.get).excerpts:
        shown[each.path].append((each.start, each.end))
    return shown


def searched(example, git):
    """What an agent would read after `rg`: the lines around the hits, in the files with most of the names.

    `git grep` stands in for it, since the commit is not checked out. Tests and documents are passed over.
    """
    wording = example.opened.shortlist.query.wording
    plain = (word for word in re.findall(r"\w{4,}", wording.title) if word.lower() not in SILENT_WORDS)
    names = [
        *dict.fromkeys(each.rpartition(".")[2] for each in (*(wording.title_names or plain), *wording.names))
    ]
    run = partial(subprocess.run, capture_output=True, encoding="utf-8", errors="replace")
    patterns = [part for name in names[:6] for part in ("-e", name)]
    skipped = [
        f":!{each}" for each in ("*test*", "*.md", "*.rst", "*.txt", "*.po", "*.json", "*.min.js", "doc*")
    ]
    found = run(["git", "-C", git.folder, "grep", "-nowIF", *patterns, example.case.commit, "--", *skipped])
    hits = defaultdict(list)
    for _, path, line, name in (
        each.rsplit(":", 3) for each in found.stdout.splitlines() if each.count(":") == 3
    ):
        hits[path].append((int(line), name))
    for path in sorted(hits, key=lambda path: (-len({name for _, name in hits[path]}), -len(hits[path])))[
        :10
    ]:
        text = run(["git", "-C", git.folder, "show", f"{example.case.commit}:{path}"]).stdout.split("\n")
        near = {n for line, _ in hits[path] for n in range(line - AROUND_A_HIT, line + AROUND_A_HIT + 1)}
        yield from (
            (path, n, count_tokens(f"{n} {text[n - 1]}") + 1) for n in sorted(near) if 0 < n <= len(text)
        )


def report_source(examples, ranked, weights, repos):
    model, found = RankingModel(weights), defaultdict(list)
    for number, each in enumerate(examples):
        is_sampled = not number % SEARCHED_SHARE
        read = list(searched(each, find_repository(each.case.repo, repos))) if is_sampled else []
        spent = np.cumsum([cost for *_, cost in read])
        for budget in BUDGETS:
            found[each.suite, "--source", budget].append(
                covers_a_line(each.case, shown_by_source(each, ranked, model, budget))
            )
            if is_sampled:
                lines = read[: spent.searchsorted(budget, "right")]
                found[each.suite, "search", budget].append(
                    any(covers_a_line(each.case, {p: [(n, n)]}) for p, n, _ in lines)
                )
    for (suite, way, budget), covered in sorted(found.items()):
        print(f"{suite} {way} {budget}: {np.mean(covered):.1%} of {len(covered)}")
