"""What a command leaves running under `vac run`, and `--timeout`."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from kit import python, rows

from vac.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")

KEEPS_IT_OPEN = "{ for n in $(seq 1000); do echo line $n; sleep %s; done; } > r.md"
OPENS_IT_FOR_EACH_LINE = "for n in $(seq 1000); do echo line $n >> r.md; sleep %s; done"
UNTIL_BEGUN = "until [ -s r.md ]; do sleep 0.01; done"
ESCAPES = "(env -i setsid sh -c 'echo $$ >> ../pids; exec sleep 60' &)"


def is_running(pid):
    with suppress(FileNotFoundError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    return False


@pytest.fixture(autouse=True)
def pids(root, monkeypatch):
    """Gives the ids that a script has noted in ../pids, and ends those processes after the test."""
    monkeypatch.chdir(root)
    (noted := root.parent / "pids").touch()

    def read():
        return [int(word) for word in noted.read_bytes().split()]

    yield read
    for pid in filter(is_running, read()):
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
def run(capfd):
    def call(script, *options, require="r.md"):
        code = main(["run", "--require", require, "--json", *options, "--", "sh", "-c", script])
        out, err = capfd.readouterr()
        return code, json.loads(out), err

    return call


def in_the_background(script):
    return f"({script}) & echo $! >> ../pids; {UNTIL_BEGUN}"


@pytest.mark.parametrize(
    "script",
    [KEEPS_IT_OPEN % 0.02, OPENS_IT_FOR_EACH_LINE % 0.02, "exec > r.md; echo begun; exec sleep 60"],
    ids=["open", "reopened", "stalled"],
)
@pytest.mark.parametrize("require", ["r.md", "*.md"])
def test_a_file_that_a_child_still_writes_is_not_delivered(run, pids, script, require):
    code, state, _ = run(in_the_background(script), require=require)
    assert code == 2 and not state["complete"] and not state["written"]
    assert "still being written" in state["problems"][require]
    assert all(map(is_running, pids()))


@pytest.mark.parametrize(
    "script", [KEEPS_IT_OPEN, OPENS_IT_FOR_EACH_LINE], ids=["open", "reopened"]
)
def test_a_child_that_soon_finishes_is_waited_for(run, script):
    code, state, _ = run(in_the_background(script.replace("1000", "20") % 0.01))
    assert code == 0 and state["files"]["r.md"]["bytes"] == Path("r.md").stat().st_size
    assert Path("r.md").read_bytes().endswith(b"line 20\n")


def test_a_server_neither_holds_vac_up_nor_is_killed(run, pids):
    logs = "(while :; do echo served; sleep 0.02; done > ../server.log) & echo $! >> ../pids"
    code, _, _ = run(f"{logs}; {ESCAPES}; echo done > r.md")
    assert code == 0 and [is_running(pid) for pid in pids()] == [True, True]


def test_a_reader_or_an_idle_database_holds_nothing_back(run):
    holds = """
import sqlite3, sys
open("r.md", "w").write("done")
db, reading = sqlite3.connect("app.db"), open("r.md")
db.executescript("create table t(n); insert into t values (1)")
print(flush=True), sys.stdin.readline()
"""
    assert main(["seal", "--require", "r.md,app.db"]) == 0
    with python(holds) as server:
        server.stdout.readline()
        assert main(["end", "--adopt"]) == 0


def test_no_command_adopts_a_file_that_another_program_is_writing(capfd):
    writes = f"f = open('r.md', 'w'); f.write({rows(9)!r}); f.flush(); print(flush=True); input()"
    assert main(["seal", "--require", "r.md"]) == 0
    with python(writes) as writer:
        writer.stdout.readline()
        assert main(["audit", "--adopt"]) == 2
        assert f"process {writer.pid}" in capfd.readouterr().out
        writer.communicate(b"\n")
    assert main(["end", "--adopt"]) == 0


def test_an_orphan_that_ends_does_not_linger_as_a_zombie(run):
    waits = "while kill -0 $(cat ../pids) 2>/dev/null; do sleep 0.01; done"
    code, _, _ = run(
        f"(sleep 0.05 & echo $! > ../pids); {waits}; echo done > r.md", "--timeout", "9"
    )
    assert code == 0


@pytest.mark.parametrize("trap", ["", "trap '' TERM;", "trap 'exit 0' TERM;"])
def test_a_timeout_stops_them_all_and_still_judges_the_files(run, pids, capfd, trap):
    script = f"{trap} echo done > r.md; {ESCAPES}; sleep 60 & echo $! $$ >> ../pids; wait"
    with subprocess.Popen(["sleep", "60"]) as stranger:
        code, state, told = run(script, "--timeout", "0.5")
        assert stranger.poll() is None
        stranger.kill()
    assert code == 2 and not state["complete"] and state["written"] == ["r.md"]
    assert "timed out after 0.5 s" in told
    assert [is_running(pid) for pid in pids()] == [False] * 3
    main(["log", "--all"])
    assert "timed out" in capfd.readouterr().out


def test_a_command_may_clean_up_when_its_time_is_over(run):
    run("trap 'sleep 0.1 && echo saved > r.md; exit' TERM; sleep 60 & wait", "--timeout", "0.3")
    assert Path("r.md").read_bytes() == b"saved\n"


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "soon", ""])
def test_a_timeout_must_be_a_positive_number(capfd, seconds):
    assert main(["run", "--require", "r.md", f"--timeout={seconds}", "--", "true"]) == 1
    assert "seconds" in capfd.readouterr().err


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_on_macos_an_orphan_is_found_by_its_environment(run, pids, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)  # Linux answers with EINVAL.
    code, _, _ = run("(setsid sleep 60 & echo $! >> ../pids); exec sleep 60", "--timeout", "0.5")
    assert code == 2 and [is_running(pid) for pid in pids()] == [False]
