"""The answer to "done": send the agent back, tell the person, or say nothing."""

from __future__ import annotations

from collections.abc import Mapping

from ...disk.file import stamp
from ...errors import NAME_ROOM, Problem, listing, plural, shown
from ...history import entries
from ...state import Audit
from ...tool import SEND_BACKS, wording
from .. import tasks
from ..commands import command_line
from ..remedy import Remedy, remedy
from .conversation import Conversation
from .protocol import HARMED, INCOMPLETE, Answer, HookEvent

MAX_LISTED = 20
# The programs keep their own settings here, and change them as the person grants permissions.
SETTINGS = ".claude", ".codex", ".gemini"
BY_ANOTHER = Problem("stale", "Another conversation wrote this file.", "Make it anew.")
HARMS = {
    "deleted": "It was deleted.",
    "gutted": "More than half of it is gone.",
    "replaced": "An older version has taken its place, and git does not have what it held.",
    "broken": "It was whole before, and is not now.",
}


def answer(conversation: Conversation, event: HookEvent) -> Answer:
    """Judge the prompt. A breach of the contract has three send-backs, and a loss has one."""
    if host := conversation.unfinished_host():
        failed = f"FAILED. Task {host.number} was ended before it was complete."
        return _let_go(conversation, event, "gave_up", [failed])
    audit = _judge(conversation)
    task, recent = conversation.task, conversation.recent()
    debts = conversation.events("kind IN ('changed', 'made_good', 'gave_up')")
    debt = debts[-1]["event"] if debts else "made_good"
    is_owed = debt == "changed" or (debt == "made_good" and conversation.always_owes)
    is_owed &= not event.is_planning
    if is_owed and (task.options.must_pass or task.contract.terms.get("allow_exec")):
        audit = conversation.ws.audit()

    losses, own = _news(conversation, audit)
    firm = {path: own[path] for path in own if task.wants(path)}
    breaches = (audit if is_owed else Audit())._replace(losses=firm)
    findings = wording.findings(breaches)
    kinds = [each["event"] for each in recent]
    sent_back = kinds[::-1][: [*kinds[::-1], "gave_up"].index("gave_up")].count("sent_back")
    objection = []
    if findings and sent_back < SEND_BACKS:
        conversation.note("sent_back", detail=breaches.summary())
        lines = "\n".join(f"- {each}" for each in findings).splitlines()
        objection += [INCOMPLETE, *lines, "Put this right, then finish."]
    if (others := {path: own[path] for path in own.keys() - firm}) and "asked" not in kinds:
        conversation.note("asked", detail=listing(others))
        objection += _question(_remedy(conversation, others))
    if objection:
        if own and (words := _remedy(conversation, own).words):
            way_back = (
                f"This puts back what was lost, and nothing else: {_line(conversation, words)}"
            )
            if event.is_from_codex:  # Its sandbox cannot write the ledger.
                way_back = "What you cannot restore exactly, leave. The user will be told of it."
            objection.append(way_back)
        return Answer(objection)

    caveat = recent[0]["caveat"] if is_owed else ""
    if not conversation.is_guest:
        verdict = breaches._replace(has_task=True, losses=losses, failure=caveat or None)
        with conversation.ws._turn():
            conversation.ledger.end(task, verdict)
    notices = [*filter(None, [caveat]), *_report(conversation, losses)]
    if findings:
        summary = breaches._replace(losses={}).summary().removeprefix(".")
        notices.insert(0, f"FAILED after {SEND_BACKS} send-backs. {summary}".rstrip())
    kind = "gave_up" if findings else "made_good" if is_owed else "let_go"
    return _let_go(conversation, event, kind, notices, losses)


def close_interrupted_prompt(conversation: Conversation) -> list[str]:
    """If the agent was stopped before its "done", end that prompt, and return what it lost."""
    if not conversation.has_an_open_prompt():
        return []
    losses, _ = _news(conversation, _judge(conversation))
    notices = _report(conversation, losses)
    with conversation.ws._turn():
        conversation.ledger.end(conversation.task, None)
    return notices


