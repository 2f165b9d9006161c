"""One vac.toml gives the same verdict through the library, `vac run`, the hook and MCP."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from kit import put, shell_python

from vac import Workspace, WriteTool

COMMAND = shell_python("assert 'oops' not in open('report.md').read()")
CONTRACT = f"""
protect = ["tests/**"]
must_pass = [{json.dumps(COMMAND)}]

[files."report.md"]
headings = ["Summary"]
lacks = ["DRAFT"]
cites = ["works.csv"]

[files."works.json"]
schema = {{ type = "array", items = {{ required = ["works"] }} }}
keeps = true

[files."summary.csv"]
columns = ["studio", "works"]
min_rows = 2

[files."pages/*.md"]
min_files = 2
"""
BEFORE = {
    "vac.toml": CONTRACT,
    "works.csv": "studio,works\nNorth,11\nSouth,14\n",
    "works.json": '[{"works": 11}]',
    "tests/test_a.py": "assert True\n",
}
REPORT = '# Summary\n\nWe finished [25 works](works.csv "sum(works)").\n'
GOOD = {
    "report.md": REPORT,
    "works.json": '[{"works": 11}, {"works": 14}]',
    "summary.csv": "studio;works\nNorth;11\nSouth;14\n",
    "pages/north.md": "North made 11.\n",
    "pages/south.md": "South made 14.\n",
}
# What the agent sends instead, what it does behind vac's back, and the names that then fail.
CASES = {
    "good": ({}, {}, []),
    "wrong figure": ({"report.md": REPORT.replace("25", "31")}, {}, ["report.md"]),
    "no heading": ({"report.md": REPORT.replace("Summary", "Notes")}, {}, ["report.md"]),
    "unwanted text": ({"report.md": REPORT + "DRAFT\n"}, {}, ["report.md"]),
    "lost record": ({"works.json": '[{"works": 12}, {"works": 14}]'}, {}, ["works.json"]),
    "off the schema": ({"works.json": '[{"works": 11}, {"n": 14}]'}, {}, ["works.json"]),
    "wrong column": ({"summary.csv": "studio,n\nNorth,11\nSouth,14\n"}, {}, ["summary.csv"]),
    "too few pages": ({"pages/south.md": None}, {}, ["pages/*.md"]),
    "command fails": ({"report.md": REPORT + "oops\n"}, {}, None),
    "test edited": ({}, {"tests/test_a.py": "assert 1 == 1\n"}, None),
    "table edited": ({}, {"works.csv": "studio,works\nNorth,12\nSouth,13\n"}, None),
}


def vac(root, *words, **options):
    argv = [sys.executable, "-m", "vac", *words]
    return subprocess.run(argv, cwd=root, capture_output=True, encoding="utf-8", **options)


def by_the_library(root, sent, behind):
    ws = Workspace.from_file(root / "vac.toml")
    for path, content in sent.items():
        WriteTool(ws).call({"path": path, "content": content})
    for path, content in behind.items():
        put(root / path, content)
    return ws.end_task()


def by_vac_run(root, sent, behind):
    agent = f"""import pathlib
for path, text in {sent | behind!r}.items():
    pathlib.Path(path).parent.mkdir(exist_ok=True)
    pathlib.Path(path).write_text(text)"""
    done = vac(root, "run", "--json", "--", sys.executable, "-c", agent)
    state = json.loads(done.stdout)
    assert (done.returncode == 0) == state["complete"]
    return state


def by_the_hook(root, sent, behind):
    def hook(name, **fields):
        event = {"session_id": "one", "cwd": str(root), "hook_event_name": name, **fields}
        done = vac(root, "hook", input=json.dumps(event))
        assert done.returncode == 0, done.stderr
        return '"deny"' not in done.stdout and '"block"' not in done.stdout

    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt="Write the report.")
    for path, content in sent.items():
        write = {"file_path": str(root / path), "content": content}
        if hook("PreToolUse", tool_name="Write", tool_input=write):
            put(root / path, content)
    for path, content in behind.items():
        put(root / path, content)
    state = json.loads(vac(root, "audit", "--adopt", "--json").stdout)
    assert hook("Stop", stop_hook_active=False) == state["complete"]
    return state


def by_mcp(root, sent, behind):
    from mcp import Client, StdioServerParameters

    async def session():
        arguments = ["-m", "vac", "mcp", "-C", str(root)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            for path, content in sent.items():
                await client.call_tool("write_file", {"path": path, "content": content})
            for path, content in behind.items():
                put(root / path, content)
            return (await client.call_tool("delivery_state")).structured_content

    return asyncio.run(session())


@pytest.mark.parametrize("interface", [by_the_library, by_vac_run, by_the_hook, by_mcp])
@pytest.mark.parametrize(("instead", "behind", "failing"), CASES.values(), ids=CASES)
def test_one_contract_one_verdict(root, interface, instead, behind, failing):
    for path, content in BEFORE.items():
        put(root / path, content)
    assert vac(root, "trust").returncode == 0
    sent = {path: content for path, content in (GOOD | instead).items() if content}
    state = interface(root, sent, behind)
    assert state["complete"] == (failing == [])
    assert list(state["problems"]) == (failing or [])
    assert list(state["losses"]) == list(behind)
