import io
import json
import shlex
import sys
from pathlib import Path

import pytest
from hook_events import OLD

from vac.cli import main


@pytest.fixture
def vac(tmp_path, monkeypatch, capsys):
    (tmp_path / "root").mkdir()
    monkeypatch.chdir(tmp_path / "root")
    for name in "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT":
        monkeypatch.delenv(name, raising=False)
    Path("report.md").write_bytes(OLD.encode())

    def call(line, event=b""):
        data = event if isinstance(event, bytes) else json.dumps(event, ensure_ascii=False).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="cp1252"))
        return (main(shlex.split(line)), *capsys.readouterr())

    return call
