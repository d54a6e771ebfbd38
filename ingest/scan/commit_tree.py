"""The files of one commit, read from the repository's objects without a work tree."""

from collections.abc import Iterator, Mapping, Sequence

from lodemap.domain.files import FileEntry
from lodemap.domain.ignore import OWN_IGNORE, IgnoreFile, verdict
from lodemap.domain.paths import storable_bytes
from lodemap.domain.roles import is_chunk, is_secret
from lodemap.ingest.extractors import is_streamed
from lodemap.ingest.git import Git
from lodemap.ingest.reading import LINK, MAX_HASHED_BYTES, MAX_TEXT_BYTES, SECRET, TOO_LARGE, Content, unread
from lodemap.ingest.text import decode

NOT_FETCHED = "its content is not in this clone"
_LINK_MODE = "120000"


class CommitTree:
    def __init__(self, git: Git, commit: str) -> None:
        """A commit of "" has no files."""
        self._git = git
        self._commit = commit
        self.blobs: dict[str, str] = {}
        """Every file by its storable path, with its blob's id, or "" for a link."""
        listed = git.run("ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
        for record in storable_bytes(listed).split("\0"):
            # "MODE TYPE ID<tab>PATH". A submodule's type is `commit`, and its files are not in here.
            if record.startswith(" blob ", 6):
                blob, _, name = record[12:].partition("\t")
                self.blobs[name] = "" if record.startswith(_LINK_MODE) else blob
        if OWN_IGNORE.encode() in listed:
            self._leave_out_ignored()

    def rename(self, names: Mapping[str, str]) -> None:
        self.blobs = {names.get(path, path): blob for path, blob in self.blobs.items()}

    def _leave_out_ignored(self) -> None:
        places = [path for path in self.blobs if path.rpartition("/")[2] == OWN_IGNORE]
        rules = [
            IgnoreFile(file.path.removesuffix(OWN_IGNORE), decode(file.data))
            for file in self.read(sorted(places, key=len))
            if isinstance(file, Content)
        ]
        folders = {"": False}

        def ignored(path: str, is_folder: bool) -> bool:
            above = path.rpartition("/")[0]
            if above not in folders:
                folders[above] = ignored(above, True)
            return folders[above] or bool(verdict(rules, path, is_folder))

        self.blobs = {path: blob for path, blob in self.blobs.items() if not ignored(path, False)}

    def read(self, paths: Sequence[str]) -> Iterator[Content | FileEntry]:
        """Each file's bytes, or its entry if it is not to be read."""
        blobs = {self.blobs[path] for path in paths if not is_secret(path)} - {""}
        if blobs and self._commit:
            blobs -= self._git.unfetched(self._commit)
        sizes = self._git.sizes(blobs) if blobs else {}
        wanted = []
        for path in paths:
            blob = self.blobs[path]
            if is_secret(path):
                yield unread(path, 0, SECRET)
            elif not blob:
                yield unread(path, 0, LINK)
            elif blob not in sizes:
                yield unread(path, 0, NOT_FETCHED)
            elif is_chunk(path):
                yield unread(path, sizes[blob], "")
            elif is_streamed(path) and sizes[blob] > MAX_HASHED_BYTES:
                yield unread(path, sizes[blob], "too large to read from a commit")
            elif sizes[blob] > MAX_TEXT_BYTES and not is_streamed(path):
                yield unread(path, sizes[blob], TOO_LARGE)
            else:
                wanted.append(path)
        if wanted:
            contents = self._git.contents(self.blobs[path] for path in wanted)
            for path, data in zip(wanted, contents, strict=True):
                yield Content(path, self.blobs[path], data)
