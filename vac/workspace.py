"""The workspace. Every write is one call of `_write`, and every verdict one of `_audit`."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from . import audit, gates, options
from .audit import NOTHING_RUN, Ran
from .changes import Diff, Undone
from .contract import MAX_BYTES, Check, Contract, Required, Rules, as_globs, inside_root
from .disk.file import LockedFile, failure
from .disk.folder import make_folder
from .disk.root import absolute
from .errors import ContractViolation, NotDelivered, VacError, WriteRefused
from .events import (
    ClaimsDecided,
    Event,
    Interrupted,
    Note,
    Paused,
    Refused,
    Remark,
    Written,
)
from .limits import Limits
from .options import Names, StrPath
from .problem import Problem
from .proposal import Mode, Origin, Proposal, Request, Slot
from .propose import STILL_WRITTEN, aim, propose
from .receipt import Receipt
from .sealing import Carried
from .session import Session
from .state import Audit, State, Status
from .store import Store

NO_CONTRACT: Any = object()
DEFAULT_LIMITS = Limits()


class Workspace:
    """A folder that an agent writes to, and the contract that says what it must deliver there.

        with Workspace("work", ["report.md"]) as ws:
            ws.write_and_verify("report.md", text)

    Giving it required files *seals* a contract: vac notes what is on disk, and the task begins.
    Leaving the `with` block ends the task, and raises `NotDelivered` if it is not complete.

    Args:
        root: The folder. It is created if it is absent.
        required_files: The names to deliver, or a mapping from each to its `Expect`. If this is
            None, `VAC_DELIVERY` is read. Without either there is no task, and any name is taken.
        min_bytes: The least size of each required file.
        min_lines: The least number of lines of each.
        allow: Globs for files that may be written but are not required.
        checks: A function for each of some required names. It gets the bytes, and returns `True`.
        allow_shrink: `True` or globs: these files may fall below half their size, or be deleted.
        allow_same: `True` or globs: these files count even if they come out as they were.
        protect: Globs for files that must not change, go or appear.
        must_pass: Shell commands that must succeed in the root whenever the task is judged.
        adopt: Whether each audit first adopts required files that were made another way.
        locks: `False` turns off gates 1 and 3, and most of gate 2.
        max_bytes: The largest file that a write may leave.
        ledger: `True` or a folder outside the root, to keep the task and old versions on disk.
        watch: Whether the audit also looks at every other file in the root.
        limits: Sizes and times that rarely need changing.

    Raises:
        ContractViolation: If an argument is invalid, or the ledger has another task open.
        WriteNotVerified: If the disk fails. Any method that touches the disk may raise this.
    """

    def __init__(
        self,
        root: StrPath,
        required_files: Required | None = None,
        *,
        min_bytes: int = 0,
        min_lines: int = 0,
        allow: Names = (),
        checks: Mapping[str, Check] | None = None,
        allow_shrink: bool | Names = False,
        allow_same: bool | Names = False,
        protect: Names = (),
        must_pass: list[str] | tuple[str, ...] = (),
        adopt: bool = False,
        locks: bool = True,
        max_bytes: int = MAX_BYTES,
        ledger: bool | StrPath | Store | None = None,
        watch: bool = False,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        rules = Rules.of(
            allow_shrink=allow_shrink,
            allow_same=allow_same,
            protect=protect,
            must_pass=must_pass,
            adopt=adopt,
            locks=locks,
            max_bytes=max_bytes,
            watch=watch,
        )
        self._defaults: dict[str, Any] = {
            "min_bytes": options.count(min_bytes, "min_bytes"),
            "min_lines": options.count(min_lines, "min_lines"),
            "allow": options.paths(allow, "allow"),
            "checks": checks,
        }
        self._root = _make_root(root)
        rules = replace(rules, protect=as_globs(self._root, rules.protect))
        self._session = Session(self._root, rules, ledger, limits)
        options.warn_of_unused_variables()
        if required_files is None:
            if demand := options.from_environment(min_bytes, min_lines):
                self._defaults.update(min_bytes=demand.min_bytes, min_lines=demand.min_lines)
                self.init_task(demand.names)
        elif required_files is not NO_CONTRACT:
            self.init_task(required_files)

    # The core: one chain of gates, and one audit.

    def _write(self, request: Request, *, then_audit: bool = True) -> Receipt:
        """Take a write, an append, an edit, a preview or an adoption through the four gates.

        A gate refuses by raising. A problem that it returns only keeps the file from counting.
        """
        session = self._session
        with session.locked(request.path, request.origin) as root:
            slot = self._aim(request.path)
            slot = gates.delivery.check(slot, session.task, session.rules, request.origin)  # 1
            with LockedFile(root, slot.real) as file:
                proposal = propose(request, slot, file, session)
                if proposal.has_receipt:  # It was adopted before, and has not changed.
                    return _receipt(proposal, complete=then_audit and self._audit_quickly())

                fault = gates.content.check(proposal)  # 2
                loss = gates.overwrite.check(proposal)  # 3
                withheld = proposal.withhold(fault or loss)
                if request.origin is Origin.PREVIEW:
                    return replace(_receipt(proposal, withheld), verified=False)

                session.keep_old(file, proposal)
                kept = None if withheld else session.keep_new(file, proposal)
                gates.write.commit(file, proposal)  # 4
                written = session.record_write(proposal, withheld, kept)
                complete = then_audit and self._audit_quickly(written)
                return _receipt(proposal, withheld, complete=complete)

    def _audit(
        self,
        ran: Ran,
        failure: str | None = None,
        fresh: Written | None = None,
        *,
        keep: bool = False,
    ) -> Audit:
        """Judge the task from the disk, with the lock held. Nothing else can say "complete"."""
        result = audit.judge(self._session, ran, failure, fresh, keep=keep)
        if task := self._session.task:
            task.take_note(result.problems, result.failures())
        return result

    # Writing.

    def write_and_verify(self, path: StrPath, text: str | bytes, append: bool = False) -> Receipt:
        """Write a file through the four gates.

        Args:
            path: Where to write, relative to the root. Missing folders are created.
            text: The content. A `str` is stored as UTF-8, and nothing is ever repaired.
            append: Whether to add to the end of the file. An append that leaves the file
                unfinished is written but *withheld*: it does not count until the file is whole.

        Returns:
            The proof that the file is on disk.

        Raises:
            WriteRefused: If a gate objects. Nothing has changed, and `.detail` is for the model.
            WriteNotVerified: If the disk fails, or returns other bytes.
            ContractViolation: If the contract was tampered with, or the task was ended elsewhere.
        """
        return self._write(Request(path, text, _mode(path, append)))

    def edit(self, path: StrPath, old: str, new: str) -> Receipt:
        """Replace one passage of a text file, through the four gates.

        Args:
            path: The file, relative to the root.
            old: The passage, which must stand there exactly once. Its line ends do not matter.
            new: What takes its place. It may be empty.

        Returns and raises as `write_and_verify` does. An edit is withheld like an append.
        """
        return self._write(Request(path, new, Mode.EDIT, passage=old))

    def adopt(self, path: StrPath) -> Receipt:
        """Deliver the required file at `path`, which was made another way, if it passes the gates.

        Returns and raises as `write_and_verify` does. A file that was there before is `stale`.
        """
        return self._write(Request(path, origin=Origin.ADOPTED))

    def preview(
        self, path: StrPath, text: str | bytes | None = None, *, append: bool = False
    ) -> None:
        """Raise `WriteRefused` if a write that another tool is about to make would be refused.

        The arguments are those of `write_and_verify`. Without `text`, only the name is judged.
        A file that is only allowed may be created empty, and may shrink.
        """
        session = self._session
        if text is not None:
            self._write(Request(path, text, _mode(path, append), Origin.PREVIEW))
            return
        with session.locked(path, Origin.PREVIEW):
            gates.delivery.check(self._aim(path), session.task, session.rules, Origin.PREVIEW)

    def guard_overwrite(self, path: StrPath, text: str | bytes) -> None:
        """Raise `WriteRefused` if gate 3 would refuse `text` at `path`. Nothing is written."""
        with self._session.locked(path) as root:
            slot = aim(self._root, self.contract, path)
            with LockedFile(root, slot.real) as file:
                gates.overwrite.check(propose(Request(path, text), slot, file, self._session))

    def resolve(self, path: StrPath) -> Path:
        """Return the absolute place where a write to `path` would land, or raise `WriteRefused`."""
        return Path(self._root, aim(self._root, self.contract, path).real)

    # Judging.

    def delivery_state(self) -> State:
        """Audit the disk, and return a dict that is true only if the task is complete.

        Raises:
            ContractViolation: If the contract was tampered with, or the ledger is damaged.
        """
        return self.audit().as_state()

    def verify_all_delivered(self) -> bool:
        """Audit the disk as `delivery_state` does, and say only whether the task is complete."""
        return self.audit().complete

    def end_task(self) -> State:
        """Audit the disk as `delivery_state` does, and lift the contract whatever the result."""
        return self.audit(end=True).as_state()

    def audit(
        self,
        *,
        adopt: bool = False,
        end: bool = False,
        retry: bool = False,
        must_pass: bool = True,
        failure: str | None = None,
        unfinished: Collection[str] = (),
    ) -> Audit:
        """Audit the disk, and return the result as types and not as a dict.

        Args:
            adopt: Whether to adopt the required files first, as the option of that name does.
            end: Whether to end the task afterwards.
            retry: Whether a task that has failed stays open all the same, for another try.
            must_pass: Whether to run those commands. Without them, the task cannot pass.
            failure: What else went wrong, such as an agent that crashed. It fails the task.
            unfinished: Paths that another program is still writing. They are not adopted.

        Raises:
            ContractViolation: If the ledger is damaged or, without `end`, on tampering.
        """
        session = self._session
        if not end:
            session.require_untampered()
        if adopt or session.rules.adopt:
            self._adopt_all(unfinished)
        ran = audit.run_code(session, must_pass=must_pass)
        with session.reading():
            result = self._audit(ran, failure, keep=adopt or end)
            session.record_audit(result, with_ruins=adopt or end)
            if adopt or end:
                session.record_claims(result.claims)
            if end and not (retry and result.status is Status.FAILED):
                session.end(result.as_event())
            return result

    # The task.

    def init_task(
        self,
        names: Required,
        *,
        min_bytes: int | None = None,
        min_lines: int | None = None,
        allow: Names | None = None,
        checks: Mapping[str, Check] | None = None,
    ) -> None:
        """Seal a contract, and so begin a task in which no earlier write counts.

        The arguments are the constructor's, which also supplies those that are left out.

        Raises:
            ContractViolation: If an argument is invalid, or a task is open already.
        """
        given = {"min_bytes": min_bytes, "min_lines": min_lines, "allow": allow, "checks": checks}
        terms = dict(self._defaults)
        terms.update((key, value) for key, value in given.items() if value is not None)
        if isinstance(terms["checks"], Mapping):
            terms["checks"] = inside_root(self._root, terms["checks"], "checks")
        self.seal(Contract(inside_root(self._root, names, "required files"), **terms))

    def seal(
        self, contract: Contract, *, detach: bool = False, carried: Carried | None = None
    ) -> None:
        """Do as `init_task` does, with a ready-made `contract`.

        With `detach` and a ledger, the task stays open when this process ends. The files in
        `carried` are compared with what an earlier task found at their paths.
        """
        with self._session.locked() as root:
            self._session.begin(root, contract, detach=detach, carried=carried or {})

    @classmethod
    def from_file(cls, path: StrPath, root: StrPath | None = None, **more: Any) -> Workspace:
        """Seal the contract in a `vac.toml`, or in JSON of the same shape. That file is protected.

        Args:
            path: The file. Its commands will be run, so name only one that you trust.
            root: The workspace's folder. By default it is the file's.
            more: Further options of the constructor, such as `ledger`, `watch` or `checks`.

        Raises:
            ContractViolation: If the file cannot be read or has a mistake. It names the key.
        """
        from .contract_file import read  # The parsers are slow to import.

        folder = _make_root(os.path.dirname(os.path.abspath(path)) if root is None else root)
        contract, arguments = read(path, folder).adding(**more).split(folder)
        self = cls.idle(folder, **arguments)
        self.seal(contract)
        return self

    @classmethod
    def idle(cls, root: StrPath, **options: Any) -> Workspace:
        """Make a workspace as the constructor does, but with no task, whatever the environment."""
        return cls(root, NO_CONTRACT, **options)

    @classmethod
    def resume(
        cls,
        root: StrPath,
        ledger: bool | StrPath | Store = True,
        *,
        checks: Mapping[str, Check] | None = None,
    ) -> Workspace:
        """Join the task that is open in `root`, with the options that it was sealed with.

        Args:
            root: The workspace's folder.
            ledger: The ledger that holds the task. Any number of processes may share it.
            checks: The task's checks, which a ledger cannot store.

        Raises:
            NoOpenTask: If there is none. This is a `ContractViolation`, as a damaged ledger is.
        """
        self = cls.idle(root, ledger=ledger)
        with self._session.locked():
            self._session.join(checks)
        return self

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is not None:
            with suppress(VacError):  # The error that is on its way out says more.
                self.abandon(f"the program raised {type(error).__name__}")
        elif self._session.task or self._session.lost_task:
            result = self.audit(end=True)
            if not result.complete:
                raise NotDelivered(result.summary(), result.as_state())

    @property
    def root(self) -> Path:
        """The workspace's folder, absolute and free of links."""
        return Path(self._root)

    @property
    def contract(self) -> Contract | None:
        """The open task's contract, or None."""
        task = self._session.task
        return task.contract if task else None

    @property
    def contract_names(self) -> tuple[str, ...]:
        """The open task's required names."""
        contract = self.contract
        return contract.names if contract else ()

    # Earlier versions. These need a ledger, and raise `ContractViolation` without one.

    def restore(self, path: StrPath, sha256: str | None = None) -> str:
        """Put back an earlier version of a file, and return its hash. That is not a delivery.

        Args:
            path: The file, relative to the root. What is there now is kept too, and a link or
                folder that has taken its place is renamed to NAME.aside.
            sha256: The start of the version's hash. By default, the newest version that differs
                from the file and was not judged ruined.

        Raises:
            WriteRefused: If the ledger holds no such version.
        """
        from .store.restore import restore

        with self._session.locked(path) as root:
            return restore(self._session, root, self.contract, path, sha256).sha256

    def undo(
        self,
        paths: Names = (),
        *,
        task: str | None = None,
        dry_run: bool = False,
        force: bool = False,
    ) -> Undone:
        """Put the tree back as a task with `watch` found it, having kept all that this replaces.

        Args:
            paths: The files and folders to put back. By default, all.
            task: A task's id or number. By default this workspace's open task, or else the latest
                that changed anything.
            dry_run: Whether only to say what would be done.
            force: Whether to go on although git's HEAD has moved, or the task has no recorded end.

        Returns:
            What was put back, removed and left alone. It is false if anything `failed`.

        Raises:
            ContractViolation: If it needs `force`, or there is no such task or path.
        """
        from .store.history import undo

        with self._session.locked() as root:
            undone = undo(self._session, root, paths, task, dry_run=dry_run, force=force)
            if not dry_run:
                self._audit(NOTHING_RUN)  # What is owed may have changed.
            return undone

    def diff(self, paths: Names = (), *, task: str | None = None) -> Diff:
        """Return what a task with `watch` changed. The arguments are those of `undo`."""
        from .store.diff import diff

        with self._session.reading():
            return diff(self._session, paths, task)

    def forget(self) -> int:
        """Delete all that the ledger keeps for this root, and return how many bytes that was.

        Raises:
            ContractViolation: If a task is open.
        """
        from .store.forget import forget

        return forget(self._session.ledger)

    def unkept(self) -> dict[str, str]:
        """Return the paths that sealing should have kept and could not, each with the reason."""
        from .losses.watch import unkept

        with self._session.reading():
            return unkept(self._session)

    def history(self, *, earlier: bool = False) -> list[dict[str, Any]]:
        """Return the ledger's records since a task last began or ended; with `earlier`, all."""
        with self._session.reading():
            return self._session.ledger.records(earlier=earlier)

    def note(self, event: str, **fields: object) -> None:
        """Add a record of your own to the ledger. `fields` are JSON data. vac never acts on it.

        Raises:
            ContractViolation: If `event` is one of the names that make up a task, such as "seal".
        """
        with self._session.locked():
            self._session.ledger.record(Note(event, fields))

    # For the layers above: the tool, the hook, MCP and the commands.

    def submit(self, request: Request) -> Receipt:
        """Make any kind of write, from any origin. The receipt of a preview is not `verified`."""
        return self._write(request)

    def admits(self, path: StrPath) -> bool:
        """Whether gate 1 would let `path` through. Nothing is recorded."""
        session = self._session
        try:
            slot = aim(self._root, self.contract, path)
            gates.delivery.check(slot, session.task, session.rules, Origin.PREVIEW)
        except WriteRefused:
            return False
        return True

    def abandon(self, why: str) -> None:
        """End the task as failed, without adopting anything or running its commands."""
        with self._session.reading():
            result = self._audit(NOTHING_RUN, why, keep=True)
            self._session.record_audit(result, with_ruins=True)
            self._session.end(result.as_event())

    def record(self, event: Interrupted | Remark | Paused | ClaimsDecided) -> None:
        """Record one of the events that arise outside the workspace."""
        with self._session.locked():
            if isinstance(event, Interrupted):
                event = replace(event, idle=self._session.task is None)
            self._session.record(event)

    def events(self, *, earlier: bool = False) -> list[Event]:
        """Return what `history` does, as types."""
        with self._session.reading():
            return self._session.ledger.events(earlier=earlier)

    def interrupted(self) -> dict[str, Problem]:
        """Return the writes that a model has begun and not finished, by their real paths."""
        with self._session.reading():
            return dict(self._session.trail.interrupted)

    def require_standing(self) -> None:
        """Raise `ContractViolation` if the contract was tampered with, or ended elsewhere."""
        self._session.require_standing()

    @property
    def rules(self) -> Rules:
        """The options in force that are not part of the contract."""
        return self._session.rules

    @property
    def task_id(self) -> str | None:
        """The open task's id, or None."""
        task = self._session.task
        return task.id if task else None

    @property
    def joined(self) -> bool:
        """Whether this workspace came to its task through `resume`, and did not seal it."""
        return self._session.joined

    @property
    def owed(self) -> Mapping[str, str]:
        """The names still to deliver, with any known problem, as of the last write or audit."""
        task = self._session.task
        return MappingProxyType(task.owed if task else {})

    @property
    def failures(self) -> tuple[str, ...]:
        """What else the last audit found wrong, such as a loss or a refuted claim."""
        task = self._session.task
        return tuple(task.failures) if task else ()

    def _aim(self, path: object) -> Slot:
        task = self._session.task
        slot = aim(self._root, self.contract, path)
        if task and not task.owed and not (slot.name or gates.delivery.is_allowed(slot, task)):
            self._audit(NOTHING_RUN)  # Gate 1 is about to tell the model that nothing is owed.
        return slot

    def _audit_quickly(self, written: Written | None = None) -> bool:
        """Say whether the task is complete, if a write can afford to find out."""
        task = self._session.task
        if task is None or not audit.is_affordable(task, written, self._session.limits):
            return False
        return self._audit(NOTHING_RUN, fresh=written).complete

    def _adopt_all(self, unfinished: Collection[str]) -> None:
        """Adopt each required file that has no good receipt. The audit reports what is refused."""
        session = self._session
        with session.reading():
            task = session.task
            if task is None:
                return
            paths = audit.adoptable(session, task)
        for path in paths:
            problem = STILL_WRITTEN if path in unfinished else self._try_to_adopt(path)
            if problem:
                task.apply(Refused(path, problem.reason, None, problem))

    def _try_to_adopt(self, path: str) -> Problem | None:
        """Return what went wrong, unless it was a refusal, which has been recorded already."""
        try:
            with suppress(WriteRefused):
                self._write(Request("./" + path, origin=Origin.ADOPTED), then_audit=False)
        except VacError as error:
            return Problem("unverified", f"It could not be adopted: {error}")
        return None


def _make_root(root: StrPath) -> str:
    try:
        path = absolute(Path(root))
        make_folder(path)
    except (TypeError, ValueError, FileExistsError, NotADirectoryError) as error:
        raise ContractViolation(f"the root {root!r} cannot be a folder") from error
    except OSError as error:
        raise failure(str(root), error) from error
    return path


def _mode(path: object, append: object) -> Mode:
    if append not in (True, False, None):
        raise WriteRefused("invalid", str(path), "append must be true or false. Send one of them.")
    return Mode.APPEND if append else Mode.WRITE


def _receipt(
    proposal: Proposal, withheld: Problem | None = None, *, complete: bool = False
) -> Receipt:
    new, why = proposal.new, withheld.detail if withheld else None
    return Receipt(proposal.slot.path, new.size, new.lines, new.sha256, True, complete, why)
