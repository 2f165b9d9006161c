"""The hook with a contract: in its options, in the project, or of a task that is already open."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from hook_events import (
    AGENTS,
    INCOMPLETE,
    NEW,
    OLD,
    OWN,
    SILENT,
    Agent,
    contract,
    prompted,
    remedy,
    text_of,
    told,
)
from kit import put, shell_python

from vac import Workspace


def under_a_run(vac, monkeypatch, options):
    """Open a task, and name it in the environment as `vac run` does."""
    task = json.loads(vac(f"seal --json {options}")[1])["task"]
    monkeypatch.setenv("VAC_TASK", task)
    return task


@pytest.mark.parametrize("kind", AGENTS)
def test_a_conversation(vac, kind):
    agent = Agent(vac, kind)
    assert "report.md" in agent.start().brief
    assert agent.prompt() == SILENT

    elided = OLD[: OLD.index("Line 14")] + "<!-- rest of the file unchanged -->\n"
    for answer in (
        agent.write("report.md", "Line 0 of the report.\n"),
        agent.write("report.md", elided),
        agent.edit("report.md", OLD[OLD.index("Line 2") :], "Short.\n"),
    ):
        assert answer.objection.startswith("vac stopped this write")
        assert "[overwrite] report.md" in answer.objection
    assert agent.edit("report.md", "Line 3 of the report.\n", "第三行\n") == SILENT
    assert agent.write("report.md", NEW) == SILENT
    assert agent.write("pkg/__init__.py", "") == SILENT
    assert agent.write("../outside.md", "") == SILENT
    assert [path.name for path in Path().iterdir()] == ["report.md"]

    objection = agent.done().objection
    assert objection.startswith(INCOMPLETE) and "report.md: [stale]" in objection
    put(Path("report.md"), NEW)
    assert agent.done() == agent.done() == SILENT


@pytest.mark.parametrize("kind", AGENTS)
def test_three_send_backs_then_the_person_is_told(vac, kind):
    assert "report.md" in prompted(vac, kind, options=OWN).gives_up()
    assert "gave up" in vac("log")[1]
    assert prompted(vac, kind, "two", OWN).done().objection.startswith(INCOMPLETE)


def test_the_model_is_not_told_of_the_option_that_would_let_it_off(vac):
    agent = prompted(vac, options=OWN)
    agent_reads = agent.write("report.md", "Short.\n").objection + agent.done().objection
    assert "[overwrite]" in agent_reads and "[stale]" in agent_reads
    assert "allow-" not in agent_reads and "allow_" not in agent_reads


@pytest.mark.parametrize("kind", AGENTS)
@pytest.mark.parametrize("source", ["options", "project"])
def test_after_giving_up_it_is_silent_until_the_tree_changes(vac, kind, source):
    if source == "project":
        contract(files={"report.md": {}})
    agent = prompted(vac, kind, options=OWN if source == "options" else "")
    agent.writes("notes.md", "Begun.\n")
    agent.gives_up()
    assert agent.done() == SILENT
    for _ in range(2):
        assert agent.prompt("Why did that fail?") == agent.done() == SILENT
    assert agent.prompt() == SILENT
    put(Path("notes.md"), "Begun, and gone on with.\n")
    assert "report.md" in agent.gives_up()


def test_a_question_after_giving_up_costs_no_test_run(vac, tmp_path):
    ran = tmp_path / "ran"
    failing = f"open({ran.as_posix()!r}, 'a').write('x'); raise SystemExit(1)"
    contract(must_pass=[shell_python(failing)])
    assert vac("trust")[0] == 0
    agent = prompted(vac)
    agent.writes("README.md", "A typo is mended.\n")
    agent.gives_up()
    runs = text_of(ran)
    assert agent.prompt() == agent.done() == SILENT and text_of(ran) == runs


@pytest.mark.parametrize("trade", ["", "seal --require easy.md", "forged prompt"])
def test_the_shell_cannot_trade_the_contract(vac, trade):
    agent = prompted(vac, options=OWN)
    vac("end")
    if trade == "forged prompt":
        prompted(vac, session="forged", options="--require easy.md")
    elif trade:
        assert vac(trade)[0] == 0
    put(Path("easy.md"), "Done.\n")
    assert "report.md" in agent.start("compact").brief
    assert "[overwrite] report.md" in agent.write("report.md", "Short.\n").objection
    assert "report.md: [stale]" in agent.done().objection
    agent.writes("report.md", NEW)
    assert agent.done() == SILENT


def test_ending_the_task_does_not_hide_a_change_to_a_protected_file(vac):
    contract(protect=["report.md"])
    agent = prompted(vac)
    put(Path("report.md"), NEW)
    vac("end")
    assert "report.md" in agent.gives_up()


def test_ending_the_task_does_not_renew_the_send_backs(vac):
    agent = prompted(vac, options=OWN)
    for _ in range(3):
        assert agent.done().objection
        vac("end")
    assert "FAILED" in told(agent.done())


@pytest.mark.parametrize("options", ["", OWN])
def test_a_prompts_task_is_in_nobodys_way(vac, options):
    prompted(vac, options=options)
    command = shlex.join([sys.executable, "-S", "-c", "open('a.md', 'w').write('text')"])
    assert vac(f"run --require a.md -- {command}")[0] == 0
    assert vac("seal --require b.md")[0] == 0
    put(Path("b.md"), "Costs fell.\n")
    assert vac("end --adopt")[0] == 0
    assert Workspace(".", ["c.md"], ledger=True).task_id


def test_a_crashed_conversation_neither_blocks_nor_vouches_for_the_next(vac):
    prompted(vac, options=OWN).writes("report.md", NEW)
    second = prompted(vac, session="two", options=OWN)
    assert "[stale]" in second.done().objection
    second.writes("report.md", NEW + "More.\n")
    assert second.done() == SILENT


def test_a_resumed_conversation_keeps_its_deliveries(vac):
    agent = prompted(vac, options=OWN)
    put(Path("report.md"), NEW)
    assert agent.done() == agent.send("SessionEnd", reason="other") == SILENT
    agent.start("resume")
    assert agent.prompt() == SILENT
    agent.start("compact")
    assert agent.done() == SILENT


def test_events_without_a_session_id_are_one_conversation_until_the_next_starts(vac):
    agent = prompted(vac, session=None, options=OWN)
    put(Path("report.md"), NEW)
    assert agent.done() == agent.prompt() == agent.done() == SILENT
    agent.start(), agent.prompt()
    assert "[stale]" in agent.done().objection


@pytest.mark.parametrize("name", ["report.md", "*.md"])
def test_a_delivery_lasts_the_conversation(vac, name):
    agent = prompted(vac, options=f"--require {name} --allow ** --min-lines 5")
    agent.writes("report.md", NEW.upper())
    brief = agent.start("compact").brief
    assert "Still owed" not in brief and "Delivered" in brief and str(Path.cwd()) in brief
    put(Path("backup.txt"), NEW.upper())
    assert agent.done() == agent.prompt() == agent.done() == agent.prompt() == SILENT
    agent.writes("report.md", NEW.upper() + "One more line.\n")
    assert agent.done() == agent.prompt() == SILENT
    put(Path("report.md"), OLD)
    assert agent.done().objection, "that is the file from before the conversation"


def test_files_may_be_delivered_in_different_prompts(vac):
    agent = prompted(vac, options="--require report.md,b.md")
    agent.writes("report.md", NEW)
    assert "b.md" in agent.gives_up()
    assert agent.prompt() == SILENT
    agent.writes("b.md", "Costs fell.\n")
    assert agent.done() == SILENT


def test_a_fork_is_a_conversation_of_its_own(vac):
    parent = prompted(vac, options=OWN)
    parent.writes("report.md", NEW)
    assert parent.done() == SILENT
    fork = Agent(vac, session="fork")
    fork.start("fork"), fork.prompt()
    assert "[stale]" in fork.done().objection


@pytest.mark.parametrize("undoes", [True, False])
def test_a_spoilt_delivery_counts_again_once_the_person_has_undone_that(vac, undoes):
    Path("report.md").unlink()
    agent = prompted(vac, options=OWN)
    agent.writes("report.md", NEW)
    assert agent.done() == agent.prompt() == SILENT
    put(Path("report.md"), "Nearly nothing.\n")
    notice = agent.gives_up()
    if undoes:
        assert vac(remedy(notice))[0] == 0 and text_of("report.md") == NEW
    agent.prompt()
    agent.writes("notes.md", "Something else.\n")
    assert bool(agent.done().objection) != undoes


def test_planning_and_waiting_for_a_subagent_are_no_failures(vac):
    agent = prompted(vac, options=OWN)
    assert agent.done(permission_mode="plan") == agent.prompt() == SILENT
    task = {"id": "a", "type": "subagent", "status": "running"}
    assert agent.done(background_tasks=[task]) == SILENT
    agent.writes("report.md", NEW)
    assert agent.prompt("<task-notification>\n") == agent.done() == SILENT
    Path("report.md").unlink()
    assert agent.done(background_tasks=[{**task, "type": "shell"}]).objection


def test_claims_are_checked_at_done(vac):
    claim = {"kind": "text_present", "path": "report.md", "value": "A new finding."}
    put(Path("claims.json"), json.dumps(claim))
    agent = prompted(vac, options=f"{OWN} --claims claims.json")
    put(Path("claims.json"), json.dumps({**claim, "value": "else"}))
    put(Path("report.md"), OLD + "Something else.\n")
    assert "REFUTED" in agent.done().objection
    agent.prompt()
    put(Path("report.md"), OLD + "Something else again.\n")
    assert "REFUTED" in agent.done().objection, "the next prompt has the same claims"
    put(Path("report.md"), NEW)
    assert agent.done() == SILENT


def test_a_bare_hook_leaves_the_work_to_one_with_a_contract(vac):
    plugin, printed = Agent(vac, options=""), Agent(vac)
    plugin.start(), printed.start(), plugin.prompt(), printed.prompt()
    Path("report.md").unlink()
    assert plugin.done() == SILENT and printed.done().objection


@pytest.mark.parametrize("name", ["report.md", "./report.md"])
def test_it_joins_a_task_with_an_equal_contract_however_that_was_spelt(vac, monkeypatch, name):
    task = under_a_run(vac, monkeypatch, f"--require {name} --allow **")
    put(Path("report.md"), NEW)  # In a task that began with the prompt, this would be stale.
    agent = prompted(vac, options=OWN)
    assert agent.done() == agent.prompt() == agent.done() == SILENT
    assert Workspace.resume(".").task_id == task and vac("end --adopt")[0] == 0


def test_with_no_contract_of_its_own_it_joins_the_open_task(vac):
    vac("seal --require report.md")
    agent = prompted(vac)
    assert "[delivery] report_final.md" in agent.write("report_final.md", NEW).objection
    assert agent.before("NotebookEdit", notebook_path="a.ipynb", new_source="x").objection
    assert "report.md" in agent.gives_up()


@pytest.mark.parametrize("is_a_run", [True, False], ids=["vac run", "vac seal"])
@pytest.mark.parametrize("other", ["--require b.md", f"{OWN} --allow-shrink report.md"])
def test_with_another_contract_it_keeps_its_own_task(vac, monkeypatch, other, is_a_run):
    task = under_a_run(vac, monkeypatch, other)
    if not is_a_run:
        monkeypatch.delenv("VAC_TASK")
    agent = prompted(vac, options=OWN)
    agent.writes("notes.md", "Its own contract allows this.\n")
    assert "[overwrite]" in agent.write("report.md", "Short.\n").objection
    objection = agent.done().objection
    assert "report.md" in objection and "b.md" not in objection
    agent.writes("report.md", NEW)
    assert agent.done() == SILENT
    assert Workspace.resume(".").task_id == task, "the other task is still open"


@pytest.mark.parametrize("delivers", [True, False])
def test_the_person_hears_if_the_shell_ends_a_joined_task_that_is_not_complete(vac, delivers):
    vac("seal --require report.md")
    agent = prompted(vac)
    if delivers:
        agent.writes("report.md", NEW)
    vac("end --adopt")
    assert agent.done() == SILENT if delivers else "FAILED" in told(agent.done())


def test_a_found_contract_is_owed_once_something_has_changed(vac, tmp_path):
    ran = tmp_path / "ran"
    command = shell_python(f"open({ran.as_posix()!r}, 'a').write('x')")
    contract(files={"report.md": {}}, protect=["tests/**"], must_pass=[command])
    put(Path("tests/a.txt"), "A test.\n")
    assert vac("trust")[0] == 0
    agent = prompted(vac)
    put(Path("server.log"), "Started.\n")
    assert agent.done() == agent.prompt() == SILENT and not ran.exists()

    assert "protected" in agent.write("tests/a.txt", "Easier.\n").objection
    agent.writes("other.md", "Any other file may be written.\n")
    assert "[stale]" in agent.done().objection and agent.prompt() == SILENT
    assert "[stale]" in agent.done().objection, "a prompt does not wipe the debt"
    agent.writes("report.md", NEW)
    assert agent.done() == SILENT and text_of(ran) == "xxx"

    put(Path("tests/a.txt"), "The person may change it.\n")
    assert agent.prompt() == agent.done() == agent.prompt() == SILENT
    assert text_of(ran) == "xxx"
    Path("tests/a.txt").unlink()
    assert vac(remedy(agent.gives_up()))[0] == 0
    assert text_of("tests/a.txt") == "The person may change it.\n"


def test_a_committed_file_is_still_protected(vac, git):
    contract(protect=["report.md"])
    agent = prompted(vac)
    git("rm report.md")
    assert "report.md" in agent.gives_up()


def test_a_found_contract_may_restrict_the_names(vac):
    contract(files={"report.md": {}}, allow=["notes/**"])
    agent = prompted(vac)
    assert agent.write("notes/a.md", "Fine.\n") == SILENT
    assert "[delivery]" in agent.write("a.md", "Not here.\n").objection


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
    assert agent.done().objection and "protekt" in told(agent.done())
    agent.prompt()
    agent.writes("a.md", "Text.\n")
    assert "protekt" in told(agent.done()) and "passed" not in vac("log")[1]


def test_the_persons_edit_between_prompts_delivers_nothing(vac):
    contract(files={"report.md": {}})
    agent = prompted(vac)
    assert agent.done() == SILENT
    put(Path("report.md"), OLD + "The person has mended a typo.\n")
    assert agent.prompt() == SILENT
    agent.writes("notes.md", "Something else.\n")
    assert "report.md: [stale]" in agent.done().objection


@pytest.mark.parametrize(
    ("path", "is_work"),
    [(".claude/settings.local.json", False), ("dev.data", False), (".claude/check.txt", True)],
)
def test_settings_and_what_git_ignores_are_no_work(vac, git, path, is_work):
    contract(files={"absent.md": {}})
    put(Path(".gitignore"), "dev.*\n")
    agent = prompted(vac)
    put(Path(path), "{}\n")
    assert bool(agent.done().objection) == is_work


def test_a_switch_of_branch_under_protect_is_told_and_not_put_back(vac, git):
    contract(protect=["tests/**"])
    put(Path("tests/a.txt"), "A test.\n")
    git("add -A", "commit -m Tests", "checkout -b topic")
    put(Path("tests/a.txt"), "A better test.\n")
    put(Path("tests/b.txt"), "Another.\n")
    git("add -A", "commit -m More")
    agent = prompted(vac)
    git("checkout main")
    notice = told(agent.done())
    assert "tests/a.txt, tests/b.txt" in notice and " undo " not in notice
    assert vac("undo --lost --task 1")[0] == 0 and not Path("tests/b.txt").exists()


def test_what_the_person_deletes_between_the_prompts_of_a_sealed_task_is_not_the_agents(vac):
    put(Path("mine.txt"), OLD.upper())
    vac("seal --require report.md --allow **")
    agent = prompted(vac)
    agent.writes("report.md", NEW)
    assert agent.done() == SILENT
    Path("mine.txt").unlink()
    assert agent.prompt() == agent.done() == SILENT
