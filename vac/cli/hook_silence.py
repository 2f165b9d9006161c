"""Noticing, after `vac run`, that an agent's settings name the hook and it was never called."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..hosts import tasks
from ..hosts.orders import Orders
from ..store.ledger import Ledger

# Each program's files, in a project or the home folder, that may name the hook or its plugin.
SETTINGS = {
    "claude": (".claude/settings.local.json", ".claude/settings.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
    "gemini": (".gemini/settings.json", ".gemini/extensions/vac/gemini-extension.json"),
}
NAMES_THE_HOOK = (
    rb"""vac(\.exe)?\\?["']? hook\b"""  # a command
    rb'|"vac@vac"(: *true|\]\s*enabled *= *true)'  # a plugin that is switched on
    rb'|"name": *"vac"'  # an extension
)


def warning(orders: Orders, task: str, command: Sequence[str]) -> str | None:
    """Return what to tell the person if `command` should have called the hook during `task`."""
    if tasks.was_hooked(Ledger(orders.real_root, orders.ledger).events_of(task)):
        return None
    for agent, file in _files(Path(orders.real_root), command):
        with suppress(OSError):
            if re.search(NAMES_THE_HOOK, file.read_bytes()):
                from .hook_settings import AGENTS

                return f"{file} names vac's hook, but it never fired. {AGENTS[agent].loading}"
    return None


def _files(root: Path, command: Sequence[str]) -> Iterator[tuple[str, Path]]:
    words = set(re.findall(r"\w+", " ".join(Path(word).name for word in command)))
    named = [agent for agent in SETTINGS if agent in words]
    # Settings for the whole account say nothing about a command that may be no agent at all.
    folders = [root]
    if named:
        folders += root.parents
        with suppress(RuntimeError):
            folders.append(Path.home())
    for folder in folders:
        for agent in named or SETTINGS:
            yield from ((agent, folder / file) for file in SETTINGS[agent])
