"""A file in parts lands whole or not at all, and another writer's lines do not vanish unseen."""

import json

import pytest
from kit import listing, put, rows

from vac import Workspace, WriteTool

OLD = rows(30, "old")
PARTS = [rows(10, word) for word in ("first", "second", "third")]


@pytest.fixture
def tool(root, ledger):
    return WriteTool(Workspace(put(root / "a.txt", OLD).parent, ["a.txt"], ledger=ledger))


def part(number, **arguments):
    call = {"path": "a.txt", "append": number > 0, "more": number < 2, "content": PARTS[number]}
    return call | arguments


def text(root):
    return listing(root)["a.txt"].decode()


@pytest.mark.parametrize("append", [False, True])
def test_parts_are_held_until_the_last(tool, root, append):
    for call in part(0, append=append), part(1):
        assert not WriteTool(tool.workspace).call(call).is_error
        assert text(root) == OLD and "last part" in tool.unfinished()
    assert "All required files are delivered" in tool.call(part(2)).text
    assert text(root) == OLD * append + "".join(PARTS)


def test_a_delivered_name_is_owed_again_while_parts_are_held(tool):
    tool.call({"path": "a.txt", "content": rows(30)})
    tool.call(part(0))
    assert list(tool.workspace.owed) == ["a.txt"] and not tool.workspace.verify_all_delivered()
    assert tool.call({"path": "a.txt", "replace": "row 0001", "content": "x"}).is_error


@pytest.mark.parametrize(
    ("second", "cut_off"),
    [
        (part(1), True),
        (json.dumps(part(1))[:-30], False),
        ('{"pa', False),
        ({}, True),
        (part(1, content=None), False),
        (part(1, mode="a"), False),
        (part(1, path="a_part_2.txt"), False),
    ],
    ids=range(7),
)
def test_a_file_cannot_be_completed_around_a_gap(tool, root, second, cut_off):
    tool.call(part(0))
    assert tool.call(second, cut_off=cut_off).is_error
    for _ in range(2):
        assert "gap" in tool.call(part(2)).text
    assert text(root) == OLD and tool.unfinished()
    for number in range(3):
        assert not tool.call(part(number)).is_error
    assert text(root) == "".join(PARTS) and tool.unfinished() is None


def test_a_part_that_was_cut_off_can_be_sent_again(tool, root):
    tool.call(part(0))
    tool.call(json.dumps(part(1))[:-30])
    assert not tool.call(part(1)).is_error and not tool.call(part(2)).is_error
    assert text(root) == "".join(PARTS)


def test_parts_that_are_refused_as_a_whole_leave_nothing_to_append_to(tool, root):
    tool.call(part(0, content="One line.\n"))
    assert "begin again" in tool.call(part(2, content="And one more.\n")).text
    for again in "And one more.\n", "One line.\n":
        assert tool.call(part(2, content=again)).is_error
    assert text(root) == OLD and tool.unfinished()


def test_appends_do_not_land_on_the_old_file_after_a_refused_first_part(tool, root):
    assert all(tool.call(part(number, more=False)).is_error for number in range(3))
    assert text(root) == OLD and tool.unfinished()


def test_a_row_that_was_refused_as_a_whole_file_can_be_appended(tool, root):
    assert tool.call({"path": "a.txt", "content": "old 0000\nnew row"}).is_error
    assert not tool.call({"path": "a.txt", "content": "new row\n", "append": True}).is_error
    assert tool.unfinished() is None


@pytest.mark.parametrize("names", [["a.txt"], None])
def test_parts_that_were_lost_with_their_process(root, tmp_path, names):
    put(root / "a.txt", OLD)
    ws = Workspace(root, names, ledger=tmp_path / "ledger")
    WriteTool(ws).call(part(0))
    again = (Workspace.resume if names else Workspace)(root, ledger=tmp_path / "ledger")
    assert WriteTool(again).call(part(2)).is_error and text(root) == OLD


def test_held_parts_are_bounded(root):
    tool = WriteTool(Workspace(root, ["a.txt"], max_bytes=len(PARTS[0]) + 1))
    assert not tool.call(part(0)).is_error and "[too_large]" in tool.call(part(1)).text
    assert tool.call(part(2, content="x")).is_error and listing(root) == {}


def test_an_emoji_may_be_split_between_parts(root):
    tool = WriteTool(Workspace(root, ["a.txt"]))
    tool.call(part(0, content="Good \ud83d"))
    tool.call(part(2, content="\udc4d\n"))
    assert text(root) == "Good 👍\n"


