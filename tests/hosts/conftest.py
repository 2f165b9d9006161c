import io
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("hook_events")

from hook_events import OLD  # noqa: E402

from vac.cli import main  # noqa: E402


@pytest.fixture
def vac(tmp_path, monkeypatch, capsys):
    """Runs a command in a root that holds report.md. Returns its exit code and both outputs."""
    (tmp_path / "root").mkdir()
    monkeypatch.chdir(tmp_path / "root")
    for name in "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT":
        monkeypatch.delenv(name, raising=False)
    Path("report.md").write_bytes(OLD.encode())

    def call(line, event=b""):
        data = event if isinstance(event, bytes) else json.dumps(event, ensure_ascii=False).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="cp1252"))
        words = shlex.split(line) if isinstance(line, str) else line
        return (main(words), *capsys.readouterr())

    return call


@pytest.fixture
def git(vac, tmp_path, monkeypatch):
    """Runs git commands. The root is a repository in which report.md is committed on `main`."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    (tmp_path / "gitconfig").write_bytes(b"[user]\nname = A\nemail = a@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def call(*lines):
        for line in lines:
            subprocess.run(["git", *shlex.split(line)], check=True, capture_output=True)

    call("init -b main", "add -A", "commit -m Begin")
    return call
