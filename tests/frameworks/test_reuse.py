"""An agent that is built once and run again: each run is judged by itself."""

import asyncio

import pytest
from drivers import GPT, PROMPT
from scripted_model import strings, write

from vac import Workspace

MAY = write("report.md", "# May\n\nAll is well.\n")
JUNE = write("report.md", "# June\n\nAll is better.\n")


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path / "root", ["report.md"])


def langchain(ws):
    from contrib.langchain_tool import delivering_agent

    agent = delivering_agent(ws, f"openai:{GPT}")
    return lambda history=(): agent.invoke({"messages": [*history, PROMPT]})["messages"]


def pydantic_ai(ws):
    from contrib.pydantic_ai_tool import delivering_agent

    agent = delivering_agent(ws, f"openai-chat:{GPT}")
    return lambda history=None: agent.run_sync(PROMPT, message_history=history).all_messages()


def crew(ws):
    from crewai import Agent, Crew

    from contrib.crewai_tool import delivering_task

    agent = Agent(role="Writer", goal="Deliver", backstory="Careful", llm=f"openai/{GPT}")
    task = delivering_task(ws, agent, description=PROMPT, expected_output="A word")
    return Crew(agents=[agent], tasks=[task])


def crewai(ws):
    return crew(ws).kickoff


def llamaindex(ws):
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.llms.openai import OpenAI

    from contrib.llamaindex_tool import run, write_tool

    agent = FunctionAgent(llm=OpenAI(model=GPT, reuse_client=False), tools=[write_tool(ws)])
    return lambda: asyncio.run(run(ws, agent, PROMPT))


@pytest.mark.parametrize("build", [langchain, pydantic_ai, crewai, llamaindex])
def test_the_tool_names_the_contract_that_stands_now(ws, model, build):
    run = build(ws)
    model.will(MAY)
    run()
    ws.end_task()
    ws.init_task(["notes.md"])
    model.will(write("notes.md", "# Notes\n\nNothing new.\n"))
    run()
    offered = "".join(strings(model.requests[2]["tools"]))
    assert "notes.md" in offered and "report.md" not in offered


@pytest.mark.parametrize("build", [langchain, pydantic_ai, crewai])
def test_a_second_run_does_not_pass_on_the_first_one_s_file(ws, model, build):
    run = build(ws)
    model.will(MAY, "Done.", "Done.", JUNE)
    run()
    run()
    assert "June" in (ws.root / "report.md").read_text(encoding="utf-8")
    with pytest.raises(Exception, match=r"gave up|output retries|failed guardrail"):
        run()
    assert not ws.verify_all_delivered()


@pytest.mark.parametrize("build", [langchain, pydantic_ai, crewai])
def test_a_run_does_not_pass_on_the_file_of_one_that_gave_up(tmp_path, model, build):
    run = build(Workspace(tmp_path / "root", ["report.md", "notes.md"]))
    notes = write("notes.md", "# Notes\n\nNothing new.\n")
    for only in MAY, notes:
        model.will(only)
        with pytest.raises(Exception, match=r"gave up|output retries|failed guardrail"):
            run()
    model.will(MAY, "Done.", notes)
    run()


def test_pydantic_ai_takes_no_other_history_for_a_follow_up(ws, model):
    from pydantic_ai import ModelRequest, ModelResponse, TextPart

    run = pydantic_ai(ws)
    model.will(MAY)
    run()
    with pytest.raises(Exception, match="output retries"):
        run([ModelRequest.user_text_prompt("Hello."), ModelResponse([TextPart("Hello.")])])


@pytest.mark.parametrize("build", [langchain, pydantic_ai])
def test_a_follow_up_in_the_same_conversation_keeps_the_delivery(ws, model, build):
    run = build(ws)
    model.will(MAY)
    run(run())
    assert ws.verify_all_delivered() and len(model.requests) == 3


def test_crewai_judges_each_run_of_kickoff_for_each(ws, model):
    model.will(MAY, "Done.", "Done.", JUNE)
    with pytest.raises(Exception, match="failed guardrail"):
        crew(ws).kickoff_for_each([{"month": month} for month in ("May", "June", "July")])
    assert "June" in (ws.root / "report.md").read_text(encoding="utf-8")
