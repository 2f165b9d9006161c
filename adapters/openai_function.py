"""vac for any OpenAI-compatible Chat Completions endpoint. Copy this file; it imports no SDK.

    state = run(Workspace("workspace"), client.chat.completions.create, messages, model=MODEL)

Replies may be the SDK's objects or plain dicts. The Responses API has a flat tool definition,
answers a `function_call` item with a `function_call_output`, and marks a cut-off call with
`status="incomplete"`; docs/frameworks.md has that loop.
"""

from collections.abc import Callable
from typing import Any

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

Json = dict[str, Any]
MAX_TURNS = 50
CUT_OFF = ("length", "content_filter")


def definition(tool: WriteTool) -> Json:
    """The entry for a request's `tools`."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": {**function, "strict": True}}


def result(tool: WriteTool, call: Any, *, cut_off: bool = False) -> Json:
    """Run one tool call, and return the message that answers it."""
    call = plain(call)
    text = f"There is no such tool, so nothing was delivered. Use {tool.name}."
    if call["function"]["name"] == tool.name:
        text = tool.call(call["function"].get("arguments", ""), cut_off=cut_off).text
    return {"role": "tool", "tool_call_id": call["id"], "content": text}


def run(ws: Workspace, create: Callable[..., Any], messages: list[Any], **request: Any) -> Json:
    """Extend `messages` until the model is done. The state returned is true only if delivered."""
    tool, send_backs = WriteTool(ws), 0
    for _ in range(MAX_TURNS):
        reply = plain(create(messages=messages, tools=[definition(tool)], **request))
        choice = reply["choices"][0]
        calls = choice["message"].get("tool_calls") or []
        messages.append({**choice["message"], "content": choice["message"].get("content") or ""})
        for call in calls:
            cut_off = call is calls[-1] and choice.get("finish_reason") in CUT_OFF
            messages.append(result(tool, call, cut_off=cut_off))
            if cut_off:  # Some servers parse the history, and reject half a JSON text.
                call["function"]["arguments"] = "{}"
        if not calls:
            if send_backs == SEND_BACKS or not (owed := tool.unfinished()):
                break
            send_backs += 1
            messages.append({"role": "user", "content": owed})
    return ws.delivery_state()


def plain(value: Any) -> Json:
    return value if isinstance(value, dict) else dict(value.model_dump(exclude_none=True))
