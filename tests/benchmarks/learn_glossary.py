"""Learns which English words programmers write for Chinese ones, and rewrites `learned_glossary.txt`.

    python -m tests.benchmarks.learn_glossary --repos DIR

It pairs each commit's subject with the names of the files that it changed, and each comment with the name
that is defined after it, in the repositories that `repositories.toml` lists for it. A pair of words is kept
if several repositories agree on it.
"""

import argparse
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import rjieba

from lodemap.ingest.cases.reading import find_repository
from lodemap.projections import ranking
from lodemap.projections.ranking.dictionary import glossary, simplified
from lodemap.projections.ranking.task_text import SILENT_WORDS
from lodemap.projections.text.terms import term, words
from tests.benchmarks.fitted_on import repositories

COMMITS = 6000
CODE = ("*.java", "*.kt", "*.go", "*.py", "*.ts", "*.php", "*.js", "*.vue", "*zh*.json", "*zh*.properties")
CHINESE = re.compile(r"[\u4e00-\u9fff]+")
NAME = re.compile(r"(\w+)\s*(?:\(|[;=:,]|\{)")
KEY = re.compile(r"""\s*["']?([A-Za-z][\w.-]*)["']?\s*[:=]""")
LEAST_REPOSITORIES = 2
LEAST_SHARE = 0.16


def run(git, *arguments):
    """A clone may lack its largest files, so errors are passed over."""
    return subprocess.run(["git", "-C", git.folder, *arguments], capture_output=True).stdout


def from_history(git):
    log = run(
        git, "log", f"-{COMMITS}", "--no-merges", "--no-renames", "--name-only", "--format=%x00%s", "HEAD"
    )
    for commit in log.decode(errors="replace").split("\0"):
        subject, *paths = commit.strip().split("\n")
        if 1 < len(paths) <= 5:
            yield subject, " ".join(path.rpartition("/")[2].partition(".")[0] for path in paths)


def from_comments(git):
    pattern = "[\\x{4e00}-\\x{9fff}]"
    found = run(git, "grep", "-hI", "-A4", "-P", f"(*UTF8){pattern}", "HEAD", "--", *CODE)
    waiting = ""
    for line in found.decode(errors="replace").split("\n"):
        text = line[:200].strip()
        if CHINESE.search(text):
            if key := KEY.match(text):
                yield text, key[1].rpartition(".")[2]
            elif text.startswith(("//", "#", "*", "/*")) and "@" not in text:
                waiting = waiting or text
        elif text == "--":
            waiting = ""
        elif waiting and text[:1].isalpha():
            yield waiting, "".join(NAME.findall(re.sub(r"^func \(.*?\)", "", text))[:1])
            waiting = ""


def pairs_of(git):
    """Each distinct pair once, so that generated code does not outvote the rest."""
    found = set()
    for chinese, english in (*from_history(git), *from_comments(git)):
        said = {word for run in CHINESE.findall(chinese) for word in rjieba.cut(simplified(run)) if word[1:]}
        named = {part for token in english.split() for part in words(token)[-6:][len(words(token)) > 1 :]}
        named = {word for word in named if word.isascii() and word.isalpha() and word[1:]} - SILENT_WORDS
        if 0 < len(said) <= 8 and 0 < len(named) <= 10:
            found.add((frozenset(said), frozenset(named)))
    return found


def align(pairs, rounds=4):
    """IBM's model 1: how often each Chinese word is the one that explains each English word."""
    chance = defaultdict(lambda: 1.0)
    for _ in range(rounds):
        counts, totals = Counter(), Counter()
        for said, named in pairs:
            for english in named:
                whole = sum(chance[each, english] for each in said) + 2 * chance["", english]
                for each in ("", *said):
                    counts[each, english] += (share := chance[each, english] / whole * (1 + (not each)))
                    totals[each] += share
        chance = {pair: count / totals[pair[0]] for pair, count in counts.items()}
    return counts


def learn(gits):
    shares, seen, spelling = defaultdict(lambda: defaultdict(list)), Counter(), defaultdict(Counter)
    for git in gits:
        pairs = pairs_of(git)
        for _, named in pairs:
            for word in named:
                spelling[term(word)][word] += 1
        times = Counter(word for said, _ in pairs for word in said)
        seen.update(word for word, count in times.items() if count > 1)
        for (chinese, english), count in align([(s, set(map(term, n))) for s, n in pairs]).items():
            if chinese and times[chinese] > 1 and count > 0.6:
                shares[chinese][english].append(count / (times[chinese] + 1))
        print(f"{git.folder}: {len(pairs):,} pairs", flush=True)
    for chinese, options in sorted(shares.items()):
        kept = {
            spelling[english].most_common(1)[0][0]: sum(found) / seen[chinese]
            for english, found in options.items()
            if len(found) >= LEAST_REPOSITORIES and sum(found) / seen[chinese] >= LEAST_SHARE / 2
        }
        if kept and max(kept.values()) >= LEAST_SHARE and glossary().get(chinese) != []:
            best = sorted(kept, key=kept.get, reverse=True)[:4]
            yield f"{chinese} {' '.join(f'{word} {kept[word]:.2f}' for word in best)}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=Path, required=True)
    folder = parser.parse_args().repos
    lines = learn(find_repository(each, folder) for each in repositories("glossary"))
    heading = "# Made by tests/benchmarks/learn_glossary.py: each word's English, and how often it is used.\n"
    Path(ranking.__file__).with_name("learned_glossary.txt").write_text(heading + "".join(lines), "utf-8")


if __name__ == "__main__":
    main()
