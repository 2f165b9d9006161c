"""What the audit at "done" comes to for one conversation."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...disk.paths import matches
from ...events import Paused
from ...losses.transient import Transients
from ...problem import Problem
from ...state import Audit, CommandResult, Loss
from ...workspace import Workspace
from ..orders import UNTRUSTED
from . import sharing, suspects, terms
from .conversation import Conversation

# The programs keep their own settings here, and change them as the person grants permissions.
SETTINGS = (".claude", ".codex", ".gemini")
# After a longer silence, the person may have worked in the root, and an undo must ask first.
INTERRUPTED_SECONDS = 600
UNREADABLE = "the contract could not be read"


@dataclass(frozen=True)
class Findings:
    """What is wrong as an agent stops.

    Attributes:
        ws: Its task.
        audit: The audit, without what other conversations did.
        is_owed: Whether the contract applies now.
        breaches: The part of the audit that the agent must put right.
        losses: The other losses, which it may have meant.
        details: For those of them that a gate found, what is wrong.
    """

    ws: Workspace
    audit: Audit
    is_owed: bool
    breaches: Audit
    losses: Mapping[str, Loss]
    details: Mapping[str, Problem]


def gather(conversation: Conversation, *, may_owe: bool, was_interrupted: bool = False) -> Findings:
    """Audit the conversation's task, and record that for `vac diff` and `undo`.

    Raises:
        TaskLost: If it has none.
    """
    conversation.task()  # It may have come to borrow one.
    always = conversation.always_owes
    was_owed = may_owe and (always or conversation.record.owes)
    ws, share = _audit(conversation, must_pass=was_owed)
    if was_interrupted:
        share = sharing.without_late_changes(conversation, share)
    record = conversation.record
    if (record.has_contract or record.caveat) and not (always or record.owes):
        record.owes = _has_changed_something(conversation, share.audit)
    is_owed = may_owe and (always or record.owes)
    if is_owed and not was_owed and ws.rules.must_pass:
        ws, share = _audit(conversation, must_pass=True)

    record, audit = conversation.record, share.audit
    required = {entry.path for entry in audit.entries}
    details = suspects.examine(conversation, record.prompt.suspects.keys() - required)
    details = {path: each for path, each in details.items() if path not in share.others}
    audit = replace(audit, losses={**dict.fromkeys(details, Loss.BROKEN), **audit.losses})
    if record.caveat and not record.has_contract:
        audit = replace(audit, failure=UNREADABLE)
    protected = terms.protected(ws)
    firm = {
        path: loss
        for path, loss in audit.losses.items()
        if path in required or matches(path, protected)
    }
    losses = {path: loss for path, loss in audit.losses.items() if path not in firm}

    sharing.claim_changes(conversation, audit.changes)
    if not record.borrowed:
        _note_deliveries(conversation, audit)
        if not was_interrupted or time.time() - record.seen < INTERRUPTED_SECONDS:
            ws.record(_pause(ws, share._replace(audit=audit)))
    breaches = replace(audit if is_owed else Audit(), losses=firm, failure=None)
    return Findings(ws, audit, is_owed, breaches, losses, details)


def of_interrupted_prompt(conversation: Conversation) -> Findings | None:
    """Do the same, without commands, for an agent that was stopped before it said "done"."""
    if conversation.own_task() is None:
        return None
    return gather(conversation, may_owe=False, was_interrupted=True)


def _audit(conversation: Conversation, *, must_pass: bool) -> tuple[Workspace, sharing.Share]:
    while True:
        ws = conversation.task()
        with conversation.roster.released():
            audit = ws.audit(adopt=True, must_pass=must_pass)
        # Meanwhile another conversation may have set the task aside. Then it is joined anew.
        if ws.task_id is not None:
            return ws, sharing.divide(conversation, audit)


def _has_changed_something(conversation: Conversation, audit: Audit) -> bool:
    changed = [each.path for each in audit.changes if not each.only_folders]
    work = [path for path in changed if path.partition("/")[0] not in SETTINGS]
    if audit.losses or not (work and audit.tree):
        return bool(audit.losses or work)
    with conversation.ledger() as ledger:
        transients = Transients(ledger.snapshot(audit.tree))
        return any(path not in transients for path in work)


def _note_deliveries(conversation: Conversation, audit: Audit) -> None:
    record = conversation.record
    record.delivered_in = record.task
    record.delivered = {
        entry.path: entry.name
        for entry in audit.entries
        if entry.problem is None and entry.path not in audit.losses
    }
    lapsed = record.prompt.carried.keys() - record.delivered.keys()
    record.spoilt = {
        each.path: each.before.content
        for each in audit.changes
        if each.path in lapsed and each.before
    }


def _pause(ws: Workspace, share: sharing.Share) -> Paused:
    assert ws.contract is not None
    not_run = [CommandResult(each) for each in ws.contract.terms.get(UNTRUSTED, ())]
    ended = replace(share.audit, commands=[*share.audit.commands, *not_run]).as_event()
    return Paused(**vars(ended), others=share.others, shared=share.shared)
