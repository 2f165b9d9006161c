"""The manual's recipe for a framework that brings its own file tools, on deepagents."""

import json

import pytest
from scripted_model import Call
from test_snippets import SNIPPETS

from vac.errors import NotDelivered
from vac.tool.loop import GaveUp

(RECIPE,) = (code for extra, code in SNIPPETS if extra == "deepagents")
REPORT = "# Report\n\nAll is well.\n"
NOTES = "".join(f"Note {number}: keep this line.\n" for number in range(100))


def call(name, **arguments):
    return Call(json.dumps(arguments), name=name)


GOOD = call("write_file", file_path="/report.md", content=REPORT)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


def test_an_early_done_and_a_shell_of_a_file_are_sent_back(root, model):
    mend = call("edit_file", file_path="/report.md", old_string="TODO", new_string="All is well.")
    shell = call("write_file", file_path="/report.md", content="# Report\n\nTODO\n")
    model.will("Done.", shell, "Done.", mend)
    exec(RECIPE, {})
    assert "report.md" in model.heard(1) and "report.md" in model.heard(3)
    assert (root / "report.md").read_text(encoding="utf-8") == REPORT


def test_last_night_s_file_does_not_count(root, model):
    (root / "report.md").write_text(REPORT, encoding="utf-8")
    with pytest.raises(GaveUp, match=r"report\.md"):
        exec(RECIPE, {})


def test_a_gutted_file_fails_the_task_and_can_be_put_back(root, model):
    (root / "notes.txt").write_text(NOTES, encoding="utf-8")
    model.will(GOOD, call("edit_file", file_path="/notes.txt", old_string=NOTES, new_string="No\n"))
    names = {}
    with pytest.raises((GaveUp, NotDelivered), match=r"notes\.txt"):
        exec(RECIPE, names)
    assert "notes.txt" in model.heard(3)
    names["ws"].undo()
    assert (root / "notes.txt").read_text(encoding="utf-8") == NOTES


def test_a_long_tool_result_is_kept_out_of_the_workspace(root, model):
    delegate = call("task", description="Research.", subagent_type="general-purpose")
    model.will(delegate, "A finding.\n" * 10_000, GOOD)
    exec(RECIPE, {})
    assert sorted(path.name for path in root.iterdir()) == ["report.md"]
    assert "/.agent/" in model.heard(2)
