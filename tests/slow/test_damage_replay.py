"""The replay tool, on a real repository."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools" / "replay_history.py"
CODE = "".join(f"print('line {n}')\n" for n in range(20))

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def replay(*arguments):
    command = [sys.executable, TOOL, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


@pytest.fixture
def repository(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    for text in CODE, CODE + "x = 1\n", CODE + "f(", "x = 1\n", CODE, CODE + "\n":
        trailer = "\n\nCo-Authored-By: Claude <noreply@example.org>" * text.endswith("(")
        (tmp_path / "a, b.py").write_bytes(text.encode())
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", f"Edit{trailer}"], check=True)
    return tmp_path


def test_refusals_are_counted_by_rule_and_halving_apart(repository):
    report = replay("-v", repository).stdout
    assert "5 writes; stopped by content rules 1 (20.000%), halving 1 (20.000%), stale 1" in report
    assert "'a, b.py' [format:python]" in report


def test_an_agents_commits_are_picked(repository):
    assert "1 writes; stopped by content rules 1 " in replay("--agent", repository).stdout


def test_each_call_in_a_transcript_counts_once(tmp_path):
    def record(call, **result):
        message = {"content": [{"tool_use_id": call}]}
        result["filePath"] = "/project/src/a.py"
        return json.dumps({"cwd": "/project", "message": message, "toolUseResult": result})

    created = record("1", originalFile=None, content=CODE)
    edited = record("2", originalFile=CODE, oldString="'line 3')", newString="'line 3'")
    transcript = tmp_path / "session.jsonl"
    transcript.write_text("\n".join([created, edited, edited, edited[:-9]]), encoding="utf-8")
    report = replay("-v", "--transcripts", transcript).stdout
    assert "2 writes; stopped by content rules 1 " in report
    assert "2 'src/a.py' [format:python]" in report


def test_damaged_files_are_counted_by_kind(repository):
    rows = [line.split() for line in replay("--damage", repository).stdout.splitlines()]
    assert ["placeholder", "1", "1", "1", "100.0%"] in rows
    assert ["JSON", "cut", "off", "0", "0", "0", "-"] in rows


def test_a_folder_without_a_history_is_an_error(tmp_path):
    result = replay(tmp_path / "absent")
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
