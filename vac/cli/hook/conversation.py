"""Which task a conversation is held to, and how often it has been sent back.

Without --require that is whatever task is open. With it, the hook seals one at a conversation's
first event, and accepts no other afterwards: `vac end` and `vac seal` in the agent's shell turn
the conversation into a failure, not into an easier one.
"""

from __future__ import annotations

import argparse
import os

from ...errors import NoOpenTask
from ...workspace import Workspace
from .. import sealing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...task import Event

SENT_BACK, GAVE_UP, PASSED = "sent_back", "gave_up", "made_good"
UNNAMED = "unnamed"  # all events that carry no session_id


class TaskLost(Exception):
    """The conversation should have a task of its own, and has none."""


class Conversation:
    def __init__(self, args: argparse.Namespace, identity: object) -> None:
        self._args, self._id = args, str(identity or UNNAMED)

    def task(self, *, starting: bool = False, shared: bool = False) -> Workspace | None:
        """`starting`: a person began or resumed it. `shared`: the same contract is enough."""
        ws = self._open()
        if not self._args.require or (ws and self._accepts(ws, shared)):
            return ws
        fault = "the task that was sealed for this conversation has been ended or replaced"
        if starting or not self._had_a_task():
            try:
                return sealing.seal(self._args, detach=True, supersede=True, conversation=self._id)
            except sealing.Occupied:
                fault = "a task that is not this conversation's is open here"
        # The hooks of parallel tool calls race to seal, and this one may have lost.
        if (ws := self._open()) and self._accepts(ws, shared):
            return ws
        raise TaskLost(fault)

    def enter(self, *, resumed: bool) -> None:
        if ws := self._own():
            if self._id == UNNAMED and not resumed:
                ws.end_task()  # Only its start tells this conversation from the last.
            else:
                ws.note(sealing.RETURNED)

    def leave(self) -> None:
        if ws := self._own():
            ws.note(sealing.LEFT)

    def note(self, ws: Workspace, event: str, detail: str = "") -> None:
        ws.note(event, conversation=self._id, detail=detail)

    def times_sent_back(self, ws: Workspace) -> int:
        """Since its task was sealed, or it last passed. The count outlives a task that is lost."""
        times = 0
        for event in ws.history(earlier=bool(self._args.require)):
            if _sealed_for(event) == self._id:
                times = 0
            elif event.get("conversation") == self._id:
                times = 0 if event["event"] == PASSED else times + (event["event"] == SENT_BACK)
        return times

    def _open(self) -> Workspace | None:
        try:
            return Workspace.resume(self._args.root, self._args.ledger)
        except NoOpenTask:
            return None

    def _own(self) -> Workspace | None:
        ws = self._open()
        owner = ws and ws.contract and ws.contract.terms.get("conversation")
        return ws if owner == self._id else None

    def _accepts(self, ws: Workspace, shared: bool) -> bool:
        assert ws.contract is not None
        terms = ws.contract.terms
        owner = terms.get("conversation")
        # The agent's shell cannot set a variable for its parent, which is what starts the hook.
        from_run = ws.task_id == os.environ.get(sealing.TASK_VARIABLE)
        ours = owner == self._id or from_run or (shared and owner and self._had_a_task())
        return bool(ours) and terms.get("demands") == sealing.demands(self._args)

    def _had_a_task(self) -> bool:
        history = Workspace.idle(self._args.root, ledger=self._args.ledger).history(earlier=True)
        return any(_sealed_for(event) == self._id for event in history)


def _sealed_for(event: Event) -> object:
    return event["contract"]["terms"].get("conversation") if event["event"] == "seal" else None
