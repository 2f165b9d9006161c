"""Deleting all that a ledger keeps for one root."""

import os
import shutil
from contextlib import ExitStack, suppress

from ..disk.file import failure, rename
from ..disk.folder import Folder
from ..errors import ContractViolation
from .ledger import Ledger


def forget(ledger: Ledger) -> int:
    """Delete the root's part of the ledger, and return how many bytes that was.

    Raises:
        ContractViolation: If a task is open.
    """
    # It leaves in one step, so that no half of a ledger can be taken for a whole one.
    going = f"{ledger.path}.forgotten"
    try:
        # Not `Session.locked`, which reads the log. A damaged one is a reason to start afresh.
        with ExitStack() as stack:
            if os.path.isdir(ledger.root):
                stack.enter_context(Folder(ledger.root)).lock()
            _require_no_task(ledger)
            size = _delete(going)  # An earlier attempt may have been cut short.
            with suppress(FileNotFoundError):
                rename(ledger.path, going)
            return size + _delete(going)
    except OSError as error:
        raise failure(ledger.path, error) from error


def _require_no_task(ledger: Ledger) -> None:
    seal = None
    with suppress(ContractViolation):
        seal, _ = ledger.open_task()
    if seal and ledger.is_in_use(seal):
        raise ContractViolation(f"a task is still open in {ledger.root}. `vac end` closes it.")


def _delete(path: str) -> int:
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    size = sum(map(os.path.getsize, files))
    with suppress(FileNotFoundError):
        shutil.rmtree(path)
    return size
