"""What happens to a task's files (`Event`), and how the task stands (`Audit`)."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from .errors import NAME_ROOM, Problem, plural, shown
from .read.version import NOTHING, Size, Version
from .verdict import FAILED, PASSED, UNKNOWN, Outcome

# For the person who set the task. A model must not learn of a way around a gate.
HINTS = {
    "allow_same": " If the same content is a right answer, set allow_same.",
    "allow_shrink": " If the file really is shorter, set allow_shrink.",
    "adopt": " To judge a file that was made another way, set adopt.",
}


class Event(NamedTuple):
    """One thing that happened to a file. A task changes by these alone.

    | `kind`            | What happened                                                           |
    |-------------------|-------------------------------------------------------------------------|
    | found             | The task met `version` there. With a `stamp`, that was when it began.   |
    | start             | A failed task left what was found, and had begun from `version`.        |
    | receipt           | `version` was written or adopted. With a `problem`, it is withheld.     |
    | refusal           | A gate refused a write, while the file had this `stamp`.                |
    | disowned          | The file with this `stamp` and `version` is not the task's work.        |
    | write_interrupted | A model has begun a write, and has not finished it.                     |

    The ledger sends a `start`, `vac run` and the hook send `disowned`, and the tool the last kind.

    Attributes:
        path: The file, with links followed. `asked` is the path that led there.
        how: "write", "append", "edit" or "adopt". For a start, "retry" if it is recent.
        names: The required names that it delivers.
        format: The format that it has passed, if any.
        inherited: After appends, the part at its start that is older than the task.
        condensed: Whether it halved the file, and yet kept all of its content.
        quotable: Whether the model may be shown the file's text.
    """

    kind: str
    path: str
    version: Version = NOTHING
    problem: Problem | None = None
    stamp: tuple[int, ...] = ()
    asked: str = ""
    how: str = ""
    names: Sequence[str] = ()
    format: str | None = None
    inherited: Size = Size()
    condensed: bool = False
    quotable: bool = False


class Entry(NamedTuple):
    """One file under a required name. It is delivered if it has no `problem`."""

    name: str
    path: str
    problem: Problem | None = None
    receipt: Event | None = None


class Command(NamedTuple):
    """How a `must_pass` command ended, and the last of its output."""

    command: str
    status: str = UNKNOWN
    outcome: str = "has not been run yet"
    exit_code: int | None = None
    output: str = ""

    def __str__(self) -> str:
        return f"the command `{shown(self.command, NAME_ROOM)}` {self.outcome}"


class Status(Enum):
    """How an audit came out."""

    PASSED, FAILED, UNKNOWN = PASSED, FAILED, UNKNOWN


class State(Outcome):
    """An audit as JSON data, true only when the task is complete. docs/library.md has the keys."""


class Audit(NamedTuple):
    """All that an audit found.

    Attributes:
        has_task: False if there was no task to judge.
        entries: The required files, in the contract's order. A pattern may have several.
        problems: The first problem of each required name that is not delivered.
        losses: For each file that came to harm, a word for how.
        strays: What has become of other files, outside the contract. They decide nothing.
        interrupted: Writes to other files that the model never finished, by path.
        commands: The results of `must_pass`.
        claims: The `vac.claims.Report` on the sealed claims, if there are any.
        failure: What the caller knows went wrong, such as an agent that crashed.
    """

    has_task: bool = False
    entries: Sequence[Entry] = ()
    problems: Mapping[str, Problem] = {}
    losses: Mapping[str, str] = {}
    strays: Mapping[str, str] = {}
    interrupted: Mapping[str, Problem] = {}
    commands: Sequence[Command] = ()
    claims: Any = None
    failure: str | None = None

    @property
    def complete(self) -> bool:
        """Whether the task is done."""
        return self.has_task and not (self.problems or self.failures())

    def __bool__(self) -> bool:
        return self.complete  # As a tuple it would always be true.

    @property
    def status(self) -> Status:
        """Passed if it is complete, failed if any part failed, and otherwise unknown."""
        parts = [each.status for each in self.commands]
        parts += [] if self.claims is None else [self.claims.as_verdict().state]
        if self.problems or self.losses or self.interrupted or self.failure or FAILED in parts:
            return Status.FAILED
        return Status.PASSED if self.complete else Status.UNKNOWN

    def failures(self) -> list[str]:
        """Return a clause for all that fails the task, the required files aside."""
        found = [self.failure] if self.failure else []
        found += [f"{shown(path, NAME_ROOM)} was {loss}" for path, loss in self.losses.items()]
        for path in self.interrupted:
            found.append(f"a write to {shown(path, NAME_ROOM) or 'some file'} was never finished")
        found += [str(each) for each in self.commands if each.status != PASSED]
        return found + ([] if self.claims is None else self.claims.failures())

    def summary(self) -> str:
        """Say in one line, with none of the files' text, why the task is not complete."""
        found = [
            f"{shown(name, NAME_ROOM)}: {each.cause}{HINTS.get(each.option, '')}".rstrip(". ")
            for name, each in self.problems.items()
        ] + self.failures()
        if len(found) > 3:
            found[3:] = [f"and {plural(len(found) - 3, 'more problem')}"]
        return "; ".join(found) + "."

    def as_state(self, *, hints: Mapping[str, str] = HINTS) -> State:
        """Return the documented dict. For a model, pass no `hints`."""
        problems = self.problems
        delivered = [entry for entry in self.entries if entry.name not in problems]
        state = State(
            complete=self.complete,
            written=list(dict.fromkeys(entry.name for entry in delivered)),
            missing=[name for name in problems if problems[name].reason == "missing"],
            unverified=[name for name in problems if problems[name].reason != "missing"],
            files={
                path if "*" in name else name: {
                    "path": path,
                    "bytes": receipt.version.size,
                    "sha256": receipt.version.sha256,
                    "format": receipt.format,
                }
                for name, path, _, receipt in delivered
                if receipt
            },
            problems={
                name: f"{each.code}{each.cause} {each.advice}".strip() + hints.get(each.option, "")
                for name, each in problems.items()
            },
            strays=list(self.strays),
            losses=dict(self.losses),
        )
        if self.commands:
            state["commands"] = [each._asdict() for each in self.commands]
        if self.claims is not None:
            state["claims"] = self.claims
        if failures := self.failures():
            state["failures"] = failures
        return state
