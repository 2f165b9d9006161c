"""What was in the workspace at sealing, and judging a file that was made without the gate."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import closing, suppress

from . import gates
from .content import EDGE, HOLD, Content
from .contract import Contract
from .damage.change import Change
from .disk.file import LockedFile, Pieces, Stream
from .disk.folder import Folder
from .disk.paths import Target, locate
from .draft import Draft
from .errors import WriteRefused
from .strays import Tree, survey
from .task import ABSENT, Task
from .text import to_utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .ledger import Ledger
    from .task import Event

# Without a ledger the originals are held in memory. Past this many bytes, only their ends are.
MEMORY = 64 * 2**20

AGAIN = "Make it anew for this task, or stop and report that you could not."


class Originals:
    def __init__(self, root: str, ledger: Ledger | None) -> None:
        self._root, self._ledger = root, ledger
        self.forget()

    def forget(self) -> None:
        self._held: dict[str, Content] = {}
        self._room = MEMORY
        self._tree: Tree = {}

    def note(self, root: Folder, task_id: str, contract: Contract, watch: bool) -> Event:
        """The seal's part on what is there already."""
        self.forget()
        found = {}
        for name in contract.names:
            # Where no regular file can be, there is none to note. The audit will say why.
            with suppress(WriteRefused):
                path = locate(self._root, "./" + contract.path_of(name), must_fit=False).real
                with closing(LockedFile(root, path)) as place:
                    if note := self._note(place, task_id):
                        found[name] = note
        if watch and self._ledger:
            self._ledger.keep_tree(task_id, survey(self._root))
        elif watch:
            self._tree = survey(self._root)
        folders = []
        if any(map(contract.floats, contract.names)):
            with os.scandir(self._root) as entries:
                folders = [entry.name for entry in entries if entry.is_dir()]
        return {"found": found, "folders": folders}

    def _note(self, place: LockedFile, task_id: str) -> Event | None:
        try:
            if not place.open():
                return None
            old = place.read(min(HOLD, max(self._room, 2 * EDGE)))
        except PermissionError:
            return {"path": place.path}
        if self._ledger:
            self._ledger.keep(old, place.pieces(old), task_id)
        else:
            self._held[old.sha256] = old
            self._room -= len(old.data)
        return {**version(place, old), "extent": old.extent}

    def tree(self, task: Task) -> Tree:
        return self._ledger.tree(task.id) if self._ledger else self._tree

    def read(self, task: Task, place: LockedFile, target: Target, name: str) -> Draft:
        """The file on disk, as a write over the one that sealing found."""
        if not place.open():
            raise WriteRefused("empty", target.asked, "There is no file at this path. Write it.")
        try:
            new = place.read(sys.maxsize if name in task.checked else HOLD)
        except PermissionError as error:
            raise WriteRefused("invalid", target.asked, gates.UNREADABLE) from error
        found = task.found.get(name, {})
        if "sha256" not in found or task.has_delivered(name, target.asked, new.sha256):
            return _draft(target, name, None, new, append=False)
        ledger = self._ledger
        old = ledger.original(task.id, found) if ledger else self._held[found["sha256"]]
        return _draft(target, name, old, new, _extends(place, new, old))

    def require_new(self, task: Task, place: LockedFile, draft: Draft) -> None:
        """Refuse what was not made during this task, or has nothing in it."""
        assert draft.name is not None
        target, found = draft.target, task.found.get(draft.name)
        if found and "sha256" not in found:
            fault = "The file that was here when the task began could not be read to compare with"
        elif found and found["sha256"] == draft.new.sha256:
            fault = f"The file has the same {draft.new.size} bytes as when the task began"
        elif (target.real, draft.new.sha256) in task.restored:
            fault = "The file is an earlier version that was put back"
        elif (
            "/" in draft.path
            and task.contract.floats(draft.name)
            and not self._is_new(task, target)
        ):
            detail = "A file in a subfolder may be older than this task. Make it at the top level."
            raise WriteRefused("stale", draft.path, detail)
        else:
            return gates.not_empty(draft.path, _made(place, draft), draft.change.text, draft.append)
        raise WriteRefused("stale", draft.path, f"{fault}. {AGAIN}")

    def _is_new(self, task: Task, target: Target) -> bool:
        """Sealing searched no subfolder, so a file in one needs other evidence."""
        if task.rules.watch:
            return target.real not in self.tree(task)
        top, slash, _ = target.real.partition("/")
        return task.before.get(target.real) == ABSENT or (bool(slash) and top not in task.folders)


def version(place: LockedFile, content: Content) -> Event:
    """What `restore` needs to know of a file."""
    assert place.stat is not None
    mode = stat.S_IMODE(place.stat.st_mode) & 0o777
    return {"path": place.path, "bytes": content.size, "sha256": content.sha256, "mode": mode}


def _draft(target: Target, name: str, old: Content | None, new: Content, append: bool) -> Draft:
    made = _added(new, old) if old and append else new
    draft = Draft(target, name, old, new, text=gates.is_text(made), append=append)
    if old and append:
        draft.inherited = old.size, old.count_breaks()
    # Windows PowerShell redirects text as UTF-16, and it must meet the rules for text.
    if not draft.change.excerpt and (narrow := to_utf8(new.data)) is not new.data:
        draft.change = Change(draft.path, to_utf8(old.data) if old else None, narrow, append=append)
    return draft


def _made(place: LockedFile, draft: Draft) -> Pieces:
    """What this task made: the appended part, or else the whole file."""
    old, new = draft.old, draft.new
    if draft.change.new is not new.data:  # `_draft` converted it, and so holds all of it.
        old, new = Content(draft.change.old or b""), Content(draft.change.new)
    return _added(new, old).pieces() if old and draft.append else place.pieces(new)


def _extends(place: LockedFile, new: Content, old: Content) -> bool:
    if not (0 < old.size < new.size and new.data.startswith(old.data[:EDGE])):
        return False
    return Stream(place.full, old.size).sha256() == old.sha256


def _added(new: Content, old: Content) -> Content:
    """What follows `old` in `new`; of a file too large to hold, the end of that."""
    return Content(new.data[old.size if new.whole else -min(new.size - old.size, EDGE) :])
