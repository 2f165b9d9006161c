"""Taking a snapshot: look at the root, and add a row for each path that has changed."""

from __future__ import annotations

import errno
import io
import json
import os
import re
import stat
import time
from collections.abc import Collection
from contextlib import nullcontext, suppress
from itertools import accumulate

from ..disk import access, globs
from ..disk.file import open_to_read
from ..disk.folder import look
from ..disk.paths import OWN_NAMES
from ..errors import Obstacle
from ..limits import MIB
from . import contents, databases, entries, git
from .entries import LEFT_OUT, UNREADABLE, Entry
from .tables import Tables

SECOND = 10**9
MARKS = set(map(os.fsencode, globs.TOOLS_MARKS))
SIDES = tuple(map(os.fsencode, databases.SIDES))


class Snapshot:
    """One look at the root. `walk` and `name` say what to look at, and `store` keeps that.

    Args:
        task: The number of the task whose work the changes are taken for.
    """

    def __init__(self, tables: Tables, task: int | None) -> None:
        self._tables, self._task, self._root, self._limits = (
            tables,
            task,
            tables.root,
            tables.limits,
        )
        self._number: int = 1 + (tables.value("SELECT max(number) FROM snapshot") or 0)
        self._seen: dict[str, os.stat_result | None] = {}  # all that may have changed
        self._closed: dict[str, str] = {}  # for a folder, why it was not entered, or ""
        self._rooms: dict[str, float] = {}  # for a named file, the size up to which it is kept
        self._fitting = float("inf")  # No larger file fits in the limit for the tree.
        self._git: str | None = None
        self._is_news = False
        self.files = 0

    def walk(self, ignore: Collection[str], since: int | None) -> None:
        """Look at the whole tree, but for `ignore` and the folders that tools fill.

        A folder that the snapshot `since` entered is entered again, so that no task can hide one.
        """
        known = dict(self._tables.read("SELECT path, stamp FROM file WHERE until IS NULL"))
        sizes, folders = [], [""]
        for folder in folders:
            prefix = os.fsencode(folder and folder + "/")
            for name, info in self._list(folder, since, known):
                # Most of a large tree takes only these lines.
                is_same = known.get(prefix + name) == _stamp(info) and not name.endswith(SIDES)
                if is_same:
                    del known[prefix + name]
                    sizes.append(info.st_size)
                    continue
                path = os.fsdecode(prefix + name)
                if os.fsdecode(name) in OWN_NAMES or globs.matches(path, ignore):
                    continue
                if stat.S_ISDIR(info.st_mode):
                    folders.append(path)
                    continue
                self._look(databases.owner_of(path))  # Its rows may have changed, and not its file.
                self._seen[path] = info
                sizes.append(info.st_size)
        self._seen = dict.fromkeys(map(os.fsdecode, known)) | self._seen
        self.files = len(sizes)
        if sum(sizes) > self._limits.kept_tree_bytes:
            sizes.sort()
            fitting = sum(total <= self._limits.kept_tree_bytes for total in accumulate(sizes))
            self._fitting = sizes[fitting] - 1
        self._ask_git(folders)

    def name(self, path: str, room: float = 0) -> None:
        """Look at `path` wherever it is, and keep a file of up to `room` bytes past any limit."""
        self._rooms[path] = room
        for each in path, *entries.parents(path):
            self._look(each)
        for log in databases.LOGS:
            self._look(path + log)

    def store(self) -> int:
        """Keep what has changed, the smallest files first, and return the snapshot's number."""
        deadline = time.monotonic() + self._limits.snapshot_seconds
        # A log goes last, since it needs no copy if its database got one with its rows.
        order = {
            path: (bool(databases.owner_of(path)), info.st_size if info else 0)
            for path, info in self._seen.items()
        }
        for path in sorted(order, key=order.__getitem__):
            self._store(path, is_late=time.monotonic() > deadline)
        if not (self._is_news or self._git):
            return self._number - 1
        values = self._number, time.time(), self._task, self._git
        self._tables.write("INSERT INTO snapshot VALUES (?, ?, ?, ?)", *values)
        return self._number

    def _look(self, path: str) -> None:
        if path and not self._seen.get(path):
            full = os.path.normpath(f"{self._root}/{path}")
            self._seen[path], folder = None, os.path.dirname(full)
            try:  # What is reached through a link is not at this path.
                self._seen[path] = look(full) if os.path.realpath(folder) == folder else None
            except OSError as error:
                if error.errno == errno.EIO:  # Only a failing disk leaves it in doubt.
                    raise

    def _list(
        self, folder: str, since: int | None, known: dict[bytes, int]
    ) -> list[tuple[bytes, os.stat_result]]:
        """Note `folder` itself, and return what is in it unless it is left out."""
        full, found, why = os.fsencode(f"{self._root}/{folder}"), {}, ""
        try:
            info = os.lstat(full.rstrip(b"/"))
        except OSError:
            return []
        is_link = getattr(info, "st_reparse_tag", 0) == 0xA0000003  # a junction, on Windows
        if (
            is_link
            or not stat.S_ISDIR(info.st_mode)
            or folder.rpartition("/")[2] in globs.TOOLS_FOLDERS
        ):
            why = LEFT_OUT
        else:
            try:
                with os.scandir(full) as listed:
                    for entry in listed:
                        try:
                            found[entry.name] = entry.stat(follow_symlinks=False)
                        except FileNotFoundError:
                            continue
            except OSError:
                why = UNREADABLE
        if folder and not MARKS.isdisjoint(found):
            earlier = since and entries.at(self._tables, folder, since)
            why = why if earlier and not earlier.unkept else LEFT_OUT
        if folder and (known.pop(os.fsencode(folder), None) != info.st_mode or why):
            self._seen[folder], self._closed[folder] = info, why
        return [] if why else list(found.items())

    def _ask_git(self, folders: list[str]) -> None:
        tips, ignored = {}, []
        entered = [each for each in folders if not self._closed.get(each)]
        builds = [
            each for each in entered if re.fullmatch(entries.BUILD_FOLDER, each.rpartition("/")[2])
        ]
        for repository in entered:
            if repository and not os.access(f"{self._root}/{repository}/.git", os.F_OK):
                continue
            full, prefix = f"{self._root}/{repository}", repository and repository + "/"
            tips[repository] = git.tips(full)
            if inside := [each.removeprefix(prefix) for each in builds if each.startswith(prefix)]:
                # git may name a folder above one that was asked for.
                found = {prefix + each for each in git.ignored(full, inside)}
                ignored += [each for each in builds if not found.isdisjoint(entries.parents(each))]
                ignored += [
                    each for each in found if not {each, *entries.parents(each)}.isdisjoint(builds)
                ]
        state = {"tips": tips, "ignored": sorted(ignored)}
        if state != entries.git_state(self._tables, self._number):
            self._git = json.dumps(state)

    def _store(self, path: str, *, is_late: bool) -> None:
        tables, info = self._tables, self._seen[path]
        old = entries.at(tables, path) if self._number > 1 else None
        if (owner := databases.owner_of(path)) and (database := entries.at(tables, owner)):
            # The file -shm holds the locks, and nothing worth keeping.
            info = None if database.backup or path.endswith("-shm") else info
        new = self._read(path, info, old, is_late) if info else None
        if new == old:
            return
        is_same = entries.same(old, new) and not (
            old and new and old.is_folder and old.unkept != new.unkept
        )
        if old and new and is_same:
            # Only its times are new, or it can be kept now. That changes nothing of the past.
            new = new if new.sha256 or not old.sha256 else old
            new = new._replace(
                number=old.number, since=old.since, ruined=old.ruined, passed=old.passed
            )
        elif old:
            tables.write("UPDATE file SET until = ? WHERE number = ?", self._number, old.number)
        self._is_news |= not is_same
        if new:
            entries.write(tables, new)

    def _read(
        self, path: str, info: os.stat_result, old: Entry | None, is_late: bool
    ) -> Entry | None:
        """Return the entry for what is at `path`, having stored its content if it may."""
        full, mode, size = f"{self._root}/{path}", info.st_mode, info.st_size
        stats = [info]
        with suppress(OSError):
            stats += [os.lstat(full + log) for log in databases.LOGS if self._seen.get(path + log)]
        stamp = _stamp(info) if len(stats) == 1 else hash(tuple(map(_stamp, stats)))
        if old and old.stamp == stamp:
            return old
        entry = Entry(
            None,
            path,
            self._number,
            None,
            mode,
            info.st_uid,
            info.st_gid,
            size,
            info.st_ino,
            info.st_mtime_ns,
        )
        if entry.is_folder:
            why = self._closed.get(path, old.unkept if old and old.is_folder else "")
            return entry._replace(size=0, mtime=0, stamp=0 if why else mode, unkept=why)
        if entry.is_file and size > self._rooms.get(path, 0):
            limits = self._limits
            if size > limits.kept_file_bytes:
                return entry._replace(
                    unkept=f"over the limit of {limits.kept_file_bytes / MIB:g} MiB for a file"
                )
            if size > self._fitting and not (old and old.sha256):
                return entry._replace(
                    unkept=f"past the limit of {limits.kept_tree_bytes / MIB:g} MiB for the tree"
                )
            if is_late:
                return entry._replace(unkept="not reached in time")
        stamp *= all(map(_is_settled, stats))
        try:
            return self._keep(entry._replace(stamp=stamp), old, has_log=len(stats) > 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.filename == self._tables.path:
                raise
            return entry._replace(
                unkept=str(error.strerror) if isinstance(error, Obstacle) else UNREADABLE
            )

    def _keep(self, entry: Entry, old: Entry | None, *, has_log: bool) -> Entry:
        full, earlier = f"{self._root}/{entry.path}", old.chunks if old else None
        if not entry.is_file:
            if not stat.S_ISLNK(entry.mode):
                return entry
            target = os.fsencode(os.readlink(full))
            return entry._replace(
                sha256=contents.add(self._tables, io.BytesIO(target), len(target), None)[0]
            )
        with databases.copy_of(self._tables, full) if has_log else nullcontext() as copy:
            with open_to_read(copy or full) as file:
                size = os.path.getsize(copy) if copy else entry.size
                sha256, size = contents.add(self._tables, file, size, earlier)
        acl = access.attributes_of(full).get(access.ACL)
        return entry._replace(sha256=sha256, size=size, acl=acl, backup=bool(copy))


def _stamp(info: os.stat_result) -> int:
    """What changes when a file does. A program can set mtime back, but not ctime."""
    return hash((info.st_mode, info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns))


def _is_settled(info: os.stat_result) -> bool:
    """Whether the clock has moved on from a file's times, so that another write must show.

    It ticks in a few milliseconds on most disks, and in two seconds on FAT.
    """
    tick = SECOND // 20 if info.st_mtime_ns % SECOND else 3 * SECOND
    now = time.time_ns()
    return abs(now - info.st_mtime_ns) > tick and abs(now - info.st_ctime_ns) > tick
