"""Formats ranked files for an agent within a token budget, the likeliest first."""

from collections.abc import Sequence

from msgspec.structs import replace

from lodemap.domain.token_count import count_tokens
from lodemap.projections.ranking.files import RankedFile

DEFAULT_BUDGET = 1000
SMALLEST_BUDGET = 50
_FILES_IN_FULL = 3


def fit_files(files: Sequence[RankedFile], budget: int, opening: str = "") -> list[RankedFile]:
    """The parts of `files` that fit after the opening."""
    left = budget - count_tokens(opening)
    shown: dict[int, RankedFile] = {}
    costs: dict[int, int] = {}
    for place, version in _offers(files):
        cost = count_tokens(file_words(version)) + 1
        if (place == 0 or place - 1 in shown) and cost - costs.get(place, 0) <= left:
            left -= cost - costs.get(place, 0)
            shown[place], costs[place] = version, cost
    return list(shown.values())


def _offers(files: Sequence[RankedFile]) -> list[tuple[int, RankedFile]]:
    """Ever fuller versions of each file, in the order in which they are worth their tokens."""
    offers = []
    for place, file in enumerate(files):
        bare = replace(file, why=[], regions=file.regions[:1], tests=[], dependencies=[])
        brief = replace(bare, why=file.why[:1])
        located = replace(brief, regions=file.regions)
        full = file if place < _FILES_IN_FULL else replace(located, why=file.why[:2], tests=file.tests[:1])
        offers += [(place, place, bare), (place, place, brief)]
        offers += [(3 * place + 2, place, located), (4 * place + 4, place, full)]
    return [(place, version) for _, place, version in sorted(offers, key=lambda offer: offer[:2])]


def file_words(file: RankedFile) -> str:
    ranges = ", ".join(f"{r.start}-{r.end} {r.symbol or ''}".rstrip() for r in file.regions)
    details = (
        ("lines", ranges),
        ("why", "; ".join(file.why)),
        ("tests", ", ".join(file.tests)),
        ("uses", ", ".join(file.dependencies)),
    )
    lines = [file.path, *(f"  {label}: {text}" for label, text in details if text)]
    # A name may hold a line end, which must not pass for a line of ours.
    return "\n".join(line.replace("\n", "\\n") for line in lines)
