"""Three figures that spare each task a look at all the others. If they are lost, only time is."""

from __future__ import annotations

import json
import os
from dataclasses import astuple, dataclass

from ..disk.file import BINARY, write
from ..disk.folder import close, sync
from .contents import PRIVATE_FILE

TALLY = "tally.json"
WIDTH = 128  # It is overwritten in place, and so always has the same length.


@dataclass(frozen=True)
class Tally:
    """The figures, as a ledger's folder holds them.

    Attributes:
        logs: The number of the latest log.
        added: The bytes that were stored since the ledger was last pruned.
        tree: The id of the latest snapshot, whose stamps say which files need no reading.
    """

    logs: int = 0
    added: int = 0
    tree: str = ""

    @classmethod
    def read(cls, folder: str) -> Tally | None:
        try:
            with open(os.path.join(folder, TALLY), "rb") as file:
                stored = json.load(file)
        except (FileNotFoundError, ValueError):
            return None
        match stored:
            case [int(logs), int(added), str(tree)]:
                return cls(logs, added, tree)
        return None

    def write(self, folder: str, *, durably: bool = False) -> None:
        fd = os.open(os.path.join(folder, TALLY), os.O_WRONLY | os.O_CREAT | BINARY, PRIVATE_FILE)
        try:
            write(fd, json.dumps(astuple(self)).ljust(WIDTH).encode())
            if durably:
                sync(fd)
        finally:
            close(fd)
