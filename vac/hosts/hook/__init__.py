"""The hook of Claude Code, Codex and Gemini CLI: from one event to one answer.

Each prompt is a task. It is sealed as the prompt comes in, each write of a file tool is previewed
through the gates, and "done" is its audit.
"""

from __future__ import annotations

import time
from contextlib import suppress

from ...errors import ContractViolation, WriteNotVerified, WriteRefused
from ...store.contents import NotKept
from ...store.ledger import Ledger
from .. import tasks
from ..orders import Orders
from . import preview, project, sharing, suspects, terms, writes
from .conversation import CANNOT_MEND, Conversation, TaskLost
from .protocol import Answer, HookEvent, Moment, Spell
from .roster import Prompt, Roster


def answer(orders: Orders, event: HookEvent, spell: Spell) -> Answer:
    """Handle one event.

    Raises:
        BadEvent: If it is not one that the hook can read.
        VacError: If the ledger is damaged, or the options are invalid.
    """
    try:
        return _with_or_without_a_ledger(orders, event, spell)
    except WriteRefused as refusal:
        return Answer([f"vac stopped this write, and nothing was changed. {refusal}"])


def _with_or_without_a_ledger(orders: Orders, event: HookEvent, spell: Spell) -> Answer:
    ledger = None
    try:
        ledger = Ledger(orders.real_root, orders.ledger)
        with Roster(ledger) as roster:
            return _handle(Conversation(orders, event.conversation, roster), event, spell)
    except (OSError, WriteNotVerified, ContractViolation) as fault:
        from . import unrecorded

        if ledger is None or not isinstance(fault, ContractViolation):
            return unrecorded.answer(orders, event, fault, is_known=ledger is None)
        if event.moment is Moment.BEFORE_TOOL:
            unrecorded.check_writes(orders, event)
        raise


def _handle(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    tasks.tell_run_of_hook()
    if conversation.has_a_stricter_hook:
        conversation.record.at_work = False
        return Answer()
    try:
        said = HANDLERS[event.moment](conversation, event, spell)
    finally:
        conversation.record.seen = time.time()
        conversation.record.has_left = event.moment is Moment.END
    return said._replace(notices=[*conversation.notices, *said.notices])


def _start(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    source, notices = event.text("source"), []
    try:
        if source == "compact":  # It is the one start that no person asked for.
            ws = conversation.task()
        else:
            notices = _close_interrupted_prompt(conversation, spell)
            ws = conversation.enter(source)
    except TaskLost as lost:
        raise ContractViolation(f"{lost}. Run `vac end`, and start a new conversation.") from lost
    record = conversation.record
    if not record.has_contract:
        return Answer(notices=[*notices, record.caveat] if record.caveat else notices)
    from ..brief import brief

    is_owed = conversation.always_owes or record.owes
    condition = "" if is_owed else "All this applies only once you change a file in this project.\n"
    return Answer(brief=condition + brief(ws, adopt=True), notices=notices)


def _prompt(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    if event.is_automatic_prompt and conversation.record.at_work:
        return Answer()
    notices = _close_interrupted_prompt(conversation, spell)
    try:
        conversation.next_task()
    except TaskLost as lost:
        notices.append(f"{str(lost).capitalize()}. `vac end` closes it.")
    conversation.record.at_work = True
    return Answer(notices=notices)


def _before_tool(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    orders = conversation.orders
    files = writes.Files(orders.real_root, event.cwd)
    intended = writes.of(event, files)
    try:
        ws = conversation.task()
    except TaskLost as lost:
        return Answer([f"vac stopped this write: {lost}. {CANNOT_MEND}"] if intended else ())
    record = conversation.record
    if not record.at_work:  # It was let go, so this is a new prompt, though no event said so.
        record.sent_back = 0
    record.at_work = True
    record.prompt.is_running = intended is None
    if intended is None:
        record.prompt.ran_command = True
        return Answer()
    also_allowed = terms.also_allowed(ws, orders) if record.borrowed else ()
    doubtful = [each for each in intended if not preview.check(ws, each, files, also_allowed)]
    for write in doubtful:
        suspects.add(conversation, write, files)
    sharing.claim_intended(conversation, files.real_paths(intended))
    return Answer()


def _after_tool(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    files = writes.Files(conversation.orders.real_root, event.cwd)
    written = writes.of(event, files)
    prompt = conversation.record.prompt
    prompt.writing, prompt.is_running = [], False
    with suppress(TaskLost):
        if written is not None:
            return _after_write(conversation, files.real_paths(written))
        if sharing.is_crowded(conversation):
            sharing.claim_command(conversation, conversation.task().audit(must_pass=False))
    return Answer()


def _after_write(conversation: Conversation, paths: list[str]) -> Answer:
    sharing.claim_written(conversation, paths)
    prompt = conversation.record.prompt
    problems = suspects.examine(conversation, [path for path in paths if path in prompt.unforeseen])
    prompt.unforeseen = [path for path in prompt.unforeseen if path not in paths]
    lines = [f"- {WriteRefused.of(path, problem)}" for path, problem in problems.items()]
    return Answer(["vac: the edit was made, and the file needs mending.", *lines] if lines else ())


def _done(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    from . import done

    if event.awaits_subagents:
        return Answer()
    said = done.answer(conversation, event, spell)
    if not said.objection and (
        former := project.left_behind(conversation.orders, event.conversation)
    ):
        with Roster(Ledger(former.real_root, former.ledger)) as roster:
            there = _close_interrupted_prompt(
                Conversation(former, event.conversation, roster), spell
            )
        said = said._replace(notices=[*said.notices, *there])
    if event.is_from_headless_claude:
        conversation.record.farewell = said.message
    return said


def _end(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    notices = _close_interrupted_prompt(conversation, spell)
    record = conversation.record
    if record.demands and (ws := conversation.own_task()):
        conversation.remark(ws, tasks.LEFT)
    farewell, record.farewell = record.farewell, ""
    # Every hook would read its long lists.
    record.prompt = Prompt(head=record.prompt.head, carried=record.prompt.carried)
    return Answer(notices=[farewell, *notices] if farewell else notices)


def _other(conversation: Conversation, event: HookEvent, spell: Spell) -> Answer:
    """There is nothing to judge. But what a shell writes before sealing is stale, so seal now."""
    with suppress(TaskLost):
        conversation.task()
    return Answer()


def _close_interrupted_prompt(conversation: Conversation, spell: Spell) -> list[str]:
    """If the agent was stopped before its "done", return what the person should know."""
    if not conversation.record.at_work:
        return []
    from . import done, findings

    conversation.record.at_work = False
    with suppress(NotKept):  # If its tree has been pruned, there is nothing left to say.
        if found := findings.of_interrupted_prompt(conversation):
            return done.report(conversation, found, spell)
    return []


HANDLERS = {
    Moment.START: _start,
    Moment.PROMPT: _prompt,
    Moment.BEFORE_TOOL: _before_tool,
    Moment.AFTER_TOOL: _after_tool,
    Moment.DONE: _done,
    Moment.END: _end,
    Moment.OTHER: _other,
}
