"""`vac run` and `vac hook` as whole processes: terminals, signals, kills, locales and races."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from vac import sandbox

pty = pytest.importorskip("pty")

VAC = [sys.executable, "-m", "vac"]
PROJECT = Path(__file__).parents[2]
OLD = "a line\n" * 20
RUINS_AND_WAITS = "open('r.md', 'w').close(); print('ready', flush=True); time.sleep(60)"
# SIGUSR1 reaches it only after vac has dealt with the signals before.
COUNTS_SIGNALS = """
got = []
signal.signal(signal.SIGINT, lambda *_: (got.append(1), os.write(1, b'caught\\n')))
signal.signal(signal.SIGUSR1, lambda *_: (os.write(1, b'total %d\\n' % len(got)), os._exit(0)))
os.write(1, b'ready\\n')
while True:
    time.sleep(0.01)
"""


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    (tmp_path / "root").mkdir()
    monkeypatch.chdir(tmp_path / "root")
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    Path("r.md").write_text(OLD, encoding="utf-8")
    # A test run in the background would hand down an ignored Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def run(code, *options):
    agent = [sys.executable, "-c", f"import os, signal, subprocess, sys, time\n{code}"]
    return [*VAC, "run", "--require", "r.md", *options, "--", *agent]


def call(argv, **options):
    return subprocess.run(argv, capture_output=True, encoding="utf-8", timeout=60, **options)


def started(argv):
    process = subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    )
    assert process.stdout.readline() == b"ready\n"
    return process


def on_a_terminal(argv, typed=b""):
    """The exit code, and all that was shown. `typed` is sent once "ready" appears."""
    pid, terminal = pty.fork()
    if not pid:
        os.execv(argv[0], argv)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(terminal, 4096):
            shown += chunk
            if typed and b"ready" in shown:
                typed = typed[os.write(terminal, typed) :]
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), shown.decode()


def test_ctrl_c_on_a_terminal():
    code, shown = on_a_terminal(run(RUINS_AND_WAITS), b"\x03")
    assert code == 2 and "interrupted" in shown and "vac undo --lost" in shown
    assert "vac/cli" not in shown, "no traceback of vac's own"


def test_the_agent_has_the_terminal_and_the_audit_has_colour(monkeypatch):
    code = "assert os.isatty(0) and os.isatty(1); open('r.md', 'a').write(input('ready'))"
    status, shown = on_a_terminal(run(code), b"typed\n")
    assert status == 0 and "\x1b[32mdelivered" in shown
    assert Path("r.md").read_text(encoding="utf-8").endswith("typed")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[3" not in on_a_terminal(run("pass"))[1]


def test_long_work_shows_progress_on_a_terminal_only():
    argv, seconds = run("pass", "--must-pass", "sleep 1.5"), re.compile(r"\.\.\. \d+ s")
    assert seconds.search(on_a_terminal(argv)[1])
    assert not seconds.search(call(argv).stderr)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_agent_exactly_once(send):
    with started(run(COUNTS_SIGNALS)) as process:
        send(process.pid, signal.SIGINT)
        assert process.stdout.readline() == b"caught\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGUSR1)
        assert process.communicate(timeout=60)[0].startswith(b"total 1\n")


def test_ctrl_c_reaches_an_agent_in_a_process_group_of_its_own():
    code, shown = on_a_terminal(run(f"os.setpgid(0, 0); {RUINS_AND_WAITS}"), b"\x03")
    assert code == 2 and "interrupted" in shown


def test_closed_output_does_not_keep_a_run_from_its_verdict():
    argv = ["sh", "-c", '"$@" >&- 2>&-', "sh", *run("open('r.md', 'a').write('more')")]
    assert call(argv).returncode == 0


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_stopped_run_still_audits_and_ends_its_task(name):
    with started(run(RUINS_AND_WAITS)) as process:
        process.send_signal(getattr(signal, name))
        shown = process.communicate(timeout=60)[0].decode()
    assert process.returncode == 2 and f"killed by {name}" in shown and "empty" in shown
    assert call([*VAC, "audit"]).returncode == 3


def test_the_run_after_one_that_was_killed():
    with started(run(RUINS_AND_WAITS)) as process:
        rival = call(run("pass"))
        os.killpg(process.pid, signal.SIGKILL)
    assert rival.returncode == 1 and "another process" in rival.stderr
    after = call(run("pass"))
    assert after.returncode == 2 and "cut short" in after.stderr
    assert call([*VAC, "restore", "r.md"]).returncode == 0
    assert Path("r.md").read_text(encoding="utf-8") == OLD
    assert call(run("open('r.md', 'a').write(sys.stdin.read())"), input="piped\n").returncode == 0


def test_an_agent_that_ends_the_task_itself_fails():
    code = f"open('r.md', 'a').write('more'); subprocess.run({[*VAC, 'end', '--adopt']})"
    done = call(run(code, "--json"))
    assert done.returncode == 2 and json.loads(done.stdout)["unverified"] == ["r.md"]


def test_an_agent_that_removes_the_root(tmp_path):
    root = os.getcwd()
    done = call(run(f"import shutil; shutil.rmtree({root!r})", "-C", root), cwd=tmp_path)
    assert done.returncode == 2 and "missing" in done.stdout
    assert call([*VAC, "restore", "r.md", "-C", root], cwd=tmp_path).returncode == 0
    assert Path(root, "r.md").read_text(encoding="utf-8") == OLD


@pytest.mark.parametrize("more", [{}, {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}])
def test_names_in_the_c_locale(more):
    env = {**os.environ, "LANG": "C", "LC_ALL": "C", **more}
    script = "echo x > 'é 周报.md'; echo x > 杂.md; echo x > \"$(printf 'bad\\377\\033')\""
    done = call([*VAC, "run", "--require", "é 周报.md", "--", "sh", "-c", script], env=env)
    assert done.returncode == 0 and "é 周报.md" in done.stdout and "杂.md" in done.stdout
    assert "\x1b" not in done.stdout


def printed_hook():
    settings = call([*VAC, "hook", "--print", "claude", "--require", "r.md"]).stdout
    return json.loads(settings)["hooks"]["Stop"][0]["hooks"][0]["command"]


def event(name, **fields):
    return json.dumps({"hook_event_name": name, "session_id": "s", "cwd": os.getcwd(), **fields})


def test_parallel_hooks_share_one_task(tmp_path):
    command = printed_hook()
    prompt = event("UserPromptSubmit", prompt="Go on.")
    assert call(command, shell=True, input=prompt, cwd=tmp_path).returncode == 0
    write = event("PreToolUse", tool_name="Write", tool_input={"file_path": "r.md", "content": "x"})
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: call(command, shell=True, input=write, cwd=tmp_path), range(6))
        assert {(a.returncode, "[overwrite]" in a.stdout) for a in answers} == {(0, True)}
    records = json.loads(call([*VAC, "log", "--all", "--json"]).stdout)
    assert [record["event"] for record in records].count("seal") == 1


def test_a_hook_inside_vac_run_shares_its_task():
    command = printed_hook()
    code = f"""
def blocks(event):
    return b'"block"' in subprocess.check_output({command!r}, shell=True, input=event.encode())
assert not blocks({event("UserPromptSubmit", prompt="Go on.")!r})
assert blocks({event("Stop")!r})
open('r.md', 'a').write('more')
assert not blocks({event("Stop")!r})
"""
    done = call(run(code))
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not sandbox.available(), reason="no Landlock")
def test_the_sandbox_example():
    done = call([sys.executable, str(PROJECT / "examples" / "sandbox_chart.py")])
    assert done.returncode == 0
    assert "Permission denied" in done.stdout and "delivered chart.svg" in done.stdout
