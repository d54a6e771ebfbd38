"""The commands by purpose, and the words before them. The thin client uses this, so it imports nothing."""

SECTIONS = {
    "Ask about the code": {
        "overview": "How to build, test and run it; its entry points and features",
        "context": "The files and lines to start a task from",
        "impact": "What depends on something, and the tests to run",
        "changes": "Review a branch: what it missed, and the command that tests it",
        "query": "Find definitions, files and lines; or ask in Cypher",
        "explore": "Answer a question with a few citations",
        "routes": "The HTTP routes, with their handlers",
        "history": "The tasks and commits that changed something",
        "concept": "The project's parts",
    },
    "Leave warnings on code": {
        "secrete": "Leave a signal: DANGER, TODO, SAFE, INSIGHT or your own",
        "sniff": "Show the signals on something",
        "cleanse": "Remove signals",
        "signal": "Edit, check and share signals",
    },
    "Remember": {
        "resume": "Unfinished work, for any agent to go on with",
        "rule": "What you always or never want of an agent",
        "document": "Save notes and decisions",
        "recall": "Find what the saved documents say",
        "task": "Show tasks, or record them from a script",
        "review": "Accept or reject what Lodemap is unsure of",
        "correction": "Rename, merge and move concepts",
        "embeddings": "The local model that searches by meaning",
        "forget": "Erase text for good",
    },
    "Connect agents and people": {
        "integration": "Add Lodemap to Claude Code, Codex, Cursor and other agents",
        "serve": "Serve the page, the JSON API and MCP over HTTP",
        "sync": "Exchange signals, decisions and documents with a team",
        "token": "Give roles on a server",
        "export": "Write an Obsidian vault",
        "mcp": "The MCP server that an agent starts",
        "hook": "The hook that an agent runs",
    },
    "Keep the map": {
        "status": "What is mapped, and what was skipped",
        "init": "Map this project ahead of the first question",
        "scan": "Take in what changed",
        "watch": "Scan whenever something changes",
        "project": "Add, list and remove projects",
    },
    "Work on the log": {
        "audit": "Who read, changed or decided what",
        "log": "Show, verify, back up, merge and recover events",
        "replay": "Rebuild the projections from the log",
    },
    "Look after Lodemap": {
        "doctor": "Check everything, and say how to mend it",
        "resident": "See or stop the background process",
        "benchmark": "Measure accuracy, speed and savings",
        "completion": "Set up the Tab key in bash, zsh or fish",
        "uninstall": "Take Lodemap out of the agents, and stop it",
    },
}
FAMILIES = {
    "benchmark": "Measure Lodemap, on your own code too.",
    "concept": "The named parts of a project. `correction` and `review` change them.",
    "correction": "Correct concepts. Your word outranks everything automatic, and can be taken back.",
    "document": "Save notes and decisions for `recall` and `context` to find.",
    "embeddings": "The local model with which `recall` searches by meaning.",
    "export": "Write what Lodemap knows for another tool to read.",
    "integration": "Add Lodemap to your coding agents and editors.",
    "log": "Work on the event log, from which everything else is built.",
    "project": "Add, list and remove projects.",
    "resident": "See or stop the background process. With LODEMAP_RESIDENT=0, each command works alone.",
    "review": "Accept or reject proposed rules, signals, concepts and uncertain edges.",
    "rule": "Standing rules, which come back to an agent when they apply. Your prompts make them too.",
    "signal": "Change, check, review and share signals. See also `secrete`, `sniff` and `cleanse`.",
    "task": "Record tasks from a script, and look at any task. Hooks record an agent's by themselves.",
    "token": "Give people and agents roles on a server. Run it with its LODEMAP_DATABASE_URL.",
}
"""The commands that have subcommands."""
SHELLS = ("bash", "zsh", "fish")
COMPLETING = "_LODEMAP_COMPLETE"
"""The variable with which a shell asks what may come next."""

_WITH_VALUE = ("--project", "--limit", "--as-of")
_SHARED = (*_WITH_VALUE, "--json", "--all-projects", "--dry-run", "--yes", "-y")

_OPENING = """\
Usage: lodemap COMMAND [OPTIONS] [ARGS]...

  A local-first map and memory for coding agents. In any repository, with no set-up:

    lodemap context "sessions expire too early"
    lodemap impact --diff"""
_CLOSING = """\
Options, before or after the command:
  --project PATH|NAME  The project, if not the one around this folder
  --json               Print the result as JSON
  -h, --help           A command's own options, with examples

`lodemap --version` prints the version."""


def overview() -> str:
    from lodemap.cli.manifest import manifest

    placed = {name for section in SECTIONS.values() for name in section}
    other = {
        name: each["help"] for name, each in manifest()["grammar"]["commands"].items() if name not in placed
    }
    sections = [
        "\n".join([f"{title}:", *(f"  {name:<12} {summary}" for name, summary in section.items())])
        for title, section in (SECTIONS | {"Other": other}).items()
        if section
    ]
    return "\n\n".join([_OPENING, *sections, _CLOSING])


def in_order(arguments: list[str]) -> list[str]:
    """Move shared flags from before a command's name to after it, and read `help X` as `X --help`."""
    names: list[str] = []
    flags: list[str] = []
    rest = list(arguments)
    while rest and (not names or (len(names) == 1 and names[0] in FAMILIES)):
        word = rest.pop(0)
        if word in ("help", "-h", "--help"):
            flags.append("--help")
        elif word in _WITH_VALUE and rest:
            flags += [word, rest.pop(0)]
        elif word.partition("=")[0] in _SHARED:
            flags.append(word)
        else:
            names.append(word)
    if not rest and (not names or (len(names) == 1 and names[0] in FAMILIES)):
        # No command takes these flags yet, so what is lacking is its name.
        return names + ["--help"] * ("--help" in flags or not names)
    return names + flags + rest
