"""What is wrong with a file, in parts, so that each reader is told only what is meant for them."""

from dataclasses import dataclass, field
from typing import Literal, get_args

GateReason = Literal[
    "escape",
    "invalid",
    "delivery",
    "empty",
    "too_large",
    "too_small",
    "malformed",
    "check",
    "stale",
    "overwrite",
]
AuditReason = Literal["missing", "no_receipt", "changed", "unverified"]
Reason = GateReason | AuditReason


@dataclass(frozen=True)
class Problem:
    """One reason why a file does not count as delivered.

    Attributes:
        reason: A code for programs.
        cause: What is wrong and where, in whole sentences. It never holds the file's text, which
            may be secret, so it is safe to print and to log.
        advice: What the model should do next.
        quote: The passage at fault. Only the model is shown it.
        evidence: What a cited source really holds. Only the model is shown this, too.
    """

    reason: Reason
    cause: str
    advice: str = ""
    quote: str = ""
    evidence: str = field(default="", kw_only=True)

    @property
    def code(self) -> str:
        """What stands before it in a list of problems: a gate's reason, in brackets."""
        return f"[{self.reason}] " if self.reason in get_args(GateReason) else ""

    @property
    def detail(self) -> str:
        """Everything, for the model."""
        quoted = f'There it reads: "{self.quote}".' if self.quote else ""
        return " ".join(part for part in (self.cause, quoted, self.evidence, self.advice) if part)
