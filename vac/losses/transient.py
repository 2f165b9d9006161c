"""Files that come and go in honest work. They are kept like any other, but are never a loss."""

from __future__ import annotations

import re
from fnmatch import translate
from functools import cache

from ..disk.paths import matches
from ..disk.tree import database_of, is_file, join, parents
from ..store.contents import NotKept
from ..store.snapshot import Snapshot

LOGS = "*.log", "*.log.[0-9]", "*.log.[0-9][0-9]", "*.log.[0-9]*.gz", "nohup.out"
EDITORS = ".*.sw[a-p]", "*~", ".#*", "#*#", "~$*", ".~lock.*#"
TOOLS = "*.pyc", "*.pid", ".coverage", ".ds_store", "thumbs.db"
# Only where a .gitignore says that they are generated.
BUILD_FOLDERS = (
    *("build", "_build", "dist", "target", "obj", "*.egg-info", "coverage", "htmlcov"),
    *(".next", ".nuxt", ".svelte-kit", ".gradle", ".tox", ".cache", ".parcel-cache", ".turbo"),
)


class Transients:
    """Tells them by the tree as sealing found it, so that a task cannot excuse itself."""

    def __init__(self, sealed: Snapshot) -> None:
        self._sealed = sealed
        self._rules: dict[str, list[str]] = {}
        self._ignored = {"": False}

    def __contains__(self, path: str) -> bool:
        return self._comes_and_goes(path) and not self._sealed.scope.wants(path)

    def _comes_and_goes(self, path: str) -> bool:
        *folders, name = path.lower().split("/")
        if _is_any(name, (*LOGS, *EDITORS, *TOOLS)):
            return True
        if (database := database_of(path)) and is_file(self._sealed.entry(database)):
            return True
        return any(_is_any(folder, BUILD_FOLDERS) for folder in folders) and self._is_ignored(path)

    def _is_ignored(self, path: str) -> bool:
        """The last rule that matches a path decides. If none does, it is as its folder is."""
        if path not in self._ignored:
            ignored = self._is_ignored(path.rpartition("/")[0])
            for folder in reversed(list(parents(path))):
                below = path[len(folder) :].lstrip("/")
                for rule in self._rules_in(folder):
                    would_change_it = rule.startswith("!") == ignored
                    if would_change_it and matches(below, (rule.removeprefix("!").rstrip("/"),)):
                        ignored = not ignored
            self._ignored[path] = ignored
        return self._ignored[path]

    def _rules_in(self, folder: str) -> list[str]:
        if folder not in self._rules:
            lines = map(str.strip, self._text(join(folder, ".gitignore")).splitlines())
            self._rules[folder] = [line for line in lines if line and not line.startswith("#")]
        return self._rules[folder]

    def _text(self, path: str) -> str:
        entry = self._sealed.entry(path)
        if not (is_file(entry) and entry.content):
            return ""
        try:
            return self._sealed.contents.read(entry.content).decode("utf-8-sig", "replace")
        except NotKept:
            return ""


def _is_any(name: str, patterns: tuple[str, ...]) -> bool:
    return bool(_joined(patterns).match(name))


@cache
def _joined(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
