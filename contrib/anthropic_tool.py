"""vac for Anthropic's Messages API. Copy this file.

    state = run(Workspace("workspace"), client.messages.create, messages, model=M, max_tokens=N)

The loop is written out because the SDK's tool runner stops at a call cut off by `max_tokens`.
"""

from collections.abc import Callable, Iterable
from typing import Any

from anthropic.types import Message, ToolParam, ToolResultBlockParam, ToolUseBlock

from vac import Workspace, WriteTool
from vac.tool.chat import no_message
from vac.tool.loop import MAX_TURNS, Functions, Loop, answer, is_cut_off, sendable

RESUME = ("pause_turn", "compaction")  # The turn goes back as it is, and the model carries on.
DISCARD = ("refusal", "schema_enforcement_failed")  # The turn is neither run nor kept.


def definition(tool: WriteTool) -> ToolParam:
    """The entry for a request's `tools`."""
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def result(
    tool: WriteTool, call: ToolUseBlock, message: Message, functions: Functions | None = None
) -> ToolResultBlockParam:
    """Run one call of `message`, and return the block that answers it."""
    cut_off = call is message.content[-1] and is_cut_off(message.stop_reason)
    reply = answer(tool, call.name, call.input, cut_off=cut_off, functions=functions)
    text, failed = reply.text, reply.is_error
    return {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}


def run(
    ws: Workspace,
    create: Callable[..., Message],
    messages: list[Any],
    *,
    tools: Iterable[Any] = (),
    functions: Functions | None = None,
    **request: Any,
) -> dict[str, Any]:
    """Extend `messages` until the model is done. The state returned is true only if delivered.

    `tools` are your own tools' definitions, and `functions` maps their names to what runs them.
    """
    loop = Loop(ws, MAX_TURNS)
    tools = [*tools, definition(loop.tool)]
    for _ in loop:
        message = create(messages=messages, tools=tools, **request)
        if getattr(message, "content", None) is None:  # A gateway may send an error with a 200.
            raise no_message(message)
        reason = message.stop_reason
        blocks = [] if reason in DISCARD else message.content
        # The API sends empty turns and empty text at times, but takes neither back.
        if blocks := [block for block in blocks if block.type != "text" or block.text.strip()]:
            content = [block.model_dump(exclude_none=True) for block in blocks]
            messages.append({"role": "assistant", "content": sendable(content)})
        if calls := [block for block in blocks if block.type == "tool_use"]:
            results = [result(loop.tool, call, message, functions) for call in calls]
            messages.append({"role": "user", "content": results})
        elif reason not in RESUME and (objection := loop.send_back(reason)):
            messages.append({"role": "user", "content": objection})
    return loop.state()
