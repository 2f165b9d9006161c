"""The damage rules as a caller meets them, and as the manual lists them."""

import re
from pathlib import Path

import pytest
from damage_cases import as_bytes, lost, malformed
from kit import put

from vac import Expect, Workspace, WriteRefused
from vac.damage.rules import LOST, MALFORMED, UNFINISHED
from vac.limits import Limits
from vac.tool import WriteTool

CODE = "".join(f"x{n} = {n}\n" for n in range(8))
MORE = f"{CODE}y = 1\n"
NUMBERED = "".join(f"{n + 1}|x{n} = {n}\n" for n in range(8))
# For each rule: a name, the old bytes, a damaged write, and the write that its advice asks for.
WRITES = {
    "diff": ("a.py", CODE, "@@ -1 +1 @@\n-x0 = 0\n+x0 = 1\n", MORE),
    "wrapped": ("a.py", CODE, f"```python\n{MORE}```\n", MORE),
    "chat": ("a.py", CODE, f"Here is the updated file:\n{MORE}", MORE),
    "tool_tag": ("a.txt", CODE, f"{MORE}</content>", MORE),
    "reasoning": ("a.txt", CODE, f"<think>Add y.</think>\n{MORE}", MORE),
    "edit_marker": ("a.txt", CODE, f"{CODE}>>>>>>> REPLACE\ny = 1\n", MORE),
    "error": ("a.md", None, "Error: the request timed out.\n", "Sales rose.\n"),
    "no_text": ("a.html", None, "<html><body></body></html>", "<html><body>Hi</body></html>"),
    "reply": ("a.md", None, "# May\n\nI'm sorry, but I cannot.\n", "# May\n\nSales rose.\n"),
    "slot": ("a.md", None, "Sales rose.\n\n[Your Name]\n", "Sales rose.\n"),
    "notice": ("a.txt", CODE, f"{CODE}[truncated]\ny = 1\n", MORE),
    "control": ("a.txt", CODE, f"{CODE}\x1b[1my\x1b[0m = 1\n", MORE),
    "escaped_lines": ("a.md", "# A\n", "# B\\n\\nText", "# B\n\nText"),
    "unwritten": ("a.py", CODE, f"{CODE}# ... and 40 more\n", MORE),
    "written_twice": ("a.py", "y = 1\n", CODE + CODE, CODE),
    "two_headers": ("a.csv", None, "k,v\nb,2\nk,v\nc,3\n", "k,v\nb,2\nc,3\n"),
    "cut_character": ("a.txt", "周报", "周报正文".encode()[:-1], "周报正文"),
    "cut_fence": ("a.md", "# A\n", "# A\n```\nb\n", "# A\n```\nb\n```"),
    "cut_tag": ("a.html", "<p>a</p>", "<p>b</p><p cla", "<p>b</p>"),
    "binary": ("a.dat", b"\x89PNG\0", "a chart", b"\x89PNG\0\1"),
    "doubled": ("a.py", CODE, CODE + MORE, MORE),
    "header_again": ("a.csv", "k,v\na,1\n", "k,v\nb,2\nk,v\nc,3\n", "k,v\nb,2\nc,3\n"),
    "letters": ("a.txt", "café\n", "cafÃ© noir\n", "café noir\n"),
    "line_numbers": ("a.py", CODE, NUMBERED, MORE),
    "placeholder": ("a.py", CODE, f"{CODE[:35]}# ... rest unchanged\n", CODE[:35]),
    "masked": (".env", "A=1\nKEY=not-real-17\n", "A=2\nKEY=***\n", "A=2\nKEY=not-real-17\n"),
}
APPENDS = {
    "two_encodings": ("a.txt", b"caf\xe9\n", "thé\n", "tea\n"),
    "glued_row": ("a.csv", "k,v\na,1", "b,2\n", "\nb,2\n"),
}
REASONS = {rule.name: "malformed" for rule in MALFORMED + UNFINISHED} | {
    rule.name: "overwrite" for rule in LOST
}
REASONS |= {"error": "empty", "no_text": "empty"}


def sealed(root, name, old=None, **options):
    if old is not None:
        (root / name).write_bytes(as_bytes(old))
    return Workspace(root, [name], **options)


@pytest.mark.parametrize("rule", REASONS)
def test_each_rule_refuses_and_leaves_a_way_out(rule, tmp_path):
    name, old, damaged, corrected = (WRITES | APPENDS)[rule]
    append = rule in APPENDS
    found = malformed(name, damaged, old) or lost(name, old, damaged, append=append)
    assert found == rule
    ws = sealed(tmp_path, name, old)
    with pytest.raises(WriteRefused) as refusal:
        ws.write_and_verify(name, damaged, append)
    assert refusal.value.reason == REASONS[rule]
    assert "append=true" not in refusal.value.detail, "that would keep the old content"
    assert [file.read_bytes() for file in tmp_path.iterdir()] == ([as_bytes(old)] if old else [])
    assert ws.write_and_verify(name, corrected, append).delivery_complete


@pytest.mark.parametrize("rule", WRITES)
def test_a_preview_and_adoption_give_the_same_answer(rule, tmp_path):
    name, old, damaged, _ = WRITES[rule]
    ws = sealed(tmp_path, name, old)
    with pytest.raises(WriteRefused) as previewed:
        ws.preview(name, damaged)
    (tmp_path / name).write_bytes(as_bytes(damaged))
    with pytest.raises(WriteRefused) as adopted:
        ws.adopt(name)
    assert previewed.value.reason == adopted.value.reason == REASONS[rule]
    assert previewed.value.problem.cause == adopted.value.problem.cause
    assert not ws.verify_all_delivered()


