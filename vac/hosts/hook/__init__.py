"""The hook of Claude Code, Codex and Gemini CLI: from one event to one answer.

Each prompt is a task. It begins as the prompt comes in, each write of a file tool is previewed
through the gates, and "done" is its audit. The hook hears nothing of shell commands.
"""

from __future__ import annotations

import os

from ...errors import ContractViolation, WriteNotVerified, WriteRefused, listing
from .. import tasks
from ..orders import Orders
from . import writes
from .conversation import Conversation, read_terms
from .protocol import AFTER_TOOL, BEFORE_TOOL, DONE, END, PROMPT, START, UNNAMED, Answer, HookEvent


def answer(orders: Orders, event: HookEvent) -> Answer:
    """Handle one event.

    Raises:
        BadEvent: If it is not one that the hook can read.
        VacError: If the ledger is damaged, or the options are invalid.
    """
    intended = writes.of(event, orders.real_root)
    if event.moment is None or (event.moment in (BEFORE_TOOL, AFTER_TOOL) and not intended):
        return Answer()
    try:
        try:
            orders.tables()
        except ContractViolation as fault:
            return _without_a_ledger(orders, event, intended, fault)
        try:
            return _handle(Conversation(orders, event.conversation), event, intended)
        except WriteNotVerified as fault:
            return _without_a_ledger(orders, event, intended, fault)
    except WriteRefused as refusal:
        return Answer([f"vac stopped this write, and nothing was changed. {refusal}"])


def _handle(conversation: Conversation, event: HookEvent, intended: list[writes.Write]) -> Answer:
    if conversation.has_a_stricter_hook():
        return Answer()
    if event.moment == BEFORE_TOOL:
        ws = conversation.go_on()
        for write in intended:
            writes.preview(ws, write)
        conversation.keep([write.path for write in intended])
        return Answer()
    if event.moment == AFTER_TOOL:
        conversation.go_on()
        faults = [f"- {fault}" for write in intended if (fault := conversation.wrote(write))]
        return Answer(faults and ["vac: the edit was made, and the file needs mending.", *faults])
    if event.moment == START:
        return _start(conversation, event)

    from . import done  # A write does without all that it imports.

    if event.moment == DONE:
        return Answer() if event.awaits_subagents else done.answer(conversation, event)
    if event.is_automatic_prompt and conversation.is_at_work():
        return Answer()
    notices = done.close_interrupted_prompt(conversation)
    if event.moment == PROMPT:
        notices += conversation.begin()
    elif event.moment == END:
        notices += [each["farewell"] for each in conversation.recent() if each.get("farewell")][-1:]
    return Answer(notices=notices)


def _start(conversation: Conversation, event: HookEvent) -> Answer:
    """Tell the agent its contract. No task begins, since the person may yet change files."""
    orders, is_compaction = conversation.orders, event.text("source") == "compact"
    if conversation.id == UNNAMED and not is_compaction:
        conversation.forget()
    conversation.note("conversation")
    ws = conversation.ws
    if is_compaction and conversation.is_at_work():
        ws = conversation.go_on()
        ws._adopt_all()
    elif not conversation.join_open_task():
        contract, options, caveat = read_terms(orders)
        if caveat or not orders.has_a_contract:
            return Answer(notices=[caveat] if caveat else ())
        ws = tasks.in_memory(orders, contract, options)
    if not (orders.has_a_contract or conversation.is_guest):
        return Answer()
    from ..brief import brief

    condition = "All this applies only once you change a file in this project.\n"
    return Answer(brief=condition * (not conversation.always_owes) + brief(ws, conversation.ws))


def _without_a_ledger(
    orders: Orders, event: HookEvent, intended: list[writes.Write], fault: Exception
) -> Answer:
    """The gates still run, but nothing is kept."""
    notices = [f'Nothing is kept for `vac undo`, and "done" is not checked: {fault}']
    contract, options, _ = read_terms(orders)
    if event.moment == BEFORE_TOOL:
        ws = tasks.in_memory(orders, contract, options)
        for write in intended:
            writes.preview(ws, write)
    elif event.moment == DONE and orders.has_a_contract:
        paths = [contract.path_of(name) for name in contract.names if "*" not in name]
        if absent := [path for path in paths if not os.path.lexists(orders.root / path)]:
            notices.insert(0, f"Required and missing: {listing(absent)}.")
    elif event.moment not in (START, PROMPT):
        return Answer()
    return Answer(notices=notices)
