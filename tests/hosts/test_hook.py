"""The hook with a contract in its options, and what it makes of each tool's call."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from hook_events import AGENTS, NEW, OLD, OWN, SILENT, Agent, patch, told, undo_in

from vac import Workspace
from vac.cli.hook_settings import settings
from vac.edits.patch import outcome
from vac.hosts.mcp import Follower
from vac.hosts.orders import Orders


@pytest.mark.parametrize("kind", AGENTS)
def test_a_conversation(vac, kind):
    agent = Agent(vac, kind)
    code, out, _ = agent.start()
    (handed,) = json.loads(out).values()
    assert (code, handed["hookEventName"]) == (0, "SessionStart")
    assert "report.md" in handed["additionalContext"]

    elided = OLD[: OLD.index("Line 14")] + "<!-- rest of the file unchanged -->\n"
    for code, out, err in (
        agent.write("report.md", "Line 0 of the report.\n"),
        agent.write("report.md", elided),
        agent.edit("report.md", OLD[OLD.index("Line 2") :], "Short.\n"),
    ):
        assert (code, out) == (2, "") and "[overwrite] report.md" in err
    assert agent.edit("report.md", "Line 3 of the report.\n", "第三行\n") == SILENT
    assert agent.write("report.md", NEW) == SILENT
    assert agent.write("pkg/__init__.py", "") == SILENT
    assert agent.write("../outside.md", "") == SILENT
    assert sorted(path.name for path in Path().iterdir()) == ["report.md"]

    code, out, err = agent.done()
    assert (code, out) == (2, "") and "report.md: [stale]" in err
    Path("report.md").write_bytes(NEW.encode())
    assert agent.done() == agent.done() == SILENT


def test_three_blocks_then_the_person_is_told(vac):
    agent = Agent(vac)
    agent.start()
    answers = [agent.done() for _ in range(5)]
    assert [code for code, _, _ in answers] == [2, 2, 2, 0, 0]
    for _, out, _ in answers[3:]:
        assert list(json.loads(out)) == ["systemMessage"], "Codex rejects any key it does not know"
        assert "FAILED" in out and "report.md" in out
    assert "gave up" in vac("log")[1]
    assert Agent(vac, session="two").done()[0] == 2


@pytest.mark.parametrize("trade", ["", "seal --require easy.md", "forged start"])
def test_the_shell_cannot_trade_the_contract(vac, trade):
    agent = Agent(vac)
    agent.start()
    assert vac("seal --require easy.md")[0] == 1
    assert agent.done()[0] == 2
    vac("end")
    if trade == "forged start":
        assert Agent(vac, options="--require easy.md").start()[0] == 0
    elif trade:
        assert vac(trade)[0] == 0
    Path("easy.md").write_bytes(b"done\n")
    Path("report.md").write_bytes(NEW.encode())
    assert agent.start("compact")[0] == 1
    assert agent.write("easy.md", "done\n")[0] == 2
    assert agent.write("../outside.md", "text\n") == SILENT
    answers = [agent.done() for _ in range(4)]
    assert answers[0][0] == 2 and "FAILED" in answers[3][1]


def test_a_crashed_conversation_neither_blocks_nor_vouches_for_the_next(vac):
    first, second = Agent(vac), Agent(vac, session="two")
    first.start()
    Path("report.md").write_bytes(NEW.encode())
    assert first.done() == SILENT
    assert second.start()[0] == 0
    assert "[stale]" in second.done()[2]
    # Should the first be alive after all, it may still write, but cannot pass on the other's task.
    assert first.write("notes.md", "text\n") == SILENT
    Path("report.md").write_bytes(NEW.encode() + b"More.\n")
    assert second.done() == SILENT and first.done()[0] == 2


def test_a_crashed_conversation_does_not_block_the_next_run(vac):
    agent = Agent(vac)
    agent.start()
    command = shlex.join([sys.executable, "-S", "-c", "open('a.md', 'w').write('text')"])
    code, _, err = vac(f"run --require a.md -- {command}")
    assert code == 0 and "conversation" in err
    assert agent.done()[0] == 2


def test_a_resumed_conversation_keeps_its_task_and_a_closed_one_gives_way(vac):
    agent = Agent(vac)
    agent.start()
    Path("report.md").write_bytes(NEW.encode())
    agent.send("SessionEnd", reason="other")
    agent.start("resume")
    agent.start("compact")
    assert agent.done() == SILENT
    assert vac("seal --require a.md")[0] == 1
    agent.send("SessionEnd", reason="other")
    assert vac("seal --require a.md")[0] == 0


@pytest.mark.parametrize(
    "first",
    [
        {"hook_event_name": "UserPromptSubmit"},
        {"tool_name": "Bash", "tool_input": {"command": "make report"}},
        {"tool_name": "Write", "tool_input": {"file_path": "../notes.md", "content": "x"}},
        {"tool_name": "Write", "tool_input": {"file_path": "report.md", "content": NEW}},
    ],
    ids=["prompt", "shell", "outside", "write"],
)
def test_any_first_event_seals_even_without_a_session_id(vac, first):
    stop = {"hook_event_name": "Stop", "stop_hook_active": False}
    assert vac(f"hook {OWN}", {"hook_event_name": "PreToolUse", **first}) == SILENT
    Path("report.md").write_bytes(NEW.encode())
    assert vac(f"hook {OWN}", stop) == SILENT
    assert vac(f"hook {OWN}", {"hook_event_name": "SessionStart"})[0] == 0
    assert "[stale]" in vac(f"hook {OWN}", stop)[2], "the last conversation's file"


@pytest.mark.parametrize(
    ("names", "expected"), [("./report.md", 0), ("report.md,b.md", 2), ("b.md", 2)]
)
def test_the_task_of_a_run_is_shared_however_its_contract_was_spelt(
    vac, monkeypatch, names, expected
):
    monkeypatch.setenv("VAC_DELIVERY", names)
    monkeypatch.setenv("VAC_MIN_LINES", "1")
    monkeypatch.setenv("VAC_TASK", json.loads(vac("seal --json")[1])["task"])
    assert Agent(vac, options=f"{OWN} --min-lines 1").write("report.md", NEW)[0] == expected


def test_without_require_it_joins_the_open_task(vac):
    agent = Agent(vac, options="")
    assert agent.start() == agent.write("any.md", "") == SILENT
    assert agent.done() == SILENT
    vac("seal --require report.md")
    assert "[delivery] report_final.md" in agent.write("report_final.md", NEW)[2]
    assert agent.tool("NotebookEdit", notebook_path="a.ipynb", new_source="x")[0] == 2
    assert agent.tool("Bash", command="ls") == agent.send("Notification") == SILENT
    assert [agent.done()[0] for _ in range(4)] == [2, 2, 2, 0]


def test_a_task_from_vac_seal_is_never_taken_over(vac):
    vac("seal --require report.md")
    task = Workspace.resume(".").task_id
    code, _, err = Agent(vac).start()
    assert code == 1 and "vac end" in err
    assert Agent(vac).done()[0] == 2 and Workspace.resume(".").task_id == task


def test_claims_are_checked_at_done(vac):
    claim = {"kind": "text_present", "path": "report.md", "value": "A new finding."}
    Path("claims.json").write_text(json.dumps(claim), encoding="utf-8")
    agent = Agent(vac, options=f"{OWN} --claims claims.json")
    agent.start()
    Path("claims.json").write_text(json.dumps({**claim, "value": "else"}), encoding="utf-8")
    Path("report.md").write_bytes(OLD.encode() + b"Something else.\n")
    assert "REFUTED" in agent.done()[2]
    agent.prompt()
    Path("report.md").write_bytes(OLD.encode() + b"Something else again.\n")
    assert "REFUTED" in agent.done()[2], "the next prompt has the same claims"
    Path("report.md").write_bytes(NEW.encode())
    assert agent.done() == SILENT


def test_it_follows_the_agent_into_a_subfolder(vac, monkeypatch):
    agent = Agent(vac, "codex")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.cwd))
    agent.start()
    agent.cwd /= "sub"
    agent.cwd.mkdir()
    monkeypatch.chdir(agent.cwd)
    assert agent.write("report.md", "Short.\n") == SILENT
    assert agent.write("../report.md", "Short.\n")[0] == 2


def test_edits_are_replayed_only_where_the_result_is_certain(vac):
    agent, most = Agent(vac), OLD[OLD.index("Line 2") :]
    edit = {"file_path": "report.md", "old_string": " of the report.", "new_string": ""}
    assert agent.tool("Edit", **edit) == SILENT, "ambiguous, so the tool itself will refuse"
    assert agent.tool("Edit", **edit, replace_all=True)[0] == 2
    assert agent.tool("replace", **edit, allow_multiple=True)[0] == 2
    steps = [{"old_string": most, "new_string": "X"}, {"old_string": "X", "new_string": most}]
    assert agent.tool("MultiEdit", file_path="report.md", edits=steps) == SILENT
    assert agent.tool("MultiEdit", file_path="report.md", edits=steps[:1])[0] == 2
    Path("report.md").write_bytes(OLD.replace("\n", "\r\n").encode())
    assert agent.edit("report.md", most, "")[0] == 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*** Add File: n\n+x\n+\n*** Delete File: f\n", {"n": "x\n\n", "f": None}),
        ("*** Delete File: f\n*** Add File: f\n+x\n", {"f": "x\n"}),
        ("*** Update File: f\n a\n-b\n+B\n", {"f": "a\nB\nc\na\nb\n"}),
        ("*** Update File: f\n@@ c\n-b\n+B\n", {"f": "a\nb\nc\na\nB\n"}),
        ("*** Update File: f\n@@\n-b\n*** End of File\n", {"f": "a\nb\nc\na\n"}),
        ("*** Update File: f\n@@\n-a\n+1\n\n@@\n-a  \n+2\n", {"f": "1\nb\nc\n2\nb\n"}),
        ("*** Update File: f\n@@\n+z\n", {"f": "a\nb\nc\na\nb\nz\n"}),
        ("*** Update File: f\n*** Move to: g\n@@\n-c\n", {"f": None, "g": "a\nb\na\nb\n"}),
        ("*** Update File: f\n@@\n-absent\n", {"f": None}),
    ],
)
def test_what_a_patch_leaves(body, expected):
    assert dict(outcome(patch(body), lambda path: "a\nb\nc\na\nb\n")) == expected


@pytest.mark.parametrize(
    "event",
    [
        b"",
        b"\xff{",
        b"[" * 100_000,
        [],
        {"session_id": "s"},
        {"hook_event_name": "PreToolUse", "session_id": "s"},
        {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Write"},
        {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Edit", "tool_input": {}},
    ],
    ids=range(8),
)
def test_an_event_that_makes_no_sense_is_a_visible_fault(vac, event):
    code, out, err = vac(f"hook {OWN}", event)
    assert (code, out) == (1, "") and "checked nothing" in err and err.count("\n") == 1


def test_a_fault_of_its_own_is_neither_a_pass_nor_an_endless_block(vac, tmp_path, monkeypatch):
    agent = Agent(vac, options=f"{OWN} --ledger ../ledger")
    agent.start()
    monkeypatch.setattr(Workspace, "audit", None)
    assert agent.done()[0] == 1
    next(tmp_path.glob("ledger/*/current.jsonl")).write_bytes(b"rubbish\n")
    assert agent.done()[0] == agent.write("report.md", NEW)[0] == agent.start()[0] == 1


@pytest.mark.parametrize("kind", AGENTS)
def test_the_printed_settings(vac, kind):
    before_write, done, _ = AGENTS[kind]
    events = json.loads(vac(f"hook --print {kind} --require 'my report.md'")[1])["hooks"]
    assert {"SessionStart", before_write, done, "SessionEnd"} < events.keys()
    tool = {"claude": "Write", "codex": "apply_patch", "gemini": "write_file"}[kind]
    assert re.search(events[before_write][0]["matcher"], tool)
    words = shlex.split(events[done][0]["hooks"][0]["command"])
    assert words[-6:] == ["-C", Path.cwd().as_posix(), "--require", "my report.md", "--allow", "**"]
    assert "**" not in vac(f"hook --print {kind} --require a.md --allow *.log")[1]
    assert vac("audit")[0] == 3, "printing seals nothing"
    _, bare, steps = vac(f"hook --print {kind}")
    assert " -C " not in bare and (kind == "claude" or "trust" in steps)


@pytest.mark.parametrize("kind", AGENTS)
def test_each_plugin_has_the_printed_settings(kind):
    (folder,) = (Path(__file__).parents[2] / "contrib").glob(f"{kind}-*")
    assert json.loads((folder / "hooks/hooks.json").read_bytes()) == settings(kind, "vac hook")


def test_a_deleting_edit_takes_the_line_end_with_it(vac):
    Path("report.md").write_bytes(
        b"Kept, and longer than all of the others together.\n" + b"x\n" * 4
    )
    edit = {"file_path": "report.md", "old_string": "x", "new_string": "", "replace_all": True}
    assert "has 1 line " in Agent(vac).tool("Edit", **edit)[2]


@pytest.mark.parametrize("kind", AGENTS)
def test_each_prompt_has_its_own_send_backs(vac, kind):
    agent = Agent(vac, kind)
    for _ in range(2):
        agent.prompt()
        for _ in range(3):
            code, _, objection = agent.done()
            assert code == 2
            if kind == "gemini":
                assert agent.prompt(objection) == SILENT
        assert "FAILED" in told(agent.done())


@pytest.mark.parametrize("name", ["report.md", "*.md"])
def test_a_delivery_lasts_the_conversation_and_passes_to_a_fork(vac, name):
    options = f"--require {name} --allow ** --min-lines 5"
    agent = Agent(vac, options=options)
    agent.start(), agent.prompt()
    agent.writes("report.md", NEW.upper())
    brief = json.loads(agent.start("compact")[1])["hookSpecificOutput"]["additionalContext"]
    assert "Still owed" not in brief and "Delivered" in brief and str(Path.cwd()) in brief
    Path("backup.txt").write_bytes(Path("report.md").read_bytes())
    assert agent.done() == agent.prompt() == agent.done() == agent.prompt() == SILENT
    agent.writes("report.md", NEW.upper() + "One more line.\n")
    assert agent.done() == SILENT

    fork = Agent(vac, options=options, session="fork")
    fork.start("fork")
    assert fork.prompt() == fork.done() == fork.prompt() == SILENT
    Path("report.md").write_bytes(OLD.encode())
    assert fork.done()[0] == 2, "that is the file from before the conversation"


def test_planning_and_waiting_for_a_subagent_are_no_failures(vac):
    agent = Agent(vac)
    agent.prompt()
    assert agent.done(permission_mode="plan") == agent.prompt() == SILENT
    task = {"id": "a", "type": "subagent", "status": "running"}
    assert agent.done(background_tasks=[task]) == SILENT
    agent.writes("report.md", NEW)
    assert agent.prompt("<task-notification>\n") == agent.done() == SILENT
    Path("report.md").unlink()
    assert agent.done(background_tasks=[{**task, "type": "shell"}])[0] == 2


def test_a_bare_hook_leaves_the_work_to_one_with_a_contract(vac):
    plugin, printed = Agent(vac, options=""), Agent(vac)
    plugin.start(), printed.start(), plugin.prompt(), printed.prompt()
    Path("report.md").unlink()
    assert plugin.done() == SILENT and printed.done()[0] == 2


def test_under_a_run_the_hook_keeps_its_own_allow(vac, monkeypatch):
    sealed = vac("seal --json --require report.md --protect kept.md")[1]
    monkeypatch.setenv("VAC_TASK", json.loads(sealed)["task"])
    assert Agent(vac).write("notes.md", "Text.\n") == SILENT
    assert "protected" in Agent(vac).write("kept.md", "Text.\n")[2]


def test_a_server_that_started_first_shares_its_task_with_one_conversation(vac):
    server = Follower(Orders(require=["report.md"]))
    first, second = Agent(vac), Agent(vac, session="two")
    first.start(), first.prompt()
    server.workspace().write_and_verify("report.md", NEW)
    assert first.done() == SILENT and vac("log --all")[1].count("sealed") == 1
    second.start()
    assert "[stale]" in second.done()[2]


def test_a_run_says_when_the_hook_never_fired(vac):
    command = shlex.join([sys.executable, "-S", "-c", "pass"])
    assert "never fired" not in vac(f"run -- {command}")[2]
    Path(".codex").mkdir()
    Path(".codex/hooks.json").write_text(vac("hook --print codex")[1], encoding="utf-8")
    assert "never fired" in vac(f"run -- {command}")[2]


@pytest.mark.parametrize("is_earlier", [True, False], ids=["an earlier prompt", "its shell"])
def test_a_delivery_survives_an_addition_by_another_conversation(vac, is_earlier):
    first, second = Agent(vac), Agent(vac, session="two")
    first.prompt(), second.prompt()
    first.runs(lambda: Path("report.md").write_bytes(NEW.encode()))
    if is_earlier:
        assert first.done() == first.prompt() == SILENT
    second.writes("report.md", NEW + "And another.\n")
    assert second.done() == first.done() == SILENT


def test_send_backs_are_renewed_with_settings_that_lack_the_prompts_event(vac):
    agent = Agent(vac)
    for goes_on in (
        agent.start,
        lambda: agent.write("a.md", "Text.\n"),
        lambda: agent.start("resume"),
    ):
        goes_on()
        assert [agent.done()[0] for _ in range(4)] == [2, 2, 2, 0]


def test_a_run_that_lets_a_file_shrink_does_not_stand_for_a_hook_that_does_not(vac, monkeypatch):
    sealed = vac("seal --json --require report.md --allow-shrink report.md")[1]
    monkeypatch.setenv("VAC_TASK", json.loads(sealed)["task"])
    assert "different contracts" in Agent(vac).write("report.md", "Short.\n")[2]


@pytest.mark.parametrize("undoes", [True, False])
def test_a_spoilt_delivery_counts_again_once_the_person_has_undone_that(vac, undoes):
    Path("report.md").unlink()
    agent = Agent(vac)
    agent.prompt()
    agent.writes("report.md", NEW)
    assert agent.done() == agent.prompt() == SILENT
    Path("report.md").write_bytes(b"Nearly nothing.\n")
    *_, last = (agent.done() for _ in range(4))
    if undoes:
        vac(undo_in(told(last)))
    agent.prompt()
    assert agent.done()[0] == (0 if undoes else 2)
