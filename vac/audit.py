"""The audit. It believes bytes only: not a timestamp, not a receipt alone, not an earlier audit.

`run_code` runs what may take minutes. Then `judge`, under the lock, hashes each required file
against its receipt, and looks for what else fails the task. `Audit.status` adds that up.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from .contract import Contract
from .disk import globs
from .disk.file import Stream
from .disk.paths import locate, matches
from .errors import WriteRefused, plural
from .events import Found, Written
from .limits import Limits
from .problem import Problem
from .sealing import protected_files
from .session import TAMPERED, Session
from .state import Audit, CommandResult, Entry, Loss
from .task import Task
from .verdict import Outcome

MAX_THREADS = 8

MISSING = Problem("missing", "There is no file at this path.")
NO_RECEIPT = Problem("no_receipt", "A file is there, but this task did not deliver it.")
CHANGED = Problem("changed", "The file has changed since it was delivered.")
IRREGULAR = Problem("unverified", "What is there is not a regular file inside the workspace.")
ENDED = Problem("unverified", "The task was ended from outside, so nothing counts as delivered.")
SHADOWED = Problem(
    "unverified",
    "It was delivered in a subfolder, but another file of this name is now at the top.",
)


@dataclass(frozen=True)
class Ran:
    """The results of the parts of an audit that run code. Those never run under the lock."""

    commands: tuple[CommandResult, ...] = ()
    claims: Outcome | None = None


NOTHING_RUN = Ran()


def run_code(session: Session, *, must_pass: bool) -> Ran:
    """Run the task's `must_pass` commands if asked to, and its claims if they may run code."""
    task, root, seconds = session.task, session.root, session.limits.command_seconds
    if task is None or not task.runs_code:
        return NOTHING_RUN
    from . import commands  # It brings subprocess, which is slow to import.

    results = [commands.run(each, root, seconds) for each in task.rules.must_pass if must_pass]
    claims = _verify_claims(root, task.contract, allow_exec=True) if task.claims_run_code else None
    return Ran(tuple(results), claims)


def judge(
    session: Session, ran: Ran, failure: str | None, fresh: Written | None, *, keep: bool
) -> Audit:
    """Judge the session's task from the disk. The caller holds the lock.

    `fresh` is a file that gate 4 has read back under that same lock, so it is not read again.
    With `keep`, a watched tree is kept as it is now.
    """
    root, task = session.root, session.task
    if task is None:
        return _without_a_task(session, failure)
    entries = examine_files(session, task, fresh)
    if renamed := session.folder.renamed():
        gone = Problem("missing", f"The root folder {renamed}, so give it its old name again.")
        entries = [Entry(each.name, each.path, gone) for each in entries]
    if session.tampered:
        tampered = Problem("unverified", TAMPERED)
        entries = [Entry(each.name, each.path, each.problem or tampered) for each in entries]
    interrupted = task.interrupted.items()
    result = Audit(
        has_task=True,
        entries=entries,
        losses=_losses(root, task),
        interrupted={path: why for path, why in interrupted if not task.contract.match(path)},
        commands=ran.commands or [CommandResult(each) for each in task.rules.must_pass],
        claims=_verify_claims(root, task.contract) if ran.claims is None else ran.claims,
        failure=failure,
    )
    if not task.rules.watch:
        return result
    from .losses import watch  # Most uses of the library do without it.

    return watch.add_to(result, session, task, keep=keep)


def examine_files(session: Session, task: Task, fresh: Written | None = None) -> list[Entry]:
    """Return an entry for each required file, in the contract's order."""
    root, contract = session.root, task.contract
    files = [(name, path) for name in contract.names for path in _paths(root, task, name)]
    by_name: dict[str, list[Entry]] = {name: [] for name in contract.names}
    for path, problem in task.interrupted.items():
        if name := contract.match(path):
            by_name[name].append(Entry(name, path, problem))
    for entry in _examine_all(session, task, files, fresh):
        by_name[entry.name].append(entry)
    for name in contract.patterns:
        if too_few := _too_few(by_name[name], task.files_needed(name)):
            by_name[name].append(Entry(name, contract.path_of(name), too_few))
    return [entry for entries in by_name.values() for entry in entries]


