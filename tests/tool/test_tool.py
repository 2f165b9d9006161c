"""Whatever a model sends, it gets an answer that it can act on."""

import errno
import json
import os

import pytest
from kit import TEXT, listing, put

from vac import Workspace, WriteTool


@pytest.fixture
def tool(root):
    return WriteTool(
        Workspace(root, ["a.md", "./b.json"], min_bytes=2, min_lines=1, allow=["*.log"])
    )


def test_the_definition(tool):
    assert tool.name == "write_file"
    assert all(word in tool.description for word in ("a.md, b.json", "2 bytes", "1 line", "*.log"))
    schema = json.loads(json.dumps(tool.parameters))
    assert (
        schema["required"]
        == list(schema["properties"])
        == ["path", "append", "more", "replace", "content"]
    )
    assert schema["additionalProperties"] is False
    tool.workspace.end_task()
    assert "a.md" not in tool.description


def test_a_job_from_start_to_end(tool, root):
    assert "a.md" in tool.unfinished() and "b.json" in tool.unfinished()
    reply = tool.call(json.dumps({"path": "a.md", "content": TEXT, "append": None}))
    assert not reply.is_error and "36 bytes, 3 lines. Still owed: b.json." in reply.text
    reply = tool.call({"path": "b.json", "content": "[1,", "append": "true"})
    assert not reply.is_error and "does not count yet" in reply.text
    assert "a.md" not in tool.unfinished() and "cut off" in tool.unfinished()
    reply = tool.call({"path": "b.json", "content": "2]", "append": True})
    assert "All required files are delivered" in reply.text and tool.unfinished() is None
    (root / "a.md").unlink()
    assert "Still owed: a.md" in tool.call({"path": "x.log", "content": "x"}).text
    tool.workspace.end_task()
    assert tool.unfinished() is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"path": "a.md", "content": "half a sen', "cut off"),
        ('{"path": "a.md", "content": "x"', "cut off"),
        ('{"path": "a.md", "content": "caf\\u00', "cut off"),
        ('{"path": "a.md", "content": "x", "append": fal', "cut off"),
        ('{"path": "a.md", "content": "say "hi""}', "not valid JSON"),
        ('{"path": "a.md", "content": "x", "content": "y"}', "twice"),
        ("[" * 10**5, "nested"),
        ("[1]", "an array"),
        ("hello", "not valid JSON"),
        ('{"path": "b.json", "content": [12345678901234567890.12]}', "rounded"),
        (None, "null"),
        ({"path": "a.md"}, "'content' is missing"),
        ({"path": "a.md", "content": None}, "'content' is missing or null"),
        ({"content": TEXT}, "'path' is missing"),
        ({"path": 7, "content": TEXT}, "'path' is a number"),
        ({"path": "a.md", "content": 7}, "'content' is a number"),
        ({"path": "a.md", "content": {"a": 1}}, "'content' is an object"),
        ({"path": "b.json", "content": [float("nan")]}, "as JSON"),
        ({"path": "a.md", "content": TEXT, "mode": "a"}, "'mode' is unknown"),
        ({"path": "a.md", "content": TEXT, "append": "yes"}, "'append'"),
        ({"path": "a.md", "content": TEXT, "append": 1}, "'append' is a number"),
        ({"path": "a.md", "content": TEXT, "append": []}, "'append' is an array"),
        ({"path": "c.md", "content": TEXT}, "[delivery]"),
        ('{"path": "\\ud83d\\u001b", "content": "x"}', "[invalid]"),
    ],
    ids=lambda value: ascii(value)[-25:],
)
def test_a_mistake_is_named_and_a_repeat_is_noticed(tool, root, arguments, cause):
    put(root / "a.md", "old\n")
    first, second = tool.call(arguments), tool.call(arguments)
    assert first.is_error and cause in first.text and "nothing was delivered" in first.text
    assert "repeat" not in first.text and "repeat" in second.text and first.text.isprintable()
    assert listing(root) == {"a.md": b"old\n"}


def test_a_different_mistake_and_a_repeated_append_are_not_repeats(tool, root):
    for content in "one", "two":
        assert "repeat" not in tool.call({"path": "c.md", "content": content}).text
        assert not tool.call({"path": "a.md", "content": "x\n", "append": True}).is_error
    assert listing(root) == {"a.md": b"x\nx\n"}


def test_a_repeat_is_noticed_after_other_work(tool):
    tool.call({"path": "c.md", "content": TEXT})
    tool.call({"path": "a.md", "content": TEXT})
    assert "repeat" in tool.call({"path": "c.md", "content": TEXT}).text


def test_what_is_taken_as_meant(tool, root):
    tool.call({"path": "a.md", "content": "old\n"})
    tool.call('{"path": "a.md", "content": "raw\nline end", "append": "False"}')
    tool.call({"path": "b.json", "content": {"总": [1, None]}})
    assert listing(root)["a.md"] == b"raw\nline end"
    assert "总".encode() in listing(root)["b.json"]
    assert json.loads(listing(root)["b.json"]) == {"总": [1, None]}


def test_a_call_that_the_framework_saw_cut_off(tool, root):
    reply = tool.call({"path": "a.md", "content": TEXT}, cut_off=True)
    assert reply.is_error and "token limit" in reply.text and listing(root) == {}


def test_a_disk_failure_is_an_answer_too(tool, root, monkeypatch):
    def full(fd, data):
        raise OSError(errno.ENOSPC, "No space left on device", str(root))

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        reply = tool.call({"path": "a.md", "content": TEXT})
    assert reply.is_error and "No space left" in reply.text and str(root) not in reply.text


def test_a_long_contract_gives_short_messages(root):
    options = {"min_bytes": 10, "min_lines": 2, "allow": ["notes/**"] * 99}
    tool = WriteTool(Workspace(root, [f"chapter-{number}.md" for number in range(1000)], **options))
    reply = tool.call({"path": "chapter-0.md", "content": TEXT})
    assert max(map(len, [tool.description, tool.unfinished(), reply.text])) <= 1024
    assert "989 more" in tool.unfinished()
