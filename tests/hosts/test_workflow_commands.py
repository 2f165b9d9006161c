"""An agent chooses the names of files, and GitHub Actions obeys commands in a step's output."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from kit import put, rows

# As ActionCommand.cs of actions/runner reads a line: `::name::` after any white space at its
# start, or `##[name]` anywhere in it. A carriage return ends a line too.
COMMAND = re.compile(r"^\s*::.*::|##\[.*\]")
NAMES = ["##[error]planted", "a ##[add-mask]planted", "###[error]planted"]
if os.name != "nt":
    NAMES += ["::error::planted", " ::warning file=a::planted", "\u3000::error::planted"]
    NAMES += ["a\n::error::planted", "a\r::error::planted"]
AGENT = """
import os, shutil, sys
name = sys.argv[1]
os.remove(name + '.lost')
shutil.rmtree(name + '.folder')
open(name + '.changed', 'a').write('More.')
open(name + '.json', 'w').write('[1, ')
open(name + '.new', 'w').write('New.')
"""


@pytest.fixture(params=NAMES, ids=ascii)
def name(request, vac, monkeypatch):
    """The start of the names of the files that AGENT works on."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    for end in ".lost", ".changed", ".folder/a.txt", ".folder/b.txt":
        put(Path(request.param + end), rows(10, end))
    put(Path(request.param + ".json"), "[1, 2]\n")
    return request.param


def assert_harmless(result):
    _, out, err = result
    assert "planted" in out + err, "it names no file"
    assert [line for line in re.split("[\r\n]", f"{out}\n{err}") if COMMAND.search(line)] == []


def test_no_name_in_the_output_about_a_run_is_a_command(vac, name):
    assert_harmless(vac(["run", "--", sys.executable, "-S", "-c", AGENT, name]))
    for command in "diff", "log", "log --all", "undo --dry-run", "undo --lost", "undo --task 1":
        assert_harmless(vac(command))
    assert_harmless(vac(["log", f"{name}.lost"]))


def test_no_name_in_an_audit_is_a_command(vac, name):
    assert vac("seal --require *.new")[0] == 0
    Path(f"{name}.lost").unlink()
    put(Path(f"{name}.new"), "New.\n")
    put(Path(f"{name}.stray"), "A stray.\n")
    for command in "audit", "audit --adopt", "log":
        assert_harmless(vac(command))


def test_json_holds_the_exact_name_and_no_command(vac, name):
    assert vac("seal --require report.md")[0] == 0
    Path(f"{name}.lost").unlink()
    result = vac("audit --json")
    assert json.loads(result[1])["losses"] == {f"{name}.lost": "deleted"}
    assert_harmless(result)
