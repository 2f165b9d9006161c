"""vac for Pydantic AI. Copy this file.

result = delivering_agent(Workspace("workspace"), model).run_sync("Write the report.")
"""

from typing import Any

from pydantic_ai import Agent, ModelRetry, RunContext, Tool, ToolFailed
from pydantic_ai.capabilities import Hooks

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

CUT_OFF = ("length", "content_filter")


def delivering_agent(ws: Workspace, model: Any, **options: Any) -> Agent[Any, Any]:
    """An `Agent` with `write_file` added. A run returns only if everything was delivered."""
    tool, hooks = WriteTool(ws), Hooks[Any]()

    @hooks.on.before_tool_validate(tools=[tool.name])
    async def unparsed(ctx: RunContext[Any], *, call: Any, args: Any, **_: Any) -> dict[str, Any]:
        # Left to Pydantic AI, one cut-off call or two that do not parse would end the run.
        turn: Any = next(message for message in ctx.messages[::-1] if message.kind == "response")
        last = getattr(turn.parts[-1], "tool_call_id", None) == call.tool_call_id
        return {"sent": args, "cut_off": last and turn.finish_reason in CUT_OFF}

    def write(sent: Any, cut_off: bool) -> str:
        reply = tool.call(sent, cut_off=cut_off)
        if reply.is_error:
            raise ToolFailed(reply.text)  # Unlike ModelRetry, this has no budget.
        return reply.text

    entry = Tool.from_schema(write, tool.name, tool.description, tool.parameters, sequential=True)
    options["tools"] = [*options.get("tools", ()), entry]
    options["capabilities"] = [*options.get("capabilities", ()), hooks]
    agent: Agent[Any, Any] = Agent(model, **{"retries": {"output": SEND_BACKS}, **options})

    @agent.output_validator
    def send_back(ctx: RunContext[Any], output: Any) -> Any:
        if not ctx.partial_output and (owed := tool.unfinished()):
            raise ModelRetry(owed)
        return output

    return agent
