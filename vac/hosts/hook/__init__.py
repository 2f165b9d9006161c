"""The hook of Claude Code, Codex and Gemini CLI: from one event to one answer."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...contract import MAX_BYTES
from ...errors import ContractViolation, WriteRefused, listing, shown
from ...proposal import Origin, Request
from ...tool import SEND_BACKS, wording
from ...workspace import Workspace
from .. import tasks
from ..orders import Orders
from .conversation import GAVE_UP, PASSED, SENT_BACK, Conversation, TaskLost
from .writes import TOOLS, BadEvent

Json = dict[str, Any]

MESSAGE_ROOM = 2000
LOST = "You cannot mend this. Change no more files, and tell the user to start a new conversation."


@dataclass(frozen=True)
class Answer:
    """What the hook says. With `objection` it blocks the agent, and the model reads those lines."""

    objection: Sequence[str] = ()
    data: Json | None = None


def answer(orders: Orders, event: object) -> Answer:
    """Handle one event.

    Raises:
        BadEvent: If it is not one that the hook can read.
        VacError: If the ledger or the disk fails, or the options are invalid.
    """
    if not (isinstance(event, dict) and isinstance(event.get("hook_event_name"), str)):
        raise BadEvent("the event has no hook_event_name")
    handler = HANDLERS.get(event["hook_event_name"], _other)
    return handler(orders, event, Conversation(orders, event.get("session_id")))


def _start(orders: Orders, event: Json, conversation: Conversation) -> Answer:
    from ..brief import brief

    # Compaction is the one start that no person asked for.
    starting = event.get("source") != "compact"
    if starting:
        conversation.enter(resumed=event.get("source") == "resume")
    try:
        ws = conversation.task(starting=starting)
    except TaskLost as lost:
        raise ContractViolation(f"{lost}. Run `vac end`, and start a new conversation.") from lost
    if ws is None:
        return Answer()
    context = {"hookEventName": "SessionStart", "additionalContext": brief(ws)}
    return Answer(data={"hookSpecificOutput": context})


def _end(orders: Orders, event: Json, conversation: Conversation) -> Answer:
    conversation.leave()
    return Answer()


def _other(orders: Orders, event: Json, conversation: Conversation) -> Answer:
    """There is nothing to judge. But what a shell writes before sealing is stale, so seal now."""
    if orders.has_a_contract:
        with suppress(TaskLost):
            conversation.task(shared=True)
    return Answer()


def _before_write(orders: Orders, event: Json, conversation: Conversation) -> Answer:
    name, arguments = event.get("tool_name"), event.get("tool_input")
    if not isinstance(name, str):
        raise BadEvent("the event has no tool_name")
    tool = next((tools[name] for tools in TOOLS.values() if name in tools), None)
    if tool is None:
        return _other(orders, event, conversation)
    if not isinstance(arguments, dict):
        raise BadEvent("the event has no tool_input")
    root, cwd = Workspace.idle(orders.root), os.path.abspath(event.get("cwd") or os.curdir)
    try:
        writes = [
            (os.path.join(cwd, path), text, mode)
            for path, text, mode in tool(
                arguments, lambda path: _text(root, os.path.join(cwd, path))
            )
            if _is_inside(root, os.path.join(cwd, path))
        ]
        if not writes:
            return _other(orders, event, conversation)
        if ws := conversation.task(shared=True):
            for path, text, mode in writes:
                if text is None:
                    ws.preview(path)
                else:
                    ws.submit(Request(path, text, mode, Origin.PREVIEW))
    except WriteRefused as refusal:
        return Answer([f"vac stopped this write, and nothing was changed. {refusal}"])
    except TaskLost as lost:
        return Answer([f"vac stopped this write: {lost}. {LOST}"])
    return Answer()


def _is_inside(root: Workspace, path: str) -> bool:
    try:
        root.resolve(path)
    except WriteRefused as refusal:
        return refusal.reason != "escape"
    return True


def _text(root: Workspace, path: str) -> str | None:
    try:
        with open(root.resolve(path), "rb") as file:
            data = file.read(MAX_BYTES + 1)
        return data.decode() if len(data) <= MAX_BYTES else None
    except FileNotFoundError:
        return ""
    except (WriteRefused, OSError, UnicodeDecodeError):
        return None


def _done(orders: Orders, event: Json, conversation: Conversation) -> Answer:
    try:
        ws = conversation.task()
    except TaskLost as lost:
        ws, summary, advice = tasks.idle(orders), f"{str(lost).capitalize()}.", LOST
        findings = [summary]
    else:
        if ws is None:
            return _tell_person("no task is open here, so nothing was checked.")
        audit = ws.audit(adopt=True)
        findings, summary = wording.findings(audit), audit.summary()
        advice = "Put this right, then finish."
    times = conversation.times_sent_back(ws)
    if not findings:
        if times:
            conversation.remark(ws, PASSED)
        return Answer()
    # Recorded first, or a failing ledger would block for ever.
    detail = f"failed: {listing([*ws.owed, *ws.failures]) or 'the task was lost'}"
    conversation.remark(ws, SENT_BACK if times < SEND_BACKS else GAVE_UP, detail)
    if times < SEND_BACKS:
        lines = "\n".join(f"- {finding}" for finding in findings).splitlines()
        return Answer(["vac: the task is not complete.", *lines, advice])
    step = "`vac log` lists the versions that `vac restore` can put back."
    return _tell_person(f"FAILED after {SEND_BACKS} send-backs. {summary} {step}")


def _tell_person(message: str) -> Answer:
    return Answer(data={"systemMessage": f"vac: {shown(message, MESSAGE_ROOM)}"})


HANDLERS = {
    "SessionStart": _start,
    "PreToolUse": _before_write,
    "BeforeTool": _before_write,
    "Stop": _done,
    "AfterAgent": _done,
    "SessionEnd": _end,
}
