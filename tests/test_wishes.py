"""Patterns, protected files, commands that must pass, adoption, and the contract file."""

import json
import os
import time

import pytest
from kit import TEXT, aged, needs_fork, needs_toml, put, refused, shell_python

from vac import ContractViolation, Expect, Workspace, WriteRefused, WriteTool
from vac.limits import Limits


def test_a_pattern_needs_fresh_matches_and_all_of_them_must_pass(root, ledger):
    put(root / "out/old.md", "Last night's.\n")
    ws = Workspace(root, {"out/*.md": Expect(min_files=2, contains=["25"])}, ledger=ledger)
    assert ws.delivery_state()["missing"] == ["out/*.md"]
    pytest.raises(WriteRefused, ws.preview, "out/*.md")
    for path in "out/deep/a.md", "a.md":
        with refused("delivery", root):
            ws.write_and_verify(path, TEXT)
    assert not ws.write_and_verify("out/a.md", TEXT).delivery_complete
    assert not ws.write_and_verify("out/a.md", TEXT + "Again.\n").delivery_complete
    assert ws.write_and_verify("out/b.md", TEXT).delivery_complete
    assert list(ws.delivery_state()["files"]) == ["out/a.md", "out/b.md"]

    for path in "out/by-shell.md", "out/old.md":
        put(root / path, "No figure.\n")
        assert path in ws.delivery_state()["problems"]["out/*.md"]
        ws.adopt(put(root / path, TEXT))
        assert ws.verify_all_delivered()
    (root / "out/a.md").unlink()
    assert not ws.end_task()


def test_brackets_are_no_pattern(root):
    ws = Workspace(root, ["[id].tsx", "app/[id]/*.txt"])
    with refused("delivery", root):
        ws.write_and_verify("i.tsx", "export {};\n")
    ws.write_and_verify("[id].tsx", "export {};\n")
    assert ws.write_and_verify("app/[id]/a.txt", TEXT).delivery_complete


def test_a_name_that_a_pattern_matches_meets_both_expectations(root):
    ws = Workspace(root, {"a.md": Expect(contains=["25"]), "*.md": Expect(lacks=["draft"])})
    with refused("check", root):
        ws.write_and_verify("a.md", TEXT + "A draft.\n")
    assert ws.write_and_verify("a.md", TEXT).delivery_complete


@pytest.mark.parametrize("watch", [False, True])
def test_protected_files_may_not_change_go_or_appear(root, ledger, watch):
    for name in "same", "changed", "gone":
        put(root / "tests" / name, "old\n")
    ws = Workspace(root, ["a.md"], allow=["**"], protect=["tests/**"], watch=watch, ledger=ledger)
    for path in "tests/same", "tests/new":
        with refused("delivery", root):
            ws.write_and_verify(path, TEXT)
    put(root / "tests/__pycache__/x.pyc", "made by running them")
    assert ws.write_and_verify("a.md", TEXT).delivery_complete
    put(root / "tests/changed", "new\n")
    put(root / "tests/new", "new\n")
    (root / "tests/gone").unlink()
    assert not ws.write_and_verify("a.md", TEXT).delivery_complete
    assert "tests/gone" in WriteTool(ws).unfinished()
    state = ws.end_task()
    losses = {"tests/changed": "changed", "tests/gone": "deleted", "tests/new": "changed"}
    assert not state and state["losses"] == losses
    with refused("delivery", root):
        ws.write_and_verify("tests/same", TEXT)


def test_a_file_cannot_be_both_required_and_protected(root):
    pytest.raises(ContractViolation, Workspace, root, ["a.md"], protect=["*.md"])


def test_commands_run_when_the_task_is_judged_and_not_at_a_write(root, ledger):
    test = shell_python(
        "open('../runs', 'a').write('x'); assert '31' in open('a.md').read(), 'no 31'"
    )
    ws = Workspace(root, ["a.md"], must_pass=[test], ledger=ledger)
    tool = WriteTool(ws)
    assert "All required" not in tool.call({"path": "a.md", "content": TEXT}).text
    assert not root.with_name("runs").exists()
    assert "AssertionError: no 31" in tool.unfinished()
    assert not ws.write_and_verify("a.md", TEXT + "Not 31.\n").delivery_complete
    state = ws.end_task()
    assert state and state["commands"][0]["exit_code"] == 0
    assert root.with_name("runs").read_text() == "xx"


def test_a_command_runs_without_the_lock_and_before_the_files_are_read(root):
    project = os.path.dirname(os.path.dirname(__file__)).replace("\\", "/")
    code = f"import sys; sys.path[:0] = ['{project}']; import vac; "
    code += "vac.Workspace('.').write_and_verify('a.md', 'Changed by the command.')"
    ws = Workspace(root, ["a.md"], must_pass=[shell_python(code)])
    ws.write_and_verify("a.md", TEXT)
    state = ws.end_task()
    assert state["commands"][0]["status"] == "passed" and state["unverified"] == ["a.md"]


@needs_fork
@pytest.mark.parametrize(
    "command", ["no-such-program", "a\0b", "(sleep 0.3; touch late) & sleep 60"]
)
def test_a_command_that_cannot_start_or_finish_is_unknown(root, command):
    ws = Workspace(root, ["a.md"], must_pass=[command], limits=Limits(command_seconds=0.1))
    ws.write_and_verify("a.md", TEXT)
    audit = ws.audit(end=True)
    assert audit.status.value == "unknown" and not audit.as_state()
    if "late" in command:
        time.sleep(0.4)
        assert not (root / "late").exists(), "its children are stopped with it"


