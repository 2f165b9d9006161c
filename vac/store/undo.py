"""Putting a tree back as a task found it.

Three snapshots decide each path: the tree before the task, after it, and now. Nothing else is
remembered between the steps, so an undo that was cut short is finished by running it again.
"""

from __future__ import annotations

import errno
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..changes import Undone
from ..disk.folder import Folder
from ..disk.putback import OWNER_ONLY, PutBack
from ..disk.tree import (
    BYTECODE,
    SQLITE_SIDES,
    Entry,
    Unkept,
    database_of,
    is_file,
    is_folder,
    parents,
    same,
)
from .contents import NotKept
from .snapshot import Change, Snapshot

CHANGED_LATER = "it changed after the task ended"
NOT_ITS_WORK = "you or another conversation changed it; name it to undo it all the same"
NEVER_KEPT = "sealing kept no copy of it"
CANNOT_KEEP = "what is there now cannot be kept first"
LEFT_OUT = "sealing leaves such folders out"
NOT_EMPTY = "it holds something that is left alone"
NO_FOLDER = "its folder cannot be put back"
ONLY_COPY = "it was moved here, and sealing kept no copy of it"
WITH_DATABASE = "another file of its database is left alone"


def select(changes: list[Change], paths: Collection[str]) -> list[Change]:
    """The changes at or under `paths`, or all if there are none. A database goes as a whole."""
    if not paths:
        return changes
    wanted = {*paths, *(path + side for path in paths for side in SQLITE_SIDES)}
    return [c for c in changes if c.path in wanted or not wanted.isdisjoint(parents(c.path))]


