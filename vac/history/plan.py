"""What an undo does to each path. Three entries decide: before the task, after it, and now."""

from __future__ import annotations

import os
from functools import cache

from . import databases, entries, putback
from .entries import Change, Entry, parents, same
from .putback import Undone
from .tasks import TaskRow

TICK = 0.02  # A file's time lags behind the clock by up to this many seconds.
ARCHIVES = ".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z"
PARTLY = "what an earlier task did to it, as it was changed between the tasks"
CHANGED = "it has changed since the task ended. Name it to put it back all the same"


def plan(wanted: list[tuple[TaskRow, Change]], outcome: Undone, way: str) -> list[Change]:
    """Return the steps, each from what is there to what is wanted, and note in `outcome` the rest.

    Args:
        wanted: The changes to take back, those of the latest task first.
        way: "named" if the person has named the paths, "lost" for losses alone, or else "all".
    """
    now: dict[str, Entry | None] = {}
    goal: dict[str, Entry | None] = {}
    losses, stay_deleted, partly, asides = cache(TaskRow.losses), False, [], []
    for task, change in wanted:
        for path in change.path, *parents(change.path):
            if path not in now:
                now[path] = goal[path] = entries.at(task.tables, path)
        path, before, _ = change
        if same(goal[path], before):
            continue
        if way != "named" and _has_changed_since(change, goal[path]):
            if same(goal[path], now[path]):
                outcome.left[path] = CHANGED
            else:  # A later task's change to it is still taken back.
                partly.append(path)
        elif way == "all" and (why := _why_leave(task, change, goal[path], path in losses(task))):
            outcome.left[path] = why
            stay_deleted |= bool(before and before.size and not goal[path])
        else:
            goal[path] = before
            for folder in parents(path) if before else ():
                there = goal[folder]
                if there and not there.is_folder and way != "all":
                    asides.append(Change(putback.aside(task.tables.root, folder), None, there))
                # A file may have been private only because its folder was.
                if not there or (not there.is_folder and way != "all"):
                    goal[folder] = entries.at(task.tables, folder, task.before)
                    outcome.left.pop(folder, None)
    steps = [Change(path, now[path], goal[path]) for path in now if not same(now[path], goal[path])]
    if not steps:
        return []
    _note_what_cannot_come_back(steps, outcome)
    chosen = list(dict.fromkeys(task for task, _ in wanted))
    rescues = _spare_what_the_task_did_not_make(steps, chosen, outcome, stay_deleted)
    steps += {each.path: each for each in rescues + asides}.values()
    steps = [
        each for each in steps if each.path not in outcome.left and each.path not in outcome.failed
    ]
    outcome.left = dict.fromkeys(partly, PARTLY) | outcome.left
    return sorted(steps, key=lambda each: each.path)


def _has_changed_since(change: Change, now: Entry | None) -> bool:
    was_folder, is_folder = (bool(each and each.is_folder) for each in change[1:])
    # An undo that was cut short may have cleared the place, or made a folder and not set its mode.
    is_half_undone = now.is_folder and was_folder if now else bool(change.before)
    return not (same(now, change.after) or (was_folder != is_folder and is_half_undone))


def _why_leave(task: TaskRow, change: Change, now: Entry | None, is_lost: bool) -> str | None:
    if task.owner == "undo" or (is_lost and not task.shared):
        return None
    if not task.is_its_work(change):
        return "you or another conversation changed it"
    if task.comes_and_goes(change):
        return "such files come and go"
    if now and now.gist and not is_lost and databases.is_in_use(f"{task.tables.root}/{now.path}"):
        return "the database is in use"
    return None


def _note_what_cannot_come_back(steps: list[Change], outcome: Undone) -> None:
    needed = {folder for path, _, wanted in steps if wanted for folder in parents(path)}
    for path, now, wanted in steps:
        if not wanted or putback.only_mode_differs(now, wanted):
            continue
        if not (wanted.chunks or (wanted.is_folder and (not wanted.unkept or path in needed))):
            why = wanted.unkept or ("it was pruned" if wanted.sha256 else "it was a special file")
            matters = wanted.is_file or path.endswith(".git")
            (outcome.failed if matters else outcome.left)[path] = f"there is no copy: {why}"
        elif now and not (now.chunks or now.is_folder):
            outcome.failed[path] = "what is there now cannot be kept first"


def _spare_what_the_task_did_not_make(
    steps: list[Change], chosen: list[TaskRow], outcome: Undone, stay_deleted: bool
) -> list[Change]:
    """Leave alone what must not be removed. Return steps that save what would be overwritten."""
    left, failed, first = outcome.left, outcome.failed, chosen[-1]
    root = first.tables.root
    put_back = {wanted.sha256 for path, _, wanted in steps if wanted and path not in failed}
    new_folders = {
        path
        for path, now, wanted in steps
        if now and now.is_folder and not (wanted and wanted.is_folder)
    }
    repositories = {path for path in new_folders if os.path.lexists(f"{root}/{path}/.git")}
    rescues = []
    for path, now, wanted in steps:
        if not repositories.isdisjoint([path, *parents(path)]):
            (failed if wanted else left)[path] = "it belongs to a new repository"
        if now is None or path in left or path in failed:
            continue
        is_older = not (now.is_folder or now.sha256 in put_back or _is_of_their_time(now, chosen))
        if wanted:
            # A file may change and keep its time, as a database does through its log.
            is_the_same = now.inode == wanted.inode and (now.backup or now.mtime == wanted.mtime)
            if is_older and now.is_file and now.sha256 != wanted.sha256 and not is_the_same:
                rescues += _rescue(first, now)
        elif failed:
            left[path] = putback.NOT_ALL_BACK
        elif not (now.chunks or now.is_folder):
            left[path] = "it cannot be kept first"
        elif is_older:
            left[path] = "it is older than the task"
        elif stay_deleted and path.endswith(ARCHIVES):
            left[path] = "it may hold a file that is not put back"
    for folder in new_folders & {folder for path in left for folder in parents(path)}:
        left.setdefault(folder, putback.NOT_EMPTY)
    return rescues


def _is_of_their_time(file: Entry, chosen: list[TaskRow]) -> bool:
    """Whether a file was written during one of these tasks, or since the latest began."""
    latest, *earlier = chosen
    time = file.mtime / 1e9
    return time >= latest.began - TICK or any(
        task.began - TICK <= time <= (task.ended or time) for task in earlier
    )


def _rescue(task: TaskRow, moved_in: Entry) -> list[Change]:
    """An older file was moved over another. Unless it has a twin, it goes back, or else aside."""
    tables = task.tables
    twins = entries.select(
        tables, "sha256 = ? AND path != ?", moved_in.sha256, os.fsencode(moved_in.path)
    )
    if any(each.until is None for each in twins):
        return []
    for path in (each.path for each in twins if each.until and each.until > task.before):
        full = f"{tables.root}/{path}"
        if os.path.isdir(os.path.dirname(full)) and not os.path.lexists(full):
            return [Change(path, None, moved_in)]
    return [Change(putback.aside(tables.root, moved_in.path), None, moved_in)]
