"""The audit. It believes bytes only: not a timestamp, not a receipt alone, not an earlier audit.

`run_code` runs what may take minutes. Then `judge`, under the lock, hashes each required file
against its receipt, and looks for what else fails the task.
"""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .contract import Expect
from .disk.file import sha256_of, stamp
from .disk.paths import locate
from .errors import NAME_ROOM, Problem, WriteRefused, listing, plural, shown
from .proposal import is_shadowed
from .read.version import Version
from .state import Audit, Command, Entry, Event
from .task import Task

MISSING = Problem("missing", "There is no file at this path.")
NO_RECEIPT = Problem(
    "unverified", "A file is there, but this task did not deliver it.", option="adopt"
)
CHANGED = Problem("unverified", "The file has changed since it was delivered.", option="adopt")
IRREGULAR = Problem("unverified", "What is there is not a regular file inside the workspace.")
SHADOWED = Problem("unverified", "It is in a subfolder, and another of its name is now at the top.")


def run_code(root: str, task: Task) -> dict[str, Any]:
    """Run the task's `must_pass`, and its claims if they may run code. Return that for `judge`."""
    ran = {}
    if task.options.must_pass:
        from .sandbox.shell_command import run  # It brings subprocess, which is slow to import.

        ran["commands"] = [
            run(each, root, task.limits.command_seconds) for each in task.options.must_pass
        ]
    if task.contract.terms.get("allow_exec"):
        ran["claims"] = _verify_claims(root, task, allow_exec=True)
    return ran


def judge(root: str, task: Task, fresh: Event | None, doubt: str | None, **known: Any) -> Audit:
    """Judge `task` from the disk.

    Args:
        fresh: A file that gate 4 has read back under the same lock, so that it is not read again.
        doubt: Why no file can count, if so.
        known: What `run_code` returned, and any `failure`.
    """
    entries, problems = _examine_all(root, task, fresh), dict[str, Problem]()
    for number, (name, path, problem, _) in enumerate(entries):
        if doubt:
            problem = Problem("missing" if problem is MISSING else "unverified", f"{doubt}.")
            entries[number] = Entry(name, path, problem)
        if problem and "*" in name and "*" not in path:
            problem = replace(problem, cause=f"{shown(path, NAME_ROOM)}: {problem.cause}")
        if problem:
            problems.setdefault(name, problem)
    if "claims" not in known:
        known["claims"] = _verify_claims(root, task, allow_exec=False)
    known.setdefault("commands", list(map(Command, task.options.must_pass)))
    others = {
        path: why for path, why in task.interrupted.items() if not task.contract.names_for(path)
    }
    return Audit(True, entries, problems, _losses(root, task), interrupted=others, **known)


def adoptable(root: str, task: Task) -> list[str]:
    """Return the paths at which there is a required file with no good receipt."""
    paths = [
        each.path
        for each in _examine_all(root, task, None)
        if each.problem and "*" not in each.path
    ]
    for name in task.contract.patterns:
        paths += _old_matches(root, task, name)[0]
    return [path for path in dict.fromkeys(paths) if os.path.lexists(f"{root}/{path}")]


def is_affordable(task: Task, fresh: Event) -> bool:
    """Whether one more write can afford to audit a task that was complete already."""
    limits, noted = task.limits, task.noted
    return (
        len(task.receipts) + len(noted["protected"]) <= limits.quick_audit_files
        and noted.get("files", 0) <= limits.quick_audit_tree
        and _size(task) - fresh.version.size <= limits.quick_audit_bytes
    )


def _size(task: Task) -> int:
    return sum(each.version.size for each in task.receipts.values())


def _examine_all(root: str, task: Task, fresh: Event | None) -> list[Entry]:
    """Return an entry for each required file, in the contract's order."""

    def examine(name: str) -> list[Entry]:
        paths = [] if "*" in name else task.deliveries[name] or task.paths_of(root, name)
        entries = [
            Entry(name, path, why)
            for path, why in task.interrupted.items()
            if name in task.contract.names_for(path)
        ]
        entries += [_examine(root, task, name, path, fresh) for path in paths]
        return entries + (_examine_matches(root, task, name, fresh) if "*" in name else [])

    # hashlib lets go of the GIL, so for many bytes threads pay for their start.
    if _size(task) > task.limits.parallel_audit:
        with suppress(RuntimeError):  # No pool can be had once the main thread has ended.
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return [entry for each in pool.map(examine, task.deliveries) for entry in each]
    return [entry for name in task.deliveries for entry in examine(name)]


