import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test inherits a contract, or touches the real state directory."""
    for name in [name for name in os.environ if name.startswith("VAC_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture(params=["memory", "ledger"])
def ledger(request, tmp_path):
    """A task behaves the same with and without a ledger."""
    return tmp_path / "ledger" if request.param == "ledger" else None


@pytest.fixture(scope="session")
def symlinks():
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("target", Path(folder, "link"))
        except OSError:
            pytest.skip("this user cannot make symlinks")
        if not Path(folder, "link").is_symlink():
            pytest.skip("symlinks do not work here")
