"""What a kind's function answers: it returns a `Finding`, or raises `Undecided`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

Strength = Literal["proven", "tested", "derived", "observed"]


@dataclass(frozen=True)
class Finding:
    """A claim decided. `detail` stands by itself, and `evidence` is JSON data.

    `weight` counts only if the claim holds, and only once: `fact` is equal for two spellings of one
    claim about the same files, and `content` is the part of the file that the claim restates.
    For a claim that is only observing, `holds` says whether there was a value to read.
    """

    holds: bool
    detail: str
    evidence: dict[str, Any] = field(default_factory=dict)
    weight: float = 0.0
    strength: Strength = "observed"
    fact: Hashable = None
    content: bytes = b""


class Undecided(Exception):
    """The claim is inconclusive. The message gives the cause, and keywords become the evidence."""

    def __init__(self, detail: str, /, **evidence: Any) -> None:
        super().__init__(detail)
        self.evidence = evidence
