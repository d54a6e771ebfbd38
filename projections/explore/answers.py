"""Answers one part of a question from the map alone."""

from itertools import islice

from msgspec import structs

from lodemap.domain.explore import Citation
from lodemap.domain.files import Role
from lodemap.domain.functions import CALLABLE_KINDS
from lodemap.domain.questions import QuestionPart, without_flow_words
from lodemap.projections.explore.flows import trace_flow
from lodemap.projections.explore.symbols import Symbols, SymbolSite
from lodemap.projections.links.edges import CALLS, INHERITS, USES, Link
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.files import rank_files

_VERBS = {CALLS: "calls", USES: "uses", INHERITS: "extends"}
_DEFINITIONS = 3
_TOPIC_FILES = 4
_ROLES = {"tests": (Role.TEST,), "configuration": (Role.CONFIG, Role.SOURCE)}


def answer_part(sources: Sources, checkout: str, part: QuestionPart, most: int) -> list[Citation]:
    """The best first. Nothing means not found: a name that does not exist gets no near miss."""
    if part.intent == "flow":
        topic = structs.replace(part, text=without_flow_words(part.text))
        return trace_flow(sources, checkout, part.text, most) or _topic(sources, checkout, topic)[:most]
    symbols = Symbols(sources, checkout)
    if not part.name or part.intent == "topic":
        named = symbols.defined(part.name, part.kind, part.within)[:1] if part.name else []
        named = [place for place in named if symbols.role(place.path) is Role.SOURCE]
        return [*map(_definition, named), *_topic(sources, checkout, part)][:most]
    if part.intent == "configuration":
        return _configuration(symbols, part, most) or _unless_quoted(sources, checkout, part)
    defined = symbols.defined(part.name, part.kind, part.within if part.intent == "definition" else ())
    if not defined:
        return _undefined(symbols, part, most) or _unless_quoted(sources, checkout, part)
    if part.intent == "definition":
        rivals = [place for place in defined if symbols.role(place.path) is symbols.role(defined[0].path)]
        return [_definition(place) for place in rivals[:_DEFINITIONS]]
    if part.intent == "callees":
        return [place.cite(f"called by {part.name}") for place in symbols.called_by(defined[0])[:most]]
    if part.intent == "callers" and part.within:
        return _between(symbols, part, defined)[:most]
    return _users(symbols, part, defined[0], most)


def _definition(place: SymbolSite) -> Citation:
    return place.cite(f"defines {place.symbol.kind} {place.symbol.name}")


def _users(symbols: Symbols, part: QuestionPart, target: SymbolSite, most: int) -> list[Citation]:
    users = symbols.users(target, (INHERITS,)) if part.intent == "subtypes" else symbols.users(target)
    if part.intent == "tests":
        users = [user for user in users if symbols.role(user[0].path) is Role.TEST]
    cited = [_use(place, link) for place, link in users[:most]]
    if len(users) > most:
        cited[-1] = structs.replace(
            cited[-1], note=f"{cited[-1].note}; `impact` lists at least {len(users) - most} more"
        )
    if part.intent == "subtypes":
        return cited
    # Links leave out a call on a value of unknown type, so the text is asked when they give no call.
    role = Role.TEST if part.intent == "tests" else Role.SOURCE
    if any(link.kind == CALLS and symbols.role(place.path) is role for place, link in users):
        return cited
    unlinked = symbols.mentions(part.name, role, as_call=bool(cited) or target.symbol.kind in CALLABLE_KINDS)
    known = {place for place, _ in users}
    guessed = [_mention(place, part.name) for place in islice((p for p in unlinked if p not in known), most)]
    return [*guessed[: most // 2 if cited else most], *cited][:most]


def _between(symbols: Symbols, part: QuestionPart, targets: list[SymbolSite]) -> list[Citation]:
    """How one thing calls another: directly, through a chain, or by a name that no link resolves."""
    caller = part.within[-1]
    for target in targets[:_DEFINITIONS]:
        if direct := [(place, link) for place, link in symbols.users(target) if place.is_within(caller)]:
            return [_use(place, link) for place, link in direct]
    mentions = [
        place for place in symbols.mentions(part.name) if place.is_within(caller) and place not in targets
    ]
    chain = [] if mentions else symbols.trace(symbols.defined(caller)[:_DEFINITIONS], targets[0])
    steps = zip(chain, [*chain[1:], targets[0]], strict=False)
    return [
        *(_mention(place, part.name) for place in mentions),
        *(place.cite(f"{place.symbol.name} calls {called.symbol.name}") for place, called in steps),
    ]


def _configuration(symbols: Symbols, part: QuestionPart, most: int) -> list[Citation]:
    settings = [p for p in symbols.defined(part.name) if p.symbol.kind not in ("function", "method", "class")]
    in_files = list(islice(symbols.mentions(part.name, Role.CONFIG), most))
    in_code = (p for p in symbols.mentions(part.name, Role.SOURCE) if "conf" in p.path or "setting" in p.path)
    found = dict.fromkeys([*(p for p in settings if symbols.role(p.path) is Role.SOURCE), *in_files])
    found = found or dict.fromkeys([*settings, *islice(in_code, most)])
    return [place.cite(f"{'sets' if place in settings else 'mentions'} {part.name}") for place in found][
        :most
    ]


def _undefined(symbols: Symbols, part: QuestionPart, most: int) -> list[Citation]:
    """A file's name, or a name from a library, which is used here though not defined."""
    paths = symbols.corpus.paths
    if part.intent == "definition":
        files = paths.ending(part.name, list(range(len(paths.all))))[:most]
        ends = [int(symbols.corpus.outline(file).ends.max(initial=1)) for file in files]
        return [Citation(paths.all[file], 1, end, "the file") for file, end in zip(files, ends, strict=True)]
    roles = (Role.TEST,) if part.intent == "tests" else (Role.SOURCE, Role.TEST)
    return [_mention(place, part.name) for place in islice(symbols.mentions(part.name, *roles), most)]


def _use(place: SymbolSite, link: Link) -> Citation:
    doubt = "" if link.certain else " (inferred)"
    return place.cite(f"{place.symbol.name} {_VERBS[link.kind]} {link.symbol}{doubt}".strip())


def _mention(place: SymbolSite, name: str) -> Citation:
    return place.cite(f"{place.symbol.name} mentions {name}".strip())


def _unless_quoted(sources: Sources, checkout: str, part: QuestionPart) -> list[Citation]:
    return [] if part.is_quoted else _topic(sources, checkout, part)


def _topic(sources: Sources, checkout: str, part: QuestionPart) -> list[Citation]:
    roles = _ROLES.get(part.intent)
    ranking = rank_files(sources, checkout, part.text, limit=30 if roles else None)
    files = (
        [file for file in ranking.files if not roles or file.role in roles] if ranking.match == "good" else []
    )
    return [
        Citation(file.path, region.start, region.end, "; ".join(file.why[:2]), region.symbol)
        for file in files[:_TOPIC_FILES]
        for region in file.regions[:1]
    ]
