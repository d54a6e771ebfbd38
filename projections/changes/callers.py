"""Finds the calls and overrides that a branch left behind when it changed a signature."""

import re
from collections.abc import Iterator

from lodemap.domain.facts import CALLS, INHERITS, OVERRIDES, USES
from lodemap.domain.findings import RISKS, Finding, Risk
from lodemap.domain.redaction import redact
from lodemap.domain.signatures import Arguments, Signature, arguments_at
from lodemap.projections.changes.branch import Branch
from lodemap.projections.changes.symbols import ChangedSymbol, signatures
from lodemap.projections.links.dispatch import constructed
from lodemap.projections.links.edges import Link
from lodemap.projections.links.languages import family_of

_Incoming = dict[tuple[str, str], list[tuple[str, Link]]]
_Stale = tuple[str, int, Risk, str]
"""A file, a line, how sure it is to break, and why."""
_LONGEST_SHOWN = 160


def stale_callers(branch: Branch) -> Iterator[Finding]:
    changed = [each for each in branch.symbols if each.change == "signature" and each.path in branch.entries]
    incoming = branch.links_to({each.path for each in changed})
    for symbol in changed:
        change = _SignatureChange(branch, symbol)
        if not (change.old and change.new):
            continue
        stale = {(path, line): (risk, why) for path, line, risk, why in change.stale(incoming)}
        if stale:
            old, new = (_shown(each) for each in (change.old[0], change.newest))
            yield Finding(
                min((risk for risk, _ in stale.values()), key=RISKS.index),
                "signature",
                symbol.path,
                symbol.line,
                f"{old} became {new}. Not updated:",
                symbol.name,
                [
                    f"{p}:{n} {why}"
                    for (p, n), (_, why) in sorted(stale.items(), key=lambda s: (RISKS.index(s[1][0]), s[0]))
                ],
            )


def _shown(signature: Signature) -> str:
    text = redact(signature.text)
    return (
        text
        if len(text) <= _LONGEST_SHOWN
        else f"{text[: _LONGEST_SHOWN // 2]}…{text[-_LONGEST_SHOWN // 2 :]}"
    )


