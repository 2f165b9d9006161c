"""Passed, failed or unknown. Only evidence of success passes."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass

from .receipt import Receipt

PASSED, FAILED, UNKNOWN = "passed", "failed", "unknown"
FLAGS = ("ok", "success", "complete")


@dataclass(frozen=True)
class Verdict:
    """`state` is "passed", "failed" or "unknown". True only when passed."""

    state: str
    reason: str = ""

    def __post_init__(self) -> None:
        if self.state not in (PASSED, FAILED, UNKNOWN):
            raise ValueError(f"a verdict is passed, failed or unknown, not {self.state!r}")

    def __bool__(self) -> bool:
        return self.state == PASSED


class Outcome(dict):  # type: ignore[type-arg]
    """JSON data that is true only when it reports a pass, so that `if outcome:` means that."""

    def as_verdict(self) -> Verdict:
        return _judge_mapping(self)

    def __bool__(self) -> bool:
        # json.dump, and dumps with an indent, take a false dict for an empty one and write {}.
        serialising = sys._getframe(1).f_globals.get("__name__") == "json.encoder"
        return serialising or bool(self.as_verdict())


def judge_3state(outcome: object) -> Verdict:
    """Judge what a check or a tool returned. Being truthy is not enough to pass."""
    if isinstance(outcome, Verdict):
        return outcome
    if isinstance(outcome, Receipt) and outcome.verified is True:
        return Verdict(PASSED, f"{outcome.path} has a receipt")
    if isinstance(outcome, bool):
        return Verdict(PASSED if outcome else FAILED, f"the result is {outcome}")
    if isinstance(outcome, BaseException):
        return Verdict(FAILED, f"{type(outcome).__name__}: {outcome}")
    if isinstance(outcome, Mapping):
        return _judge_mapping(outcome)
    return Verdict(UNKNOWN, f"a result of type {type(outcome).__name__} says neither yes nor no")


def _judge_mapping(outcome: Mapping[object, object]) -> Verdict:
    flags = {key: outcome[key] for key in FLAGS if key in outcome}
    error = outcome.get("error")
    note = "" if error in (None, False, "") else f", with the error: {error}"
    for key, value in flags.items():
        if value is False:
            return Verdict(FAILED, f"{key} is False{note}")
    if not flags or any(value is not True for value in flags.values()):
        return Verdict(UNKNOWN, f"no plain True or False under ok, success or complete{note}")
    return Verdict(UNKNOWN if note else PASSED, f"{next(iter(flags))} is True{note}")
