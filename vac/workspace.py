"""The workspace. Every write is one call of `_write`, and every verdict one of `_audit`.

The members that start with `_` are not for users. The tool, the hook and the commands do use them.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import get_ident
from typing import TYPE_CHECKING, Any

from . import audit, gates
from .contract import Check, Contract, Required
from .disk.file import LockedFile
from .disk.root import Root
from .errors import (
    ContractViolation,
    NotDelivered,
    VacError,
    WriteNotVerified,
    WriteRefused,
    shown,
)
from .limits import DEFAULTS, Limits
from .options import MAX_BYTES, Names, Options, StrPath, checked
from .proposal import Proposal, Request, aim
from .receipt import Receipt
from .state import Audit, Event, State
from .task import NO_CONTRACT, TAMPERED, FileHistory, Task

if TYPE_CHECKING:
    from .history.diff import Diff
    from .history.ledger import Ledger
    from .history.putback import Undone
else:  # The history is loaded only when it is used.
    Diff = Ledger = Undone = Any

IDLE: Any = object()  # in place of the required files, for no task whatever the environment says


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
        ignore: Globs for files that `watch` neither keeps nor judges.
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

    _ledger: Ledger | None = None
    _holder: object = None  # the process and thread that have the lock through this workspace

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
        ignore: Names = (),
        must_pass: list[str] | tuple[str, ...] = (),
        adopt: bool = False,
        locks: bool = True,
        max_bytes: int = MAX_BYTES,
        ledger: bool | StrPath | None = None,
        watch: bool = False,
        limits: Limits = DEFAULTS,
    ) -> None:
        self._root, self._limits = Root(root), limits
        self._options = Options.of(
            self._root.path,
            allow_shrink=allow_shrink,
            allow_same=allow_same,
            protect=protect,
            ignore=ignore,
            must_pass=must_pass,
            adopt=adopt,
            locks=locks is not False,
            max_bytes=max_bytes,
            watch=bool(watch),
        )
        self._new_contract = partial(
            Contract,
            min_bytes=checked("min_bytes", min_bytes),
            min_lines=checked("min_lines", min_lines),
            allow=checked("allow", allow),
            checks=checks,
            root=self._root.path,
        )
        self._new_task = partial(Task, self._root.path, limits)
        self._task = self._new_task(NO_CONTRACT, self._options)
        if watch or ledger not in (None, False):
            from .history.ledger import Ledger

            self._ledger = Ledger(self._root.path, ledger, limits)
        if required_files is None:
            from .read.contracts import from_environment

            if asked := from_environment(min_bytes=min_bytes, min_lines=min_lines):
                self.init_task(**asked)
        elif required_files is not IDLE:
            self.init_task(required_files)

    # The core: one chain of gates, and one audit.

    def _write(self, request: Request, *, then_audit: bool = True) -> Receipt:
        """Take a write, an append, an edit, a preview or an adoption through the four gates."""
        with self._turn(request.path) as root:
            self.require_standing()
            task, was_owed, file = self._task, bool(self._task.owed), None
            try:
                target = gates.delivery.check(task, request)  # 1
                if self._ledger and target.real not in task.files:
                    task.apply(self._ledger.found(target.real))
                with closing(LockedFile(root, target.real, self._limits)) as file:
                    event = self._pass_gates(Proposal(request, target, file, task))
            except WriteRefused as refusal:
                path, stamp = (file.path, file.stamp) if file else (shown(refusal.path), ())
                with suppress(OSError):  # The refusal matters more than a ledger that fails.
                    self._record(
                        Event(
                            "refusal", path, problem=refusal.problem, stamp=stamp, how=request.how
                        )
                    )
                raise
            except OSError as error:
                raise WriteNotVerified.of(
                    request.path, error, bool(file and file.replaced)
                ) from error

            is_due = then_audit and audit.is_due(task, event, was_owed=was_owed)
            complete = is_due and self._audit(written=event).complete
            new, withheld = event.version, event.problem.detail if event.problem else None
            return Receipt(target.path, new.size, new.lines, new.sha256, True, complete, withheld)

    def _pass_gates(self, proposal: Proposal) -> Event:
        """Run gates 2 to 4. A gate refuses by raising, and withholds by returning a problem."""
        task, file, ledger = self._task, proposal.file, self._ledger
        is_adoption = proposal.is_adoption
        is_unchanged = is_adoption and proposal.is_intact
        if is_unchanged and proposal.path in task.deliveries[proposal.names[0]]:
            return task.receipts[file.path]
        stale = gates.freshness.check(proposal, ledger and ledger.older_copy)  # 2
        fault = gates.content.check(proposal)
        loss = gates.overwrite.check(proposal)  # 3
        withheld = fault or stale or loss
        if withheld and is_adoption:  # Nothing follows it.
            raise proposal.refusal(withheld)
        event = proposal.as_receipt(withheld)
        if proposal.request.preview:
            return event

        if file.stat and not is_adoption:
            if ledger:
                ledger.keep(file.path, file.stat.st_size)
            if not (file.path in task.receipts or task.files.get(file.path, FileHistory()).found):
                self._record(Event("found", file.path, proposal.old))
        gates.write.commit(proposal)  # 4
        self._record(event)
        return event

    def _audit(self, ran: Audit | None = None, written: Event | None = None) -> Audit:
        """Judge the task from the disk, with the lock held. Nothing else can say "complete"."""
        task = self._task
        if task.id is None:
            return Audit() if ran is None else ran
        result = audit.judge(task, ran, written, task.doubt() or self._root.renamed())
        if self._ledger and not task.has_ended:
            result = self._ledger.compare(result, is_quick=bool(written))
        task.last_audit = result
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
        return self._write(Request(path, text, _how(path, append)))

    def edit(self, path: StrPath, old: str, new: str) -> Receipt:
        """Replace one passage of a text file, through the four gates.

        Args:
            path: The file, relative to the root.
            old: The passage, which must stand there exactly once. Its line ends do not matter.
            new: What takes its place. It may be empty.

        Returns and raises as `write_and_verify` does. An edit is withheld like an append.
        """
        return self._write(Request(path, new, "edit", old))

    def adopt(self, path: StrPath) -> Receipt:
        """Deliver the required file at `path`, which was made another way, if it passes the gates.

        Returns and raises as `write_and_verify` does. A file that was there before is `stale`.
        """
        return self._write(Request(path, how="adopt"))

    def preview(
        self, path: StrPath, text: str | bytes | None = None, *, append: bool = False
    ) -> None:
        """Raise `WriteRefused` if a write that another tool is about to make would be refused.

        The arguments are those of `write_and_verify`. Without `text`, only the name is judged.
        A file that is only allowed may be created empty, and may shrink.
        """
        if text is None:
            with self._turn(path):
                self.require_standing()
                gates.delivery.check(self._task, Request(path))
        else:
            self._write(Request(path, text, _how(path, append), preview=True), then_audit=False)

    def guard_overwrite(self, path: StrPath, text: str | bytes) -> None:
        """Raise `WriteRefused` if gate 3 would refuse `text` at `path`. Nothing is written."""
        with self._turn(path) as root:
            target = aim(self._task, path)
            with closing(LockedFile(root, target.real, self._limits)) as file:
                gates.overwrite.check(Proposal(Request(path, text), target, file, self._task))

    def resolve(self, path: StrPath) -> Path:
        """Return the absolute place where a write to `path` would land, or raise `WriteRefused`."""
        return self.root / aim(self._task, path).real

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

    def audit(self, *, adopt: bool = False, end: bool = False, failure: str | None = None) -> Audit:
        """Audit the disk, and return the result as types and not as a dict.

        Args:
            adopt: Whether to adopt the required files first, as the option of that name does.
            end: Whether to end the task afterwards.
            failure: What else went wrong, such as an agent that crashed. It fails the task.

        Raises:
            ContractViolation: If the ledger is damaged or, without `end`, on tampering.
        """
        if not end and self._task.doubt() == TAMPERED:
            raise ContractViolation(TAMPERED)
        if adopt or self._task.options.adopt:
            self._adopt_all()
        ran = audit.run_code(self._task) if self.task_id else Audit()
        with self._turn():
            result = self._audit(ran._replace(failure=failure))
            if end:
                self._end(result)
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
        terms: Any = {key: value for key, value in given.items() if value is not None}
        self.seal(self._new_contract(names, **terms))

    def seal(self, contract: Contract, *, detach: bool = False) -> None:
        """Do as `init_task` does, with a ready-made `contract`.

        With `detach` and a ledger, the task stays open when this process ends.
        """
        self._seal(contract, "seal" if detach else "process")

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
        from .read.contracts import load

        folder, contract, options = load(path, root, more)
        self = cls.idle(folder, **options)
        self.seal(contract)
        return self

    @classmethod
    def idle(cls, root: StrPath, **options: Any) -> Workspace:
        """Make a workspace as the constructor does, but with no task, whatever the environment."""
        return cls(root, IDLE, **options)

    @classmethod
    def resume(
        cls,
        root: StrPath,
        ledger: bool | StrPath = True,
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
        with self._turn("."):
            self._join(self._history.task_to_join(required=True), checks)
        return self

    def require_standing(self) -> None:
        """Raise `ContractViolation` if the contract was tampered with, or ended elsewhere."""
        if doubt := self._task.doubt():
            raise ContractViolation(doubt)

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, kind: Any, *rest: object) -> None:
        if kind:
            with suppress(VacError), self._turn():  # The error that is on its way out says more.
                self._end(self._audit(Audit(failure=f"the program raised {kind.__name__}")))
        elif self._task.id and not (result := self.audit(end=True)).complete:
            raise NotDelivered(result.summary(), result.as_state())

    @property
    def root(self) -> Path:
        """The workspace's folder, absolute and free of links."""
        return Path(self._root.path)

    @property
    def task_id(self) -> str | None:
        """The open task's id, or None."""
        return None if self._task.has_ended else self._task.id

    @property
    def contract(self) -> Contract | None:
        """The open task's contract, or None."""
        return self._task.contract if self.task_id else None

    @property
    def contract_names(self) -> tuple[str, ...]:
        """The open task's required names."""
        return (self.contract or NO_CONTRACT).names

    @property
    def joined(self) -> bool:
        """Whether this workspace came to its task through `resume`, and did not seal it."""
        return self._task.joined

    @property
    def owed(self) -> Collection[str]:
        """The names that were still to be delivered at the last write or audit."""
        return self._task.owed.keys()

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
        from .history.restore import restore

        with self._turn(path) as root:
            restored = restore(self._history, root, path, sha256)
            audit.judge(self._task, Audit())  # This brings `owed` up to date.
            return restored

    def undo(
        self,
        paths: Names = (),
        *,
        task: str | None = None,
        since: str | None = None,
        lost: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> Undone:
        """Put the tree back as a task with `watch` found it. This is a task too, and can be undone.

        Args:
            paths: The files and folders to put back, even if they have changed since.
            task: A task's id or number. By default this workspace's open task, or else the latest
                that changed anything.
            since: In place of `task`: undo this one and all later ones.
            lost: Whether to put back only what the task lost.
            dry_run: Whether only to say what would be done.
            force: Whether to go on although git's HEAD has moved, or the task has no recorded end.

        Returns:
            What was put back, removed and left alone. It is false if anything `failed`.

        Raises:
            ContractViolation: If it needs `force`, or there is no such task or path.
        """
        from .history.undo import undo

        with self._turn(".") as root:
            undone = undo(self._history, root, paths, task, since, lost, dry_run, force)
            audit.judge(self._task, Audit())  # This brings `owed` up to date.
            return undone

    def diff(self, paths: Names = (), *, task: str | None = None) -> Diff:
        """Return what a task with `watch` changed. The arguments are those of `undo`."""
        from .history.diff import diff

        with self._turn():
            return diff(self._history, paths, task)

    def forget(self) -> int:
        """Delete all that the ledger keeps for this root, and return how many bytes that was.

        Raises:
            ContractViolation: If a task is open.
        """
        from .history.roots import forget

        return forget(self._history)

    def unkept(self) -> dict[str, str]:
        """Return the paths that sealing should have kept and could not, each with the reason."""
        with self._turn():
            return self._ledger.unkept() if self._ledger else {}

    def history(self, *, earlier: bool = False) -> list[dict[str, Any]]:
        """Return the ledger's records since a task last began or ended; with `earlier`, all."""
        with self._turn():
            return self._history.history(earlier)

    def note(self, event: str, **fields: object) -> None:
        """Add a record of your own to the ledger. `fields` are JSON data. vac never acts on it.

        Raises:
            ContractViolation: If `event` is one of the names that make up a task, such as "seal".
        """
        with self._turn():
            self._history.note_for_user(event, fields)

    # Taking turns, and a task's beginning and end.

    @contextmanager
    def _turn(self, path: object = None) -> Iterator[Any]:
        """Yield the locked root, having learnt what other processes have done.

        An `OSError` leaves as a `WriteNotVerified` about `path`. Without one, nothing will be
        written, so a root that is gone stays gone, and is None.
        """
        if self._holder == (holder := (os.getpid(), get_ident())):
            raise ContractViolation("a check must not call the workspace that is running it")
        try:
            with self._root.locked(self._limits, create=path is not None) as root:
                self._holder = holder
                try:
                    self._catch_up()
                    yield root
                finally:
                    self._holder = None
                    if self._ledger:
                        self._ledger.tables.close()
        except OSError as error:
            raise WriteNotVerified.of(path or ".", error) from error

    def _catch_up(self) -> None:
        events = self._ledger.news() if self._ledger else ()
        self._task.has_ended |= events is None
        for event in events or ():
            self._task.apply(event)

    def _record(self, event: Event) -> None:
        if self._ledger:
            self._ledger.record(event)
        self._task.apply(event)

    def _seal(self, contract: Contract, owner: str, conversation: str | None = None) -> None:
        with self._turn(".") as root:
            if self.task_id:
                raise ContractViolation("a task is open already, and only end_task() ends it")
            options = self._options
            if contract.expect:
                from .expectations.schema import with_schemas

                contract, options = with_schemas(root.path, contract, options)
            task = self._new_task(contract, options)
            task.id, events = os.urandom(4).hex(), task.take_stock()
            if self._ledger:
                task.id, events = self._ledger.seal(
                    contract, options, task.noted, events, owner, conversation
                )
            for event in events:
                task.apply(event)
            self._task = task

    def _join(self, row: Any, checks: object = None) -> None:
        self._task = task = self._new_task(*self._history.join(row, checks))
        task.id, task.noted, task.joined = row.id, row.noted, True
        self._catch_up()

    def _end(self, result: Audit) -> None:
        """End the task. If this workspace only joined it, it can write nothing afterwards."""
        if self._ledger:
            self._ledger.leave(result)
        self._task.has_ended = True
        if not self.joined:
            self._task = self._new_task(NO_CONTRACT, self._options)

    def _adopt_all(self, unless: Collection[str] = ()) -> None:
        """Adopt each required file that is there. The audit reports what is refused."""
        for path in audit.adoptable(self._task):
            with suppress(VacError):
                if path not in unless:
                    self._write(Request("./" + path, how="adopt"), then_audit=False)

    @property
    def _history(self) -> Ledger:
        if not (self._ledger and self._ledger.tables.home):
            raise ContractViolation("this needs a ledger: pass ledger=True, or a path")
        return self._ledger


def _how(path: object, append: object) -> str:
    if append not in (True, False, None):
        raise WriteRefused("invalid", str(path), "append must be true or false. Send one of them.")
    return "append" if append else "write"
