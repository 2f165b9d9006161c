"""What format 1 stored: versions in each task's folder, and a mark for each watched file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from ..disk.folder import Folder, make_folder
from ..disk.paths import OWN_NAMES
from ..errors import ContractViolation
from .contents import PRIVATE_FOLDER, VERSIONS

TREE = "tree.json"


def gather_versions(ledger: str, log_ids: Iterable[str]) -> None:
    """Move the versions to where format 2 has them. If this is cut short, it can be done again."""
    versions = os.path.join(ledger, VERSIONS)
    for log_id in log_ids:
        for name in os.listdir(os.path.join(ledger, log_id)):
            if re.fullmatch("[0-9a-f]{64}", name):
                make_folder(versions, PRIVATE_FOLDER)
                os.replace(os.path.join(ledger, log_id, name), os.path.join(versions, name))
    with suppress(FileNotFoundError), Folder(versions) as folder:
        folder.sync()


def sealed_marks(ledger: str, task_id: str) -> dict[str, int]:
    """Return the mark of each file that was there when an open task was sealed."""
    path = os.path.join(ledger, task_id, TREE)
    try:
        with open(path, "rb") as file:
            return dict(json.load(file))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise ContractViolation(f"the ledger's {path} is missing or spoilt") from error


def changes(root: str, then: dict[str, int]) -> dict[str, str]:
    """Return what has become of each file whose mark is no longer the same."""
    now = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for name in {*files, *links} - {".git", *OWN_NAMES}:
            with suppress(OSError):
                info = os.lstat(full := os.path.join(folder, name))
                path = os.path.relpath(full, root).replace(os.sep, "/")
                now[path] = info.st_size + info.st_mtime_ns + info.st_ctime_ns
    changed = {path: "changed" for path in now if now[path] != then.get(path)}
    changed |= dict.fromkeys(now.keys() - then.keys(), "created")
    return changed | dict.fromkeys(then.keys() - now.keys(), "removed")
