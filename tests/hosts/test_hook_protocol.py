"""The hook's settings, its faults, and its command in each shell that the programs use."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hook_events import AGENTS, INCOMPLETE, NEW, OWN, SILENT, Agent, prompted, text_of
from kit import PROJECT, put

FILE_TOOLS = {
    "claude": {"Write", "Edit", "MultiEdit", "NotebookEdit"},
    "codex": {"apply_patch"},
    "gemini": {"write_file", "replace"},
}
OTHER_TOOLS = {"Bash", "PowerShell", "run_shell_command", "Read", "TodoWrite"}
OTHER_TOOLS |= {"mcp__vac__write_file", "mcp_vac_write_file"}
# How the programs start a hook: through PowerShell on Windows, and elsewhere through a POSIX shell.
SHELLS = {"pwsh": ["-NoProfile", "-NonInteractive", "-Command"], "sh": ["-c"]}


def printed(vac, kind, *options):
    code, out, _ = vac(["hook", "--print", kind, *options])
    assert code == 0
    return json.loads(out)["hooks"]


def command_in(settings):
    (command,) = {entry["hooks"][0]["command"] for (entry,) in settings.values()}
    return command


@pytest.fixture(params=SHELLS)
def through_a_shell(request):
    """Makes a stand-in for the fixture `vac`, which sends each event to a command in a shell."""
    shell = shutil.which(request.param)
    if not shell or (os.name == "nt" and request.param == "sh"):
        pytest.skip(f"needs {request.param}")

    def with_command(command):
        def call(_, event):
            done = subprocess.run(
                [shell, *SHELLS[request.param], command],
                input=json.dumps(event, ensure_ascii=False),
                env={**os.environ, "PYTHONPATH": str(PROJECT), "POWERSHELL_TELEMETRY_OPTOUT": "1"},
                capture_output=True,
                encoding="utf-8",
                timeout=120,
            )
            return done.returncode, done.stdout, done.stderr

        return call

    return with_command


@pytest.mark.parametrize("kind", AGENTS)
def test_the_hook_is_run_for_file_tools_and_for_no_others(vac, kind):
    settings, program = printed(vac, kind), AGENTS[kind]
    events = program.prompt, program.before, program.after, program.done
    assert settings.keys() == {"SessionStart", *events, "SessionEnd"}
    for event in program.before, program.after:
        (entry,) = settings[event]
        tools = FILE_TOOLS[kind] | OTHER_TOOLS
        assert {tool for tool in tools if re.search(entry["matcher"], tool)} == FILE_TOOLS[kind]


@pytest.mark.parametrize("kind", AGENTS)
def test_the_printed_command(vac, kind):
    command = command_in(printed(vac, kind, "--require", "my report.md"))
    options = ["-C", Path.cwd().as_posix(), "--require", "my report.md", "--allow", "**"]
    assert shlex.split(command)[-6:] == options
    assert command[0] not in "'\"", "PowerShell takes a quoted path for a string"
    assert "**" not in command_in(printed(vac, kind, "--require", "a.md", "--allow", "*.log"))
    assert vac("audit")[0] == 3, "printing opens no task"
    _, bare, steps = vac(f"hook --print {kind}")
    assert " -C " not in bare and (kind == "claude" or "trust" in steps)


@pytest.mark.parametrize("kind", AGENTS)
def test_each_plugin_has_the_printed_settings(vac, kind):
    settings = printed(vac, kind)
    for (entry,) in settings.values():
        entry["hooks"][0]["command"] = "vac hook"
    (folder,) = (PROJECT / "contrib").glob(f"{kind}-*")
    assert json.loads(text_of(folder / "hooks/hooks.json")) == {"hooks": settings}


@pytest.mark.parametrize("kind", AGENTS)
def test_a_shell_passes_a_block_on(vac, through_a_shell, kind):
    command = command_in(printed(vac, kind, "--require", "report.md"))
    put(Path("数据.json"), '{"a": [1, 2]}\n')
    agent = prompted(through_a_shell(command), kind)
    assert "[malformed] 数据.json" in agent.write("数据.json", '{"a": [1, 2\n').objection
    assert agent.done().objection.startswith(INCOMPLETE)


@pytest.mark.parametrize("name", ["two words", "it's", "$HOME", "a&b(c)", "@a#b", "报告"])
def test_a_shell_reads_the_printed_command_as_it_was_meant(vac, through_a_shell, name):
    Path(name).mkdir()
    options = "-C", name, "--require", f"{name}.md,b.md"
    agent = prompted(through_a_shell(command_in(printed(vac, "codex", *options))), "codex")
    put(Path(name, "b.md"), NEW)
    objection = agent.done().objection
    assert f"{name}.md" in objection and "- b.md" not in objection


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


def test_events_that_older_settings_send_are_passed_over(vac):
    agent = prompted(vac, options=OWN)
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    for event in "PreToolUse", "PostToolUse", "PostToolUseFailure", "Notification":
        assert agent.send(event, **call) == SILENT


def test_a_bug_is_neither_a_pass_nor_an_endless_block(vac, monkeypatch):
    def fail(*_):
        raise RuntimeError("a bug")

    agent = prompted(vac, options=OWN)
    with monkeypatch.context() as patched:
        patched.setattr(os, "scandir", fail)
        code, out, err = agent.output("Stop")
    assert (code, out) == (1, "") and "a bug" in err and err.count("\n") == 1


def test_a_damaged_ledger_is_a_visible_fault(vac):
    agent = prompted(vac, options=f"{OWN} --ledger ../ledger")
    for file in filter(Path.is_file, Path("../ledger").rglob("*")):
        file.write_bytes(b"rubbish\n" * 100)
    call = {"tool_name": "Write", "tool_input": {"file_path": "report.md", "content": NEW}}
    for event in "PreToolUse", "Stop", "UserPromptSubmit":
        code, out, err = agent.output(event, **call)
        assert (code, out) == (1, "") and "ledger" in err


def test_claude_without_a_terminal_shows_the_last_notice_as_it_ends(vac, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    agent = Agent(vac)
    agent.program = agent.program._replace(fields={**agent.program.fields, "prompt_id": "1"})
    agent.prompt(), agent.gives_up()
    code, _, err = agent.output("SessionEnd", reason="other")
    assert code == 1 and "vac: FAILED" in err
