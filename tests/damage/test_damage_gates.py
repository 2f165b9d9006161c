"""The damage rules as a caller meets them, and as the manual lists them."""

import re
from pathlib import Path

import pytest

from vac import Workspace, WriteRefused
from vac.damage.rules import RULES

CODE = "".join(f"x{n} = {n}\n" for n in range(8))
NUMBERED = "".join(f"{n + 1}|x{n} = {n}\n" for n in range(8))
# For each rule: a name, the old bytes, a damaged write, and the write that its detail asks for.
EXAMPLES = {
    "wrapped": ("a.py", CODE, f"```python\n{CODE}```\n", CODE),
    "notice": ("a.txt", CODE, f"{CODE}[truncated]\n", CODE),
    "tool_tag": ("a.txt", CODE, f"{CODE}</content>", CODE),
    "escaped_lines": ("a.md", "# A\n", "# B\\n\\nText", "# B\n\nText"),
    "json": ("a.json", "[1]", "[1, 2,]", "[1, 2]"),
    "cut_character": ("a.txt", "周报", "周报正文".encode()[:-1], "周报正文"),
    "cut_python": ("a.py", CODE, f"{CODE}f(", f"{CODE}f()"),
    "cut_row": ("a.csv", "a,b\n", "a,b\n1", "a,b\n1\n"),
    "cut_fence": ("a.md", "# A\n", "# A\n```\nb", "# A\n```\nb\n```"),
    "cut_tag": ("a.svg", "<svg/>", "<svg><g x", "<svg><g/></svg>"),
    "binary": ("a.png", b"\x89PNG\0", "a chart", b"\x89PNG\0\1"),
    "encoding": ("a.txt", b"caf\xe9\n", "caf\ufffd\n", "café\n"),
    "glued_row": ("a.csv", "k,v\na,1", "b,2\n", "\nb,2\n"),
    "line_numbers": ("a.py", CODE, NUMBERED, CODE),
    "placeholder": ("a.py", CODE, f"{CODE[:35]}# rest unchanged\n", CODE[:35]),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_refuses_and_leaves_a_way_out(rule, tmp_path):
    name, old, damaged, corrected = EXAMPLES[rule.name]
    (tmp_path / name).write_bytes(as_bytes(old))
    ws = Workspace(tmp_path, [name])
    append = rule.name == "glued_row"
    with pytest.raises(WriteRefused) as refusal:
        ws.write_and_verify(name, damaged, append)
    assert refusal.value.reason == rule.reason
    assert "append=true" not in refusal.value.detail, "that would keep the old content"
    assert (tmp_path / name).read_bytes() == as_bytes(old)
    assert ws.write_and_verify(name, corrected, append).delivery_complete


def test_a_file_that_arrives_in_parts_is_withheld_until_it_is_whole(tmp_path):
    ws = Workspace(tmp_path, ["a.json"])
    ws.write_and_verify("a.json", "[1,", append=True)
    assert "Send the rest with append=true" in ws.delivery_state()["problems"]["a.json"]
    assert ws.write_and_verify("a.json", "2]", append=True).delivery_complete


def test_a_damaged_append_is_mended_by_a_whole_write(tmp_path):
    ws = Workspace(tmp_path, ["a.md"])
    ws.write_and_verify("a.md", "# A\n</content>", append=True)
    assert "with append=false" in ws.delivery_state()["problems"]["a.md"]


@pytest.mark.parametrize(
    ("name", "advice", "meant"),
    [("a.txt", '"1. "', "1. ann\n2. bo\n"), ("a.tsv", "heading", "id\tname\n1\tann\n2\tbo\n")],
)
def test_numbers_that_are_meant_have_a_way_in(name, advice, meant, tmp_path):
    (tmp_path / name).write_bytes(b"ann\nbo\n")
    ws = Workspace(tmp_path, [name])
    with pytest.raises(WriteRefused, match=advice):
        ws.write_and_verify(name, "1\tann\n2\tbo\n")
    assert ws.write_and_verify(name, meant).delivery_complete


@pytest.mark.parametrize("parts", [("k,v\na,1", "0\nb,2\n"), ("k,v\na", ",1\n"), ("k\na", "b\n")])
def test_a_row_may_be_finished_by_the_next_part(parts, tmp_path):
    ws = Workspace(tmp_path, ["a.csv"])
    assert [ws.write_and_verify("a.csv", part, True) for part in parts][-1].delivery_complete


@pytest.mark.parametrize("end", ["def f(", 's = """\ndef f():\n    pass', "@cache", "x = [\n1,"])
def test_a_long_python_file_is_judged_like_a_short_one(end, tmp_path):
    ws, code = Workspace(tmp_path, ["a.py"]), "def g():\n    return 1\n" * 200
    assert ws.write_and_verify("a.py", code.rstrip()).verified
    with pytest.raises(WriteRefused, match="cut off"):
        ws.write_and_verify("a.py", code + end)


def test_the_manual_lists_the_same_table():
    page = (Path(__file__).parents[2] / "docs" / "damage.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| `(\w+)` \| `(\w+)`(, appends too)? \| ([^|]+) \|", page)
    assert [(name, reason, bool(appends), files) for name, reason, appends, files in listed] == [
        (r.name, r.reason, r.appends, " ".join(sorted(r.only or ["any"]))) for r in RULES
    ]


def test_the_old_text_comes_back_inside_a_bare_fence(root):
    (root / "todo.md").write_bytes(b"# To do\n- pay rent\n")
    ws = Workspace(root)
    with pytest.raises(WriteRefused, match="wrapped"):
        ws.write_and_verify("todo.md", "```\n# To do\n- pay rent\n- call\n```")
    assert ws.write_and_verify("todo.md", "```\n# list them\ntodo --all\n```\n").verified
