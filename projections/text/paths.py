"""Numbers a checkout's files, for the arrays in which ranking scores them."""

from itertools import count, repeat

import numpy as np

from lodemap.projections.text.terms import Integers


class Paths:
    """A checkout's paths, sorted. A file's place here is its number in every array of scores."""

    def __init__(self, paths: list[str], earlier: "Paths | None" = None) -> None:
        self.all = paths
        self.number = dict(zip(paths, count()))
        self.former: Integers = np.fromiter(
            map((earlier.number if earlier else {}).get, paths, repeat(-1)), np.int64
        )
        """Each file's number among the `earlier` paths, or -1 if it is new."""
        self._folder_numbers: dict[str, int] = earlier._folder_numbers if earlier else {}
        self.folder_names: set[str] = earlier.folder_names if earlier else set()
        """With those of folders that have been removed."""
        self.folders: Integers = self.carried(earlier.folders if earlier else np.zeros(0, np.int64))
        """A number that the files of one folder share."""
        self._stems: Integers = self.carried(earlier._stems if earlier else np.zeros(0, np.int64))
        new = np.flatnonzero(self.former < 0).tolist()
        self.folders[new] = [self._folder_number(paths[file].rpartition("/")[0]) for file in new]
        self._stems[new] = [hash(stem(paths[file]).lower()) for file in new]

    def carried(self, values: Integers) -> Integers:
        """An array by the earlier numbers, renumbered. A new file has -1."""
        return np.append(values, -1)[self.former]

    def with_stem(self, name: str) -> list[int]:
        """The files with this name up to its first dot, in any case, as a module would name them."""
        files: list[int] = np.flatnonzero(self._stems == hash(name.lower())).tolist()
        return files

    def ending(self, ending: str, among: list[int]) -> list[int]:
        """The files whose paths end in these whole names."""
        paths, below = self.all, f"/{ending}"
        return [file for file in among if paths[file].endswith(below) or paths[file] == ending]

    def _folder_number(self, folder: str) -> int:
        if folder not in self._folder_numbers:
            self._folder_numbers[folder] = len(self._folder_numbers)
            self.folder_names.update(folder.split("/"))
        return self._folder_numbers[folder]


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:1] + name[1:].partition(".")[0]
