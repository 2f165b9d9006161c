"""A number that a claim states, and whether the true one is near enough."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .claim import Claim
from .finding import Finding, Undecided
from .weight import figures


@dataclass(frozen=True)
class Stated:
    expected: Decimal
    tolerance: Decimal

    @classmethod
    def of(cls, claim: Claim) -> Stated:
        tolerance = claim.decimal("tolerance") if claim.has("tolerance") else Decimal(0)
        if tolerance < 0:
            raise Undecided("tolerance cannot be negative")
        return cls(claim.decimal("expected"), tolerance)

    @classmethod
    def rounded(cls, shown: Decimal) -> Stated:
        """Admits all that rounds to the digits shown. A half may be rounded either way."""
        return cls(shown, Decimal(5).scaleb(-places(shown) - 1))

    def admits(self, actual: Fraction) -> bool:
        return abs(actual - Fraction(self.expected)) <= Fraction(self.tolerance)

    def judge(
        self, actual: Fraction, detail: str, evidence: dict[str, Any], *, fact: Hashable
    ) -> Finding:
        """The finding, if the true number is `actual`, as `detail` says."""
        if not self.admits(actual):
            return Finding(False, f"{detail}, not {self.expected}", evidence)
        figure = Decimal(actual.numerator) / actual.denominator
        if self.tolerance > max(Decimal(1), min(abs(figure), abs(self.expected))):
            cause = "the tolerance exceeds the figure, so the claim says nothing"
            raise Undecided(cause, **evidence)
        return Finding(True, detail, evidence, figures(figure, self.tolerance), fact=fact)


def places(number: Decimal) -> int:
    """How many digits it has after the point: 2 for 1.50, and -3 for 2E+3."""
    return -int(number.as_tuple().exponent)
