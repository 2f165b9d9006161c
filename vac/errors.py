"""What can be wrong: with a file (`Problem`), and with a call (the errors, by who must act)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, Literal

MAX_DETAIL = 599
# How much of a message one name, and a list of names, may take.
NAME_ROOM, LIST_ROOM = 260, 180

# The gates' reasons, which docs/library.md explains, and then the audit's own.
Reason = Literal[
    "escape", "invalid", "delivery", "empty", "too_large", "too_small", "malformed", "check",
    "stale", "overwrite", "missing", "unverified",
]  # fmt: skip


@dataclass(frozen=True)
class Problem:
    """Why a file does not count as delivered, in parts, so that each reader gets only their own.

    Attributes:
        reason: A code for programs.
        cause: What is wrong and where. It holds none of the file's text, so it is safe to log.
        advice: What the model should do next.
        quote: The passage at fault. Only the model is shown it.
        evidence: What a check said, or a cited source holds. Only the model is shown this, too.
        option: The option that would admit the file. The model is never shown it.
    """

    reason: Reason
    cause: str
    advice: str = ""
    quote: str = ""
    _: KW_ONLY
    evidence: str = ""
    option: str = ""

    @property
    def code(self) -> str:
        """What stands before it in a list of problems: a gate's reason, in brackets."""
        return "" if self.reason in ("missing", "unverified") else f"[{self.reason}] "

    @property
    def detail(self) -> str:
        """All that the model is told."""
        quoted = self.quote and f'There it reads: "{self.quote}".'
        return " ".join(filter(None, [self.cause, quoted, self.evidence, self.advice]))


class VacError(Exception):
    """The base of every error that vac raises on purpose."""


class WriteRefused(VacError):
    """A gate refused the write, and nothing on disk changed. The model must act.

    Attributes:
        reason: A short code, such as "delivery", "empty" or "overwrite".
        path: The path that was asked for.
        detail: The cause and what to send instead, in under 600 characters, for the model.
        problem: The same in parts.
    """

    def __init__(self, reason: Reason, path: str, detail: str) -> None:
        self.reason, self.path, self.detail = reason, path, shown(detail, MAX_DETAIL)
        self.problem = Problem(reason, self.detail)
        self.args = reason, path, self.detail

    @classmethod
    def of(cls, path: str, problem: Problem) -> WriteRefused:
        """Return the refusal of a write to `path` because of `problem`."""
        refusal = cls(problem.reason, path, problem.detail)
        refusal.problem = problem
        return refusal

    def __str__(self) -> str:
        return f"[{self.reason}] {shown(self.path, MAX_DETAIL)}: {self.detail}"


@dataclass(eq=False)
class WriteNotVerified(VacError):
    """The disk failed, or did not return the bytes, so there is no receipt. The operator must act.

    Attributes:
        path: The path that was asked for, or "." if no file was being written.
        detail: What the system reported.
        replaced: False as long as whatever was at the path before still stands.
    """

    path: str
    detail: str
    replaced: bool = False

    @classmethod
    def of(cls, path: object, error: OSError, replaced: bool = False) -> WriteNotVerified:
        """Return what tells the caller of `error`. A model is not shown the machine's paths."""
        detail = error.strerror or type(error).__name__
        if path == "." and error.filename:
            detail = f"{error.filename}: {detail}"
        return cls(str(path), detail, replaced)

    def __str__(self) -> str:
        if self.path == ".":
            return f"{self.detail}."
        outcome = "has been replaced" if self.replaced else "still stands"
        return f"{shown(self.path, MAX_DETAIL)}: {self.detail}. The old file, if any, {outcome}."


class Obstacle(OSError):
    """A cause of `WriteNotVerified` other than a failing disk. Its text says what to do."""


class ContractViolation(VacError):
    """The contract or the ledger is invalid, or was tampered with. The developer must act."""


class NoOpenTask(ContractViolation):
    """`resume` found no task to join."""


@dataclass(eq=False)
class NotDelivered(VacError):
    """A `with Workspace(...)` block was left with its task incomplete.

    Attributes:
        summary: Why, in one line.
        state: The last audit, as `Workspace.end_task` returns it.
    """

    summary: str
    state: Mapping[str, Any]

    def __str__(self) -> str:
        return self.summary


def shown(text: str, limit: int = 80) -> str:
    """Make somebody else's text fit for a message: one printable line of `limit` at most."""
    if len(text) > 2 * limit:
        text = text[:limit] + text[-limit:]
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 3]}...{text[-tail:]}"


def plural(number: int, unit: str) -> str:
    """Return "1 line", "2 lines" and so on."""
    return f"{number} {unit}{'' if number == 1 else 's'}"


def listing(names: Collection[str], room: int = LIST_ROOM) -> str:
    """List as many of `names` as fit in `room` characters, and count the rest."""
    listed: list[str] = []
    # Copied in one call, since another thread may be changing `names`.
    for name in list(islice(names, room)):
        text = shown(name.removeprefix("./"), max(room, LIST_ROOM))
        room -= len(text) + 2
        if listed and room < 0:
            break
        listed.append(text)
    rest = len(names) - len(listed)
    return ", ".join(listed) + (f" and {rest} more" if rest > 0 else "")
