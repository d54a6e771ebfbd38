"""What the links projection holds in memory of one checkout."""

from collections import defaultdict

from lodemap.projections.links.edges import FileEdge
from lodemap.projections.links.index import MappedFile
from lodemap.projections.links.routes.table import RouteTable


class CheckoutMemory:
    """Each part is loaded when it is first needed."""

    def __init__(self) -> None:
        self.files: dict[str, MappedFile] | None = None
        self.offers: dict[str, set[str]] = defaultdict(set)
        self.routes: RouteTable | None = None
        self.outgoing: dict[str, tuple[FileEdge, ...]] | None = None
        self.incoming: dict[str, dict[str, FileEdge]] = defaultdict(dict)

    def replace_file(self, old: MappedFile | None, new: MappedFile | None) -> None:
        assert self.files is not None
        if old:
            del self.files[old.path]
            for key in old.offers:
                self.offers[key].discard(old.path)
        if new:
            self.files[new.path] = new
            for key in new.offers:
                self.offers[key].add(new.path)

    def replace_edges(self, path: str, edges: tuple[FileEdge, ...]) -> None:
        if self.outgoing is None or self.outgoing.get(path, ()) == edges:
            return
        for edge in self.outgoing.get(path, ()):
            del self.incoming[edge.target][path]
        for edge in edges:
            self.incoming[edge.target][path] = edge
        self.outgoing[path] = edges
