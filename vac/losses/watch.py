"""Watching the root: what has changed since sealing, and which of the changes are losses."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ..content import Content, Size
from ..disk.file import Stream
from ..disk.git import GIT, git_head, has_lost_commit
from ..disk.paths import matches
from ..disk.tree import Entry, Scope, Unkept
from ..gates.overwrite import is_halved
from ..limits import MIB
from ..session import Session
from ..state import Audit, Loss
from ..store.contents import NotKept
from ..store.snapshot import Change, Snapshot
from ..task import Task
from .moves import Moves
from .transient import Transients


def add_to(audit: Audit, session: Session, task: Task, *, keep: bool) -> Audit:
    """Return `audit` with the changes, losses and strays. With `keep`, the tree is kept too."""
    if not task.seal.tree:
        from ..store import format1

        marks = format1.sealed_marks(session.ledger.path, task.id)
        return replace(audit, strays=_strays(task, format1.changes(session.root, marks)))
    sealed = session.store.snapshot(task.seal.tree)
    now, tree = None, ""
    if keep and session.store.durable:
        with suppress(OSError):  # A ledger that is full or read-only must not stop the audit.
            now = session.store.keep_tree(sealed=sealed)
            tree = now.id
    changes = sealed.changes(now or session.store.look_at_tree(sealed))
    changes = [change for change in changes if not change.left_out or _is_repository_gone(change)]
    if _is_repository_replaced(session.root, sealed):
        changes.append(Change(GIT, sealed.entry(GIT), None))
    files = {change.path: change.kind for change in changes if not change.only_folders}
    losses = dict(sorted({**_losses(session, task, sealed, changes), **audit.losses}.items()))
    return replace(audit, changes=changes, losses=losses, strays=_strays(task, files), tree=tree)


def scope_of(task: Task) -> Scope:
    """Return the paths that a snapshot for `task` must not leave out."""
    contract = task.contract
    paths = [contract.path_of(name) for name in contract.names if name not in contract.patterns]
    paths += [found.path for found in task.seal.found.values()]
    patterns = [glob for name in contract.patterns for glob in contract.globs_of(name)]
    return Scope(tuple(dict.fromkeys(paths)), (*task.rules.protect, *task.sources, *patterns))


def unkept(session: Session) -> dict[str, str]:
    """Return what the open task's snapshot lacks. The path of a folder ends in a slash."""
    task = session.task
    if task is None or not task.seal.tree:
        return {}
    sealed = session.store.snapshot(task.seal.tree)
    reasons: dict[str, str] = {
        Unkept.FILE_LIMIT: f"over the limit of {sealed.room.file / MIB:g} MiB for a file",
        Unkept.TOTAL_LIMIT: f"past the limit of {sealed.room.tree / MIB:g} MiB for the tree",
        Unkept.NO_TIME: "not reached in time",
        Unkept.UNREADABLE: "it cannot be read",
        Unkept.CHANGING: "it kept changing while it was read",
    }
    return {
        f"{path or '.'}/" if entry.is_folder else path: reasons[entry.unkept]
        for path, entry in sealed.unkept().items()
    }


def was_there(session: Session, task: Task, path: str) -> bool:
    """Whether sealing found something at `path`, or could not tell."""
    if not task.seal.tree:
        from ..store import format1

        return path in format1.sealed_marks(session.ledger.path, task.id)
    sealed = session.store.snapshot(task.seal.tree)
    return sealed.entry(path) is not None or sealed.hides(path)


def as_sealed(session: Session, task: Task, path: str, now: Content | None) -> Content | None:
    """Return the file that sealing kept at `path`, if any. That is `now`, if it has not changed."""
    sealed = session.store.snapshot(task.seal.tree)
    entry = sealed.entry(path)
    if entry is None or not entry.is_file or path in Transients(sealed):
        return None
    if now and now.sha256 == entry.content:
        return now
    with suppress(NotKept):
        return sealed.contents.content(entry.content, session.limits.file_in_memory)
    return None


def older_twin(session: Session, task: Task, own_path: str, content: Content) -> str | None:
    """Return the path of another file that sealing found with the bytes of `content`, if any."""
    if not task.seal.tree or not content.size:
        return None
    sealed = session.store.snapshot(task.seal.tree)
    if (own := sealed.entry(own_path)) and own.content == content.sha256:
        return None  # It is no new copy. Whether it is old itself is a question for `Sealed.found`.
    for path, entry in sealed.files_of_size(content.size):
        if (entry.content or _hash_if_unchanged(session.root, path, entry)) == content.sha256:
            return path
    return None


