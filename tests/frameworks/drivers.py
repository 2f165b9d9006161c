"""Each adapter in its framework's own loop, on the provider's real client.

A driver returns whether the run was reported as delivered. Imports are inside, since no one
environment holds every framework; a missing one fails the test.
"""

import asyncio
import functools
import os

PROMPT = "Write the report."
# Some clients look the name up in a table of their own.
GPT, CLAUDE = "gpt-4o", "claude-sonnet-4-5"
DRIVERS = {}


def driver(*modes, gives_up=None):
    """`gives_up` is in the message of the error with which the adapter ends a failed run."""

    def register(function):
        def drive(mode, ws):
            try:
                outcome = function(ws, mode.split("-"))
                outcome = asyncio.run(outcome) if asyncio.iscoroutine(outcome) else outcome
            except Exception as error:
                if gives_up and gives_up in str(error):
                    return False
                raise
            return bool(gives_up or outcome)

        for mode in modes:
            DRIVERS[f"{function.__name__}-{mode}"] = functools.partial(drive, mode)

    return register


@driver("sync", "stream")
def openai(ws, mode):
    from openai import OpenAI
    from openai.lib.streaming.chat import ChatCompletionStreamState

    from adapters.openai_function import run

    def streamed(**request):
        state = ChatCompletionStreamState()
        for chunk in client.chat.completions.create(stream=True, **request):
            state.handle_chunk(chunk)
        return state.current_completion_snapshot

    with OpenAI() as client:
        create = streamed if "stream" in mode else client.chat.completions.create
        return run(ws, create, [{"role": "user", "content": PROMPT}], model=GPT)


@driver("sync", "stream")
def anthropic(ws, mode):
    from anthropic import Anthropic

    from contrib.anthropic_tool import run

    def streamed(**request):
        with client.messages.stream(**request) as stream:
            return stream.get_final_message()

    with Anthropic() as client:
        create = streamed if "stream" in mode else client.messages.create
        messages = [{"role": "user", "content": PROMPT}]
        return run(ws, create, messages, model="scripted", max_tokens=1000)


@driver("responses", "responses-stream", "chat", "chat-stream", gives_up="gave up")
async def agents(ws, mode):
    from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner
    from openai import AsyncOpenAI

    from contrib.openai_agents_tool import run

    async def streamed(*args, **options):
        result = Runner.run_streamed(*args, **options)
        async for _ in result.stream_events():
            pass
        return result

    async with AsyncOpenAI() as client:
        api = OpenAIChatCompletionsModel if "chat" in mode else OpenAIResponsesModel
        agent = Agent("writer", model=api(GPT, client))
        await run(ws, agent, PROMPT, runner=streamed if "stream" in mode else Runner.run)


@driver(
    *("sync", "async", "stream", "async-stream", "responses-stream", "claude", "claude-stream"),
    *("graph", "graph-async-stream"),
    gives_up="gave up",
)
def langchain(ws, mode):
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph

    from contrib.langchain_tool import delivering_agent

    if "claude" in mode:
        model = ChatAnthropic(model="scripted", max_tokens=1000)
    else:
        model = ChatOpenAI(model=GPT, use_responses_api="responses" in mode)
    agent = delivering_agent(ws, model)
    if "graph" in mode:
        graph = StateGraph(MessagesState).add_node("writer", agent).add_edge(START, "writer")
        agent = graph.compile(checkpointer=InMemorySaver())
    start = {"messages": [("user", PROMPT)]}, {"configurable": {"thread_id": "one"}}
    streaming = {"stream_mode": "messages", "subgraphs": True}

    async def streamed():
        return [part async for part in agent.astream(*start, **streaming)]

    if "async" in mode:
        return streamed() if "stream" in mode else agent.ainvoke(*start)
    return list(agent.stream(*start, **streaming)) if "stream" in mode else agent.invoke(*start)


@driver("async", "stream", "claude", "claude-stream", "workflow-stream", gives_up="gave up")
async def llamaindex(ws, mode):
    from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent

    from contrib.llamaindex_tool import run, write_tool

    if "claude" in mode:
        from llama_index.llms.anthropic import Anthropic

        llm = Anthropic(model=CLAUDE)
    else:
        from llama_index.llms.openai import OpenAI

        llm = OpenAI(model=GPT)
    agent = FunctionAgent(llm=llm, tools=[write_tool(ws)], streaming="stream" in mode)
    await run(ws, AgentWorkflow([agent]) if "workflow" in mode else agent, PROMPT)


@driver("async", "stream", "claude-stream", gives_up="gave up")
async def autogen(ws, mode):
    from contrib.autogen_tool import run

    if "claude" in mode:
        from autogen_ext.models.anthropic import AnthropicChatCompletionClient

        # No option: here the adapter must choose streaming by itself.
        client, options = AnthropicChatCompletionClient(model="claude-3-haiku-20240307"), {}
    else:
        from autogen_ext.models.openai import OpenAIChatCompletionClient

        client = OpenAIChatCompletionClient(model=GPT)
        options = {"model_client_stream": "stream" in mode}
    try:
        await run(ws, client, PROMPT, **options)
    finally:
        await client.close()


@driver("sync", "async", "stream", "responses-stream", "claude-stream", gives_up="output retries")
def pydantic_ai(ws, mode):
    from contrib.pydantic_ai_tool import delivering_agent

    async def listen(context, events):
        async for _ in events:
            pass

    api = "openai-responses" if "responses" in mode else "openai-chat"
    agent = delivering_agent(ws, f"anthropic:{CLAUDE}" if "claude" in mode else f"{api}:{GPT}")
    if "sync" in mode:
        return agent.run_sync(PROMPT)
    return agent.run(PROMPT, event_stream_handler=listen if "stream" in mode else None)


@driver(
    *("sync", "async", "stream", "react", "react-async-stream", "claude", "claude-stream"),
    gives_up="failed guardrail",
)
def crewai(ws, mode):
    from crewai import LLM, Agent, Crew
    from crewai.llms.providers.openai.completion import OpenAICompletion

    from contrib.crewai_tool import delivering_task

    class Model(OpenAICompletion):
        def supports_function_calling(self):
            return "react" not in mode

    if "claude" in mode:
        llm = LLM(model=f"anthropic/{CLAUDE}", stream="stream" in mode)
    else:
        llm = Model(model=GPT, base_url=os.environ["OPENAI_BASE_URL"], stream="stream" in mode)
    agent = Agent(role="Writer", goal="Deliver", backstory="Careful", llm=llm, cache=True)
    task = delivering_task(ws, agent, description=PROMPT, expected_output="One word")
    crew = Crew(agents=[agent], tasks=[task], cache=True)
    return crew.akickoff() if "async" in mode else crew.kickoff()