@pytest.mark.parametrize("path", ["a.txt", "notes.log", None])
def test_a_cut_off_call_leaves_the_task_unfinished_until_it_is_made_good(root, ledger, path):
    tool = WriteTool(Workspace(root, ["a.txt"], allow=["*.log"], ledger=ledger))
    tool.call({"path": "a.txt", "content": OLD})
    tool.call({"path": path, "content": OLD + "And"}, cut_off=True)
    assert "cut off" in tool.unfinished() and not tool.workspace.delivery_state()
    tool.call({"path": path or "a.txt", "content": OLD + "And more.\n"})
    assert tool.unfinished() is None


@pytest.mark.parametrize("first", [None, "write", "append", "edit"])
def test_lines_that_someone_added_are_shown_once(tool, root, first):
    if first:
        tool.call({"path": "a.txt", "content": rows(30, "mine")})
    put(root / "a.txt", text(root) + "A person's remark.\n")
    if first == "append":
        tool.call({"path": "a.txt", "content": "More.\n", "append": True})
    elif first == "edit":
        tool.call({"path": "a.txt", "replace": "mine 0001", "content": "x"})
    rewrite = {"path": "a.txt", "content": rows(30, "new")}
    reply = tool.call(rewrite)
    assert "[overwrite]" in reply.text and '"A person\'s remark."' in reply.text
    put(root / "a.txt", text(root) + "And another.\n")
    assert "And another." in tool.call(rewrite).text
    assert not tool.call(rewrite).is_error and text(root) == rows(30, "new")


def test_lines_that_are_kept_or_were_only_removed_raise_no_objection(tool, root):
    put(root / "a.txt", OLD + "A person's remark.\n")
    assert not tool.call({"path": "a.txt", "content": rows(30) + "  A person's remark."}).is_error
    put(root / "a.txt", rows(25))
    assert not tool.call({"path": "a.txt", "content": rows(30, "new")}).is_error
    put(root / "a.txt", text(root) + "Another.\n")
    assert tool.workspace.write_and_verify("a.txt", rows(30)).verified, "a program is not asked"


@pytest.mark.parametrize("meant", ["the last part", "the whole file"])
def test_a_last_part_without_append_is_not_taken_for_the_file_unasked(root, meant):
    tool = WriteTool(Workspace(root, ["a.txt"]))
    tool.call(part(0))
    assert "part 2" in tool.call(part(1)).text
    assert "would drop" in tool.call(part(2, append=False)).text and listing(root) == {}
    assert not tool.call(part(2, append=meant == "the last part")).is_error
    assert text(root) == ("".join(PARTS) if meant == "the last part" else PARTS[2])


def test_a_file_can_be_started_afresh_while_parts_are_held(root):
    tool = WriteTool(Workspace(root, ["a.txt"]))
    for whole in PARTS[0][:70], rows(40):
        tool.call(part(0))
        assert not tool.call({"path": "a.txt", "content": whole}).is_error and text(root) == whole


@pytest.mark.parametrize("held", [False, True])
def test_an_edit_elsewhere_does_not_make_good_a_part_that_was_cut_off(tool, root, held):
    tool.call(part(0) if held else {"path": "a.txt", "content": OLD + "Mine.\n"})
    tool.call(part(1, more=held), cut_off=True)
    assert tool.call({"path": "a.txt", "replace": "old 0001", "content": "x"}).is_error
    assert tool.call(part(2)).is_error and tool.unfinished()


@pytest.mark.parametrize("append", [False, True])
def test_an_edit_can_bring_what_was_cut_off(tool, append):
    tool.call({"path": "a.txt", "append": append, "content": PARTS[0][:25]}, cut_off=True)
    edit = {"path": "a.txt", "replace": "old 0029\n", "content": "old 0029\n" + PARTS[0]}
    assert not tool.call(edit).is_error and tool.unfinished() is None


UNREADABLE_PARTS = [
    '{"path": "a.txt", "append": true, "content": "Match it with \\d, and say so."}',
    '{"path": "a.txt", "append": true, "content": "Match it "with" \\\\d, and say so."}',
    {"path": "a.txt", "append": True, "text": "Match it with \\d, and say so."},
    {"path": "a.txt", "append": True, "more": 7, "content": "match it with \\d and say so"},
]


@pytest.mark.parametrize("held", [False, True])
@pytest.mark.parametrize("second", UNREADABLE_PARTS, ids=range(4))
def test_a_faulty_part_can_be_corrected_but_not_skipped(root, second, held):
    tool = WriteTool(Workspace(root, ["a.txt"]))
    tool.call(part(0, more=held))
    assert tool.call(second).is_error
    assert "gap" in tool.call(part(2)).text and tool.unfinished()
    corrected = 'Match it "with" \\d, and say so.\n'
    assert not tool.call(part(2, content=corrected)).is_error
    assert text(root) == PARTS[0] + corrected and tool.unfinished() is None