def adoptable(session: Session, task: Task) -> list[str]:
    """Return the paths at which there is a required file with no good receipt."""
    entries = examine_files(session, task)
    paths = [each.path for each in entries if each.problem and each.problem.reason != "missing"]
    # An old match that is as it was has no entry, and yet `allow_same` lets it count.
    paths += [
        path
        for path, found in task.seal.found.items()
        if task.contract.patterns_matching(path)
        and matches(path, task.rules.allow_same)
        and found.path not in task.receipts
    ]
    return [path for path in dict.fromkeys(paths) if "*" not in path]


def is_affordable(task: Task, fresh: Written | None, limits: Limits) -> bool:
    """Whether a write should audit the task. The cost of a write must not grow with the task."""
    was_withheld = fresh is not None and fresh.name and fresh.withheld
    if task.runs_code or was_withheld:
        return False
    if task.looks_newly_complete:  # That happens once, so it may cost what it must.
        return True
    deliveries = task.deliveries.values()
    if task.seal.tree_files > limits.quick_audit_tree or len(deliveries) > limits.quick_audit_files:
        return False
    if not all(deliveries):
        return False  # A name has no receipt, so the answer is known.
    # With `watch`, the audit reads every file that the task wrote, required or not.
    written = len(task.receipts) if task.rules.watch else sum(map(len, deliveries))
    if written + len(task.seal.protected) > limits.quick_audit_files:
        return False
    receipts = task.receipts.values() if task.rules.watch else _receipts(task)
    return sum(each.bytes for each in receipts if each is not fresh) <= limits.quick_audit_bytes


def is_shadowed(root: str, contract: Contract, name: str, real: str) -> bool:
    """Whether `name` is bare, and a file other than `real` has it at the top of the root."""
    if name == real or not contract.is_bare(name) or contract.match(name) != name:
        return False
    top = os.path.join(root, name)
    try:
        if stat.S_ISDIR(os.lstat(top).st_mode):
            return False
    except FileNotFoundError:
        return False
    return os.path.realpath(top) != os.path.realpath(os.path.join(root, real))


def _without_a_task(session: Session, failure: str | None) -> Audit:
    entries = []
    if session.lost_task:
        contract = session.lost_task.contract
        failure = failure or "the task was ended from outside"
        for name in contract.names:
            path = contract.path_of(name)
            is_there = os.path.lexists(os.path.join(session.root, path))
            entries.append(Entry(name, path, ENDED if is_there else MISSING))
    return Audit(entries=entries, failure=failure)


def _paths(root: str, task: Task, name: str) -> list[str]:
    """Return where to look for `name`: for a pattern, at every match that the task made."""
    receipts = task.deliveries[name]
    if name not in task.contract.patterns:
        return list(receipts) or [task.contract.path_of(name)]
    there = [
        path for path in globs.find(root, task.contract.globs_of(name)) if not task.protects(path)
    ]
    made = {
        path for path in there if path in receipts or not _is_as_found(root, task.found(name, path))
    }
    # An agent that makes files by itself may rename them too. One that vac wrote must stay.
    written = {path for path, receipt in receipts.items() if receipt.how != "adopt"}
    return sorted(made | written)


def _is_as_found(root: str, found: Found | None) -> bool:
    if found is None or found.version is None:
        return found is not None
    with suppress(OSError):
        return _holds(os.path.join(root, found.path), found.version.bytes, found.version.sha256)
    return False


def _too_few(entries: list[Entry], needed: int) -> Problem | None:
    made = len({entry.receipt.real if entry.receipt else entry.path for entry in entries})
    if made >= needed:
        return None
    cause = f"This task has made {plural(made, 'file')} of this pattern, and it needs {needed}."
    return Problem("unverified" if made else "missing", cause)


