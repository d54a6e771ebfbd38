"""Times hooks and `context` as whole processes, against a Python that does nothing.

    python tests/benchmarks/hook_speed.py REPOSITORY

Run it with the Python of an ordinary install: an editable one slows every start, the baseline's included.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

PROGRAM = str(Path(sysconfig.get_path("scripts"), "lodemap"))
BASELINE = "python -c pass"
TARGETS = {"tool hook, Edit": 2.5, "tool hook, Bash": 2.5, "prompt hook": 8, "context": 8}


def timed(command, folder, event=None):
    time.sleep(0.05)  # An agent's calls are apart, so the resident has finished with the last.
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, input=json.dumps(event).encode(), capture_output=True, check=True
    )
    assert not done.stderr, done.stderr
    return time.perf_counter() - started, done.stdout


def one_round(folder, number, prompt, other, path):
    """A new session with new prompts, so that nothing is skipped as given or found in a cache."""

    def hook(name, **fields):
        event = {"hook_event_name": name, "session_id": str(number), "cwd": str(folder)} | fields
        return timed([PROGRAM, "hook", "claude"], folder, event)

    tests = {"tool_input": {"command": "pytest -q | tail"}, "tool_response": {"stdout": "3 passed\n" * 20}}
    results = {
        BASELINE: timed([sys.executable, "-c", "pass"], folder),
        "prompt hook": hook("UserPromptSubmit", prompt=prompt),
        "gate, Edit": hook("PreToolUse", tool_name="Edit", tool_input={"file_path": path}),
        "tool hook, Edit": hook("PostToolUse", tool_name="Edit", tool_input={"file_path": path}),
        "tool hook, Bash": hook("PostToolUse", tool_name="Bash", **tests),
        "context": timed([PROGRAM, "context", "--", other], folder),
    }
    hook("Stop")
    time.sleep(0.2)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    folder = options.repository.resolve()

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=folder, text=True).splitlines()

    prompts = git("log", "--no-merges", "--format=%s", f"-{2 * options.rounds + 1}")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LODEMAP_HOME=home, LODEMAP_RESIDENT="1")
        try:
            subprocess.run([PROGRAM, "init"], cwd=folder, check=True)
            subprocess.run(
                [PROGRAM, "context", "--", prompts.pop()], cwd=folder, capture_output=True, check=True
            )
            paths = git("ls-files")
            rounds = [
                one_round(folder, n, *prompts[2 * n : 2 * n + 2], paths[n % len(paths)])
                for n in range(len(prompts) // 2)
            ]
        finally:
            subprocess.run([PROGRAM, "resident", "stop"], capture_output=True)
    medians = {name: statistics.median(each[name][0] for each in rounds) for name in rounds[0]}
    for name, median in medians.items():
        target = f"(target {TARGETS[name]})" if name in TARGETS else ""
        print(f"{name:<16} {1000 * median:6.1f} ms  {median / medians[BASELINE]:4.1f} x {target}")
    print(f"{sum(b'<lodemap' in each['prompt hook'][1] for each in rounds)} of {len(rounds)} were answered")
    return int(any(medians[name] > target * medians[BASELINE] for name, target in TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())
