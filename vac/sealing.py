"""Sealing: noting what the root holds before the agent starts, to compare with afterwards."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace

from .content import Content
from .contract import Contract, Rules
from .disk import globs
from .disk.access import read_acl
from .disk.file import LockedFile, Stream
from .disk.folder import Folder
from .disk.paths import locate, matches
from .errors import ContractViolation, WriteRefused
from .events import Found, Sealed, Version
from .store import Store
from .task import Task

# For required files that an earlier task delivered and that still count: what that task found.
Carried = Mapping[str, Found | None]


def take_stock(
    root: Folder, store: Store, contract: Contract, rules: Rules, carried: Carried, *, detach: bool
) -> Sealed:
    """Return the event that opens a task, having given `store` the files to compare with.

    Raises:
        ContractViolation: If a required file is protected too, a schema cannot be used, or another
            task is open.
    """
    if any(each.schema is not None for each in contract.expect.values()):
        from .expectations import with_schemas

        contract, rules = with_schemas(root.path, contract, rules)
    for name in contract.names:
        if name not in contract.patterns and matches(contract.path_of(name), rules.protect):
            raise ContractViolation(f"{name!r} is required and protected, so it cannot be written")
    task_id = store.new_task()
    found, hashes = {}, {}
    for key, name, path in _required_paths(root.path, contract):
        if path in carried:
            if earlier := carried[path]:
                found[key] = earlier
            continue
        # `keeps` compares every line, so the whole original is needed, whatever its size.
        keeps = any(each.keeps for each in contract.expectations(name, path))
        room = sys.maxsize if keeps else store.room_for_original()
        # Where no regular file can be, there is none to note. The audit will say why.
        with suppress(WriteRefused):
            real = locate(root.path, "./" + path, must_fit=False).real
            with closing(LockedFile(root, real)) as file:
                if note := _note(file, room, store):
                    found[key] = note
            if not rules.may_shrink(real):
                hashes[real] = note.version.sha256 if note and note.version else ""
    folders = _top_folders(root.path) if any(map(contract.is_bare, contract.names)) else []
    seal = Sealed(task_id, contract, rules, list(contract.checks), detach, found, folders, {})
    task = Task(seal, contract)
    if rules.watch:
        from .losses.watch import scope_of

        tree = store.keep_tree(scope=scope_of(task))
        seal = replace(seal, tree=tree.id, tree_files=tree.count_files())
    last_good = store.last_good(hashes)
    return replace(seal, protected=protected_files(root.path, task), last_good=last_good)


def protected_files(root: str, task: Task) -> dict[str, str]:
    """Return a fingerprint for each file that `task` protects, as the disk has them now."""
    paths = globs.find(root, task.rules.protect + task.sources)
    return {path: _fingerprint(os.path.join(root, path)) for path in paths if task.protects(path)}


def version_of(file: LockedFile, content: Content, sides: tuple[Version, ...] = ()) -> Version:
    """Return what must be known to put back `content`, which was read from `file`."""
    assert file.stat is not None
    mode, acl = file.stat.st_mode & 0o777, read_acl(file.full).hex()
    return Version(file.path, content.size, content.sha256, mode, sides, acl)


def _required_paths(root: str, contract: Contract) -> Iterator[tuple[str, str, str]]:
    """Yield the key in `Sealed.found`, the name and the path of each file that may be there."""
    for name in contract.names:
        if name in contract.patterns:
            yield from ((path, name, path) for path in globs.find(root, contract.globs_of(name)))
        else:
            yield name, name, contract.path_of(name)


def _note(file: LockedFile, room: int, store: Store) -> Found | None:
    try:
        if not file.open():
            return None
        content = file.read(room)
    except PermissionError:
        return Found(file.path)
    store.keep_original(content)
    return Found(file.path, version_of(file, content, store.keep_sides(file.path)), content.extent)


def _top_folders(root: str) -> list[str]:
    with os.scandir(root) as entries:
        return [entry.name for entry in entries if entry.is_dir()]


def _fingerprint(path: str) -> str:
    """Return a text that changes when what is read at `path` does."""
    real = os.path.realpath(path)
    try:
        info = os.stat(real)
        if stat.S_ISREG(info.st_mode):
            return Stream(real, info.st_size).sha256()
    except PermissionError:
        info = os.lstat(path)
        return f"unreadable, {info.st_size} bytes, changed at {info.st_ctime_ns}"
    except OSError:
        pass
    return f"not a file: {real}"
