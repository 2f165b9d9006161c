"""The order of the steps: resolve, look at the old file, gates 1 to 3, gate 4, record."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from . import audit, gates
from .audit import State
from .content import HOLD, Content
from .contract import (
    Check,
    Contract,
    Names,
    count,
    from_environment,
    relative,
    strings,
    warn_of_idle_floors,
)
from .disk.file import LockedFile, Stream, failure
from .disk.folder import make_folder
from .disk.paths import Target, locate
from .draft import Draft
from .errors import ContractViolation, WriteRefused
from .originals import version
from .receipt import Receipt
from .session import TAMPERED, Session, Turn
from .strays import find_strays
from .task import ABSENT, EVENTS, Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .task import Event

StrPath = str | os.PathLike[str]

MAX_BYTES = 8 * 2**20
NO_CONTRACT: Any = object()


class Workspace:
    """A folder that an agent writes to, and the contract that says what it owes there."""

    def __init__(
        self,
        root: StrPath,
        required_files: Names | None = None,
        *,
        min_bytes: int = 0,
        min_lines: int = 0,
        allow: Names = (),
        checks: Mapping[str, Check] | None = None,
        allow_shrink: bool | Names = False,
        locks: bool = True,
        max_bytes: int = MAX_BYTES,
        ledger: bool | StrPath | None = None,
        watch: bool = False,
    ) -> None:
        self._own_rules = Rules(allow_shrink, locks, max_bytes, watch)
        self._defaults: dict[str, Any] = {
            "min_bytes": count(min_bytes, "min_bytes"),
            "min_lines": count(min_lines, "min_lines"),
            "allow": strings(allow, "allow"),
            "checks": checks,
        }
        try:
            self._root = os.path.realpath(os.path.expanduser(Path(root)))
            make_folder(self._root)
        except (TypeError, ValueError, FileExistsError, NotADirectoryError) as error:
            raise ContractViolation(f"the root {root!r} cannot be a folder") from error
        except OSError as error:
            raise failure(str(root), error) from error
        self._session = Session(self._root, ledger)
        warn_of_idle_floors()
        if required_files is None:
            if asked := from_environment():
                names, floors = asked
                self._defaults |= {key: max(floors[key], self._defaults[key]) for key in floors}
                self.init_task(names)
        elif required_files is not NO_CONTRACT:
            self.init_task(required_files)

    @classmethod
    def idle(cls, root: StrPath, **options: Any) -> Workspace:
        """A workspace with no contract, whatever the environment says."""
        return cls(root, NO_CONTRACT, **options)

    @classmethod
    def resume(
        cls,
        root: StrPath,
        ledger: bool | StrPath = True,
        *,
        checks: Mapping[str, Check] | None = None,
    ) -> Workspace:
        """Join the open task. Any number of processes may."""
        self = cls.idle(root, ledger=ledger)
        with Turn(self._session):
            self._session.join(checks)
        return self

    @property
    def root(self) -> Path:
        return Path(self._root)

    @property
    def contract(self) -> Contract | None:
        task = self._session.task
        return task.contract if task else None

    @property
    def contract_names(self) -> tuple[str, ...]:
        contract = self.contract
        return contract.names if contract else ()

    @property
    def task_id(self) -> str | None:
        task = self._session.task
        return task.id if task else None

    @property
    def owed(self) -> Mapping[str, str]:
        """Names still to deliver, with any known problem, as of the last write or audit."""
        task = self._session.task
        return MappingProxyType(task.owed if task else {})

    def init_task(
        self,
        names: Names,
        *,
        min_bytes: int | None = None,
        min_lines: int | None = None,
        allow: Names | None = None,
        checks: Mapping[str, Check] | None = None,
    ) -> None:
        """Seal a contract. Options left out take the constructor's."""
        given = {"min_bytes": min_bytes, "min_lines": min_lines, "allow": allow, "checks": checks}
        options: dict[str, Any] = {
            k: self._defaults[k] if v is None else v for k, v in given.items()
        }
        if isinstance(bound := options["checks"], Mapping):
            keys = relative(self._root, bound, "checks")
            options["checks"] = dict(zip(keys, bound.values(), strict=True))
        self.seal(Contract(relative(self._root, names, "required files"), **options))

    def seal(self, contract: Contract, *, detach: bool = False) -> None:
        """`init_task` for a ready-made contract. `detach` keeps the task open past this process."""
        with Turn(self._session) as root:
            self._session.begin(root, contract, self._own_rules, detach)

    def end_task(self) -> State:
        """Audit afresh, lift the contract, and return that audit."""
        with self._session.reading():
            state = self._audit(strays=True)
            self._session.end({key: state[key] for key in ("complete", "missing", "unverified")})
            return state

    def delivery_state(self) -> State:
        """What the disk holds now, against the contract and this task's receipts."""
        with self._session.reading():
            self._session.require_standing(writing=False)
            return self._audit(strays=True)

    def verify_all_delivered(self) -> bool:
        with self._session.reading():
            self._session.require_standing(writing=False)
            return bool(self._audit())

    def require_standing(self) -> None:
        """Raise as a write would if the contract was tampered with, or its task ended elsewhere."""
        self._session.require_standing(writing=True)

    def resolve(self, path: StrPath) -> Path:
        """Where a write to `path` would land."""
        return Path(self._root, self._aim(path)[0].real)

    def write_and_verify(self, path: StrPath, text: str | bytes, append: bool = False) -> Receipt:
        """Run the four gates. The result is a receipt or an exception, and nothing in between."""
        with Turn(self._session, path, record=True) as root:
            target, name = self._admit(path)
            with LockedFile(root, target.real) as place:
                draft = self._judge(place, target, name, text, append)
                self._before_replacing(place, draft.old, draft)
                place.replace(draft.new.pieces(), draft.new.size)
                return self._receipt(draft, "append" if append else "write")

    def guard_overwrite(self, path: StrPath, text: str | bytes) -> None:
        """Gate 3 alone. Writes nothing."""
        with Turn(self._session, path) as root:
            target, name = self._aim(path)
            data, is_text = gates.encode(target.asked, text)
            with LockedFile(root, target.real) as place:
                old = self._look(place)
                self._gate_3(Draft(target, name, old, Content(data), text=is_text), place)

    def preview(
        self, path: StrPath, text: str | bytes | None = None, *, append: bool = False
    ) -> None:
        """Gates 1 to 3 for a write that another tool will make; without `text`, gate 1 alone.

        A file that is only allowed may be created empty, and may shrink.
        """
        with Turn(self._session, path, record=True) as root:
            target, name = self._admit(path)
            if text is not None:
                with LockedFile(root, target.real) as place:
                    self._judge(place, target, name, text, append, foreign=True)

    def adopt(self, path: StrPath) -> Receipt:
        """Deliver a required file that was made another way, if it passes gates 2 and 3."""
        session = self._session
        with Turn(session, path, record=True) as root:
            target, name = self._admit(path, adopting=True)
            if session.task is None or name is None:
                raise WriteRefused("delivery", target.asked, "Only a required file can be adopted.")
            task = session.task
            with LockedFile(root, target.real) as place:
                draft = session.originals.read(task, place, target, name)
                if task.has_delivered(name, draft.path, draft.new.sha256):
                    return self._receipt(draft, None)
                session.originals.require_new(task, place, draft)
                if task.rules.locks:
                    gates.content(draft, task)
                    gates.overwrite(draft, task.extents(name), task.rules.may_shrink(draft.path))
                place.sync()
                return self._receipt(draft, "adopt")

    def restore(self, path: StrPath, sha256: str | None = None) -> str:
        """Put back the previous version, or the one named, and return its hash. Not a delivery."""
        from .ledger import versions

        ledger = self._session.need_ledger()
        with Turn(self._session, path) as root:
            target = self._aim(path)[0]
            with LockedFile(root, target.real) as place:
                old = place.read(HOLD) if place.open() else None
                now = old.sha256 if old else None
                wanted, holder = versions.find(ledger, target.real, now, sha256)
                self._before_replacing(place, old, None)
                self._session.record({"event": "restore", **wanted})
                source = Stream(ledger.copies()[holder], wanted["bytes"])
                place.replace(source, source.size, wanted["mode"])
                return str(wanted["sha256"])

    def note(self, event: str, **fields: object) -> None:
        """Add an event of the caller's own to the ledger. It has no bearing on the task."""
        if event in EVENTS:
            raise ContractViolation(f"only vac itself records the event {event!r}")
        with Turn(self._session):
            self._session.need_ledger().record({"event": event, **fields})

    def history(self, *, earlier: bool = False) -> list[Event]:
        """The ledger's events since a task last began or ended; with `earlier`, all it holds."""
        with self._session.reading():
            return self._session.need_ledger().history(earlier)

    @property
    def _rules(self) -> Rules:
        task = self._session.task
        return task.rules if task else self._own_rules

    def _aim(self, path: object) -> tuple[Target, str | None]:
        """Where `path` leads, in the contract's spelling, and the required name that it has."""
        target, contract = locate(self._root, path), self.contract
        if contract is None:
            return target, None
        name = contract.match(target.asked)
        # A link to a required file counts as that file. Another letter case does not.
        if name is None and target.real.lower() != target.asked.lower():
            name = contract.match(target.real)
            target = Target(target.real, target.real, target.exists) if name else target
        if name and name != target.asked:
            spelt = contract.respell(name, target.asked)
            target = target if spelt == target.asked else locate(self._root, "./" + spelt)
        return target, name

    def _admit(self, path: object, adopting: bool = False) -> tuple[Target, str | None]:
        """Resolve, then gate 1."""
        self.require_standing()
        target, name = self._aim(path)
        task = self._session.task
        if task is None:
            return target, None
        outranked = False
        if name != target.real:  # A required name at its own path raises no question.
            outranked = audit.outranked(self._root, task.contract, name, target.real)
            if task.rules.locks and gates.is_unwanted(task, target, name, outranked, adopting):
                if not task.owed:
                    self._audit()  # The detail is about to say that all is delivered.
                raise gates.wrong_name(task, target, name, outranked)
        if task.rules.locks and name in task.checked and name not in task.contract.checks:
            raise ContractViolation(f"{name!r} has a check, and this process was not given it")
        return target, None if outranked else name

    def _look(self, place: LockedFile) -> Content | None:
        """The old file, unless there is none or it cannot be read. `place` knows which."""
        if place.open():
            try:
                return place.read(max(HOLD, self._rules.max_bytes))
            except OSError as error:
                place.unreadable = error
        return None

    def _judge(
        self,
        place: LockedFile,
        target: Target,
        name: str | None,
        text: object,
        append: object,
        foreign: bool = False,
    ) -> Draft:
        """Gates 2 and 3."""
        task, rules, path = self._session.task, self._rules, target.asked
        if append not in (True, False, None):
            raise WriteRefused("invalid", path, "append must be true or false. Send one of them.")
        data, is_text = gates.encode(path, text)
        old, new, lenient = self._look(place), Content(data), foreign and name is None
        if not lenient or (old and old.size and not append):
            gates.not_empty(path, new.pieces(), is_text, bool(append))
        gates.not_too_large(path, new.size + (old.size if old and append else 0), rules)

        if old and append:
            new = old.extended(data)
        elif not foreign:
            new.hash_ahead()
        draft = Draft(target, name, old, new, text=is_text, append=bool(append))
        if task and name and old:
            draft.follow(task.receipts.get(name))
        if rules.locks:
            try:
                gates.content(draft, task)
            except WriteRefused as refusal:
                if not append:
                    raise
                draft.finding = refusal.detail
        elif place.unreadable and (append or self._session.ledger):
            raise place.unreadable
        self._gate_3(draft, place, foreign)
        return draft

    def _gate_3(self, draft: Draft, place: LockedFile, foreign: bool = False) -> None:
        task, rules = self._session.task, self._rules
        if not rules.locks:
            return
        if place.stat:
            gates.accessible(draft.path, place.unreadable, place.read_only)
        earlier = [task.before.get(draft.target.real)] if task else []
        if task and foreign and draft.name:
            earlier += task.extents(draft.name)
        may_shrink = rules.may_shrink(draft.path) or (foreign and draft.name is None)
        gates.overwrite(draft, earlier, may_shrink)

    def _before_replacing(
        self, place: LockedFile, old: Content | None, draft: Draft | None
    ) -> None:
        """Record what must be known afterwards, even if this process dies at the rename."""
        task, ledger = self._session.task, self._session.ledger
        event: Event = {}
        if ledger and old:
            event = version(place, old)
            if draft and draft.append:
                event["append"] = True
            else:
                ledger.keep(old, place.pieces(old))
        if task and draft and old and not task.touched(place.path):
            event["before"] = old.extent
        elif task and draft and draft.name and gates.is_namesake(task, draft.target, draft.name):
            event["before"] = ABSENT
        if event:
            self._session.record({"event": "replace", "path": place.path, **event})

    def _receipt(self, draft: Draft, how: str | None) -> Receipt:
        """Record the write, unless `how` is None because that was done before."""
        task, name, new = self._session.task, draft.name, draft.new
        was_owed = task is not None and name in task.owed
        if how:
            event = draft.as_event(how)
            self._session.record(event if task else event | {"idle": True})
        complete = False
        if task and not draft.finding and task.is_worth_auditing(name, was_owed):
            complete = not audit.find_problems(self._root, task, name)
        return Receipt(draft.path, new.size, new.lines, new.sha256, True, complete)

    def _audit(self, strays: bool = False) -> State:
        session = self._session
        if (task := session.task) is None:
            return audit.state_of(None, {}, [])
        problems = audit.find_problems(self._root, task)
        if session.tampered:
            problems = {name: problems.get(name, TAMPERED) for name in task.contract.names}
        watched = strays and task.rules.watch
        found = find_strays(self._root, task, session.originals.tree(task)) if watched else []
        return audit.state_of(task, problems, found)
