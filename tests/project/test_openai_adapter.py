"""The OpenAI adapter, with the real client and with none, against a scripted model."""

import json
import urllib.request
from pathlib import Path

import pytest
from scripted_model import Call, ScriptedModel, Stop, cut, write

from adapters import openai_function as adapter
from vac import Workspace
from vac.tool import SEND_BACKS

REPORT = "# Report\n\nAll is well.\n"
GOOD = write("report.md", REPORT)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(params=["sdk", "urllib"])
def create(request, model, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def post(**body):
        data = json.dumps(body).encode("ascii")
        with urllib.request.urlopen(f"{model.url}/chat/completions", data) as response:
            return json.load(response)

    if request.param == "urllib":
        yield post
    else:
        with pytest.importorskip("openai").OpenAI(base_url=model.url, api_key="unused") as client:
            yield client.chat.completions.create


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path / "root", ["report.md"])


@pytest.fixture
def run(ws, model, create):
    def play(*turns, **options):
        model.will(*turns)
        messages = [{"role": "user", "content": "Go."}]
        return adapter.run(ws, create, messages, model="scripted", **options)

    return play


def names(ws):
    return sorted(path.name for path in ws.root.iterdir())


def test_refusal_success_refusal_then_release(run, ws, model):
    extra = write("extra.md", REPORT)
    assert run(extra, GOOD, extra)["written"] == ["report.md"]
    assert "[delivery] extra.md" in model.heard(1)
    assert f"{len(REPORT)} bytes" in model.heard(2)
    assert "[delivery] extra.md" in model.heard(3)
    assert names(ws) == ["report.md"]
    assert model.requests[0]["tools"][0]["function"]["strict"] is True

    assert ws.end_task()
    assert not run(extra)
    assert names(ws) == ["extra.md", "report.md"]


def test_a_cut_off_call_delivers_nothing_and_giving_up_is_bounded(run, ws, model):
    repaired = Call(GOOD.arguments, cut=True)
    assert not run(cut(GOOD, before=" well"), repaired)
    assert names(ws) == []
    assert "token limit" in model.heard(1)
    assert "token limit" in model.heard(2)
    assert model.requests[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "report.md" in model.heard(-1)
    assert len(model.requests) == 2 + 1 + SEND_BACKS


def test_a_model_that_never_stops_is_stopped(run, model, monkeypatch):
    monkeypatch.setattr(adapter, "MAX_TURNS", 2)
    state = run(GOOD, write("report.md", "More.\n", append=True), GOOD)
    assert not state and state["written"] == ["report.md"]
    assert "after 2 turns" in state["failures"][0]
    assert len(model.requests) == 2


def test_odd_replies_pass_through_the_client(run, ws, model):
    function = {"name": "write_file", "arguments": GOOD.arguments}
    message = {"content": "\ud83d", "tool_calls": [{"function": function}]}
    without_id = {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
    with pytest.raises(RuntimeError, match="No credit"):
        run(Stop(GOOD, "abort"), "", without_id, {"error": {"message": "No credit"}})
    assert "cut off" in model.heard(1)
    assert "Wrote" in model.heard(3)


def test_every_adapter_is_short_enough_to_copy():
    project = Path(__file__).parents[2]
    for path in [*project.glob("adapters/*.py"), *project.glob("contrib/*.py")]:
        lines = path.read_text(encoding="utf-8").splitlines()
        assert sum(map(bool, lines)) <= 60, path.name
