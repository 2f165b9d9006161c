"""What a file was like earlier in the task: the one baseline that every kind of write meets."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from .content import NOTHING, Content, Size
from .errors import ContractViolation, shown
from .events import Found, Written
from .gates.content import ANEW
from .problem import Problem
from .proposal import Baseline, Mode, Origin, Request, Slot
from .session import Session
from .task import Task


class Past:
    """The past of the file at `slot`, which now holds `on_disk`. Only what is asked for is read."""

    def __init__(self, slot: Slot, on_disk: Content | None, session: Session) -> None:
        self._slot, self._session, self._task = slot, session, session.task
        self.receipt: Written | None = session.trail.receipts.get(slot.real)
        self._last_write = session.recent.get(slot.real)
        if self._last_write and (
            self.receipt is None or self.receipt.sha256 != self._last_write.content.sha256
        ):
            self._last_write = None  # Another process has written since.
        self._watched: Content | None = None  # a file that is not required, as sealing found it
        held = self._last_write.content if self._last_write else self._original_in_memory()
        is_held = held and on_disk and on_disk.whole and held.data == on_disk.data
        self.on_disk = held if is_held else on_disk  # The held one has its figures taken already.

    def baseline(self, request: Request) -> Baseline:
        """Return the baseline for a write that vac, or another tool, is about to make."""
        from_model = request.origin is Origin.MODEL
        # Another tool may shrink a file that is only allowed, and its hook must be quick.
        if request.origin is not Origin.PREVIEW:
            self._watched = self._as_watched()
        return Baseline(
            original=self.original,
            last_good=self.last_good,
            trusted=self.trusted if self._task else None,
            whole=self._last_whole(),
            is_unfinished=self._is_unfinished(),
            sizes=self._sizes(),
            inherited=self._inherited() if request.mode is Mode.APPEND else NOTHING,
            others_lines=self._others_lines() if from_model else (),
        )

    def baseline_for_adoption(self, old: Content | None, mode: Mode) -> Baseline:
        """Return the baseline for the file on disk, taken as a write over `old`."""
        return Baseline(
            original=self.original,
            last_good=self.last_good,
            trusted=old,
            whole=old,
            sizes=self._sizes(),
            inherited=Size(old.size, old.line_ends) if old and mode is Mode.APPEND else NOTHING,
            too_old=self._too_old(),
        )

    @cached_property
    def original(self) -> Content | None:
        """The required file as sealing found it."""
        found = self._found()
        if self._task is None or found is None or found.version is None:
            return None
        if self.receipt is None and self._holds(found.version.sha256):
            return self.on_disk
        return self._session.store.original(found.version)

    @cached_property
    def last_good(self) -> Content | None:
        """The version before that, if sealing found the file as an earlier task had ruined it."""
        version = self._task.seal.last_good.get(self._slot.real) if self._task else None
        return self._session.store.original(version) if version else None

    @property
    def trusted(self) -> Content | None:
        """The file as vac last wrote it or, if that is not at hand, as it last was good."""
        return self._last_written() or self.last_good or self.original or self._watched

    @property
    def is_delivered(self) -> bool:
        """Whether the file on disk is the one that its name's latest receipt stands for."""
        receipt = self._delivery()
        if receipt is None or receipt.withheld:
            return False
        return receipt.path == self._slot.path and self._holds(receipt.sha256)

    def _original_in_memory(self) -> Content | None:
        found, store = self._found(), self._session.store
        if store.durable or found is None or found.version is None:
            return None
        original = store.original(found.version)
        return original if original.whole else None

    def _as_watched(self) -> Content | None:
        if self._task is None or self._slot.name or not self._task.seal.tree:
            return None
        from .losses.watch import as_sealed

        return as_sealed(self._session, self._task, self._slot.real, self.on_disk)

    def _last_written(self) -> Content | None:
        if self._is_as_written():
            return self.on_disk
        if self._last_write:
            return self._last_write.content
        return self._last_written_elsewhere(self.receipt) if self.receipt else None

    def _last_written_elsewhere(self, receipt: Written) -> Content | None:
        """Another process wrote it. The ledger has a copy, or the file may only have grown."""
        if receipt.kept:
            with suppress(OSError, ContractViolation):  # The copy may have been pruned.
                return self._session.store.original(receipt.kept)
        start = Content(self.on_disk.data[: receipt.bytes]) if self.on_disk else None
        return start if start and start.sha256 == receipt.sha256 else None

    def _holds(self, sha256: str) -> bool:
        return self.on_disk is not None and self.on_disk.sha256 == sha256

    def _is_as_written(self) -> bool:
        if self._last_write and self.on_disk and self.on_disk.whole:
            return self.on_disk is self._last_write.content  # Their bytes have been compared.
        return self.receipt is not None and self._holds(self.receipt.sha256)

    def _is_unfinished(self) -> bool:
        return bool(self.receipt and self.receipt.withheld) and self._is_as_written()

    def _found(self) -> Found | None:
        if self._task is None or self._slot.name is None:
            return None
        return self._task.found(self._slot.name, self._slot.path)

    def _delivery(self) -> Written | None:
        if self._task is None or self._slot.name is None:
            return None
        return self._task.delivery(self._slot.name, self._slot.path)

    def _sizes(self) -> list[Size]:
        if self._task is None:
            return []
        found = self._found()
        sizes = [self._task.before.get(self._slot.real)]
        if found and found.path == self._slot.real:
            sizes.append(found.extent)
        if self._watched:
            sizes.append(self._watched.extent)
        if condensed := self._task.condensed.get(self._slot.real):
            sizes = [condensed]
        if self.receipt:
            sizes.append(self.receipt.extent)
        return [size for size in sizes if size]

    def _last_whole(self) -> Content | None:
        """Unfinished steps must not set the standard that the finished file is held to."""
        receipt, on_disk = self.receipt, self.on_disk
        if on_disk is None or not on_disk.size:
            return (self.trusted or on_disk) if self._task else on_disk
        if receipt is None or not self._is_unfinished():
            return on_disk
        if self._last_write:
            return self._last_write.whole
        return (
            Content(on_disk.data[: receipt.whole_bytes]) if receipt.whole_bytes else self.original
        )

    def _inherited(self) -> Size:
        if self.on_disk is None or self._slot.name is None:
            return NOTHING
        receipt = self._delivery()
        if receipt and self._holds(receipt.sha256):
            return receipt.inherited
        return Size(self.on_disk.size, self.on_disk.line_ends)

    def _others_lines(self) -> Sequence[bytes]:
        """Return the lines that someone else added, unless the model has been shown them."""
        on_disk = self.on_disk
        has_a_past = self.receipt or self._slot.name or self._watched
        if on_disk is None or not has_a_past or on_disk.is_binary:
            return ()
        if (warned := self._session.trail.warned.get(self._slot.path)) and self._holds(warned):
            return ()
        earlier = self._last_write.others_lines if self._last_write else ()
        trusted = self._last_written() or self.original or self._watched
        if trusted is on_disk:
            return earlier
        known = set(_lines(trusted)).difference(earlier) if trusted else set()
        return [line for line in _lines(on_disk) if line not in known]

    def _too_old(self) -> Problem | None:
        """Say why a file to adopt cannot be taken for this task's work, its content aside."""
        task, slot, found = self._task, self._slot, self._found()
        assert task and slot.name and self.on_disk
        if found and found.version is None:
            cause = "The file that was here when the task began could not be read to compare with."
            return Problem("stale", cause, ANEW)
        if (slot.real, self.on_disk.sha256) in task.restored:
            return Problem("stale", "The file is an earlier version that was put back.", ANEW)
        if twin := self._older_twin(task, self.on_disk):
            cause = f"The file is the same as {shown(twin)}, which is older than this task."
            return Problem("stale", cause, ANEW)
        if not task.rules.watch and self._is_a_new_link() and not self._is_known_to_be_new(task):
            cause = "The file is a link to another, which may be older than this task."
            return Problem("stale", cause, "Put the file itself at this path.")
        # Sealing looks for a bare name at the top only, so one further down needs other evidence.
        not_looked_for = (
            task.contract.is_bare(slot.name) and slot.name not in task.contract.patterns
        )
        if "/" in slot.path and not_looked_for and not self._is_known_to_be_new(task):
            cause = "A file in a subfolder may be older than this task."
            return Problem("stale", cause, "Make it at the top level.")
        return None

    def _older_twin(self, task: Task, content: Content) -> str | None:
        """Return a file that sealing found with these very bytes."""
        if task.rules.watch:
            from .losses.watch import older_twin

            return older_twin(self._session, task, self._slot.path, content)
        return task.found_by_hash.get(content.sha256)

    def _is_a_new_link(self) -> bool:
        slot, found = self._slot, self._found()
        is_link = os.path.islink(os.path.join(self._session.root, slot.path))
        return is_link and (found is None or found.path != slot.real)

    def _is_known_to_be_new(self, task: Task) -> bool:
        path = self._slot.real
        if task.rules.watch:
            from .losses.watch import was_there

            return not was_there(self._session, task, path)
        top, slash, _ = path.partition("/")
        in_a_new_folder = bool(slash) and top not in task.seal.folders
        return in_a_new_folder or task.has_created(path)


def _lines(content: Content) -> list[bytes]:
    """Return the lines that are not blank, stripped."""
    return [line for line in map(bytes.strip, content.utf8.splitlines()) if line]
