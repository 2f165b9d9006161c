"""Finding the root that an event is about, from wherever the agent is."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import ContractViolation
from ...store.ledger import Ledger
from .. import tasks
from ..orders import FILE_NAMES, Orders
from . import roster
from .protocol import HookEvent


def place(orders: Orders, event: HookEvent, *, root_is_given: bool) -> Orders:
    """Return `orders` with the root, and the ledger, in which `event` takes place."""
    cwd = Path(os.path.realpath(event.cwd))
    if run := tasks.enclosing_run():
        is_there = (
            orders.real_root == run.real_root if root_is_given else cwd.is_relative_to(run.root)
        )
        if is_there:
            ledger = run.ledger if orders.ledger is True else orders.ledger
            return replace(orders, root=run.root, ledger=ledger)
    if root_is_given:
        return replace(orders, root=_in_own_worktree(Path(orders.real_root), cwd))
    return replace(orders, root=_search(_starting_point(cwd, event), orders, event))


def left_behind(orders: Orders, conversation: str) -> Orders | None:
    """If `conversation` has moved into a worktree, return `orders` for the root it came from."""
    root = Path(orders.real_root)
    checkout = _checkout(root)
    if checkout is None or not _is_worktree(checkout):
        return None
    former = Path(_repository(checkout)).parent / root.relative_to(checkout)
    with suppress(ContractViolation):
        if roster.knows(Ledger(str(former), orders.ledger), conversation):
            return replace(orders, root=former)
    return None


def _in_own_worktree(root: Path, cwd: Path) -> Path:
    """Return the folder that stands for `root` in the worktree of `cwd`, as after `claude -w`."""
    ours, theirs = _checkout(root), _checkout(cwd)
    if ours is None or theirs is None or not _is_worktree(theirs):
        return root
    return theirs / root.relative_to(ours) if _repository(ours) == _repository(theirs) else root


def _starting_point(cwd: Path, event: HookEvent) -> Path:
    # Claude Code starts a hook wherever the agent's last `cd` led, even in a submodule.
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    if not project:
        return cwd
    folder = _in_own_worktree(Path(os.path.realpath(project)), cwd)
    # Codex inherits the variable if it is started from Claude Code's shell, in any folder.
    return folder if cwd.is_relative_to(folder) or event.is_from_claude else cwd


def _search(start: Path, orders: Orders, event: HookEvent) -> Path:
    """Return the nearest folder that is a project, unless the conversation has one already."""
    projects = []
    for folder in start, *start.parents:
        try:
            ledger = Ledger(str(folder), orders.ledger)
        except ContractViolation:
            break  # It holds the ledger, as a home folder does.
        # The agent may since have removed what made that folder a project, or made a nearer one.
        if roster.knows(ledger, event.conversation):
            return folder
        if folder != start and folder == Path(os.path.realpath(os.path.expanduser("~"))):
            break  # A repository there is for dotfiles.
        if any((folder / name).exists() for name in (*FILE_NAMES, ".git")) or _is_in_use(ledger):
            projects.append(folder)
        if _is_worktree(folder):
            break
    return projects[0] if projects else start


def _is_in_use(ledger: Ledger) -> bool:
    """Whether `vac seal`, or a program, has a task open there."""
    seal, _ = ledger.open_task()
    if seal is None or tasks.CONVERSATION in seal.contract.terms:
        return False
    return not ledger.is_abandoned(seal)


def _checkout(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _is_worktree(folder: Path) -> bool:
    """Whether `git worktree add` made it."""
    return (_git_folder(folder) / "commondir").is_file()


def _repository(checkout: Path) -> str:
    git = _git_folder(checkout)
    return os.path.realpath(git / _line(git / "commondir") if _is_worktree(checkout) else git)


def _git_folder(checkout: Path) -> Path:
    git = checkout / ".git"
    return checkout / _line(git).removeprefix("gitdir: ") if git.is_file() else git


def _line(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
