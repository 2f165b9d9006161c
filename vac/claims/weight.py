"""How much a verified claim says, from 0 to 1. Nothing is paid for twice."""

from __future__ import annotations

from collections.abc import Hashable

from .finding import Finding

DIGITS = 3


class Credit:
    """What the claims so far have already said about each set of files."""

    def __init__(self) -> None:
        self._facts: set[Hashable] = set()

    def earn(self, finding: Finding, hashes: frozenset[str]) -> float:
        fact = hashes, finding.detail if finding.fact is None else finding.fact
        if fact in self._facts:
            return 0.0
        self._facts.add(fact)
        return round(min(1.0, finding.weight), DIGITS)
