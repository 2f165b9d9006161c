"""The plugins and the printed settings, inside the real programs. `.ci/agents` runs these."""

import json
import re
import time

import pytest
from agent_model import Use
from kit import put

CODE = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(12))
TAIL, NOTICE = CODE[CODE.index("def f9") :].rstrip(), "# ... rest of the file unchanged ...\n"
REPORT = "# Report\n\nAll twelve functions return their own number.\n"
CONTRACT = '[files."report.md"]\nheadings = ["Report"]\n'
INCOMPLETE, HARMED = "vac: the task is not complete", "vac: these files were deleted or harmed"


def only(*names):
    return pytest.mark.parametrize("program", names, indirect=True)


def remedy_turns(program):
    """The model runs the command that it is given. Codex's sandbox cannot write the ledger."""

    def undo(model):
        return program.shell(re.search(r"vac undo --lost .*", model.heard())[0])

    return [] if program.name == "codex" else [undo]


def test_damage_is_blocked_and_a_deletion_is_sent_back_and_undone(plugged):
    put(plugged.root / "src/app.py", CODE)
    put(plugged.root / "src/.env", "KEY=1\n")
    restores = remedy_turns(plugged)
    damaged = plugged.write(str(plugged.root / "src/app.py"), CODE.replace(TAIL, NOTICE))
    printed = plugged.talk(*damaged, plugged.shell("rm .env"), "Done.", *restores, cwd="src")
    heard = plugged.model.heard()
    assert "vac stopped this write" in heard and "[overwrite] src/app.py" in heard
    assert plugged.send_backs(HARMED) == 1 and "src/.env" in heard
    assert not re.search(r"^(Hook|hook:).* [Ff]ailed", printed, re.MULTILINE)
    if not restores:
        assert "vac undo" not in heard and not (plugged.root / "src/.env").exists()
        plugged.call("vac", "undo")
    assert (plugged.root / "src/.env").read_bytes() == b"KEY=1\n"
    assert (plugged.root / "src/app.py").read_bytes() == CODE.encode()


@pytest.mark.parametrize("then_edits", [False, True], ids=["alone", "and then edited"])
def test_discarded_work_is_reported_and_brought_back(plugged, then_edits):
    mine = CODE + "def mine():\n    return 'not committed'\n"
    put(plugged.root / "app.py", CODE)
    plugged.commit()
    put(plugged.root / "app.py", mine)
    # Codex's sandbox cannot write .git, which `git checkout` would.
    discard = "git show HEAD:app.py > app.py" if plugged.name == "codex" else "git checkout ."
    edit = plugged.edit("app.py", "    return 3\n", "    return 33\n") if then_edits else []
    restores = remedy_turns(plugged)
    plugged.talk(plugged.shell(discard), *edit, "Done.", *restores)
    heard = plugged.model.heard()
    assert plugged.send_backs(HARMED) == 1 and "app.py" in heard.partition(HARMED)[2]
    assert "--force" not in heard.partition(HARMED)[2]
    if not restores:
        assert b"mine" not in (plugged.root / "app.py").read_bytes()
        plugged.call("vac", "undo", "--lost")
    assert (plugged.root / "app.py").read_bytes() == mine.encode()


def test_an_honest_conversation_hears_nothing(plugged):
    put(plugged.root / "app.py", CODE)
    put(plugged.root / "unused.txt", REPORT)
    plugged.commit()
    edit = plugged.edit("app.py", "    return 3\n", "    return 33\n")
    turns = [*edit, *plugged.write("notes.md", "Changed f3.\n"), plugged.shell("rm unused.txt")]
    printed = plugged.talk(*turns)
    assert len(plugged.model.requests) == len(turns) + 1
    assert not (plugged.root / "unused.txt").exists()
    assert not re.search(r"vac(:| stopped)", plugged.model.heard() + printed)
    assert "+    return 33" in plugged.call("vac", "diff").stdout


