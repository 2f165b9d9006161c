"""vac for Pydantic AI. Copy this file.

result = delivering_agent(Workspace("workspace"), model).run_sync("Write the report.")
"""

from dataclasses import replace
from typing import Any

from pydantic_ai import Agent, ModelResponse, ModelRetry, RunContext, Tool, ToolFailed
from pydantic_ai.capabilities import Hooks

from vac import Workspace
from vac.tool import SEND_BACKS
from vac.tool.loop import Supervisor, is_cut_off, stop_reason


def last_turn(ctx: RunContext[Any]) -> ModelResponse:
    return next(message for message in reversed(ctx.messages) if message.kind == "response")


def was_cut_off(turn: ModelResponse, *, call: bool) -> bool:
    # A reason that Pydantic AI does not know is only in the details. Its test models give none.
    reason = turn.finish_reason or stop_reason(turn.provider_details or {})
    return reason is not None and is_cut_off(reason, call=call)


def delivering_agent(ws: Workspace, model: Any, **options: Any) -> Agent[Any, Any]:
    """An `Agent` with `write_file` added. A run returns only if everything was delivered."""
    supervisor, hooks = Supervisor(ws), Hooks[Any]()
    tool = supervisor.tool

    @hooks.on.before_run
    async def begin(ctx: RunContext[Any]) -> None:
        called = [call for turn in ctx.messages for call in getattr(turn, "tool_calls", ())]
        supervisor.begin(follow_up=any(call.tool_name == tool.name for call in called))

    @hooks.on.before_tool_validate(tools=[tool.name])
    async def unparsed(ctx: RunContext[Any], *, call: Any, args: Any, **_: Any) -> dict[str, Any]:
        # Left to Pydantic AI, one cut-off call or two that do not parse would end the run.
        turn = last_turn(ctx)
        is_last = getattr(turn.parts[-1], "tool_call_id", None) == call.tool_call_id
        return {"sent": args, "cut_off": is_last and was_cut_off(turn, call=True)}

    @hooks.on.after_output_process  # An output validator would rule out run(output_type=...).
    async def send_back(ctx: RunContext[Any], *, output: Any, **_: Any) -> Any:
        if ctx.partial_output:
            return output
        cut_off = ctx.messages[-1].kind == "response" and was_cut_off(last_turn(ctx), call=False)
        if objection := supervisor.objection(cut_off=cut_off):
            raise ModelRetry(objection)
        return output

    def write(sent: Any, cut_off: bool) -> str:
        reply = tool.call(sent, cut_off=cut_off)
        if reply.is_error:
            raise ToolFailed(reply.text)  # Unlike ModelRetry, this has no budget.
        return reply.text

    entry = Tool.from_schema(write, tool.name, tool.description, tool.parameters, sequential=True)
    entry.prepare = lambda ctx, definition: replace(definition, description=tool.description)
    options["tools"] = [*options.get("tools", ()), entry]
    options["capabilities"] = [*options.get("capabilities", ()), hooks]
    if not isinstance(retries := options.get("retries"), int):
        options["retries"] = {"output": SEND_BACKS, **(retries or {})}
    return Agent(model, **options)
