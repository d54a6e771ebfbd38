"""Which `tsconfig.json` governs a file, and the options of it that say where modules are."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from lodemap.projections.links.index import LinkIndex, remembered
from lodemap.projections.links.places import folder_of, join, upwards

PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
_CONFIG_FOLDER = "${configDir}"

Patterns = Mapping[str, tuple[str, ...]]


class TsConfigs:
    def __init__(self, index: LinkIndex) -> None:
        self.index = index

    @remembered
    def of(self, path: str) -> str:
        """The nearest one, or the one among its references that includes the file; "" if there is none."""
        configs = self._nearest(folder_of(path))
        if len(configs) < 2:
            return next(iter(configs), "")
        including = [config for config in (*configs[1:], configs[0]) if self._includes(config, path)]
        return next(iter(including or filter(self.aliases, configs)), configs[0])

    @remembered
    def aliases(self, config: str) -> Patterns:
        base = next(iter(self.paths(config, "baseUrl")), None)
        patterns: dict[str, tuple[str, ...]] = {} if base is None else {"*": (join(base, "*"),)}
        for path in self._chain(config):
            if aliases := section(self.index.settings(path), "paths:"):
                home = folder_of(path) if base is None else base
                for pattern, targets in aliases.items():
                    rooted = tuple(_rooted(target, home, config) for target in targets)
                    patterns[pattern] = rooted + patterns.get(pattern, ())
                break
        return patterns

    def option(self, config: str, name: str) -> tuple[str, ...]:
        return next(filter(None, (self.index.settings(path).get(name) for path in self._chain(config))), ())

    def paths(self, config: str, name: str) -> list[str]:
        """An option's paths from the checkout's root. Each is relative to the file that sets it."""
        for path in self._chain(config):
            if found := self.index.settings(path).get(name):
                return [_rooted(each, folder_of(path), config) for each in found]
        return []

    @remembered
    def _nearest(self, folder: str) -> list[str]:
        for above in upwards(folder):
            for name in ("tsconfig.json", "jsconfig.json"):
                if self.index.exists(config := join(above, name)):
                    stems = (join(above, each) for each in self.index.settings(config).get("references", ()))
                    files = (file for stem in stems for file in (stem, join(stem, "tsconfig.json")))
                    return [config, *filter(self.index.exists, files)]
        return []

    def _includes(self, config: str, path: str) -> bool:
        files, included = self.paths(config, "files"), self.paths(config, "include")
        if not (files or included):
            included = [folder_of(config)]
        is_excluded = any(matches_glob(each, path) for each in self.paths(config, "exclude"))
        return path in files or (not is_excluded and any(matches_glob(each, path) for each in included))

    @remembered
    def _chain(self, config: str) -> list[str]:
        """A configuration and those that it extends, in the order in which they override each other."""
        chain, waiting = list[str](), [config] if config else []
        while waiting:
            if (current := waiting.pop()) not in chain:
                chain.append(current)
                parents = self.index.settings(current).get("extends", ())
                waiting += filter(None, (self._extended(folder_of(current), parent) for parent in parents))
        return chain

    def _extended(self, folder: str, specifier: str) -> str | None:
        stem = join(folder, specifier)
        if not specifier.startswith("."):
            name, subpath = PACKAGE.findall(specifier)[0]
            manifests = self.index.offering(f"npm:{name}")
            stem = join(folder_of(manifests[0]), subpath or "tsconfig") if manifests else stem
        return self.index.first_existing(stem, ("", ".json"))


def section(settings: Patterns, prefix: str) -> Patterns:
    return {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}


def matching(patterns: Patterns, specifier: str) -> Iterator[str]:
    """The targets of an exact pattern, then of those with a `*`, the longest prefix first."""
    yield from patterns.get(specifier, ())
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier[len(before) :].endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            yield from (target.replace("*", middle) for target in patterns[pattern])


def matches_glob(pattern: str, path: str) -> bool:
    """Whether a glob names a path or a folder above it. `**` stands for any folders."""
    names, reached = path.split("/"), {0}
    for part in filter(None, pattern.split("/")):
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
    return bool(reached)


def _rooted(path: str, home: str, config: str) -> str:
    is_in_leaf = path.startswith(_CONFIG_FOLDER)
    return join(folder_of(config) if is_in_leaf else home, path.removeprefix(_CONFIG_FOLDER))
