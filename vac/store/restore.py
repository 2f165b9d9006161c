"""Putting back one earlier version of one file."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from ..content import Content, LargeContent
from ..contract import Contract
from ..disk.access import grant
from ..disk.file import LockedFile, open_to_read
from ..disk.folder import Folder
from ..disk.putback import PutBack
from ..disk.tree import SQLITE_LOGS, SQLITE_SIDES, Entry, parents
from ..errors import WriteRefused, listing, plural, shown
from ..events import Audited, Event, Replacing, Restored, Sealed, Undoing, Version, Written
from ..losses.harm import harm
from ..propose import aim
from ..sealing import version_of
from ..session import Session
from .contents import NotKept
from .intruder import moved_aside
from .ledger import SQLITE_MAGIC, Ledger
from .snapshot import version_in


def restore(
    session: Session, root: Folder, contract: Contract | None, path: object, sha256: object
) -> Version:
    """Put back the version of `path` whose hash starts with `sha256`, or else the latest good one.

    Raises:
        WriteRefused: If the ledger holds no such version.
    """
    with moved_aside(session.ledger, path) as aside:
        return _restore(session, root, aim(session.root, contract, path).real, sha256, aside)


def _restore(session: Session, root: Folder, path: str, sha256: object, aside: str) -> Version:
    ledger = session.ledger
    with LockedFile(root, path) as file:
        old = file.read(session.limits.file_in_memory) if file.open() else None
        now = version_of(file, old, ledger.keep_sides(path)) if old else None
        past = _Past(ledger, path, now, session.limits.file_in_memory)
        wanted, content = past.latest_good(old) if sha256 is None else past.named(str(sha256))
        if old:
            ledger.keep(old)
        session.record(Replacing(path, now, putting_back=wanted.sha256))
        if old is None:
            _remake_folders(root, path, past)
        # With an ACL, the group's bits are a mask, and would let the whole group in without it.
        mode = wanted.mode & stat.S_IRWXU if wanted.mode and wanted.acl else wanted.mode
        file.replace(content.pieces(), content.size, mode)
        if wanted.mode and wanted.acl:
            with open_to_read(file.full) as restored:
                grant(restored.fileno(), wanted.mode, bytes.fromhex(wanted.acl))
        file.close()  # Its folders are about to be locked again.
        if content.data.startswith(SQLITE_MAGIC):
            _keep_orphaned_logs(session, root, path, now)
            _restore_logs(root, past, wanted)
        session.record(Restored(wanted, aside))
    return wanted


def _remake_folders(root: Folder, path: str, past: _Past) -> None:
    """A file may have been private only because its folder was."""
    disk = PutBack(root)
    for folder in reversed(list(parents(path))):
        if not os.path.lexists(os.path.join(root.path, folder)):
            if (entry := past.folder(folder)) is None:
                break
            disk.folder(folder, entry)
            disk.permissions(folder, entry, entry.permissions | stat.S_IRWXU)
    disk.sync()


def _keep_orphaned_logs(session: Session, root: Folder, path: str, now: Version | None) -> None:
    """A log is kept with its database, but may hold the only rows of one that is gone or spoilt."""
    kept = {side.path for side in now.sides} if now else ()
    for log in (path + suffix for suffix in SQLITE_LOGS):
        with closing(LockedFile(root, log)) as file:
            if log not in kept and file.open():
                content = file.read(session.limits.file_in_memory)
                session.ledger.keep(content)
                session.record(Replacing(log, version_of(file, content)))


def _restore_logs(root: Folder, past: _Past, database: Version) -> None:
    """A database's latest rows may be in its log, and another version's log would corrupt it."""
    disk = PutBack(root)
    for path in (database.path + suffix for suffix in SQLITE_SIDES):
        with suppress(FileNotFoundError):
            disk.remove(path, Entry.of(os.lstat(os.path.join(root.path, path))))
    disk.sync()
    for log in database.sides:
        content = past.content(log)
        assert content is not None
        with closing(LockedFile(root, log.path)) as file:
            file.open()
            file.replace(content.pieces(), content.size, log.mode)


class _Past:
    """All that the ledger knows of one path, which now holds `now`."""

    def __init__(self, ledger: Ledger, path: str, now: Version | None, hold: int) -> None:
        self._ledger, self._path, self._now, self._hold = ledger, path, now, hold
        self._events = ledger.events(earlier=True)
        self._verdicts: dict[str, bool] = {}  # whether each version passed when last judged
        for event in self._events:
            if isinstance(event, Sealed) and path in event.last_good:
                # The audit that said so may have been pruned.
                found = (each.version for each in event.found.values() if each.path == path)
                self._verdicts |= {version.sha256: False for version in found if version}
            elif isinstance(event, Audited) and path in event.ruined:
                self._verdicts[event.ruined[path]] = False
            elif isinstance(event, Audited | Written):
                passed = (version for version in event.versions() if version.path == path)
                self._verdicts |= {version.sha256: True for version in passed}

    def latest_good(self, on_disk: Content | None) -> tuple[Version, Content]:
        """Return the newest version that differs from the file and is not a ruin."""
        for version in self._versions():
            verdict = self._verdicts.get(version.sha256)
            if _same(version, self._now) or verdict is False:
                continue
            content = self.content(version)
            if content is None or not all(map(self.content, version.sides)):
                continue
            if verdict or not self._is_unjudged_ruin(version, content, on_disk):
                return version, content
        if self.folder(self._path):
            raise self._refusal("That was a folder, which an undo brings back.")
        raise self._refusal("The ledger holds no other good version of this file.")

    def named(self, start: str) -> tuple[Version, Content]:
        """Return the version whose hash begins with `start`."""
        matching = [v for v in self._versions() if start and v.sha256.startswith(start.lower())]
        if len({version.sha256 for version in matching}) > 1:
            raise self._refusal("Several versions match. Give more of the hash.")
        # A database can have one hash with different logs, and then the one it lacks is meant.
        for version in sorted(matching, key=lambda version: _same(version, self._now)):
            content = self.content(version)
            if content and all(map(self.content, version.sides)):
                return version, content
        raise self._refusal(f"The ledger holds no version {shown(start)}.")

    def content(self, version: Version) -> Content | None:
        """Return the bytes of a version, unless they were pruned. Raises `NotKept` if spoilt."""
        contents = self._ledger.contents
        if contents.has(version.sha256):
            return contents.content(version.sha256, self._hold)
        # An append keeps no copy, since what follows starts with the version before it.
        appended_to = (e.old for e in self._events if isinstance(e, Replacing) and e.append)
        if not any(old and old.sha256 == version.sha256 for old in appended_to):
            return None
        longer = dict.fromkeys(v.sha256 for v in self._versions() if v.bytes > version.bytes)
        sources = [partial(contents.open, sha256) for sha256 in longer if contents.has(sha256)]
        if self._now:
            sources.insert(0, partial(open_to_read, os.path.join(self._ledger.root, self._path)))
        for source in sources:
            start = LargeContent(source, version.bytes)
            if start.sha256 == version.sha256:
                return Content(b"".join(start))  # It was held whole to be appended to.
        return None

    def folder(self, path: str) -> Entry | None:
        """Return a folder as the latest sealing that found it did."""
        trees = [event.tree for event in self._events if isinstance(event, Sealed) and event.tree]
        for tree in reversed(trees):
            with suppress(NotKept):
                if entry := self._ledger.snapshot(tree).folder(path):
                    return entry
        return None

    def _refusal(self, cause: str) -> WriteRefused:
        """Name the other versions too, since no log shows the hashes of those in a tree."""
        others = dict.fromkeys(
            f"{version.sha256[:12]} ({plural(version.bytes, 'byte')})"
            for version in self._versions()
            if not _same(version, self._now) and self._ledger.contents.has(version.sha256)
        )
        if others:
            cause += f" These can be named by their hash, the newest first: {listing(others)}."
        return WriteRefused("invalid", self._path, cause)

    def _is_unjudged_ruin(self, version: Version, content: Content, now: Content | None) -> bool:
        """Whether no audit saw this version, but it came of harm to one that is known."""
        if not content.size:
            return any(each.bytes for each in self._versions())
        put_back = any(
            isinstance(event, Replacing) and event.putting_back and event.old == version
            for event in self._events
        )
        return bool(put_back and now and harm(self._path, now, content, may_shrink=False))

    def _versions(self) -> Iterator[Version]:
        """Yield the versions from the newest to the oldest. Some may no longer be held."""
        for event in reversed(self._events):
            yield from (version for version in event.versions() if version.path == self._path)
            yield from self._in_tree(event)

    def _in_tree(self, event: Event) -> Iterator[Version]:
        if not (isinstance(event, Sealed | Audited | Undoing) and event.tree):
            return
        try:
            tree = self._ledger.snapshot(event.tree)
            version = version_in(self._path, tree.entry(self._path))
            names = [self._path + suffix for suffix in SQLITE_LOGS]
            logs = [version_in(name, tree.entry(name)) for name in names]
        except NotKept:
            return
        if version:
            yield replace(version, sides=tuple(log for log in logs if log and log.bytes))


def _same(one: Version, other: Version | None) -> bool:
    def hashes(version: Version) -> list[str]:
        return [version.sha256, *(side.sha256 for side in version.sides)]

    return other is not None and hashes(one) == hashes(other)