def test_an_append_in_parts_can_be_corrected(root):
    put(root / "a.csv", "kind,n\nx,1\ny,2\n")
    tool = WriteTool(Workspace(root, ["a.csv"]))
    for first, fails in ("kind,n\nz,3\n", True), ("z,3\n", False):
        assert not tool.call(part(1, path="a.csv", content=first)).is_error
        assert tool.call(part(2, path="a.csv", content="w,4\n")).is_error is fails
    assert listing(root)["a.csv"] == b"kind,n\nx,1\ny,2\nz,3\nw,4\n"


def test_half_a_path_is_not_owed_as_a_file(root):
    tool = WriteTool(Workspace(root, ["a.txt"], allow=["*"]))
    assert tool.call('{"path": "a.t').is_error
    tool.call({"path": "a.txt", "content": OLD, "replace": False})
    assert tool.unfinished() is None


def test_a_bare_name_that_broke_off_in_one_folder_is_made_good_in_another(root, ledger):
    tool = WriteTool(Workspace(root, ["a.txt"], ledger=ledger))
    tool.call({"path": "out/a.txt", "content": OLD}, cut_off=True)
    tool.call({"path": "a.txt", "content": OLD})
    assert tool.unfinished() is None


@pytest.mark.parametrize("step", [{"append": True}, {"replace": "B=2\n"}])
def test_a_step_does_not_open_someone_elses_file_to_the_model(root, ledger, step):
    put(root / "keys.txt", "KEY=hunter2\nB=2\n")
    tool = WriteTool(Workspace(root, ["a.txt"], allow=["*"], ledger=ledger))
    tool.call({"path": "mine.txt", "content": "KEY=hunter2\n", "append": True})
    assert not tool.call({"path": "keys.txt", "content": "C=3\n", **step}).is_error
    for path in "keys.txt", "mine.txt":
        miss = tool.call({"path": path, "replace": "KEY=hunter3", "content": "x"})
        assert ("hunter2" in miss.text) is (path == "mine.txt")


@pytest.mark.parametrize("append", [False, True])
def test_after_resuming_the_models_own_lines_are_not_taken_for_anothers(root, tmp_path, append):
    ws = Workspace(root, ["a.txt"], ledger=tmp_path / "ledger")
    WriteTool(ws).call({"path": "a.txt", "content": OLD, "append": append})
    put(root / "a.txt", (OLD if append else rows(29, "old")) + "A person's remark.\n")
    tool = WriteTool(Workspace.resume(root, tmp_path / "ledger"))
    assert "added 1 line " in tool.call({"path": "a.txt", "content": rows(30)}).text


@pytest.mark.parametrize(
    ("written", "left", "lands"),
    [
        (False, {"append": True}, True),
        (True, {}, True),
        (False, {}, False),
        (True, {"append": False}, False),
        (True, {"append": True, "more": True}, False),
    ],
)
def test_a_lone_append_whose_text_the_provider_dropped_can_be_sent_again(
    tool, root, written, left, lands
):
    if written:
        tool.call({"path": "a.txt", "content": OLD + "Mine.\n"})
    tool.call({"path": "a.txt", **left}, cut_off=True)
    assert tool.unfinished()
    reply = tool.call(part(2))
    assert text(root).endswith(PARTS[2]) is lands and (tool.unfinished() is None) is lands
    assert "that part again" not in reply.text


def test_a_part_that_is_sent_again_in_halves_needs_both(tool, root):
    first, second = PARTS[1][:50], PARTS[1][50:]
    tool.call(part(0))
    tool.call(json.dumps(part(1))[:-30])
    assert not tool.call(part(1, content=first)).is_error
    assert "gap" in tool.call(part(2)).text
    assert not tool.call(part(1, content=second)).is_error and not tool.call(part(2)).is_error
    assert text(root) == "".join(PARTS)


def test_a_part_that_ran_away_can_be_sent_again_without_its_repeats(tool):
    tool.call(part(0))
    tool.call(part(1, content=PARTS[1] * 9), cut_off=True)
    assert not tool.call(part(1)).is_error and not tool.call(part(2)).is_error


@pytest.mark.parametrize("wrong", ["a_part_2.txt", "log.txt"])
def test_an_append_under_a_wrong_name_is_not_passed_over(root, wrong):
    tool = WriteTool(Workspace(root, ["a.txt"]))
    tool.call(part(0, more=False))
    assert tool.call(part(1, more=False, path=wrong)).is_error
    was_a_part = wrong != "log.txt"
    assert tool.call(part(2)).is_error is was_a_part
    if was_a_part:
        assert not tool.call(part(1, more=False)).is_error and not tool.call(part(2)).is_error
        assert text(root) == "".join(PARTS)
    assert tool.unfinished() is None
