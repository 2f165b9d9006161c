"""vac for LlamaIndex. Copy this file.

output = await run(ws, FunctionAgent(llm=llm, tools=[write_tool(ws)]), "Write the report.")
"""

from contextlib import suppress
from typing import Any

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.llm import LLMChatEndEvent
from llama_index.core.llms.utils import parse_partial_json
from llama_index.core.tools import FunctionTool, ToolMetadata
from llama_index.core.workflow import Context
from llama_index_instrumentation import get_dispatcher

from vac import Workspace, WriteTool
from vac.tool.loop import MAX_TURNS, Supervisor, is_cut_off


class KeepStopReason(BaseEventHandler):
    """A tool sees only the message, on which Anthropic's client puts this only when streaming."""

    def handle(self, event: Any, **_: Any) -> None:
        reply = event.response if isinstance(event, LLMChatEndEvent) else None
        if reply and isinstance(reply.raw, dict) and (reason := reply.raw.get("stop_reason")):
            reply.message.additional_kwargs["stop_reason"] = reason


get_dispatcher().add_event_handler(KeepStopReason())


def was_cut_off(message: Any, *, call: bool) -> bool:
    return is_cut_off(message.additional_kwargs.get("stop_reason") or "stop", call=call)


def write_tool(ws: Workspace) -> FunctionTool:
    tool = WriteTool(ws)

    class Metadata(ToolMetadata):
        # A property, so that an agent that is used again names the contract that stands now.
        description = property(lambda _: tool.description, lambda *_: None)

        def get_parameters_dict(self) -> dict[str, Any]:
            return tool.parameters

    async def write(ctx: Context, **arguments: Any) -> str:  # Not in a thread, so in order.
        sent, cut_off = as_sent(arguments, await ctx.store.get("scratchpad", default=[]))
        reply = tool.call(sent, cut_off=cut_off)
        if reply.is_error:
            raise ValueError(reply.text)
        return reply.text

    return FunctionTool(async_fn=write, metadata=Metadata(tool.description, tool.name))


def as_sent(arguments: dict[str, Any], messages: list[Any]) -> tuple[Any, bool]:
    """LlamaIndex repairs half a call. Providers keep the model's own text, or why it stopped."""
    blocks = messages[-1].blocks if messages else []
    calls = [block.tool_kwargs for block in blocks if isinstance(block, ToolCallBlock)]
    with suppress(ValueError):
        for last in calls[-1:]:
            if arguments == (parse_partial_json(last) if isinstance(last, str) else last):
                return last, was_cut_off(messages[-1], call=True)
    return arguments, False


async def run(ws: Workspace, agent: Any, prompt: str, **options: Any) -> Any:
    """`agent.run`, for an agent that has `write_tool`. It returns only if all was delivered."""
    supervisor = Supervisor(ws)
    options = {"user_msg": prompt, "max_iterations": MAX_TURNS, **options}
    while True:
        handler = agent.run(**options)
        output = await handler
        objection = supervisor.send_back(cut_off=was_cut_off(output.response, call=False))
        if not objection:
            return output
        # A context that is used again may have dropped its memory, so hand that over by itself.
        memory = await handler.ctx.store.get("memory")
        options |= {"user_msg": objection, "memory": memory, "chat_history": None}
