"""vac for AutoGen AgentChat. Copy this file.

result = await run(Workspace("workspace"), model_client, "Write the report.")
"""

from typing import Any, cast

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TaskResult
from autogen_agentchat.messages import ToolCallSummaryMessage
from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient
from autogen_core.tools import BaseTool, ParametersSchema, ToolSchema
from pydantic import RootModel

from vac import Workspace, WriteTool
from vac.tool.loop import MAX_TURNS, Supervisor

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
    supervisor = Supervisor(ws)
    # By default the run ends after one round of calls, before the model has read a refusal.
    options = {"name": "writer", "max_tool_iterations": MAX_TURNS, **options}
    # Unless it streams, Anthropic's client hands over half a call as if it were whole.
    options.setdefault("model_client_stream", "anthropic" in type(client).__module__)
    options["tools"] = [*options.get("tools", ()), WriteFile(ws)]
    agent = AssistantAgent(model_client=client, **options)
    messages: list[Any] = []
    prompt: str | None = task
    while prompt is not None:
        messages += (await agent.run(task=prompt)).messages
        out_of_turns = isinstance(messages[-1], ToolCallSummaryMessage)
        prompt = supervisor.send_back(cut_off=out_of_turns)
    return TaskResult(messages=messages)
