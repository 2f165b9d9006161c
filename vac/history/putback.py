"""Making a path what it once was: a file, a link, a folder or nothing.

Each step reaches its folder without following a link, takes effect whole or not at all, and gives
up if the path no longer holds what was kept of it.
"""

from __future__ import annotations

import errno
import itertools
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from ..disk import access
from ..disk.file import LockedFile, stamp
from ..disk.folder import Folder
from ..disk.paths import TEMP_NAME
from ..errors import VacError
from ..read.files import SQLITE
from . import contents, databases
from .entries import Change, Entry, parents
from .tables import Tables

NOT_EMPTY = "it holds something that is left alone"
NOT_ALL_BACK = "nothing is removed unless all can be put back"


@dataclass
class Undone:
    """What an undo did, or in a dry run would do. It is false if anything `failed`.

    Attributes:
        task: The id of the task that was undone, or None if no task has changed anything.
        by: The id of the undo's own task, if it changed anything. Undoing that takes it back.
        restored: The paths that are again as the task found them.
        removed: The paths that the task had made.
        left: The paths that were left alone on purpose, each with the reason.
        failed: The paths that could not be put back, each with the cause.
        skipped: The folders that vac did not look into, such as `node_modules`.
        folders: Which of the restored and removed paths are folders.
    """

    task: str | None = None
    by: str | None = field(default=None, compare=False)
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # For a restore, which reports a failure as a write does.
        self._places: dict[str, LockedFile] = {}
        self._error: Exception | None = None

    def __bool__(self) -> bool:
        return not self.failed


def take_steps(tables: Tables, root: Folder, steps: list[Change], outcome: Undone) -> None:
    """Take each step from `before` to `after`. One that fails is noted, and the rest go on."""
    left, failed = outcome.left, outcome.failed

    def attempt(path: str, now: Entry | None, wanted: Entry | None) -> None:
        try:
            with (
                _writable(root.path, path),
                closing(LockedFile(root, path, tables.limits)) as place,
            ):
                outcome._places[path] = place
                _take_step(tables, place, now, wanted)
        except (OSError, VacError) as error:
            if getattr(error, "errno", 0) == errno.ENOTEMPTY and path not in swaps:
                left[path] = NOT_EMPTY
            else:
                failed[path], outcome._error = str(getattr(error, "strerror", error)), error

    # A folder and a file cannot change places in one step, so those wait for the removals.
    swaps = {
        path for path, now, wanted in steps if now and wanted and now.is_folder != wanted.is_folder
    }
    later = {each.path for each in steps if not swaps.isdisjoint([each.path, *parents(each.path)])}
    for path, now, wanted in steps:
        if wanted and path not in later:
            attempt(path, now, wanted)
    is_all_back = not failed
    for path, now, wanted in reversed(steps):
        if wanted is None or path in swaps:
            if is_all_back:
                attempt(path, now, None)
            else:
                (failed if wanted else left)[path] = NOT_ALL_BACK
    for path, now, wanted in steps:
        if wanted and path in later and path not in failed:
            attempt(path, None if path in swaps else now, wanted)


def aside(root: str, path: str) -> str:
    """Return a free name for what is in the way at `path`."""
    names = (f"{path}.aside{number or ''}" for number in itertools.count())
    return next(name for name in names if not os.path.lexists(f"{root}/{name}"))


def only_mode_differs(now: Entry | None, wanted: Entry) -> bool:
    """Whether it is the same folder, or the same file of which one version is not kept."""
    if now is None or now.is_folder or wanted.is_folder:
        return bool(now and now.is_folder and wanted.is_folder)
    return not (now.chunks and wanted.chunks) and now.identity == wanted.identity


def _take_step(tables: Tables, place: LockedFile, now: Entry | None, wanted: Entry | None) -> None:
    folder, info = place.folder, place.stat
    name, fd = folder.at(place.name), folder.fd
    if place.absent:
        raise OSError(errno.ENOENT, "its folder could not be put back")
    is_folder = info and stat.S_ISDIR(info.st_mode)
    if wanted and not now and (place.stamp == wanted.identity or (wanted.is_folder and is_folder)):
        return  # It was there all along, in a folder that could not be read.
    if bool(info) != bool(now) or (info and now and not _is_as_kept(info, now)):
        raise OSError(errno.EAGAIN, "another program has just changed it")
    if sys.platform == "win32" and now and now.is_file:
        # Windows neither deletes nor replaces what is read-only.
        os.chmod(place.full, stat.S_IWRITE)

    if now and wanted is None:
        _remove(place, now)
    elif wanted and only_mode_differs(now, wanted):
        os.chmod(name, stat.S_IMODE(wanted.mode), dir_fd=fd)
    elif wanted and wanted.is_folder:
        os.mkdir(name, 0o700, dir_fd=fd)
        with closing(Folder(place.name, folder)) as made:
            _grant(made.fd, wanted)
    elif wanted and wanted.is_file:
        _write(tables, place, now, wanted)
    elif wanted:
        with suppress(FileNotFoundError):
            os.unlink(folder.at(TEMP_NAME), dir_fd=fd)
        target = os.fsdecode(contents.load(tables, wanted.sha256).data)
        os.symlink(target, folder.at(TEMP_NAME), dir_fd=fd)
        place.rename_temp()
    folder.sync()


def _write(tables: Tables, place: LockedFile, now: Entry | None, wanted: Entry) -> None:
    version = contents.load(tables, wanted.sha256)
    if not (now and now.is_file and databases.put_back(tables, version, place.full)):
        if version.data.startswith(SQLITE) or (now and now.backup):
            databases.remove_sides(place.full)
            place.stamp = stamp(place.full)  # SQLite may have touched it, in trying.
        place.replace(version.pieces(), version.size, lambda fd: _grant(fd, wanted))
    elif now.mode != wanted.mode:
        os.chmod(place.full, stat.S_IMODE(wanted.mode))
    if sys.platform == "win32":
        os.chmod(place.full, wanted.mode)


def _remove(place: LockedFile, now: Entry) -> None:
    if now.is_folder:
        with suppress(OSError):  # An undo that was killed may have left it.
            os.unlink(f"{place.full}/{TEMP_NAME}")
        os.rmdir(place.folder.at(place.name), dir_fd=place.folder.fd)
        return
    os.unlink(place.folder.at(place.name), dir_fd=place.folder.fd)
    if now.backup:
        databases.remove_sides(place.full)


def _is_as_kept(info: os.stat_result, now: Entry) -> bool:
    if now.is_folder or now.backup:
        return stat.S_IFMT(info.st_mode) == stat.S_IFMT(now.mode)
    return info.st_mtime_ns == now.mtime and (info.st_size == now.size or not now.is_file)


def _grant(fd: int | None, wanted: Entry) -> None:
    if fd is not None:
        attributes = {access.ACL: wanted.acl} if wanted.acl else {}
        access.grant(fd, wanted.uid, wanted.gid, wanted.mode, attributes)


@contextmanager
def _writable(root: str, path: str) -> Iterator[None]:
    """Make a path's folder writable for the time being, if it is read-only."""
    folder = os.path.dirname(f"{root}/{path}")
    mode = os.lstat(folder).st_mode if os.path.lexists(folder) else 0
    is_closed = stat.S_ISDIR(mode) and not os.access(folder, os.W_OK)
    if is_closed:
        os.chmod(folder, mode | stat.S_IRWXU)
    try:
        yield
    finally:
        if is_closed:
            os.chmod(folder, mode)
