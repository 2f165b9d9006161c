"""Turns an agent's "I wrote it" into a call that can fail."""

from .errors import ContractViolation, WriteNotVerified, WriteRefused
from .verdict import Verdict, judge_3state

__version__ = "0.1.0"

__all__ = ["ContractViolation", "Verdict", "WriteNotVerified", "WriteRefused", "judge_3state"]
