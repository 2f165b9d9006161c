"""Turns an agent's "I wrote it" into a call that can fail.

Start reading at `Workspace._write` in workspace.py. It takes every write through the four gates
in gates/. `Workspace._audit` then decides, from the disk, whether the task is done.
"""

from .contract import Contract
from .errors import ContractViolation, NotDelivered, WriteNotVerified, WriteRefused
from .expect import Expect
from .receipt import Receipt
from .tool import WriteTool
from .verdict import Verdict, judge_3state
from .workspace import Workspace

__version__ = "0.2.0"

__all__ = [
    "Contract",
    "ContractViolation",
    "Expect",
    "NotDelivered",
    "Receipt",
    "Verdict",
    "Workspace",
    "WriteNotVerified",
    "WriteRefused",
    "WriteTool",
    "judge_3state",
]
