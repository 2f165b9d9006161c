"""What only one framework offers, and so only there can go wrong."""

import asyncio

import pytest
from drivers import DRIVERS, GPT, PROMPT
from scripted_model import Call, cut, strings, write

from vac import Workspace
from vac.tool import SEND_BACKS

REPORT = "# Report\n\nAll is well.\n"
GOOD = write("report.md", REPORT)


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path / "root", ["report.md"])


def test_langgraph_tool_node_refuses_a_repaired_call(ws, model):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    from contrib.langchain_tool import write_tool

    tools = [write_tool(ws)]
    llm = ChatOpenAI(model=GPT, streaming=True).bind_tools(tools)
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(tools))
    graph.add_node("model", lambda state: {"messages": [llm.invoke(state["messages"])]})
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    model.will(cut(GOOD, " well"), GOOD)
    graph.compile().invoke({"messages": [("user", PROMPT)]}, {"max_concurrency": 1})
    assert "token limit" in model.heard(1)
    assert ws.verify_all_delivered()


def test_langchain_tool_works_outside_a_graph(ws):
    from contrib.langchain_tool import write_tool

    assert "[delivery]" in write_tool(ws).invoke({"path": "final.md", "content": REPORT})
    asyncio.run(write_tool(ws).ainvoke({"path": "report.md", "content": REPORT}))
    assert ws.verify_all_delivered()


def test_langchain_sees_the_cut_behind_a_malformed_call(ws, model):
    model.will([Call('{"path": report.md}}'), cut(GOOD, " well")])
    assert not DRIVERS["langchain-stream"](ws)
    assert not (ws.root / "report.md").exists()


def test_langchain_counts_send_backs_afresh_for_each_run_of_a_thread(ws, model):
    from langgraph.checkpoint.memory import InMemorySaver

    from contrib.langchain_tool import delivering_agent

    agent = delivering_agent(ws, f"openai:{GPT}", checkpointer=InMemorySaver())
    for _ in range(2):
        model.will(*["Done."] * SEND_BACKS, GOOD)
        agent.invoke({"messages": [("user", PROMPT)]}, {"configurable": {"thread_id": "one"}})
        assert ws.end_task()
        (ws.root / "report.md").unlink()
        ws.init_task(["report.md"])


def test_agents_sdk_does_not_repeat_what_a_session_remembers(ws, model):
    from agents import Agent, SQLiteSession

    from contrib.openai_agents_tool import run

    model.will("Done.", GOOD)
    asyncio.run(run(ws, Agent("writer", model=GPT), PROMPT, session=SQLiteSession("one")))
    assert list(strings(model.requests[-1]["input"])).count(PROMPT) == 1


def test_llamaindex_react_agent_does_not_run_half_a_call(ws, model):
    from llama_index.core.agent.workflow import ReActAgent
    from llama_index.llms.openai import OpenAI

    from contrib.llamaindex_tool import run, write_tool

    model.will(cut(write("report.md", "f() { return 1; } and so on"), " and so"), GOOD)
    asyncio.run(run(ws, ReActAgent(llm=OpenAI(model=GPT), tools=[write_tool(ws)]), PROMPT))
    assert "Wrote" not in model.heard(1)
    assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT


def test_pydantic_ai_holds_back_a_structured_result(ws, model):
    from contrib.pydantic_ai_tool import delivering_agent

    answer = Call('{"response": 7}', name="final_result")
    model.will(answer, GOOD, answer)
    assert delivering_agent(ws, f"openai-chat:{GPT}", output_type=int).run_sync(PROMPT).output == 7
    assert "report.md" in model.heard(1)
    assert ws.verify_all_delivered()


def test_pydantic_ai_run_stream_fails_rather_than_pass_an_early_done(ws, model):
    from pydantic_ai import UnexpectedModelBehavior

    from contrib.pydantic_ai_tool import delivering_agent

    async def stream():
        async with delivering_agent(ws, f"openai-chat:{GPT}").run_stream(PROMPT) as result:
            return await result.get_output()

    with pytest.raises(UnexpectedModelBehavior):
        asyncio.run(stream())
    model.will(GOOD)
    assert asyncio.run(stream()) == "Done."


def test_crewai_react_takes_a_fenced_call(ws, model):
    model.will(Call(f"```json\n{GOOD.arguments}\n```"))
    assert DRIVERS["crewai-react"](ws)
    assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT


def test_crewai_keeps_the_task_s_own_guardrail_in_a_copied_crew(ws, model):
    from crewai import Agent, Crew

    from contrib.crewai_tool import delivering_task

    seen = []

    def own(output):
        seen.append(output.raw)
        return True, output

    agent = Agent(role="Writer", goal="Deliver", backstory="Careful", llm=f"openai/{GPT}")
    task = delivering_task(ws, agent, description=PROMPT, expected_output="A word", guardrail=own)
    model.will("Early.", GOOD)
    Crew(agents=[agent], tasks=[task]).kickoff_for_each([{}])
    assert seen == ["Early."]
    assert ws.verify_all_delivered()


def test_agents_sdk_hands_a_request_for_approval_to_the_caller(ws, model):
    from agents import Agent, function_tool

    from contrib.openai_agents_tool import run

    sent = []

    @function_tool(needs_approval=True)
    def send_mail() -> str:
        sent.append(True)
        return "Sent."

    async def approve_and_resume():
        agent = Agent("writer", model=GPT, tools=[send_mail])
        paused = await run(ws, agent, PROMPT)
        assert len(model.requests) == 1 and not sent
        state = paused.to_state()
        state.approve(*paused.interruptions)
        return await run(ws, agent, state)

    model.will(Call("{}", name="send_mail"), "Done.", GOOD)
    assert not asyncio.run(approve_and_resume()).interruptions
    assert sent == [True] and ws.verify_all_delivered()


@pytest.mark.parametrize("retries", [None, {"tools": 5}])
def test_pydantic_ai_keeps_its_send_backs_beside_other_retries(ws, model, retries):
    from contrib.pydantic_ai_tool import delivering_agent

    model.will(*["Done."] * SEND_BACKS, GOOD)
    delivering_agent(ws, f"openai-chat:{GPT}", retries=retries).run_sync(PROMPT)
    assert ws.verify_all_delivered()


def test_pydantic_ai_takes_an_output_type_for_one_run(ws, model):
    from contrib.pydantic_ai_tool import delivering_agent

    answer = Call('{"response": 7}', name="final_result")
    model.will(*[answer] * SEND_BACKS, GOOD, answer)
    assert delivering_agent(ws, f"openai-chat:{GPT}").run_sync(PROMPT, output_type=int).output == 7
    assert ws.verify_all_delivered()


def test_langchain_takes_a_model_that_is_faked_in_the_program(ws):
    from langchain.messages import AIMessage
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel

    from contrib.langchain_tool import delivering_agent

    class Fake(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    call = {"name": "write_file", "args": {"path": "report.md", "content": REPORT}, "id": "1"}
    turns = iter([AIMessage("", tool_calls=[call]), "Done."])
    delivering_agent(ws, Fake(messages=turns)).invoke({"messages": PROMPT})
    assert ws.verify_all_delivered()
