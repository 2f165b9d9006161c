"""Taking a snapshot: walk the tree, read the files that may have changed, and list each folder."""

from __future__ import annotations

import hashlib
import marshal
import os
import stat
import time
from contextvars import ContextVar
from dataclasses import dataclass
from operator import attrgetter

from ..disk.access import read_acl
from ..disk.file import READ, Stream, read_exactly
from ..disk.folder import close
from ..disk.git import git_head
from ..disk.tree import (
    SQLITE_LOGS,
    Entry,
    Scope,
    Stats,
    Unkept,
    database_of,
    is_file,
    join,
    stamps,
    walk,
)
from ..limits import MIB, Limits
from .contents import Checked, Contents, NotKept
from .snapshot import Indexed, Listing, Room, Snapshot, encode

IN_MEMORY = 8 * MIB  # A larger file is streamed.
ATTEMPTS = 3

# Two writes within one tick of the file system's clock get the same timestamp. The tick is a few
# milliseconds on most, and two seconds on FAT.
SECOND = 10**9
FINE_TICK, COARSE_TICK = SECOND // 20, 3 * SECOND


@dataclass
class Progress:
    """How far the reading has come. Another thread may look at it at any time."""

    files: int = 0
    bytes: int = 0
    files_read: int = 0
    bytes_read: int = 0


progress: ContextVar[Progress] = ContextVar("progress")

_stamped = attrgetter("st_size", "st_ino", "st_mtime_ns", "st_ctime_ns", "st_mode")


def capture(
    root: str,
    contents: Contents,
    limits: Limits,
    *,
    scope: Scope | None = None,
    latest: Snapshot | None = None,
    sealed: Snapshot | None = None,
) -> Snapshot:
    """The tree under `root` as it stands now. Nothing is durable until its `id` is asked for.

    Args:
        root: An absolute path without links.
        contents: Where the files and listings go.
        limits: What may be kept. The smallest files are kept first.
        scope: What is never left out.
        latest: An earlier snapshot in `contents`. A file whose stamps are the same is not read.
        sealed: The snapshot that this one will be compared with. Its scope applies, its folders
            are the ones that are walked, and the limits count only the files that have changed.
    """
    scope = sealed.scope if sealed else scope or Scope()
    return _Capture(root, contents, limits, scope, latest or sealed, sealed).run()


def look(root: str, limits: Limits, sealed: Snapshot, latest: Snapshot | None) -> Snapshot:
    """Do as `capture` does, but only hash the files that have changed, and store nothing."""
    return capture(root, Contents(behind=sealed.contents), limits, latest=latest, sealed=sealed)


@dataclass
class _Unread:
    """A file whose content is needed."""

    path: str
    name: str
    listing: Listing
    size: int


