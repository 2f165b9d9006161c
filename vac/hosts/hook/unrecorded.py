"""The hook without a ledger that it can write. The gates still run, but nothing is kept."""

from __future__ import annotations

import os
from contextlib import suppress

from ...errors import Obstacle, VacError, listing
from ...workspace import Workspace
from .. import tasks
from ..orders import Orders
from . import preview, terms, writes
from .protocol import Answer, HookEvent, Moment


def answer(orders: Orders, event: HookEvent, fault: Exception, *, is_known: bool) -> Answer:
    """Check a write, and tell the person what `fault` means for them.

    `is_known` says that it cannot have arisen since the prompt, at which they were told.

    Raises:
        WriteRefused: If the tool must not run.
    """
    cause = f"{fault.strerror} ({fault.filename})" if isinstance(fault, Obstacle) else fault
    notice = f'Nothing is kept for `vac undo`, and "done" is not checked: {cause}'
    if event.moment in (Moment.START, Moment.PROMPT):
        return Answer(notices=[notice])
    if event.moment is Moment.DONE and (orders.has_a_contract or not is_known):
        return Answer(notices=[*_absent(orders, event), notice])
    if event.moment is Moment.BEFORE_TOOL and check_writes(orders, event):
        return Answer(notices=[notice])
    return Answer()


def check_writes(orders: Orders, event: HookEvent) -> bool:
    """Take the writes of `event` through the gates, and return whether it has any."""
    files = writes.Files(orders.real_root, event.cwd)
    intended = writes.of(event, files)
    if not intended:
        return False
    ws = _readable_task(orders) or _task_in_memory(orders, event)
    for write in intended:
        preview.check(ws, write, files, terms.also_allowed(ws, orders))
    return True


def _readable_task(orders: Orders) -> Workspace | None:
    with suppress(VacError, OSError):
        ws = tasks.find(orders)
        if ws and terms.is_meant_for_hook(ws, orders, is_used=False):
            return ws
    return None


def _task_in_memory(orders: Orders, event: HookEvent) -> Workspace:
    wanted = terms.read(orders, event.conversation)
    ws = Workspace.idle(orders.root, **wanted.options)
    ws.seal(wanted.contract)
    return ws


def _absent(orders: Orders, event: HookEvent) -> list[str]:
    contract = terms.read(orders, event.conversation).contract
    paths = [contract.path_of(name) for name in contract.names if name not in contract.patterns]
    absent = [path for path in paths if not os.path.lexists(orders.root / path)]
    return [f"Required and missing: {listing(absent)}."] if absent else []
