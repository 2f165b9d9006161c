"""The `command` kind, as far as it needs no shell. tests/slow has the rest."""

import sys

import pytest

from vac.claims import verify


def test_a_command_runs_in_the_target_only_if_allowed(tmp_path, monkeypatch):
    monkeypatch.delenv("VAC_ALLOW_EXEC", raising=False)
    run = [sys.executable, "-c", "open('made', 'w').close(); print('3 passed')"]
    claim = {"kind": "command", "run": run, "contains": "3 passed"}
    assert "--allow-exec" in verify(claim, tmp_path).results[0].detail
    assert not (tmp_path / "made").exists()
    assert verify(claim, tmp_path, allow_exec=True)
    assert (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"run": " "},
        {"run": []},
        {"run": 1},
        {"run": "a", "exit_code": "no"},
        {"run": "a", "contains": ""},
    ],
)
def test_a_malformed_command_is_inconclusive(tmp_path, fields):
    (result,) = verify({"kind": "command", **fields}, tmp_path, allow_exec=True).results
    assert result.verdict == "INCONCLUSIVE" and list(fields)[-1] in result.detail
