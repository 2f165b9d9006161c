"""The same nine scenarios against every adapter, in every mode."""

import itertools
import re
import time

import pytest
from drivers import DRIVERS, PROMPT
from scripted_model import Call, cut, edit, parts, raw, strings, write

from vac import Workspace, WriteTool
from vac.tool import SEND_BACKS

REPORT = '# Report\n\nSales rose in 三月, "a lot".\n\nCosts fell.\n'
GOOD = write("report.md", REPORT)


@pytest.fixture(params=DRIVERS)
def name(request):
    return request.param


@pytest.fixture
def ws(tmp_path):
    return Workspace(tmp_path / "root", ["report.md"])


@pytest.fixture
def run(name, ws, model):
    def play(*turns):
        model.will(*turns)
        return DRIVERS[name](ws)

    return play


def disk(ws):
    return {path.name: path.read_bytes().decode("utf-8") for path in ws.root.iterdir()}


def turns(name, *calls):
    """One turn with all the calls. ReAct has room for one call a turn."""
    return calls if "react" in name else [list(calls)]


def run_cut_off(name, run, *script):
    if not name.startswith("agents-responses"):
        return run(*script)
    # The Agents SDK ends the run at an incomplete response, before any tool is called.
    with pytest.raises(Exception, match=r"response\.incomplete"):
        run(*script)
    return None


def test_1_four_refusals_are_heard_and_the_run_goes_on(run, ws, model):
    wrong = ["final.md", "Report.md", "final.md", "final.md"]
    assert run(*(write(path, REPORT) for path in wrong), GOOD)
    for request, path in enumerate(wrong, 1):
        assert f"[delivery] {path}" in model.heard(request)
        assert "report.md" in model.heard(request)
    assert disk(ws) == {"report.md": REPORT}
    assert len(model.requests) == len(wrong) + 2


def test_2_done_too_early_is_sent_back(run, ws, model):
    owed = WriteTool(ws).unfinished()
    assert run(*["Done."] * SEND_BACKS, GOOD)
    for request in range(1, SEND_BACKS + 1):
        assert owed in model.heard(request)
        assert "".join(strings(model.requests[request])).count(PROMPT) == 1
    assert disk(ws) == {"report.md": REPORT}


def test_2_giving_up_is_bounded_and_not_a_delivery(run, ws, model):
    (ws.root / "report.md").write_text("Last night's report.\n", encoding="utf-8")
    assert run() is False
    assert len(model.requests) == 1 + SEND_BACKS


def test_3_calls_land_in_order_and_repeats_run(name, run, ws, monkeypatch):
    # Earlier calls start later, so any that overlap will swap.
    delays, call = itertools.chain([0.05, 0.03, 0.01], itertools.repeat(0)), WriteTool.call
    monkeypatch.setattr(
        WriteTool, "call", lambda *args, **kw: time.sleep(next(delays)) or call(*args, **kw)
    )
    lines = ["one\n", "two\n", "two\n", "three\n", "four\n", "five\n"]
    appends = [write("report.md", line, append=True) for line in lines]
    assert run(*turns(name, GOOD, *appends), appends[-1])
    assert disk(ws) == {"report.md": REPORT + "".join(lines) + lines[-1]}


@pytest.mark.parametrize("before", [" fell", ', "append"'], ids=["mid_content", "after_content"])
def test_4_a_cut_off_call_delivers_nothing(name, run, ws, before):
    assert not run_cut_off(name, run, cut(GOOD, before))
    assert disk(ws) == {}


def test_4_the_model_hears_of_a_cut_off_append_and_recovers(name, run, ws, model):
    more = write("report.md", "More to come, and the end.\n", append=True)
    if run_cut_off(name, run, GOOD, cut(more, " and the end"), more) is None:
        assert disk(ws) == {"report.md": REPORT}
        return
    assert re.search("cut off|truncated|too long|Unterminated", model.heard(2))
    assert disk(ws) == {"report.md": REPORT + "More to come, and the end.\n"}


def test_4_whole_calls_before_the_cut_still_count(name, run, ws):
    more = cut(write("report.md", "More, and the end.\n", append=True), " and the end")
    ended = run_cut_off(name, run, *turns(name, GOOD, more)) is None
    assert disk(ws) == ({} if ended else {"report.md": REPORT})


