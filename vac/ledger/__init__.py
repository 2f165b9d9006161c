"""What outlives a process: a log and a folder of replaced versions for each task.

The caller holds the root's lock, and has called `log.read()` since taking it.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from ..content import HOLD, Content
from ..disk.file import LockedFile, Pieces, Stream, rename
from ..disk.folder import Folder, make_folder
from ..disk.paths import inside
from ..errors import ContractViolation
from .log import Log, beginning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..strays import Tree
    from ..task import Event

PAST_TASKS_BYTES = 2**30
CURRENT, PAST, TREE = "current.jsonl", "log.jsonl", "tree.json"
KEY_DIGITS = 24
PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600


class Ledger:
    def __init__(self, root: str, location: object) -> None:
        if location is True:
            location = _state_directory()
        if not (location and isinstance(location, str | os.PathLike)) or "\0" in str(location):
            raise ContractViolation(f"ledger must be True or a path, not {location!r}")
        home = os.path.realpath(os.path.expanduser(location))
        if inside(root, home) is not None or os.path.isfile(home):
            raise ContractViolation(f"the ledger must be a folder outside the root, not {home}")
        key = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:KEY_DIGITS]
        self.root, self.path = root, os.path.join(home, key)
        self.log = Log(os.path.join(self.path, CURRENT))
        self._held: Folder | None = None

    def open_task(self) -> tuple[Event | None, Iterator[Event]]:
        """The seal of the open task, if there is one, and what has happened since."""
        self.log = Log(self.log.path)
        events = self.log.read()
        first = next(events, None)
        return first if first and first["event"] == "seal" else None, events

    def new_folder(self) -> str:
        """Make the folder of the next log, and return its id. Ids sort by age."""
        number = max((int(name.partition("-")[0]) for name in self._ids()), default=0) + 1
        log_id = f"{number:08}-{os.urandom(4).hex()}"
        home = os.path.dirname(self.path)
        make_folder(home, PRIVATE_FOLDER)
        if not os.listdir(home):  # A folder that has other uses keeps its mode.
            with suppress(PermissionError):
                os.chmod(home, PRIVATE_FOLDER)
        make_folder(self._at(log_id), PRIVATE_FOLDER)
        return log_id

    def begin(self, log_id: str, seal: Event | None = None) -> None:
        self.put_away()
        try:
            if seal and not seal["detached"]:
                # For as long as this process lives, the lock says that the task is looked after.
                self._held = Folder(self._at(log_id))
                self._held.lock()
            start = Content(beginning(log_id, self.root, seal))
            self._store("", CURRENT, start.pieces(), start.size)
            self.log.read()
        except BaseException:
            self.let_go()
            raise
        self._prune()

    def is_abandoned(self, seal: Event) -> bool:
        if seal["detached"]:
            return False
        with suppress(FileNotFoundError), Folder(self._at(seal["id"])) as folder:
            return folder.try_lock()
        return True

    def record(self, event: Event) -> None:
        self._ready()
        self.log.append(event)

    def put_away(self) -> None:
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

    def let_go(self) -> None:
        if self._held:
            self._held.close()
            self._held = None

    def history(self, earlier: bool) -> list[Event]:
        events: list[Event] = []
        for log_id in self._ids() if earlier else ():
            # One spoilt log of the past should not lock away the versions in all the others.
            with suppress(ContractViolation):
                events += Log(self._at(log_id, PAST)).read()
        return [*events, *Log(self.log.path).read()]

    def keep(self, version: Content, pieces: Pieces, log_id: str | None = None) -> None:
        self._store(log_id or self._ready(), version.sha256, pieces, version.size)

    def copies(self) -> dict[str, str]:
        """The path of each kept version, by its hash."""
        folders = map(self._at, self._ids())
        return {name: os.path.join(at, name) for at in folders for name in os.listdir(at)}

    def original(self, log_id: str, found: Event) -> Content:
        copy = Stream(self._at(log_id, found["sha256"]), found["bytes"])
        content = Content(b"".join(copy)) if copy.size <= HOLD else Content.scan(copy)
        if content.sha256 != found["sha256"]:
            raise self.log.damaged(f"its copy of {found['path']!r} has changed")
        return content

    def keep_tree(self, log_id: str, tree: Tree) -> None:
        text = Content(json.dumps(tree).encode())
        self._store(log_id, TREE, text.pieces(), text.size)

    def tree(self, log_id: str) -> Tree:
        path = self._at(log_id, TREE)
        try:
            with open(path, "rb") as file:
                return dict(json.load(file))
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise self.log.damaged(f"its {TREE} is missing or spoilt") from error

    def _ready(self) -> str:
        """Between tasks, versions and events go to a log without a seal."""
        if self.log.id is None:
            self.begin(self.new_folder())
        assert self.log.id is not None
        return self.log.id

    def _store(self, log_id: str, name: str, pieces: Pieces, size: int) -> None:
        path = self._at(log_id) if log_id else self.path
        with Folder(path) as folder, closing(LockedFile(folder, name)) as place:
            place.open()
            place.replace(pieces, size, PRIVATE_FILE)

    def _prune(self) -> None:
        """Drop the oldest tasks, but never the last that kept a version, whatever its size."""
        total, spared = 0, False
        with suppress(OSError):
            for log_id in reversed(self._ids()[:-1]):
                with os.scandir(self._at(log_id)) as entries:
                    sizes = {entry.name: entry.stat().st_size for entry in entries}
                total += sum(sizes.values())
                if spared and total > PAST_TASKS_BYTES:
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


def _state_directory() -> str:
    if base := os.environ.get("XDG_STATE_HOME"):
        return os.path.join(base, "vac")
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~"), "vac")
    mac = sys.platform == "darwin"
    return os.path.expanduser("~/Library/Application Support/vac" if mac else "~/.local/state/vac")