def test_adopt_makes_each_audit_adopt_and_keeps_the_reason(root, ledger):
    ws = Workspace(root, ["a.json", "chart.png"], adopt=True, ledger=ledger)
    put(root / "a.json", '{"cut": "off')
    told = WriteTool(ws).unfinished()
    assert "[malformed]" in told and "Make chart.png with a program" in told
    put(root / "a.json", '{"whole": 1}')
    assert "write_file" not in WriteTool(ws).unfinished()
    assert ws.end_task()["written"] == ["a.json"]


def test_a_failed_adoption_is_remembered_until_the_file_changes(root, ledger):
    ws = Workspace(root, ["a.md"], min_lines=9, ledger=ledger)
    with refused("too_small", put(root / "a.md", TEXT).parent):
        ws.adopt("a.md")
    auditor = Workspace.resume(root, ledger) if ledger else ws
    assert auditor.delivery_state()["problems"]["a.md"].startswith("[too_small]")
    put(root / "a.md", TEXT * 3)
    assert "did not deliver" in auditor.delivery_state()["problems"]["a.md"]


def test_a_check_that_returns_none_is_the_developers_fault(root):
    ws = Workspace(root, ["a.md"], checks={"a.md": lambda data: None})
    with pytest.warns(RuntimeWarning, match="must return True"), refused("check", root) as caught:
        ws.write_and_verify("a.md", TEXT)
    assert "not in your content" in caught.value.detail


@needs_toml
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_toml_and_json_give_the_same_contract(root, tmp_path, encoding):
    toml = 'allow = ["notes/**"]\r\nadopt = true\r\n[files."a.csv"]\r\ncolumns = ["café"]\r\n'
    data = {"allow": ["notes/**"], "adopt": True, "files": {"a.csv": {"columns": ["café"]}}}
    one = Workspace.from_file(put(root / "vac.toml", toml.encode(encoding)))
    other = Workspace.from_file(put(tmp_path / "c.json", json.dumps(data)), root, watch=True)
    assert one.root == other.root == root.resolve() and one.contract == other.contract
    assert one.contract.expect["a.csv"] == Expect(columns=["café"])
    put(root / "a.csv", "café,n\nblack,2\n")
    assert other.verify_all_delivered(), "it adopts"
    put(root / "vac.toml", (toml + "# Edited.\r\n").encode(encoding))
    assert one.delivery_state()["losses"] == {"vac.toml": "changed"}
    assert other.delivery_state()["losses"] == {}, "only a contract's own file is protected"


@needs_toml
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('alow = ["x"]', ["'alow'", "'allow'"]),
        ("ledger = true", ["'ledger'"]),
        ('[files."a.csv"]\ncolums = ["x"]', ["a.csv", "'colums'", "'columns'"]),
        ('[files."a.csv"]\nmin_rows = "3"', ["a.csv", "min_rows"]),
        ('[files."a.csv"]\nprotect = ["x"]', ["'protect'", "at the top"]),
        ('columns = ["x"]', ["'columns'", "[files"]),
        ("[files.a.csv]\nmin_rows = 1", ['[files."a.csv"]']),
        ('[files."a.csv"]\nmin_files = 2', ["min_files"]),
        ('must_pass = "pytest"', ["must_pass"]),
        ('files = ["a.csv"]', ["files"]),
        ("allow = [", ["cannot be parsed"]),
    ],
)
def test_a_mistake_in_the_file_names_the_key(root, text, words):
    with pytest.raises(ContractViolation) as caught:
        Workspace.from_file(put(root / "vac.toml", text))
    assert all(word in str(caught.value) for word in words), caught.value


def test_two_spellings_of_a_name_keep_its_expectation(root):
    ws = Workspace(root, {"./a.md": Expect(contains=["31"]), root / "a.md": None})
    with refused("check", root):
        ws.write_and_verify("a.md", TEXT)
    twice = {"./a.md": Expect(min_lines=1), root / "a.md": Expect(min_lines=2)}
    pytest.raises(ContractViolation, Workspace, root, twice)


def test_a_link_is_not_a_second_match(root, symlinks):
    ws = Workspace(root, {"*.md": Expect(min_files=2)})
    ws.write_and_verify("a.md", TEXT)
    os.symlink("a.md", root / "b.md")
    assert not ws.write_and_verify("b.md", TEXT).delivery_complete


@pytest.mark.parametrize("glob", ["tests", "./tests", "{}/tests", "{}/tests/t.py", "{}/tests/*.py"])
def test_a_folder_or_an_absolute_path_can_be_protected(root, glob):
    put(root / "tests/t.py", "x = 1\n")
    ws = Workspace(root, ["a.md"], allow=["**"], protect=[glob.format(root)])
    with refused("delivery", root):
        ws.write_and_verify("tests/t.py", "x = 2\n")
    put(root / "tests/t.py", "x = 2\n")
    assert ws.delivery_state()["losses"] == {"tests/t.py": "changed"}
    pytest.raises(ContractViolation, Workspace, root, protect=["../x"])


@pytest.mark.parametrize("allow_same", [False, True])
def test_an_old_match_counts_only_if_it_is_written_and_may_be_the_same(root, ledger, allow_same):
    aged(put(root / "out/a.md", TEXT))
    put(root / "out/junk.md", "TODO\n")
    ws = Workspace(root, ["out/*.md"], adopt=True, allow_same=allow_same, ledger=ledger)
    assert not ws.verify_all_delivered()
    put(root / "out/a.md", TEXT)
    assert ws.verify_all_delivered() is allow_same
    (root / "out/a.md").rename(root / "out/b.md")
    assert ws.verify_all_delivered() is allow_same
