"""A workspace's hold on its task: the lock, the task's beginning and end, and recording events."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import get_ident
from typing import TYPE_CHECKING

from .contract import Check, Contract, Rules
from .disk.file import LockedFile, failure
from .disk.folder import Folder
from .disk.paths import MAX_NAME
from .disk.root import Root
from .errors import ContractViolation, NoOpenTask, WriteRefused, shown
from .events import ClaimsDecided, Ended, Event, Refused, Replacing, Sealed, Version, Written
from .gates.overwrite import is_condensed
from .limits import Limits
from .options import DELIVERY
from .problem import Problem
from .proposal import Mode, Origin, Proposal
from .sealing import Carried, take_stock, version_of
from .state import Audit
from .store import Store
from .store.memory import Memory
from .store.recent import LastWrite, Recent
from .task import Task, Trail
from .verdict import Outcome

if TYPE_CHECKING:
    from .store.ledger import Ledger

TAMPERED = f"{DELIVERY} has changed since the contract was sealed."


class Session:
    """Everything that changes during a workspace's life. Use it only inside `locked`.

    Attributes:
        task: The open task, if this workspace has one.
        joined: Whether another workspace sealed the task.
        lost_task: Its task, if another process has ended that. It then may not write at all.
        recent: The files that this process wrote last.
    """

    task: Task | None
    joined: bool
    lost_task: Task | None

    def __init__(self, root: str, rules: Rules, ledger: object, limits: Limits) -> None:
        self.root, self.limits, self._own_rules = root, limits, rules
        self.folder = Root(root)
        self._ledger: Ledger | None = None
        if ledger is not None and ledger is not False:
            from .store import ledger as on_disk  # Most uses of the library do without it.

            if not isinstance(ledger, on_disk.Ledger):
                ledger = on_disk.Ledger(root, ledger, limits)
            self._ledger = ledger
        self.store: Store = self._ledger or Memory(root, limits)
        self._lock: tuple[Folder, int] | None = None  # as last taken, and by which thread
        self._switch_to(None)

    @property
    def trail(self) -> Trail:
        """What has been done in the open task or, without one, since the last."""
        return self.task or self._idle_trail

    @property
    def rules(self) -> Rules:
        """The rules in force: those that were sealed, or else the constructor's."""
        return self.task.rules if self.task else self._own_rules

    @property
    def ledger(self) -> Ledger:
        """The ledger, for what cannot be done without one."""
        if self._ledger is None:
            raise ContractViolation("this needs a ledger: pass ledger=True, or a path")
        return self._ledger

    @property
    def sealed_here(self) -> bool:
        """Whether this workspace began its open task, and did not only join it."""
        return self.task is not None and not self.joined

    @property
    def tampered(self) -> bool:
        """Whether the environment now names other files than it did at sealing."""
        return self.task is not None and os.environ.get(DELIVERY) != self._environment

    @contextmanager
    def locked(self, path: object = ".", origin: Origin | None = None) -> Iterator[Folder]:
        """Hold the root's lock, and learn what other processes have done.

        An `OSError` in the block leaves as a `WriteNotVerified` about `path`. With `origin`, the
        block is a write: it needs a task in good standing, and a refusal is recorded.
        """
        self._forbid_nesting()
        try:
            with self.folder.open() as root:
                root.lock()
                self._lock = root, get_ident()
                try:
                    self._catch_up()
                    if origin:
                        self.require_standing()
                    yield root
                except WriteRefused as refusal:
                    if origin:
                        self._record_refusal(refusal, origin)
                    raise
                finally:
                    self.store.release()
        except OSError as error:
            raise failure(str(path), error) from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Like `locked`, but a root that is gone stays gone. Nobody can be writing in it."""
        root = self.root
        if os.path.isdir(root) and os.access(root, os.R_OK) and not os.path.islink(root):
            with self.locked():
                yield
            return
        try:
            self._catch_up()
            yield
        except OSError as error:
            raise failure(".", error) from error
        finally:
            self.store.release()

    def begin(self, root: Folder, contract: Contract, *, detach: bool, carried: Carried) -> None:
        """Seal `contract`, noting what the root holds now."""
        if self.task:
            raise ContractViolation("a contract is sealed already, and only end_task() lifts it")
        seal = take_stock(root, self.store, contract, self._own_rules, carried, detach=detach)
        self.store.begin(seal)
        self._switch_to(Task(seal, seal.contract))

    def join(self, checks: Mapping[str, Check] | None) -> None:
        """Take part in the task that is open in the ledger."""
        seal, events = self.ledger.open_task()
        if seal is None:
            raise NoOpenTask(f"no task is open in {self.root}")
        contract = Contract.from_data(seal.contract.as_data(), checks) if checks else seal.contract
        task = Task(seal, contract)
        for event in events:
            task.apply(event)
        self._switch_to(task, joined=True)

    def end(self, event: Ended) -> None:
        """End the task. A workspace that only joined it has no further business in this root."""
        if self.task:
            self.store.end(event)
        lost, joined = self.task or self.lost_task, self.joined
        self._switch_to(None, joined=joined)
        self.lost_task = lost if joined else None

    def record(self, event: Event) -> None:
        """Store `event`, and only then act on it."""
        self.store.record(event)
        self.trail.apply(event)

    def keep_new(self, file: LockedFile, proposal: Proposal) -> Version | None:
        """Keep a required file that has passed the gates, in case a shell destroys it later."""
        # One copy for each append would fill the ledger. An audit keeps what they add up to.
        is_appending = proposal.mode is Mode.APPEND and proposal.origin is not Origin.ADOPTED
        if not (self.store.durable and proposal.requirement) or is_appending:
            return None
        new = proposal.new
        self.store.keep(new)
        if file.stat is None:
            return Version(file.path, new.size, new.sha256, mode=None)
        sides = self.store.keep_sides(file.path) if proposal.origin is Origin.ADOPTED else ()
        return version_of(file, new, sides)

    def keep_old(self, file: LockedFile, proposal: Proposal) -> None:
        """Keep and record what must be known of the old file, even if the process dies next."""
        slot, old = proposal.slot, proposal.old
        if proposal.origin is Origin.ADOPTED:
            return  # It is gone already.
        is_append = proposal.mode is Mode.APPEND
        version = before = None
        if old and self.store.durable:
            version = version_of(file, old, self.store.keep_sides(slot.real))
            if not is_append:  # After an append, the new file starts with the old one.
                self.store.keep(old)
        if old and self.task and not self.task.has_touched(slot.real):
            before = old.extent
        if version or before:
            self.record(Replacing(slot.real, version, is_append, before))

    def record_write(
        self, proposal: Proposal, withheld: Problem | None, kept: Version | None
    ) -> Written:
        """Record that `proposal` is on disk, and remember its content for the next write."""
        condensed = not withheld and is_condensed(proposal)
        written = Written.of(proposal, withheld, idle=self.task is None, condensed=condensed)
        written = replace(written, kept=kept)
        self.record(written)
        baseline, new = proposal.baseline, proposal.new
        will_be_compared = self.task or withheld or proposal.origin is Origin.MODEL
        if will_be_compared and new.whole:
            whole = baseline.whole if withheld else new
            unseen = baseline.others_lines if proposal.is_step else ()
            self.recent.put(written.real, LastWrite(new, whole, unseen))
        return written

    def record_audit(self, audit: Audit, *, with_ruins: bool) -> None:
        """Keep the versions that passed and, `with_ruins`, remember which ones were ruined."""
        if self.task is None or self._ledger is None:
            return
        from .store.keeping import note_audit

        with suppress(OSError):  # The verdict matters more than a ledger that fails.
            if news := note_audit(self._ledger, self.task, audit, with_ruins=with_ruins):
                self.record(news)

    def record_claims(self, report: Outcome | None) -> None:
        """Record the claims that an audit has decided, for the next agent's brief."""
        if report is not None and self.store.durable:
            from .claims.ledger import decided

            if claims := decided(report, self.root, self.root):
                self.record(ClaimsDecided(claims))

    def require_untampered(self) -> None:
        """Raise `ContractViolation` if the environment's contract has changed."""
        if self.tampered:
            raise ContractViolation(TAMPERED)

    def require_standing(self) -> None:
        """Raise `ContractViolation` if this workspace may not write."""
        self.require_untampered()
        if self.lost_task:
            raise ContractViolation("the task that this workspace was working on has ended")

    def _switch_to(self, task: Task | None, *, joined: bool = False) -> None:
        self.task, self.joined = task, joined
        self.lost_task = None
        self.recent = Recent(self.limits.versions_in_memory)
        self._idle_trail = Trail()
        self._environment = os.environ.get(DELIVERY)

    def _forbid_nesting(self) -> None:
        if self._lock:
            root, thread = self._lock
            if thread == get_ident() and root.handle is not None:
                raise ContractViolation("a check must not call the workspace that is running it")

    def _catch_up(self) -> None:
        events = self.store.news()
        if self.task and not self.store.is_open(self.task.id):
            self.task, self.lost_task = None, self.task
            self.store.let_go()
            return
        for event in events:
            if isinstance(event, Sealed):
                break  # Somebody else's task, which concerns this workspace only if it joins.
            self.trail.apply(event)

    def _record_refusal(self, refusal: WriteRefused, origin: Origin) -> None:
        # Why a write was refused stays out, since a check's message may quote what was sent.
        problem = refusal.problem if origin is Origin.ADOPTED else None
        path = refusal.path if refusal.sha256 else shown(refusal.path, MAX_NAME)
        with suppress(OSError):  # The refusal matters more than a ledger that fails.
            self.record(Refused(path, refusal.reason, refusal.sha256, problem))