def _receipts(task: Task) -> Iterator[Written]:
    for receipts in task.deliveries.values():
        yield from receipts.values()


def _examine_all(
    session: Session, task: Task, files: list[tuple[str, str]], fresh: Written | None
) -> list[Entry]:
    def examine(file: tuple[str, str]) -> Entry:
        name, path = file
        receipt = task.deliveries[name].get(path)
        is_fresh = receipt is not None and receipt is fresh
        problem = None if is_fresh else _problem(session.root, task, name, path, receipt)
        return Entry(name, path, problem, receipt)

    # hashlib lets go of the GIL, so for many bytes threads pay for their start.
    size = sum(each.bytes for each in _receipts(task))
    if len(files) > 1 and size > session.limits.parallel_audit:
        with suppress(RuntimeError):  # No pool can be had once the main thread has ended.
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
                return list(pool.map(examine, files))
    return list(map(examine, files))


def _problem(
    root: str, task: Task, name: str, path: str, receipt: Written | None
) -> Problem | None:
    """Return why the file at `path` does not deliver `name`, if it does not."""
    try:
        real = locate(root, "./" + path).real
        if receipt and is_shadowed(root, task.contract, name, real):
            return SHADOWED
        full = os.path.join(root, real)
        size = os.lstat(full).st_size
        if receipt and _holds(full, receipt.bytes, receipt.sha256):
            return receipt.withheld or _outdated_citation(root, task, name, receipt)
        return _why_not_adopted(task, path, full, size) or (CHANGED if receipt else NO_RECEIPT)
    except (WriteRefused, FileNotFoundError):
        return IRREGULAR if os.path.lexists(os.path.join(root, path)) else MISSING
    except OSError as error:
        return Problem("unverified", f"The file cannot be read: {error.strerror}.")


def _holds(full: str, size: int, sha256: str) -> bool:
    # One byte more is read, in case the file has grown since its size was asked.
    return os.lstat(full).st_size == size and Stream(full, size + 1).sha256() == sha256


def _why_not_adopted(task: Task, path: str, full: str, size: int) -> Problem | None:
    """Return why `adopt` refused the file, if it is still the file that was refused."""
    refusal = task.rejected.get(path)
    if refusal and (refusal.sha256 is None or _holds(full, size, refusal.sha256)):
        return refusal.problem
    return None


def _outdated_citation(root: str, task: Task, name: str, receipt: Written) -> Problem | None:
    """A report's sources may have changed since it was written, so its links are checked again."""
    citing = [each for each in task.contract.expectations(name, receipt.path) if each.cites]
    if not citing or not task.rules.locks:
        return None
    from .expectations import unmet_citation

    data = b"".join(Stream(os.path.join(root, receipt.real), receipt.bytes))
    problems = (unmet_citation(each, data, receipt.path, root) for each in citing)
    return next(filter(None, problems), None)


def _losses(root: str, task: Task) -> dict[str, Loss]:
    losses = {}
    for path, receipt in task.withheld.items():
        was_there_before = receipt.name is None and not task.has_created(path)
        with suppress(OSError):
            if was_there_before and _holds(os.path.join(root, path), receipt.bytes, receipt.sha256):
                losses[path] = Loss.BROKEN
    if task.rules.protect or task.sources:
        then, now = task.seal.protected, protected_files(root, task)
        losses |= {path: Loss.DELETED for path in then if path not in now}
        losses |= {path: Loss.CHANGED for path in now if now[path] != then.get(path)}
    return dict(sorted(losses.items()))


def _verify_claims(root: str, contract: Contract, *, allow_exec: bool = False) -> Outcome | None:
    if "claims" not in contract.terms:
        return None
    from .claims import verify  # The core loads the claims only for a contract that has some.

    return verify(contract.terms["claims"], root, allow_exec=allow_exec)
