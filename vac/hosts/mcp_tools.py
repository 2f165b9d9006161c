"""The MCP server's tools, on the official SDK. Only `vac mcp` imports this."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__, claims
from ..claims.claim import parse
from ..errors import VacError, shown
from ..tool import WriteTool
from ..workspace import Workspace
from .mcp_queue import CallQueue
from .tasks import Tell

Json = dict[str, Any]
OBSTACLES = VacError, OSError
LIST_WAIT = 1.0  # Seconds, after which the tools are described by the contract as last seen.

INSTRUCTIONS = (
    "Deliver files with write_file. Before you say that you are done, call delivery_state:"
    " you are done only if it says complete."
)
STATE = "Audit the disk: which required files are delivered, and what is wrong with the others."
VERIFY = (
    "Check statements about files in the workspace. Each is VERIFIED, REFUTED (with what is really"
    " there) or INCONCLUSIVE. A claim is an object with kind, path and its kind's fields: "
)
MORE_TERMS = " The task has claims or commands too: call delivery_state before you stop."
UNAVAILABLE = (
    "Error: nothing was delivered or checked. The task has ended, or another holds this folder."
    " Try once more, then stop and tell the user."
)


class Tools:
    """`workspace` gives the one to use for a call; `idle` stands in until it first does."""

    def __init__(
        self,
        workspace: Callable[[], Workspace],
        idle: Workspace,
        *,
        verify_tool: bool,
        may_run: bool,
        tell: Tell,
    ) -> None:
        self._workspace, self._may_run, self._tell = workspace, may_run, tell
        self._write = WriteTool(idle)  # One for all calls, since it remembers what it refused.
        self._queue = CallQueue(str(idle.root))
        self._handlers = {WriteTool.name: self._write_file, "delivery_state": self._delivery_state}
        if verify_tool:
            self._handlers["verify_claims"] = self._verify_claims

    def serve(self) -> None:
        """Answer on standard input and output until the client closes them."""
        server = Server(
            "vac",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )

        async def connected() -> None:
            relayed, received = anyio.create_memory_object_stream[Any]()
            options = server.create_initialization_options()
            async with stdio_server() as (reading, writing), anyio.create_task_group() as group:
                group.start_soon(server.run, received, writing, options)
                async with reading, relayed:
                    async for message in reading:
                        await relayed.send(message)
                    await self._queue.close()

        asyncio.run(connected())

    async def _list(self, context: object, params: object) -> types.ListToolsResult:
        write = self._write
        # A client that gets no list does not ask again.
        with suppress(*OBSTACLES), anyio.move_on_after(LIST_WAIT):
            await self._queue.run(self._follow_task)
        kinds = "; ".join(
            f"{name}({', '.join([*kind.required, *(f'{each}?' for each in kind.optional)])})"
            for name, kind in claims.KINDS.items()
            if self._may_run or not kind.runs_code
        )
        listed = _schema(claims={"type": "array", "items": {"type": "object"}})
        # A client may check a call against the schema, and strict mode does not apply here.
        parameters = write.parameters | {"required": ["path", "content"]}
        tools = [
            _tool(write.name, write.description, parameters, read_only=False),
            _tool("delivery_state", STATE, _schema()),
            _tool("verify_claims", VERIFY + kinds, listed),
        ]
        return types.ListToolsResult(tools=[tool for tool in tools if tool.name in self._handlers])

    async def _call(
        self, context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._handlers:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {shown(params.name)}.")
        handler, arguments = self._handlers[params.name], params.arguments or {}
        try:
            # Nothing is awaited before this, so calls that were sent together run in that order.
            return await self._queue.run(
                lambda: handler(arguments), if_dropped=lambda: self._note_gap(arguments)
            )
        except OBSTACLES as error:
            self._tell(str(error))  # It may name paths of the host, so not to the model.
            return _text(UNAVAILABLE, is_error=True)

    def _follow_task(self) -> None:
        self._write.workspace = self._workspace()

    def _note_gap(self, arguments: Json) -> None:
        """Keep a file from being completed around a part that was dropped."""
        if arguments.get("more") in (True, "true"):
            self._follow_task()
            self._write.call(arguments, cut_off=True)

    def _write_file(self, arguments: Json) -> types.CallToolResult:
        self._follow_task()
        reply = self._write.call(arguments)
        ws = self._write.workspace
        has_more_terms = ws._task.options.must_pass or (
            ws.contract and "claims" in ws.contract.terms
        )
        reminder = MORE_TERMS if has_more_terms and not reply.is_error else ""
        return _text(reply.text + reminder, is_error=reply.is_error)

    def _delivery_state(self, arguments: Json) -> types.CallToolResult:
        return _data(self._workspace().audit().as_state(hints={}))

    def _verify_claims(self, arguments: Json) -> types.CallToolResult:
        if list(arguments) != ["claims"]:
            return _text("Error: send one argument, claims, and no other.", is_error=True)
        ws, sent = self._workspace(), arguments["claims"]
        try:
            sent = parse(sent) if isinstance(sent, str) else sent
        except ValueError as error:
            return _text(f"Error: {error}. Send claims as an array of objects.", is_error=True)
        report = claims.verify(sent, ws.root, allow_exec=self._may_run)
        claims.record(ws, report)
        return _data(report)


def _schema(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _tool(name: str, description: str, schema: Json, *, read_only: bool = True) -> types.Tool:
    return types.Tool(
        name=name,
        description=description,
        input_schema=schema,
        annotations=types.ToolAnnotations(
            read_only_hint=read_only,
            destructive_hint=not read_only,
            idempotent_hint=read_only,
            open_world_hint=False,
        ),
    )


def _text(text: str, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


def _data(value: Json) -> types.CallToolResult:
    # A file's name need not be Unicode, and the SDK cannot send one that is not.
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    result = _text(text, is_error=False)
    result.structured_content = json.loads(text)
    return result
