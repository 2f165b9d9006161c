"""Turns an agent's "I wrote it" into a call that can fail.

Start reading at `Workspace._write` in workspace.py. It takes every write through the four gates
in gates/. `Workspace._audit` then decides, from the disk, whether the task is done.
"""

import importlib
from typing import TYPE_CHECKING

from .errors import ContractViolation, NotDelivered, WriteNotVerified, WriteRefused

if TYPE_CHECKING:
    from .contract import Contract, Expect
    from .receipt import Receipt
    from .tool import WriteTool
    from .verdict import Verdict, judge_3state
    from .workspace import Workspace
else:
    # These, and modules such as `vac.limits`, are imported on first use,
    # since a hook starts vac before every write.
    _MODULES = {
        "Contract": "contract",
        "Expect": "contract",
        "Receipt": "receipt",
        "Verdict": "verdict",
        "Workspace": "workspace",
        "WriteTool": "tool",
        "judge_3state": "verdict",
    }

    def __getattr__(name):
        try:
            module = importlib.import_module(f".{_MODULES.get(name, name)}", __name__)
        except ModuleNotFoundError as error:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}") from error
        return getattr(module, name) if name in _MODULES else module

    def __dir__():
        return [*globals(), *_MODULES]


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
