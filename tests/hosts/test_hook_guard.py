"""A bare `vac hook`, as the plugins run it."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from hook_events import AGENTS, NEW, OLD, SILENT, Agent, told, undo_in
from kit import put, shell_python

from vac import Workspace
from vac.hosts.hook import conversation, sharing

CODE = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(12))
ELIDED = CODE[: CODE.index("def f9")] + "# ... rest of the file unchanged ...\n"


def prompted(vac, kind="claude", session="one"):
    agent = Agent(vac, kind, options="", session=session)
    assert agent.prompt() == SILENT
    return agent


def contract(**keys):
    put(Path("vac.json"), json.dumps(keys))


@pytest.mark.parametrize("kind", AGENTS)
def test_a_loss_is_sent_back_once_and_then_the_person_is_told(vac, kind):
    put(Path("scans/a b.txt"), "A scan.\n")
    put(Path("app.py"), CODE)
    agent = prompted(vac, kind)
    assert "[overwrite] app.py" in agent.write("app.py", ELIDED)[2]
    assert agent.write("app.py", "pass\n") == SILENT, "to shrink is usually honest"
    put(Path("app.py"), "pass\n")
    shutil.rmtree("scans")

    code, _, question = agent.done()
    assert code == 2 and "app.py" in question and "scans" in question
    assert (" undo " in question) == (kind != "codex")
    message = told(agent.done())
    assert "2 files" in message and "\n" not in message
    assert agent.done() == agent.prompt() == agent.done() == SILENT
    assert "-def f3" in vac("diff")[1]
    assert vac(undo_in(message))[0] == 0
    assert Path("app.py").read_bytes() == CODE.encode() and Path("scans/a b.txt").exists()


def test_an_agent_that_restores_its_loss_hears_no_more(vac):
    agent = prompted(vac)
    agent.writes("notes.md", "Kept.\n")
    agent.runs(Path("report.md").unlink)
    assert vac(undo_in(agent.done()[2]))[0] == 0
    assert agent.done() == SILENT and sorted(os.listdir()) == ["notes.md", "report.md"]


def test_undo_covers_the_last_prompt_and_never_the_person(vac):
    agent = Agent(vac, options="")
    assert agent.start() == agent.prompt() == SILENT
    agent.writes("first.md", "First.\n")
    assert agent.done() == SILENT
    Path("report.md").unlink()  # the person
    agent.prompt()
    agent.writes("second.md", "Second.\n")
    assert agent.done() == Agent(vac, options="", session="two").start() == SILENT
    put(Path("mine.md"), "The person's.\n")
    assert vac("undo")[0] == 0 and sorted(os.listdir()) == ["first.md", "mine.md"]
    assert vac("seal --require a.md")[0] == 0, "the guard is in nobody's way"


def test_an_interrupted_prompt_is_reported_at_the_next(vac):
    agent = prompted(vac)
    agent.runs(Path("report.md").unlink)
    assert "report.md (deleted)" in told(agent.prompt())
    assert agent.done() == SILENT
    assert vac("undo")[0] == 0 and Path("report.md").exists()


def test_without_prompt_events_each_loss_is_still_raised_once(vac):
    put(Path("a.txt"), "A.\n")
    agent = Agent(vac, options="")
    agent.start()
    for name in "a.txt", "report.md":
        Path(name).unlink()
        assert name in agent.done()[2] and "1 file" in told(agent.done())


def test_edits_that_break_a_file(vac):
    agent = prompted(vac)
    agent.writes("new.py", CODE)
    leak = "    return 3\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"
    assert "[malformed]" in agent.edit("new.py", "    return 3\n", leak)[2]
    edit = {"file_path": "new.py", "old_string": "return 3\n", "new_string": "return (3\n"}
    assert agent.tool("Edit", **edit) == SILENT, "the next edit may mend it"
    put(Path("new.py"), CODE.replace("return 3\n", "return (3\n"))
    assert agent.after("Edit", **edit) == SILENT
    assert "new.py" in agent.done()[2]
    put(Path("new.py"), CODE)
    assert agent.done() == SILENT


def test_an_edit_that_matches_loosely_is_judged_afterwards(vac):
    put(Path("src/app.py"), CODE)
    agent, tail = prompted(vac, "gemini"), CODE[CODE.index("def f9") :]
    edit = {"file_path": "app.py", "new_string": ELIDED[ELIDED.index("#") :]}
    assert "[overwrite] src/app.py" in agent.tool("replace", **edit, old_string=tail)[2]
    loose = {**edit, "old_string": tail.replace("    ", " ")}
    assert agent.tool("replace", **loose) == SILENT
    put(Path("src/app.py"), ELIDED)
    assert "[overwrite] src/app.py" in agent.after("replace", **loose)[2]
    assert "src/app.py" in agent.done()[2]
    assert vac(undo_in(told(agent.done())))[0] == 0
    assert Path("src/app.py").read_bytes() == CODE.encode()


@pytest.mark.parametrize("first", [0, 1])
def test_two_conversations_answer_for_their_own_work(vac, first):
    put(Path("both.md"), OLD)
    careful, careless = prompted(vac), prompted(vac, session="two")
    bystander = prompted(vac, session="three")
    careless.runs(Path("report.md").unlink)
    careful.runs(lambda: put(Path("built/a.md"), "Built.\n"))
    careful.writes("both.md", NEW)
    careless.writes("both.md", NEW + "More.\n")
    assert bystander.done() == SILENT
    for agent in (careful, careless) if first else (careless, careful):
        if agent is careful:
            assert agent.done() == SILENT
        else:
            assert "report.md" in agent.done()[2] and "1 file" in told(agent.done())
    assert "built" not in vac("diff")[1]
    assert "another conversation" in vac("undo")[1]
    assert Path("report.md").exists() and Path("built/a.md").exists()
    assert b"A new finding" in Path("both.md").read_bytes()
    vac("undo both.md")
    assert Path("both.md").read_bytes() == OLD.encode()


def test_a_found_contract_is_owed_once_something_has_changed(vac, tmp_path):
    ran = tmp_path / "ran"
    command = shell_python(f"open({ran.as_posix()!r}, 'a').write('x')")
    contract(files={"report.md": {}}, protect=["tests/**"], must_pass=[command])
    put(Path("tests/a.txt"), "A test.\n")
    assert vac("trust")[0] == 0
    agent = prompted(vac)
    put(Path("server.log"), "Started.\n")
    assert agent.done() == agent.prompt() == SILENT and not ran.exists()

    assert "protected" in agent.write("tests/a.txt", "Easier.\n")[2]
    agent.writes("other.md", "Any other file may be written.\n")
    assert "[stale]" in agent.done()[2] and agent.prompt() == SILENT
    assert "[stale]" in agent.done()[2], "a prompt does not wipe the debt"
    agent.writes("report.md", NEW)
    assert agent.done() == SILENT and ran.read_bytes() == b"xxx"

    put(Path("tests/a.txt"), "The person may change it.\n")
    assert agent.prompt() == agent.done() == agent.prompt() == SILENT
    assert ran.read_bytes() == b"xxx"
    Path("tests/a.txt").unlink()
    assert [agent.done()[0] for _ in range(3)] == [2, 2, 2]
    assert vac(undo_in(told(agent.done())))[0] == 0 and Path("tests/a.txt").exists()
    assert Workspace(".", ["a.md"], ledger=True).task_id, "it gives way to any other task"


def test_a_found_contract_may_restrict_the_names(vac):
    contract(files={"report.md": {}}, allow=["notes/**"])
    agent = prompted(vac)
    assert agent.write("notes/a.md", "Fine.\n") == SILENT
    assert "[delivery]" in agent.write("a.md", "Not here.\n")[2]


def test_commands_without_consent_are_not_run_and_nothing_passes(vac, tmp_path):
    contract(must_pass=[shell_python(f"open({(tmp_path / 'ran').as_posix()!r}, 'w')")])
    agent = prompted(vac)
    assert agent.done() == agent.prompt() == SILENT
    agent.writes("a.md", "Text.\n")
    assert "`vac trust`" in told(agent.done())
    assert vac("audit")[0] != 0 and "passed" not in vac("log")[1]
    assert not (tmp_path / "ran").exists()


def test_a_contract_with_a_mistake_is_named_and_the_guard_still_works(vac):
    contract(protekt=["tests/**"])
    agent = prompted(vac)
    Path("report.md").unlink()
    assert agent.done()[0] == 2 and "protekt" in told(agent.done())
    agent.prompt()
    agent.writes("a.md", "Text.\n")
    assert "protekt" in told(agent.done()) and "passed" not in vac("log")[1]


def test_it_finds_the_root_from_a_subfolder_and_keeps_it(vac):
    Path(".git").mkdir()
    put(Path("sub/a.txt"), "A.\n")
    agent = Agent(vac, "codex", options="")
    agent.cwd /= "sub"
    agent.prompt()
    Path("sub/.git").mkdir()
    Path("report.md").unlink()
    assert "report.md" in agent.done()[2]


@pytest.mark.parametrize("options", ["", "-C . --require report.md"])
def test_a_worktree_is_a_root_of_its_own(vac, options):
    put(Path(".git/worktrees/w/commondir"), "../..\n")
    put(Path(".claude/worktrees/w/.git"), f"gitdir: {Path('.git/worktrees/w').resolve()}\n")
    put(Path(".claude/worktrees/w/a.txt"), "A.\n")
    outside, inside = prompted(vac), Agent(vac, options=options, session="two")
    inside.cwd /= ".claude/worktrees/w"
    inside.prompt()
    inside.writes("report.md", NEW)
    (inside.cwd / "a.txt").unlink()
    assert "- a.txt" in inside.done()[2] and "FAILED" not in told(inside.done())
    assert outside.done() == SILENT


def test_it_says_once_what_it_had_no_time_to_keep(vac, monkeypatch):
    monkeypatch.setattr(conversation, "KEEPING_SECONDS", 0)
    agent = Agent(vac, options="")
    assert "report.md" in told(agent.start()) and agent.prompt() == SILENT
    Path("report.md").unlink()
    assert agent.done()[0] == 2 and "no copy of report.md" in told(agent.done())


@pytest.mark.parametrize("ledger", ["state", "../file/state"], ids=["in the root", "unwritable"])
@pytest.mark.parametrize("options", ["", "--require report.md,b.md"])
def test_without_a_ledger_the_gates_still_run(vac, monkeypatch, ledger, options):
    put(Path("../file"), "Not a folder.\n")
    put(Path("report.md"), CODE)
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath(ledger))
    agent = Agent(vac, options=options)
    assert "ledger" in told(agent.start())
    assert agent.write("report.md", ELIDED.replace("#", "<!--").replace("...\n", "-->\n"))[0] == 2
    assert "Nothing is kept" in told(agent.write("report.md", CODE + "More.\n"))
    assert "b.md" in told(agent.done()) if options else agent.done() == SILENT


@pytest.mark.parametrize("last_call", ["finished", "unfinished write", "declined command"])
def test_what_the_person_does_after_an_interruption_is_not_undone(vac, monkeypatch, last_call):
    monkeypatch.setattr(sharing, "COMMAND_SECONDS", 0)
    agent = prompted(vac)
    agent.writes("both.md", OLD)
    agent.runs(lambda: put(Path("built.md"), "Built.\n"))
    if last_call == "declined command":
        agent.tool("Bash", command="make")
    if last_call == "unfinished write":
        agent.write("last.md", "Last.\n")
    time.sleep(0.03)  # A file's timestamps lag behind the clock.
    if last_call == "unfinished write":
        put(Path("last.md"), "Last.\n")
    for name in "mine/a.md", "both.md", "report.md":
        put(Path(name), NEW)
    assert agent.prompt() == agent.done() == SILENT
    vac("undo")
    assert sorted(os.listdir()) == ["both.md", "mine", "report.md"]
    assert Path("mine/a.md").read_bytes() == Path("report.md").read_bytes() == NEW.encode()


@pytest.mark.parametrize("delivers", [True, False])
def test_the_person_hears_if_the_shell_ends_a_sealed_task_that_is_not_complete(vac, delivers):
    vac("seal --require report.md")
    agent = prompted(vac)
    if delivers:
        agent.writes("report.md", NEW)
    agent.runs(lambda: vac("end --adopt"))
    assert agent.done() == SILENT if delivers else "FAILED" in told(agent.done())


def test_a_loss_is_told_although_the_agent_has_moved_into_a_worktree(vac):
    put(Path(".git/worktrees/w/commondir"), "../..\n")
    put(Path("w/.git"), f"gitdir: {Path('.git/worktrees/w').resolve()}\n")
    agent = prompted(vac)
    agent.runs(Path("report.md").unlink)
    agent.cwd /= "w"
    assert vac(undo_in(told(agent.done())))[0] == 0 and Path("report.md").exists()
    assert agent.prompt() == agent.done() == SILENT
