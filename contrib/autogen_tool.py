"""vac for AutoGen AgentChat. Copy this file.

result = await run(Workspace("workspace"), model_client, "Write the report.")
"""

from typing import Any, cast

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TaskResult
from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient
from autogen_core.tools import BaseTool, ParametersSchema, ToolSchema
from pydantic import RootModel

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

MAX_TURNS = 50
Unchecked = RootModel[Any]


class WriteFile(BaseTool[Unchecked, Any]):
    def __init__(self, ws: Workspace) -> None:
        self.tool = WriteTool(ws)
        super().__init__(Unchecked, str, self.tool.name, self.tool.description)

    @property
    def schema(self) -> ToolSchema:
        parameters = cast(ParametersSchema, self.tool.parameters)
        return {"name": self.name, "description": self.description, "parameters": parameters}

    async def run(self, args: Unchecked, cancellation_token: CancellationToken) -> str:
        reply = self.tool.call(args.root)  # Not in a thread, so one turn's calls stay in order.
        if reply.is_error:
            raise ValueError(reply.text)
        return reply.text


async def run(ws: Workspace, client: ChatCompletionClient, task: str, **options: Any) -> TaskResult:
    """Run an `AssistantAgent(**options)` with `write_file`. It returns only if all is delivered."""
    write, messages = WriteFile(ws), list[Any]()
    # By default the run ends after one round of calls, before the model has read a refusal.
    options = {"name": "writer", "max_tool_iterations": MAX_TURNS, **options}
    # Unless it streams, Anthropic's client hands over half a call as if it were whole.
    options.setdefault("model_client_stream", "anthropic" in type(client).__module__)
    agent = AssistantAgent(model_client=client, tools=[*options.pop("tools", ()), write], **options)
    for _ in range(1 + SEND_BACKS):
        messages += (await agent.run(task=task)).messages
        if not (task := write.tool.unfinished() or ""):
            return TaskResult(messages=messages)
    raise RuntimeError(f"The agent gave up. {task}")
