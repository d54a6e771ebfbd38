"""Answers from paths, source text and history alone, while a large project is first being mapped."""

from collections.abc import Callable, Mapping, Sequence

from lodemap.domain.commits import Commit
from lodemap.domain.facts import Symbol, decode_symbols
from lodemap.domain.files import FileEntry
from lodemap.domain.paths import NOTHING_EXCLUDED, ExcludedPaths
from lodemap.domain.token_count import count_tokens
from lodemap.projections.context.answer import ContextAnswer, Draft, fill_with_files
from lodemap.projections.links.edge_table import EdgeTable
from lodemap.projections.ranking.files import Ranking, rank_indexed
from lodemap.projections.ranking.history import History, Subjects
from lodemap.projections.ranking.index import RankingIndex, link_weights
from lodemap.projections.redacted import file_text
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.documents import TermCounts, count_terms, path_counts
from lodemap.projections.text.outline import Outline, outline
from lodemap.projections.text.terms import forget_tokens

_OPENING = "Provisional: the project is still being mapped. Ask again soon for tests, links and warnings."
_SYMBOLS = 20


class _PreviewStore:
    def __init__(self, payload: Callable[[str], bytes | None]) -> None:
        self._payload = payload

    def payload(self, digest: str) -> bytes | None:
        return self._payload(digest) if digest else None

    def bags(self, entries: Sequence[FileEntry]) -> list[TermCounts]:
        return [
            count_terms(each.path, self.payload(each.text) or b"", self._symbols(each))[0]
            if each.text
            else path_counts(each.path)
            for each in entries
        ]

    def outline(self, entry: FileEntry) -> Outline:
        bag, sequence = count_terms(entry.path, self.payload(entry.text) or b"", ())
        return outline(bag.vocabulary(), sequence, self._symbols(entry))

    def text(self, entry: FileEntry) -> str:
        return file_text(self, entry) or ""

    def unredacted(self, entry: FileEntry) -> str:
        return (self.payload(entry.text) or b"").decode(errors="replace")

    def _symbols(self, entry: FileEntry) -> Sequence[Symbol]:
        return decode_symbols(self.payload(entry.facts) or b"")


class ProvisionalIndex:
    """The usual ranking, over an index that is held in memory. For one thread at a time."""

    def __init__(
        self,
        files: Mapping[str, FileEntry],
        payload: Callable[[str], bytes | None],
        commits: Callable[[], Sequence[Commit]],
    ) -> None:
        corpus = Corpus(_PreviewStore(payload))
        corpus.update(files)
        forget_tokens()
        history, no_links = History(Subjects(commits()), corpus.paths), EdgeTable()
        self._index = RankingIndex(corpus, history, no_links, link_weights(no_links, corpus.paths))

    def rank(self, task: str, limit: int | None, excluded: ExcludedPaths = NOTHING_EXCLUDED) -> Ranking:
        return rank_indexed(self._index, task, limit=limit, excluded=excluded, with_code=True).without(
            excluded
        )

    def answer(self, task: str, limit: int | None, budget: int, source: bool) -> ContextAnswer | None:
        """None unless it matches well: the match may lie in what was not read."""
        ranking = self.rank(task, limit)
        if ranking.match != "good":
            return None
        draft = Draft("good", _OPENING, ranking.files, [], [], symbols=ranking.code.functions(_SYMBOLS))
        corpus = (lambda: self._index.corpus) if source else None
        fill_with_files(draft, ranking.code, budget - count_tokens(_OPENING), corpus)
        return draft.answer(limit, provisional=True)
