"""Opening and joining the task in a root, and the one answer to "is this task mine?"."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator

from ..errors import ContractViolation, NoOpenTask, listing
from ..events import Remark, Sealed
from ..store import place
from ..store.ledger import Ledger
from ..workspace import Workspace
from .orders import Orders

TASK_VARIABLE = "VAC_TASK"  # How `vac run` names its task to the hooks of the agent that it runs.
# Who sealed a task is in its terms: a hook under this key, with the conversation's id.
CONVERSATION = "conversation"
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
        supersede: Whether to end a conversation's task that is in the way. One that has crashed
            looks the same as one that is idle.
        tell: Is given a sentence for the person, if a task had to give way or a file is not kept.
        terms: JSON data to seal with the contract.

    Raises:
        Occupied: If another task is open, and must stay.
    """
    contract, options = orders.contract(**terms)
    if (notice := _make_way(orders, terms.get(CONVERSATION), supersede=supersede)) and tell:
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
        for sentence in not_kept(ws):
            tell(sentence)
    return ws


def not_kept(ws: Workspace) -> Iterator[str]:
    """Yield a sentence for each reason why an undo could not bring back some of the tree."""
    by_reason = defaultdict(list)
    for path, reason in ws.unkept().items():
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        yield f"not kept, so no undo can bring it back ({reason}): {listing(paths, LIST_ROOM)}"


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
    mine, options = orders.contract()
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


def _make_way(orders: Orders, conversation: object, *, supersede: bool) -> str | None:
    """End a conversation's task that nobody needs, or raise `Occupied`. Return what to tell."""
    other = find(orders)
    events = other.events() if other else []
    if other is None or other.contract is None or not isinstance(events[0], Sealed):
        return None
    names = ", ".join(other.contract_names) or "no required file"
    if not events[0].detached:
        if Ledger(orders.real_root, orders.ledger).is_abandoned(events[0]):
            return f"the last run ({names}) was cut short; `vac log --all` has its copies"
        raise Occupied(f"another process is at work in {other.root}, on {names}")
    marks = [each.kind for each in events if isinstance(each, Remark)]
    has_left = [mark for mark in marks if mark in (LEFT, RETURNED)][-1:] == [LEFT]
    is_twin = owner(other) == conversation and is_mine(other, orders)
    if owner(other) is None or is_twin or not (has_left or supersede):
        raise Occupied(f"a task is still open in {other.root}, for {names}. `vac end` closes it.")
    other.abandon("another task took its place")
    if has_left or conversation:
        return None
    return f"ended the task that a coding agent's conversation had open ({names})"


def _require_root(orders: Orders) -> None:
    # A mistyped -C must not create a folder. One that an agent removed still has its ledger.
    root = orders.real_root
    if not os.path.isdir(root) and not os.path.isdir(Ledger(root, orders.ledger).path):
        raise ContractViolation(f"there is no folder {orders.root}")
