"""What a workspace asks of its ledger: to begin, record, judge and end a task.

The caller holds the root's lock, and calls `tables.close` before it lets go.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..contract import Contract
from ..disk.file import sha256_of, stamp
from ..disk.folder import Folder
from ..disk.globs import matches
from ..errors import ContractViolation, NoOpenTask, Obstacle
from ..limits import Limits
from ..options import Options
from ..read.version import NOTHING, Version
from ..state import Audit, Event
from . import contents, entries, hold, tasks, terms
from .entries import Change
from .snapshot import Snapshot
from .tables import Tables, find_home
from .tasks import TaskRow

# The kinds of event that a task is made of. All others are only there to be read.
EVENTS = "found", "start", "receipt", "refusal", "disowned", "write_interrupted"
RESERVED = "begin", "seal", "replace", "receipt", "refusal", "restore", "void", "end"
HELD = "process", "run", "server"  # The owners whose task is abandoned when they die.
RUINED = "empty", "too_small", "malformed", "check", "overwrite"


class Ledger:
    """The ledger of `root`, in the folder that `location` stands for, or in memory if it is None."""

    def __init__(self, root: str, location: object, limits: Limits) -> None:
        in_memory = location is None or location is False
        if in_memory:
            limits = replace(
                limits,
                kept_tree_bytes=limits.versions_in_memory,
                history_bytes=limits.versions_in_memory,
            )
        self.tables = Tables(root, None if in_memory else find_home(root, location), limits)
        self.task: TaskRow | None = None  # the one that this process works on
        self.last_event, self._crc = 0, 0  # the last event that it knows, and the checksum so far
        self._hold: Folder | None = None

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
        """Begin a task and work on it. Return its id, and the events that it starts with."""
        task = self.begin(contract, options, noted, owner, conversation)
        earlier = tasks.latest(
            self.tables, "conversation = ? AND number < ?", conversation, task.number
        )
        if earlier and earlier.contract == contract:
            self._carry_over(earlier, task)
        else:
            for event in [*found, *self._starts(task, found)]:
                self._add(task, event.kind, terms.event_data(event))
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
        """Keep what the root holds, and add an open task. The caller commits that.

        Raises:
            ContractViolation: If another is open, and must stay.
        """
        tables, began = self.tables, time.time()
        if owner not in ("prompt", "undo") and (other := self.open_task()):
            if not self.is_abandoned(other):
                raise ContractViolation(
                    f"a task is still open in {tables.root}. `vac end` closes it, and Workspace.resume() joins it"
                )
            self.end(other, None)
        for killed in tasks.select(tables, "ended IS NULL AND owner = 'undo'"):
            self.end(killed, None)

        number = 1 + (tables.value("SELECT max(number) FROM task") or 0)
        task_id = f"{number:08}-{os.urandom(4).hex()}"
        sealed = {
            "contract": terms.contract_data(contract),
            "options": options._asdict(),
            "noted": noted,
        }
        tables.write(
            "INSERT INTO task VALUES (?, ?, ?, ?, NULL, ?, 0, ?, 0, NULL, NULL, 0, NULL, 0)",
            *(number, task_id, owner, conversation, json.dumps(sealed), began),
        )
        task = tasks.named(tables, number)
        snapshot = task.look(is_first=True)
        noted["files"] = snapshot.files
        text = json.dumps(sealed)
        task.update(before=snapshot.store(), terms=text, crc=zlib.crc32(text.encode()))
        record = {"id": task_id, "owner": owner, "contract": sealed["contract"]}
        self._add(task, "undo" if owner == "undo" else "seal", record, conversation)
        return task

    def join(self, task: TaskRow, checks: object = None) -> tuple[Contract, Options]:
        """Work on `task` from now on, and return its terms. `news` then gives all its events."""
        self.task, self.last_event, self._crc = task, 0, zlib.crc32(str(task.terms).encode())
        contract = task.contract
        return terms.as_contract(
            terms.contract_data(contract), checks=checks
        ) if checks else contract, task.options

    def leave(self, audit: Audit) -> None:
        """End the task that this process works on, unless another has, and work on none."""
        if self.task and self.news() is not None:
            self.end(self.task, audit)
        self.task, self.last_event, self._hold = None, 0, None

    def news(self) -> list[Event] | None:
        """Return the events that other processes have added, or None if the task has ended."""
        tables, task = self.tables, self.task
        if task:
            task = tasks.latest(tables, "number = ? AND id = ?", task.number, task.id)
            if task is None or task.ended:
                self._hold = None
                return None
            self.task = task
        elif not self.last_event:  # What was done without a task counts until one has ended.
            self.last_event = (
                tables.value("SELECT number FROM event WHERE kind = 'end' ORDER BY 1 DESC LIMIT 1")
                or 0
            )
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
        self.last_event = self._add(self.task, kind, data, conversation)
        self._crc = self.task.crc if self.task else 0
        self.tables.commit()

    def note_for_user(self, event: str, fields: Any) -> None:
        """Store a record of the caller's own, which is never taken for one of vac's."""
        if event in RESERVED:
            raise ContractViolation(f"only vac itself records the event {event!r}")
        self.note("note", {**fields, "event": event})

    def note_claims(self, report: Any, target: Any) -> None:
        """Store what `report` has decided about the files of `target`, for the next agent's brief."""
        from ..claims.ledger import decided

        if claims := decided(report, self.tables.root, target):
            self.note("claims", {"decided": claims})

    def keep(self, path: str, size: int = 0) -> int:
        """Keep the file at `path` for good, and return the snapshot that has it.

        Raises:
            Obstacle: If a `size` is given, and there is no copy of it.
        """
        task = self.task
        number = self._look_at(
            path, size, by_task=bool(task and (task.options.watch or task.wants(path)))
        )
        self.tables.commit()
        if (
            size
            and self.tables.home
            and (entry := entries.at(self.tables, path))
            and entry.unkept
            and not self._ignores(path)
        ):
            raise Obstacle(0, f"the old file cannot be kept first, as {entry.unkept}")
        return number

    def found(self, path: str) -> Event:
        """Return what the task found at `path`, which it does not require, if it has `watch`."""
        if not (self.task and self.task.options.watch):
            return Event("unknown", path)
        entry = entries.at(self.tables, path, self.task.before)
        counts = entry and entry.is_file and not self.task.comes_and_goes(Change(path, entry, None))
        return Event("found", path, self._version(entry) if counts else NOTHING)

    def older_copy(self, path: str, version: Version) -> str | None:
        """Return the path of an older file that has the bytes of `version`, which is at `path`."""
        assert self.task
        tables, task = self.tables, self.task
        by_undo = "SELECT 1 FROM snapshot JOIN task ON task.number = task WHERE snapshot.number = ? AND owner = 'undo'"
        now = entries.at(tables, path)
        if (
            now
            and now.sha256 == version.sha256
            and now.since > task.before
            and tables.value(by_undo, now.since)
        ):
            return "an earlier version that was put back"
        first = tasks.named(tables, task.about).before if task.about else task.before
        own = entries.at(tables, path, first)
        if not task.options.watch or (own and own.sha256 == version.sha256):
            return None  # Whether that is new is a question for what the task found there.
        for twin in entries.select(
            tables, f"sha256 = ? AND {entries.AT}", version.sha256, first, first
        ):
            return twin.path
        # One that was too large to keep has been renamed to `path`, or can still be read.
        unkept = "number IN (SELECT number FROM file WHERE content IS NULL AND size = ?)"
        for twin in entries.select(
            tables, f"{unkept} AND {entries.AT}", version.size, first, first
        ):
            for each in twin.path, path:
                full = f"{tables.root}/{each}"
                if (
                    twin.path != path
                    and stamp(full) == twin.identity
                    and sha256_of(full) == version.sha256
                ):
                    return twin.path
        return None

    def compare(self, audit: Audit, *, is_quick: bool) -> Audit:
        """Keep what the task watches as it is now, and return `audit` with the losses and strays."""
        assert self.task
        tables, task = self.tables, self.task
        if is_quick and not task.options.watch:
            return audit  # The write that asked has kept its file.
        task.update(after=task.look().store())
        ruined = [
            each.path for each in audit.entries if each.problem and each.problem.reason in RUINED
        ]
        if task.options.watch:
            changes = task.changes()
            losses = self.find_losses(task, changes, audit.losses)
            audit = audit._replace(losses=losses, strays=_strays(task, changes))
        for path in *ruined, *audit.losses:
            query = "UPDATE file SET ruined = 1 WHERE path = ? AND until IS NULL AND since > ?"
            tables.write(query, os.fsencode(path), task.before)
        tables.commit()
        return audit

    def find_losses(
        self, task: TaskRow, changes: list[Change] | None = None, known: Any = None
    ) -> dict[str, str]:
        """Return and note what `task` has lost by its latest snapshot, with the `known` losses."""
        tables, changes = self.tables, task.changes() if changes is None else changes
        if known is None:  # Only an audit looks at the protected files, so its word stands.
            rows = tables.read("SELECT path, kind FROM loss WHERE task = ?", task.number)
            known = {
                os.fsdecode(path): kind for path, kind in rows if task.wants(os.fsdecode(path))
            }
        then, now = (entries.git_state(tables, each) for each in (task.before, task.after or 0))
        if then != now or any(each.before for each in changes):
            from .losses import Losses  # It brings the parsers.

            known = Losses(task, changes).find() | known
        self._note_losses(task, known)
        return dict(sorted(known.items()))

    def end(self, task: TaskRow, audit: Audit | None) -> None:
        """End `task`. Without an `audit` it was cut short, and what is there now is what it left."""
        data, seen = {"complete": False}, task.seen
        receipts = {
            each["path"]: each["sha256"] for each in task.events("receipt") if each.get("names")
        }
        if audit is None:
            task.update(after=task.look().store())
            if task.options.watch:
                self.find_losses(task)
            for path, _, left in task.changes():  # Nothing says that these are whole.
                if left and task.contract.names_for(path) and receipts.get(path) != left.sha256:
                    self.tables.write("UPDATE file SET ruined = 1 WHERE number = ?", left.number)
        else:
            state = audit.as_state()
            data = {key: state[key] for key in ("complete", "missing", "unverified")}
            data["failures"] = state.get("failures", [])[:100]
            for path in receipts if audit.complete else ():
                self.tables.write(
                    "UPDATE file SET passed = 1 WHERE path = ? AND until IS NULL", os.fsencode(path)
                )
        if task.owner != "undo":
            self._add(task, "end", data, task.conversation)
        if audit and audit.claims is not None:
            self.note_claims(audit.claims, self.tables.root)
        verdict = audit.status.value if audit else None
        task.update(ended=time.time(), seen=task.seen if audit else seen, verdict=verdict)
        self.tables.commit()
        if task.owner in HELD:
            self._hold = None
            with suppress(OSError):
                os.rmdir(f"{self.tables.stem}.{task.number}")
        self._prune()

    def unkept(self) -> dict[str, str]:
        """Return what the task's first snapshot lacks, and why. A folder's path ends in a slash."""
        before = self.task.before if self.task and self.task.options.watch else 0
        lacking = (
            "number IN (SELECT number FROM file WHERE content IS NULL) AND unkept NOT IN ('', ?)"
        )
        found = entries.select(
            self.tables,
            f"{lacking} AND {entries.AT} ORDER BY path",
            entries.LEFT_OUT,
            before,
            before,
        )
        return {each.path + "/" * each.is_folder: each.unkept for each in found}

    def records(self, condition: str = "1", *values: object) -> list[dict[str, Any]]:
        """Return the events that meet an SQL condition, as `Workspace.history` does."""
        rows = self.tables.read(
            f"SELECT time, data FROM event WHERE {condition} ORDER BY number", *values
        )
        return [json.loads(data) | {"time": iso_time(when)} for when, data in rows]

    def history(self, earlier: bool) -> list[dict[str, Any]]:
        """Return all records or, unless `earlier`, those since a task last began or ended."""
        last = "SELECT number + (kind = 'end') FROM event WHERE kind IN ('seal', 'end') ORDER BY 1 DESC"
        return self.records("number >= ?", 0 if earlier else self.tables.value(last) or 0)

    def _add(
        self, task: TaskRow | None, kind: str, data: Any, conversation: str | None = None
    ) -> Any:
        now, text = time.time(), json.dumps({"event": kind, **data})
        if task:
            crc = self.tables.value("SELECT crc FROM task WHERE number = ?", task.number) or 0
            task.update(crc=zlib.crc32(f"{kind}{text}".encode(), crc), seen=now)
        values = task and task.number, now, kind, conversation, text
        return self.tables.write("INSERT INTO event VALUES (NULL, ?, ?, ?, ?, ?)", *values)

    def _ignores(self, path: str) -> bool:
        return bool(
            self.task and matches(path, self.task.options.ignore) and not self.task.wants(path)
        )

    def _look_at(self, path: str, size: int, *, by_task: bool) -> int:
        snapshot = Snapshot(self.tables, self.task.number if self.task and by_task else None)
        if not self._ignores(path):
            snapshot.name(path, size if self.tables.home else 0)
        return snapshot.store()

    def _carry_over(self, earlier: TaskRow, task: TaskRow) -> None:
        """A conversation's work starts at its first prompt, and what it has delivered stays so."""
        task.update(about=earlier.about or earlier.number)
        events = earlier.events("found", "start", "receipt")
        starts = [each for each in events if each.get("stamp") or each["event"] == "start"]
        receipts = {
            each["path"]: each for each in events if each.get("names") and "reason" not in each
        }
        for data in starts:
            self._add(task, data["event"], data)
        for path, data in receipts.items():
            left, found = (
                entries.at(self.tables, path, each) for each in (earlier.after or 0, task.before)
            )
            if entries.same(left, found):  # Otherwise the person has changed it since.
                self._add(task, "receipt", data | {"how": "adopt", "condensed": False})

    def _starts(self, task: TaskRow, found: Sequence[Event]) -> Iterator[Event]:
        """Yield the start of each required file that a failed task has left as it is now."""
        contract = task.contract
        paths = {contract.path_of(name) for name in contract.names if "*" not in name}
        for path in paths | {event.path for event in found}:
            start, when = tasks.start_of(self.tables, path)
            if when:
                is_retry = task.began - when < self.tables.limits.retry_seconds
                yield Event("start", path, self._version(start), how="retry" * is_retry)

    def _version(self, entry: Any) -> Version:
        is_kept = entry and entry.is_file and entry.chunks
        return contents.Kept(self.tables, entry.sha256, entry.size) if is_kept else NOTHING

    def _note_losses(self, task: TaskRow, losses: Any) -> None:
        """Note the version that each path lost: the last that passed the gates, or else the first."""
        tables = self.tables
        passed = (
            {
                each["path"]: each["sha256"]
                for each in task.events("receipt")
                if "reason" not in each
            }
            if losses
            else {}
        )
        tables.write("DELETE FROM loss WHERE task = ?", task.number)
        for path, kind in losses.items():
            key = os.fsencode(path)
            first = entries.at(tables, path, task.before)
            later = entries.select(
                tables,
                "path = ? AND sha256 = ? AND since > ? AND until IS NOT NULL",
                key,
                passed.get(path),
                task.before,
            )
            lost = later[-1] if later else first
            tables.write(
                "INSERT INTO loss VALUES (?, ?, ?, ?)", task.number, key, kind, lost and lost.number
            )
            contents.spare(tables, [each.sha256 for each in (first, lost) if each])

    def _prune(self) -> None:
        """Whenever a quarter of the limit has been added, make room for the next quarter."""
        tables, limit = self.tables, self.tables.limits.history_bytes
        # What has been done must not be reported as failed because tidying up failed.
        with suppress(Obstacle):
            if contents.bytes_used(tables) <= max(
                limit, (tables.setting("pruned_to") or 0) + limit // 4
            ):
                return
            needed = entries.select(tables, "until IS NULL")
            since = time.time() - tables.limits.lost_seconds  # Nothing ever ends a last prompt.
            for task in tasks.select(
                tables, "ended IS NULL AND (owner != 'prompt' OR seen > ?)", since
            ):
                needed += entries.select(
                    tables, "since <= ? AND until > ?", task.before, task.before
                )
            failed = "SELECT snapshot.number FROM snapshot JOIN task ON task.number = task WHERE verdict IS NOT 'passed'"
            for (path,) in tables.read(f"SELECT DISTINCT path FROM file WHERE until IN ({failed})"):
                needed += filter(None, tasks.start_of(tables, os.fsdecode(path))[:1])
            contents.prune(tables, {each.sha256 for each in needed}, limit * 3 // 4)
            tables.set("pruned_to", contents.bytes_used(tables))
            tables.commit()


def iso_time(seconds: float) -> str:
    """Return a time as records have it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _strays(task: TaskRow, changes: list[Change]) -> dict[str, str]:
    contract = task.contract
    accounted = {
        *map(contract.path_of, contract.names),
        *(each["path"] for each in task.events("receipt")),
    }
    expected = [
        *contract.allow,
        *task.options.ignore,
        *(glob for globs in contract.patterns.values() for glob in globs),
    ]
    files = (each for each in changes if not each.only_folders and each.path not in accounted)
    return {each.path: each.kind for each in files if not matches(each.path, expected)}
