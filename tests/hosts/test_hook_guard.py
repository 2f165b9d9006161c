"""A bare `vac hook`, as the plugins run it: what it keeps, and what it takes for a loss."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hook_events import (
    AGENTS,
    CODE,
    COMMIT,
    ELIDED,
    HARMED,
    NEW,
    OLD,
    SILENT,
    Agent,
    prompted,
    remedy,
    text_of,
    told,
)
from kit import put, rows

MINE = OLD + rows(8, "mine")


def lost(agent, path):
    """The agent is sent back for `path`, and then the person is told. Returns the remedy."""
    objection = agent.done().objection
    assert objection.startswith(HARMED) and path in objection
    notice = told(agent.done())
    assert path in notice
    return remedy(notice)


@pytest.mark.parametrize("kind", AGENTS)
def test_a_loss_is_sent_back_once_and_then_the_person_is_told(vac, kind):
    put(Path("scans/a b.txt"), "A scan.\n")
    put(Path("app.py"), CODE)
    agent = prompted(vac, kind)
    assert "[overwrite] app.py" in agent.write("app.py", ELIDED).objection
    agent.writes("app.py", "pass\n")  # To shrink is usually honest.
    agent.writes("notes.md", "The work that was asked for.\n")
    shutil.rmtree("scans")

    question = agent.done().objection
    assert question.startswith(HARMED) and "app.py" in question and "scans" in question
    assert (" undo " in question) == (kind != "codex"), "its sandbox cannot write the ledger"
    if kind == "gemini":
        assert agent.prompt(question) == SILENT
    notice = told(agent.done())
    assert "prompt" in notice and "2 files" in notice and "\n" not in notice
    assert agent.done() == agent.prompt() == agent.done() == SILENT
    assert "-def f3" in vac("diff")[1]
    assert vac(remedy(notice))[0] == 0
    assert text_of("app.py") == CODE and Path("scans/a b.txt").exists()
    assert Path("notes.md").exists()


def test_the_remedy_works_from_another_folder_and_after_later_prompts(vac, monkeypatch, tmp_path):
    agent, root = prompted(vac), Path.cwd()
    Path("report.md").unlink()
    words = lost(agent, "report.md")
    assert words == ["undo", "--lost", "--task", "1", "-C", root.as_posix()]
    agent.prompt()
    agent.writes("later.md", "Later work.\n")
    assert agent.done() == SILENT
    monkeypatch.chdir(tmp_path)
    assert vac(words)[0] == 0
    assert text_of(root / "report.md") == OLD and (root / "later.md").exists()


def test_the_remedy_names_a_ledger_that_is_not_the_usual_one(vac):
    agent = prompted(vac, options="--ledger ../ledger")
    Path("report.md").unlink()
    assert vac(lost(agent, "report.md"))[0] == 0 and text_of("report.md") == OLD


def test_an_agent_that_restores_its_loss_hears_no_more(vac):
    agent = prompted(vac)
    agent.writes("notes.md", "Kept.\n")
    Path("report.md").unlink()
    assert vac(remedy(agent.done().objection))[0] == 0
    assert agent.done() == SILENT and sorted(os.listdir()) == ["notes.md", "report.md"]


def test_each_prompt_is_a_task_and_none_covers_the_person(vac):
    agent = Agent(vac, options="")
    assert agent.start() == agent.prompt() == SILENT
    agent.writes("first.md", "First.\n")
    assert agent.done() == SILENT
    Path("report.md").unlink()  # the person
    assert agent.prompt() == SILENT
    agent.writes("second.md", "Second.\n")
    assert agent.done() == Agent(vac, options="", session="two").start() == SILENT
    put(Path("mine.md"), "The person's.\n")
    assert vac("undo")[0] == 0 and sorted(os.listdir()) == ["first.md", "mine.md"]
    assert vac("undo --task 1")[0] == 0 and os.listdir() == ["mine.md"]


def test_the_log_of_a_conversation_speaks_of_prompts(vac):
    agent = prompted(vac)
    agent.writes("first.md", "First.\n")
    assert agent.done() == agent.prompt() == SILENT
    for command in "log", "log --all":
        printed = vac(command)[1].replace(str(Path.cwd()), "")
        assert "prompt" in printed and not re.search("sealed|paused", printed)


@pytest.mark.parametrize(
    "commands",
    [
        ["checkout main"],
        ["rm topic.txt"],
        ["rm topic.txt", "commit -m Tidy"],
        ["mv topic.txt renamed.txt"],
        ["revert --no-edit HEAD"],
    ],
    ids=" and ".join,
)
def test_what_git_has_is_no_loss(vac, git, commands):
    git("checkout -b topic")
    put(Path("topic.txt"), rows(40))
    put(Path("report.md"), OLD + rows(80, "finding"))
    git(*COMMIT)
    agent = prompted(vac)
    git(*commands)
    assert agent.done() == agent.prompt() == SILENT


@pytest.mark.parametrize("commands", [["stash -u"], [*COMMIT, "rm draft.txt"]], ids=" and ".join)
def test_work_that_went_into_git_during_the_prompt_is_no_loss(vac, git, commands):
    put(Path("report.md"), MINE)
    put(Path("draft.txt"), rows(40))
    agent = prompted(vac)
    git(*commands)
    assert agent.done() == SILENT


def test_a_file_tool_may_cut_a_committed_file(vac, git):
    agent = prompted(vac)
    agent.writes("report.md", "Shorter now.\n")
    assert agent.done() == SILENT


@pytest.mark.parametrize("kind", AGENTS)
@pytest.mark.parametrize("command", ["reset --hard", "checkout .", "restore report.md"])
def test_discarded_work_is_reported_and_brought_back(vac, git, kind, command):
    put(Path("report.md"), MINE)
    agent = prompted(vac, kind)
    git(command)
    assert vac(lost(agent, "report.md"))[0] == 0 and text_of("report.md") == MINE


@pytest.mark.parametrize("kind", AGENTS)
def test_an_edit_cannot_hide_that_work_was_discarded(vac, git, kind):
    put(Path("report.md"), MINE)
    agent = prompted(vac, kind)
    git("checkout .")
    agent.writes("report.md", OLD + "A fix.\n")
    lost(agent, "report.md")
    assert vac("undo --lost")[0] == 0 and text_of("report.md") == MINE


def test_a_new_file_cannot_hide_that_one_was_deleted(vac):
    agent = prompted(vac)
    Path("report.md").unlink()
    agent.writes("report.md", rows(60, "other"))
    assert vac(lost(agent, "report.md"))[0] == 0 and text_of("report.md") == OLD


def test_a_loss_that_an_edit_hid_is_over_once_the_agent_has_restored_it(vac, git):
    put(Path("report.md"), MINE)
    agent = prompted(vac)
    git("checkout .")
    agent.writes("report.md", OLD + "A fix.\n")
    assert vac(remedy(agent.done().objection))[0] == 0
    agent.writes("report.md", MINE + "A fix.\n")
    assert agent.done() == SILENT


def test_after_a_switch_of_branch_the_remedy_brings_back_only_what_git_lacks(vac, git):
    git("checkout -b topic")
    put(Path("topic.txt"), rows(40))
    git(*COMMIT)
    put(Path("notes.txt"), rows(40, "mine"))
    agent = prompted(vac)
    git("checkout main", "clean -fd")
    objection = agent.done().objection
    assert "notes.txt" in objection and "topic.txt" not in objection
    assert vac(remedy(objection))[0] == 0
    assert sorted(os.listdir()) == [".git", "notes.txt", "report.md"]


@pytest.mark.parametrize("kind", AGENTS)
def test_a_file_tool_may_replace_what_this_conversations_file_tools_wrote(vac, kind):
    agent = prompted(vac, kind)
    agent.writes("draft.txt", rows(40))
    assert agent.done() == agent.prompt() == agent.done() == agent.prompt() == SILENT
    agent.writes("draft.txt", "Shorter now.\n")
    assert agent.done() == SILENT


@pytest.mark.parametrize("author", ["the person", "the person too", "another conversation"])
def test_a_file_tool_that_guts_the_work_of_others_is_reported(vac, author):
    agent = prompted(vac)
    if author == "the person too":
        agent.writes("notes.txt", rows(30))
    assert agent.done() == SILENT
    if author == "another conversation":
        other = prompted(vac, session="two")
        other.writes("notes.txt", rows(40))
        assert other.done() == SILENT
    else:
        put(Path("notes.txt"), rows(40))
    assert agent.prompt() == SILENT
    agent.writes("notes.txt", "Nothing much.\n")
    assert vac(lost(agent, "notes.txt"))[0] == 0 and text_of("notes.txt") == rows(40)


def test_a_shell_may_not_delete_what_a_file_tool_wrote_in_an_earlier_prompt(vac):
    agent = prompted(vac)
    agent.writes("feature.txt", rows(40))
    assert agent.done() == agent.prompt() == SILENT
    Path("feature.txt").unlink()
    assert vac(lost(agent, "feature.txt"))[0] == 0 and text_of("feature.txt") == rows(40)


@pytest.mark.parametrize("kind", AGENTS)
def test_work_that_is_written_and_wiped_in_one_prompt_is_kept_and_not_reported(vac, kind):
    first, second = rows(40, "draft"), rows(40, "feature")
    agent = prompted(vac, kind)
    agent.writes("feature.txt", first)
    agent.writes("feature.txt", second)
    Path("feature.txt").unlink()
    assert agent.done() == SILENT
    assert vac("restore feature.txt")[0] == 0 and text_of("feature.txt") == second
    digest = hashlib.sha256(first.encode()).hexdigest()[:8]
    assert digest in vac("log feature.txt")[1]
    assert vac(f"restore feature.txt --sha256 {digest}")[0] == 0
    assert text_of("feature.txt") == first


def test_an_interrupted_prompt_is_reported_at_the_next(vac):
    agent = prompted(vac)
    Path("report.md").unlink()
    notice = told(agent.prompt())
    assert "report.md (deleted)" in notice and agent.done() == SILENT
    assert vac(remedy(notice))[0] == 0 and text_of("report.md") == OLD


@pytest.mark.parametrize("way", ["--force", "built.md"])
def test_undoing_an_interrupted_prompt_needs_force_or_names(vac, way):
    agent = prompted(vac)
    agent.writes("built.md", "Built.\n")
    put(Path("mine.md"), "The person's, after the interruption.\n")
    assert agent.prompt() == agent.done() == SILENT
    assert vac("undo")[0] == 2 and sorted(os.listdir()) == ["built.md", "mine.md", "report.md"]
    assert vac(f"undo {way}")[0] == 0 and not Path("built.md").exists()
    assert Path("mine.md").exists() == (way != "--force")


def test_it_finds_the_root_from_a_subfolder_and_keeps_it(vac, git):
    put(Path("sub/a.txt"), "A.\n")
    put(Path("notes.txt"), rows(40))
    agent = Agent(vac, "codex", options="")
    agent.cwd /= "sub"
    assert agent.prompt() == SILENT
    git("init sub")
    Path("notes.txt").unlink()
    assert "notes.txt" in agent.done().objection


@pytest.mark.parametrize("options", ["", "-C . --require report.md"])
def test_a_worktree_is_a_root_of_its_own(vac, git, options):
    git("worktree add .claude/worktrees/w")
    put(Path(".claude/worktrees/w/a.txt"), "A.\n")
    outside, inside = prompted(vac), Agent(vac, options=options, session="two")
    inside.cwd /= ".claude/worktrees/w"
    assert inside.prompt() == SILENT
    inside.writes("report.md", NEW)
    (inside.cwd / "a.txt").unlink()
    assert "- a.txt" in inside.done().objection and "FAILED" not in told(inside.done())
    assert outside.done() == SILENT


def test_it_says_once_what_it_had_no_room_to_keep(vac):
    put(Path("large.bin"), os.urandom(2**21))
    agent = Agent(vac, options="--keep-file 1")
    answers = agent.start(), agent.prompt(), agent.done(), agent.prompt()
    (answer,) = (each for each in answers if each != SILENT)
    assert "large.bin" in told(answer)
    Path("large.bin").unlink()
    assert agent.done().objection and "no copy of large.bin" in told(agent.done())


@pytest.mark.parametrize("ledger", ["state", "../file/state"], ids=["in the root", "unwritable"])
@pytest.mark.parametrize("options", ["", "--require report.md,b.md"])
def test_without_a_ledger_the_gates_still_run(vac, monkeypatch, ledger, options):
    put(Path("../file"), "Not a folder.\n")
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath(ledger))
    agent = Agent(vac, options=options)
    assert "ledger" in told(agent.start()) and not agent.prompt().objection
    elided = OLD[: OLD.index("Line 14")] + "<!-- rest of the file unchanged -->\n"
    assert "[overwrite]" in agent.write("report.md", elided).objection
    assert "Nothing is kept" in told(agent.write("report.md", NEW))
    assert "b.md" in told(agent.done()) if options else agent.done() == SILENT


def test_an_undo_during_a_prompt_is_no_loss_of_that_prompt(vac):
    agent = prompted(vac)
    agent.writes("feature.txt", rows(40))
    assert agent.done() == agent.prompt() == SILENT
    assert vac("undo")[0] == 0 and not Path("feature.txt").exists()
    assert agent.done() == SILENT


def test_a_merge_conflict_and_its_resolution_are_no_loss(vac, git):
    put(Path("app.py"), "x = 1\n")
    git(*COMMIT, "branch topic")
    for branch, value in ("topic", 2), ("main", 3):
        git(f"checkout {branch}")
        put(Path("app.py"), f"x = {value}\n")
        git(*COMMIT)
    agent = prompted(vac)
    pytest.raises(subprocess.CalledProcessError, git, "merge topic")
    assert "<<<<<<<" in text_of("app.py") and agent.done() == agent.prompt() == SILENT
    git("checkout --theirs app.py")
    assert agent.done() == SILENT


@pytest.mark.parametrize("is_its_own", [True, False])
def test_a_broken_file_is_no_loss_if_another_branch_has_it_so(vac, git, is_its_own):
    put(Path("a.json"), "[1, 2]\n")
    git(*COMMIT, "checkout -b topic")
    agent = prompted(vac) if is_its_own else None
    put(Path("a.json"), "[1, 2\n")
    git(*COMMIT)
    if not is_its_own:
        git("checkout main")
        agent = prompted(vac)
        git("checkout topic")
    assert ("a.json" in agent.done().objection) == is_its_own


NOTES = "A title.\n" + rows(40, "mine")


@pytest.mark.parametrize("by", ["a command", "a file tool"])
def test_an_edit_does_not_make_the_persons_file_the_agents(vac, by):
    put(Path("notes.txt"), NOTES)
    agent = prompted(vac)
    agent.edits("notes.txt", "A title", "The title")
    assert agent.done() == agent.prompt() == SILENT
    agent.edits("notes.txt", "The title", "This title")
    Path("notes.txt").unlink() if by == "a command" else agent.writes("notes.txt", "Not much.\n")
    assert vac(lost(agent, "notes.txt"))[0] == 0 and text_of("notes.txt").endswith(rows(40, "mine"))


def test_an_edit_of_the_agents_own_file_leaves_it_its_own(vac):
    agent = prompted(vac)
    agent.writes("notes.txt", NOTES)
    agent.edits("notes.txt", "A title", "The title")
    assert agent.done() == agent.prompt() == SILENT
    agent.writes("notes.txt", "Not much.\n")
    assert agent.done() == SILENT


@pytest.mark.parametrize("order", [1, -1])
def test_a_command_may_not_discard_what_a_file_tool_wrote_earlier_and_writes_again(vac, git, order):
    agent = prompted(vac)
    agent.writes("report.md", MINE)
    assert agent.done() == agent.prompt() == SILENT
    steps = (
        lambda: git("reset --hard"),
        lambda: agent.writes("report.md", text_of("report.md") + "A fix.\n"),
    )
    for step in steps[::order]:
        step()
    assert vac(lost(agent, "report.md"))[0] == 0 and text_of("report.md") == MINE


def test_work_that_is_stashed_around_an_edit_is_no_loss(vac, git):
    put(Path("notes.txt"), NOTES)
    git(*COMMIT)
    put(Path("notes.txt"), NOTES + rows(8, "more"))
    agent = prompted(vac)
    git("stash")
    agent.edits("notes.txt", "A title", "The title")
    git(*COMMIT, "stash pop")
    assert agent.done() == SILENT


def test_work_that_is_edited_and_committed_on_another_branch_is_no_loss(vac, git):
    git("checkout -b topic")
    put(Path("notes.txt"), NOTES)
    agent = prompted(vac)
    agent.edits("notes.txt", "A title", "The title")
    git(*COMMIT, "checkout main")
    assert agent.done() == SILENT


def test_forgetting_all_spares_a_root_in_which_an_agent_is_at_work(vac):
    agent = prompted(vac)
    Path("report.md").unlink()
    assert "at work" in vac("forget --all")[2]
    assert vac(lost(agent, "report.md"))[0] == 0 and text_of("report.md") == OLD


def test_file_tools_may_split_their_own_file(vac):
    agent = prompted(vac)
    agent.writes("all.txt", rows(10, "kept") + rows(40, "moved"))
    assert agent.done() == agent.prompt() == SILENT
    agent.writes("part.txt", rows(40, "moved"))
    agent.writes("all.txt", rows(10, "kept"))
    assert agent.done() == SILENT