class _Capture:
    def __init__(
        self,
        root: str,
        contents: Contents,
        limits: Limits,
        scope: Scope,
        latest: Snapshot | None,
        sealed: Snapshot | None,
    ) -> None:
        self._root, self._contents, self._limits = root, contents, limits
        self._scope, self._sealed = scope, sealed
        self._room = Room(limits.kept_file_bytes, limits.kept_tree_bytes)
        if sealed:  # What sealing could keep, an undo in another process must be able to replace.
            self._room = Room(*map(max, self._room, sealed.room))
        self._latest = latest or Snapshot(contents, {}, scope, "", self._room)
        self._started = time.monotonic()
        self._folders: dict[str, Indexed] = {}
        self._listings: dict[str, Listing] = {}  # of the folders that must be listed anew
        self._unread: list[_Unread] = []

    def run(self) -> Snapshot:
        head = git_head(self._root)
        if self._sealed:
            visits = walk(self._root, self._scope, self._sealed.folder)
        else:  # Half of the time is left for reading.
            deadline = self._started + self._limits.snapshot_seconds / 2
            visits = walk(self._root, self._scope, deadline=deadline)
        for visit in visits:
            self._compare(*visit)
        self._apply_limits()
        self._read_files()
        for folder, listing in self._listings.items():
            self._store_listing(folder, listing)
        snapshot = Snapshot(self._contents, self._folders, self._scope, head, self._room)
        if "id" in vars(self._latest) and _is_equal(snapshot, self._latest):
            snapshot.id = self._latest.id
        return snapshot

    def _compare(self, folder: str, entry: Entry, files: Stats) -> None:
        """Take over from the latest snapshot all that has not changed in one folder."""
        own = entry.mode, entry.uid, entry.gid, entry.unkept
        if not files:
            self._folders[folder] = Indexed(*own)
            return
        fingerprint, earlier = _fingerprint(files), self._latest.folders.get(folder)
        if earlier and earlier.fingerprint == fingerprint:
            self._folders[folder] = Indexed(
                *own, earlier.listing, earlier.files, earlier.size, 0, fingerprint
            )
            return
        self._folders[folder] = Indexed(*own, fingerprint=fingerprint)
        known = self._latest.listing(folder)
        listing = self._listings[folder] = {}
        for name, info in files.items():
            old = known.get(name)
            if old and old.settled and (old.mode, old.stamps) == (info.st_mode, stamps(info)):
                listing[name] = old
            else:
                listing[name] = Entry.of(info)
                self._unread.append(_Unread(join(folder, name), name, listing, info.st_size))
        if self._sealed and folder in self._sealed.folders and self._sealed.folders[folder].gaps:
            self._leave_unkept(self._sealed.listing(folder), listing)

    def _leave_unkept(self, sealed: Listing, listing: Listing) -> None:
        """What sealing did not keep is not read now either, unless it has changed."""
        for name, old in sealed.items():
            if old.unkept and name in listing and old.stamps == listing[name].stamps:
                listing[name] = old

    def _apply_limits(self) -> None:
        """Put the files to read in order, and mark those for which there is no room."""
        required = self._scope.required
        readable = []
        for file in self._unread:
            if file.listing[file.name].unkept:
                continue
            if file.size > self._largest(file.path):
                _mark(file, Unkept.FILE_LIMIT)
            else:
                readable.append(file)

        candidates = readable
        total = sum(file.size for file in readable)
        if not self._sealed:
            total += sum(indexed.size for indexed in self._folders.values())
            total += sum(_kept_bytes(listing) for listing in self._listings.values())
            if total > self._room.tree:
                candidates = readable + self._kept_already()
        if total > self._room.tree:
            room = self._room.tree
            for file in sorted(candidates, key=self._priority):
                if file.path in required:
                    continue
                room -= file.size
                if room < 0:
                    _mark(file, Unkept.TOTAL_LIMIT)
        self._unread = [file for file in readable if not file.listing[file.name].unkept]
        if self._limits.snapshot_seconds != float("inf"):
            self._unread.sort(key=self._priority)

    def _largest(self, path: str) -> float:
        """Sealing keeps any required file, and so an undo must be able to replace one like it."""
        if path not in self._scope.required:
            return self._room.file
        if self._sealed is None:
            return float("inf")
        was = self._sealed.entry(path)
        return max(self._room.file, 2 * was.size if was else 0)

    def _kept_already(self) -> list[_Unread]:
        """A large file that an earlier snapshot kept must not crowd out a small new one."""
        for folder, indexed in self._folders.items():
            if indexed.listing:
                self._listings[folder] = dict(self._latest.listing(folder))
        return [
            _Unread(join(folder, name), name, listing, entry.size)
            for folder, listing in self._listings.items()
            for name, entry in listing.items()
            if entry.is_file and entry.content
        ]

    def _priority(self, file: _Unread) -> tuple[bool, int, str]:
        return not self._scope.wants(file.path), file.size, file.path

    def _read_files(self) -> None:
        deadline = self._started + self._limits.snapshot_seconds
        so_far = progress.get(Progress())
        so_far.files += len(self._unread)
        so_far.bytes += sum(file.size for file in self._unread)
        for file in self._unread:
            if time.monotonic() > deadline and file.path not in self._scope.required:
                _mark(file, Unkept.NO_TIME)
            else:
                self._read(file.path, file.name, file.listing)
            so_far.files_read += 1
            so_far.bytes_read += file.size
        for file in self._unread:
            if file.name.endswith(SQLITE_LOGS):
                self._pair_with_database(file)

    def _pair_with_database(self, log: _Unread) -> None:
        """A log fits its database if the database did not change while both were read."""
        path, name = database_of(log.path), database_of(log.name)
        for _ in range(ATTEMPTS):
            pair = log.listing.get(name), log.listing.get(log.name)
            if not all(is_file(entry) and entry.content for entry in pair):
                return
            self._read(log.path, log.name, log.listing)
            try:
                now = Entry.of(os.lstat(os.path.join(self._root, path)))
            except FileNotFoundError:
                return
            if (now.size, now.mtime) == (log.listing[name].size, log.listing[name].mtime):
                return
            log.listing[name] = now
            self._read(path, name, log.listing)
        if name in log.listing:
            _mark(_Unread(path, name, log.listing, 0), Unkept.CHANGING)

    def _read(self, path: str, name: str, listing: Listing) -> None:
        """Keep one file, and complete its entry."""
        full, entry = f"{self._root}/{path}", listing[name]
        settled = _is_settled(entry)
        try:
            if not entry.is_file:
                target = os.readlink(full) if entry.is_link else ""
                listing[name] = entry._replace(content=target, settled=settled)
                return
            size, acl, data = _open_and_read(full)
            sha256 = "" if data is not None else Stream(full, size).sha256()
        except FileNotFoundError:
            del listing[name]
            return
        except OSError:
            listing[name] = entry._replace(content="", unkept=Unkept.UNREADABLE)
            return
        if data is not None:
            sha256, size = self._contents.add_file(data), len(data)
        else:
            try:
                self._contents.keep(sha256, Checked(Stream(full, size), sha256, full), size)
            except (NotKept, FileNotFoundError):
                listing[name] = entry._replace(content="", unkept=Unkept.CHANGING)
                return
        mode, uid, gid, _, inode, mtime, ctime, *_ = entry
        listing[name] = Entry(mode, uid, gid, size, inode, mtime, ctime, sha256, acl, "", settled)

    def _store_listing(self, folder: str, listing: Listing) -> None:
        indexed = self._folders[folder]
        reusable = all(entry.settled for entry in listing.values())
        self._folders[folder] = indexed._replace(
            listing=self._contents.add(encode(listing)),
            files=len(listing),
            size=_kept_bytes(listing),
            gaps=sum(bool(entry.unkept) for entry in listing.values()),
            fingerprint=indexed.fingerprint if reusable else "",
        )


