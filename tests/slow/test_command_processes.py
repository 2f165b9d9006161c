"""The `command` kind against a real shell, with and without the sandbox."""

import os
import time
from pathlib import Path

import pytest
from claims_support import R, U, V

from vac import sandbox
from vac.claims import verify
from vac.claims.code import child, shell

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs sh")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "project").mkdir()

    def run(command, **fields):
        claim = {"kind": "command", "run": command, **fields}
        return verify(claim, tmp_path / "project", allow_exec=True).results[0]

    return run


@pytest.mark.parametrize(
    ("command", "fields", "verdict", "words"),
    [
        ("echo 1 failed; exit 1", {}, R, "with 1, not 0; its last line is: 1 failed"),
        ("exit 3", {"exit_code": 3}, V, "exits with 3"),
        ("echo ok > /dev/stderr; echo more", {"contains": "ok"}, V, "prints ok"),
        ("echo 25 passed", {"contains": "5 passed"}, R, "does not print"),
        ("echo ran 12", {"contains": "ran 1"}, R, "does not print"),
        (r"printf '\033[32m5\033[0m passed\377'", {"contains": "5 passed"}, V, "prints"),
        ("echo 1.5 passed", {"contains": "5 passed"}, R, "does not print"),
        ("false 2>&1 | tail -3", {}, U, "exit code of tail"),
        ("false || true", {}, U, "exit code of true"),
        ("echo 1 passed | tail -3", {"contains": "1 passed"}, V, "prints"),
        ("echo a | grep -q a", {}, V, "exits with 0"),
        ("kill -TERM $$", {}, U, "was stopped"),
        (("true",), {}, V, "exits with 0"),
        ("cat", {}, V, "exits with 0"),
        ("no-such-program", {}, U, "did not start"),
        (["no-such-program"], {}, U, "could not be started"),
        ("yes", {}, U, "printed more than"),
        ("kill -9 $$", {}, U, "was stopped"),
        ("python -c 'bytearray(2**34)'", {}, U, "confinement"),
        (
            "python -c 'import multiprocessing as m, tempfile as t; m.Lock(); t.mkdtemp()'",
            {},
            V,
            "",
        ),
    ],
)
def test_verdicts(run, command, fields, verdict, words):
    result = run(command, **fields)
    assert (result.verdict, words in result.detail) == (verdict, True), result.detail


def test_real_tests_pass_and_then_fail(run, tmp_path):
    for value, verdict in ((2, V), (3, R)):
        source = f"def test_sum():\n    assert 1 + 1 == {value}\n"
        (tmp_path / "project" / "test_sum.py").write_text(source, encoding="utf-8")
        assert run("pytest -q", contains="1 passed").verdict == verdict


def test_output_stays_short_text(run):
    result = run(r"seq 100000; printf '\033]0;title\007\r%05000d' 1; exit 1")
    lines = result.evidence["output"].split("\n")
    assert len(lines) == 20 and lines[-2] == "100000"
    assert all(line.isprintable() and len(line) <= 200 for line in lines)


def test_secrets_are_not_passed_on(run, monkeypatch):
    monkeypatch.setenv("VAC_TEST_TOKEN", "set")
    assert run('test -z "$VAC_TEST_TOKEN"')
    assert run("""python -c 'import os; os.environ["VAC_TEST_TOKEN"]'""").verdict == U
    assert run("""python -c 'import os; os.environ["VAC_NEVER_SET"]'""").verdict == R


@pytest.mark.skipif(not sandbox.available(), reason="needs Landlock")
@pytest.mark.parametrize("exit_code", [0, 1])
def test_a_write_outside_is_stopped_and_decides_nothing(run, tmp_path, exit_code):
    assert run("touch ../outside", exit_code=exit_code).verdict == U
    database = """python -c 'import sqlite3; sqlite3.connect("../outside")'"""
    assert run(database, exit_code=exit_code).verdict == U
    assert not (tmp_path / "outside").exists()


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="needs /proc")
@pytest.mark.parametrize("confined", [False, sandbox.available()])
@pytest.mark.parametrize(("rest", "verdict"), [("true", V), ("wait", U)])
def test_no_process_is_left(run, tmp_path, monkeypatch, confined, rest, verdict):
    monkeypatch.setattr(sandbox, "available", lambda: confined)
    monkeypatch.setattr(shell, "LIMITS", child.Limits(seconds=shell.SPARE_SECONDS + 1))
    assert run(f"sleep 60 & echo $! > pid; {rest}").verdict == verdict
    pid = (tmp_path / "project" / "pid").read_text(encoding="ascii").strip()
    give_up = time.monotonic() + 20
    while Path("/proc", pid, "cwd").exists() and time.monotonic() < give_up:
        time.sleep(0.01)
    assert not Path("/proc", pid, "cwd").exists()
