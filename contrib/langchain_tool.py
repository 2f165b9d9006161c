"""vac for LangChain and LangGraph. Copy this file.

agent = delivering_agent(Workspace("workspace"), model)  # A graph, and so also a node.
"""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import after_agent, before_agent
from langchain.messages import AIMessage, HumanMessage
from langchain.tools import ToolException, ToolRuntime
from langchain_core.tools import StructuredTool

from vac import Workspace, WriteTool
from vac.tool.loop import DEAD_ENDS, GaveUp, Supervisor, is_cut_off, stop_reason


def last_turn(state: Any) -> AIMessage:
    messages = state["messages"] if isinstance(state, dict) else getattr(state, "messages", state)
    return next(message for message in reversed(messages) if isinstance(message, AIMessage))


def was_cut_off(turn: AIMessage, call_id: str | None = None) -> bool:
    """Whether the turn was cut or, given an id, that call: streaming repairs half a call."""
    reason = stop_reason(turn.response_metadata)
    if reason is None and "model_provider" not in turn.response_metadata:
        return False  # The program made this message, not a provider.
    if call_id is None:
        return is_cut_off(reason, call=False)
    # Half a call that was not repaired is listed apart, and then the others are whole.
    repaired = all(str(call["args"]).rstrip().endswith("}") for call in turn.invalid_tool_calls)
    return is_cut_off(reason) and repaired and turn.tool_calls[-1]["id"] == call_id


def has_refusal(turn: AIMessage) -> bool:
    blocks = [block for block in turn.content if isinstance(block, dict)]
    return any(part.get("refusal") for part in [turn.additional_kwargs, *blocks])


def write_tool(ws: Workspace) -> StructuredTool:
    tool = WriteTool(ws)

    def write(runtime: ToolRuntime | None = None, **arguments: Any) -> str:
        cut_off = was_cut_off(last_turn(runtime.state), runtime.tool_call_id) if runtime else False
        reply = tool.call(arguments, cut_off=cut_off)
        if reply.is_error:
            raise ToolException(reply.text)
        return reply.text

    about: Any = {"name": tool.name, "description": tool.description}
    return StructuredTool(func=write, args_schema=tool.parameters, handle_tool_error=True, **about)


def delivering_agent(ws: Workspace, model: Any, tools: Any = (), **options: Any) -> Any:
    """`create_agent` with `write_file` added. A run returns only if everything was delivered."""
    supervisor, write = Supervisor(ws), write_tool(ws)

    @before_agent
    def begin(state: Any, runtime: object) -> None:
        supervisor.begin(follow_up=any(message.name == write.name for message in state["messages"]))
        write.description = supervisor.tool.description

    @after_agent(can_jump_to=["model"])
    def send_back(state: Any, runtime: object) -> dict[str, Any] | None:
        turn = last_turn(state)
        reason = stop_reason(turn.response_metadata)
        if reason == "pause_turn":  # Anthropic wants the turn back as it is.
            return {"jump_to": "model"}
        if reason in DEAD_ENDS or has_refusal(turn):
            raise GaveUp(f"The agent gave up: it refused, or the provider stopped it ({reason}).")
        # A call that does not parse ends the loop as if it were done.
        broken = [call["args"] for call in turn.invalid_tool_calls if call["name"] == write.name]
        objection = supervisor.send_back(cut_off=was_cut_off(turn), unanswered=broken)
        return {"messages": [HumanMessage(objection)], "jump_to": "model"} if objection else None

    options["middleware"] = [*options.get("middleware", ()), begin, send_back]
    return create_agent(model, [*tools, write], **options).with_config(max_concurrency=1)
