"""What a workspace asks of its ledger: to begin, record, judge and end a task.

The caller holds the root's lock, and calls `tables.close` before it lets go.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..contract import Contract
from ..disk.folder import Folder
from ..errors import ContractViolation, NoOpenTask, Obstacle
from ..limits import Limits
from ..options import Options
from ..read.version import Version
from ..state import Audit, Event
from . import entries, hold, outcome, pruning, starts, tasks, terms
from .place import tables_of
from .snapshot import Snapshot
from .tables import Tables
from .tasks import TaskRow

# The kinds of event that a task is made of. All others are only there to be read.
EVENTS = "found", "start", "receipt", "refusal", "disowned", "write_interrupted"
HELD = "process", "run", "server"  # The owners whose task is abandoned when they die.


class Ledger:
    """The ledger of `root`, in the folder that `location` stands for, or else in memory.

    Attributes:
        task: The one that this process works on.
        last_event: The number of the latest event that this process knows.
    """

    def __init__(self, root: str, location: object, limits: Limits, key: str = "") -> None:
        if location is None or location is False:
            room = limits.versions_in_memory
            limits = replace(limits, kept_tree_bytes=room, history_bytes=room)
            self.tables = Tables(root, None, limits)
        else:
            self.tables = tables_of(root, location, limits, key)
        self.task: TaskRow | None = None
        self.last_event, self._crc = 0, 0
        self._hold: Folder | None = None

    # Tasks.

    def open_task(self) -> TaskRow | None:
        """Return the root's open task, if it has one."""
        return tasks.latest(self.tables, tasks.OPEN)

    def task_to_join(self, *, required: bool = False) -> TaskRow | None:
        """Return the open task or, failing that, an open prompt that has required files.

        Raises:
            NoOpenTask: If there is neither, and one is `required`.
        """
        prompt = tasks.latest(self.tables, "ended IS NULL AND owner = 'prompt'")
        task = self.open_task() or (prompt if prompt and prompt.contract.names else None)
        if required and not task:
            raise NoOpenTask(f"no task is open in {self.tables.root}")
        return task

    def is_abandoned(self, task: TaskRow) -> bool:
        """Whether the process that was to look after an open task is gone."""
        return task.owner in HELD and not hold.is_held(f"{self.tables.stem}.{task.number}")

    def seal(
        self,
        contract: Contract,
        options: Options,
        noted: Any,
        found: Sequence[Event],
        owner: str,
        conversation: str | None,
    ) -> tuple[str, list[Event]]:
        """Begin a task and work on it. Return its id, and the events that it starts with.

        Raises:
            ContractViolation: If another is open, and must stay.
        """
        if owner != "prompt" and (other := self.open_task()):
            if not self.is_abandoned(other):
                whose = ", and another process is at work on it" * (other.owner in HELD)
                cause = f"a task is still open in {self.tables.root}{whose}"
                raise ContractViolation(f"{cause}. `vac end` closes it, and resume() joins it.")
            self.end(other, None)
        task = self.begin(contract, options, noted, owner, conversation)
        for data in starts.first_events(task, found):
            tasks.add_event(self.tables, task, data)
        if owner in HELD and self.tables.home:
            self._hold = hold.take(f"{self.tables.stem}.{task.number}")
        self.tables.commit()
        self.join(task)
        return task.id, self.news() or []

    def begin(
        self,
        contract: Contract,
        options: Options,
        noted: Any,
        owner: str,
        conversation: str | None = None,
    ) -> TaskRow:
        """Keep what the root holds, and add an open task. The caller commits that."""
        for killed in tasks.select(self.tables, "ended IS NULL AND owner = 'undo'"):
            self.end(killed, None)
        number = 1 + (self.tables.value("SELECT max(number) FROM task") or 0)
        task_id, asked = f"{number:08}-{os.urandom(4).hex()}", terms.contract_data(contract)
        sealed = {"contract": asked, "options": options._asdict(), "noted": noted}
        task = tasks.add(self.tables, task_id, owner, conversation, sealed, time.time())
        snapshot = task.look(is_first=True)
        noted["files"] = snapshot.files
        text = json.dumps(sealed)
        task.update(before=snapshot.store(), terms=text, crc=zlib.crc32(text.encode()))
        kind = "undo" if owner == "undo" else "seal"
        record = {"event": kind, "id": task_id, "owner": owner, "contract": asked}
        tasks.add_event(self.tables, task, record, conversation=conversation)
        return task

    def join(self, task: TaskRow, checks: object = None) -> tuple[Contract, Options]:
        """Work on `task` from now on, and return its terms. `news` then gives all its events."""
        self.task, self.last_event, self._crc = task, 0, zlib.crc32(str(task.terms).encode())
        contract = task.contract
        if checks:
            contract = terms.as_contract(terms.contract_data(contract), checks=checks)
        return contract, task.options

    def compare(self, audit: Audit, *, is_quick: bool) -> Audit:
        """Return `audit` with the losses and strays. A write's quick one has kept its own file."""
        if self.task and (self.task.options.watch or not is_quick):
            audit = outcome.compare(self.task, audit)
            self.tables.commit()
        return audit

    def leave(self, audit: Audit) -> None:
        """End the task that this process works on, unless another has, and work on none."""
        if self.task and self.news() is not None:
            self.end(self.task, audit)
        self.task, self.last_event, self._hold = None, 0, None

    def end(self, task: TaskRow, audit: Audit | None) -> None:
        """End `task`. Without an `audit` it was cut short, and has left what is there now."""
        record, seen = {"event": "end", "complete": False}, task.seen
        delivered = {each["path"]: each["sha256"] for each in task.events("receipt")}
        if audit is None:
            task.update(after=task.look().store())
            changes = task.changes()
            if task.options.watch:
                outcome.find_losses(task, changes)
            unjudged = [
                path for path, _, new in changes if new and delivered.get(path) != new.sha256
            ]
            outcome.mark(task, filter(task.contract.names_for, unjudged), "ruined")
        else:
            state = audit.as_state()
            record |= {key: state[key] for key in ("complete", "missing", "unverified")}
            record["failures"] = audit.failures()[:100]
            outcome.mark(task, delivered if audit.complete else (), "passed")
        if task.owner != "undo":
            tasks.add_event(self.tables, task, record, conversation=task.conversation)
        verdict = None
        if audit is not None:
            verdict, seen = audit.status.value, task.seen
            if audit.claims is not None:
                self.note_claims(audit.claims, self.tables.root)
        task.update(ended=time.time(), seen=seen, verdict=verdict)
        self.tables.commit()
        if task.owner in HELD:
            self._hold = None
            with suppress(OSError):
                os.rmdir(f"{self.tables.stem}.{task.number}")
        self._prune()

    # Events.

    def news(self) -> list[Event] | None:
        """Return the events that other processes have added, or None if the task has ended."""
        tables, task = self.tables, self.task
        if task:
            now = tasks.latest(tables, "number = ? AND id = ?", task.number, task.id)
            if now is None or now.ended:
                self._hold = None
                return None
            if now.terms == task.terms:  # Parsing them takes as long as a small write.
                now.sealed = task.sealed
            self.task = task = now
        elif not self.last_event:  # What was done without a task counts until one has ended.
            self.last_event = self._last("'end'")
        query = "SELECT number, kind, data FROM event WHERE task IS ? AND number > ? ORDER BY 1"
        rows, crc = tables.read(query, task and task.number, self.last_event), self._crc
        for _, kind, data in rows:
            crc = zlib.crc32(f"{kind}{data}".encode(), crc)
        if task and crc != task.crc:
            raise tables.explained(f"task {task.number} does not match its checksum")
        self.last_event, self._crc = rows[-1][0] if rows else self.last_event, crc
        return [
            terms.as_event(tables, json.loads(data)) for _, kind, data in rows if kind in EVENTS
        ]

    def record(self, event: Event) -> None:
        """Store `event` for good, and the file if that has just been written."""
        if event.kind == "receipt":
            self._look_at(event.path, event.version.size, by_task=True)
        self.note(event.kind, terms.event_data(event))
        if event.kind == "receipt":
            self._prune()

    def note(self, kind: str, data: Any, conversation: str | None = None) -> None:
        """Store an event of any kind for good. `data` is JSON data."""
        record = {"event": kind, **data}
        self.last_event = tasks.add_event(self.tables, self.task, record, kind, conversation)
        self._crc = self.task.crc if self.task else 0
        self.tables.commit()

    def note_for_user(self, event: str, fields: Any) -> None:
        """Store a record of the caller's own, which is never taken for one of vac's."""
        if event in tasks.RESERVED:
            raise ContractViolation(f"only vac itself records the event {event!r}")
        self.note("note", {**fields, "event": event})

    def note_claims(self, report: Any, target: Any) -> None:
        """Store what `report` has decided about the files of `target`, for the next brief."""
        from ..claims.ledger import decided

        if claims := decided(report, self.tables.root, target):
            self.note("claims", {"decided": claims})

    def records(self, condition: str = "1", *values: object) -> list[dict[str, Any]]:
        """Return the events that meet an SQL condition, as `Workspace.history` does."""
        return [record for _, record in tasks.events(self.tables, condition, *values)]

    def history(self, earlier: bool) -> list[dict[str, Any]]:
        """Return all records or, unless `earlier`, those since a task last began or ended."""
        first = 0 if earlier else self._last("'seal', 'end'")
        return self.records("number >= ? AND (number > ? OR kind != 'end')", first, first)

    # Files.

    def keep(self, path: str, size: int = 0) -> int:
        """Keep the file at `path` for good, and return the snapshot that has it.

        Raises:
            Obstacle: If a `size` is given, and there is no copy of it.
        """
        task, tables = self.task, self.tables
        is_watched = bool(task and (task.options.watch or task.wants(path)))
        number = self._look_at(path, size, by_task=is_watched)
        tables.commit()
        entry = entries.at(tables, path) if size and tables.home else None
        if entry and entry.unkept and not (task and task.ignores(path)):
            raise Obstacle(0, f"the old file cannot be kept first: {entry.unkept}")
        return number

    def found(self, path: str) -> Event:
        """Return what the task found at `path`, which it does not require, if it has `watch`."""
        task = self.task
        if not (task and task.options.watch):
            return Event("unknown", path)
        entry = entries.at(self.tables, path, task.before)
        counts = entry and not task.comes_and_goes(entries.Change(path, entry, None))
        return Event("found", path, starts.version_of(self.tables, entry if counts else None))

    def older_copy(self, path: str, version: Version) -> str | None:
        """Return the path of an older file that has the bytes of `version`, which is at `path`."""
        return starts.older_copy(self.task, path, version) if self.task else None

    def unkept(self) -> dict[str, str]:
        """Return what the task's first snapshot lacks, and why. A folder's path ends in a slash."""
        before = self.task.before if self.task and self.task.options.watch else 0
        found = entries.without_content(
            self.tables, before, "unkept NOT IN ('', ?)", entries.LEFT_OUT
        )
        return {each.path + "/" * each.is_folder: each.unkept for each in found}

    def _last(self, kinds: str) -> int:
        query = f"SELECT number FROM event WHERE kind IN ({kinds}) ORDER BY number DESC LIMIT 1"
        return int(self.tables.value(query) or 0)

    def _look_at(self, path: str, size: int, *, by_task: bool) -> int:
        task = self.task
        snapshot = Snapshot(self.tables, task.number if task and by_task else None)
        if not (task and task.ignores(path)):
            snapshot.name(path, size if self.tables.home else 0)
        return snapshot.store()

    def _prune(self) -> None:
        with suppress(Obstacle):  # What has been done has not failed because tidying up has.
            pruning.prune(self.tables)
