"""The formats as a caller meets them: in writes, in the tool, in adoption and in the audit."""

import json

import pytest
from format_samples import PNG

from vac import Workspace, WriteRefused, WriteTool
from vac.limits import Limits

ROWS = [{"id": n, "name": f"pear {n}"} for n in range(40)]
PYTHON_2 = 'print "pears"\n'


def sealed(root, name, old=None, **options):
    if old is not None:
        (root / name).write_bytes(old.encode())
    return Workspace(root, [name], **options)


def notebook(source, output):
    cell = {"cell_type": "code", "source": source, "outputs": [{"text": output}] if output else []}
    return json.dumps({"cells": [cell]})


@pytest.mark.parametrize(
    ("name", "cut", "whole", "checked"),
    [
        ("a.png", PNG[:-9], PNG, "png"),
        ("a.go", b"package a\n\nfunc f() {\n", b"package a\n\nfunc f() {\n}\n", "go"),
        ("a.csv", b"a,b,c\n1,2,3\n4,5\n", b"a,b,c\n1,2,3\n", "csv"),
    ],
)
def test_a_write_a_preview_and_an_adoption_agree(name, cut, whole, checked, tmp_path):
    ws, details = sealed(tmp_path, name), set()

    def adopt(name, data):
        (tmp_path / name).write_bytes(data)
        return ws.adopt(name)

    for deliver in ws.write_and_verify, ws.preview, adopt:
        with pytest.raises(WriteRefused, match=r"malformed.*cut off") as refusal:
            deliver(name, cut)
        details.add(refusal.value.detail)
    assert len(details) == 1
    assert adopt(name, whole).delivery_complete
    assert ws.delivery_state()["files"][name]["format"] == checked


def test_the_audit_names_only_a_format_that_the_file_has_passed(tmp_path):
    (tmp_path / "old.py").write_bytes(PYTHON_2.encode())
    files = {"new.py": "x = 1\n", "old.py": f'{PYTHON_2}print "plums"\n', "a.txt": "pears\n"}
    ws = Workspace(tmp_path, list(files))
    for name, text in files.items():
        ws.write_and_verify(name, text)
    named = {name: entry["format"] for name, entry in ws.delivery_state()["files"].items()}
    assert named == {"new.py": "python", "old.py": None, "a.txt": None}


def test_the_advice_fits_the_way_that_the_file_came(tmp_path):
    tool = WriteTool(sealed(tmp_path, "a.json"))

    def reply(content, **arguments):
        return tool.call({"path": "a.json", "content": content, **arguments}).text

    assert "more=true" in reply("[1,")
    assert "Send the rest with append=true" in reply("[1,", append=True)
    assert "append=false" in reply("2 3]", append=True)
    assert "another edit" in reply("2  3", replace="2 3")


def test_a_rule_of_gate_3_explains_why_a_file_does_not_parse(tmp_path):
    lines = [f"x{n} = {n}\n" for n in range(8)]
    ws = sealed(tmp_path, "a.py", "".join(lines))
    with pytest.raises(WriteRefused) as refusal:
        ws.write_and_verify("a.py", "".join(f"{n}|{line}" for n, line in enumerate(lines, 1)))
    assert refusal.value.reason == "overwrite"


def test_the_middle_of_a_file_too_large_to_hold_is_read(tmp_path):
    ws = sealed(tmp_path, "a.json", limits=Limits(file_in_memory=99))
    half = "1, " * 30_000
    (tmp_path / "a.json").write_bytes(f"[{half}oops, {half}1]".encode())
    with pytest.raises(WriteRefused, match="column 90002"):
        ws.adopt("a.json")


def test_a_workspace_has_its_own_limits(tmp_path):
    with pytest.raises(WriteRefused, match="the limit is 5"):
        sealed(tmp_path, "a.json", limits=Limits(json_bytes=5)).write_and_verify("a.json", "[1, 2]")


@pytest.mark.parametrize("required", [True, False])
def test_minified_json_passes_and_becomes_the_baseline(required, tmp_path):
    (tmp_path / "a.json").write_bytes(json.dumps(ROWS, indent=8).encode())
    ws = Workspace(tmp_path, ["a.json" if required else "b.txt"], allow=["*.json"])
    with pytest.raises(WriteRefused, match="less than half"):
        ws.write_and_verify("a.json", json.dumps(ROWS[1:]))
    for rows in ROWS, ROWS[:30], ROWS[:25]:
        assert ws.write_and_verify("a.json", json.dumps(rows)).verified
    with pytest.raises(WriteRefused, match="less than half"):
        ws.write_and_verify("a.json", json.dumps(ROWS[:15]))


def test_keeping_what_is_left_of_a_gutted_file_is_not_enough(tmp_path):
    ws = sealed(tmp_path, "a.json", json.dumps(ROWS, indent=8))
    (tmp_path / "a.json").write_bytes(json.dumps(ROWS[:5], indent=8).encode())
    with pytest.raises(WriteRefused, match="less than half"):
        ws.write_and_verify("a.json", json.dumps(ROWS[:5]))


def test_a_notebook_is_cleared_and_then_edited_by_another_process(tmp_path):
    root, options = tmp_path / "work", {"ledger": tmp_path / "ledger", "watch": True}
    root.mkdir()
    ws = sealed(root, "a.ipynb", notebook("x = 1", "step\n" * 400), **options)
    assert ws.write_and_verify("a.ipynb", notebook("x = 1", "")).delivery_complete
    other = Workspace.resume(root, ledger=options["ledger"])
    other.write_and_verify("a.ipynb", notebook("x = 2", ""))
    state = other.delivery_state()
    assert state["complete"]
    assert state["files"]["a.ipynb"]["format"] == "ipynb"
