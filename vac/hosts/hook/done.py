"""The answer to "done": send the agent back, tell the person, or say nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import takewhile

from ...errors import NAME_ROOM, listing, plural, shown
from ...state import Audit
from ...tool import SEND_BACKS, wording
from ..commands import command_line
from ..remedy import Remedy, remedy
from . import findings
from .conversation import Conversation
from .protocol import HARMED, INCOMPLETE, Answer, HookEvent

MAX_LISTED = 20
HARMS = {
    "deleted": "It was deleted.",
    "gutted": "More than half of it is gone.",
    "replaced": "An older version has taken its place, and git does not have what it held.",
    "broken": "It was whole before, and is not now.",
}
MEND_IT = "Restore or mend what you did not mean. If you meant it, say so and finish."
LEAVE_IT = "What you cannot restore exactly, leave. The user will be told how to get it back."


def answer(conversation: Conversation, event: HookEvent) -> Answer:
    """Judge the prompt. A breach of the contract has three send-backs, and a loss has one."""
    if host := conversation.unfinished_host():
        failed = f"FAILED. Task {host.number} was ended before it was complete."
        return _let_go(conversation, event, "gave_up", [failed])
    audit, task = findings.audit(conversation), conversation.task
    is_owed = findings.is_owed(conversation) and not event.is_planning
    if is_owed and (task.options.must_pass or task.contract.terms.get("allow_exec")):
        audit = conversation.ws.audit()
    losses = findings.losses(conversation, audit)
    firm = {path: kind for path, kind in losses.own.items() if task.wants(path)}
    breaches = (audit if is_owed else Audit())._replace(losses=firm)
    if objection := _objection(conversation, event, breaches, losses.own):
        return Answer(objection)

    caveat = conversation.recent()[0]["caveat"] if is_owed else ""
    if not conversation.is_guest:
        lost = losses.all | dict.fromkeys(losses.switched, "changed")
        verdict = breaches._replace(has_task=True, losses=lost, failure=caveat or None)
        with conversation.ws._turn():
            conversation.ledger.end(task, verdict)
    notices, kind = [caveat] if caveat else [], "made_good" if is_owed else "let_go"
    if wording.findings(breaches):
        notices.insert(0, f"FAILED after {SEND_BACKS} send-backs: {breaches.summary()}")
        kind = "gave_up"
    notices += _report(conversation, losses)
    return _let_go(conversation, event, kind, notices, [*losses.all, *losses.switched])


def close_interrupted_prompt(conversation: Conversation) -> list[str]:
    """If the agent was stopped before its "done", end that prompt, and return what it lost."""
    if not conversation.has_an_open_prompt():
        return []
    notices = _report(conversation, findings.losses(conversation, findings.audit(conversation)))
    if not conversation.is_guest:
        with conversation.ws._turn():
            conversation.ledger.end(conversation.task, None)
    return notices


def _objection(
    conversation: Conversation, event: HookEvent, breaches: Audit, losses: Mapping[str, str]
) -> list[str]:
    """Return the lines that send the agent back, unless it has been sent back enough."""
    kinds, lines = [each["event"] for each in conversation.recent()], []
    sent_back = list(takewhile("gave_up".__ne__, reversed(kinds))).count("sent_back")
    if sent_back < SEND_BACKS and (found := wording.findings(breaches)):
        conversation.note("sent_back", detail=breaches.summary())
        listed = "\n".join(f"- {each}" for each in found).splitlines()
        lines += [INCOMPLETE, *listed, "Put this right, then finish."]
    others = {path: kind for path, kind in losses.items() if path not in breaches.losses}
    if others and "asked" not in kinds:
        conversation.note("asked", detail=listing(others))
        lost = _remedy(conversation, others).lost
        listed = [f"- {shown(name, NAME_ROOM)}: {HARMS[kind]}" for name, kind, _ in lost]
        if len(listed) > MAX_LISTED:
            listed[MAX_LISTED:] = [f"- and {len(listed) - MAX_LISTED} more"]
        lines += [HARMED, *listed, MEND_IT]
    if lines and losses and (words := _remedy(conversation, losses).words):
        way_back = f"This puts back what was lost, and nothing else: {_line(conversation, words)}"
        lines.append(LEAVE_IT if event.is_from_codex else way_back)  # It cannot write the ledger.
    return lines


def _let_go(
    conversation: Conversation,
    event: HookEvent,
    kind: str,
    notices: list[str],
    told: Iterable[str] = (),
) -> Answer:
    said, task = Answer(notices=notices, gave_up=kind == "gave_up"), conversation.ledger.task
    farewell = said.message if event.is_from_headless_claude else ""
    snapshot = task and task.after
    conversation.note(kind, let_go=True, told=[*told], snapshot=snapshot, farewell=farewell)
    return said


def _report(conversation: Conversation, losses: findings.Losses) -> list[str]:
    """Return the sentences that tell the person what was lost, and how to get it back."""
    sentences = []
    if losses.switched:
        sentences.append(
            f"A checkout or a pull changed protected files: {listing(losses.switched)}."
        )
    if losses.all:
        lost, unkept, words = _remedy(conversation, losses.all)
        names = listing([f"{name} ({kind})" for name, kind, _ in lost], 400)
        sentences.append(f"This prompt lost {plural(len(losses.all), 'file')}: {names}.")
        sentences += [f"There is no copy of {listing(unkept)}."] if unkept else []
        sentences += [f"To get that back: {_line(conversation, words)}"] if words else []
    return sentences


def _remedy(conversation: Conversation, losses: Mapping[str, str]) -> Remedy:
    with conversation.ws._turn():
        return remedy(conversation.task, losses)


def _line(conversation: Conversation, words: list[str]) -> str:
    return command_line(words, conversation.ws.root, conversation.orders.ledger, anywhere=True)