def _hash_if_unchanged(root: str, path: str, entry: Entry) -> str | None:
    """For a file that was too large to keep."""
    full = os.path.join(root, path)
    with suppress(OSError):
        if Entry.of(os.lstat(full)).is_same_file(entry):
            return Stream(full, entry.size).sha256()
    return None


def _strays(task: Task, changed: Mapping[str, str]) -> dict[str, str]:
    contract = task.contract
    accounted = {*task.receipts, *map(contract.path_of, contract.names)}
    patterns = (glob for name in contract.patterns for glob in contract.globs_of(name))
    expected = (*contract.allow, *patterns)
    return {
        path: changed[path]
        for path in sorted(changed.keys() - accounted)
        if not matches(path, expected)
    }


def _is_repository_gone(change: Change) -> bool:
    """Nothing can bring a repository back, so of all the folders left out it alone is a loss."""
    return change.after is None and change.path.rpartition("/")[2] == GIT


def _is_repository_replaced(root: str, sealed: Snapshot) -> bool:
    has_moved = sealed.entry(GIT) is not None and git_head(root) != sealed.head
    return has_moved and has_lost_commit(root, sealed.head)


def _losses(
    session: Session, task: Task, sealed: Snapshot, changes: list[Change]
) -> dict[str, Loss]:
    if all(change.before is None for change in changes):
        return {}
    transients = Transients(sealed)
    moves, losses = Moves(session.root, sealed, changes, transients), {}
    for change in changes:
        if change.before is None or change.path in transients:
            continue
        may_shrink = task.rules.may_shrink(change.path) or _gate_3_let_it_shrink(task, change)
        if loss := _loss(session, sealed, moves, change, may_shrink=may_shrink):
            losses[change.path] = loss
    return losses


def _loss(
    session: Session, sealed: Snapshot, moves: Moves, change: Change, *, may_shrink: bool
) -> Loss | None:
    """Return what has become of one path that sealing found, if that is a loss."""
    before, after = change.before, change.after
    assert before
    if before.is_file and after and after.is_file:
        if moves.made_way(change):
            return None
        loss = _harm(session, sealed, change, may_shrink=may_shrink)
        may_be_excused = loss is Loss.GUTTED and not sealed.scope.wants(change.path)
        if may_be_excused and (moves.left_a_pointer(change) or moves.was_split(change)):
            return _harm(session, sealed, change, may_shrink=True)
        return loss
    if target := moves.targets.get(change.path):
        moved = replace(target, before=before)  # It may have been broken on the way.
        return _harm(session, sealed, moved, may_shrink=True) if before.is_file else None
    if may_shrink or not _is_deleted(change, before, moves):
        return None
    return None if moves.was_split(change) else Loss.DELETED


def _gate_3_let_it_shrink(task: Task, change: Change) -> bool:
    """Whether the file is as vac wrote it, with that gate off or after it was condensed."""
    receipt = task.receipts.get(change.path)
    if not (receipt and change.after and change.after.content == receipt.sha256):
        return False
    return not task.rules.locks or change.path in task.condensed


def _is_deleted(change: Change, before: Entry, moves: Moves) -> bool:
    """Whether something that held data is gone. The files in a folder count one by one."""
    if before.is_file:
        return True
    if change.after is not None:
        return False
    if not before.is_folder:
        return before.is_link
    unseen = _is_repository_gone(change) or before.unkept in (Unkept.UNREADABLE, Unkept.NO_TIME)
    return unseen and not moves.went_along(change.path)


def _harm(session: Session, sealed: Snapshot, change: Change, *, may_shrink: bool) -> Loss | None:
    before, after, limits = change.before, change.after, session.limits
    assert before and after
    if before.content and before.content == after.content:
        return None
    from .harm import harm, read_file  # It brings the parsers.

    if after.unkept != Unkept.FILE_LIMIT:
        with suppress(NotKept, PermissionError, FileNotFoundError):
            old = sealed.contents.content(before.content, limits.file_in_memory)
            new = read_file(os.path.join(session.root, change.path), limits)
            return harm(change.path, old, new, may_shrink=may_shrink)
    # One of the two is too large or cannot be read, so their sizes are all that there is to go by.
    emptied = before.size > 0 and after.size == 0
    halved = is_halved(Size(before.size, 0), Size(after.size, 0), is_text=False)
    return Loss.GUTTED if (emptied or halved) and not may_shrink else None
