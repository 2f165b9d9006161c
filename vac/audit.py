"""The audit. It believes bytes only: not a timestamp, not a receipt alone, not an earlier audit.

`run_code` runs what may take minutes. Then `judge`, under the lock, hashes each required file
against its receipt, and looks for what else fails the task.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from os.path import realpath

from .contract import Expect
from .disk.file import stamp
from .disk.globs import matches
from .disk.paths import locate
from .errors import NAME_ROOM, Problem, WriteRefused, shown
from .proposal import is_shadowed
from .state import Audit, Entry, Event
from .task import Task

MISSING = Problem("missing", "There is no file at this path.")
NO_RECEIPT = Problem(
    "unverified", "A file is there, but this task did not deliver it.", option="adopt"
)
CHANGED = Problem("unverified", "The file has changed since it was delivered.", option="adopt")
IRREGULAR = Problem("unverified", "What is there is not a regular file inside the workspace.")
SHADOWED = Problem("unverified", "It is in a subfolder, and another of its name is now at the top.")


def run_code(task: Task, *, may_run: bool = True) -> Audit:
    """Run the task's `must_pass` and verify its claims, or say that code has yet to run."""
    if not (task.options.must_pass or task.contract.terms):
        return Audit()
    from .expectations.whole_task import commands_and_claims

    seconds = task.limits.command_seconds if may_run else None
    return commands_and_claims(task.root, task.contract, task.options.must_pass, seconds)


def judge(
    task: Task, ran: Audit | None, written: Event | None = None, doubt: str | None = None
) -> Audit:
    """Judge `task` from the disk, and note what is still owed.

    Args:
        ran: What `run_code` returned. Without it, nothing that would run code can pass.
        written: A file that gate 4 has read back under the same lock, so that it is not read again.
        doubt: Why no file can count, if so.
    """
    if ran is None:
        ran = run_code(task, may_run=False)
    entries, problems = [], dict[str, Problem]()
    for name, path, problem, receipt in _examine_all(task, written):
        if doubt:
            problem = Problem("missing" if problem is MISSING else "unverified", f"{doubt}.")
        entries.append(Entry(name, path, problem, receipt))
        if problem and "*" in name and "*" not in path:
            problem = replace(problem, cause=f"{shown(path, NAME_ROOM)}: {problem.cause}")
        if problem:
            problems.setdefault(name, problem)
    task.owed = task.owed.fromkeys(problems)
    others = {
        path: why for path, why in task.interrupted.items() if not task.contract.names_for(path)
    }
    return Audit(
        True,
        entries,
        problems,
        _losses(task),
        {},
        others,
        ran.commands,
        ran.claims,
        ran.failure or doubt,
    )


def is_due(task: Task, written: Event, *, was_owed: bool) -> bool:
    """Whether a write audits its task: the last that was owed does, and later ones if cheap."""
    if task.id is None or task.owed or task.options.must_pass:
        return False
    return was_owed or (
        len(task.receipts) + len(task.noted["protected"]) <= task.limits.quick_audit_files
        and task.noted.get("files", 0) <= task.limits.quick_audit_tree
        and _size(task) - written.version.size <= task.limits.quick_audit_bytes
    )


def adoptable(task: Task) -> list[str]:
    """Return the paths of the required files that are there, but for a pattern's older matches."""
    return [
        path
        for name in task.contract.names
        for path in sorted({*task.paths_of(name), task.contract.path_of(name)})
        if stamp(f"{task.root}/{path}")
        if not ("*" in name and _has_old_stamp(task, path) and _has_old_bytes(task, path))
    ]


def _size(task: Task) -> int:
    return sum(each.version.size for each in task.receipts.values())


