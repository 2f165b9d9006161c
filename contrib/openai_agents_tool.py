"""vac for the OpenAI Agents SDK. Copy this file.

result = await run(Workspace("workspace"), agent, "Write the report.")
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, RunConfig, Runner, ToolExecutionConfig
from agents.tool_context import ToolContext

from vac import Workspace, WriteTool
from vac.tool.loop import MAX_TURNS, Supervisor


def write_tool(ws: Workspace) -> FunctionTool:
    tool = WriteTool(ws)

    async def write(context: ToolContext[Any], arguments: str) -> str:
        cut_off = context.tool_call is not None and context.tool_call.status == "incomplete"
        return tool.call(arguments, cut_off=cut_off).text  # The SDK would hide a raised reason.

    return FunctionTool(tool.name, tool.description, tool.parameters, write)


def one_call_at_a_time(config: RunConfig) -> RunConfig:
    execution = config.tool_execution or ToolExecutionConfig()
    return replace(config, tool_execution=replace(execution, max_function_tool_concurrency=1))


async def run(
    ws: Workspace,
    agent: Agent[Any],
    prompt: Any,
    *,
    runner: Callable[..., Awaitable[Any]] = Runner.run,
    run_config: RunConfig | None = None,
    **options: Any,
) -> Any:
    """`Runner.run` with `write_file` added. It returns once everything is delivered.

    It also returns when a call awaits approval, with `interruptions` set. Decide those on
    `result.to_state()`, and pass that state as the next `prompt`.
    """
    supervisor = Supervisor(ws)
    if not any(tool.name == WriteTool.name for tool in agent.tools):
        agent = agent.clone(tools=[*agent.tools, write_tool(ws)])
    config = one_call_at_a_time(run_config or RunConfig())
    options.setdefault("max_turns", MAX_TURNS)
    # With one of these the history is kept elsewhere, and must not be sent twice.
    remembered = options.get("session") is not None or options.get("conversation_id")
    while True:
        result = await runner(agent, prompt, run_config=config, **options)
        if result.interruptions or not (objection := supervisor.send_back()):
            return result
        history = [] if remembered else result.to_input_list()
        prompt = [*history, {"role": "user", "content": objection}]
