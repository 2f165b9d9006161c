"""Search and replace, as text to text and through the gates."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import listing, put, refused, rows

from vac import Workspace, WriteTool, edits


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("a\nb\nc\n", "b\n", "", "a\nc\n"),
        ("a\nb\nc\n", "a\r\nb", "x\r\ny", "x\ny\nc\n"),
        ("a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"),
        ("a\nb\r\nc\r\nd\n", "b\nc", "1\n2", "a\n1\r\n2\r\nd\n"),
        ("a\rb\r", "\nb", "\nc\nd", "a\rc\rd\r"),
        ("\ufeffa\n", "a", "b", "\ufeffb\n"),
        ("\ufeffa\n", "\ufeffa", "b", "\ufeffb\n"),
        ("a.b", ".", r"\1$&", r"a\1$&b"),
    ],
    ids=range(8),
)
def test_the_file_keeps_its_line_ends_and_its_bom(text, old, new, expected):
    assert edits.replaced(text, old, new) == expected


LINES = st.lists(st.sampled_from(["a", "b", "\n", "\r\n"])).map("".join)


@settings(derandomize=True, database=None, deadline=None)
@given(LINES, LINES, LINES)
def test_nothing_around_the_passage_changes(head, middle, tail):
    passage = "<" + middle.replace("\r\n", "\n") + ">"
    assert edits.replaced(f"{head}<{middle}>{tail}", passage, "x") == f"{head}x{tail}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_the_file_keeps_its_encoding(root, encoding):
    ws = Workspace(put(root / "a.txt", "café: one\r\n".encode(encoding)).parent, ["a.txt"])
    assert ws.edit("a.txt", "one", "two").delivery_complete
    assert listing(root) == {"a.txt": "café: two\r\n".encode(encoding)}


@pytest.mark.parametrize(
    ("reason", "old", "new", "words"),
    [
        ("invalid", "row  0007", "x", 'line 8. There it reads: "row 0007"'),
        ("invalid", "row 001", "x", "10 times"),
        ("invalid", "", "x", "empty"),
        ("invalid", None, "x", "NoneType"),
        ("empty", rows(20), "", "no visible"),
        ("overwrite", rows(15), "", "less than half"),
        ("overwrite", rows(5), "... existing rows unchanged ...\n", "unchanged"),
    ],
    ids=range(7),
)
def test_an_edit_that_is_refused(root, reason, old, new, words):
    ws = Workspace(put(root / "a.txt", rows(20)).parent, ["a.txt"])
    with refused(reason, root) as caught:
        ws.edit("a.txt", old, new)
    assert words in caught.value.detail


def test_matches_that_overlap_are_ambiguous(root):
    with refused("invalid", put(root / "a.txt", "aaa").parent):
        Workspace(root).edit("a.txt", "aa", "b")


def test_a_broken_step_is_withheld_until_the_next_mends_it(root, ledger):
    put(root / "a.json", '{"a": 1}')
    put(root / "other.json", '{"a": 1}')
    ws = Workspace(root, ["a.json"], allow=["*"], ledger=ledger)
    for name in "a.json", "other.json":
        assert ws.edit(name, "1", "[1").withheld and not ws.verify_all_delivered()
        worker = Workspace.resume(root, ledger) if ledger else ws
        assert worker.edit(name, "1", "1, 2").withheld and not ws.verify_all_delivered()
        assert worker.edit(name, "2", "2]").delivery_complete


def test_a_model_is_not_shown_a_file_that_it_was_only_allowed_to_write(root):
    put(root / ".env", "TOKEN=hunter2\n")
    tool = WriteTool(Workspace(root, ["a.md"], allow=["*"]))
    reply = tool.call({"path": ".env", "replace": "TOKEN=hunter", "content": "", "append": True})
    assert reply.is_error and "cannot have" in reply.text
    reply = tool.call({"path": ".env", "replace": "TOKEN=hunter3", "content": "x"})
    assert reply.is_error and "not in the file" in reply.text and "hunter2" not in reply.text
    assert not tool.call({"path": "a.md", "replace": "", "content": "A whole file.\n"}).is_error
