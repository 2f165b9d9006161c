"""vac for CrewAI. Copy this file.

task = delivering_task(Workspace("workspace"), agent, description=..., expected_output=...)
"""

import sys
from typing import Any

from crewai import Agent, Task, TaskOutput
from crewai.agents.constants import ACTION_INPUT_REGEX
from crewai.hooks import register_after_llm_call_hook, register_before_llm_call_hook
from crewai.tools import BaseTool
from crewai.tools.tool_failure import ToolFailure
from pydantic import BaseModel

from vac import Workspace
from vac.tool import SEND_BACKS
from vac.tool.loop import Supervisor, first_object


class WriteFile(BaseTool):
    tool: Any
    agent: Any = None  # The one at work, which in a copied crew is a copy.
    sent: str | None = None
    repaired: bool = False  # Anthropic completes half a call, and CrewAI hides the stop reason.
    max_usage_count: int | None = sys.maxsize  # With any limit, one turn's calls run in order.

    def _run(self, /, **arguments: Any) -> str | ToolFailure:
        if self.repaired and arguments.keys() == {"path", "content"}:
            return ToolFailure(message="Error: this may be cut off. Resend it with 'append' set.")
        reply = self.tool.call(self.sent or arguments)
        return ToolFailure(message=reply.text) if reply.is_error else str(reply.text)


def keep_as_sent(context: Any) -> None:
    """In ReAct mode CrewAI completes half a call, drops unknown keys and skips a repeat."""
    action = ACTION_INPUT_REGEX.search(context.response or "")
    for write in getattr(context.executor, "original_tools", None) or ():
        if isinstance(write, WriteFile):
            write.sent = first_object(action[2]) if action else None
            write.repaired = not action and "claude" in str(getattr(context.llm, "model", ""))
            if action and write.name in action[1]:
                context.executor.tools_handler.last_used_tool = None


register_before_llm_call_hook(keep_as_sent)
register_after_llm_call_hook(keep_as_sent)


def delivering_task(ws: Workspace, agent: Agent, **options: Any) -> Task:
    """A `Task` with `write_file` added. It ends well only if everything was delivered."""
    supervisor = Supervisor(ws)

    class Unchecked(BaseModel, extra="allow"):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
            return supervisor.tool.parameters

    class DeliveringTask(Task):
        def prompt(self) -> str:  # CrewAI asks for it whenever the agent sets to work.
            supervisor.begin(run=self.start_time)
            write.description = supervisor.tool.description
            write.agent = self.agent
            return super().prompt()

    def send_back(output: TaskOutput) -> tuple[bool, Any]:
        out_of_turns = getattr(write.agent.agent_executor, "iterations", 0) >= write.agent.max_iter
        objection = supervisor.objection(cut_off=out_of_turns)
        return (False, objection) if objection else (True, output)

    about: Any = {"name": supervisor.tool.name, "description": "", "args_schema": Unchecked}
    write = WriteFile(tool=supervisor.tool, cache_function=lambda *_: False, **about)
    options["tools"] = [*options.get("tools", agent.tools or ()), write]
    own = options.get("guardrails") or options.pop("guardrail", None) or []
    options["guardrails"] = [*(own if isinstance(own, list | tuple) else [own]), send_back]
    return DeliveringTask(agent=agent, **{"guardrail_max_retries": SEND_BACKS, **options})
