"""vac for LangChain and LangGraph. Copy this file.

agent = delivering_agent(Workspace("workspace"), model)  # A graph, and so also a node.
"""

import re
from typing import Annotated, Any, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import after_agent
from langchain.messages import AIMessage, HumanMessage
from langchain.tools import ToolException, ToolRuntime
from langchain_core.tools import StructuredTool
from langgraph.channels import UntrackedValue

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

# Each provider has its own words for why a reply stopped.
STOP_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
CUT_OFF = re.compile("length|max_tokens|context_window|incomplete|content_filter|refusal", re.I)


class State(AgentState[Any]):
    send_backs: NotRequired[Annotated[int, UntrackedValue]]


def was_cut_off(runtime: ToolRuntime) -> bool:
    """Streaming repairs half a call. Otherwise that is listed apart, and the others are whole."""
    state: Any = runtime.state
    messages = state["messages"] if isinstance(state, dict) else getattr(state, "messages", state)
    turn = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    stopped = CUT_OFF.search(str([turn.response_metadata.get(key) for key in STOP_KEYS]))
    repaired = all(str(call["args"]).rstrip().endswith("}") for call in turn.invalid_tool_calls)
    return bool(stopped) and repaired and turn.tool_calls[-1]["id"] == runtime.tool_call_id


def write_tool(ws: Workspace) -> StructuredTool:
    tool = WriteTool(ws)

    def write(runtime: ToolRuntime | None = None, **arguments: Any) -> str:
        reply = tool.call(arguments, cut_off=runtime is not None and was_cut_off(runtime))
        if reply.is_error:
            raise ToolException(reply.text)
        return reply.text

    about: Any = {"name": tool.name, "description": tool.description}
    return StructuredTool(func=write, args_schema=tool.parameters, handle_tool_error=True, **about)


def delivering_agent(ws: Workspace, model: Any, tools: Any = (), **options: Any) -> Any:
    """`create_agent` with `write_file` added. A run returns only if everything was delivered."""
    tool = WriteTool(ws)

    @after_agent(state_schema=State, can_jump_to=["model"])
    def send_back(state: State, runtime: object) -> dict[str, Any] | None:
        # A call that does not parse ends LangChain's loop as if the model were done.
        broken = getattr(state["messages"][-1], "invalid_tool_calls", [])
        texts = [tool.call(c["args"]).text for c in broken if c["name"] == tool.name]
        if not (owed := " ".join(texts) or tool.unfinished()):
            return None
        if (count := state.get("send_backs", 0)) == SEND_BACKS:
            raise RuntimeError(f"The agent gave up. {owed}")
        return {"messages": [HumanMessage(owed)], "send_backs": count + 1, "jump_to": "model"}

    options["middleware"] = [*options.get("middleware", ()), send_back]
    return create_agent(model, [*tools, write_tool(ws)], **options).with_config(max_concurrency=1)
