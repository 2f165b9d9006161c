"""The git repositories of a root, as a task found and left them, and which contents they have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename

from ..read.version import Version
from . import entries, git
from .entries import Change
from .starts import version_of
from .tasks import TaskRow


class Repositories:
    """Each is known by the path of its folder. That of the root is "", wherever its top lies."""

    def __init__(self, task: TaskRow) -> None:
        snapshots = task.before, task.after or task.before
        then, now = (entries.git_state(task.tables, each) for each in snapshots)
        self._task, self._then, self._now = task, then["tips"], now["tips"]
        # Where to ask. A submodule or a worktree that has been removed still has its home.
        self._places = then["homes"] | {
            each: f"{task.tables.root}/{each}" for each in self._now if self._now[each]
        }

    def which_have(self, versions: Iterable[tuple[str, Version | None]]) -> set[str]:
        """Return the paths of those `versions` that are in a commit."""
        ids: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
        for path, version in versions:
            if version and (repository := self._holding(path)) is not None:
                ids[repository].setdefault(path, set()).update(self._blob_ids(repository, version))
        found = set()
        for repository, by_path in ids.items():
            safe = git.reachable(self._places[repository], set().union(*by_path.values()))
            found |= {path for path in by_path if by_path[path] & safe}
        return found

    def had_before(self, path: str, version: Version | None) -> bool:
        """Whether `path` has this version in a commit that was made before the task."""
        repository = self._holding(path)
        if repository is None or not version:
            return False
        place, tips = self._places[repository], self._then.get(repository, [])
        ids = git.existing(place, self._blob_ids(repository, version))
        name = path[len(repository) :].lstrip("/")
        return bool(ids and ids & git.older_versions(place, name, tips, self._task.began))

    def lines_ever(self, path: str) -> set[str]:
        """Return the lines that `path` has in any commit."""
        repository = self._holding(path)
        if repository is None:
            return set()
        return git.lines_ever(self._places[repository], path[len(repository) :].lstrip("/"))

    def switched(self, paths: Iterable[str]) -> set[str]:
        """Return those of `paths` that a checkout or a pull has changed, if git has them."""
        tables, task, found = self._task.tables, self._task, set()
        olds = {path: entries.at(tables, path, task.before) for path in paths}
        kept = ((path, version_of(tables, old)) for path, old in olds.items())
        safe = self.which_have(kept) | {path for path, old in olds.items() if not old}
        for repository, place in self._places.items():
            prefix, tips = repository and repository + "/", self._then.get(repository, [])
            names = {
                path.removeprefix(prefix) for path in safe if self._holding(path) == repository
            }
            if names:
                found |= {
                    prefix + name for name in git.as_checked_out(place, names, tips, task.began)
                }
        return found

    def lost(self, changes: list[Change]) -> Iterator[str]:
        """Yield the `.git` of each that lacks the commit it was on or, if it is gone, any tip."""
        marks = [each for each in changes if basename(each.path) == ".git"]
        arrived = {new.inode for _, _, new in marks if new}
        gone = {path for path, old, new in marks if old and not new and old.inode not in arrived}
        for repository, tips in self._then.items():
            path, needed = f"{repository}/.git".lstrip("/"), set(tips)
            if path not in gone:
                needed = set(tips[:1]).difference(self._now.get(repository, ()))
                if not (needed and entries.at(self._task.tables, path, self._task.before)):
                    continue
            had = (git.existing(each, needed) for each in self._places.values())
            if not tips or needed not in had:  # Without tips, git could not speak for it.
                yield path

    def holds(self, path: str) -> bool:
        """Whether `path` is in any of them."""
        return self._holding(path) is not None

    def _holding(self, path: str) -> str | None:
        return next((each for each in (*entries.parents(path), "") if each in self._places), None)

    def _blob_ids(self, repository: str, version: Version) -> set[str]:
        tips = self._now.get(repository) or self._then.get(repository) or [""]
        return git.blob_ids(version, tips[0])
