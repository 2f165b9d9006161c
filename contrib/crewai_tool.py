"""vac for CrewAI. Copy this file.

task = delivering_task(Workspace("workspace"), agent, description=..., expected_output=...)
"""

import json
import sys
from contextlib import suppress
from copy import deepcopy
from typing import Any

from crewai import Agent, Task, TaskOutput
from crewai.agents.constants import ACTION_INPUT_REGEX
from crewai.hooks import register_after_llm_call_hook, register_before_llm_call_hook
from crewai.tools import BaseTool
from crewai.tools.tool_failure import ToolFailure
from pydantic import BaseModel

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

NO_APPEND = "Error: nothing was delivered. The call may be cut off. Resend it with 'append' set."


class WriteFile(BaseTool):
    tool: Any
    sent: Any = None
    repaired: bool = False  # Anthropic completes half a call, and CrewAI hides the stop reason.
    max_usage_count: int | None = sys.maxsize  # With any limit, one turn's calls run in order.

    def _run(self, /, **arguments: Any) -> str | ToolFailure:
        if self.repaired and arguments.keys() == {"path", "content"}:
            return ToolFailure(message=NO_APPEND)
        reply = self.tool.call(arguments if self.sent is None else self.sent)
        return ToolFailure(message=reply.text) if reply.is_error else str(reply.text)


def keep_as_sent(context: Any) -> None:
    """In ReAct mode CrewAI completes half a call, drops unknown keys and skips a repeat."""
    action = ACTION_INPUT_REGEX.search(context.response or "")
    for write in getattr(context.executor, "original_tools", None) or ():
        if isinstance(write, WriteFile):
            write.sent = action[2] if action else None
            write.repaired = not action and "claude" in str(getattr(context.llm, "model", ""))
            if action and write.name in action[1]:
                context.executor.tools_handler.last_used_tool = None
                with suppress(ValueError):  # Words or a fence around the object do no harm.
                    text = action[2][action[2].index("{") :]
                    write.sent = text[: json.JSONDecoder(strict=False).raw_decode(text)[1]]


register_before_llm_call_hook(keep_as_sent)
register_after_llm_call_hook(keep_as_sent)


def delivering_task(ws: Workspace, agent: Agent, **options: Any) -> Task:
    """A `Task` with `write_file` added. It ends well only if everything was delivered."""
    tool = WriteTool(ws)

    class Unchecked(BaseModel, extra="allow"):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
            return deepcopy(tool.parameters)

    def send_back(output: TaskOutput) -> tuple[bool, Any]:
        return (False, owed) if (owed := tool.unfinished()) else (True, output)

    about: Any = {"name": tool.name, "description": tool.description, "args_schema": Unchecked}
    write = WriteFile(tool=tool, cache_function=lambda *_: False, **about)
    options["tools"] = [*options.get("tools", agent.tools or ()), write]
    own = options.get("guardrails") or options.pop("guardrail", None) or []
    options["guardrails"] = [*(own if isinstance(own, list | tuple) else [own]), send_back]
    return Task(agent=agent, **{"guardrail_max_retries": SEND_BACKS, **options})
