"""The answer to "done": send the agent back, tell the person, or say nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...disk.git import git_head
from ...errors import MAX_DETAIL, NAME_ROOM, listing, plural, shown
from ...state import Loss
from ...tool import SEND_BACKS, wording
from ...workspace import Workspace
from .. import tasks
from . import findings, sharing
from .conversation import CANNOT_MEND, Conversation, TaskLost
from .findings import Findings
from .protocol import HARMED, INCOMPLETE, Answer, HookEvent, Spell

SENT_BACK, GAVE_UP, PASSED = "sent_back", "gave_up", "made_good"
MAX_LISTED, MAX_NAMED = 20, 8
HARMS = {
    Loss.DELETED: "It was deleted.",
    Loss.GUTTED: "More than half of it is gone.",
    Loss.BROKEN: "It was whole before, and its parser now rejects it.",
}


def answer(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    """Judge the conversation's task. A breach has three send-backs, and other losses have one."""
    try:
        found = findings.gather(conversation, may_owe=not event.is_planning)
    except TaskLost as lost:
        return _without_a_task(conversation, f"{str(lost).capitalize()}.")
    record = conversation.record
    breaches = wording.findings(found.breaches)
    sends_back = bool(breaches) and record.sent_back < SEND_BACKS
    asks = bool(_unreported(conversation, found)) and not record.prompt.questioned

    objection: list[str] = []
    if sends_back:
        record.sent_back += 1
        objection += _demand(breaches, "Put this right, then finish.")
    if asks:
        record.prompt.questioned = True
        objection += _question(conversation, found)
    if objection:
        conversation.remark(found.ws, SENT_BACK, found.audit.summary())
        record.at_work = True
        return Answer([*objection, *_ways_back(conversation, found, event, spell)])

    record.at_work = record.prompt.questioned = False
    if breaches:
        conversation.remark(found.ws, GAVE_UP, found.audit.summary())
        summary = replace(found.breaches, losses={}).summary()  # The report has those.
        failed = f"FAILED after {SEND_BACKS} send-backs. {summary}".rstrip()
        return Answer(notices=[failed, *report(conversation, found, spell)], gave_up=True)
    if not found.is_owed:
        return Answer(notices=report(conversation, found, spell))
    if record.sent_back and not record.caveat:
        conversation.remark(found.ws, PASSED)
    record.sent_back, record.owes = 0, False
    caveats = [record.caveat] if record.caveat else []
    return Answer(notices=[*caveats, *report(conversation, found, spell)])


def report(conversation: Conversation, found: Findings, spell: Spell) -> list[str]:
    """Return the sentences that tell the person what was lost, and how to undo that."""
    losses = {**found.breaches.losses, **_unreported(conversation, found)}
    conversation.record.prompt.reported += losses
    sentences = []
    if losses:
        groups = found.audit.by_folder(losses).items()
        names = [f"{_name(top, paths)} ({losses[paths[0]].value})" for top, paths in groups]
        sentences.append(f"This prompt lost {plural(len(losses), 'file')}: {listing(names, 400)}.")
    kept = _kept(found, [*losses, *_spoilt_required_files(found)])
    if gone_for_good := [path for path in _were_there(found, losses) if path not in kept]:
        sentences.append(f"There is no copy of {listing(gone_for_good)}.")
    if kept:
        paths = list(found.audit.by_folder(kept))
        words = _undo(conversation, found.ws, paths if len(paths) <= MAX_NAMED else [])
        sentences.append(f"To undo that: {spell(words)}")
    return sentences


def _without_a_task(conversation: Conversation, why: str) -> Answer:
    record, ws = conversation.record, tasks.idle(conversation.orders)
    if record.sent_back < SEND_BACKS:
        record.sent_back += 1
        conversation.remark(ws, SENT_BACK, why)
        return Answer(_demand([why], CANNOT_MEND))
    record.at_work = False
    conversation.remark(ws, GAVE_UP, why)
    return Answer(notices=[f"FAILED after {SEND_BACKS} send-backs. {why}"], gave_up=True)


def _demand(breaches: list[str], advice: str) -> list[str]:
    return [INCOMPLETE, *"\n".join(f"- {each}" for each in breaches).splitlines(), advice]


def _question(conversation: Conversation, found: Findings) -> Iterator[str]:
    losses = _unreported(conversation, found)
    groups = list(found.audit.by_folder(losses).items())
    yield HARMED
    for top, paths in groups[:MAX_LISTED]:
        problem = found.details.get(top)
        harm = shown(problem.detail, MAX_DETAIL) if problem else HARMS[losses[paths[0]]]
        yield f"- {shown(_name(top, paths), NAME_ROOM)}: {harm}"
    if len(groups) > MAX_LISTED:
        yield f"- and {len(groups) - MAX_LISTED} more"
    yield "Restore or mend what you did not mean. If you meant it, say so and finish."
    if sharing.is_crowded(conversation):
        yield "Another conversation is at work here. Leave alone whatever you did not do yourself."


def _ways_back(
    conversation: Conversation, found: Findings, event: HookEvent, spell: Spell
) -> Iterator[str]:
    losses = [*found.breaches.losses, *_unreported(conversation, found)]
    paths = list(found.audit.by_folder(_kept(found, losses)))
    if not paths:
        return
    if event.is_from_codex:  # Its sandbox cannot write the ledger.
        yield "What you cannot restore exactly, leave: the user will be told how to get it back."
        return
    words = _undo(conversation, found.ws, paths if len(paths) <= MAX_NAMED else ["PATH"])
    yield f"This puts back each path that you name, as it was before: {spell(words)}"


def _undo(conversation: Conversation, ws: Workspace, paths: list[str]) -> list[str]:
    record, root = conversation.record, str(ws.root)
    needs_force = record.borrowed or record.prompt.head != git_head(root)
    number = record.task.partition("-")[0].lstrip("0")
    options = ["-C", ws.root.as_posix(), "--task", number, *(["--force"] if needs_force else [])]
    if conversation.orders.ledger is not True:
        options += ["--ledger", str(conversation.orders.ledger)]
    return ["undo", *options, *(f"./{path}" if path[0] == "-" else path for path in paths)]


def _unreported(conversation: Conversation, found: Findings) -> dict[str, Loss]:
    reported = set(conversation.record.prompt.reported)
    return {path: loss for path, loss in found.losses.items() if path not in reported}


def _spoilt_required_files(found: Findings) -> list[str]:
    return [entry.path for entry in found.breaches.entries if entry.problem]


def _were_there(found: Findings, paths: Iterable[str]) -> list[str]:
    there = {change.path for change in found.audit.changes if change.before}
    return [path for path in paths if path in there]


def _kept(found: Findings, paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that have changed, and of which the task has a copy."""
    kept = {each.path for each in found.audit.changes if each.before and each.before.content}
    return [path for path in dict.fromkeys(paths) if path in kept]


def _name(top: str, paths: list[str]) -> str:
    return top if paths == [top] else f"{top}/ with {plural(len(paths), 'file')}"