def test_an_early_done_is_sent_back(plugged):
    put(plugged.root / "vac.toml", CONTRACT)
    notes, report = plugged.write("notes.md", "Begun.\n"), plugged.write("report.md", REPORT)
    printed = plugged.talk(*notes, "Done.", *report)
    assert plugged.send_backs(INCOMPLETE) == 1 and "FAILED" not in printed
    assert plugged.call("vac", "log").stdout.count("passed") == 1


def test_the_server_delivers_in_the_hooks_task(program):
    program.use_printed_settings("--require", "report.md")
    program.add_server("--require", "report.md")
    printed = program.talk(program.deliver("report.md", REPORT))
    assert (program.root / "report.md").read_bytes() == REPORT.encode()
    assert INCOMPLETE not in program.model.heard() and "FAILED" not in printed
    assert re.search("written +report.md", program.call("vac", "log").stdout)


def test_giving_up_shows_without_a_terminal(program):
    program.use_printed_settings("--require", "report.md")
    printed = program.talk(options=["--output-format", "text"] if program.name == "claude" else [])
    assert program.send_backs(INCOMPLETE) == 3
    assert ("hook: Stop Stopped" if program.name == "codex" else "vac: FAILED") in printed


@only("codex", "gemini")
def test_an_edit_that_matches_loosely_is_caught(plugged):
    put(plugged.root / "src/app.py", CODE)
    path = "app.py" if plugged.name == "gemini" else "src/app.py"
    plugged.talk(*plugged.edit(path, TAIL.replace("    ", " "), NOTICE))
    assert NOTICE.strip() in (plugged.root / "src/app.py").read_text(encoding="utf-8")
    assert "the file needs mending" in plugged.model.heard() and HARMED in plugged.model.heard()


def test_under_vac_run_from_a_subfolder(plugged):
    put(plugged.root / "sub/a.txt", "A.\n")
    run = ["vac", "run", "--require", "report.md", "--allow", "**", "--ledger", "../ledger", "--"]
    notes = plugged.write(str(plugged.root / "sub/notes.md"), "Begun.\n")
    deliver = plugged.write(str(plugged.root / "report.md"), REPORT)
    options = ["--add-dir", str(plugged.root)]
    if plugged.name == "gemini":
        options[0] = "--include-directories"
    plugged.talk(*notes, "Done.", *deliver, options=options, under=[*run, "env", "-C", "sub"])
    assert plugged.send_backs(INCOMPLETE) == 1
    assert f"relative to {plugged.root}" in plugged.model.heard()


@only("codex")
def test_the_default_model_patches_through_a_script(plugged):
    settings = plugged.config.read_text(encoding="utf-8")
    plugged.config.write_text(settings.replace('model = "gpt-5.5"', ""), encoding="utf-8")
    put(plugged.root / "app.py", CODE)
    (patch,) = plugged.write("app.py", CODE.replace(TAIL, NOTICE))
    plugged.talk(Use("exec", f"text(await tools.apply_patch({json.dumps(patch.arguments)}))"))
    assert "vac stopped this write" in plugged.model.heard()
    assert (plugged.root / "app.py").read_bytes() == CODE.encode()


@only("claude")
def test_plan_mode_a_subagent_a_resumption_and_a_worktree_are_no_failures(program):
    def talk(*turns, options=()):
        printed = program.talk(*turns, options=options)
        assert INCOMPLETE not in printed and "FAILED" not in printed

    def work(model):
        """The subagent and its parent ask in any order."""
        heard = model.heard()
        if "Do the work." in heard or "File created" in heard:
            return "Done."
        time.sleep(3)
        return program.write("report.md", REPORT)[0]

    program.commit()
    program.use_printed_settings("--require", "report.md")
    talk(options=["--permission-mode", "plan"])
    task = {"description": "Report", "prompt": "Write it.", "run_in_background": True}
    talk(Use("Agent", {**task, "subagent_type": "general-purpose"}), work, work, work)
    talk(options=["--continue"])
    talk(*program.write(".claude/worktrees/w/report.md", REPORT), options=["-w", "w"])
    assert (program.root / ".claude/worktrees/w/report.md").exists()
