"""Finds an application's features from paths alone: one subject, named in several layers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from msgspec import Struct

from lodemap.domain.word_set import word_set
from lodemap.projections.concepts.folders import FileGroup, Member, singular, words_of

_HANDLERS = word_set("controller route router endpoint resolver viewset")
_PAGES = word_set("view page screen template")
_VIEWS = _PAGES | {"component"}
_ENTRANCES = _HANDLERS | word_set("view page screen api handler ui url")
_LAYERS = (
    _ENTRANCES
    | _VIEWS
    | word_set("""
    service mapper dao repository repo storage store slice reducer model entity domain dto vo bo schema
    serializer form validator policy presenter mailer crud usecase
""")
)
_FILLERS = word_set(
    "impl imp module helper util index init mod base main app application common core rest web"
)
_WRAPPERS = _FILLERS | word_set(
    "src lib java kotlin resource internal pkg layout shared v1 v2 backend frontend"
)
_ACTIONS = word_set("list show edit new create update delete detail add get set")
TECHNICAL = word_set("config build test tool bin script doc job log data server file exception middleware")
"""Any application has such folders, so a feature of the same name has no claim on them."""
_REMEMBERED_NAMES = 20_000
_LONGEST_PREFIX = 4
_LARGEST_FOLDER = 40
_SURE, _LIKELY = 0.95, 0.7

Subject = tuple[str, ...]
"""Words, each in the singular."""


class _File(Struct):
    path: str
    subject: Subject
    """What its name says beside its layer."""
    layer: str
    inner: list[Subject]
    """Its folders inside that of its layer, the nearest first."""
    outer: list[Subject]
    """The two nearest others that say something."""
    is_index: bool


def find_features(sources: Collection[str], settings: Collection[str] = ()) -> dict[str, FileGroup]:
    """By name. Of `settings`, only a mapper's statements can join."""
    sizes = Counter(name for path in sources for name in set(path.split("/")[:-1]))
    # A folder that holds much of the project is named for the project or a tier.
    large = {
        folder for folder, size in sizes.items() if size > min(_LARGEST_FOLDER, max(len(sources) / 3, 8))
    }
    reader = _PathReader(large)
    files = [reader.read(path) for path in sorted(sources) if "/." not in f"/{path}"]
    statements = (reader.read(path) for path in sorted(settings) if path.endswith(".xml"))
    files += (file for file in statements if file.layer in ("mapper", "dao") and file.subject)
    _drop_prefixes(files)
    features, spellings = _Features(files), _spellings(sources)
    groups: dict[str, FileGroup] = {}
    for file in files:
        if found := features.of(file):
            subject, member = found
            name = " ".join([*subject[:-1], spellings.get(subject[-1], subject[-1])])
            groups.setdefault(name, FileGroup(name, is_feature=True)).files[file.path] = member
    return groups


@lru_cache(_REMEMBERED_NAMES)
def subject_in(name: str) -> Subject:
    return tuple(map(_singular, words_of(name)))


def _singular(word: str) -> str:
    if word.endswith(("sses", "xes", "shes", "tches", "nches", "rches", "statuses")):
        return word[:-2]
    return word if len(word) <= 3 or word.endswith(("ss", "us", "is")) else singular(word)


class _PathReader:
    """Reads each folder once."""

    def __init__(self, large: set[str]) -> None:
        self._large = large
        self._folders: dict[str, tuple[str, list[Subject], list[Subject]]] = {}

    def read(self, path: str) -> _File:
        folder, _, name = path.rpartition("/")
        subject, layer, is_shared, is_index = _read_name(name)
        if folder not in self._folders:
            self._folders[folder] = self._read_folder(folder)
        folder_layer, inner, outer = self._folders[folder]
        return _File(path, subject, layer or folder_layer, inner, [] if is_shared else outer, is_index)

    def _read_folder(self, folder: str) -> tuple[str, list[Subject], list[Subject]]:
        layer, inner, outer = "", list[Subject](), list[Subject]()
        for name in reversed(folder.split("/")):
            subject = subject_in(name)
            if name.startswith(("[", "(")):
                pass  # In a router that goes by folders, a parameter or a group.
            elif len(subject) == 1 and subject[0] in _LAYERS:
                layer, inner, outer = layer or subject[0], inner + outer, []
            elif not _WRAPPERS.issuperset(subject) and name not in self._large:
                outer.append(subject)
        return layer, inner, outer[:2]


@lru_cache(_REMEMBERED_NAMES)
def _read_name(name: str) -> tuple[Subject, str, bool, bool]:
    """Its subject and its layer, whether it is shared by features, and whether it is an index."""
    stem = (name.rpartition(".")[0] or name).removesuffix(".html").removesuffix(".blade")
    whole = subject_in("" if stem.startswith("[") else stem)
    words, layer = list(whole), ""
    while words and (words[-1] in _LAYERS or words[-1] in _FILLERS):
        word = words.pop()
        layer = layer or word * (word in _LAYERS)
    if not words and len(whole) > 1 and whole[0] not in _FILLERS | {"api", "view"} and whole[1] in _LAYERS:
        words.append(whole[0])  # `PageController` is about pages.
    if words[:1] == ["i"] and name[:1] == "I":
        words.pop(0)
    is_shared = not words and whole[:1] in (("base",), ("common",), ("application",))
    return tuple(words), layer, is_shared, "index" in whole