class Plan:
    """The steps that take `now` back to `before`, as far as the task is what changed it.

    Attributes:
        steps: For each path, the change that the undo makes: from what is there, to what was.
    """

    def __init__(
        self,
        task: str,
        before: Snapshot,
        after: Snapshot,
        now: Snapshot,
        paths: Collection[str],
        spared: Collection[str] = (),
    ) -> None:
        self._task, self._before, self._after, self._now = task, before, after, now
        self._spared = spared
        self._since = {change.path: change for change in after.changes(now)}
        self.steps: dict[str, Change] = {}
        self._left: dict[str, str] = {}
        self._failed: dict[str, str] = {}

        changes = before.changes(after)
        chosen = select(changes, paths)
        self._folders = {folder for change in chosen for folder in parents(change.path)}
        gone = [c for c in changes if c.path in self._folders and not is_folder(c.after)]
        self._changes = {c.path: c for c in sorted([*chosen, *gone], key=lambda c: c.path)}
        self._skipped = _skipped(before, paths)
        self._unkept_inodes = {
            (entry.size, entry.inode, entry.mtime)
            for entry in (change.before for change in changes)
            if entry and entry.is_file and not entry.content
        }
        for change in self._changes.values():
            self._decide(change)
        self._keep_databases_whole()
        self._keep_folders_in_use()

    @property
    def outcome(self) -> Undone:
        """What has been done, or before `carry_out`, what would be."""
        done = [step for step in self.steps.values() if step.path not in self._failed]
        return Undone(
            self._task,
            restored=[step.path for step in done if step.after],
            removed=[step.path for step in done if not step.after],
            left=dict(sorted(self._left.items())),
            failed=dict(sorted(self._failed.items())),
            skipped=[path for path in self._skipped if path not in self._left],
            folders=[step.path for step in done if step.only_folders and step.kind != "changed"],
        )

    @property
    def opens_a_folder(self) -> bool:
        """Whether a folder that could not be read is made readable, so that more may be done."""
        seen = [step.before for step in self.steps.values() if step.path not in self._failed]
        return any(map(_is_closed, seen))

    def _current(self, change: Change) -> Entry | None:
        later = self._since.get(change.path)
        if later:
            return later.after
        # It is the same as after the task, but its stamps may be newer.
        return self._now.entry(change.path) if change.after else None

    def _decide(self, change: Change) -> None:
        path, wanted, current = change.path, change.before, self._current(change)
        if same(current, wanted):
            return
        if path in self._spared:
            self._left[path] = NOT_ITS_WORK
        elif is_folder(wanted) and is_folder(current):
            if self._is_as_the_task_left_it(change, current):
                self.steps[path] = Change(path, current, wanted)
            else:
                self._left[path] = CHANGED_LATER
        elif _is_left_out(current) or (_is_left_out(wanted) and path not in self._folders):
            self._left[path] = LEFT_OUT
        elif not self._is_as_the_task_left_it(change, current):
            self._left[path] = CHANGED_LATER
        elif wanted and not self._has_folder(path):
            self._left[path] = NO_FOLDER
        elif _only_mode_differs(current, wanted):
            self.steps[path] = Change(path, current, wanted)
        elif _is_closed(wanted):
            self._failed[path] = NEVER_KEPT
        elif wanted and not (wanted.content or is_folder(wanted)):
            (self._failed if wanted.is_file else self._left)[path] = NEVER_KEPT
        elif current and not (current.content or is_folder(current)):
            (self._failed if wanted else self._left)[path] = CANNOT_KEEP
        elif current and (current.size, current.inode, current.mtime) in self._unkept_inodes:
            self._left[path] = ONLY_COPY
        else:
            self.steps[path] = Change(path, current, wanted)

    def _is_as_the_task_left_it(self, change: Change, current: Entry | None) -> bool:
        """That, or as an undo left it when it was cut short."""
        before, after = change.before, change.after
        if same(current, after):
            return True
        if current is None:  # Between removing one kind of thing and making the other.
            return bool(before and after) and is_folder(before) != is_folder(after)
        if not current.is_folder:
            return False
        if after is None or not after.is_folder:
            return is_folder(before)
        return not is_folder(before) or current.mode == after.mode | OWNER_ONLY

    def _has_folder(self, path: str) -> bool:
        parent = path.rpartition("/")[0]
        current = self._now.folder(parent)
        if current:
            return not _is_closed(current)
        return parent in self.steps

    def _keep_databases_whole(self) -> None:
        """A database with the log of another version of itself is corrupt, or loses rows."""
        sides = [path for path in (*self._changes, *self._since) if database_of(path)]
        for database in {database_of(path) for path in sides}:
            files = [database, *(database + side for side in SQLITE_SIDES)]
            if not any(is_file(tree.entry(database)) for tree in (self._before, self._now)):
                continue
            stuck = any(path in self._left or path in self._failed for path in files)
            in_use = any(path in self._since and path not in self._changes for path in files)
            if stuck or in_use:
                for path in files:
                    if self.steps.pop(path, None):
                        self._left[path] = WITH_DATABASE

    def _keep_folders_in_use(self) -> None:
        """A folder goes only if all that is in it does."""
        staying = {*self._left, *self._failed}
        staying |= {p for p, c in self._since.items() if c.after and p not in self.steps}
        for folder in {folder for path in staying for folder in parents(path)}:
            step = self.steps.get(folder)
            if step and is_folder(step.before) and not is_folder(step.after):
                del self.steps[folder]
                self._left[folder] = NOT_EMPTY

    def carry_out(self, root: Folder) -> None:
        """Take the steps. One that fails is noted, and the others are still taken."""
        disk = PutBack(root)
        final_modes = self._open_folders(disk)
        steps = [step for step in self.steps.values() if step.path not in self._failed]
        for step in reversed(steps):
            replaced_in_place = step.after and is_folder(step.before) == is_folder(step.after)
            if step.before and not replaced_in_place:
                with self._attempt(step.path):
                    disk.remove(step.path, step.before)
                    final_modes.pop(step.path, None)
        for step in steps:
            if step.after and step.path not in self._failed:
                with self._attempt(step.path):
                    self._make(disk, step, step.after)
                    if step.after.is_folder:
                        final_modes[step.path] = step.after
        for path, entry in sorted(final_modes.items(), reverse=True):
            with self._attempt(path):
                disk.permissions(path, entry, entry.permissions)
        disk.sync()

    def _open_folders(self, disk: PutBack) -> dict[str, Entry]:
        """Make read-only folders writable for the time being. Returns what they were."""
        were = {}
        for path in sorted({*self._folders, *self.steps}):
            current, after = self._now.folder(path), self._after.folder(path)
            if current is None:
                continue
            if current.mode & OWNER_ONLY != OWNER_ONLY:
                with self._attempt(path):
                    disk.permissions(path, current, current.permissions | OWNER_ONLY)
                    were[path] = current
                continue
            left_open = after and after.mode != current.mode == after.mode | OWNER_ONLY
            if after and left_open and not same(current, self._before.folder(path)):
                were[path] = after  # by an undo that was cut short
        return were

    def _make(self, disk: PutBack, step: Change, wanted: Entry) -> None:
        seen = None if is_folder(step.before) else step.before
        if wanted.is_folder:
            if not is_folder(step.before):
                disk.folder(step.path, wanted)
        elif wanted.is_link:
            disk.link(step.path, seen, wanted)
        elif seen and _only_mode_differs(seen, wanted):
            disk.permissions(step.path, seen, wanted.permissions)
        else:
            disk.file(step.path, seen, wanted, self._before.contents.pieces(wanted.content))

    @contextmanager
    def _attempt(self, path: str) -> Iterator[None]:
        try:
            yield
        except NotKept as error:
            self._failed[path] = str(error)
        except OSError as error:
            if error.errno == errno.ENOTEMPTY:
                del self.steps[path]
                self._left[path] = NOT_EMPTY
            else:
                self._failed[path] = error.strerror or type(error).__name__


def merged(first: Undone, second: Undone) -> Undone:
    """Two passes over one task as one. The second has looked again at all that the first left."""
    restored = {*first.restored, *second.restored}
    removed = [*first.removed, *second.removed]
    folders = sorted([*first.folders, *second.folders])
    return replace(second, restored=sorted(restored), removed=sorted(removed), folders=folders)


def _skipped(sealed: Snapshot, paths: Collection[str]) -> list[str]:
    """Return the outermost folders that sealing did not take in, at, under or around `paths`."""
    closed = {path for path, folder in sealed.folders.items() if folder.unkept}
    around = {folder for path in paths for folder in parents(path)}
    return [
        path
        for path in sorted(closed)
        if closed.isdisjoint(parents(path)) and path.rpartition("/")[2] != BYTECODE
        if not paths or path in around or any(each in paths for each in (path, *parents(path)))
    ]


def _is_left_out(entry: Entry | None) -> bool:
    return entry is not None and entry.unkept == Unkept.LEFT_OUT


def _is_closed(entry: Entry | None) -> bool:
    """Whether this is a folder that a snapshot could not look into."""
    closed = Unkept.UNREADABLE, Unkept.NO_TIME
    return is_folder(entry) and entry.unkept in closed


def _only_mode_differs(current: Entry | None, wanted: Entry | None) -> bool:
    """For a file that cannot be replaced, since one of its two versions is not kept."""
    if not (is_file(current) and is_file(wanted)):
        return False
    return not (current.content and wanted.content) and current.is_same_file(wanted)
