"""What the three programs send to a hook, and how each of them takes its answer."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import shown

Json = dict[str, Any]

# How the two kinds of send-back begin.
INCOMPLETE = "vac: the task is not complete."
HARMED = "vac: these files were deleted or harmed while you worked."

MESSAGE_ROOM = 2000
UNNAMED = "unnamed"  # the conversation of all events that carry no session_id


class BadEvent(Exception):
    """What the agent's program sent is not an event that the hook can read."""


# The points in a conversation at which the hook is called, and each program's names for them.
MOMENTS = START, PROMPT, BEFORE_TOOL, AFTER_TOOL, DONE, END = range(1, 7)
EVENTS = "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"
GEMINI_EVENTS = "SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"
# Claude Code wakes the agent when one of these ends. A shell in the background may never end.
AWAITED_TASKS = ("subagent", "workflow")


class HookEvent:
    """One event, as any of the three programs sends it.

    Raises:
        BadEvent: If `fields` are not those of an event.
    """

    def __init__(self, fields: object) -> None:
        if not (isinstance(fields, dict) and isinstance(fields.get("hook_event_name"), str)):
            raise BadEvent("the event has no hook_event_name")
        self.fields: Json = fields
        self.name: str = fields["hook_event_name"]
        names = GEMINI_EVENTS if self.is_from_gemini else EVENTS
        self.moment = dict(zip(names, MOMENTS, strict=True)).get(self.name)
        self.conversation = str(fields.get("session_id") or UNNAMED)
        self.cwd = os.path.abspath(self.text("cwd") or os.curdir)
        if self.moment in (BEFORE_TOOL, AFTER_TOOL) and not self.text("tool_name"):
            raise BadEvent("the event has no tool_name")

    def text(self, key: str) -> str:
        """Return the field `key` if it is text, and otherwise the empty string."""
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def is_from_gemini(self) -> bool:
        """Whether Gemini CLI sent it. That does not show at a conversation's start or end."""
        return self.name in GEMINI_EVENTS and self.name not in EVENTS

    @property
    def is_from_codex(self) -> bool:
        """The same for Codex."""
        return "turn_id" in self.fields

    @property
    def is_from_claude(self) -> bool:
        """The same for Claude Code."""
        return "prompt_id" in self.fields

    @property
    def is_from_headless_claude(self) -> bool:
        """Whether `claude -p` sent it, which prints nothing that a hook says at "done"."""
        is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        return is_headless and self.is_from_claude

    @property
    def is_planning(self) -> bool:
        """Whether the agent may only plan, and so cannot deliver anything yet."""
        return self.text("permission_mode") == "plan"

    @property
    def is_automatic_prompt(self) -> bool:
        """Gemini CLI passes a send-back on as a prompt, and Claude Code a subagent's result."""
        prompt = self.text("prompt")
        return INCOMPLETE in prompt or HARMED in prompt or prompt.startswith("<task-notification>")

    @property
    def awaits_subagents(self) -> bool:
        """Whether the agent has stopped only to wait for work that it handed out."""
        return any(
            task.get("type") in AWAITED_TASKS and task.get("status") in ("running", "pending")
            for task in self.fields.get("background_tasks") or ()
        )


class Answer(NamedTuple):
    """What the hook says.

    Attributes:
        objection: Lines for the model. They block the tool, or send the agent back.
        brief: Text for the model, as a conversation starts.
        notices: Sentences for the person.
        gave_up: Whether the agent is let go although its task has failed.
    """

    objection: Sequence[str] = ()
    brief: str = ""
    notices: Sequence[str] = ()
    gave_up: bool = False

    @property
    def message(self) -> str:
        """The notices, as one line."""
        return " ".join(shown(notice, MESSAGE_ROOM) for notice in self.notices)

    def as_data(self, event: HookEvent) -> Json:
        """Return the JSON for standard output. Codex rejects any key that it does not know.

        It blocks by this and not by exit code 2, which PowerShell would turn into 1.
        """
        data: Json = {}
        specific, reason = {"hookEventName": event.name}, "\n".join(self.objection)
        if self.notices:
            data["systemMessage"] = f"vac: {self.message}"
        if self.brief:
            data["hookSpecificOutput"] = specific | {"additionalContext": self.brief}
        if reason and event.name == "PreToolUse":
            denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
            data["hookSpecificOutput"] = specific | denial
        elif reason:
            data |= {"decision": "deny" if event.is_from_gemini else "block", "reason": reason}
        if self.gave_up and event.is_from_codex:  # `codex exec` prints no message, but shows this.
            data |= {"continue": False, "stopReason": data["systemMessage"]}
        return data
