"""Putting files back as a task found them. An undo is itself a task, and so can be undone.

Three entries decide each path: the one before the task, after it, and now. Nothing else is
remembered between the steps, so an undo that was cut short is finished by running it again.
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
from .entries import Change, Entry, parents, same
from .ledger import Ledger
from .putback import Undone
from .snapshot import Snapshot
from .tasks import TaskRow

TICK = 0.02  # A file's time lags behind the clock by up to this many seconds.


class NeedsForce(ContractViolation):
    """An undo might take back more than the task did. `plan` is what it would do."""

    def __init__(self, reason: str, plan: Undone) -> None:
        super().__init__(f"{reason}. To undo it all the same, pass force=True.")
        self.reason, self.plan = reason, plan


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
    if lost and first.ended is None:
        ledger.find_losses(first)
    later = tasks.select(tables, "number > ?", first.number) if since else []
    chosen = [*(catch_up(each) for each in later if _has_a_tree(each)), first]
    wanted = [(task, change) for task in chosen for change in _wanted(task, paths, lost=lost)]
    require_known(first, paths, [change for _, change in wanted])
    look(ledger, {change.path for _, change in wanted})

    outcome = Undone(first.id, skipped=_skipped(first))
    steps = _plan(wanted, outcome, is_asked=bool(paths))
    steps = _without_what_must_stay(steps, first, outcome)
    if steps and not (force or paths or lost):
        own = ledger.task and ledger.task.number
        if any(
            task.verdict is None and task.number != own and task.owner != "undo" for task in chosen
        ):
            reason = (
                "the task's end was never recorded, so later changes cannot be told from its own"
            )
            raise NeedsForce(reason, _listed(steps, outcome))
        if (
            git.tips(root.path)[:1]
            != entries.git_state(tables, first.before)["tips"].get("", [])[:1]
        ):
            raise NeedsForce("git's HEAD has moved since the task began", _listed(steps, outcome))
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
    snapshot = Snapshot(ledger.tables, task and task.number)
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
        task = tasks.named(tables, ledger.task.id if ledger.task and name is None else name)
        if not _has_a_tree(task):
            raise ContractViolation(f"task {task.id} did not watch its root, and so kept no tree")
        return catch_up(task)
    if lost:
        if task := ledger.open_task():
            ledger.find_losses(catch_up(task))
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


def _has_a_tree(task: TaskRow) -> bool:
    return task.owner == "undo" or task.options.watch


def _wanted(task: TaskRow, paths: list[str], *, lost: bool) -> list[Change]:
    changes = task.changes(unseen=True)
    if lost:
        versions = task.losses()
        known = {each.path: each.after for each in changes}
        changes = [Change(path, versions[path], known.get(path)) for path in sorted(versions)]
    return under(paths, changes)


def _plan(wanted: list[tuple[TaskRow, Change]], outcome: Undone, *, is_asked: bool) -> list[Change]:
    """Return the steps that take each path back, through the latest task first."""
    now: dict[str, Entry | None] = {}
    planned: dict[str, Entry | None] = {}
    losses = {
        task.number: task.losses() for task in {task.number: task for task, _ in wanted}.values()
    }
    for task, change in wanted:
        path = change.path
        if path not in now:
            now[path] = planned[path] = entries.at(task.tables, path)
        if same(planned[path], change.before):
            continue
        why = (
            None
            if is_asked
            else _reason_to_leave(task, change, planned[path], path in losses[task.number])
        )
        if why:
            outcome.left[path] = why
            continue
        planned[path] = change.before
        for folder in parents(path) if change.before else ():
            if folder not in now:
                now[folder] = planned[folder] = entries.at(task.tables, folder)
            if not planned[folder]:  # A file may have been private only because its folder was.
                planned[folder] = entries.at(task.tables, folder, task.before)
                outcome.left.pop(folder, None)
    return [
        Change(path, now[path], planned[path])
        for path in sorted(now)
        if not same(now[path], planned[path])
    ]


def _reason_to_leave(task: TaskRow, change: Change, now: Entry | None, is_lost: bool) -> str | None:
    before, after = change.before, change.after
    # An undo that was cut short may have cleared the place, or made a folder and not set its mode.
    is_swapped = bool(before and before.is_folder) != bool(after and after.is_folder)
    is_half_undone = is_swapped and (
        now.is_folder and not (after and after.is_folder) if now else bool(before)
    )
    if not (same(now, after) or is_half_undone):
        return "it changed after the task ended"
    if task.owner == "undo" or (is_lost and not task.shared):
        return None
    if not (task.is_its_work(change) or is_lost):
        return "you or another conversation changed it"
    if is_lost:
        return None
    if task.comes_and_goes(change):
        return "such files come and go"
    if (
        now
        and now.chunks
        and now.is_file
        and contents.load(task.tables, now.sha256).data.startswith(databases.MAGIC)
    ):
        return (
            "the database is in use"
            if databases.is_in_use(f"{task.tables.root}/{now.path}")
            else None
        )
    return None


def _without_what_must_stay(steps: list[Change], first: TaskRow, outcome: Undone) -> list[Change]:
    """Leave out what cannot be put back, and remove only what the task made."""
    root, left, failed = first.tables.root, outcome.left, outcome.failed
    for path, now, wanted in steps:
        if not wanted or putback.only_mode_differs(now, wanted):
            continue
        if not (
            wanted.chunks
            or (
                wanted.is_folder
                and (not wanted.unkept or any(s.path.startswith(path + "/") for s in steps))
            )
        ):
            (failed if wanted.is_file or path.endswith(".git") else left)[path] = (
                f"there is no copy: {wanted.unkept or 'it was pruned'}"
            )
        elif now and not (now.chunks or now.is_folder):
            failed[path] = "what is there now cannot be kept first"
    put_back = {each.after.sha256 for each in steps if each.after and each.path not in failed}
    new_folders = {
        path
        for path, now, wanted in steps
        if now and now.is_folder and not (wanted and wanted.is_folder)
    }
    repositories = {path for path in new_folders if os.path.lexists(f"{root}/{path}/.git")}
    for path, now, wanted in steps:
        if not repositories.isdisjoint([path, *parents(path)]):
            (failed if wanted else left)[path] = "it belongs to a new repository"
        elif wanted or not now:
            continue
        elif failed:
            left[path] = putback.NOT_ALL_BACK
        elif not (now.chunks or now.is_folder):
            left[path] = "it cannot be kept first"
        elif not (
            now.is_folder or now.mtime >= (first.began - TICK) * 1e9 or now.sha256 in put_back
        ):
            left[path] = "it is older than the task"
    for folder in new_folders & {folder for path in left for folder in parents(path)}:
        left.setdefault(folder, putback.NOT_EMPTY)
    return [each for each in steps if each.path not in left and each.path not in failed]


def _listed(steps: list[Change], outcome: Undone) -> Undone:
    for step in steps:
        if step.path not in outcome.left and step.path not in outcome.failed:
            (outcome.restored if step.after else outcome.removed).append(step.path)
            outcome.folders += [step.path] if step.only_folders else []
    outcome.left, outcome.failed = (
        dict(sorted(outcome.left.items())),
        dict(sorted(outcome.failed.items())),
    )
    return outcome


def _skipped(task: TaskRow) -> list[str]:
    folders = "number IN (SELECT number FROM file WHERE content IS NULL) AND unkept = ?"
    found = entries.select(
        task.tables, f"{folders} AND {entries.AT}", entries.LEFT_OUT, task.before, task.before
    )
    return sorted(each.path for each in found if not each.path.endswith("__pycache__"))