def _open_and_read(path: str) -> tuple[int, str, bytes | None]:
    """The size and ACL of a regular file, and its bytes unless it is too large to hold."""
    fd = os.open(path, READ)
    try:
        info = os.fstat(fd)
        if not stat.S_ISREG(info.st_mode):
            raise OSError("it is no longer a regular file")
        data = read_exactly(fd, info.st_size) if info.st_size <= IN_MEMORY else None
        return info.st_size, read_acl(fd).hex(), data
    finally:
        close(fd)


def _is_settled(entry: Entry) -> bool:
    """Whether the clock has moved on from the file's timestamps, so that a write must show."""
    tick = FINE_TICK if entry.mtime % SECOND or entry.ctime % SECOND else COARSE_TICK
    now = time.time_ns()
    return abs(now - entry.mtime) > tick and abs(now - entry.ctime) > tick


def _fingerprint(files: Stats) -> str:
    # Of marshal's formats, the second is the last that depends on values alone.
    packed = marshal.dumps((list(files), list(map(_stamped, files.values()))), 2)
    return hashlib.sha256(packed).hexdigest()[:32]


def _mark(file: _Unread, why: Unkept) -> None:
    entry = file.listing[file.name]
    file.listing[file.name] = entry._replace(content="", unkept=why, settled=False)


def _kept_bytes(listing: Listing) -> int:
    return sum(entry.size for entry in listing.values() if entry.content)


def _is_equal(one: Snapshot, other: Snapshot) -> bool:
    index = attrgetter("head", "room", "scope", "folders")
    return bool(index(one) == index(other))
