"""What the commands say of a task, under each kind of contract."""

import json
import re
import sys
from pathlib import Path

import pytest
from kit import TEXT, agent, logged, needs_toml, put, shell_python, writes

from vac import Workspace


@pytest.mark.parametrize("kind", ["search", "claims", "left", "sent_back", "write_interrupted"])
def test_a_note_never_affects_a_command(vac, root, kind):
    ws = Workspace(put(root / "a.md", "old\n").parent, ["a.md"], ledger=True)
    ws.write_and_verify("a.md", TEXT)
    ws.note(kind, found=3, decided=[1], path="a.md", finding="x", name="a.md", contract=None)
    for line in "audit", "log", "handoff", "end", "restore a.md":
        assert vac(line)[0] == 0, line


def test_the_higher_of_two_least_sizes_holds(vac, root, monkeypatch):
    monkeypatch.setenv("VAC_DELIVERY", "a.md")
    monkeypatch.setenv("VAC_MIN_LINES", "5")
    vac("seal --min-lines 1")
    assert Workspace.resume(root).contract.min_lines == 5
    assert Workspace(root, min_lines=1).contract.min_lines == 5


def test_a_command_that_fails_fails_the_task_everywhere(vac):
    code, out, _ = vac("run --json --require a.md", *agent(f"{writes('a.md')}; sys.exit(7)"))
    state = json.loads(out)
    assert (code, state["complete"], state["written"]) == (2, False, ["a.md"])
    assert state["failures"] == ["the command exited with code 7"]
    assert "failed: the command exited with code 7" in vac("log")[1]


def test_a_claim_without_an_id_is_called_by_number_and_kind(vac):
    claims = [{"kind": "file_exists", "path": name} for name in ("a.md", "b.md")]
    put(Path("../claims.json"), json.dumps(claims))
    out = vac("run --require a.md --claims ../claims.json", *agent(writes("a.md")))[1]
    assert "claim 2 (file_exists)" in out and "None" not in out


def test_a_pattern_on_the_command_line(vac):
    assert vac("run --require *.md", *agent("pass"))[0] == 2
    code, out, _ = vac("run --require *.md", *agent(f"{writes('a.md')}; {writes('b.md', ' ')}"))
    assert code == 2 and re.search(r"a\.md +delivered", out) and re.search(r"b\.md +empty", out)
    assert vac("run --require *.md", *agent(writes("c.md", "Another finding.")))[0] == 0


@pytest.mark.parametrize(("exit_code", "expected"), [(0, 0), (1, 2)])
def test_must_pass(vac, exit_code, expected):
    test = shell_python(f"print('3 tests ran'); raise SystemExit({exit_code})")
    code, out, _ = vac("run --require a.md --must-pass", test, *agent(writes("a.md")))
    assert code == expected and ("3 tests ran" in out) == bool(exit_code)


def test_a_found_contract_runs_nothing_without_consent(vac, root):
    contract = {"must_pass": [shell_python("open('../ran', 'w')")], "files": {"a.md": {}}}
    put(root / "vac.json", json.dumps(contract))
    ran = root.with_name("ran")

    def run(options="", text="one"):
        code = vac(f"run {options}", *agent(writes("a.md", text)))[0]
        result = code, ran.exists()
        ran.unlink(missing_ok=True)
        return result

    assert run() == (1, False) and "vac trust" in vac("seal")[2]
    assert run("--allow-exec") == run("--contract vac.json", "two") == (0, True)
    assert "../ran" in vac("trust")[1] and run(text="three") == (0, True)
    put(root / "vac.json", json.dumps(contract | {"allow": ["*.log"]}))
    assert run(text="four") == (1, False), "consent is for one content"


@needs_toml
def test_options_add_to_the_contract_file_and_the_file_is_protected(vac, root):
    put(root / "vac.toml", 'min_lines = 3\n[files."a.md"]\ncontains = ["25"]\n')
    work = f"{writes('a.md')}; {writes('b.md')}; {writes('vac.toml', '')}"
    code, out, _ = vac("run --json --require b.md --min-lines 1", *agent(work))
    state = json.loads(out)
    assert (code, state["written"]) == (2, ["a.md", "b.md"]) and "vac.toml" in state["losses"]


def test_each_try_starts_from_the_brief_and_the_first_baseline(vac, root):
    put(root / "b.md", TEXT * 9)
    work = f"""
brief = open(os.environ['VAC_BRIEF'], encoding='utf-8').read()
open('../briefs', 'a').write(brief + '====')
{writes("b.md", "Cut down.")}
if 'less than half' in brief:
    {writes("b.md", TEXT * 8)}
else:
    {writes("a.md")}
"""
    code, _, err = vac(
        "run --tries 5 --require a.md,b.md", "--", sys.executable, "-c", "import os" + work
    )
    first, second, _ = root.with_name("briefs").read_text().split("====")
    assert code == 0 and "try 1 of 5 failed" in err
    assert "Delivered" not in first and "Delivered:\n- a.md" in second
    assert logged(vac).count("seal") == 1
    assert vac("run --tries 2 --require c.md", *agent("pass"))[0] == 2 and vac("audit")[0] == 3


def test_the_summary_for_github_keeps_names_as_text(vac, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(put(tmp_path / "summary", "earlier\n")))
    vac("run --require *.md,b.csv", *agent(writes("[x](y).md")))
    summary = (tmp_path / "summary").read_text(encoding="utf-8")
    assert summary.startswith("earlier\n### vac: Failed") and "| b.csv | missing |" in summary
    assert r"| \[x\](y).md | delivered |" in summary


def test_the_next_try_is_told_that_the_last_broke_off(vac, root):
    work = f"""import os, shutil
shutil.copy(os.environ['VAC_BRIEF'], '../brief')
if not os.path.exists('a.md'):
    {writes("a.md")}
    raise SystemExit(7)
{writes("a.md", TEXT + "That is all.")}
"""
    assert vac("run --tries 2 --require a.md", "--", sys.executable, "-c", work)[0] == 0
    assert "broke off: the command exited with code 7" in root.with_name("brief").read_text()