def _examine(root: str, task: Task, name: str, path: str, fresh: Event | None) -> Entry:
    receipt = task.deliveries[name].get(path)
    if receipt and fresh and receipt.path == fresh.path:
        return Entry(name, path, receipt.problem, receipt)
    try:
        _, real, exists = locate(root, "./" + path)
    except WriteRefused:
        real, exists = path, False
    if receipt and exists and is_shadowed(root, task.contract, name, real):
        return Entry(name, path, SHADOWED, receipt)
    if receipt and exists and _holds(root, real, receipt.version):
        return Entry(name, path, receipt.problem or _miscited(root, task, receipt), receipt)

    problem = IRREGULAR if os.path.lexists(f"{root}/{path}") else MISSING
    if exists:
        problem = CHANGED if receipt else NO_RECEIPT
    refusal = task.refusals.get(real)
    if refusal and (why := refusal.problem) and refusal.stamp == stamp(f"{root}/{real}"):
        cause = f"{problem.cause} The last write to it was refused: {why.code}{why.cause}"
        is_about_it = exists and refusal.how == "adopt"
        problem = why if is_about_it else replace(why, reason=problem.reason, cause=cause)
    return Entry(name, path, problem, receipt)


def _examine_matches(root: str, task: Task, name: str, fresh: Event | None) -> list[Entry]:
    """Every match that the task made must pass, and there must be enough of them."""
    receipts, (stale, older) = task.deliveries[name], _old_matches(root, task, name)
    # An agent that makes files by itself may rename them too. One that vac wrote must stay.
    paths = {path for path in receipts if receipts[path].how != "adopt"}
    paths = paths.union(task.paths_of(root, name)).difference(stale, older)
    entries = [_examine(root, task, name, path, fresh) for path in sorted(paths)]
    made = len({each.receipt.path if each.receipt else each.path for each in entries})
    if made < (needed := task.contract.expect.get(name, Expect).min_files):
        cause = (
            f"This task has made {plural(made, 'new file')} of this pattern, and it needs {needed}."
        )
        cause += f" These came out as they were: {listing(stale)}." if stale else ""
        cause += f" It ignored {plural(len(older), 'older file')}." if older else ""
        problem = Problem("unverified" if made else "missing", cause)
        if stale:
            problem = Problem("stale", cause, option="allow_same")
        entries.append(Entry(name, task.contract.path_of(name), problem))
    return entries


def _old_matches(root: str, task: Task, name: str) -> tuple[list[str], list[str]]:
    """Return the matches that have the bytes that the task found: those written again, and the rest."""
    stale, older = list[str](), list[str]()
    for path in (
        set(task.paths_of(root, name)).intersection(task.files).difference(task.deliveries[name])
    ):
        real = os.path.realpath(f"{root}/{path}")
        if _holds(root, real, task.files[path].found):
            (older if (path, stamp(real)) in task.not_its_work else stale).append(path)
    return sorted(stale), older


def _holds(root: str, path: str, version: Version) -> bool:
    full = os.path.join(root, path)
    with suppress(OSError):
        return os.lstat(full).st_size == version.size and sha256_of(full) == version.sha256
    return False


def _miscited(root: str, task: Task, receipt: Event) -> Problem | None:
    """A report's sources may have changed since it was written, so its links are checked again."""
    if not (task.contract.sources and task.options.locks):
        return None
    from .expectations import miscited

    return miscited(root, task.contract, receipt.asked)


def _losses(root: str, task: Task) -> dict[str, str]:
    """Return the files that vac itself has left broken, and the protected ones that changed."""
    losses = {
        path: "broken"
        for path, each in task.receipts.items()
        if each.problem
        and not each.names
        and task.files[path].found
        and _holds(root, path, each.version)
    }
    then, now = task.noted["protected"], task.protected_files(root)
    for path, _ in then.items() ^ now.items():
        losses[path] = "changed" if path in now else "deleted"
    return dict(sorted(losses.items()))


def _verify_claims(root: str, task: Task, *, allow_exec: bool) -> Any:
    if "claims" not in task.contract.terms:
        return None
    from .claims import verify  # The core loads the claims only for a contract that has some.

    return verify(task.contract.terms["claims"], root, allow_exec=allow_exec)
