"""The sandbox against the real kernel: what it stops, what it lets be, and what it leaves."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vac import sandbox

needs_landlock = pytest.mark.skipif(not sandbox.available(), reason="no Landlock")


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work" / "empty").mkdir(parents=True)
    (tmp_path / "work" / "report.md").write_bytes(b"kept\n")
    return tmp_path / "work"


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def shell(work, scratch):
    def run(script, timeout=20, **options):
        argv = ["sh", "-c", script]
        return sandbox.run(argv, writable=[scratch], timeout=timeout, cwd=work, **options)

    return run


def alive(pid_file):
    pids = pid_file.read_text(encoding="ascii").split()
    assert pids
    return [pid for pid in pids if Path("/proc", pid).exists()]


@needs_landlock
@pytest.mark.parametrize(
    "script",
    [
        "echo x > new.md",
        "echo x >> report.md",
        ": > report.md",
        f"'{sys.executable}' -S -c 'import os; os.truncate(\"report.md\", 0)'",
        "rm report.md",
        "mkdir folder",
        "rmdir empty",
        "mkfifo pipe",
        "mv report.md other.md",
        "mv report.md ../scratch/",
        "echo x > ../scratch/x && mv ../scratch/x report.md",
        "ln report.md hard.md",
        "ln -s report.md soft.md",
        "ln report.md ../scratch/hard && echo x > ../scratch/hard",
        "ln -s ../work/report.md ../scratch/soft && echo x > ../scratch/soft",
    ],
)
def test_the_workspace_cannot_be_changed(shell, work, script):
    assert shell(script).returncode != 0
    assert sorted(os.listdir(work)) == ["empty", "report.md"]
    assert (work / "report.md").read_bytes() == b"kept\n"


@needs_landlock
def test_honest_work_goes_through(shell, scratch):
    done = shell(
        "set -e; cd ../scratch; mkdir a b; cat ../work/report.md - > a/x; mv a/x b/x; rmdir a;"
        "echo quiet > /dev/null; echo $WORD; echo err > /dev/stderr; exit 7",
        input=b"in" * 100_000,
        env={"WORD": "out", "PATH": os.defpath},
    )
    assert (done.returncode, done.stdout, done.stderr) == (7, b"out\n", b"err\n")
    assert (scratch / "b" / "x").read_bytes() == b"kept\n" + b"in" * 100_000


@needs_landlock
def test_one_path_is_not_taken_letter_by_letter(work, scratch):
    argv = ["touch", scratch / "yes", work / "no"]
    sandbox.run(argv, writable=str(scratch), timeout=20)
    assert (scratch / "yes").exists() and not (work / "no").exists()


@needs_landlock
def test_the_command_gets_its_environment_and_no_open_file(work):
    assert sandbox.run(["env"], writable=[], timeout=20, env={"A": "1"}).stdout == b"A=1\n"
    with open(work / "report.md", "ab") as held:
        os.set_inheritable(held.fileno(), True)
        done = sandbox.run(["sh", "-c", "ls /proc/$$/fd; :"], writable=[], timeout=20)
    assert done.stdout.split() == [b"0", b"1", b"2"]


FAMILY = """
    sleep 60 & echo $! >> ../scratch/pids
    setsid sleep 60 & echo $! >> ../scratch/pids
    (setsid sh -c 'trap "" TERM HUP; sleep 60 & echo $$ $! >> ../scratch/pids; wait' &)
    until [ $(wc -l < ../scratch/pids) = 3 ]; do sleep 0.01; done; echo started
"""


@needs_landlock
def test_a_timeout_leaves_no_process(shell, scratch):
    with pytest.raises(subprocess.TimeoutExpired) as caught:
        shell(FAMILY + "sleep 60", timeout=0.7)
    assert caught.value.stdout == b"started\n"
    assert not alive(scratch / "pids")


@needs_landlock
def test_a_normal_end_leaves_no_process(shell, scratch):
    assert shell(FAMILY).returncode == 0
    assert not alive(scratch / "pids")


@needs_landlock
def test_a_killed_caller_leaves_no_process(work, scratch):
    script = FAMILY + "touch ../scratch/ready; sleep 60"
    call = f"run(['sh', '-c', {script!r}], writable='../scratch', timeout=60)"
    code = f"from vac.sandbox import run; {call}"
    env = {**os.environ, "PYTHONPATH": str(Path(sandbox.__file__).parents[2])}
    with subprocess.Popen([sys.executable, "-c", code], cwd=work, env=env) as caller:
        while not (scratch / "ready").exists() and caller.poll() is None:
            time.sleep(0.01)
        caller.kill()
    give_up = time.monotonic() + 20
    while alive(scratch / "pids") and time.monotonic() < give_up:
        time.sleep(0.01)
    assert not alive(scratch / "pids")


@needs_landlock
def test_endless_output_is_stopped(shell, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_OUTPUT", 2**20)
    done = shell("yes")
    assert done.returncode == -signal.SIGKILL and b"killed after" in done.stderr
    assert len(done.stdout) < 2**21


@needs_landlock
def test_threads_keep_their_own_rules_and_the_caller_none(tmp_path):
    folders = [tmp_path / str(number) for number in range(4)]
    for folder in folders:
        folder.mkdir()

    def write_everywhere(own):
        sandbox.run(["touch", *(f / own.name for f in folders)], writable=[own], timeout=20)
        (tmp_path / f"caller{own.name}").touch()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_everywhere, folders))
    assert [os.listdir(folder) for folder in folders] == [["0"], ["1"], ["2"], ["3"]]


@needs_landlock
@pytest.mark.parametrize("what", ["argv", "writable", "cwd"])
def test_what_is_absent_is_named(what):
    options = {"argv": ["true"], "writable": [], "cwd": None}
    options[what] = "no-such-thing" if what == "cwd" else ["no-such-thing"]
    with pytest.raises(FileNotFoundError, match="'no-such-thing'"):
        sandbox.run(timeout=20, **options)


@pytest.mark.parametrize("abi", [0, 2])
def test_it_never_runs_unconfined(monkeypatch, tmp_path, abi):
    monkeypatch.setattr(sandbox.warden, "abi", lambda: abi)
    with pytest.raises(sandbox.Unavailable):
        sandbox.run(["touch", tmp_path / "ran"], writable=[tmp_path], timeout=20)
    assert not (tmp_path / "ran").exists()