def test_5_bad_arguments_are_explained_and_lose_nothing(run, ws, model):
    mistakes = [
        raw(path="report.md"),
        raw(path="report.md", content=None, append=False),
        raw(content="Replaced.\n" * 9),
        raw(path="report.md", content=7, append=False),
        raw(path="report.md", content="Replaced.\n" * 9, append="maybe"),
        raw(path="report.md", content="Replaced.\n" * 9, mode="a"),
    ]
    assert run(GOOD, *mistakes)
    assert disk(ws) == {"report.md": REPORT}
    for request, mistake in enumerate(mistakes, 2):
        reply = WriteTool(ws).call(mistake.arguments)
        assert reply.is_error
        assert reply.text in model.heard(request)


def test_5_loose_but_clear_arguments_are_taken(name, run, ws, model):
    assert run(
        raw(path="report.md", content=REPORT.upper()),
        raw(path="report.md", content=REPORT, append="false"),
        raw(path="report.md", content="End.\n", append="true"),
    )
    assert disk(ws) == {"report.md": REPORT + "End.\n"}
    # A stated limit: there, a call without `append` cannot be told from one that was cut.
    assert ("'append' set" if name.startswith("crewai-claude") else "Wrote") in model.heard(1)


def test_6_write_file_is_the_one_tool_and_is_described_by_vac(name, run, ws, model):
    tool = WriteTool(ws)
    description = tool.description
    assert run(GOOD)
    assert bool(model.requests[0].get("stream")) == ("stream" in name)
    assert description in "".join(strings(model.requests[0]))
    if "react" not in name:
        (offered,) = model.requests[0]["tools"]
        offered = offered.get("function", offered)
        schema = offered.get("parameters") or offered["input_schema"]
        assert offered["name"] == "write_file"
        assert schema["properties"] == tool.parameters["properties"]


def test_6_no_other_name_writes(name, run, ws):
    other = Call(GOOD.arguments, name="save_file")
    if name.startswith("agents"):
        with pytest.raises(Exception, match="save_file"):
            run(other)
    else:
        assert not run(other)
    assert disk(ws) == {}


def chapter(number, word):
    return f"## Chapter {number}\n\n" + "".join(f"Line {n} is {word}.\n" for n in range(8)) + "\n"


def begin_with(ws, text):
    """Seal the task again, now over an existing report."""
    ws.end_task()
    (ws.root / "report.md").write_bytes(text.encode())
    ws.init_task(["report.md"])


def test_7_an_edit_changes_one_passage(run, ws, model):
    old = "".join(chapter(number, "old") for number in range(12)).replace("\n", "\r\n")
    begin_with(ws, old)
    assert run(
        edit("report.md", "Line 3 is old.", "Line 3 is new."),
        edit("report.md", "## Chapter 7\n\nLine 0 is older.", "## Seven\n"),
        edit("report.md", "## Chapter 7\n\nLine 0 is old.\n", "## Seven\n"),
        edit("report.md", " 11", ""),
    )
    assert "12" in model.heard(1) and "Wrote" not in model.heard(1)
    assert "Line 0 is old." in model.heard(2) and "Wrote" not in model.heard(2)
    new = old.replace("## Chapter 7\r\n\r\nLine 0 is old.", "## Seven").replace(" 11", "")
    assert disk(ws) == {"report.md": new}


def test_8_a_long_file_is_replaced_in_twelve_parts(run, ws):
    old = "".join(chapter(number, "last night's") for number in range(12))
    begin_with(ws, old)
    chapters = [chapter(number, "this morning's") for number in range(12)]
    *first, last = parts("report.md", *chapters)
    meanwhile = []
    assert run(*first, lambda: meanwhile.append(disk(ws)) or "Done.", last)
    assert meanwhile == [{"report.md": old}]
    assert disk(ws) == {"report.md": "".join(chapters)}


def test_9_another_writer_s_lines_are_not_dropped_unseen(run, ws, model):
    note = "The auditor visits on Friday.\n"
    revised = REPORT.replace("fell", "fell sharply")

    def a_person_adds_a_note():
        (ws.root / "report.md").write_bytes((REPORT + note).encode())
        return write("report.md", revised)

    assert run(GOOD, a_person_adds_a_note, write("report.md", revised + note))
    assert "[overwrite]" in model.heard(2) and note.strip() in model.heard(2)
    assert disk(ws) == {"report.md": revised + note}
