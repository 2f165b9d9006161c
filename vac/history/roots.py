"""The ledgers in one folder: listing them, and deleting one."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..disk.folder import Folder
from ..errors import ContractViolation, WriteNotVerified
from ..limits import DEFAULTS
from . import tasks
from .ledger import Ledger
from .place import find_home, tables_of
from .tables import Tables


def roots(location: object) -> list[dict[str, Any]]:
    """Return each ledger's `root` (None if it cannot be read), `path`, `bytes` and last use."""
    home, found = find_home(None, location), []
    keys = {
        each.name[:24]
        for each in Path(home).glob("*")
        if re.fullmatch(r"[0-9a-f]{24}(\.sqlite)?", each.name)
    }
    for key in keys:
        tables, root, path = tables_of("", home, key=key), None, f"{home}/{key}.sqlite"
        is_open = False
        with suppress(ContractViolation, OSError):
            root = tables.setting("root")
            is_open = bool(tasks.latest(tables, tasks.OPEN))
        tables.close()
        files = _files(tables)
        used = tasks.iso_time(max((each.lstat().st_mtime for each in files), default=0))
        found.append(
            {"root": root, "path": path, "bytes": _size(files), "used": used, "is_open": is_open}
        )
    return sorted(found, key=lambda each: each["used"], reverse=True)


def forget(ledger: Ledger) -> int:
    """Delete all that is kept for a root, even if it is damaged, and return its size in bytes.

    Raises:
        ContractViolation: If a task is open.
    """
    tables, task = ledger.tables, None
    try:
        if os.path.isdir(tables.root):
            (lock := Folder(tables.root)).lock(tables.limits)  # noqa: F841 (it lasts for this call)
        with suppress(ContractViolation, OSError):
            task = ledger.open_task()
        tables.close()
        if task and not ledger.is_abandoned(task):
            raise ContractViolation(f"a task is still open in {tables.root}. `vac end` closes it.")
        size = _size(_files(tables))
        for path in _parts(tables):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    except OSError as error:
        raise WriteNotVerified.of(".", error) from error
    return size


def forget_all(location: object, tell: Callable[[str], None]) -> int:
    """Do the same for each root that has no open task, and `tell` of the others."""
    freed = 0
    for each in roots(location):
        ledger = Ledger(each["root"] or "", location, DEFAULTS, Path(each["path"]).stem)
        try:
            if _is_at_work(ledger.tables):
                tell(f"an agent is at work on a prompt in {each['root']}")
            else:
                freed += forget(ledger)
        except ContractViolation as error:
            tell(str(error))
    return freed


def _is_at_work(tables: Tables) -> bool:
    with suppress(ContractViolation, OSError), closing(tables):
        return bool(os.path.exists(tables.path) and tasks.prompts_at_work(tables))
    return False


def _parts(tables: Tables) -> list[Path]:
    """Return the ledger's file, and all that a killed process may have left beside it."""
    stem = Path(tables.stem)
    return sorted(stem.parent.glob(f"{stem.name}*"))


def _files(tables: Tables) -> list[Path]:
    return [each for part in _parts(tables) for each in (part, *part.rglob("*")) if each.is_file()]


def _size(files: list[Path]) -> int:
    return sum(each.lstat().st_size for each in files)
