"""Finding the task that `diff` and `undo` are about, and doing each to it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..changes import Undone
from ..disk.folder import Folder
from ..disk.paths import inside
from ..errors import ContractViolation, shown
from ..events import Ended, Paused, Sealed, Undoing, end_of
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
    undone: set[str] = set()
    for seal, end in _tasks(ledger, undone):
        if wanted is not None and not _is_called(seal.id, str(wanted)):
            continue
        if not seal.tree:
            if wanted is None:
                continue
            raise ContractViolation(f"task {seal.id} did not watch its root, and so kept no tree")
        has_end = end is not None and bool(end.tree)
        if wanted is None and end and has_end and not end.changed:
            continue
        try:
            after = ledger.snapshot(end.tree) if end and has_end else None
            others = (end.others, end.shared) if isinstance(end, Paused) else ()
            task = PastTask(seal, ledger.snapshot(seal.tree), after, *others)
        except NotKept as error:
            raise NotKept(f"the tree of task {seal.id} is no longer kept: {error}") from error
        # A task that has been undone stays the latest, or a second undo would go further back.
        if wanted is not None or has_end or seal.id in undone or task.changes(ledger)[0]:
            return task
    if wanted is not None:
        raise ContractViolation(
            f"there is no task {shown(str(wanted))}. `vac log --all` lists them."
        )
    return None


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


def _tasks(ledger: Ledger, undone: set[str]) -> Iterator[tuple[Sealed, Ended | None]]:
    """Yield each task from the newest, adding to `undone` those that an undo has since named."""
    current = ledger.events(earlier=False)
    undone.update(event.task for event in current if isinstance(event, Undoing))
    # A task that is kept aside may be newer than the current log.
    for log_id in sorted([ledger.log.id or "", *ledger.past_ids()], reverse=True):
        events = ledger.events_of(log_id) if log_id and log_id != ledger.log.id else current
        undone.update(event.task for event in events if isinstance(event, Undoing))
        if events and isinstance(events[0], Sealed):
            yield events[0], end_of(events)


def _is_called(task_id: str, wanted: str) -> bool:
    number = task_id.partition("-")[0]
    return wanted == task_id or (wanted.isdecimal() and wanted.lstrip("0") == number.lstrip("0"))
