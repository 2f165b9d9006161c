"""vac's errors, told apart by who must act."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

from .problem import Problem, Reason

MAX_DETAIL = 599
MAX_SHOWN = 80
# The shares of a detail that one name, and a list of names, may take.
NAME_ROOM, LIST_ROOM = 260, 180


class VacError(Exception):
    """The base of every error that vac raises on purpose."""


class WriteRefused(VacError):
    """A gate refused the write, and nothing on disk changed. The model must act.

    Attributes:
        reason: A short code, such as "delivery", "empty" or "overwrite".
        path: The path that was asked for.
        detail: The cause and what to send instead, in under 600 characters, for the model.
        problem: The same in parts. Its `cause` quotes no file, and so is safe to log.
        sha256: The file on disk, if the refusal is about that and not about what was sent.
    """

    def __init__(self, reason: Reason, path: str, detail: str) -> None:
        self.reason, self.path, self.detail = reason, path, shown(detail, MAX_DETAIL)
        self.problem = Problem(reason, self.detail)
        self.sha256: str | None = None
        super().__init__(reason, path, self.detail)

    @classmethod
    def of(cls, path: str, problem: Problem, sha256: str | None = None) -> WriteRefused:
        """Return the refusal of a write to `path` because of `problem`."""
        refusal = cls(problem.reason, path, problem.detail)
        refusal.problem, refusal.sha256 = problem, sha256
        return refusal

    def __str__(self) -> str:
        return f"[{self.reason}] {shown(self.path, MAX_DETAIL)}: {self.detail}"


class WriteNotVerified(VacError):
    """The disk failed, or did not return the bytes, so there is no receipt. The operator must act.

    Attributes:
        path: The path that was asked for.
        detail: What the system reported.
        replaced: False as long as whatever was at the path before still stands.
    """

    def __init__(self, path: str, detail: str, replaced: bool = False) -> None:
        self.path, self.detail, self.replaced = path, detail, replaced
        super().__init__(path, detail, replaced)

    def __str__(self) -> str:
        if self.path == ".":  # No file was being written.
            return f"{self.detail}."
        outcome = "has been replaced" if self.replaced else "still stands"
        return f"{shown(self.path, MAX_DETAIL)}: {self.detail}. The old file, if any, {outcome}."


class Obstacle(OSError):
    """A cause of `WriteNotVerified` other than a failing disk. Its text says what to do."""


class ContractViolation(VacError):
    """The contract or the ledger is invalid, or was tampered with. The developer must act."""


class NoOpenTask(ContractViolation):
    """`resume` found a sound ledger, but no task to join."""


class NotDelivered(VacError):
    """A `with Workspace(...)` block was left with its task incomplete.

    Attributes:
        state: The last audit, as `Workspace.end_task` returns it.
    """

    def __init__(self, summary: str, state: Mapping[str, Any]) -> None:
        self.state = state
        super().__init__(summary, state)

    def __str__(self) -> str:
        return str(self.args[0])


def shown(text: str, limit: int = MAX_SHOWN) -> str:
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
    for name in list(islice(names, room // len(", x"))):
        text = shown(name.removeprefix("./"), max(room, LIST_ROOM))
        room -= len(text) + len(", ")
        if listed and room < 0:
            break
        listed.append(text)
    rest = len(names) - len(listed)
    return ", ".join(listed) + (f" and {rest} more" if rest > 0 else "")
