"""`lodemap rule`."""

from lodemap.cli.app.rules import RulesAnswer, add_rule, list_rules, remove_rules
from lodemap.cli.terminal.declare import wording
from lodemap.domain.rules import rule_line


@wording(add_rule)
def _rules(answer: RulesAnswer) -> str:
    return "\n".join(
        " ".join(f"{rule.id} {rule_line(rule)} ({rule.status}; {rule.scope})".split()).replace(" ", "  ", 1)
        for rule in answer.rules
    )


@wording(list_rules, lists="rules")
def _listing(answer: RulesAnswer) -> str:
    return (_rules(answer) or "No rules.") if answer.markdown is None else answer.markdown


wording(remove_rules)(lambda answer: f"Removed:\n{_rules(answer)}")
