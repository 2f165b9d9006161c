"""Opening a task for a command line, and finding the one that is open."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..contract import Contract
from ..disk.file import stamp
from ..disk.paths import inside
from ..errors import ContractViolation, NoOpenTask, Problem, listing
from ..state import Event
from ..workspace import Workspace
from .orders import Orders

# How the hooks of an agent find the `vac run` that started it.
ROOT_VARIABLE, LEDGER_VARIABLE = "VAC_TASK_ROOT", "VAC_TASK_LEDGER"

Tell = Callable[[str], None]


def seal(orders: Orders, owner: str, tell: Tell) -> Workspace:
    """Open a task that watches its root, and `tell` the person what they should know of that.

    Raises:
        ContractViolation: If the contract has a mistake, or another task is open and must stay.
    """
    contract, options, untrusted = orders.read()
    if untrusted:
        raise ContractViolation(
            f"{orders.found_file()} has commands under must_pass, and vac runs none without your "
            "consent. `vac trust` shows them and remembers it, or --allow-exec gives it once"
        )
    ws = Workspace.idle(
        orders.root, ledger=orders.ledger, watch=True, limits=orders.limits, **options
    )
    with ws._turn():
        last = ws._history.open_task()
    ws._seal(contract, owner)
    if last:
        tell(f"task {last.number} was cut short. `vac log --all` shows what it changed")
    for sentence in not_kept(ws.unkept()):
        tell(sentence)
    return ws


def not_kept(reasons: dict[str, str]) -> Iterator[str]:
    """Yield a sentence for each reason why a path has no copy."""
    for reason in dict.fromkeys(reasons.values()):
        paths = [path for path in reasons if reasons[path] == reason]
        yield f"no copy is kept, so no undo can bring it back ({reason}): {listing(paths, 1000)}"


def idle(orders: Orders) -> Workspace:
    """Return a workspace on the root and its ledger that has no part in any task."""
    # A mistyped -C must not create a folder. One that an agent removed still has its ledger.
    if not (orders.root.is_dir() or orders.tables().exists):
        raise ContractViolation(f"there is no folder {orders.root}")
    return Workspace.idle(orders.root, ledger=orders.ledger)


def current(orders: Orders) -> Workspace:
    """Return the workspace of the root's open task or, if there is none, an idle one."""
    ws = idle(orders)
    with suppress(NoOpenTask):
        return Workspace.resume(orders.root, orders.ledger)
    return ws


def upwards(orders: Orders, start: str) -> Iterator[Orders]:
    """Yield `orders` for `start` and each folder above it, up to the one that holds the ledger."""
    for folder in Path(start), *Path(start).parents:
        each = orders._replace(root=folder)
        try:
            each.tables()
        except ContractViolation:
            return
        yield each


def nearest(orders: Orders) -> Orders:
    """Return `orders` for the nearest root that has a ledger, or raise `ContractViolation`."""
    orders.tables()  # If no ledger can serve this folder, that says why.
    for each in upwards(orders, orders.real_root):
        if each.tables().exists:
            return each
    raise ContractViolation(f"nothing is kept for {orders.real_root}, or for a folder above it")


def enclosing_run() -> Orders | None:
    """Return the root and the ledger of the `vac run` that this process runs under, if any."""
    root, ledger = os.environ.get(ROOT_VARIABLE), os.environ.get(LEDGER_VARIABLE)
    return Orders(Path(root), Path(ledger)) if root and ledger else None


def in_memory(orders: Orders, contract: Contract, options: dict[str, Any]) -> Workspace:
    """Return a workspace that has sealed `contract`, and keeps nothing."""
    ws = Workspace.idle(orders.root, **options)
    ws.seal(contract)
    return ws


def disown(ws: Workspace, files: Iterable[str], why: Problem) -> None:
    """Keep `files` from being adopted until they have been written again."""
    with ws._turn():
        for file in map(os.path.realpath, files):
            path, now = inside(str(ws.root), file), stamp(file)
            if ws.task_id and path and now and now not in ws._task.not_its_work:
                ws._record(Event("disowned", path, problem=why, stamp=now))


def withhold_adoptions(ws: Workspace, earlier: Mapping[str, Event], why: Problem) -> None:
    """Let no file count that has been adopted since the task had the receipts `earlier`."""
    with ws._turn():
        for path, receipt in [*ws._task.receipts.items()] if ws.task_id else ():
            if receipt.how == "adopt" and receipt is not earlier.get(path):
                ws._record(receipt._replace(problem=why))


def asks_as_much(one: Any, other: Any) -> bool:
    """Whether the task `one` asks for all that `other` does, however either spells it.

    What else may be written does not count, since it decides nothing about a delivery.
    """
    theirs, mine = one.contract, other.contract
    files = {theirs.path_of(name): theirs.expect.get(name) for name in theirs.names}
    for name in mine.names:
        path = mine.path_of(name)
        if path not in files or mine.expect.get(name) not in (None, files[path]):
            return False
    return (
        mine.min_bytes <= theirs.min_bytes
        and mine.min_lines <= theirs.min_lines
        and mine.terms.get("claims") in (None, theirs.terms.get("claims"))
        and {*other.options.protect} <= {*one.options.protect}
        and {*other.options.must_pass} <= {*one.options.must_pass}
        and {*other.options.allow_shrink} >= {*one.options.allow_shrink}
        and {*other.options.allow_same} >= {*one.options.allow_same}
    )
