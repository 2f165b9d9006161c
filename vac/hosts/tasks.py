"""Opening and joining the task in a root, and the one answer to "is this task mine?"."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import ContractViolation, NoOpenTask, listing
from ..events import Event, Remark, Sealed
from ..store import place
from ..store.ledger import GIVES_WAY, Ledger
from ..workspace import Workspace
from .orders import Orders

# How `vac run` names its task to the hooks of the agent that it runs.
TASK_VARIABLE, ROOT_VARIABLE, LEDGER_VARIABLE = "VAC_TASK", "VAC_TASK_ROOT", "VAC_TASK_LEDGER"
HOOKED = "hooked"  # They remark this in that task.
# Who sealed a task is in its terms, under one of these keys. A hook gives the conversation's id.
CONVERSATION, SERVER, RUN = "conversation", "mcp", "run"
# The hook remarks these as a conversation ends and resumes. In between, its task gives way.
LEFT, RETURNED = "left", "resumed"
LIST_ROOM = 1000

Tell = Callable[[str], None]


class Occupied(ContractViolation):
    """A root holds one task at a time, and another is open."""


def seal(
    orders: Orders,
    *,
    detach: bool = False,
    supersede: bool = False,
    tell: Tell | None = None,
    **terms: object,
) -> Workspace:
    """Open a task that watches its root.

    Args:
        detach: Whether the task stays open when this process ends.
        supersede: Whether to set aside a conversation's task that is in the way. One that has
            crashed looks the same as one that is idle.
        tell: Is given a sentence for the person, if a task had to give way or a file is not kept.
        terms: JSON data to seal with the contract.

    Raises:
        Occupied: If another task is open, and must stay.
    """
    contract, options = orders.contract(**terms)
    if (notice := make_way(orders, supersede=supersede)) and tell:
        tell(notice)
    ws = Workspace.idle(
        orders.root, ledger=orders.ledger, watch=True, limits=orders.limits, **options
    )
    try:
        ws.seal(contract, detach=detach)
    except ContractViolation as error:
        if find(orders) is None:
            raise
        raise Occupied(str(error)) from error  # A rival has sealed just now.
    if tell:
        for sentence in not_kept(ws).values():
            tell(sentence)
    return ws


def not_kept(ws: Workspace) -> dict[str, str]:
    """Return a sentence for each reason why an undo could not bring back some of the tree."""
    by_reason = defaultdict(list)
    for path, reason in ws.unkept().items():
        by_reason[reason].append(path)
    return {
        reason: f"not kept, so no undo can bring it back ({reason}): {listing(paths, LIST_ROOM)}"
        for reason, paths in by_reason.items()
    }


def join(orders: Orders) -> Workspace:
    """Return the open task's workspace, or raise `NoOpenTask`."""
    _require_root(orders)
    try:
        return Workspace.resume(orders.root, orders.ledger)
    except NoOpenTask as error:
        root = orders.real_root
        if gone := place.vanished_neighbour(root, place.find(root, orders.ledger)):
            hint = f"one is open for {gone}, which is gone: if you renamed it, rename it back"
            raise NoOpenTask(f"{error} ({hint})") from None
        raise


def find(orders: Orders) -> Workspace | None:
    """Return the open task's workspace, if there is one. The root is created if it is absent."""
    try:
        return Workspace.resume(orders.root, orders.ledger)
    except NoOpenTask:
        return None


def idle(orders: Orders) -> Workspace:
    """Return a workspace on the root and its ledger that has no part in any task."""
    _require_root(orders)
    return Workspace.idle(orders.root, ledger=orders.ledger)


def is_mine(ws: Workspace, orders: Orders) -> bool:
    """Whether the task of `ws` can stand for `orders`: it asks for the same, or for more."""
    theirs = ws.contract
    if theirs is None:
        return False
    if theirs.terms.get("demands") == orders.fingerprint():
        return True
    mine, options = orders.contract(orders.wishes(drop_untrusted=True))
    paths = {theirs.path_of(name): name for name in theirs.names}
    for name in mine.names:
        twin = paths.get(mine.path_of(name))
        if twin is None or mine.expect.get(name) not in (None, theirs.expect.get(twin)):
            return False
    return all(
        [
            mine.min_bytes <= theirs.min_bytes,
            mine.min_lines <= theirs.min_lines,
            mine.terms.get("claims") in (None, theirs.terms.get("claims")),
            set(options["protect"]) <= set(ws.rules.protect),
            set(options["must_pass"]) <= set(ws.rules.must_pass),
        ]
    )


