"""Turns an agent's "I wrote it" into a call that can fail."""

from .contract import Contract
from .errors import ContractViolation, WriteNotVerified, WriteRefused
from .receipt import Receipt
from .tool import WriteTool
from .verdict import Verdict, judge_3state
from .workspace import Workspace

__version__ = "0.1.0"

__all__ = [
    "Contract",
    "ContractViolation",
    "Receipt",
    "Verdict",
    "Workspace",
    "WriteNotVerified",
    "WriteRefused",
    "WriteTool",
    "judge_3state",
]
