"""A task as the ledger has it, and what it changed."""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..contract import Contract
from ..disk import globs
from ..disk.paths import locate
from ..errors import ContractViolation, WriteRefused, shown
from ..options import Options
from . import entries
from .entries import Change, Entry
from .snapshot import Snapshot
from .tables import Tables
from .terms import as_contract

# The names that a caller's own note cannot have.
RESERVED = "begin", "seal", "replace", "receipt", "refusal", "restore", "void", "end"
# The condition for a root's open task. A prompt's is in nobody's way, and so is not that.
OPEN = "ended IS NULL AND owner NOT IN ('prompt', 'undo')"
AT_WORK_SECONDS = 600


class TaskRow:
    """A row of the table `task`, which explains the fields."""

    number: int
    id: str
    owner: str
    conversation: str | None
    about: int | None
    terms: str
    crc: int
    began: float
    seen: float
    ended: float | None
    verdict: str | None
    before: int
    after: int | None
    shared: bool

    def __init__(self, tables: Tables, row: Sequence[object]) -> None:
        vars(self).update(zip(TaskRow.__annotations__, row, strict=True))
        self.tables = tables

    @cached_property
    def sealed(self) -> tuple[Contract, Options, Any]:
        """The contract, the options, and what else was noted."""
        try:
            data = json.loads(self.terms)
            return (
                as_contract(data["contract"]),
                Options.of(self.tables.root, **data["options"]),
                data["noted"],
            )
        except (ValueError, TypeError, LookupError) as error:
            raise self.tables.explained(error) from error

    @property
    def contract(self) -> Contract:
        return self.sealed[0]

    @property
    def options(self) -> Options:
        return self.sealed[1]

    @property
    def noted(self) -> Any:
        return self.sealed[2]

    def update(self, **values: object) -> None:
        """Change these fields, here and in the table."""
        vars(self).update(values)
        fields = ", ".join(f"{key} = ?" for key in values)
        self.tables.write(
            f"UPDATE task SET {fields} WHERE number = ?", *values.values(), self.number
        )

    def reloaded(self) -> TaskRow:
        """Return the row as the table has it now, unless that has been forgotten."""
        return latest(self.tables, "id = ? AND number = ?", self.id, self.number) or self

    def events(self, *kinds: str) -> list[Any]:
        """Return the data of its events of these kinds, the oldest first."""
        query = f"SELECT data FROM event WHERE task = ? AND kind IN ({','.join('?' * len(kinds))})"
        return [json.loads(data) for (data,) in self.tables.read(query, self.number, *kinds)]

    def wants(self, path: str) -> bool:
        """Whether `path` is required or protected, and so is kept and judged wherever it is."""
        guarded = self.options.protect + self.contract.sources
        return bool(self.contract.names_for(path)) or globs.matches(path, guarded)

    def ignores(self, path: str) -> bool:
        """Whether `path` is neither kept nor judged."""
        return globs.matches(path, self.options.ignore) and not self.wants(path)

    def look(self, *, is_first: bool = False) -> Snapshot:
        """Return a look at all that the task watches. Without `watch`, that is what it writes."""
        tables, options, required = self.tables, self.options, self._required_paths()
        snapshot = Snapshot(tables, None if is_first else self.number)
        for path in required:
            # A required file is kept whatever its size, unless the task has blown it up.
            was = entries.at(tables, path, self.before)
            room = float("inf") if is_first and tables.home else 2 * was.size if was else 0
            snapshot.name(path, room)
        if options.watch:
            snapshot.walk(options.ignore, self.before)
            more = globs.find(tables.root, options.protect + self.contract.sources)
        else:
            written = [each["path"] for each in self.events("found", "receipt")]
            more = self.noted.get("paths", written)  # An undo watches what it puts back.
        for path in set(more) - required:
            snapshot.name(path)
        return snapshot

    def changes(self, *, unseen: bool = False) -> list[Change]:
        """Return what differs between its first and latest snapshot, as `entries.changes` does."""
        found = entries.changes(self.tables, self.before, self.after or self.before, unseen=unseen)
        return [each for each in found if not self.ignores(each.path)]

    def comes_and_goes(self, change: Change) -> bool:
        """Whether `change` is to a log, a build's output or the like, which is never a loss."""
        if change.before and change.path.rpartition("/")[2] == ".git":
            return False
        entry: Any = change.before or change.after
        snapshot = self.before if change.before else self.after or self.before
        ignored = self._ignored[bool(change.before)]
        is_passing = entries.comes_and_goes(self.tables, entry, snapshot, ignored)
        return is_passing and not self.wants(change.path)

    def maker_of(self, change: Change) -> TaskRow | None:
        """Return the task that first saw what one of its changes has led to."""
        if change.after:
            return maker_of(self.tables, change.after.since)
        query = "SELECT until FROM file WHERE path = ? AND since <= ? ORDER BY since DESC LIMIT 1"
        return maker_of(self.tables, self.tables.value(query, os.fsencode(change.path), self.after))

    def is_by_another(self, change: Change) -> bool:
        """Whether an undo or another conversation made this change while the task was open."""
        maker = self.maker_of(change)
        return bool(maker and maker.number != self.number)

    def is_its_work(self, change: Change) -> bool:
        """Beside another conversation, only what its own file tools alone wrote is its work."""
        if self.shared:
            return change.path in self.tool_writes and change.path not in self.others_tool_writes
        return not self.is_by_another(change)

    @cached_property
    def tool_writes(self) -> dict[str, Any]:
        """The writes of a coding agent's file tools to each path."""
        writes: dict[str, list[Any]] = {}
        for each in self.events("tool_wrote"):
            writes.setdefault(each["path"], []).append(each)
        return writes

    def around_its_tools(self, path: str) -> tuple[Entry | None, Entry | None]:
        """Return a file as its file tools first met it, and as they last left it."""
        writes = self.tool_writes[path]
        snapshots = writes[0]["over"], writes[-1]["snapshot"]
        met, left = (entries.at(self.tables, path, each) for each in snapshots)
        return met, left

    @cached_property
    def others_tool_writes(self) -> set[str]:
        """The paths that another conversation's file tools wrote while it was open."""
        others = "SELECT number FROM task WHERE owner = 'prompt' AND conversation != ? AND seen > ?"
        query = f"SELECT data FROM event WHERE task IN ({others}) AND kind = 'tool_wrote'"
        values = self.conversation, self.began, self.began, self.ended or float("inf")
        rows = self.tables.read(f"{query} AND time BETWEEN ? AND ?", *values)
        return {json.loads(data)["path"] for (data,) in rows}

    def losses(self) -> dict[str, Entry | None]:
        """Return the version of each path that its latest audit found lost."""
        rows = self.tables.read("SELECT path, file FROM loss WHERE task = ?", self.number)
        return {
            os.fsdecode(path): next(iter(entries.select(self.tables, "number = ?", file)), None)
            for path, file in rows
        }

    def _required_paths(self) -> set[str]:
        """Return the paths that the required names spell or match, and where those lead."""
        root, contract = self.tables.root, self.contract
        paths = {contract.path_of(name) for name in contract.names if "*" not in name}
        for pattern in contract.patterns.values():
            paths.update(globs.find(root, pattern, exact=True))
        for path in list(paths):
            with suppress(WriteRefused):
                paths.add(locate(root, "./" + path).real)
        return paths

    @cached_property
    def _ignored(self) -> list[set[str]]:
        """What git ignored at its end and at its beginning, so that it cannot excuse itself."""
        snapshots = self.after or self.before, self.before
        return [set(entries.git_state(self.tables, each)["ignored"]) for each in snapshots]


