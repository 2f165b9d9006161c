"""Two conversations in one root."""

import time
from pathlib import Path

import pytest
from hook_events import HARMED, NEW, OLD, OWN, SILENT, contract, prompted, remedy, text_of, told
from kit import put, rows


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some minutes."""

    def move(minutes):
        seconds, nanoseconds = time.time, time.time_ns
        monkeypatch.setattr(time, "time", lambda: seconds() + minutes * 60)
        monkeypatch.setattr(time, "time_ns", lambda: nanoseconds() + minutes * 60 * 10**9)

    return move


@pytest.mark.parametrize("order", [1, -1])
def test_an_undo_takes_back_only_what_that_conversations_file_tools_wrote(vac, order):
    put(Path("b.txt"), rows(40))
    one, two = prompted(vac), prompted(vac, session="two")
    two.writes("b.txt", rows(41))
    one.writes("report.md", NEW)
    assert [agent.done() for agent in (one, two)[::order]] == [SILENT, SILENT]
    assert vac("undo --task 1")[0] == 0
    assert text_of("report.md") == OLD and text_of("b.txt") == rows(41)


@pytest.mark.parametrize("order", [1, -1])
def test_the_person_is_told_of_a_loss_that_is_neithers_and_no_agent_is_sent_back(vac, order):
    agents = prompted(vac), prompted(vac, session="two")
    Path("report.md").unlink()
    first, second = (agent.done() for agent in agents[::order])
    assert "report.md" in told(first) and not second.objection
    assert vac(remedy(first.notice))[0] == 0 and text_of("report.md") == OLD


def test_a_bare_undo_leaves_alone_and_names_a_change_that_is_neithers(vac):
    one, two = prompted(vac), prompted(vac, session="two")
    two.writes("two.md", "By a file tool.\n")
    put(Path("built.md"), "By somebody's shell.\n")
    assert one.done() == two.done() == SILENT
    code, out, _ = vac("undo")
    assert code == 0 and "built.md" in out
    assert Path("built.md").exists() and not Path("two.md").exists()
    assert vac("undo --task 2 built.md")[0] == 0 and not Path("built.md").exists()


def test_a_loss_by_a_file_tool_is_that_conversations_alone(vac):
    careful, careless = prompted(vac), prompted(vac, session="two")
    careless.writes("report.md", "Nothing much.\n")
    assert careful.done() == SILENT
    assert "report.md" in careless.done().objection and "1 file" in told(careless.done())


@pytest.mark.parametrize(("minutes", "is_alone"), [(9, False), (11, True)])
def test_a_conversation_is_at_work_for_ten_minutes_after_its_last_event(
    vac, wait, minutes, is_alone
):
    other = prompted(vac, session="two")
    wait(8)
    other.writes("two.md", "Still here.\n")
    wait(minutes)
    agent = prompted(vac)
    Path("report.md").unlink()
    answer = agent.done()
    assert answer.objection.startswith(HARMED) if is_alone else "report.md" in told(answer)


def test_a_conversation_that_waits_for_its_next_prompt_overlaps_with_none(vac):
    assert prompted(vac, session="two").done() == SILENT
    agent = prompted(vac)
    Path("report.md").unlink()
    assert agent.done().objection.startswith(HARMED)


def test_each_contract_is_judged_all_the_same(vac):
    one = prompted(vac, options=OWN)
    two = prompted(vac, session="two", options="--require b.md --allow **")
    assert "report.md" in one.done().objection and "b.md" in two.done().objection
    put(Path("report.md"), NEW)
    two.writes("b.md", "Costs fell.\n")
    assert one.done() == two.done() == SILENT


def test_a_required_file_does_not_count_if_only_the_other_wrote_it(vac):
    one, two = prompted(vac, options=OWN), prompted(vac, session="two", options=OWN)
    two.writes("report.md", NEW)
    assert two.done() == SILENT and "report.md" in one.done().objection


@pytest.mark.parametrize("is_earlier", [True, False], ids=["an earlier prompt", "this prompt"])
def test_a_delivery_survives_an_addition_by_the_other(vac, is_earlier):
    one, two = prompted(vac, options=OWN), prompted(vac, session="two", options=OWN)
    one.writes("report.md", NEW)
    if is_earlier:
        assert one.done() == one.prompt() == SILENT
    two.writes("report.md", NEW + "And another.\n")
    assert two.done() == one.done() == SILENT


def test_a_bare_undo_leaves_alone_a_loss_that_is_neithers(vac):
    agents = prompted(vac), prompted(vac, session="two")
    Path("report.md").unlink()
    assert "report.md" in told(agents[0].done()) + agents[1].done().notice
    assert "left alone" in vac("undo")[1] and not Path("report.md").exists()


def test_a_question_owes_nothing_for_the_work_of_the_other(vac):
    contract(files={"absent.md": {}})
    one, two = prompted(vac), prompted(vac, session="two")
    one.writes("notes.md", "Halfway there.\n")
    assert two.done() == SILENT and "absent.md" in one.done().objection


def test_to_write_a_file_is_not_to_answer_for_what_a_command_did_to_it(vac):
    one, _ = prompted(vac), prompted(vac, session="two")
    Path("report.md").unlink()
    one.writes("report.md", rows(60, "other"))
    assert "report.md" in told(one.done())
