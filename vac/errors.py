"""Three errors, told apart by who must act."""

from __future__ import annotations

from .problem import Problem, Reason

MAX_DETAIL = 599
MAX_SHOWN = 80


class VacError(Exception):
    """The base of the three."""


class WriteRefused(VacError):
    """The model must act. Nothing on disk changed."""

    def __init__(self, reason: Reason, path: str, detail: str) -> None:
        self.reason, self.path, self.detail = reason, path, shown(detail, MAX_DETAIL)
        self.problem = Problem(reason, self.detail)
        super().__init__(reason, path, self.detail)

    @classmethod
    def of(cls, path: str, problem: Problem) -> WriteRefused:
        """The refusal of a write to `path` because of `problem`."""
        refusal = cls(problem.reason, path, problem.detail)
        refusal.problem = problem
        return refusal

    def __str__(self) -> str:
        return f"[{self.reason}] {shown(self.path, MAX_DETAIL)}: {self.detail}"


class WriteNotVerified(VacError):
    """The operator must act: the disk failed, or did not return the bytes. There is no receipt.

    `replaced` is false as long as whatever was at the path before still stands.
    """

    def __init__(self, path: str, detail: str, replaced: bool = False) -> None:
        self.path, self.detail, self.replaced = path, detail, replaced
        super().__init__(path, detail, replaced)

    def __str__(self) -> str:
        outcome = "has been replaced" if self.replaced else "still stands"
        return f"{shown(self.path, MAX_DETAIL)}: {self.detail}. The old file, if any, {outcome}."


class ContractViolation(VacError):
    """The developer must act: the contract is invalid, or was tampered with."""


class NoOpenTask(ContractViolation):
    """`resume` found a sound ledger, but no task to join."""


def shown(text: str, limit: int = MAX_SHOWN) -> str:
    """Somebody else's text, fit for a message: one line, no control characters, `limit` long."""
    if len(text) > 2 * limit:
        text = text[:limit] + text[-limit:]
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 3]}...{text[-tail:]}"


def plural(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"