def select(tables: Tables, condition: str, *values: object, limit: int = -1) -> list[TaskRow]:
    """Return the tasks that meet an SQL condition, the latest first."""
    query = f"SELECT * FROM task WHERE {condition} ORDER BY number DESC LIMIT {limit}"
    return [TaskRow(tables, row) for row in tables.read(query, *values)]


def latest(tables: Tables, condition: str = "1", *values: object) -> TaskRow | None:
    """Return the latest task that meets an SQL condition."""
    return next(iter(select(tables, condition, *values, limit=1)), None)


def prompts_at_work(tables: Tables) -> list[TaskRow]:
    """Return the open prompts that have had an event of late. Nothing ever ends a crashed one."""
    condition = "ended IS NULL AND owner = 'prompt' AND seen > ?"
    return select(tables, condition, time.time() - AT_WORK_SECONDS)


def named(tables: Tables, name: object) -> TaskRow:
    """Return the task with this id or number, or raise `ContractViolation`."""
    number, _, rest = str(name).partition("-")
    task = latest(tables, "number = ?", number) if number.isdecimal() else None
    if task is None or (rest and task.id != name):
        raise ContractViolation(f"there is no task {shown(str(name))}. `vac log --all` lists them.")
    return task


def maker_of(tables: Tables, snapshot: int) -> TaskRow | None:
    """Return the task whose work the changes in a snapshot are taken for."""
    return latest(tables, "number = (SELECT task FROM snapshot WHERE number = ?)", snapshot)


def add(
    tables: Tables, id: str, owner: str, conversation: str | None, sealed: Any, when: float
) -> TaskRow:
    """Add an open task, which has no snapshot yet."""
    text, number = json.dumps(sealed), int(id.partition("-")[0])
    values = number, id, owner, conversation, text, zlib.crc32(text.encode()), when, when
    tables.write(
        "INSERT INTO task VALUES (?, ?, ?, ?, NULL, ?, ?, ?, ?, NULL, NULL, 0, NULL, 0)", *values
    )
    return named(tables, number)


def add_event(
    tables: Tables,
    task: TaskRow | None,
    record: Any,
    kind: str = "",
    conversation: str | None = None,
    when: float = 0,
) -> Any:
    """Add an event, by default of the kind that `record` names and now. Return its number."""
    text, kind, when = json.dumps(record), kind or record["event"], when or time.time()
    if task:
        crc = tables.value("SELECT crc FROM task WHERE number = ?", task.number) or 0
        task.update(crc=zlib.crc32(f"{kind}{text}".encode(), crc), seen=when)
    values = task and task.number, when, kind, conversation, text
    return tables.write("INSERT INTO event VALUES (NULL, ?, ?, ?, ?, ?)", *values)


def events(tables: Tables, condition: str, *values: object) -> list[tuple[str, dict[str, Any]]]:
    """Return the kind and the record of each event that meets an SQL condition."""
    rows = tables.read(
        f"SELECT kind, time, data FROM event WHERE {condition} ORDER BY number", *values
    )
    return [(kind, json.loads(data) | {"time": iso_time(when)}) for kind, when, data in rows]


def iso_time(seconds: float) -> str:
    """Return a time as records have it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