def _judge(conversation: Conversation) -> Audit:
    """Adopt and audit, without any command, and note if the prompt has brought on a debt."""
    ws, tables = conversation.go_on(), conversation.tables
    task = conversation.task
    if task.contract.names:  # A file does not count if only another conversation wrote it.
        with ws._turn():
            writes = conversation.ledger.records(
                "kind = 'tool_wrote' AND conversation != ?", conversation.id
            )
        paths = {each["path"]: tuple(each["stamp"]) for each in writes if task.wants(each["path"])}
        own = {
            *ws._task.receipts,
            *(each["path"] for each in conversation.events("kind = 'tool_wrote'")),
        }
        files = {f"{ws.root}/{path}": paths[path] for path in paths.keys() - own}
        tasks.disown(ws, [file for file in files if stamp(file) == files[file]], BY_ANOTHER)
    ws._adopt_all()
    settled = conversation.events("task = ? AND kind IN ('made_good', 'gave_up')", task.number)
    with ws._turn():
        audit, task = ws._audit(), conversation.task
        since = settled[-1]["snapshot"] if settled else task.before
        has_work = any(
            not (each.only_folders or each.path.startswith(SETTINGS) or task.comes_and_goes(each))
            for each in entries.changes(tables, since, task.after or since)
        )
    if has_work and (conversation.orders.has_a_contract or conversation.is_guest):
        conversation.note("changed")
    return audit


def _news(conversation: Conversation, audit: Audit) -> tuple[dict[str, str], dict[str, str]]:
    """Return the losses that the person has not been told of, and those that are the agent's."""
    task = conversation.task
    told = {
        path
        for each in conversation.events("task = ?", task.number)
        for path in each.get("told", ())
    }
    losses = {path: kind for path, kind in audit.losses.items() if path not in told}
    if not (task.shared and losses):
        return losses, losses
    with conversation.ws._turn():
        mine, theirs = task.tool_writes, task.others_tool_writes
    losses = {path: kind for path, kind in losses.items() if path in mine or path not in theirs}
    return losses, {path: kind for path, kind in losses.items() if path in mine}


def _let_go(
    conversation: Conversation,
    event: HookEvent,
    kind: str,
    notices: list[str],
    told: Mapping[str, str] = {},
) -> Answer:
    said, task = Answer(notices=notices, gave_up=kind == "gave_up"), conversation.ledger.task
    farewell = said.message if event.is_from_headless_claude else ""
    conversation.note(
        kind, let_go=True, told=[*told], snapshot=task and task.after, farewell=farewell
    )
    return said


def _question(found: Remedy) -> list[str]:
    lines = [f"- {shown(name, NAME_ROOM)}: {HARMS[kind]}" for name, kind, _ in found.lost]
    if len(lines) > MAX_LISTED:
        lines[MAX_LISTED:] = [f"- and {len(lines) - MAX_LISTED} more"]
    return [
        HARMED,
        *lines,
        "Restore or mend what you did not mean. If you meant it, say so and finish.",
    ]


def _report(conversation: Conversation, losses: Mapping[str, str]) -> list[str]:
    """Return the sentences that tell the person what was lost, and how to get it back."""
    if not losses:
        return []
    lost, unkept, words = _remedy(conversation, losses)
    names = listing([f"{name} ({kind})" for name, kind, _ in lost], 400)
    sentences = [f"This prompt lost {plural(len(losses), 'file')}: {names}."]
    sentences += [f"There is no copy of {listing(unkept)}."] if unkept else []
    return sentences + ([f"To get that back: {_line(conversation, words)}"] if words else [])


def _remedy(conversation: Conversation, losses: Mapping[str, str]) -> Remedy:
    with conversation.ws._turn():
        return remedy(conversation.task, losses)


def _line(conversation: Conversation, words: list[str]) -> str:
    return command_line(words, conversation.ws.root, conversation.orders.ledger, anywhere=True)
