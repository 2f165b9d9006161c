"""Passed, failed or unknown. Only evidence of success passes."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .receipt import Receipt

PASSED, FAILED, UNKNOWN = "passed", "failed", "unknown"
FLAGS = ("ok", "success", "complete")


@dataclass(frozen=True)
class Verdict:
    """An answer that is true only when it is a pass.

    Attributes:
        state: "passed", "failed" or "unknown". Anything else raises `ValueError`.
        reason: Why, in a few words.
    """

    state: str
    reason: str = ""

    def __post_init__(self) -> None:
        if self.state not in (PASSED, FAILED, UNKNOWN):
            raise ValueError(f"a verdict is passed, failed or unknown, not {self.state!r}")

    def __bool__(self) -> bool:
        return self.state == PASSED


class Outcome(dict[str, Any]):
    """JSON data that is true only when it reports a pass, so that `if outcome:` means that."""

    def as_verdict(self) -> Verdict:
        """Say whether this reports a pass, a failure, or neither."""
        return _judge_mapping(self)

    def __bool__(self) -> bool:
        # json.dump asks `if not mapping` to learn whether a dict is empty, and has no hook to
        # tell it otherwise. Without this it would write {} for every failure.
        asked_by_json = sys._getframe(1).f_globals.get("__name__") == "json.encoder"
        return asked_by_json or bool(self.as_verdict())

    def __repr__(self) -> str:
        # pprint asks the same question, but only of a dict that has no repr of its own.
        return super().__repr__()

    def copy(self) -> "Outcome":
        """Return a shallow copy, which is true or false as this is."""
        return type(self)(self)

    def __or__(self, other: Any) -> "Outcome":  # type: ignore[override]
        return type(self)({**self, **other})


def judge_3state(outcome: object) -> Verdict:
    """Judge what a check or a tool returned. Being truthy is not enough to pass.

    Args:
        outcome: Anything. A `Verdict` is returned as it is.

    Returns:
        Passed for `True`, a `Receipt` that is not withheld, or a mapping whose `ok`, `success` and
        `complete` are `True` where present. Failed for `False`, an exception, or a mapping in which
        one of those is `False`. Unknown for everything else. Nothing is raised.
    """
    if isinstance(outcome, Verdict):
        return outcome
    if isinstance(outcome, Receipt) and outcome.verified is True:
        if outcome.withheld:
            return Verdict(UNKNOWN, f"{outcome.path} is written, but does not count yet")
        return Verdict(PASSED, f"{outcome.path} has a receipt")
    if isinstance(outcome, bool):
        return Verdict(PASSED if outcome else FAILED, f"the result is {outcome}")
    if isinstance(outcome, BaseException):
        return Verdict(FAILED, f"{type(outcome).__name__}: {outcome}")
    if isinstance(outcome, Mapping):
        return _judge_mapping(outcome)
    return Verdict(UNKNOWN, f"a result of type {type(outcome).__name__} says neither yes nor no")


def _judge_mapping(outcome: Mapping[Any, object]) -> Verdict:
    flags = {key: outcome[key] for key in FLAGS if key in outcome}
    error = outcome.get("error")
    note = "" if error in (None, False, "") else f", with the error: {error}"
    for key, value in flags.items():
        if value is False:
            return Verdict(FAILED, f"{key} is False{note}")
    if not flags or any(value is not True for value in flags.values()):
        return Verdict(UNKNOWN, f"no plain True or False under ok, success or complete{note}")
    return Verdict(UNKNOWN if note else PASSED, f"{next(iter(flags))} is True{note}")
