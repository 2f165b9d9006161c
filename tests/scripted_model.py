"""A model that follows a script, served on loopback in three providers' wire formats."""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CHUNK = 16
POLL_SECONDS = 0.01


@dataclass
class Call:
    """`arguments` is JSON text. A `cut` call is the one at which the token limit struck."""

    arguments: str
    name: str = "write_file"
    cut: bool = False


def write(path, content, append=False):
    return Call(json.dumps({"path": path, "content": content, "append": append}))


@dataclass
class Stop:
    """A turn that ends for this reason, in the provider's own word, or for none."""

    turn: object
    reason: str | None


def edit(path, old, new):
    return raw(path=path, append=False, replace=old, more=False, content=new)


def parts(path, *texts):
    """The calls that replace a file with these texts, held back until the last has come."""
    return [
        raw(path=path, append=n > 0, replace=None, more=n < len(texts) - 1, content=text)
        for n, text in enumerate(texts)
    ]


def raw(**arguments):
    return Call(json.dumps(arguments))


def cut(call, before):
    return Call(call.arguments[: call.arguments.rindex(before)], cut=True)


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with the next turn, and then with "Done.".

    A turn is text, a call, a list of calls, a `Stop`, a dict to send as the whole body, or a
    function that does something meanwhile and returns one of those.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns, self.requests, self.faults = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        assert not self.faults, self.faults

    def will(self, *turns):
        self.turns = list(turns)

    def heard(self, request):
        """The text that is new in that request since the model last spoke."""
        new = []
        for message in history(self.requests[request]):
            spoke = message.get("role") == "assistant" or message.get("type") == "function_call"
            observed = "".join(strings(message.get("content"))).partition("\nObservation:")[2]
            new = [observed] if spoke else [*new, message]
        return "\n".join(text for message in new for text in strings(message))


def history(request):
    messages = request.get("messages") or request["input"]
    return [{"content": messages}] if isinstance(messages, str) else messages


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            return self.answer('{"input_tokens": 1}', "application/json")
        model.requests.append(request)
        # Real APIs reject a history in which a call lacks its answer.
        ids = [text for text in strings(history(request)) if text.startswith("call_")]
        model.faults += [f"{name} is unanswered" for name in ids if ids.count(name) == 1]
        turn = model.turns.pop(0) if model.turns else "Done."
        turn = turn() if callable(turn) else turn
        if isinstance(turn, dict):
            return self.answer(json.dumps(turn), "application/json")
        stop, turn = (turn, turn.turn) if isinstance(turn, Stop) else (None, turn)
        turn = [turn] if isinstance(turn, Call) else turn
        text, calls = (turn, []) if isinstance(turn, str) else ("", turn)
        calls = {f"call_{len(model.requests)}_{n}": call for n, call in enumerate(calls)}
        was_cut = any(call.cut for call in calls.values())
        if "Action Input" in json.dumps(history(request)) and not request.get("tools"):
            text, calls = react(text, calls), {}
        wire = WIRES[self.path.partition("?")[0].rpartition("/")[2]]
        whole, events = wire(text, calls, was_cut, stop)
        if request.get("stream"):
            return self.answer("".join(map(server_event, events)), "text/event-stream")
        return self.answer(json.dumps(whole), "application/json")

    def answer(self, body, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode("ascii"))

    def log_message(self, *message):
        pass


def server_event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def fresh_id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def pieces(text):
    return [text[start : start + CHUNK] for start in range(0, len(text), CHUNK)]


def react(text, calls):
    if not calls:
        return f"Thought: I can answer.\nFinal Answer: {text}"
    (call,) = calls.values()
    return f"Thought: I will write.\nAction: {call.name}\nAction Input: {call.arguments}"


def chat(text, calls, was_cut, stop):
    head = {"id": fresh_id("chat"), "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    finish = "length" if was_cut else "tool_calls" if calls else "stop"
    finish = stop.reason if stop else finish
    message = {"role": "assistant", "content": text or None}
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in pieces(text))]
    for index, (name, call) in enumerate(calls.items()):
        entry = {"id": name, "type": "function", "function": {"name": call.name, "arguments": ""}}
        steps = [entry, *({"function": {"arguments": piece}} for piece in pieces(call.arguments))]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in steps]
        function = {"name": call.name, "arguments": call.arguments}
        message.setdefault("tool_calls", []).append({**entry, "function": function})
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    chunk = {**head, "object": "chat.completion.chunk"}
    events = [{**chunk, "choices": [choice]} for choice in choices]
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*events, {**chunk, "choices": [], "usage": usage}]


def responses(text, calls, was_cut, stop):
    assert stop is None, "this API has a status, and no reason"
    output = [
        {
            "type": "function_call",
            "id": name.replace("call", "fc"),
            "call_id": name,
            "name": call.name,
        }
        | {"arguments": call.arguments, "status": "incomplete" if call.cut else "completed"}
        for name, call in calls.items()
    ] or [
        {"type": "message", "id": fresh_id("msg"), "role": "assistant", "status": "completed"}
        | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
    ]
    status = "incomplete" if was_cut else "completed"
    whole = {"id": fresh_id("resp"), "object": "response", "created_at": 1, "model": "scripted"}
    whole |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    events = [{"type": "response.created", "response": {**whole, "output": []}}]
    for index, item in enumerate(output):
        at = {"output_index": index, "content_index": 0, "item_id": item["id"]}
        blank = {"arguments": ""} if calls else {"content": []}
        kind = "response.function_call_arguments.delta" if calls else "response.output_text.delta"
        events.append({"type": "response.output_item.added", **at, "item": item | blank})
        events += [{"type": kind, **at, "delta": p} for p in pieces(item.get("arguments", text))]
        events.append({"type": "response.output_item.done", **at, "item": item})
    whole |= {"status": status, "output": output}
    whole["incomplete_details"] = {"reason": "max_output_tokens"} if was_cut else None
    events.append({"type": f"response.{status}", "response": whole})
    return whole, [{**event, "sequence_number": n} for n, event in enumerate(events)]


def messages(text, calls, was_cut, stop):
    from jiter import from_json  # The anthropic package brings it, and reads half a call so.

    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    reason = "max_tokens" if was_cut else "tool_use" if calls else "end_turn"
    stop = {"stop_reason": stop.reason if stop else reason}
    content, steps = [], []
    if text:
        content.append({"type": "text", "text": text})
        steps.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": text}]))
    for name, call in calls.items():
        block = {"type": "tool_use", "id": name, "name": call.name, "input": {}}
        content.append({**block, "input": from_json(call.arguments.encode(), partial_mode=True)})
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(call.arguments)]
        steps.append((block, deltas))
    events = [{"type": "message_start", "message": {**head, "content": [], "usage": usage}}]
    for index, (block, deltas) in enumerate(steps):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return {**head, **stop, "content": content, "usage": usage}, events


WIRES = {"completions": chat, "responses": responses, "messages": messages}