def is_from_run(ws: Workspace) -> bool:
    """Whether the task of `ws` is that of a `vac run` which this process runs under."""
    # An agent's shell cannot set a variable for its parent, which is what starts a hook.
    return ws.task_id is not None and ws.task_id == os.environ.get(TASK_VARIABLE)


def owner(ws: Workspace) -> object:
    """Return the conversation that the task of `ws` was sealed for, if any."""
    return ws.contract.terms.get(CONVERSATION) if ws.contract else None


def is_a_servers(ws: Workspace) -> bool:
    """Whether `vac mcp` sealed the task of `ws`."""
    return ws.contract is not None and SERVER in ws.contract.terms


def is_abandoned(ws: Workspace, orders: Orders) -> bool:
    """Whether the process that was to look after the task of `ws` is gone."""
    seal = ws.events()[0]
    return isinstance(seal, Sealed) and Ledger(orders.real_root, orders.ledger).is_abandoned(seal)


def run_variables(ws: Workspace, orders: Orders) -> dict[str, str]:
    """Return the variables by which the hooks of an agent find the `vac run` that started it."""
    ledger = place.find(orders.real_root, orders.ledger)
    return {TASK_VARIABLE: str(ws.task_id), ROOT_VARIABLE: str(ws.root), LEDGER_VARIABLE: ledger}


def enclosing_run() -> Orders | None:
    """Return the root and the ledger of the `vac run` that this process runs under, if any."""
    root, ledger = os.environ.get(ROOT_VARIABLE), os.environ.get(LEDGER_VARIABLE)
    return Orders(Path(root), Path(ledger)) if root and ledger else None


def tell_run_of_hook() -> None:
    """Let an enclosing `vac run` know that its agent calls the hook."""
    run = enclosing_run()
    if run and (ws := find(run)) and is_from_run(ws) and not was_hooked(ws.events()):
        ws.record(Remark(HOOKED))


def was_hooked(events: Iterable[Event]) -> bool:
    """Whether a hook has told the `vac run` with these events of itself."""
    return any(isinstance(each, Remark) and each.kind == HOOKED for each in events)


def make_way(orders: Orders, *, supersede: bool) -> str | None:
    """Free the root for a new task, and return what to tell the person, if anything.

    A conversation's task is set aside, where the conversation can go on with it.

    Raises:
        Occupied: If a task is open that must stay.
    """
    other = find(orders)
    events = other.events() if other else []
    if other is None or other.contract is None or not isinstance(events[0], Sealed):
        return None
    ledger = Ledger(orders.real_root, orders.ledger)
    names = ", ".join(other.contract_names) or "no required file"
    if not events[0].detached:
        if ledger.is_abandoned(events[0]):
            return f"the last run ({names}) was cut short; `vac log --all` has its copies"
        raise Occupied(f"another process is at work in {other.root}, on {names}")
    marks = [each.kind for each in events if isinstance(each, Remark)]
    has_left = [mark for mark in marks if mark in (LEFT, RETURNED)][-1:] == [LEFT]
    gives_way = has_left or GIVES_WAY in other.contract.terms
    if owner(other) is None or not (gives_way or supersede):
        raise Occupied(f"a task is still open in {other.root}, for {names}. `vac end` closes it.")
    ledger.set_aside(events[0].id)
    return None if gives_way else f"set aside the task of a coding agent's conversation ({names})"


def _require_root(orders: Orders) -> None:
    # A mistyped -C must not create a folder. One that an agent removed still has its ledger.
    root = orders.real_root
    if not os.path.isdir(root) and not os.path.isdir(Ledger(root, orders.ledger).path):
        raise ContractViolation(f"there is no folder {orders.root}")
