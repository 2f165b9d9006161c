"""The answer to a list of claims: JSON data whose keys can be read as attributes too."""

from __future__ import annotations

from typing import Any

from ..errors import shown
from ..verdict import FAILED, PASSED, UNKNOWN, Outcome, Verdict

VERIFIED, REFUTED, INCONCLUSIVE = "VERIFIED", "REFUTED", "INCONCLUSIVE"
OBSERVED = "OBSERVED"
STATES = {VERIFIED: PASSED, REFUTED: FAILED, INCONCLUSIVE: UNKNOWN, OBSERVED: UNKNOWN}


class _Record(Outcome):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Result(_Record):
    """One claim's `id`, `kind`, `verdict`, `detail`, `evidence`, `weight`, `strength` and `files`.

    True only when verified.
    """

    def as_verdict(self) -> Verdict:
        return Verdict(STATES[self["verdict"]], self["detail"])


class Report(_Record):
    """`results`, the counts `verified`, `refuted`, `inconclusive` and `observed`, `information`,
    `trustworthy`, `grounded`, and in `files` each file's SHA-256.

    True only when trustworthy: a claim is verified, and none is refuted or inconclusive.
    """

    def doubts(self) -> list[tuple[str, Any]]:
        """Return each claim that does not hold, with what to call it."""
        numbered = [
            (each["id"] or f"{n} ({each['kind']})", each)
            for n, each in enumerate(self["results"], 1)
        ]
        return [(f"claim {shown(str(label))}", each) for label, each in numbered if not each]

    def failures(self) -> list[str]:
        """Return a clause for each reason why the report does not pass."""
        found = [f"{name} is {each['verdict'].lower()}" for name, each in self.doubts()]
        return found or ([] if self else ["there is no claim to verify"])

    def as_verdict(self) -> Verdict:
        """Failed if a claim is refuted, else unknown if one is inconclusive or none is verified."""
        for worst in (REFUTED, INCONCLUSIVE):
            for result in self["results"]:
                if result["verdict"] == worst:
                    return Verdict(STATES[worst], result["detail"])
        if not self["results"]:
            return Verdict(UNKNOWN, "there is no claim to check")
        if not self["verified"]:
            return Verdict(UNKNOWN, "values were read, but no claim states one")
        return Verdict(PASSED, "every claim is verified")
