"""What the adapters share, through the OpenAI adapter, on replies as odd as real servers send."""

import json
from copy import deepcopy

import pytest

from adapters.openai_function import run
from vac import Workspace
from vac.tool.loop import SEND_BACKS, GaveUp, Supervisor, first_object, is_cut_off

REPORT = "# Report\n\nAll is well.\n"
ARGUMENTS = json.dumps({"path": "report.md", "content": REPORT})
CLOCK = {"type": "function", "function": {"name": "clock", "parameters": {"type": "object"}}}


def call(arguments=ARGUMENTS, name="write_file", **fields):
    function = {"name": name, "arguments": arguments}
    return {"id": "1", "type": "function", "function": function, **fields}


def reply(*calls, reason="stop", **fields):
    message = {"role": "assistant", "content": None, "tool_calls": list(calls), **fields}
    return {"choices": [{"message": message, "finish_reason": reason}]}


GOOD = reply(call(), reason="tool_calls")


class StrictServer:
    """Sends the given replies, and holds each history to what the strictest servers demand."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def __call__(self, **request):
        self.requests.append(json.loads(json.dumps(request, ensure_ascii=False).encode("utf-8")))
        awaited, last_role = [], None
        for message in request["messages"]:
            if message["role"] == "tool":
                assert message["tool_call_id"] == awaited.pop(0)
            else:
                assert not awaited and message.get("tool_calls") != []
                assert message["content"].strip() or message["tool_calls"]
                assert message["role"] != "user" or last_role in (None, "assistant")
            for entry in message.get("tool_calls", ()):
                assert entry["id"] and entry["id"] not in awaited
                assert entry["type"] == "custom" or "{" in entry["function"]["arguments"]
                json.loads(entry.get("function", {"arguments": "{}"})["arguments"])
                awaited.append(entry["id"])
            last_role = message["role"]
        assert not awaited
        return deepcopy(self.replies.pop(0)) if self.replies else reply(content="Done.")

    def heard(self, request):
        return self.requests[request]["messages"][-1]["content"]


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path, ["report.md"])


def play(ws, *replies, **options):
    server = StrictServer(*replies)
    return run(ws, server, [{"role": "user", "content": "Go."}], **options), server


@pytest.mark.parametrize(
    "reason", ["length", "error", "abort", "repetition", "insufficient_system_resource", "", None]
)
def test_a_call_is_not_run_unless_the_stop_is_known_to_be_clean(ws, reason):
    state, server = play(ws, reply(call(), reason=reason))
    assert not state and not (ws.root / "report.md").exists()
    assert "cut off" in server.heard(1)


@pytest.mark.parametrize("in_choice", [True, False])
def test_a_reply_with_an_error_is_not_clean(ws, in_choice):
    broken = deepcopy(GOOD)
    (broken["choices"][0] if in_choice else broken)["error"] = {"message": "upstream closed"}
    assert not play(ws, broken)[0]


def test_a_call_that_the_provider_announced_and_left_out_is_not_done(ws):
    state, server = play(ws, GOOD, *[reply(content="Now the rest.", reason="tool_calls")] * 9)
    assert not state and "cut off" in server.heard(2)


def test_each_provider_s_clean_stops():
    for reason in "stop", "STOP", "tool_calls", "tool_callstool_calls", "end_turn", "COMPLETE":
        assert not is_cut_off(reason)
    assert is_cut_off("incomplete") and is_cut_off("stoplength") and is_cut_off(["stop"])
    assert is_cut_off("stop_sequence") and not is_cut_off("stop_sequence", call=False)


def test_a_model_cut_off_between_calls_goes_on(ws):
    more = call(json.dumps({"path": "report.md", "content": "The end.\n", "append": True}))
    state, server = play(ws, GOOD, reply(content="Next I", reason="length"), reply(more))
    assert state and "cut off" in server.heard(2)
    assert (ws.root / "report.md").read_text(encoding="utf-8") == REPORT + "The end.\n"


def test_a_model_that_is_always_cut_off_is_not_done(ws):
    state, server = play(ws, GOOD, *[reply(reason="length")] * 9)
    assert not state and "cut off" in state["failures"][0]
    assert len(server.requests) == 2 + SEND_BACKS


@pytest.mark.parametrize("last", [reply(reason="content_filter"), reply(refusal="I will not.")])
def test_a_refusal_is_not_asked_again_and_is_not_done(ws, last):
    state, server = play(ws, GOOD, last)
    assert not state and len(server.requests) == 2


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"error": {"message": "No credit \x1b[2J", "code": 402}}, "No credit"),
        ({"choices": [], "error": "Overloaded"}, "Overloaded"),
        ({"choices": [{"error": {"message": "Timed out"}, "message": None}]}, "Timed out"),
        ({"choices": None, "detail": "Warming up"}, "Warming up"),
        ({"choices": [{"finish_reason": "stop"}]}, "no message"),
        ("<html>Bad gateway</html>", "Bad gateway"),
    ],
)
def test_a_reply_without_a_message_raises_with_the_provider_s_words(ws, body, said):
    with pytest.raises(RuntimeError, match=said) as raised:
        play(ws, body)
    assert str(raised.value).isprintable()


@pytest.mark.parametrize(
    "odd",
    [
        reply({"function": call()["function"]}),
        reply(call(id=None), call(id=""), call(), call()),
        reply(call(json.loads(ARGUMENTS))),
        reply(call(), content="Half an emoji: \ud83d"),
        reply(call(id={"n": 1})),
        reply(tool_calls=call()),
    ],
    ids=["no_id", "clashing_ids", "parsed_arguments", "half_an_emoji", "id_not_text", "no_list"],
)
def test_an_odd_but_clear_call_is_run_and_answered(ws, odd):
    assert play(ws, odd)[0]


@pytest.mark.parametrize(
    ("odd", "answer"),
    [
        (reply({"id": "1", "type": "custom", "custom": {"name": "x", "input": "y"}}), "no such"),
        (reply({"id": "1"}), "no such"),
        (reply({"id": "1", "function": "write_file"}), "no such"),
        (reply(call(None)), "Error"),
        (reply(call('{"path": report.md}')), "not valid JSON"),
        (reply(), "report.md"),
        (reply(content=" \n", tool_calls=None), "report.md"),
    ],
    ids=["custom", "no_function", "only_a_name", "no_arguments", "bad_json", "empty", "blank"],
)
def test_any_other_turn_gets_an_answer_and_the_run_goes_on(ws, odd, answer):
    state, server = play(ws, odd, GOOD)
    assert state and answer in server.heard(1)


def test_what_a_provider_wants_back_is_kept(ws):
    _, server = play(ws, reply(call(extra_content={"signature": "s"}), reasoning_content="Hm."))
    turn = server.requests[1]["messages"][1]
    assert turn["reasoning_content"] == "Hm."
    assert turn["tool_calls"][0]["extra_content"] == {"signature": "s"}


def test_the_caller_s_tools_run_beside_write_file(ws):
    asked = []

    def clock(city):
        asked.append(city)
        return {"hour": 9}

    oslo = call('{"city": "Oslo"}', "clock")
    script = reply(oslo), reply(call('{"town": 1}', "clock")), reply(oslo, reason="length"), GOOD
    state, server = play(ws, *script, tools=[CLOCK], functions={"clock": clock})
    assert state and asked == ["Oslo"]
    offered = [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    assert offered == ["clock", "write_file"]
    assert server.heard(1) == '{"hour": 9}'
    assert "do not fit clock" in server.heard(2) and "cut off" in server.heard(3)


def test_a_second_run_owes_the_files_afresh_unless_it_follows_up(ws):
    supervisor = Supervisor(ws)
    supervisor.tool.call(ARGUMENTS)
    supervisor.begin()  # The first run keeps the work so far.
    assert supervisor.send_back() is None
    supervisor.begin(follow_up=True)
    assert supervisor.send_back() is None
    supervisor.begin()
    for _ in range(SEND_BACKS):
        assert "report.md" in supervisor.send_back()
    with pytest.raises(GaveUp):
        supervisor.send_back()
    assert not ws.verify_all_delivered()


def test_a_run_does_not_pass_on_the_file_of_one_that_failed(ws):
    supervisor, first = Supervisor(ws), object()
    supervisor.begin(run=first)
    supervisor.tool.call(ARGUMENTS)
    supervisor.begin(run=first)
    assert ws.verify_all_delivered() and supervisor.objection(cut_off=True)
    supervisor.begin(run=object())
    assert "earlier run" in supervisor.objection()
    supervisor.tool.call(ARGUMENTS)  # A second try may well come out the same.
    assert supervisor.objection() is None


def test_a_second_run_does_not_end_a_task_that_was_only_joined(tmp_path):
    owner = Workspace(tmp_path / "root", ["report.md"], ledger=tmp_path / "ledger")
    supervisor = Supervisor(Workspace.resume(owner.root, tmp_path / "ledger"))
    supervisor.tool.call(ARGUMENTS)
    assert supervisor.objection() is None
    supervisor.begin()
    assert "earlier run" in supervisor.objection() and not owner.verify_all_delivered()
    supervisor.tool.call(ARGUMENTS.replace("well", "better"))
    assert supervisor.objection() is None and owner.end_task()


def test_the_object_in_a_react_action():
    assert first_object('```json\n{"a": "}"}\n``` Done {') == '{"a": "}"}'
    assert first_object('{"a": "cut') == '{"a": "cut'
