"""Makes cases for `lodemap benchmark callers` from what rustc says of a crate that has no dependencies.

    python -m tests.benchmarks.rust_callers CLONE OWNER/NAME FEATURE... > cases.jsonl

Every function of a scratch copy is marked deprecated, so that the compiler warns of each use. A method in
a trait's `impl` cannot be marked, so those are left out, and with them dispatch. Files outside `src`
are not compiled, so they are allowed.
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

from lodemap.ingest.extractors.code import parse


def functions(node):
    for child in node.children:
        if child.type in ("function_item", "function_signature_item"):
            yield child
        elif child.type != "foreign_mod_item" and not child.child_by_field_name("trait"):
            yield from functions(child)


def main(clone, repo, *features):
    commit = subprocess.check_output(["git", "-C", clone, "rev-parse", "HEAD"], text=True).strip()
    names, callers, allowed = {}, defaultdict(set), defaultdict(set)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(clone, f"{scratch}/copy", ignore=shutil.ignore_patterns(".git")))
        for file in copy.rglob("*.rs"):
            source = file.read_bytes()
            for node in reversed(list(functions(parse("rust", source.decode())))):
                target = f"{file.relative_to(copy)}:{node.start_point[0] + 1}"
                names[target] = node.child_by_field_name("name").text.decode()
                if b"#[deprecated" not in source[max(node.start_byte - 300, 0) : node.start_byte]:
                    mark = f'#[deprecated(note="<{target}>")] '.encode()
                    source = source[: node.start_byte] + mark + source[node.start_byte :]
            file.write_bytes(source)
        outside = {
            str(path) for file in copy.rglob("*.rs") if (path := file.relative_to(copy)).parts[0] != "src"
        }
        edition = tomllib.loads((copy / "Cargo.toml").read_text())["package"].get("edition", "2015")
        command = [
            "rustc",
            "src/lib.rs",
            "--test",
            "--emit=metadata",
            "--error-format=json",
            "--edition",
            edition,
        ]
        command += (f'--cfg=feature="{feature}"' for feature in features)
        output = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=True).stderr
    for message in map(json.loads, output.splitlines()):
        if (marked := re.search(r"<(\S+:\d+)>$", message["message"])) and message["spans"]:
            span = message["spans"][0]
            after = span["text"][-1]["text"][span["text"][-1]["highlight_end"] - 1 :]
            if span["file_name"] != marked[1].rpartition(":")[0]:
                (callers if after.startswith(("(", "::<")) else allowed)[marked[1]].add(span["file_name"])
    for target in sorted(random.Random(0).sample(sorted(callers), min(300, len(callers)))):
        known = {"callers": sorted(callers[target]), "allowed": sorted(allowed[target] | outside)}
        print(json.dumps({"repo": repo, "commit": commit, "target": target, "name": names[target], **known}))


if __name__ == "__main__":
    main(*sys.argv[1:])
