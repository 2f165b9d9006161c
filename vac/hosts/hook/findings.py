"""What an audit comes to for one conversation: whether it owes anything, and what it has lost."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...disk.file import stamp
from ...errors import Problem
from ...history import entries, git
from ...history.tasks import TaskRow
from ...state import Audit
from .. import tasks
from .conversation import Conversation

# The programs change these as the person grants permissions.
SETTINGS = r"\.(claude|codex|gemini)/(settings(\.local)?\.json|config\.toml)"
BY_ANOTHER = Problem("stale", "Another conversation wrote this file.", "Make it anew.")


class Losses(NamedTuple):
    """The losses of a prompt that the person has not been told of.

    Attributes:
        all: Each with its kind.
        own: Those that the agent answers for. Beside another conversation, it may not for all.
        switched: Other protected files, which a checkout or a pull has changed. To put those back
            would put one branch's files on another.
    """

    all: dict[str, str]
    own: dict[str, str]
    switched: list[str]


def audit(conversation: Conversation) -> Audit:
    """Adopt and audit, without any command. If the prompt has done any work, note that."""
    ws = conversation.go_on()
    if ws.contract_names:
        tasks.disown(ws, _written_by_others(conversation), BY_ANOTHER)
    ws._adopt_all()
    with ws._turn():
        result = ws._audit()
    if (conversation.orders.has_a_contract or conversation.is_guest) and _has_worked(conversation):
        conversation.note("changed")
    return result


def is_owed(conversation: Conversation) -> bool:
    """Work brings on a debt, which ends when the contract is met or is given up on."""
    events = conversation.events("kind IN ('changed', 'made_good', 'gave_up')")
    last = events[-1]["event"] if events else "made_good"
    return last == "changed" or (last == "made_good" and conversation.always_owes)


def losses(conversation: Conversation, result: Audit) -> Losses:
    """Sort the losses that an audit found."""
    task = conversation.task
    told = {
        path
        for each in conversation.events("task = ?", task.number)
        for path in each.get("told", ())
    }
    new = {path: kind for path, kind in result.losses.items() if path not in told}
    with conversation.ws._turn():
        switched = new.keys() - task.losses().keys()  # The ledger has no way back for these.
        mine = {path for path in new if not task.shared or _is_by_its_tools(task, path)}
        theirs = task.others_tool_writes.difference(task.tool_writes) if task.shared else set()
    new = {path: kind for path, kind in new.items() if path not in switched | theirs}
    return Losses(new, {path: kind for path, kind in new.items() if path in mine}, sorted(switched))


def _is_by_its_tools(task: TaskRow, path: str) -> bool:
    """Whether its file tools changed a file, and nothing else did before or after them."""
    ends = (entries.at(task.tables, path, each) for each in (task.before, task.after or 0))
    return path in task.tool_writes and all(map(entries.same, ends, task.around_its_tools(path)))


def _written_by_others(conversation: Conversation) -> list[str]:
    """Return the required files that are as only another conversation's file tools wrote them."""
    ws, task = conversation.ws, conversation.task
    own = {
        *ws._task.receipts,
        *(each["path"] for each in conversation.events("kind = 'tool_wrote'")),
    }
    with ws._turn():
        others = "kind = 'tool_wrote' AND task IN (SELECT number FROM task WHERE seen > ?)"
        writes = conversation.ledger.records(others, task.began)
    stamps = {
        f"{ws.root}/{each['path']}": each["stamp"]
        for each in writes
        if each["path"] not in own and task.wants(each["path"])
    }
    return [file for file in stamps if list(stamp(file)) == stamps[file]]


def _has_worked(conversation: Conversation) -> bool:
    """Whether anything has changed since the last verdict that a person would call its work."""
    task, tables = conversation.task, conversation.tables
    settled = conversation.events("task = ? AND kind IN ('made_good', 'gave_up')", task.number)
    since = settled[-1]["snapshot"] if settled else task.before
    with conversation.ws._turn():
        changes = entries.changes(tables, since, task.after or since)
        paths = {
            each.path for each in changes if not (each.only_folders or task.comes_and_goes(each))
        }
        if not paths.isdisjoint(task.tool_writes):
            return True
        paths -= task.others_tool_writes if task.shared else set()
    others = [path for path in paths if not re.fullmatch(SETTINGS, path)]
    ignored = git.ignored(tables.root, others) if others else set()
    return any(task.wants(path) or path not in ignored for path in others)
