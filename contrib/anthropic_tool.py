"""vac for Anthropic's Messages API. Copy this file.

    state = run(Workspace("workspace"), client.messages.create, messages, model=M, max_tokens=N)

The loop is written out because the SDK's tool runner stops at a call cut off by `max_tokens`.
"""

from collections.abc import Callable
from typing import Any

from anthropic.types import Message, ToolParam, ToolResultBlockParam, ToolUseBlock

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

Json = dict[str, Any]
MAX_TURNS = 50
WHOLE = ("tool_use", "end_turn")


def definition(tool: WriteTool) -> ToolParam:
    """The entry for a request's `tools`."""
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def result(tool: WriteTool, call: ToolUseBlock, message: Message) -> ToolResultBlockParam:
    """Run one call of `message`, and return the block that answers it."""
    text, failed = f"There is no such tool, so nothing was delivered. Use {tool.name}.", True
    if call.name == tool.name:
        cut_off = call is message.content[-1] and message.stop_reason not in WHOLE
        reply = tool.call(call.input, cut_off=cut_off)
        text, failed = reply.text, reply.is_error
    return {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}


def run(ws: Workspace, create: Callable[..., Message], messages: list[Any], **request: Any) -> Json:
    """Extend `messages` until the model is done. The state returned is true only if delivered."""
    tool, send_backs = WriteTool(ws), 0
    for _ in range(MAX_TURNS):
        message = create(messages=messages, tools=[definition(tool)], **request)
        if message.content:  # The API sends an empty turn at times, but does not take one back.
            messages.append({"role": "assistant", "content": message.content})
        if calls := [block for block in message.content if block.type == "tool_use"]:
            results = [result(tool, call, message) for call in calls]
            messages.append({"role": "user", "content": results})
        elif send_backs < SEND_BACKS and (owed := tool.unfinished()):
            send_backs += 1
            messages.append({"role": "user", "content": owed})
        else:
            break
    return ws.delivery_state()
