"""Taking a snapshot: look at the root, and add a row for each path that has changed."""

from __future__ import annotations

import errno
import io
import json
import os
import stat
import time
from collections.abc import Collection
from functools import partial
from itertools import accumulate

from ..disk import access
from ..disk.folder import look
from ..errors import Obstacle
from ..limits import MIB
from ..read import files
from . import contents, databases, entries, git
from .entries import UNREADABLE, Entry
from .tables import Tables
from .walk import SIGNS, Walk

SECOND = 10**9


class Snapshot:
    """One look at the root. `walk` and `name` say what to look at, and `store` keeps that.

    Args:
        task: The number of the task whose work the changes are taken for.
    """

    def __init__(self, tables: Tables, task: int | None) -> None:
        self._tables, self._task, self._limits = tables, task, tables.limits
        self._number: int = 1 + (tables.value("SELECT max(number) FROM snapshot") or 0)
        self._seen: dict[str, os.stat_result | None] = {}  # all that may have changed
        self._closed: dict[str, str] = {}  # for a folder, why it was not entered, or ""
        self._rooms: dict[str, float] = {}  # for a named file, the size up to which it is kept
        self._fitting = float("inf")  # No larger file fits in the limit for the tree.
        self._git: str | None = None
        self.files = 0

    def walk(self, ignore: Collection[str], since: int | None) -> None:
        """Look at the whole tree, as `Walk` does."""
        walk, room = Walk(self._tables, ignore, since), self._limits.kept_tree_bytes
        walk.news.update(self._seen)
        self._seen, self._closed, self.files = walk.news, walk.closed, len(walk.sizes)
        for database in set(map(databases.owner_of, self._seen)):
            self._look(database)  # Its rows may have changed, and not its file.
        if sum(walk.sizes) > room:
            sizes = sorted(walk.sizes)
            self._fitting = sizes[sum(total <= room for total in accumulate(sizes))] - 1
        state = git.state(self._tables.root, {"", *walk.repositories}, walk.folders)
        if state != entries.git_state(self._tables, self._number):
            self._git = json.dumps(state)

    def name(self, path: str, room: float = 0) -> None:
        """Look at `path` wherever it is, and keep a file of up to `room` bytes past any limit."""
        self._rooms[path] = room
        for each in path, *entries.parents(path), *(path + log for log in databases.LOGS):
            self._look(each)

    def store(self) -> int:
        """Keep what has changed, and return the snapshot's number."""
        tables, is_news = self._tables, bool(self._git)
        self._deadline = time.monotonic() + self._limits.snapshot_seconds
        for path in sorted(self._seen, key=self._order):
            is_news |= self._store(path)
        if not is_news:
            return self._number - 1
        values = self._number, time.time(), self._task, self._git
        tables.write("INSERT INTO snapshot VALUES (?, ?, ?, ?)", *values)
        return self._number

    def _order(self, path: str) -> float:
        """A log goes last, since its database's copy may have its rows. Small files go first."""
        info = self._seen[path]
        if path.endswith(databases.SIDES):
            return float("inf")
        return info.st_size // MIB if info else 0  # The rest stay in the order of their folders.

    def _look(self, path: str) -> None:
        if path and not self._seen.get(path):
            full = os.path.normpath(f"{self._tables.root}/{path}")
            self._seen[path], folder = None, os.path.dirname(full)
            try:  # What is reached through a link is not at this path.
                if (info := look(full)) and os.path.realpath(folder) == folder:
                    self._seen[path] = info
            except OSError as error:
                if error.errno == errno.EIO:  # Only a failing disk leaves it in doubt.
                    raise

    def _store(self, path: str) -> bool:
        """Bring the row of `path` up to date, and return whether that was a change."""
        tables, info = self._tables, self._seen[path]
        old = entries.at(tables, path) if self._number > 1 else None
        if info and (database := entries.database_of(tables, path)):
            # The file -shm holds the locks, and nothing worth keeping.
            may_be_one = database.gist or database.unkept or not database.size
            info = None if database.backup or (may_be_one and path.endswith("-shm")) else info
        new = self._read(path, info, old) if info else None
        if new is old:
            return False
        if old and new and entries.same(old, new) and (old.is_file or old.unkept == new.unkept):
            # Only its times are new, or it can be kept now. That changes nothing of the past.
            if (new.sha256 or not old.sha256) and new.figures != old.figures:
                entries.write(tables, new, in_place_of=old)
            return False
        if old:
            tables.write("UPDATE file SET until = ? WHERE number = ?", self._number, old.number)
        if new:
            entries.write(tables, new)
        return True

    def _read(self, path: str, info: os.stat_result, old: Entry | None) -> Entry | None:
        """Return the entry for what is at `path`, having stored its content if it may."""
        start = None, path, self._number, None, info.st_mode, info.st_uid, info.st_gid
        if stat.S_ISDIR(info.st_mode):
            why = self._closed.get(path, old.unkept if old and old.is_folder else "")
            return Entry(*start, 0, info.st_ino, 0, 0 if why else info.st_mode, unkept=why)
        stamp = _settled_stamp(info)
        if logs := [log for end in databases.LOGS if (log := self._seen.get(path + end))]:
            stamps = [stamp, *map(_settled_stamp, logs)]
            stamp = hash(tuple(stamps)) if all(stamps) else 0
        if old and stamp and old.stamp == stamp:
            return old
        why = self._why_not(path, info, old)
        try:
            if not why:
                sha256, size, acl, backup = self._keep(path, info, old, has_log=bool(logs))
                # A log is looked at whenever its database is.
                stamp = 0 if path.endswith(databases.SIDES) else stamp
                figures = size, info.st_ino, info.st_mtime_ns, stamp
                gist = databases.gist(partial(contents.stream, self._tables, sha256), size)
                return Entry(*start, *figures, acl, "", backup, 0, 0, gist, sha256)
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.filename == self._tables.path:
                raise
            why = str(error.strerror) if isinstance(error, Obstacle) else UNREADABLE
        return Entry(*start, info.st_size, info.st_ino, info.st_mtime_ns, unkept=why)

    def _why_not(self, path: str, info: os.stat_result, old: Entry | None) -> str:
        """Return the limit that a file is past, if any."""
        limits, size = self._limits, info.st_size
        if size <= self._rooms.get(path, 0) or not stat.S_ISREG(info.st_mode):
            return ""
        if size > limits.kept_file_bytes:
            return f"over the limit of {limits.kept_file_bytes / MIB:g} MiB for a file"
        if size > self._fitting and not (old and old.sha256):
            return f"past the limit of {limits.kept_tree_bytes / MIB:g} MiB for the tree"
        return "not reached in time" if time.monotonic() > self._deadline else ""

    def _keep(
        self, path: str, info: os.stat_result, old: Entry | None, *, has_log: bool
    ) -> tuple[str | None, int, bytes | None, int]:
        """Store a content. Return its hash and size, the file's ACL, and 1 if SQLite copied it."""
        tables, full, earlier = self._tables, f"{self._tables.root}/{path}", old and old.chunks
        if stat.S_ISLNK(info.st_mode):
            target = os.fsencode(os.readlink(full))
            return *contents.add(tables, io.BytesIO(target).read, len(target)), None, 0
        if not stat.S_ISREG(info.st_mode):
            return None, 0, None, 0
        if has_log and (kept := databases.keep(tables, full, earlier)):
            return *kept, access.attributes_of(full).get(access.ACL), 1
        fd = files.acquire(full)
        try:
            kept = contents.add(tables, partial(os.read, fd), info.st_size, earlier)
            return *kept, access.attributes_of(fd).get(access.ACL), 0
        finally:
            files.release(fd)


def _settled_stamp(info: os.stat_result) -> int:
    """Return a file's stamp, or 0 while the clock is so near its times that a write might not show.

    It ticks in a few milliseconds on most disks, and in two seconds on FAT.
    """
    tick, now = SECOND // 20 if info.st_mtime_ns % SECOND else 3 * SECOND, time.time_ns()
    is_settled = abs(now - info.st_mtime_ns) > tick and abs(now - info.st_ctime_ns) > tick
    return hash(SIGNS(info)) if is_settled else 0
