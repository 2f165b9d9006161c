"""A workspace's hold on its task: taking turns, catching up with the ledger, and recording."""

from __future__ import annotations

import os
from _thread import get_ident
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from .contract import DELIVERY, Check, Contract
from .disk.file import failure
from .disk.folder import Folder, make_folder
from .disk.paths import MAX_NAME
from .errors import ContractViolation, NoOpenTask, WriteRefused, shown
from .originals import Originals
from .task import Rules, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .ledger import Ledger
    from .task import Event

TAMPERED = f"{DELIVERY} has changed since the contract was sealed."


class Session:
    """Apart from `reading`, each method is called during a `Turn`."""

    def __init__(self, root: str, ledger: object) -> None:
        self.root = root
        self.ledger: Ledger | None = None
        if ledger is not None and ledger is not False:
            from .ledger import Ledger

            self.ledger = Ledger(root, ledger)
        self.task: Task | None = None
        self.originals = Originals(root, self.ledger)
        self._environment: str | None = None
        # A task that ended elsewhere does not free this workspace to write any name. Its own
        # end_task() does, unless it is a worker, which has no business here but that task.
        self._worker = self._lapsed = False
        # The root as it was last locked, and by which thread.
        self.holder: tuple[Folder, int] | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A turn that needs no root: where there is none to lock, nobody else can be writing."""
        root = self.root
        if os.path.isdir(root) and os.access(root, os.R_OK) and not os.path.islink(root):
            with Turn(self):
                yield
            return
        try:
            self.catch_up()
            yield
        except OSError as error:
            raise failure(".", error) from error

    def begin(self, root: Folder, contract: Contract, rules: Rules, detach: bool) -> None:
        if self.task:
            raise ContractViolation("a contract is sealed already, and only end_task() lifts it")
        ledger = self.ledger
        if ledger and (other := ledger.open_task()[0]) and not ledger.is_abandoned(other):
            raise ContractViolation(
                f"a task is still open in {self.root}: Workspace.resume() joins it, or can end it"
            )
        task_id = ledger.new_folder() if ledger else os.urandom(8).hex()
        seal = {
            "event": "seal",
            "id": task_id,
            "contract": contract.as_data(),
            "checked": list(contract.checks),
            "rules": vars(rules),
            "detached": detach,
            **self.originals.note(root, task_id, contract, rules.watch),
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
        self.task, self._lapsed = None, self._worker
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
        if writing and self._lapsed:
            raise ContractViolation("the task that this workspace was working on has ended")

    def _start(self, task: Task, events: Iterable[Event], worker: bool) -> None:
        for event in events:
            task.apply(event)
        self.task, self._worker, self._lapsed = task, worker, False
        self._environment = os.environ.get(DELIVERY)

    def catch_up(self) -> None:
        if self.ledger is None:
            return
        events = self.ledger.log.read()
        if self.task and self.task.id == self.ledger.log.id:
            for event in events:
                self.task.apply(event)
        elif self.task:
            self.task, self._lapsed = None, True
            self.ledger.let_go()


class Turn:
    """Holds the root's lock. What the disk raises meanwhile is told as a failure of `path`."""

    __slots__ = ("_path", "_record", "_root", "_session")

    def __init__(self, session: Session, path: object = ".", record: bool = False) -> None:
        self._session, self._path, self._record = session, path, record
        self._root: Folder | None = None

    def __enter__(self) -> Folder:
        session, me = self._session, get_ident()
        folder, thread = session.holder or (None, None)
        if thread == me and folder and folder.handle is not None:
            raise ContractViolation("a check must not call the workspace that is running it")
        try:
            try:
                self._root = Folder(session.root)
            except FileNotFoundError:
                make_folder(session.root)
                self._root = Folder(session.root)
            self._root.lock()
            session.holder = self._root, me
            session.catch_up()
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self._root

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if self._record and isinstance(error, WriteRefused):
                # Not the detail, which may quote the content. If the ledger fails, so be it.
                path = shown(error.path, MAX_NAME)
                with suppress(OSError):
                    self._session.record({"event": "refusal", "path": path, "reason": error.reason})
        finally:
            if self._root:
                self._root.close()
        if isinstance(error, OSError):
            raise failure(str(self._path), error) from error
