"""The settings that make an agent call the hook. They are printed, never installed."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ..hosts.commands import program, shell_line
from ..hosts.hook import protocol
from ..hosts.hook.writes import TOOLS
from ..hosts.orders import Orders
from ..options import EVERYTHING
from . import UsageError, output

# An agent goes on without a hook that is late, and at "done" the hook may run a test suite.
SECONDS = 600, 600, 600, 600, 3600, 3

# Where a project's hooks go, and what it takes for them to load.
STEPS = {
    "claude": ".claude/settings.local.json. Claude Code loads them, except with --bare.",
    "codex": ".codex/hooks.json. Codex skips hooks, without a word, until you trust them. Start "
    "codex in the project, trust the folder, and trust the hooks under /hooks. Do that again if "
    "they change.",
    "gemini": ".gemini/settings.json. Gemini CLI loads a project's hooks only if it is started in "
    "that very folder and you trust it (/permissions, or GEMINI_CLI_TRUST_WORKSPACE=true), and not "
    "with --skip-trust. The hooks of vac's extension always load.",
}


def show(name: str, orders: Orders, *, root_is_given: bool) -> None:
    """Print the settings that make the agent `name` call the hook with `orders`."""
    if name not in STEPS:
        raise UsageError(f"--print takes one of: {', '.join(STEPS)}")
    command = _command(orders, names_root=root_is_given)
    if os.name == "nt" and name != "claude" and command[0] in "'\"":
        command = "& " + command  # They run it in PowerShell, to which that would be a string.
    events, second = (protocol.GEMINI_EVENTS, 1000) if name == "gemini" else (protocol.EVENTS, 1)
    hooks = {}
    for event, seconds in zip(events, SECONDS, strict=True):
        matcher = {"matcher": f"^({'|'.join(TOOLS[name])})$"} if "Tool" in event else {}
        call = {"type": "command", "command": command, "timeout": seconds * second}
        hooks[event] = [{**matcher, "hooks": [call]}]
    output.emit({"hooks": hooks})
    output.say(f"Merge this into {STEPS[name]}", file=sys.stderr)


def _command(orders: Orders, *, names_root: bool) -> str:
    # Every path is absolute: the agent may change folder, and have another PATH.
    words = [*program(), "hook"]
    if orders.demands_a_contract:
        orders.read()  # Better to object now than in every conversation.
    if names_root or orders.demands_a_contract:
        words += ["-C", orders.root.absolute().as_posix()]
    if orders.require:
        orders = orders._replace(allow=orders.allow or [EVERYTHING])
    for key, default in list(Orders._field_defaults.items())[1:]:
        option, value = "--" + key.replace("_", "-"), getattr(orders, key)
        if value is True and not default:
            words.append(option)
        elif value != default:
            for each in value if isinstance(value, list) else [value]:
                text = each.absolute().as_posix() if isinstance(each, Path) else str(each)
                words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    return shell_line(words)