def test_the_cause_has_the_place_and_only_the_quote_has_the_text(tmp_path):
    with pytest.raises(WriteRefused) as refusal:
        sealed(tmp_path, "a.md").write_and_verify("a.md", "# A\nclé secrète...[truncated]\nb\n")
    problem = refusal.value.problem
    assert problem.cause.startswith("At line 2, column 12, ")
    assert "secrète" in problem.quote
    assert "secrète" not in problem.cause + problem.advice


@pytest.mark.parametrize(
    ("name", "first", "rest"),
    [("a.md", "# Report\n", "Sales rose.\n"), ("a.csv", "k,v\n", "a,1\n")],
)
def test_a_title_or_a_header_is_withheld_until_the_rest_follows(name, first, rest, tmp_path):
    ws = sealed(tmp_path, name)
    reply = WriteTool(ws).call({"path": name, "content": first})
    assert "append=true" in reply.text
    assert (tmp_path / name).read_bytes() == first.encode()
    assert not ws.verify_all_delivered()
    assert ws.write_and_verify(name, rest, append=True).delivery_complete


def test_a_header_does_not_get_past_gate_3_by_being_withheld(tmp_path):
    ws = sealed(tmp_path, "a.csv", "k,v\n" + "pear,1\n" * 9)
    with pytest.raises(WriteRefused, match="less than half"):
        ws.write_and_verify("a.csv", "k,v\n")


@pytest.mark.parametrize(("name", "shell"), [("a.md", "TODO\n"), ("a.json", "[]")])
def test_a_shell_is_refused_only_if_the_file_is_required(name, shell, tmp_path):
    assert Workspace.idle(tmp_path).write_and_verify(f"other/{name}", shell).verified
    ws = sealed(tmp_path, name)
    with pytest.raises(WriteRefused) as refusal:
        ws.write_and_verify(name, shell)
    assert refusal.value.reason == "empty"
    assert not (tmp_path / name).exists()


def test_min_rows_admits_an_empty_table_or_list_and_no_other_shell(tmp_path):
    ws = Workspace(tmp_path, {"a.csv": Expect(min_rows=0), "a.json": Expect(min_rows=0)})
    with pytest.raises(WriteRefused):
        ws.write_and_verify("a.json", '{"error": "Slow down"}')
    ws.write_and_verify("a.csv", "k,v\n")
    assert ws.write_and_verify("a.json", "[]").delivery_complete


def test_a_damaged_part_stays_withheld_until_a_whole_write(tmp_path):
    ws = sealed(tmp_path, "a.md")
    ws.write_and_verify("a.md", "Sales ro...[truncated]\nCosts fell.\n", append=True)
    assert not ws.write_and_verify("a.md", "The end.\n", append=True).delivery_complete
    assert "with append=false" in WriteTool(ws).unfinished()
    assert ws.write_and_verify("a.md", "Sales rose.\nCosts fell.\nThe end.\n").delivery_complete


def test_a_file_that_is_too_large_to_hold_is_searched_throughout(tmp_path):
    half = "Sales rose in May.\n" * 5000
    ws = sealed(tmp_path, "a.md", limits=Limits(file_in_memory=1000))
    (tmp_path / "a.md").write_bytes(f"{half}[truncated]\n{half}".encode())
    with pytest.raises(WriteRefused, match="line 5001"):
        ws.adopt("a.md")
    (tmp_path / "a.md").write_bytes(f"{half}{half}".encode())
    assert ws.adopt("a.md").delivery_complete


@pytest.mark.parametrize(
    ("name", "advice", "meant"),
    [("a.txt", '"1. "', "1. ann\n2. bo\n"), ("a.tsv", "heading", "id\tname\n1\tann\n2\tbo\n")],
)
def test_numbers_that_are_meant_have_a_way_in(name, advice, meant, tmp_path):
    ws = sealed(tmp_path, name, "ann\nbo\n")
    with pytest.raises(WriteRefused, match=advice):
        ws.write_and_verify(name, "1\tann\n2\tbo\n")
    assert ws.write_and_verify(name, meant).delivery_complete


@pytest.mark.parametrize("parts", [("k,v\na,1", "0\nb,2\n"), ("k,v\na", ",1\n"), ("k\na", "b\n")])
def test_a_row_may_be_finished_by_the_next_part(parts, tmp_path):
    ws = sealed(tmp_path, "a.csv")
    assert [ws.write_and_verify("a.csv", part, True) for part in parts][-1].delivery_complete


def test_the_old_text_comes_back_inside_a_bare_fence(tmp_path):
    (tmp_path / "todo.md").write_bytes(b"# To do\n- pay rent\n")
    ws = Workspace(tmp_path)
    with pytest.raises(WriteRefused, match="wrapped"):
        ws.write_and_verify("todo.md", "```\n# To do\n- pay rent\n- call\n```")
    assert ws.write_and_verify("todo.md", "```\n# list them\ntodo --all\n```\n").verified


def test_the_manual_lists_the_same_rules():
    page = (Path(__file__).parents[2] / "docs" / "damage.md").read_text(encoding="utf-8")
    rules = page.partition("## Text that does not belong")[2]
    assert re.findall(r"(?m)^\| `(\w+)` \| ", rules) == list(REASONS)


def test_a_doctests_second_line_is_no_placeholder(root):
    put(root / "a.md", "# Use\n\n" + "".join(f"Step {n} of the old guide.\n" for n in range(6)))
    example = ">>> @define\n... class SomeClass:\n...     # rest of the fields\n"
    assert (
        Workspace(root, allow_shrink=True).write_and_verify("a.md", f"# Use\n\n{example}").verified
    )
