"""Replies that end in an odd way, and runs that end before the model does."""

import asyncio

import pytest
from drivers import DRIVERS, GPT, PROMPT
from scripted_model import Call, Stop, write

from vac import Workspace
from vac.tool import SEND_BACKS

REPORT = "# Report\n\nAll is well.\n"
GOOD = write("report.md", REPORT)
MORE = write("report.md", "The end.\n", append=True)

# The other adapters are not shown why a reply stopped.
CHAT = ["openai-sync", "openai-stream", "langchain-sync", "langchain-stream", "pydantic_ai-stream"]
CLAUDE = ["anthropic-sync", "anthropic-stream", "langchain-claude", "langchain-claude-stream"]
CLAUDE += ["pydantic_ai-claude-stream", "llamaindex-claude", "llamaindex-claude-stream"]


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path / "root", ["report.md"])


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource"])
@pytest.mark.parametrize("name", CHAT + CLAUDE)
def test_a_call_with_an_unknown_reason_is_not_run(ws, model, name, reason):
    model.will(Stop(GOOD, reason))
    assert not DRIVERS[name](ws)
    assert not (ws.root / "report.md").exists()


@pytest.mark.parametrize("name", ["openai-stream", "langchain-stream", "anthropic-stream"])
def test_a_stream_that_ends_without_a_reason_is_not_trusted(ws, model, name):
    model.will(Stop(GOOD, None))
    assert not DRIVERS[name](ws)
    assert not (ws.root / "report.md").exists()


@pytest.mark.parametrize("name", CHAT + CLAUDE)
def test_a_model_cut_off_between_calls_goes_on_or_fails(ws, model, name):
    half = Stop("Next I will", "length" if name in CHAT else "max_tokens")
    model.will(GOOD, half, MORE)
    assert DRIVERS[name](ws)
    assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT + "The end.\n"
    model.will(*[half] * (1 + SEND_BACKS))
    assert not DRIVERS[name](ws)


def test_anthropic_is_not_done_at_the_cap_on_turns(ws, model, monkeypatch):
    monkeypatch.setattr("contrib.anthropic_tool.MAX_TURNS", 2)
    model.will(GOOD, MORE, MORE)
    assert not DRIVERS["anthropic-sync"](ws)


def test_autogen_goes_on_past_its_cap_on_turns(ws, model):
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    from contrib.autogen_tool import run

    model.will(GOOD, MORE)
    asyncio.run(run(ws, OpenAIChatCompletionClient(model=GPT), PROMPT, max_tool_iterations=1))
    assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT + "The end.\n"


def test_crewai_goes_on_past_its_cap_on_turns(ws, model):
    from crewai import Agent, Crew

    from contrib.crewai_tool import delivering_task

    about = {"role": "Writer", "goal": "Deliver", "backstory": "Careful"}
    agent = Agent(**about, llm=f"openai/{GPT}", max_iter=2)
    task = delivering_task(ws, agent, description=PROMPT, expected_output="A word")
    model.will(GOOD, write("report.md", "Next.\n", append=True), "Forced.", MORE)
    Crew(agents=[agent], tasks=[task]).kickoff()
    assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT + "Next.\nThe end.\n"


@pytest.mark.parametrize("name", ["anthropic-sync", "anthropic-stream"])
class TestAnthropic:
    def test_a_paused_turn_goes_back_as_it_is(self, ws, model, name):
        model.will(*[Stop("Searching.", "pause_turn")] * (1 + SEND_BACKS), GOOD)
        assert DRIVERS[name](ws)
        paused = {"role": "assistant", "content": [{"type": "text", "text": "Searching."}]}
        assert model.requests[1]["messages"][1:] == [paused]

    @pytest.mark.parametrize("turn", ["No.", [MORE, MORE]], ids=["text", "calls"])
    def test_a_refusal_ends_the_run_undelivered(self, ws, model, name, turn):
        model.will(GOOD, Stop(turn, "refusal"))
        state = DRIVERS[name](ws)
        assert not state and len(model.requests) == 2
        assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT

    def test_a_reply_that_broke_the_schema_is_discarded(self, ws, model, name):
        model.will(Stop([GOOD, MORE], "schema_enforcement_failed"), GOOD)
        assert DRIVERS[name](ws)
        assert [message["role"] for message in model.requests[1]["messages"]] == ["user", "user"]

    def test_a_stop_sequence_may_end_the_last_words(self, ws, model, name):
        model.will(GOOD, Stop("Done", "stop_sequence"))
        assert DRIVERS[name](ws) and len(model.requests) == 2

    def test_blank_text_is_not_sent_back(self, ws, model, name):
        model.will("\n\n", GOOD)
        assert DRIVERS[name](ws)
        assert [message["role"] for message in model.requests[1]["messages"]] == ["user", "user"]


def test_anthropic_survives_half_an_emoji(ws, model):
    half = {"path": "report.md", "content": "Good news \ud83d"}
    call = {"type": "tool_use", "id": "call_half", "name": "write_file", "input": half}
    content = [{"type": "text", "text": "\ud83d!"}, call]
    model.will({"role": "assistant", "content": content, "stop_reason": "tool_use"}, GOOD)
    assert DRIVERS["anthropic-sync"](ws)
    assert "nothing was delivered" in model.heard(1)


def test_anthropic_runs_the_caller_s_tools_too(ws, model):
    from anthropic import Anthropic

    from contrib.anthropic_tool import run

    model.will([Call('{"city": "Oslo"}', name="clock"), GOOD])
    own = {
        "tools": [{"name": "clock", "input_schema": {"type": "object"}}],
        "functions": {"clock": lambda city: f"Nine in {city}."},
    }
    messages = [{"role": "user", "content": PROMPT}]
    assert run(ws, Anthropic().messages.create, messages, model="scripted", max_tokens=9, **own)
    assert [tool["name"] for tool in model.requests[0]["tools"]] == ["clock", "write_file"]
    assert "Nine in Oslo." in model.heard(1)


def test_anthropic_raises_with_the_words_of_an_error_that_came_as_a_reply(ws, model):
    model.will({"type": "error", "error": {"message": "No credit"}})
    with pytest.raises(RuntimeError, match="No credit"):
        DRIVERS["anthropic-sync"](ws)


def test_langchain_is_not_done_after_a_refusal(ws, model):
    message = {"role": "assistant", "content": None, "refusal": "I will not."}
    refusal = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    for last in refusal, Stop("No.", "content_filter"):
        model.will(GOOD, last)
        assert not DRIVERS["langchain-sync"](ws)
    assert len(model.requests) == 4


def test_langchain_sends_a_paused_turn_back_as_it_is(ws, model):
    model.will(*[Stop("Searching.", "pause_turn")] * (1 + SEND_BACKS), GOOD)
    assert DRIVERS["langchain-claude"](ws)
    assert model.requests[1]["messages"][-1]["role"] == "assistant"
