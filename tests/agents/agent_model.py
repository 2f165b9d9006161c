"""A model that follows a script, in the streams that the three coding agents read."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripted_model import POLL_SECONDS, fresh_id, server_event, strings


@dataclass
class Use:
    """A call of a tool. Text in place of the arguments makes it one of Codex's custom tools."""

    name: str
    arguments: dict | str
    namespace: str | None = None


class AgentModel(ThreadingHTTPServer):
    """Answers each request with the next turn, and then with "Done.".

    A turn is text, a `Use`, or a function that is given the model and returns one of those.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns, self.requests = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def heard(self):
        """All the text of the conversation in the latest request."""
        request = self.requests[-1]
        return "\n".join(strings([request.get(key) for key in ("messages", "input", "contents")]))

    def next_turn(self, request):
        # With its default model, Codex lists the tools in the input.
        if not any(each.get("tools") for each in (request, *request.get("input", ()))):
            return "A title"  # Such a request is for a title or a summary.
        self.requests.append(request)
        turn = self.turns.pop(0) if self.turns else "Done."
        return turn(self) if callable(turn) else turn


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if method in WIRES:
            events = WIRES[method](self.server.next_turn(request))
            body, kind = "".join(map(server_event, events)), "text/event-stream"
        else:
            counts = {"input_tokens": 1, "totalTokens": 1}
            body, kind = json.dumps(counts | gemini("{}")[0]), "application/json"
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode("ascii"))

    def log_message(self, *message):
        pass


def claude(turn):
    if isinstance(turn, Use):
        block = {"type": "tool_use", "id": fresh_id("toolu"), "name": turn.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    stop = {"stop_reason": "tool_use" if isinstance(turn, Use) else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def codex(turn):
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn}]
        item = {"type": "message", "id": fresh_id("msg"), "role": "assistant", "content": content}
    elif isinstance(turn.arguments, str):
        item = {"type": "custom_tool_call", "input": turn.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(turn.arguments)}
    if isinstance(turn, Use):
        item |= {"call_id": fresh_id("call"), "name": turn.name, "namespace": turn.namespace}
    response = {"id": fresh_id("resp")}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini(turn):
    if isinstance(turn, Use):
        part = {"functionCall": {"name": turn.name, "args": turn.arguments}}
    else:
        part = {"text": turn}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}]


WIRES = {"messages": claude, "responses": codex, "streamGenerateContent": gemini}
