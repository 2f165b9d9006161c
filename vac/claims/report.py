"""The answer to a list of claims: JSON data whose keys can be read as attributes too."""

from __future__ import annotations

from typing import Any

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
