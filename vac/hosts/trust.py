"""Consent to run the commands of a contract file that vac found by itself.

Cloning a repository must not run its code. Consent holds for one root and one content, and is
kept in the ledger, which is outside the root.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from ..disk.folder import make_folder
from ..store.contents import PRIVATE_FILE, PRIVATE_FOLDER
from ..store.ledger import Ledger

if TYPE_CHECKING:
    from ..contract_file import Wishes
    from .orders import Orders


def is_trusted(orders: Orders, wishes: Wishes) -> bool:
    """Whether `remember` was last called for this root with the same file."""
    with suppress(FileNotFoundError), open(_record(orders), "rb") as file:
        return file.read() == wishes.file_sha256.encode()
    return False


def remember(orders: Orders, wishes: Wishes) -> None:
    """Record consent for the file that `wishes` were read from, as it is now."""
    path = _record(orders)
    make_folder(os.path.dirname(path), PRIVATE_FOLDER)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, PRIVATE_FILE)) as file:
        file.write(wishes.file_sha256.encode())


def _record(orders: Orders) -> str:
    return os.path.join(Ledger(orders.real_root, orders.ledger).path, "trusted")
