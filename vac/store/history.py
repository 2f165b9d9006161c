"""Finding the task that `diff` and `undo` are about, and doing each to it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..changes import Undone
from ..disk.folder import Folder
from ..disk.paths import inside
from ..disk.tree import same
from ..errors import ContractViolation, shown
from ..events import Ended, Event, Paused, Sealed, Undoing, end_of
from ..options import Names
from ..session import Session
from .contents import NotKept
from .ledger import Ledger
from .snapshot import Change, Snapshot
from .undo import Plan, merged

NO_END = "the task's end was never recorded, so later changes cannot be told from its own"
HEAD_MOVED = "git's HEAD has moved since the task began"


class NeedsForce(ContractViolation):
    """An undo might take back more than the task did. `plan` is what it would do."""

    def __init__(self, reason: str, plan: Undone) -> None:
        super().__init__(f"{reason}. To undo it all the same, pass force=True.")
        self.reason, self.plan = reason, plan


@dataclass(frozen=True)
class PastTask:
    """A task that kept its tree.

    Attributes:
        after: None if its end was not recorded.
        others: The paths that only another conversation changed while it ran.
        shared: The paths that both changed.
    """

    seal: Sealed
    before: Snapshot
    after: Snapshot | None
    others: Sequence[str] = ()
    shared: Sequence[str] = ()

    def changes(self, ledger: Ledger) -> tuple[list[Change], Snapshot]:
        """Return what it changed, and the snapshot that shows it."""
        after = self.after or ledger.look_at_tree(self.before)
        others, changes = set(self.others), self.before.changes(after)
        return [each for each in changes if not (each.left_out or each.path in others)], after


def find_task(session: Session, wanted: str | None) -> PastTask | None:
    """Return the task with the id or number `wanted`, the session's, or the latest with changes.

    Raises:
        ContractViolation: If there is no task `wanted`, or its tree is not kept.
    """
    ledger = session.ledger
    if wanted is None and session.task and session.sealed_here:
        wanted = session.task.id
    if wanted is None:
        return _latest_with_changes(ledger)
    for events in _logs(ledger):
        seal = _seal_of(events)
        if seal and _is_called(seal.id, str(wanted)):
            if not seal.tree:
                cause = "did not watch its root, and so kept no tree"
                raise ContractViolation(f"task {seal.id} {cause}")
            return _load(ledger, seal, end_of(events))
    raise ContractViolation(f"there is no task {shown(str(wanted))}. `vac log --all` lists them.")


def _latest_with_changes(ledger: Ledger) -> PastTask | None:
    undone = _undone_in(ledger.events(earlier=False))
    for events in _logs(ledger):
        undone |= _undone_in(events)
        seal, end = _seal_of(events), end_of(events)
        if not (seal and seal.tree) or (end and end.tree and not end.changed):
            continue
        task = _load(ledger, seal, end)
        # A task that has been undone stays the latest, or a second undo would go further back.
        if seal.id in undone or _has_own_changes(ledger, task, _undone_in(events)):
            return task
    return None


def _has_own_changes(ledger: Ledger, task: PastTask, undone_meanwhile: set[str]) -> bool:
    """What an undo put back while the task was open is not its work, to be undone in turn."""
    if task.after and not undone_meanwhile:
        return True
    changes, _ = task.changes(ledger)
    for task_id in undone_meanwhile:
        if seal := _seal_of(ledger.events_of(task_id)):
            with suppress(NotKept):
                found = ledger.snapshot(seal.tree)
                changes = [each for each in changes if not same(each.after, found.entry(each.path))]
    return bool(changes)


def _load(ledger: Ledger, seal: Sealed, end: Ended | None) -> PastTask:
    try:
        after = ledger.snapshot(end.tree) if end and end.tree else None
        others = (end.others, end.shared) if isinstance(end, Paused) else ()
        return PastTask(seal, ledger.snapshot(seal.tree), after, *others)
    except NotKept as error:
        raise NotKept(f"the tree of task {seal.id} is no longer kept: {error}") from error


def undo(
    session: Session, root: Folder, given: Names, wanted: str | None, *, dry_run: bool, force: bool
) -> Undone:
    """Undo a task, or its changes at and under `paths`. `Workspace.undo` has the details."""
    ledger, own = session.ledger, session.task
    paths, task = relative_paths(session.root, given), find_task(session, wanted)
    if task is None:
        return Undone()
    plan, now = _plan(ledger, task, paths, keep=not dry_run)
    doubt = None
    if task.after is None and not (own and own.id == task.seal.id and session.sealed_here):
        doubt = NO_END
    elif now.head != task.before.head:
        doubt = HEAD_MOVED
    if doubt and plan.steps and not force:
        raise NeedsForce(doubt, plan.outcome)
    if dry_run:
        return plan.outcome

    outcome = Undone(task.seal.id)
    while True:
        if plan.steps:
            session.record(Undoing(task.seal.id, now.id))
        plan.carry_out(root)
        outcome = merged(outcome, plan.outcome)
        if not plan.opens_a_folder:
            return outcome
        plan, now = _plan(ledger, task, paths, keep=True)


def relative_paths(root: str, paths: Names) -> list[str]:
    """Return `paths` as a snapshot spells them. A link is the link itself, not what it leads to."""
    spelt = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        full = os.path.normpath(os.path.join(root, given))
        path = inside(root, full)
        if path is None:  # The root may have been named through a link.
            folder, name = os.path.split(full)
            path = inside(root, os.path.join(os.path.realpath(folder), name))
        if path is None or not os.fspath(given):
            raise ContractViolation(f"{shown(os.fspath(given))!r} is not a path inside the root")
        spelt.append(path)
    return spelt


def require_known(task: PastTask, after: Snapshot, paths: list[str]) -> None:
    """A mistyped path must not look like one that the task left as it was."""
    for path in paths:
        if not (task.before.entry(path) or after.entry(path) or task.before.hides(path)):
            raise ContractViolation(
                f"{shown(path)!r} was there neither before nor after task {task.seal.id}. "
                "`vac log --all` lists the other tasks, and --task picks one."
            )


def _plan(ledger: Ledger, task: PastTask, paths: list[str], *, keep: bool) -> tuple[Plan, Snapshot]:
    now = ledger.keep_tree(sealed=task.before) if keep else ledger.look_at_tree(task.before)
    after = task.after or now
    require_known(task, after, paths)
    spared = {*task.others, *task.shared}.difference(paths)  # To name a path is to ask for it.
    return Plan(task.seal.id, task.before, after, now, paths, spared), now


def _logs(ledger: Ledger) -> Iterator[list[Event]]:
    """Yield each log's events, from the newest. A task kept aside may be newer than the current."""
    current = ledger.events(earlier=False)
    for log_id in sorted([ledger.log.id or "", *ledger.past_ids()], reverse=True):
        yield ledger.events_of(log_id) if log_id and log_id != ledger.log.id else current


def _seal_of(events: list[Event]) -> Sealed | None:
    return events[0] if events and isinstance(events[0], Sealed) else None


def _undone_in(events: list[Event]) -> set[str]:
    return {event.task for event in events if isinstance(event, Undoing)}


def _is_called(task_id: str, wanted: str) -> bool:
    number = task_id.partition("-")[0]
    return wanted == task_id or (wanted.isdecimal() and wanted.lstrip("0") == number.lstrip("0"))