def _drop_prefixes(files: list[_File]) -> None:
    """A short word that starts many subjects and is none itself, as in `SysUser` and `SysRole`."""
    layered = [file for file in files if file.layer and file.subject]
    starts = Counter(subject[0] for subject in {file.subject for file in layered} if subject[1:])
    entered = {file.subject for file in layered if file.layer in _ENTRANCES and not file.is_index}
    entered |= {file.inner[0] for file in files if file.inner and file.layer in _VIEWS}
    prefixes = {
        word
        for word, count in starts.items()
        if count >= 3 and len(word) <= _LONGEST_PREFIX and (word,) not in entered
    } - (_ACTIONS | _LAYERS)
    for file in files:
        if file.subject and file.subject[0] in prefixes:
            file.subject = file.subject[1:]


def _spellings(paths: Collection[str]) -> dict[str, str]:
    """A word is in the plural only if no name has it in the singular."""
    names = {name for path in paths for name in path.split("/")}
    words = set(words_of(" ".join(names)))
    return {_singular(word): word for word in sorted(words) if _singular(word) not in words}


def _key(subject: Subject) -> str:
    """Its letters, since one file has `OperLog` where another has `operlog`."""
    return "".join(subject)


class _Features:
    def __init__(self, files: list[_File]) -> None:
        self._layers = defaultdict[str, set[str]](set)
        self._folders = defaultdict[str, set[str]](set)
        self._subjects: dict[str, Subject] = {}
        self._paged = {_key(file.inner[0]) for file in files if file.inner and file.layer in _PAGES}
        """The subjects that have a folder of views."""
        alone = set[str]()
        for file in (file for file in files if file.layer):
            for subject in self._named_by(file):
                key = _key(subject)
                self._layers[key].add(file.layer)
                self._folders[key].add(file.path.rpartition("/")[0])
                self._subjects[key] = max(subject, self._subjects.get(key, ()), key=len)
            if file.layer in _HANDLERS and (file.subject or file.inner) and "/_" not in f"/{file.path}":
                alone.update(map(_key, self._named_by(file)))
        found = {key for key, layers in self._layers.items() if len(layers) > 1 and layers & _ENTRANCES}
        found -= {key for key in found if self._layers[key] <= _PAGES}
        is_application = sum(bool(self._layers[key] & _HANDLERS) for key in found) > 1
        self._found = found | alone if is_application else found

    def of(self, file: _File) -> tuple[Subject, Member] | None:
        for subject, member in self._claims(file) if self._found else ():
            if feature := self._feature_of(subject, file):
                return feature, member
        return None

    def _named_by(self, file: _File) -> Iterator[Subject]:
        if not _ACTIONS.issuperset(file.subject):
            yield from [file.subject] * (file.subject[0] not in _WRAPPERS or len(file.subject) > 1)
            yield from file.inner[: file.layer in _VIEWS]
        else:
            yield from (file.inner or [each for each in file.outer if _key(each) not in TECHNICAL])[:1]

    def _feature_of(self, subject: Subject, file: _File) -> Subject:
        """`NoticeRead` has no views of its own, so it is a part of `Notice`."""
        key = _key(subject)
        if key in self._found and key in self._paged:
            return self._subjects[key]
        if self._layers.get(key, set()) & _HANDLERS:
            for end in (_key(subject[at:]) for at in range(1, len(subject))):
                # `UserOnlineController` serves the views in `online/`, which have no other handler.
                if end in self._found and end in self._paged and not self._layers[end] & _HANDLERS:
                    return self._subjects[end]
        starts = [_key(subject[:at]) for at in range(1, len(subject) + 1) if file.layer or at == len(subject)]
        found = [each for each in starts if each in self._found]
        whole = next((each for each in reversed(found) if each in self._paged), "".join(found[:1]))
        return self._subjects.get(whole, ())

    def _claims(self, file: _File) -> Iterator[tuple[Subject, Member]]:
        """What may be its feature, the likeliest first."""
        named = Member(_SURE, f"its {file.layer}, by name" if file.layer else "named for it")
        in_folder = Member(_SURE, "in a folder that is named for it")
        key, folder = _key(file.subject), file.path.rpartition("/")[0]
        if file.inner and _key(file.inner[0] + file.subject) in self._layers:
            yield file.inner[0] + file.subject, named
        if file.layer in _PAGES:
            # The widest, so that `user/profile/` stays with `user/`.
            yield from ((each, in_folder) for each in reversed(file.inner) if _key(each) in self._paged)
        if file.layer == "component":
            yield from ((each, in_folder) for each in file.inner)
        is_near = any(folder in self._folders.get(_key(file.subject[:at]), ()) for at in (1, 2, 3))
        if file.layer or (len(self._layers.get(key, ())) > 2 and key not in TECHNICAL):
            yield file.subject, named
        elif is_near:
            yield from ((file.subject[:at], named) for at in (3, 2, 1))
        yield from ((each, in_folder) for each in file.inner)
        yield from ((each, in_folder) for each in file.outer if _key(each) not in TECHNICAL)
        for word in reversed(file.subject if file.layer else ()):
            if word not in TECHNICAL:
                yield (word,), Member(_LIKELY, "its name has the word")


def born_with(
    features: Mapping[str, FileGroup], births: Mapping[str, str], loose: Collection[str]
) -> Iterator[tuple[str, str, Member]]:
    """The loose files that a commit added along with more files of one feature, and none of another."""
    born = defaultdict[str, Counter[str]](Counter)
    for name, feature in features.items():
        for path in feature.files.keys() & births.keys():
            born[births[path]][name] += 1
    sizes = Counter(births.values())
    for path in sorted(births.keys() & loose):
        if len(owners := born[commit := births[path]]) == 1 and 2 * owners.total() > sizes[commit]:
            yield next(iter(owners)), path, Member(_LIKELY, f"added with it in commit {commit[:8]}")
