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
    "vac.gates.is_unwanted": "gates/test_delivery",
    "vac.audit.outranked": "gates/test_delivery",
    "vac.gates.not_empty": "gates/test_content",
    "vac.gates.not_too_large": "gates/test_content",
    "vac.gates._floors": "gates/test_content",
    "vac.damage.malformed": "gates/test_content",
    "vac.gates._check": "gates/test_content",
    "vac.gates._not_halved": "gates/test_overwrite",
    "vac.gates.accessible": "gates/test_overwrite",
    "vac.damage.lost": "gates/test_overwrite",
    "vac.disk.file.LockedFile._read_back": "disk/test_faults",
    "vac.disk.file.LockedFile._clean_up": "disk/test_faults",
    "vac.disk.access.inherit": "gates/test_write",
    "vac.disk.file.LockedFile._check_unmoved": "disk/test_races",
    "vac.disk.folder.Folder.sync": "disk/test_faults",
    "vac.disk.folder.Folder.lock": "disk/test_races",
    "vac.originals.Originals.require_new": "test_adopt",
}


@pytest.mark.parametrize(("target", "tests"), MUTANTS.items())
def test_a_disabled_gate_is_noticed(target, tests):
    code = f"import vac; {target}\n" + RUN.format(target=target, tests=tests)
    done = subprocess.run([sys.executable, "-c", code], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED and "1 failed" in done.stdout
