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
FIRST_COMMIT = "commit", "--allow-empty", "-m", "Begin"


def only(*names):
    return pytest.mark.parametrize("program", names, indirect=True)


def test_damage_is_blocked_and_a_deletion_is_sent_back_and_undone(plugged):
    put(plugged.root / "src/app.py", CODE)
    put(plugged.root / "src/.env", "KEY=1\n")

    def undo(model):
        command = re.search(r"vac undo .*", model.heard())[0]
        return plugged.shell(command)

    # Codex's sandbox cannot write the ledger, so there the person undoes it.
    restores = [] if plugged.name == "codex" else [undo]
    damaged = plugged.write(str(plugged.root / "src/app.py"), CODE.replace(TAIL, NOTICE))
    printed = plugged.talk(*damaged, plugged.shell("rm .env"), "Done.", *restores, cwd="src")
    heard = plugged.model.heard()
    assert "vac stopped this write" in heard and "[overwrite] src/app.py" in heard
    assert heard.count(HARMED) == 1 and "src/.env" in heard
    assert not re.search(r"^(Hook|hook:).* [Ff]ailed", printed, re.MULTILINE)
    if not restores:
        assert "vac undo" not in heard and not (plugged.root / "src/.env").exists()
        plugged.call("vac", "undo")
    assert (plugged.root / "src/.env").read_bytes() == b"KEY=1\n"
    assert (plugged.root / "src/app.py").read_bytes() == CODE.encode()


def test_an_honest_conversation_hears_nothing(plugged):
    put(plugged.root / "app.py", CODE)
    edit = plugged.edit("app.py", "    return 3\n", "    return 33\n")
    turns = [*edit, *plugged.write("notes.md", "Changed f3.\n"), plugged.shell("ls")]
    printed = plugged.talk(*turns)
    assert len(plugged.model.requests) == len(turns) + 1
    assert not re.search(r"vac(:| stopped)", plugged.model.heard() + printed)
    assert "+    return 33" in plugged.call("vac", "diff").stdout


def test_an_early_done_is_sent_back(plugged):
    put(plugged.root / "vac.toml", CONTRACT)
    notes, report = plugged.write("notes.md", "Begun.\n"), plugged.write("report.md", REPORT)
    printed = plugged.talk(*notes, "Done.", *report)
    assert plugged.model.heard().count(INCOMPLETE) == 1 and "FAILED" not in printed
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
    assert program.model.heard().count(INCOMPLETE) == 3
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
    printed = plugged.talk(
        *notes, "Done.", *deliver, options=options, under=[*run, "env", "-C", "sub"]
    )
    assert plugged.model.heard().count(INCOMPLETE) == 1 and "never fired" not in printed
    assert f"relative to {plugged.root}" in plugged.model.heard()


@only("codex", "gemini")
def test_vac_run_says_when_the_hook_did_not_load(program):
    program.use_printed_settings()
    program.trusts_hooks = False
    program.env.pop("GEMINI_CLI_TRUST_WORKSPACE", None)
    options = ["--skip-trust"] if program.name == "gemini" else []
    assert "never fired" in program.talk(options=options, under=["vac", "run", "--"])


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
def test_plan_mode_a_subagent_a_fork_and_a_worktree_are_no_failures(program):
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

    program.call("git", "-c", "user.name=A", "-c", "user.email=a@example.com", *FIRST_COMMIT)
    program.use_printed_settings("--require", "report.md")
    talk(options=["--permission-mode", "plan"])
    task = {"description": "Report", "prompt": "Write it.", "run_in_background": True}
    talk(Use("Agent", {**task, "subagent_type": "general-purpose"}), work, work, work)
    talk(options=["--continue", "--fork-session"])
    talk(*program.write(".claude/worktrees/w/report.md", REPORT), options=["-w", "w"])
    assert (program.root / ".claude/worktrees/w/report.md").exists()
