"""What outlives a process: a log and a folder of replaced versions for each task.

The caller holds the root's lock, and has called `news()` since taking it.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

from ..content import Content, LargeContent
from ..disk.file import LockedFile, open_to_read, rename
from ..disk.folder import Folder, make_folder
from ..disk.hold import Hold, is_held
from ..disk.survey import Tree
from ..errors import ContractViolation
from ..events import Ended, Event, Sealed, Version
from ..limits import Limits
from . import Store, place
from .log import Log, beginning
from .records import Record, from_record, to_record

CURRENT, PAST, TREE = "current.jsonl", "log.jsonl", "tree.json"
KEY_DIGITS = 24
PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600


class Ledger(Store):
    """A store in a folder outside the root, which any number of processes can share.

    Raises:
        ContractViolation: If `location` is not `True` or a folder outside the root.
    """

    durable = True

    def __init__(self, root: str, location: object, limits: Limits = Limits()) -> None:  # noqa: B008
        self._limits = limits
        home = place.find(root, location)
        key = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:KEY_DIGITS]
        self.root, self.path = root, os.path.join(home, key)
        self.log = Log(os.path.join(self.path, CURRENT))
        self._held: Hold | None = None
        self._original: Content | None = None  # the last one that was read

    def new_task(self) -> str:
        other, _ = self.open_task()
        if other and not self.is_abandoned(other):
            raise ContractViolation(
                f"a task is still open in {self.root}: Workspace.resume() joins it, or can end it"
            )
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
        self._store(self._ready(), version.sha256, version)

    def room_for_original(self) -> int:
        return self._limits.file_in_memory

    def keep_original(self, task_id: str, content: Content) -> None:
        self._store(task_id, content.sha256, content)

    def original(self, task_id: str, version: Version) -> Content:
        if self._original and self._original.sha256 == version.sha256:
            return self._original
        source = partial(open_to_read, self._at(task_id, version.sha256))
        if version.bytes > self._limits.file_in_memory:
            content: Content = LargeContent(source, version.bytes)
        else:
            with source() as file:
                content = Content(file.read(version.bytes))
        if content.sha256 != version.sha256:
            raise self.log.damaged(f"its copy of {version.path!r} has changed")
        self._original = content
        return content

    def keep_tree(self, task_id: str, tree: Tree) -> None:
        self._store(task_id, TREE, Content(json.dumps(tree).encode()))

    def tree(self, task_id: str) -> Tree:
        try:
            with open(self._at(task_id, TREE), "rb") as file:
                return dict(json.load(file))
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise self.log.damaged(f"its {TREE} is missing or spoilt") from error

    def open_task(self) -> tuple[Sealed | None, Iterator[Event]]:
        """Return the seal of the open task, if there is one, and what has happened since."""
        self.log = Log(self.log.path)
        events = self.news()
        first = next(events, None)
        return first if isinstance(first, Sealed) else None, events

    def is_abandoned(self, seal: Sealed) -> bool:
        """Whether the workspace that was to look after this task is gone."""
        return not seal.detached and not is_held(self._at(seal.id))

    def records(self, *, earlier: bool) -> list[Record]:
        """Return the current log's records; with `earlier`, after those of all past logs."""
        records: list[Record] = []
        for log_id in self._ids() if earlier else ():
            # One spoilt log of the past should not lock away the versions in all the others.
            with suppress(ContractViolation):
                records += Log(self._at(log_id, PAST)).read()
        return [*records, *Log(self.log.path).read()]

    def events(self, *, earlier: bool) -> list[Event]:
        """Return the same as events."""
        return list(map(from_record, self.records(earlier=earlier)))

    def copies(self) -> dict[str, str]:
        """Return the path of each kept version, by its hash."""
        folders = map(self._at, self._ids())
        return {name: os.path.join(at, name) for at in folders for name in os.listdir(at)}

    def _new_folder(self) -> str:
        """Make the folder of the next log, and return its id. Ids sort by age."""
        number = max((int(name.partition("-")[0]) for name in self._ids()), default=0) + 1
        log_id = f"{number:08}-{os.urandom(4).hex()}"
        home = os.path.dirname(self.path)
        with place.writing_in(home):
            make_folder(home, PRIVATE_FOLDER)
            if not os.listdir(home):  # A folder that has other uses keeps its mode.
                with suppress(PermissionError):
                    os.chmod(home, PRIVATE_FOLDER)
            make_folder(self._at(log_id), PRIVATE_FOLDER)
        return log_id

    def _begin_log(self, log_id: str, seal: Sealed | None = None) -> None:
        self._put_away()
        try:
            if seal and not seal.detached:
                self._held = Hold(self._at(log_id))
            start = beginning(log_id, self.root, to_record(seal) if seal else None)
            self._store("", CURRENT, Content(start))
            self.log.read()
        except BaseException:
            self.let_go()
            raise
        self._prune()

    def _put_away(self) -> None:
        """End the current log. A rename does it, so that no cut can bring a task back."""
        if (log_id := self.log.id) is not None:
            make_folder(self._at(log_id), PRIVATE_FOLDER)
            rename(self.log.path, self._at(log_id, PAST))
            self.log.read()
            for path in self._at(log_id), self.path:
                with Folder(path) as folder:
                    folder.sync()
            with suppress(OSError):
                os.unlink(self._at(log_id, TREE))
        self.let_go()

    def _ready(self) -> str:
        """Return the id of the current log. Between tasks, that is one without a seal."""
        if self.log.id is None:
            self._begin_log(self._new_folder())
        assert self.log.id is not None
        return self.log.id

    def _store(self, log_id: str, name: str, content: Content) -> None:
        path = self._at(log_id) if log_id else self.path
        with (
            place.writing_in(self.path),
            Folder(path) as folder,
            closing(LockedFile(folder, name)) as file,
        ):
            file.open()
            file.replace(content.pieces(), content.size, PRIVATE_FILE)

    def _prune(self) -> None:
        """Drop the oldest tasks, but never the last that kept a version, whatever its size."""
        total, spared = 0, False
        with suppress(OSError):
            for log_id in reversed(self._ids()[:-1]):
                with os.scandir(self._at(log_id)) as entries:
                    sizes = {entry.name: entry.stat().st_size for entry in entries}
                total += sum(sizes.values())
                if spared and total > self._limits.past_tasks_bytes:
                    for name in sizes:
                        os.unlink(self._at(log_id, name))
                    os.rmdir(self._at(log_id))
                spared = spared or bool(sizes.keys() - {PAST, TREE})

    def _ids(self) -> list[str]:
        try:
            names = os.listdir(self.path)
        except FileNotFoundError:
            return []
        return sorted(name for name in names if re.fullmatch("[0-9]+-[0-9a-f]+", name))

    def _at(self, *names: str) -> str:
        return os.path.join(self.path, *names)
