"""Disabling any one gate, or part of one, makes a test of the core fail."""

import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
RUN = """
import sys, pytest, vac
{target} = lambda *arguments, **options: None
sys.exit(pytest.main(["-qx", "-p", "no:cacheprovider", "tests/{tests}.py"]))
"""
MUTANTS = {
    "vac.task.Task.protects": "test_wishes",
    "vac.contract.Contract.is_bare": "gates/test_delivery",
    "vac.audit.is_shadowed": "gates/test_delivery",
    "vac.gates.content._blank": "gates/test_content",
    "vac.gates.content._too_small": "gates/test_content",
    "vac.gates.content._unmet": "gates/test_content",
    "vac.damage.malformed": "test_adopt",
    "vac.formats.judge": "test_adopt",
    "vac.gates.freshness._not_written": "test_this_tasks_work",
    "vac.gates.freshness._unchanged": "test_this_tasks_work",
    "vac.gates.freshness._copied": "history/test_losses",
    "vac.gates.overwrite._halved": "gates/test_overwrite",
    "vac.tool.others.OthersLines.__call__": "tool/test_parts",
    "vac.damage.lost": "gates/test_overwrite",
    "vac.disk.access.grant": "gates/test_write",
    "vac.disk.file.LockedFile.check_unmoved": "disk/test_races",
    "vac.disk.folder.Folder.sync": "disk/test_faults",
    "vac.disk.folder.Folder.lock": "disk/test_races",
    "vac.history.plan._note_what_cannot_come_back": "history/test_undo",
    "vac.history.databases.keep": "history/test_databases",
}


@pytest.mark.parametrize(("target", "tests"), MUTANTS.items())
def test_a_disabled_gate_is_noticed(target, tests):
    code = f"import vac.tool, vac.history.undo; {target}\n" + RUN.format(target=target, tests=tests)
    done = subprocess.run([sys.executable, "-c", code], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED and "1 failed" in done.stdout
