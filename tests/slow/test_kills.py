"""Short runs of the kills and races that `python -m tools.torture` runs long."""

import itertools
import os
import subprocess
import sys

import pytest
from kit import MEMORY_DISK, PROJECT, needs_strace, put, rows

from tools.torture import faults, races
from vac import Workspace

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.mark.parametrize(("operation", "with_ledger"), faults.CASES)
def test_dying_at_any_call_leaves_a_whole_file(operation, with_ledger):
    assert faults.kill_each(operation, with_ledger) > 10


@needs_strace
@pytest.mark.parametrize("effect", faults.EFFECTS.values())
@pytest.mark.parametrize("operation", ["overwrite", "restore"])
def test_a_fault_at_each_of_the_ledgers_syncs_leaves_a_whole_file(operation, effect):
    assert faults.each_inside_sqlite(operation, "fdatasync", effect, MEMORY_DISK) > 1


@needs_strace
def test_the_old_version_is_synced_before_the_rename_and_the_receipt_after(root, store, tmp_path):
    ws = Workspace(root, ["a.md"], ledger=store)
    put(root / "a.md", rows(9))
    code = f"import vac; vac.Workspace.resume({str(root)!r}, {str(store)!r})"
    code += f".write_and_verify('a.md', {rows(10)!r})"
    calls, trace = "trace=/^(fsync|fdatasync|rename.*)$", tmp_path / "trace"
    command = ["strace", "-y", "-o", trace, "-e", calls, sys.executable, "-B", "-c", code]
    subprocess.run(command, cwd=PROJECT, check=True)
    steps = [
        "rename" if line.startswith("rename") else "ledger"
        for line in trace.read_text(encoding="utf-8").splitlines()
        if line.startswith("rename") or ".sqlite>" in line
    ]
    assert [step for step, _ in itertools.groupby(steps)] == ["ledger", "rename", "ledger"]
    assert ws.end_task()


def test_dying_at_random_leaves_a_whole_file():
    assert faults.kill_at_random(100, seed=7) > 0


def test_eight_processes_of_four_threads_lose_no_append(tmp_path, ledger):
    races.appends(tmp_path, bool(ledger), 8, 4, 800)


def test_racing_overwrites_never_slip_past_gate_3(tmp_path):
    assert races.overwrites(tmp_path, 4, 4, 30) > 30
