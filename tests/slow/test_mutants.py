"""Disabling any one gate, or part of one, makes a test of the core fail."""

import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
RUN = """
import sys, pytest, vac
{target} = lambda *arguments, **options: None
sys.exit(pytest.main(["-qx", "-p", "no:cacheprovider", "tests/test_{tests}.py"]))
"""
MUTANTS = {
    "vac.gates.is_unwanted": "names",
    "vac.audit.outranked": "names",
    "vac.gates.not_empty": "content",
    "vac.gates.not_too_large": "content",
    "vac.gates._floors": "content",
    "vac.damage.malformed": "content",
    "vac.gates._check": "content",
    "vac.gates._not_halved": "overwrite",
    "vac.gates.accessible": "overwrite",
    "vac.damage.lost": "overwrite",
    "vac.disk.Place._read_back": "faults",
    "vac.disk.Place._clean_up": "faults",
    "vac.disk._inherit": "write",
    "vac.disk.Place._check_unmoved": "races",
    "vac.folder.Folder.sync": "faults",
    "vac.folder.Folder.lock": "races",
    "vac.originals.Originals.require_new": "adopt",
}


@pytest.mark.parametrize(("target", "tests"), MUTANTS.items())
def test_a_disabled_gate_is_noticed(target, tests):
    code = f"import vac; {target}\n" + RUN.format(target=target, tests=tests)
    done = subprocess.run([sys.executable, "-c", code], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED and "1 failed" in done.stdout
