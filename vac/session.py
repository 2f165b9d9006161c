"""A workspace's hold on its task: taking turns, catching up with the ledger, and recording."""

from __future__ import annotations

import os
from _thread import get_ident
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from .contract import DELIVERY, Check, Contract
from .disk import failure
from .errors import ContractViolation, NoOpenTask, WriteRefused, shown
from .folder import Folder, make_folder
from .originals import Originals
from .paths import MAX_NAME
from .task import Rules, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .ledger import Ledger
    from .task import Event

TAMPERED = f"{DELIVERY} has changed since the contract was sealed."


class Session:
    """Apart from `turn` and `reading`, each method is called during a turn."""

    def __init__(self, root: str, ledger: object) -> None:
        self.root = root
        self.ledger: Ledger | None = None
        if ledger is not None and ledger is not False:
            from .ledger import Ledger

            self.ledger = Ledger(root, ledger)
        self.task: Task | None = None
        self.originals = Originals(root, self.ledger)
        self._environment: str | None = None
        # A worker has no business here but its task, so it must not write on once that has ended.
        self._worker = False
        self._holder: tuple[int, int] | None = None

    @contextmanager
    def turn(self, path: object = ".", *, record: bool = False) -> Iterator[Folder]:
        """Hold the root's lock. What the disk raises meanwhile is about `path`."""
        me = os.getpid(), get_ident()
        if self._holder == me:
            raise ContractViolation("a check must not call the workspace that is running it")
        try:
            with self._open_root() as root:
                root.lock()
                self._holder = me
                try:
                    self._catch_up()
                    yield root
                except WriteRefused as refusal:
                    if record:
                        self._record_refusal(refusal)
                    raise
                finally:
                    self._holder = None
        except OSError as error:
            raise failure(str(path), error) from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A turn that needs no root: where there is none to lock, nobody else can be writing."""
        if (
            os.access(self.root, os.R_OK)
            and os.path.isdir(self.root)
            and not os.path.islink(self.root)
        ):
            with self.turn():
                yield
            return
        try:
            self._catch_up()
            yield
        except OSError as error:
            raise failure(".", error) from error

    def begin(self, root: Folder, contract: Contract, rules: Rules, detach: bool) -> None:
        if self.task:
            raise ContractViolation("a contract is sealed already, and only end_task() lifts it")
        ledger = self.ledger
        if ledger and (other := ledger.open_task()[0]) and not ledger.is_abandoned(other):
            raise ContractViolation(f"a task is still open in {self.root}: resume it, or end it")
        task_id = ledger.new_folder() if ledger else os.urandom(8).hex()
        seal = {
            "event": "seal",
            "id": task_id,
            "contract": contract.as_data(),
            "checked": list(contract.checks),
            "rules": vars(rules),
            "detached": detach,
            "found": self.originals.note(root, task_id, contract, rules.watch),
        }
        if ledger:
            ledger.begin(task_id, seal)
        self._start(Task(seal, contract), (), worker=False)

    def join(self, checks: Mapping[str, Check] | None) -> None:
        seal, events = self.need_ledger().open_task()
        if seal is None:
            raise NoOpenTask(f"no task is open in {self.root}")
        self._start(Task(seal, Contract(**seal["contract"], checks=checks)), events, worker=True)

    def end(self, outcome: Event) -> None:
        if self.task and self.ledger:
            self.ledger.record({"event": "end", **outcome})
            self.ledger.put_away()
        self.task = None
        self.originals.forget()

    def record(self, event: Event) -> None:
        if self.ledger:
            self.ledger.record(event)
        if self.task:
            self.task.apply(event)

    def need_ledger(self) -> Ledger:
        if self.ledger is None:
            raise ContractViolation("this needs a ledger: pass ledger=True, or a path")
        return self.ledger

    @property
    def tampered(self) -> bool:
        return self.task is not None and os.environ.get(DELIVERY) != self._environment

    def require_standing(self, writing: bool) -> None:
        if self.tampered:
            raise ContractViolation(TAMPERED)
        if writing and self._worker and self.task is None:
            raise ContractViolation("the task that this workspace was working on has ended")

    def _start(self, task: Task, events: Iterable[Event], worker: bool) -> None:
        for event in events:
            task.apply(event)
        self.task, self._worker, self._environment = task, worker, os.environ.get(DELIVERY)

    def _catch_up(self) -> None:
        if self.ledger is None:
            return
        events = self.ledger.log.read()
        if self.task and self.task.id == self.ledger.log.id:
            for event in events:
                self.task.apply(event)
        elif self.task:
            self.task, self._worker = None, True
            self.ledger.let_go()

    def _open_root(self) -> Folder:
        try:
            return Folder(self.root)
        except FileNotFoundError:
            make_folder(self.root)
            return Folder(self.root)

    def _record_refusal(self, refusal: WriteRefused) -> None:
        # Not the detail, which may quote the content. The refusal stands even if the ledger fails.
        path = shown(refusal.path, MAX_NAME)
        with suppress(OSError):
            self.record({"event": "refusal", "path": path, "reason": refusal.reason})
