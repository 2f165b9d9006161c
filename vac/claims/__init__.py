"""Check what an agent says: the model proposes a claim, and a deterministic check decides.

One wrong VERIFIED or REFUTED is worse than any number of INCONCLUSIVE. So whatever cannot be read,
or can be read in two ways, is inconclusive, and "I could not parse it" is never "it is absent".
"""

from .claim import load
from .kinds import KINDS
from .ledger import record
from .report import INCONCLUSIVE, OBSERVED, REFUTED, VERIFIED, Report, Result
from .verifier import verify

__all__ = [
    "INCONCLUSIVE",
    "KINDS",
    "OBSERVED",
    "REFUTED",
    "VERIFIED",
    "Report",
    "Result",
    "load",
    "record",
    "verify",
]