def _examine_all(task: Task, written: Event | None) -> list[Entry]:
    """Return an entry for each required file, in the contract's order."""

    def examine(name: str) -> list[Entry]:
        entries = [
            Entry(name, path, why)
            for path, why in task.interrupted.items()
            if name in task.contract.names_for(path)
        ]
        if "*" in name:
            return entries + _examine_matches(task, name, written)
        return entries or [_examine(task, name, task.paths_of(name)[0], written)]

    # hashlib lets go of the GIL, so for many bytes threads pay for their start.
    if _size(task) > task.limits.parallel_audit:
        with suppress(RuntimeError):  # No pool can be had once the main thread has ended.
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor() as pool:
                return [*chain(*pool.map(examine, task.contract.names))]
    return [*chain(*map(examine, task.contract.names))]


def _examine(task: Task, name: str, path: str, written: Event | None) -> Entry:
    receipt = task.deliveries[name].get(path)
    if receipt and written and receipt.path == written.path:
        return Entry(name, path, receipt.problem, receipt)
    real, exists = path, False
    with suppress(WriteRefused):
        _, real, exists = locate(task.root, "./" + path)
    full = f"{task.root}/{real}"
    if receipt and exists and is_shadowed(task, name, real):
        return Entry(name, path, SHADOWED)
    if receipt and exists and receipt.version.is_at(full):
        return Entry(name, path, receipt.problem or _miscited(task, path), receipt)

    problem = IRREGULAR if stamp(f"{task.root}/{path}") else MISSING
    if exists:
        problem = CHANGED if receipt else NO_RECEIPT
    refusal = task.refusals.get(real)
    if refusal and (why := refusal.problem) and refusal.stamp == stamp(full):
        cause = f"{problem.cause} The last write to it was refused: {why.code}{why.cause}"
        is_about_it = exists and refusal.how == "adopt"
        problem = why if is_about_it else replace(why, reason=problem.reason, cause=cause)
    return Entry(name, path, problem, receipt)


def _examine_matches(task: Task, name: str, written: Event | None) -> list[Entry]:
    """Every match that the task made must pass, and there must be enough of them."""
    receipts = task.deliveries[name]
    # An agent that makes files by itself may rename them too. One that vac wrote must stay.
    paths = {*task.paths_of(name), *(path for path in receipts if receipts[path].how != "adopt")}
    # One that was made again, and has a fault, is this task's work however old its bytes are.
    faulty = [
        each.path
        for each in task.refusals.values()
        if each.how == "adopt" and each.problem and each.problem.reason != "stale"
    ]
    old = {path for path in paths.difference(receipts, faulty) if _has_old_bytes(task, path)}
    entries = [_examine(task, name, path, written) for path in sorted(paths - old)]
    made = len({each.receipt.path if each.receipt else each.path for each in entries})
    if made >= task.contract.expect.get(name, Expect).min_files:
        return entries
    from .expectations.whole_task import too_few

    stale = [path for path in old if not _has_old_stamp(task, path)]
    problem = too_few(task.contract, name, made, old, stale, task.refusals)
    return [*entries, Entry(name, task.contract.path_of(name), problem)]


def _has_old_bytes(task: Task, path: str) -> bool:
    return path in task.files and task.files[path].found.is_at(realpath(f"{task.root}/{path}"))


def _has_old_stamp(task: Task, path: str) -> bool:
    return stamp(realpath(f"{task.root}/{path}")) in task.not_its_work


def _miscited(task: Task, path: str) -> Problem | None:
    """A report's sources may have changed since it was written, so its links are checked again."""
    if not (task.contract.sources and task.options.locks):
        return None
    from .expectations import miscited

    return miscited(task.root, task.contract, path)


def _losses(task: Task) -> dict[str, str]:
    """Return the files that vac itself has left broken, and the protected ones that changed."""
    losses = {
        path: "broken"
        for path, each in task.receipts.items()
        if each.problem
        and not each.names
        and task.files[path].found
        and not matches(path, task.options.ignore)
        if each.version.is_at(f"{task.root}/{path}")
    }
    now = task.protected_files()
    for path, _ in sorted(task.noted["protected"].items() ^ now.items()):
        losses[path] = "changed" if path in now else "deleted"
    return losses
