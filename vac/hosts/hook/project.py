"""Finding the root that an event is about, from wherever the agent is."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path

from ...history.tasks import OPEN
from .. import tasks
from ..orders import FILE_NAMES, Orders
from .protocol import HookEvent


def place(orders: Orders, event: HookEvent, *, root_is_given: bool) -> Orders:
    """Return `orders` with the root, and the ledger, in which `event` takes place."""
    cwd, root = Path(os.path.realpath(event.cwd)), Path(orders.real_root)
    run = tasks.enclosing_run()
    if run and (root == run.root if root_is_given else cwd.is_relative_to(run.root)):
        ledger = run.ledger if orders.ledger is True else orders.ledger
        return orders._replace(root=run.root, ledger=ledger)
    if root_is_given:
        return orders._replace(root=_in_own_worktree(root, cwd))
    # Claude Code starts a hook wherever the agent's last `cd` led, even in a submodule.
    project = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    start = _in_own_worktree(Path(project), cwd)
    # Codex inherits that variable if it is started from Claude Code's shell, in any folder.
    if not (cwd.is_relative_to(start) or event.is_from_claude):
        start = cwd
    return _search(orders._replace(root=start), event.conversation)


def _search(start: Orders, conversation: str) -> Orders:
    """Return the nearest folder that is a project, unless the conversation has one already."""
    projects, home = [], os.path.realpath(os.path.expanduser("~"))
    for each in tasks.upwards(start, str(start.root)):
        with closing(each.tables()) as tables:
            # The agent may since have removed what made this a project, or made a nearer one.
            if tables.value("SELECT 1 FROM event WHERE conversation = ? LIMIT 1", conversation):
                return each
            has_a_task = tables.value(f"SELECT 1 FROM task WHERE {OPEN}")
        if each != start and str(each.root) == home:
            break  # A repository there is for dotfiles.
        if has_a_task or any((each.root / name).exists() for name in (*FILE_NAMES, ".git")):
            projects.append(each)
        if _main_checkout(each.root):
            break
    return projects[0] if projects else start


def _in_own_worktree(root: Path, cwd: Path) -> Path:
    """Return the folder that stands for `root` in the worktree of `cwd`, as after `claude -w`."""
    for folder in cwd, *cwd.parents:
        if (main := _main_checkout(folder)) and root.is_relative_to(main):
            return root if root.is_relative_to(folder) else folder / root.relative_to(main)
    return root


def _main_checkout(folder: Path) -> str:
    """If `git worktree add` made `folder`, return the checkout that it was made from."""
    if not (folder / ".git").is_file():
        return ""
    git = os.fsdecode((folder / ".git").read_bytes()).strip().removeprefix("gitdir: ")
    main, is_worktree, _ = git.rpartition("/.git/worktrees/")
    return is_worktree and os.path.realpath(folder / main)
