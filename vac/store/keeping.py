"""What a ledger keeps of an audit: the versions that passed, and which ones were ruined."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from ..content import Content
from ..disk.access import read_acl
from ..disk.file import Stream
from ..disk.tree import Entry
from ..events import Audited, Sealed, Version, Written
from ..losses.harm import harm, read_file
from ..state import Audit, Loss
from ..task import Task
from .contents import Checked, NotKept
from .last_good import GONE, LastGood
from .ledger import Ledger
from .snapshot import version_in

# Why a gate refuses a file that is spoilt in itself, and not only old or without a receipt.
RUINED = ("empty", "too_small", "malformed", "check", "overwrite")


def note_audit(ledger: Ledger, task: Task, audit: Audit, *, with_ruins: bool) -> Audited | None:
    """Keep what passed and note what is ruined. Return the event that says so, if any is news."""
    table, passed = LastGood(ledger.path), []
    for receipt in (entry.receipt for entry in audit.entries if entry.problem is None):
        assert receipt is not None
        table.forget(receipt.real)
        kept = task.accepted.get(receipt.real)
        if not (kept and kept.sha256 == receipt.sha256 and ledger.contents.has(kept.sha256)):
            with suppress(NotKept, FileNotFoundError):  # It has changed again already.
                passed.append(_keep_delivered(ledger, receipt))
    ruined = {}
    for path, was, now in _ruins(ledger, task, audit) if with_ruins else ():
        table.note_ruin(path, was, now)
        if now not in (GONE, task.ruined.get(path)):
            ruined[path] = now
    table.save()
    is_news = passed or ruined or audit.tree not in ("", task.tree)
    return Audited(audit.tree, passed, ruined) if is_news else None


def _ruins(ledger: Ledger, task: Task, audit: Audit) -> Iterator[tuple[str, Version | None, str]]:
    """Yield each ruined file's path, the version before the harm, and its hash now."""
    for change in audit.changes:
        is_harmed = audit.losses.get(change.path) in (Loss.GUTTED, Loss.BROKEN)
        if is_harmed and change.after and change.after.content:
            yield change.path, version_in(change.path, change.before), change.after.content
    for entry in audit.entries:
        if entry.problem and "*" not in entry.path:
            path, was = _last_accepted(task, entry.name, entry.path)
            now = _ruin_at(ledger, task.seal, path, was, spoilt=entry.problem.reason in RUINED)
            if now is not None:
                yield path, was, now


def note_abandoned(ledger: Ledger, seal: Sealed) -> Audited:
    """Do the same for a task whose process died, going by its required files alone."""
    table, ruined = LastGood(ledger.path), {}
    for was in (found.version for found in seal.found.values() if found.version):
        now = _ruin_at(ledger, seal, was.path, was, spoilt=False)
        if now is not None:
            ruined[was.path] = now
            table.note_ruin(was.path, was, now)
    table.save()
    return Audited("", [], {path: now for path, now in ruined.items() if now != GONE})


def _keep_delivered(ledger: Ledger, receipt: Written) -> Version:
    full = os.path.join(ledger.root, receipt.real)
    pieces = Checked(Stream(full, receipt.bytes), receipt.sha256, full)
    ledger.contents.keep(receipt.sha256, pieces, receipt.bytes)
    mode, acl = os.lstat(full).st_mode & 0o777, read_acl(full).hex()
    sides = ledger.keep_sides(receipt.real)
    return Version(receipt.real, receipt.bytes, receipt.sha256, mode, sides, acl)


def _last_accepted(task: Task, name: str, path: str) -> tuple[str, Version | None]:
    """Return the real path of a required file, and its last version that nothing was wrong with."""
    found, receipt = task.found(name, path), task.delivery(name, path)
    real = receipt.real if receipt else found.path if found else path
    if real in task.accepted:
        return real, task.accepted[real]
    return real, found.version if found and found.path == real else None


def _ruin_at(
    ledger: Ledger, seal: Sealed, path: str, was: Version | None, *, spoilt: bool
) -> str | None:
    """Return the hash of the file at `path` if the task has ruined it, or `GONE`, or else None."""
    may_shrink = seal.rules.may_shrink(path)
    full = os.path.join(ledger.root, path)
    try:
        entry = Entry.of(os.lstat(full))
        # A file that no gate has read may be of any size, and one that grew so much is no ruin.
        may_be_harmed = was and entry.size <= max(2 * was.bytes, ledger.limits.file_in_memory)
        if not (entry.is_file and (spoilt or may_be_harmed)):
            return None
        now = read_file(full, ledger.limits)
    except (FileNotFoundError, NotADirectoryError):
        return GONE if was and not may_shrink else None
    except PermissionError:
        return None
    if was and was.sha256 == now.sha256:
        return None
    good = _content(ledger, was)
    if spoilt or (good and harm(path, good, now, may_shrink=may_shrink)):
        return now.sha256
    return None


def _content(ledger: Ledger, version: Version | None) -> Content | None:
    with suppress(NotKept):
        if version:
            return ledger.contents.content(version.sha256, ledger.limits.file_in_memory)
    return None
