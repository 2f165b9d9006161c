"""Chat Completions replies as servers really send them, made fit for any server's history."""

import json
import uuid
from typing import Any

from ..errors import shown
from .loop import sendable

Json = dict[str, Any]

ERROR_ROOM = 1000
# Some servers reject an empty assistant turn, and others a user's turn straight after a tool's.
NO_REPLY = "(no reply)"


def plain(value: Any) -> Any:
    """An SDK's object as JSON data. Anything else stays as it is."""
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True, warnings=False)
    return value


def read_reply(reply: Any) -> tuple[Json, object]:
    """The assistant's message and its finish reason. Each call in the message has its own id.

    Raises `RuntimeError`, with the provider's own words, if the reply holds no message.
    """
    reply = plain(reply)
    match reply:
        case {"choices": [{"message": dict() as message} as choice, *_]}:
            failed = choice.get("error") or reply.get("error")
            reason = "error" if failed else choice.get("finish_reason")
        case _:
            raise no_message(reply)

    message = {**message, "role": "assistant", "content": message.get("content") or ""}
    listed = message.pop("tool_calls", None)
    listed = listed if isinstance(listed, list | tuple) else [listed]
    calls = [dict(call) for call in listed if isinstance(call, dict) and call]
    if not calls:
        return message, "refusal" if message.get("refusal") else reason
    ids = {""}
    for call in calls:
        if not isinstance(call.get("id"), str) or call["id"] in ids:
            call["id"] = f"call_{uuid.uuid4().hex}"
        ids.add(call["id"])
        if not isinstance(call.get("function"), dict):
            call.pop("function", None)
    return {**message, "tool_calls": calls}, reason


def no_message(reply: Any) -> RuntimeError:
    """The error for a reply that holds no message, with the provider's own words."""
    said = shown(json.dumps(_complaint(plain(reply)), ensure_ascii=False, default=str), ERROR_ROOM)
    return RuntimeError(f"The provider sent no message, but this: {said}")


def _complaint(reply: object) -> object:
    match reply:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            return error
    return reply


def for_history(received: Json) -> Json:
    """A message from `read_reply`, as strict servers take it back. Unknown keys are kept."""
    message: Json = sendable(received)
    for call in message.get("tool_calls", ()):
        call.pop("index", None)
        if "custom" not in call:
            function = call.get("function") or {}
            call["type"] = "function"
            call["function"] = {
                "name": function.get("name") or "unnamed",
                "arguments": _whole_json(function.get("arguments")),
            }
    if "tool_calls" not in message and not str(message["content"]).strip():
        message["content"] = NO_REPLY
    return message


def _whole_json(arguments: object) -> str:
    """Some servers parse the history, and reject arguments that are not a JSON object."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        return text if isinstance(json.loads(text), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"
