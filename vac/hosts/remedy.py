"""What a task lost, as it is put to a person or an agent, and the command that brings it back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..errors import plural
from ..history import entries
from ..history.starts import start_of
from ..history.tasks import TaskRow
from ..state import Audit


class Lost(NamedTuple):
    """A lost file, or a folder that has gone with its files. `size` is what it had, in bytes."""

    name: str
    kind: str
    size: int


class Remedy(NamedTuple):
    """The losses, the paths among them that have no copy, and the arguments of `vac`, if any."""

    lost: list[Lost]
    unkept: list[str]
    words: list[str]


def remedy(task: TaskRow, losses: Mapping[str, str]) -> Remedy:
    """Describe the `losses` that the latest audit of `task` found. The caller holds the lock."""
    noted = task.losses()
    versions = {path: entry for path, entry in noted.items() if entry}
    gone = {each.path for each in task.changes() if each.only_folders and not each.after}
    lost = []
    for top, paths in entries.by_folder(losses, gone).items():
        name = paths[0] if len(paths) == 1 else f"{top}/ with {plural(len(paths), 'file')}"
        size = sum(versions[path].size for path in paths if path in versions)
        lost.append(Lost(name, losses[paths[0]], size))
    unkept = [path for path in losses if path in versions and not versions[path].chunks]
    words = ["undo", "--lost", "--task", str(task.number)]
    return Remedy(lost, unkept, words if (noted.keys() & losses).difference(unkept) else [])


def spoilt(task: TaskRow, audit: Audit) -> dict[str, str]:
    """Return the hash of the start of each required file that is now worse, and not just lost."""
    found = {}
    for _, path, problem, _ in audit.entries:
        # A command that broke off may have left a part.
        if problem.reason not in ("stale", "unverified") if problem else audit.failure:
            (start, _), now = start_of(task.tables, path), entries.at(task.tables, path)
            lost = task.losses().get(path) if path in audit.losses else None
            is_mended = entries.same(start, now) or entries.same(start, lost)
            if start and start.chunks and not is_mended:
                found[path] = str(start.sha256)
    return found
