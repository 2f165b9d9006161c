import os
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from kit import isolate_git

from vac.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test inherits a contract, or reads the user's git settings or state directory."""
    for name in [name for name in os.environ if name.startswith("VAC_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    isolate_git(monkeypatch)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture(params=["memory", "ledger"])
def ledger(request, tmp_path):
    """A task behaves the same with and without a ledger."""
    return tmp_path / "ledger" if request.param == "ledger" else None


@pytest.fixture
def store(tmp_path):
    """A folder for a ledger."""
    return tmp_path / "ledger"


@pytest.fixture
def vac(root, tmp_path, capfd, monkeypatch):
    """Runs a command line in the root. The default ledger is this test's own, under `state`."""
    monkeypatch.chdir(root)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))

    def call(line, *more):
        code = main([*shlex.split(line), *map(str, more)])
        return Ran(code, *capfd.readouterr())

    return call


@pytest.fixture(scope="session")
def symlinks():
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("target", Path(folder, "link"))
        except OSError:
            pytest.skip("this user cannot make symlinks")
        if not Path(folder, "link").is_symlink():
            pytest.skip("symlinks do not work here")
