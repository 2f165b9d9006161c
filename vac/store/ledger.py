"""What outlives a process: a log for each task, and the versions and trees that the logs name.

The caller holds the root's lock, and has called `news()` since taking it.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from ..content import Content
from ..disk.file import Stream, rename
from ..disk.folder import Folder, make_folder
from ..disk.hold import Hold, is_held
from ..disk.tree import SQLITE_LOGS, Scope
from ..errors import ContractViolation
from ..events import Ended, Event, Sealed, Version
from ..limits import Limits
from . import Store, place
from .contents import BLOCK, PRIVATE_FOLDER, NotKept, StoredContents, store_file
from .log import Log, beginning
from .records import Record, from_record, to_record
from .tally import Tally

if TYPE_CHECKING:
    from .snapshot import Snapshot

CURRENT, PAST = "current.jsonl", "log.jsonl"
GIVES_WAY = "gives_way"  # In the terms of a task that any new one may set aside.
KEY_DIGITS = 24
REMEMBERED = 2  # An audit compares two snapshots, and a write may need two originals.
SQLITE_MAGIC = b"SQLite format 3\0"

T = TypeVar("T")


class Ledger(Store):
    """A store in a folder outside the root, which any number of processes can share.

    Raises:
        ContractViolation: If `location` is not `True` or a folder outside the root.
    """

    durable = True

    def __init__(self, root: str, location: object, limits: Limits = Limits()) -> None:  # noqa: B008
        self.limits = limits
        home = place.find(root, location)
        key = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:KEY_DIGITS]
        self.root, self.path = root, os.path.join(home, key)
        self.log = Log(os.path.join(self.path, CURRENT))
        self._held: Hold | None = None
        self._contents, self._is_up_to_date = StoredContents(self.path), False
        self._originals: dict[str, Content] = {}
        self._snapshots: dict[str, Snapshot] = {}

    def new_task(self) -> str:
        other, _ = self.open_task()
        if other and self.is_in_use(other):
            raise ContractViolation(
                f"a task is still open in {self.root}: Workspace.resume() joins it, or can end it"
            )
        if other and other.found and self.is_abandoned(other):
            from .keeping import note_abandoned

            self.record(note_abandoned(self, other))
        return self._new_folder()

    def begin(self, seal: Sealed) -> None:
        self._begin_log(seal.id, seal)

    def record(self, event: Event) -> None:
        self._ready()
        with place.writing_in(self.path):
            self.log.append(to_record(event))

    def end(self, event: Ended) -> None:
        self.record(event)
        self._put_away()

    def news(self) -> Iterator[Event]:
        return map(from_record, self.log.read())

    def is_open(self, task_id: str) -> bool:
        return self.log.id == task_id

    def let_go(self) -> None:
        if self._held:
            self._held.release()
            self._held = None

    def keep(self, version: Content) -> None:
        self._ready()
        self.keep_original(version)

    def room_for_original(self) -> int:
        return self.limits.file_in_memory

    def keep_original(self, content: Content) -> None:
        self.contents.keep(content.sha256, content.pieces(), content.size)

    def original(self, version: Version) -> Content:
        if version.sha256 not in self._originals:
            content = self.contents.content(version.sha256, self.limits.file_in_memory)
            _remember(self._originals, version.sha256, content)
        return self._originals[version.sha256]

    def keep_sides(self, path: str) -> tuple[Version, ...]:
        sides = []
        for log in (path + suffix for suffix in SQLITE_LOGS):
            full = os.path.join(self.root, log)
            if os.path.isfile(full) and not os.path.islink(full) and self._is_database(path):
                info = os.lstat(full)
                if info.st_size:
                    content = Content(b"".join(Stream(full, info.st_size)))
                    self.keep_original(content)
                    sides.append(Version(log, content.size, content.sha256, info.st_mode & 0o777))
        return tuple(sides)

    def last_good(self, found: Mapping[str, str]) -> dict[str, Version]:
        from .last_good import LastGood

        table = LastGood(self.path)
        versions = {path: table.behind(path, sha256) for path, sha256 in found.items()}
        return {path: good for path, good in versions.items() if good}

    def keep_tree(self, *, scope: Scope | None = None, sealed: Snapshot | None = None) -> Snapshot:
        from .capture import capture

        try:
            tree = capture(
                self.root,
                self.contents,
                self.limits,
                scope=scope,
                latest=self._latest(),
                sealed=sealed,
            )
            _remember(self._snapshots, tree.id, tree)
        except BaseException:
            self.contents.close()
            raise
        if (tally := self._tally()).tree != tree.id:
            replace(tally, tree=tree.id).write(self.path)
        return tree

    def look_at_tree(self, sealed: Snapshot) -> Snapshot:
        from .capture import look

        return look(self.root, self.limits, sealed, self._latest())

    def snapshot(self, tree: str) -> Snapshot:
        from .snapshot import Snapshot

        if tree not in self._snapshots or not self.contents.has(tree):
            _remember(self._snapshots, tree, Snapshot.load(self.contents, tree))
        return self._snapshots[tree]

    def release(self) -> None:
        contents = self._contents
        added, contents.bytes_added = contents.bytes_added, 0
        try:
            if added:
                # What has been done must not be reported as failed because tidying up failed.
                with suppress(OSError, ContractViolation):
                    self._count(added)
        finally:
            contents.close()

    @property
    def contents(self) -> StoredContents:
        """All that is kept. The first use brings a ledger of format 1 up to date."""
        if not self._is_up_to_date:
            self._tally()
        return self._contents

    def open_task(self) -> tuple[Sealed | None, Iterator[Event]]:
        """Return the seal of the open task, if there is one, and what has happened since."""
        self.log = Log(self.log.path)
        events = self.news()
        first = next(events, None)
        return first if isinstance(first, Sealed) else None, events

    def is_abandoned(self, seal: Sealed) -> bool:
        """Whether the workspace that was to look after this task is gone."""
        return not seal.detached and not is_held(self._at(seal.id))

    def set_aside(self, task_id: str) -> None:
        """Free the root of the task `task_id`, without ending it. An `Aside` can carry it on."""
        with Folder(self.root) as root:
            root.lock()
            self.open_task()
            if self.is_open(task_id):
                self._put_away()
                self.release()

    def records(self, *, earlier: bool) -> list[Record]:
        """Return the current log's records; with `earlier`, after those of all past logs."""
        past = [self._records_of(log_id) for log_id in self.past_ids()] if earlier else []
        return [*chain.from_iterable(past), *Log(self.log.path).read()]

    def events(self, *, earlier: bool) -> list[Event]:
        """Return the same as events."""
        return list(map(from_record, self.records(earlier=earlier)))

    def past_ids(self) -> list[str]:
        """Return the ids of the logs that have been put away, the oldest first."""
        return [log_id for log_id in self._ids() if log_id != self.log.id]

    def events_of(self, log_id: str) -> list[Event]:
        """Return the events of one of those logs."""
        return list(map(from_record, self._records_of(log_id)))

    def size_of_log(self, log_id: str) -> int:
        """Return the bytes of one of those logs."""
        with suppress(FileNotFoundError):
            return os.stat(self._at(log_id, PAST)).st_size
        return 0

    def delete_log(self, log_id: str) -> None:
        """Delete one of those logs, and its folder."""
        for name in os.listdir(self._at(log_id)):
            os.unlink(self._at(log_id, name))
        os.rmdir(self._at(log_id))

    def is_in_use(self, seal: Sealed) -> bool:
        """Whether this open task keeps another from beginning."""
        return not (seal.contract.terms.get(GIVES_WAY) or self.is_abandoned(seal))

    def _records_of(self, log_id: str) -> list[Record]:
        # One spoilt log of the past should not lock away the versions in all the others.
        with suppress(ContractViolation):
            return list(Log(self._at(log_id, PAST)).read())
        return []

    def _tally(self) -> Tally:
        tally = Tally.read(self.path)
        if tally is None:
            tally = Tally()
            if ids := self._ids():
                from .format1 import gather_versions

                gather_versions(self.path, ids)
                # Nobody knows how much there is, so the next addition prunes.
                tally = Tally(int(ids[-1].partition("-")[0]), added=self.limits.history_bytes)
                with suppress(OSError):
                    tally.write(self.path)
        self._is_up_to_date = True
        return tally

    def _count(self, added: int) -> None:
        """Prune whenever a quarter of the limit has been added, with room to spare for the next."""
        tally, limit = self._tally(), self.limits.history_bytes
        is_due = tally.added + added > limit // 4
        replace(tally, added=tally.added + added).write(self.path, durably=is_due)
        if is_due:
            from .prune import prune

            prune(self, limit * 5 // 8, tally.tree)
            replace(tally, added=0).write(self.path)

    def _latest(self) -> Snapshot | None:
        with suppress(NotKept):
            if tree := self._tally().tree:
                return self.snapshot(tree)
        return None

    def _is_database(self, path: str) -> bool:
        with suppress(FileNotFoundError, PermissionError):
            start = Stream(os.path.join(self.root, path), len(SQLITE_MAGIC))
            return b"".join(start) == SQLITE_MAGIC
        return False

    def _new_folder(self) -> str:
        """Make the folder of the next log, and return its id. Ids sort by age."""
        tally = self._tally()
        log_id = f"{tally.logs + 1:08}-{os.urandom(4).hex()}"
        home = os.path.dirname(self.path)
        with place.writing_in(home):
            make_folder(home, PRIVATE_FOLDER)
            if not os.listdir(home):  # A folder that has other uses keeps its mode.
                with suppress(PermissionError):
                    os.chmod(home, PRIVATE_FOLDER)
            make_folder(self.path, PRIVATE_FOLDER)
            replace(tally, logs=tally.logs + 1).write(self.path, durably=True)
            make_folder(self._at(log_id), PRIVATE_FOLDER)
        return log_id

    def _begin_log(self, log_id: str, seal: Sealed | None = None) -> None:
        self._put_away()
        try:
            if seal and not seal.detached:
                self._held = Hold(self._at(log_id))
            start = beginning(log_id, self.root, to_record(seal) if seal else None)
            store_file(self.path, CURRENT, [start], len(start))
            self.log.read()
        except BaseException:
            self.let_go()
            raise

    def _put_away(self) -> None:
        """End the current log. A rename does it, so that no cut can bring a task back."""
        if (log_id := self.log.id) is not None:
            make_folder(self._at(log_id), PRIVATE_FOLDER)
            rename(self.log.path, self._at(log_id, PAST))
            self.log.read()
            for path in self._at(log_id), self.path:
                with Folder(path) as folder:
                    folder.sync()
            self._count_log(log_id)
        self.let_go()

    def _count_log(self, log_id: str) -> None:
        self._contents.bytes_added += self.size_of_log(log_id) + 2 * BLOCK

    def _ready(self) -> str:
        """Return the id of the current log. Between tasks, that is one without a seal."""
        if self.log.id is None:
            self._begin_log(self._new_folder())
        assert self.log.id is not None
        return self.log.id

    def _ids(self) -> list[str]:
        try:
            names = os.listdir(self.path)
        except FileNotFoundError:
            return []
        return sorted(name for name in names if re.fullmatch("[0-9]+-[0-9a-f]+", name))

    def _at(self, *names: str) -> str:
        return os.path.join(self.path, *names)


def _remember(held: dict[str, T], key: str, value: T) -> None:
    held[key] = value
    if len(held) > REMEMBERED:
        del held[next(iter(held))]
