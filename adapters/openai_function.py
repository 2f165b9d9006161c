"""vac for any OpenAI-compatible Chat Completions endpoint. Copy this file; it imports no SDK.

state = run(Workspace("workspace"), client.chat.completions.create, messages, model=MODEL)
"""

from collections.abc import Callable, Iterable
from typing import Any

from vac import Workspace, WriteTool
from vac.tool.chat import Json, for_history, plain, read_reply
from vac.tool.loop import MAX_TURNS, Functions, Loop, answer, is_cut_off


def definition(tool: WriteTool) -> Json:
    """The entry for a request's `tools`."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": {**function, "strict": True}}


def result(
    tool: WriteTool, call: Any, *, cut_off: bool = False, functions: Functions | None = None
) -> Json:
    """Run one tool call, and return the message that answers it."""
    call = plain(call)
    function = call.get("function") or {}  # A custom call has none.
    name, arguments = function.get("name"), function.get("arguments", "")
    reply = answer(tool, name, arguments, cut_off=cut_off, functions=functions)
    return {"role": "tool", "tool_call_id": call.get("id"), "content": reply.text}


def run(
    ws: Workspace,
    create: Callable[..., Any],
    messages: list[Any],
    *,
    tools: Iterable[Json] = (),
    functions: Functions | None = None,
    **request: Any,
) -> Json:
    """Extend `messages` until the model is done. The state returned is true only if delivered.

    `tools` are your own tools' definitions, and `functions` maps their names to what runs them.
    """
    loop = Loop(ws, MAX_TURNS)
    tools = [*tools, definition(loop.tool)]
    for _ in loop:
        message, reason = read_reply(create(messages=messages, tools=tools, **request))
        messages.append(for_history(message))
        calls = message.get("tool_calls", [])
        for call in calls:
            cut_off = call is calls[-1] and is_cut_off(reason)
            messages.append(result(loop.tool, call, cut_off=cut_off, functions=functions))
        if not calls and (objection := loop.send_back(reason)):
            messages.append({"role": "user", "content": objection})
    return loop.state()
