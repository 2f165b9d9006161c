"""The result of an audit: as types for vac's own layers, and as the documented dict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .errors import NAME_ROOM, plural, shown
from .events import Ended, Written
from .problem import Problem
from .verdict import Outcome

if TYPE_CHECKING:
    from .store.snapshot import Change


class Status(Enum):
    """How an audit, or one part of it, came out."""

    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Loss(Enum):
    """How a file that was there at sealing, or must not appear, has come to harm."""

    DELETED = "deleted"
    GUTTED = "gutted"
    BROKEN = "broken"
    CHANGED = "changed"


class State(Outcome):
    """An audit as JSON data, true only when the task is complete. docs/library.md has the keys."""


@dataclass(frozen=True)
class Entry:
    """One file under a required name. It is delivered if it has no `problem`."""

    name: str
    path: str
    problem: Problem | None = None
    receipt: Written | None = None


@dataclass(frozen=True)
class CommandResult:
    """How a `must_pass` command ended, and the last of its output."""

    command: str
    status: Status = Status.UNKNOWN
    outcome: str = "has not been run yet"
    exit_code: int | None = None
    output: str = ""

    def __str__(self) -> str:
        return f"the command `{shown(self.command, NAME_ROOM)}` {self.outcome}"


@dataclass(frozen=True)
class Audit:
    """All that an audit found.

    Attributes:
        has_task: False if there was no task to judge.
        entries: The required files, in the contract's order. A pattern may have several.
        losses: What has come to harm, by path.
        strays: What has become of other files, outside the contract. They decide nothing.
        interrupted: Writes to other files that the model never finished, by path.
        commands: The results of `must_pass`.
        claims: The report on the sealed claims, if there are any.
        failure: What the caller knows went wrong, such as an agent that crashed.
        changes: With `watch`, every path that differs from what sealing found.
        tree: The id of the snapshot that shows them, if it was kept.
    """

    has_task: bool = False
    entries: Sequence[Entry] = ()
    losses: Mapping[str, Loss] = field(default_factory=dict)
    strays: Mapping[str, str] = field(default_factory=dict)
    interrupted: Mapping[str, Problem] = field(default_factory=dict)
    commands: Sequence[CommandResult] = ()
    claims: Outcome | None = None
    failure: str | None = None
    changes: Sequence[Change] = ()
    tree: str = ""

    @property
    def status(self) -> Status:
        """Failed if any part failed. Otherwise unknown if any part is, or there is no task."""
        parts = [result.status for result in self.commands]
        if self.claims is not None:
            parts.append(Status(self.claims.as_verdict().state))
        if any(self.doubted_claims()):  # One that only reads a value has stated nothing to verify.
            parts.append(Status.UNKNOWN)
        if any(
            [self.problems, self.losses, self.interrupted, self.failure, Status.FAILED in parts]
        ):
            return Status.FAILED
        return Status.UNKNOWN if Status.UNKNOWN in parts or not self.has_task else Status.PASSED

    @property
    def complete(self) -> bool:
        """Whether the task is done."""
        return self.status is Status.PASSED

    @cached_property
    def problems(self) -> dict[str, Problem]:
        """The first problem of each required name that is not delivered."""
        problems: dict[str, Problem] = {}
        for entry in self.entries:
            if entry.problem and entry.name not in problems:
                problems[entry.name] = _about_name(entry, entry.problem)
        return problems

    def doubted_claims(self) -> Iterator[tuple[str, Outcome]]:
        """Yield each claim that does not hold, with what to call it: its id, or number and kind."""
        for number, result in enumerate(
            self.claims["results"] if self.claims is not None else (), 1
        ):
            if not result:
                label = f"{number} ({result['kind']})" if result["id"] is None else result["id"]
                yield f"claim {shown(str(label))}", result

    def failures(self) -> list[str]:
        """Return a sentence for all that fails the task, the required files aside."""
        found = [self.failure] if self.failure else []
        found += [
            f"{shown(path, NAME_ROOM)} was {loss.value}" for path, loss in self.losses.items()
        ]
        for path in self.interrupted:
            found.append(f"a write to {shown(path, NAME_ROOM) or 'some file'} was never finished")
        found += [str(result) for result in self.commands if result.status is not Status.PASSED]
        for label, claim in self.doubted_claims():
            found.append(f"{label} is {claim['verdict'].lower()}")
        if self.claims is not None and not self.claims["results"]:
            found.append("there is no claim to verify")
        return found

    def by_folder(self, paths: Iterable[str]) -> dict[str, list[str]]:
        """Group `paths` under the topmost folder that went with them, or else each by itself."""
        from .disk.tree import by_folder

        return by_folder(paths, {change.path for change in self.changes if change.after is None})

    def summary(self) -> str:
        """Say in one line, with none of the files' text, why the task is not complete."""
        found = [f"{shown(name, NAME_ROOM)}: {each.cause}" for name, each in self.problems.items()]
        for failure in self.failures():
            starts_with_a_path = failure.rpartition(" was ")[0] in self.losses
            found.append(f"{failure if starts_with_a_path else failure[0].upper() + failure[1:]}.")
        rest = [f"And {plural(len(found) - 3, 'more problem')}."] if len(found) > 3 else []
        return " ".join(found[:3] + rest)

    def as_event(self) -> Ended:
        """Return the record with which a ledger ends the task."""
        return Ended(
            self.complete,
            *self._missing_and_unverified(),
            self.failures(),
            losses=len(self.losses),
            tree=self.tree,
            changed=len(self.changes),
        )

    def as_state(self) -> State:
        """Return the documented dict."""
        missing, unverified = self._missing_and_unverified()
        delivered = [entry for entry in self.entries if entry.name not in self.problems]
        state = State(
            complete=self.complete,
            written=list(dict.fromkeys(entry.name for entry in delivered)),
            missing=missing,
            unverified=unverified,
            files=dict(_file(entry, entry.receipt) for entry in delivered if entry.receipt),
            problems={name: _text(problem) for name, problem in self.problems.items()},
            strays=list(self.strays),
            losses={path: loss.value for path, loss in self.losses.items()},
        )
        if self.commands:
            state["commands"] = [_command(result) for result in self.commands]
        if self.claims is not None:
            state["claims"] = self.claims
        if failures := self.failures():
            state["failures"] = failures
        return state

    def _missing_and_unverified(self) -> tuple[list[str], list[str]]:
        # A name's last entry is about what is on disk, or about a pattern as a whole.
        last = {entry.name: entry.problem for entry in self.entries}
        absent = {name for name, problem in last.items() if problem and problem.reason == "missing"}
        missing = [name for name in self.problems if name in absent]
        return missing, [name for name in self.problems if name not in absent]


def _about_name(entry: Entry, problem: Problem) -> Problem:
    """Return `problem`, naming the file if the required name is a pattern and so does not."""
    if "*" not in entry.name or "*" in entry.path:
        return problem
    cause = f"{shown(entry.path, NAME_ROOM)}: {problem.cause}"
    return replace(problem, cause=cause)


def _text(problem: Problem) -> str:
    return f"{problem.code}{problem.cause} {problem.advice}".rstrip()


def _file(entry: Entry, receipt: Written) -> tuple[str, dict[str, Any]]:
    key = entry.path if "*" in entry.name else entry.name
    figures = {"path": receipt.path, "bytes": receipt.bytes, "sha256": receipt.sha256}
    return key, figures | {"format": receipt.format}


def _command(result: CommandResult) -> dict[str, Any]:
    return vars(result) | {"status": result.status.value}
