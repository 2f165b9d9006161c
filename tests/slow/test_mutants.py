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
    "vac.gates.delivery._is_protected": "gates/test_without_a_disk",
    "vac.gates.delivery.is_namesake": "gates/test_delivery",
    "vac.audit.is_shadowed": "gates/test_delivery",
    "vac.gates.content._blank": "gates/test_content",
    "vac.gates.content._too_large": "gates/test_content",
    "vac.gates.content._too_small": "gates/test_content",
    "vac.gates.content._unmet": "gates/test_content",
    "vac.gates.content._stale": "test_adopt",
    "vac.gates.usable.damaged": "test_adopt",
    "vac.gates.usable.broken": "test_adopt",
    "vac.gates.overwrite._halved": "gates/test_overwrite",
    "vac.gates.overwrite._keep_others_lines": "tool/test_parts",
    "vac.damage.lost": "gates/test_overwrite",
    "vac.disk.file.LockedFile._read_back": "disk/test_faults",
    "vac.disk.file.LockedFile._clean_up": "disk/test_faults",
    "vac.disk.access.inherit": "gates/test_write",
    "vac.disk.file.LockedFile._check_unmoved": "disk/test_races",
    "vac.disk.folder.Folder.sync": "disk/test_faults",
    "vac.disk.folder.Folder.lock": "disk/test_races",
    "vac.baseline.Past._too_old": "test_adopt",
}


@pytest.mark.parametrize(("target", "tests"), MUTANTS.items())
def test_a_disabled_gate_is_noticed(target, tests):
    code = f"import vac.workspace; {target}\n" + RUN.format(target=target, tests=tests)
    done = subprocess.run([sys.executable, "-c", code], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED and "1 failed" in done.stdout
