"""Turns an agent's "I wrote it" into a call that can fail.

Start reading at `Workspace._write` in workspace.py. It takes every write through the four gates
in gates/. `Workspace._audit` then decides, from the disk, whether the task is done.
"""

import importlib
from typing import TYPE_CHECKING

from .errors import ContractViolation, NotDelivered, WriteNotVerified, WriteRefused
from .receipt import Receipt
from .verdict import Verdict, judge_3state

if TYPE_CHECKING:
    from .contract import Contract, Expect
    from .tool import WriteTool
    from .workspace import Workspace
else:
    # These, and modules such as `vac.limits`, are imported on first use, so that a command starts
    # quickly.
    _HOMES = {
        "Contract": "contract",
        "Expect": "contract",
        "WriteTool": "tool",
        "Workspace": "workspace",
    }

    def __getattr__(name):
        try:
            module = importlib.import_module(f".{_HOMES.get(name, name)}", __name__)
        except ModuleNotFoundError as error:
            raise AttributeError(name) from error
        return getattr(module, name) if name in _HOMES else module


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
