"""Which task a conversation is held to, and how often it has been sent back.

Without --require that is whatever task is open. With it, the hook seals one at a conversation's
first event, and accepts no other afterwards: `vac end` and `vac seal` in the agent's shell turn
the conversation into a failure, not into an easier one.
"""

from __future__ import annotations

from ...events import Event, Remark, Sealed
from ...workspace import Workspace
from .. import tasks
from ..orders import Orders

SENT_BACK, GAVE_UP, PASSED = "sent_back", "gave_up", "made_good"
UNNAMED = "unnamed"  # all events that carry no session_id


class TaskLost(Exception):
    """The conversation should have a task of its own, and has none."""


class Conversation:
    """One conversation with a coding agent, known by the id that its events carry."""

    def __init__(self, orders: Orders, identity: object) -> None:
        self._orders, self._id = orders, str(identity or UNNAMED)

    def task(self, *, starting: bool = False, shared: bool = False) -> Workspace | None:
        """Return the task that binds this conversation, sealing one if that is due.

        Args:
            starting: Whether a person has just begun or resumed it.
            shared: Whether another conversation's task with the same contract will do.
        """
        ws = tasks.find(self._orders)
        if not self._orders.names_a_contract:
            is_free_to_join = ws is not None and tasks.owner(ws) in (None, self._id)
            if is_free_to_join or not self._orders.found_file():
                return ws
        if ws and self._accepts(ws, shared=shared):
            return ws
        fault = "the task that was sealed for this conversation has been ended or replaced"
        if starting or not self._had_a_task():
            try:
                return tasks.seal(self._orders, detach=True, supersede=True, conversation=self._id)
            except tasks.Occupied:
                fault = "a task that is not this conversation's is open here"
        # The hooks of parallel tool calls race to seal, and this one may have lost.
        if (ws := tasks.find(self._orders)) and self._accepts(ws, shared=shared):
            return ws
        raise TaskLost(fault)

    def enter(self, *, resumed: bool) -> None:
        """Note that a person has begun or resumed the conversation."""
        if ws := self._own():
            if self._id == UNNAMED and not resumed:
                ws.abandon("another conversation began")  # Only its start tells it from the last.
            else:
                self.remark(ws, tasks.RETURNED)

    def leave(self) -> None:
        """Note that the conversation has ended, so that its task gives way to any other."""
        if ws := self._own():
            self.remark(ws, tasks.LEFT)

    def remark(self, ws: Workspace, kind: str, detail: str = "") -> None:
        """Record something about this conversation in the ledger."""
        ws.record(Remark(kind, self._id, detail))

    def times_sent_back(self, ws: Workspace) -> int:
        """Count since its task was sealed, or it last passed. The count outlives a lost task."""
        times = 0
        for event in ws.events(earlier=self._orders.has_a_contract):
            if self._is_own_seal(event):
                times = 0
            elif isinstance(event, Remark) and event.conversation == self._id:
                times = 0 if event.kind == PASSED else times + (event.kind == SENT_BACK)
        return times

    def _own(self) -> Workspace | None:
        ws = tasks.find(self._orders)
        return ws if ws and tasks.owner(ws) == self._id else None

    def _accepts(self, ws: Workspace, *, shared: bool) -> bool:
        owner = tasks.owner(ws)
        is_shared = shared and owner is not None and self._had_a_task()
        is_ours = owner == self._id or tasks.is_from_run(ws) or is_shared
        return is_ours and tasks.is_mine(ws, self._orders)

    def _had_a_task(self) -> bool:
        return any(map(self._is_own_seal, tasks.idle(self._orders).events(earlier=True)))

    def _is_own_seal(self, event: Event) -> bool:
        return (
            isinstance(event, Sealed) and event.contract.terms.get(tasks.CONVERSATION) == self._id
        )