class _SignatureChange:
    def __init__(self, branch: Branch, symbol: ChangedSymbol) -> None:
        self._branch, self._symbol = branch, symbol
        file, self._language = branch.diff.files[symbol.path], branch.entries[symbol.path].language
        before, self.new = (signatures(each, symbol.name) if each else [] for each in (file.old, file.new))
        self.old = [each for each in before if each not in self.new]
        """The overloads that are no more."""
        self._kept = [each for each in self.new if each in before]
        self._owner, _, self._name = symbol.name.rpartition(".")

    @property
    def newest(self) -> Signature:
        return next((each for each in self.new if each not in self._kept), self.new[0])

    def stale(self, incoming: _Incoming) -> Iterator[_Stale]:
        path, name = self._symbol.path, self._symbol.name
        direct, of_owner = (incoming.get((path, each), []) if each else [] for each in (name, self._owner))
        yield from self._unfollowed()
        if constructed(name):
            direct = direct + [(source, link) for source, link in of_owner if link.kind in (CALLS, USES)]
        else:
            heirs = {(p, f"{link.source}.{self._name}") for p, link in of_owner if link.kind == INHERITS}
            yield from self._overrides(
                heirs | {(p, link.source) for p, link in direct if link.kind == OVERRIDES}
            )
        for source, link in direct:
            if link.kind in (CALLS, USES):
                for line, risk, why in self._of_link(source, link):
                    yield source, line, risk, why + " (inferred)" * (not link.certain)

    def _overrides(self, methods: set[tuple[str, str]]) -> Iterator[_Stale]:
        olds, news = ([each.types for each in found] for found in (self.old, self.new))
        for path, name in methods:
            version = self._branch.version(path)
            own = [each.types for each in signatures(version, name)]
            if any(each in olds for each in own) and not any(each in news for each in own):
                line = next(each.start for each in version.facts.symbols if each.name == name)
                is_longer = len(olds[0]) != len(self.newest.types)
                yield path, line, "high" if is_longer else "medium", "overrides it with the old parameters"

    def _unfollowed(self) -> Iterator[_Stale]:
        """A call on a value of unknown type counts if it fitted the old parameters and fits no new ones."""
        branch = self._branch
        family = family_of(self._symbol.path, self._language)
        for path, lines in branch.links.unfollowed(branch.checkout.id, self._name).items():
            if family_of(path, branch.entries[path].language) is family:
                for first in (line for line in lines if line > 0):
                    for line, _, call in self._calls(path, {self._name}, first, first):
                        if why := self._refusal(call):
                            yield path, line, "medium", f"{why}, if it calls this one"

    def _of_link(self, path: str, link: Link) -> Iterator[tuple[int, Risk, str]]:
        version = self._branch.version(path)
        around = [s for s in version.facts.symbols if s.name == link.source and s.start <= link.line <= s.end]
        first, last = (around[0].start, around[0].end) if around else (link.line, len(version.lines))
        is_edited = self._branch.is_edited(path, first, last if around else first)
        name = link.symbol.rpartition(".")[2]
        names = {name, *(each.alias for each in version.facts.imports if each.name == name and each.alias)}
        calls = list(self._calls(path, names, link.line, last))
        for line, end, call in calls:
            if why := self._refusal(call):
                # JavaScript marks no parameter as optional.
                may_lack = why.startswith("lacks") and self._language == "javascript"
                yield line, "medium" if may_lack and not self.newest.moved(self.old[0], call) else "high", why
            elif not self._branch.is_edited(path, line, end) and (doubt := self._doubt(call, is_edited)):
                yield line, *doubt
        is_meant = link.kind == CALLS or (link.symbol == self._symbol.name and bool(link.source))
        if is_meant and not is_edited and not any(call.is_countable for *_, call in calls):
            old, new = self.old[0], self.newest
            if new.required > old.required or len(new.positional) < len(old.positional):
                yield link.line, "medium", "was not edited, and its arguments cannot be counted"

    def _calls(
        self, path: str, names: set[str], first: int, last: int
    ) -> Iterator[tuple[int, int, Arguments]]:
        """A link has one line, so later calls on the same receiver are found in the text."""
        version = self._branch.version(path)
        text, receiver = "\n".join(version.lines[max(first, 1) - 1 :]), None
        named = "|".join(map(re.escape, names))
        defining = {each.start for each in version.facts.symbols if each.name.rpartition(".")[2] in names}
        for found in re.finditer(rf"(?<![\w$])(?:{named})(?:(?:::)?<[^()\n]{{0,80}}>)?\(", text):
            line = first + text.count("\n", 0, found.start())
            if line > last:
                return
            before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
            is_prose = before.lstrip().startswith(("#", "//", "* ", ">>>")) or before.endswith(
                ("`", '"', "'")
            )
            if is_prose or line in defining or re.search(r"\b(?:def|fn|func|function) $", before):
                continue
            own = re.split(r"[^\w.:>$)]", before)[-1]
            receiver = own if receiver is None else receiver
            if own == receiver and (call := arguments_at(text, found.end(), version.entry.language)):
                yield line, first + text.count("\n", 0, call.end), call

    def _refusal(self, call: Arguments) -> str:
        """A call that never fitted was misread, or is to something else."""
        if not call.is_countable or all(each.refusal(call) for each in self.old):
            return ""
        return self.newest.refusal(call) if all(each.refusal(call) for each in self.new) else ""

    def _doubt(self, call: Arguments, is_caller_edited: bool) -> tuple[Risk, str] | None:
        """Of a call that has the right number of arguments."""
        old = next((each for each in self.old if not each.refusal(call)), None)
        fitting = [each for each in self.new if not each.refusal(call)]
        if not old or not fitting or any(each in self._kept for each in fitting):
            return None
        new = fitting[0]
        if moved := new.moved(old, call):
            return "high", f"passes {moved} in its old place"
        if is_caller_edited:
            return None
        if new.is_async != old.is_async:
            return "high", f"calls it as if it were {'not ' * new.is_async}async"
        # Python runs whatever its annotations say.
        risk: Risk = "low" if self._language == "python" else "medium"
        if retyped := new.retyped(old, call):
            return risk, f"passes {retyped}, whose type changed"
        return (risk, "expects the old result") if new.has_other_result(old) else None
