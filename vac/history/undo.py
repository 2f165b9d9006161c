"""Putting files back as a task found them. An undo is itself a task, and so can be undone.

`plan` decides the steps and `putback` takes them. Nothing is remembered between them, so an undo
that was cut short is finished by running it again.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ..contract import Contract
from ..disk.folder import Folder
from ..disk.paths import inside
from ..errors import ContractViolation, shown
from ..options import Options
from ..state import Audit
from . import contents, databases, entries, git, putback, tasks
from .entries import Change, parents
from .ledger import Ledger
from .outcome import find_losses
from .plan import PARTLY, plan
from .putback import Undone
from .snapshot import Snapshot
from .tasks import TaskRow


class NeedsForce(ContractViolation):
    """An undo might take back more than the task did. `plan` is what it would do."""

    def __init__(self, reason: str, steps: Undone) -> None:
        super().__init__(f"{reason}. To undo it all the same, pass force=True.")
        self.reason, self.plan = reason, steps


def undo(
    ledger: Ledger,
    root: Folder,
    given: Any,
    name: object,
    since: object,
    lost: bool,
    dry_run: bool,
    force: bool,
) -> Undone:
    """Do what `Workspace.undo` describes."""
    tables, paths = ledger.tables, relative_paths(root.path, given)
    if name is not None and since is not None:
        raise ContractViolation("name one task to undo, or the first of several, but not both")
    first = find_task(ledger, name or since, lost=lost)
    if first is None:
        return Undone()
    later = tasks.select(tables, "number > ?", first.number) if since else []
    chosen = [*(catch_up(each) for each in later if _has_a_tree(each)), first]
    wanted = [(task, change) for task in chosen for change in _wanted(task, paths, lost=lost)]
    require_known(first, paths, [change for _, change in wanted])
    look(ledger, {change.path for _, change in wanted})

    outcome = Undone(first.id, skipped=_skipped(first))
    steps = plan(wanted, outcome, "named" if paths else "lost" if lost else "all")
    if steps and not (force or paths or lost) and (doubt := _doubt(ledger, chosen)):
        raise NeedsForce(doubt, _listed(steps, outcome))
    if steps and not dry_run:
        outcome.by = carry_out(ledger, root, steps, outcome, first.number)
    return _listed(steps, outcome)


def carry_out(
    ledger: Ledger, root: Folder, steps: list[Change], outcome: Undone, about: int | None
) -> str:
    """Take `steps`, each from what is there to what is wanted, as a task. Return its id."""
    paths = [step.path for step in steps]
    task = ledger.begin(Contract((), guard_only=True), Options(), {"paths": paths}, "undo")
    task.update(about=about)
    replaced = [
        entries.at(ledger.tables, path + log) for path in paths for log in ("", *databases.LOGS)
    ]
    contents.spare(ledger.tables, [each.sha256 for each in replaced if each])
    ledger.tables.commit()
    putback.take_steps(ledger.tables, root, steps, outcome)
    task.update(after=task.look().store())
    ledger.end(task, Audit(True, failure=None if outcome else "not all could be put back"))
    return task.id


def look(ledger: Ledger, paths: Iterable[str]) -> None:
    """Bring what the ledger knows of `paths` up to date. If a task is open, that is its work."""
    task = ledger.open_task()
    snapshot = Snapshot(ledger.tables, task.number if task else None)
    for path in paths:
        snapshot.name(path)
    snapshot.store()


def find_task(ledger: Ledger, name: object, *, lost: bool = False) -> TaskRow | None:
    """Return the task called `name`, the workspace's own, or the latest that changed anything.

    Raises:
        ContractViolation: If there is no task `name`, or it kept no tree.
    """
    tables = ledger.tables
    if name is not None or ledger.task:
        named = tasks.named(tables, ledger.task.id if ledger.task and name is None else name)
        if not _has_a_tree(named):
            raise ContractViolation(f"task {named.id} did not watch its root, and so kept no tree")
        return catch_up(named)
    if lost:
        if task := ledger.open_task():
            find_losses(task, catch_up(task).changes())
        task = tasks.latest(tables, "number IN (SELECT task FROM loss)")
        return task and catch_up(task)
    # A task that has been undone stays the latest, or a second undo would go further back.
    undone = {number for (number,) in tables.read("SELECT about FROM task WHERE owner = 'undo'")}
    for task in tasks.select(tables, "owner != 'undo' AND (ended IS NULL OR after > before)"):
        if _has_a_tree(task):
            changes = catch_up(task).changes()
            own = (each for each in changes if not task.is_by_another(each) or task.shared)
            if task.number in undone or not all(map(task.comes_and_goes, own)):
                return task
    return None


def catch_up(task: TaskRow) -> TaskRow:
    """Return `task`. If it is open, all that has changed until now is its work."""
    if task.ended is None:
        task.update(after=task.look().store())
    return task


def relative_paths(root: str, paths: Any) -> list[str]:
    """Return `paths` as the ledger spells them. A link is the link itself, not what it leads to."""
    spelt = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        folder, name = os.path.split(full := os.path.normpath(os.path.join(root, given)))
        path = inside(root, full)
        if path is None:  # The root may have been named through a link.
            path = inside(root, os.path.join(os.path.realpath(folder), name))
        if path is None or not os.fspath(given):
            raise ContractViolation(f"{shown(os.fspath(given))!r} is not a path inside the root")
        spelt.append(path)
    return spelt


def under(paths: Sequence[str], changes: list[Change]) -> list[Change]:
    """Return the changes at or under `paths`, or all if there are none."""
    named = set(paths)
    return [each for each in changes if not named or named & {"", each.path, *parents(each.path)}]


def require_known(task: TaskRow, paths: Sequence[str], changes: list[Change]) -> None:
    """A mistyped path must not look like one that the task left as it was."""
    for path in filter(None, paths):
        if not (entries.at(task.tables, path, task.before) or under([path], changes)):
            cause = f"{shown(path)!r} was there neither before nor after task {task.id}"
            raise ContractViolation(
                f"{cause}. `vac log --all` lists the others, and --task picks one."
            )


def _doubt(ledger: Ledger, chosen: list[TaskRow]) -> str | None:
    """Say why undoing these tasks might take back more than they did, if so."""
    own = ledger.task and ledger.task.number
    if any(not each.verdict and each.number != own and each.owner != "undo" for each in chosen):
        return "the task's end was never recorded, so later changes cannot be told from its own"
    then = entries.git_state(ledger.tables, chosen[-1].before)["tips"].get("", [])
    if git.tips(ledger.tables.root)[:1] != then[:1]:
        return "git's HEAD has moved since the task began"
    return None


def _has_a_tree(task: TaskRow) -> bool:
    return task.owner == "undo" or task.options.watch


def _wanted(task: TaskRow, paths: list[str], *, lost: bool) -> list[Change]:
    changes = task.changes(unseen=True)
    if lost:
        if not (task.verdict and task.losses()):  # No audit has looked, or none is on record.
            find_losses(task, task.changes())
        versions = task.losses()
        known = {each.path: each.after for each in changes}
        changes = [Change(path, versions[path], known.get(path)) for path in sorted(versions)]
    return under(paths, changes)


def _listed(steps: list[Change], outcome: Undone) -> Undone:
    for step in steps:
        if outcome.left.get(step.path) in (None, PARTLY) and step.path not in outcome.failed:
            (outcome.restored if step.after else outcome.removed).append(step.path)
            outcome.folders += [step.path] if step.only_folders else []
    outcome.left = dict(sorted(outcome.left.items()))
    outcome.failed = dict(sorted(outcome.failed.items()))
    return outcome


def _skipped(task: TaskRow) -> list[str]:
    found = entries.without_content(task.tables, task.before, "unkept = ?", entries.LEFT_OUT)
    return [each.path for each in found if not each.path.endswith("__pycache__")]
