"""Turns an agent's "I wrote it" into a call that can fail.

Start reading at `Workspace._write` in workspace.py. It takes every write through the four gates
in gates/. `Workspace._audit` then decides, from the disk, whether the task is done.
"""

import importlib
from typing import TYPE_CHECKING

from .contract import Contract, Expect
from .errors import ContractViolation, NotDelivered, WriteNotVerified, WriteRefused
from .receipt import Receipt
from .verdict import Verdict, judge_3state
from .workspace import Workspace

if TYPE_CHECKING:
    from .tool import WriteTool
else:

    def __getattr__(name):
        """Import the tool, and packages such as `vac.claims`, when they are first used."""
        if name == "WriteTool":
            return importlib.import_module(".tool", __name__).WriteTool
        if name in ("claims", "sandbox", "tool"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module 'vac' has no attribute {name!r}")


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
