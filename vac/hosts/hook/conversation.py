"""Which task a conversation is held to.

It gets a new one at each prompt, which keeps the tree. What it has delivered carries over. If a
task with a contract is ended before that, as by `vac end` in the agent's shell, the conversation
has failed, and does not get an easier one.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from ...content import Content
from ...contract import Contract
from ...disk.folder import Folder
from ...disk.git import git_head
from ...errors import NoOpenTask
from ...events import Ended, Event, Paused, Remark, Sealed
from ...sealing import Carried
from ...store.aside import Aside
from ...store.ledger import Ledger
from ...workspace import Workspace
from .. import tasks
from ..orders import Orders
from . import terms
from .protocol import UNNAMED
from .roster import Prompt, Record, Roster
from .writes import Files

CANNOT_MEND = "You cannot mend this. Change no more files, and tell the user."
ENDED_UNDONE = "FAILED. The open task was ended before it was complete. `vac log --all` has why."
KEEPING_SECONDS = 4  # The person is waiting. What is not reached is kept at a later prompt.


class TaskLost(Exception):
    """The conversation should have a task of its own, and has none."""


class Conversation:
    """One conversation with a coding agent, known by the id that its events carry.

    Attributes:
        notices: Sentences for the person that have come up along the way.
    """

    def __init__(self, orders: Orders, identity: str, roster: Roster) -> None:
        self.orders, self.roster, self._id = orders, roster, identity
        self._options = json.dumps(orders.fingerprint())
        self.notices: list[str] = []

    @property
    def record(self) -> Record:
        """What is remembered of this conversation."""
        for record in self.roster.records:
            if (record.conversation, record.options) == (self._id, self._options):
                return record
        self.roster.records.append(Record(self._id, self._options, self.orders.demands_a_contract))
        return self.roster.records[-1]

    @property
    def peers(self) -> list[Record]:
        """The other conversations that are going on in this root."""
        others = [each for each in self.roster.records if each.conversation != self._id]
        return [each for each in others if each.is_present]

    @property
    def always_owes(self) -> bool:
        """Whether its contract applies even if it changes nothing."""
        return self.orders.demands_a_contract or self.record.borrowed

    @property
    def has_a_stricter_hook(self) -> bool:
        """Whether a hook with a contract in its options is called too, beside this bare one."""
        ours = [each for each in self.roster.records if each.conversation == self._id]
        is_called = any(each.demands and each.is_present for each in ours)
        return is_called and not self.orders.demands_a_contract

    def task(self) -> Workspace:
        """Return the task that binds the conversation now, or raise `TaskLost`."""
        record, other = self.record, tasks.find(self.orders)
        if record.borrowed and record.at_work and not (other and other.task_id == record.task):
            self._tell_of_failed_end()
        is_bound = record.task and not record.borrowed and (record.at_work or record.has_contract)
        if other and not is_bound and self._borrows(other):
            return other
        if own := self._own(other):
            return own
        if record.has_contract and not record.borrowed:
            raise TaskLost("the task that was sealed for this conversation has been ended")
        return self._seal()

    def next_task(self) -> Workspace:
        """Return the task for a new prompt, or raise `TaskLost`."""
        self.record.sent_back, self.record.farewell = 0, ""
        other = tasks.find(self.orders)
        return other if other and self._borrows(other) else self._seal()

    def own_task(self) -> Workspace | None:
        """Return the task that was last sealed for the conversation, unless it has been ended."""
        return self._own(tasks.find(self.orders))

    def enter(self, source: str) -> Workspace:
        """Return the task for a conversation that a person has begun, resumed or forked."""
        if self._id == UNNAMED and source != "resume":
            self.roster.records.remove(self.record)  # Only its start tells it from the last.
        if source == "fork":
            self._inherit()
        if self.orders.demands_a_contract and (ws := self.own_task()):
            self.remark(ws, tasks.RETURNED)
            self.record.sent_back = 0
            return ws
        ws = self.next_task()
        if not self.record.borrowed:
            # Until the agent stops, whatever changes may be the person's work.
            seal = ws.events()[0]
            assert isinstance(seal, Sealed)
            ws.record(Paused(False, ws.contract_names, (), tree=seal.tree))
        return ws

    def remark(self, ws: Workspace, kind: str, detail: str = "") -> None:
        """Record something about this conversation, for `vac log`."""
        ws.record(Remark(kind, self._id, detail))

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """Hold the root's lock, for the use of what its ledger keeps."""
        ledger = Ledger(self.orders.real_root, self.orders.ledger)
        with Folder(ledger.root) as root:
            root.lock()
            ledger.open_task()
            try:
                yield ledger
            finally:
                ledger.release()

    def _tell_of_failed_end(self) -> None:
        """A borrowed task may be ended by anyone, and that includes an agent that is stuck."""
        ends = [each for each in self._events_of(self.record.task) if type(each) is Ended]
        if ends and not ends[-1].complete and ENDED_UNDONE not in self.notices:
            self.notices.append(ENDED_UNDONE)

    def _inherit(self) -> None:
        """A fork's events do not name its parent, so that is taken to be the latest."""
        alike = [each for each in self.roster.records if each.options == self._options]
        if others := [each for each in alike if each.conversation != self._id]:
            parent, record = max(others, key=lambda each: each.seen), self.record
            record.delivered, record.delivered_in = parent.delivered, parent.delivered_in

    def _own(self, open_task: Workspace | None) -> Workspace | None:
        record, root = self.record, self.orders.real_root
        if record.borrowed or not record.task:
            return None
        if open_task and open_task.task_id == record.task:
            return open_task
        with suppress(NoOpenTask):
            return Workspace.resume(root, Aside(root, self.orders.ledger, task_id=record.task))
        return None

    def _borrows(self, ws: Workspace) -> bool:
        """Take the root's open task for this conversation's, if it was meant to be."""
        record = self.record
        if record.borrowed and record.task == ws.task_id:
            return True
        is_used = any(each.task == ws.task_id for each in self.roster.records)
        if not terms.is_meant_for_hook(ws, self.orders, is_used=is_used):
            return False
        self._begin(ws, borrowed=True, has_contract=True)
        return True

    def _seal(self) -> Workspace:
        orders, root = self.orders, self.orders.real_root
        wanted = terms.read(orders, self._id, self._earlier_claims())
        delivered = self._delivered()
        carried = self._carried(wanted.contract, delivered)
        limits = replace(orders.limits, snapshot_seconds=KEEPING_SECONDS)
        # A task with a contract is the root's open one if it can be, for `vac audit` and MCP.
        is_open_task = wanted.has_contract and not wanted.caveat and self._make_way()
        ledger = orders.ledger if is_open_task else Aside(root, orders.ledger, limits)
        ws = Workspace.idle(root, ledger=ledger, watch=True, limits=limits, **wanted.options)
        ws.seal(wanted.contract, detach=True, carried=carried)
        self._begin(ws, borrowed=False, has_contract=wanted.has_contract)
        record = self.record
        record.caveat, record.prompt.carried = wanted.caveat, delivered if carried else {}
        for reason, sentence in tasks.not_kept(ws).items():
            if reason not in record.warned:
                record.warned.append(reason)
                self.notices.append(f"{sentence}.")
        return ws

    def _begin(self, ws: Workspace, *, borrowed: bool, has_contract: bool) -> None:
        record = self.record
        record.task, record.borrowed, record.has_contract = str(ws.task_id), borrowed, has_contract
        record.prompt, record.caveat = Prompt(head=git_head(str(ws.root))), ""

    def _make_way(self) -> bool:
        """Free the root if that may be done, and say whether it is free."""
        demands = self.orders.demands_a_contract
        try:
            tasks.make_way(self.orders, supersede=demands)
        except tasks.Occupied:
            other = tasks.find(self.orders)
            if demands and other and tasks.is_from_run(other) and other.contract_names:
                raise TaskLost("`vac run` and the hook were given different contracts") from None
            if demands and other and other.contract_names and not tasks.is_a_servers(other):
                raise TaskLost("a task that is not this conversation's is open here") from None
            return False
        return True

    def _delivered(self) -> dict[str, str]:
        """Return its deliveries, with those that it spoilt and the person has put back."""
        record, files = self.record, Files(self.orders.real_root, self.orders.real_root)
        put_back = {
            path: name
            for path, name in record.prompt.carried.items()
            if path in record.spoilt
            and Content(files.data(path) or b"").sha256 == record.spoilt[path]
        }
        return record.delivered | put_back

    def _carried(self, contract: Contract, delivered: dict[str, str]) -> Carried:
        """For each file that is delivered, return what was there before the conversation."""
        seal = self._seal_of(self.record.delivered_in) if delivered else None
        if seal is None:
            return {}
        return {
            path: seal.found.get(path if name in contract.patterns else name)
            for path, name in delivered.items()
        }

    def _earlier_claims(self) -> object:
        """Return the claims that the conversation began with. The agent can edit their file."""
        task = self.record.task
        seal = self._seal_of(task) if task and self.orders.claims else None
        return seal.contract.as_data()["terms"].get("claims") if seal else None

    def _seal_of(self, task: str) -> Sealed | None:
        events = self._events_of(task)
        return events[0] if events and isinstance(events[0], Sealed) else None

    def _events_of(self, task: str) -> list[Event]:
        with self.ledger() as ledger:
            return ledger.events(earlier=False) if ledger.is_open(task) else ledger.events_of(task)
