"""Lists, adds, accepts and removes standing rules."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from lodemap.cli.app.operation import Arg, Filter, Ids, ShortName, Text, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import SHORTEST_ID, whole_id
from lodemap.domain.errors import InvalidInput
from lodemap.domain.globs import is_glob
from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.rule_wording import is_repeated, worded
from lodemap.domain.rules import LONGEST_RULE, MOST_SCOPES, Rule, RuleAdded, RuleRemoved, RuleWording
from lodemap.ingest.hooks.watched import bucket, watch
from lodemap.ingest.payloads import Payload
from lodemap.projections.rules import Rules

_Scopes = Annotated[tuple[ShortName, ...], Meta(max_length=MOST_SCOPES)]


class RulesAnswer(Struct):
    rules: list[Rule]
    markdown: str | None = None
    """The accepted ones as a section of `AGENTS.md`, if that was asked for."""


@operation(command="rule list", route="GET /rules", role="reader")
def list_rules(
    request: Request,
    replaced: Annotated[bool, Arg("With those that a later rule replaced.")] = False,
    markdown: Annotated[
        bool, Arg("Print the accepted ones for AGENTS.md.", flag="--markdown --agents-md")
    ] = False,
) -> RulesAnswer:
    """List the standing rules, each with its date and scope.

    A prompt's "always", "never" or "from now on" makes one. `review accept` lets it be synced and printed.

    Examples:
      lodemap rule list
      lodemap rule list --markdown >> AGENTS.md
    """
    request.take_in()
    rules = [rule for rule in _every(request) if replaced or rule.status != "replaced"]
    if not markdown:
        return RulesAnswer(rules)
    if waiting := sum(rule.status == "proposed" for rule in rules):
        request.reporter.notice(
            f"Left out: {waiting} not yet accepted. See `lodemap review list --kind rule`."
        )
    rules = [rule for rule in rules if rule.status == "accepted"]
    lines = [
        f"- {' '.join(rule.text.split())} ({rule.said:%Y-%m-%d}"
        + "".join(f"; `{each}`" for each in (*rule.paths, *rule.commands) if each not in rule.text)
        + ")"
        for rule in rules
    ]
    return RulesAnswer(rules, "\n".join(["", "## Standing rules", "", *lines]) if lines else "")


@operation(command="rule add", route="POST /rules", role="writer")
def add_rule(
    request: Request,
    text: Annotated[Text, Arg(metavar="TEXT", words=True)],
    path: Annotated[_Scopes, Arg("A file, folder or glob that it is about. Repeatable.", "GLOB")] = (),
    command: Annotated[_Scopes, Arg("The words of a command that it is about. Repeatable.", "WORDS")] = (),
    replaces: Annotated[Filter, Arg("The rule whose place it takes.", "ID")] = "",
) -> RulesAnswer:
    """Add an accepted rule. Without --path or --command, its words give its scope.

    Examples:
      lodemap rule add "Never edit *.gen.ts, run the generator"
      lodemap rule add "Ask before you deploy" --command "kubectl apply"
    """
    if not text.strip() or len(text) > LONGEST_RULE:
        raise InvalidInput(
            f"A rule needs from 1 to {LONGEST_RULE} characters.", "Say it in a sentence or two."
        )
    if not all(0 < len(each.strip()) <= LONGEST_RULE for each in (*path, *command)):
        raise InvalidInput(
            f"A scope needs from 1 to {LONGEST_RULE} characters.", 'Such as --path "src/gen/**".'
        )
    request.take_in()
    known, text = _every(request), redact_and_trim(text.strip(), LONGEST_RULE)
    commands = tuple(redact_and_trim(each, LONGEST_RULE) for each in command)
    wording = RuleWording(text, tuple(_glob(request, each) for each in path), commands)
    # After every rule that it may replace, however wrong another's clock was.
    at = max([datetime.now(UTC), *(rule.said + timedelta(microseconds=1) for rule in known)])
    payload = Payload.salted(msgspec.json.encode(wording if path or command else worded(text)))
    event = RuleAdded(uuid.uuid4().hex[:12], at, payload.digest, replaces and _named(known, replaces).id)
    request.app.log.record(request.checkout().project, [event], [payload], request.actor)
    watch_commands(request, request.checkout())
    return RulesAnswer([rule for rule in _every(request) if event.rule in (rule.id, rule.replaced_by)])


@operation(command="rule remove", route="DELETE /rules/{rule}", role="writer")
def remove_rules(
    request: Request, ids: Annotated[Ids, Arg(metavar="ID...", positional=True, http="rule")]
) -> RulesAnswer:
    """Remove rules. One that they replaced holds again. `forget --rule` also erases their words.

    Examples:
      lodemap rule remove 3f9a
    """
    request.take_in()
    known = _every(request)
    gone = list(dict.fromkeys(_named(known, name) for name in ids))
    # A rule that was said twice must not come back as its own repetition.
    repeats = [
        old
        for old in known
        for rule in gone
        if old.replaced_by == rule.id and is_repeated(old.text, rule.text)
    ]
    events = [RuleRemoved(rule.id) for rule in (*gone, *repeats)]
    request.app.log.record(request.checkout().project, events, actor=request.actor)
    return RulesAnswer(gone)


def accept_rules(request: Request, ids: Sequence[str]) -> None:
    """Each gets a copy of its words, since nothing of a prompt is synced unless tasks are."""
    rules = [rule for rule in _every(request) if rule.id in ids]
    payloads = [Payload.salted(msgspec.json.encode(RuleWording(r.text, r.paths, r.commands))) for r in rules]
    events = [RuleAdded(rule.id, rule.said, each.digest) for rule, each in zip(rules, payloads, strict=True)]
    request.app.log.record(request.checkout().project, events, payloads, request.actor)


def watch_commands(request: Request, checkout: Checkout) -> list[str]:
    """Have this home's hooks ask about the programs that rules name. Returns them, for a hook elsewhere."""
    runner = request.app.runner(checkout.project, request.reporter)
    rules = runner.answer(lambda _: runner.get(Rules).all(), first_use=True)
    buckets = sorted({bucket(word) for rule in rules for each in rule.commands for word in each.split()[:1]})
    watch(str(request.app.home), buckets)
    return buckets


def _every(request: Request) -> list[Rule]:
    return request.look(lambda runner, _: runner.get(Rules).all())


def _named(rules: Sequence[Rule], name: str) -> Rule:
    by_id = {rule.id: rule for rule in rules}
    return by_id[whole_id(name, by_id, "rule", "rule list", SHORTEST_ID)]


def _glob(request: Request, typed: str) -> str:
    """A path is the one that the caller sees from its folder. A bare pattern holds at any depth."""
    checkout = request.checkout()
    found = request.paths(checkout)(typed)
    if not found:
        raise InvalidInput(f"{typed} is outside the project.", f"Name something under {checkout.root}.")
    if is_glob(typed) and "/" not in typed:
        return typed
    return (
        next((each for each in found if (checkout.root / each.partition("*")[0]).exists()), found[0]) or "*"
    )
