"""There is one chain of gates and one audit, so no two ways in can disagree."""

import io
import json
import tempfile
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from hypothesis import example, given, settings
from hypothesis import strategies as st
from kit import MEMORY_DISK, events, put, rows

from vac import Workspace, WriteRefused, WriteTool
from vac.cli import main

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=40)

# For each name: what may be there first, and a sound successor to damage.
FILES = {
    "a.md": ("# Old\n\n" + rows(12, "was"), "# New\n\n" + rows(12, "总")),
    "a.json": (json.dumps(list(range(30)), indent=1), json.dumps(list(range(5, 35)), indent=1)),
    "a.csv": ("id,n\n" + rows(12, "1,"), "id,m\n" + rows(12, "2,")),
    "a.py": (rows(12, "a = 1 #"), "import os\n" + rows(12, "b = (2) #")),
}
HARMS = {
    "none": lambda text: text,
    "blank": lambda text: " \r\n",
    "cut": lambda text: text[:-9],
    "cut early": lambda text: text[: len(text) // 4],
    "fenced": lambda text: f"```{'markdown' if text[0] == '#' else ''}\n{text}\n```\n",
    "notice": lambda text: text + "\n[truncated]\n",
    "elided": lambda text: text[: len(text) * 2 // 3] + "\n# ... rest unchanged ...\n",
    "NUL": lambda text: text[:20] + "\0" + text[20:],
}
ENCODINGS = st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
CASES = {
    "name": st.sampled_from(sorted(FILES)),
    "harm": st.sampled_from(sorted(HARMS)),
    "has_old": st.booleans(),
    "min_lines": st.sampled_from([0, 5, 50]),
}


@contextmanager
def new_root(name, has_old):
    with tempfile.TemporaryDirectory(dir=MEMORY_DISK) as base:
        root = Path(base, "root").resolve()
        root.mkdir()
        if has_old:
            put(root / name, FILES[name][0])
        yield root, Path(base, "ledger")


def command(*words):
    out = io.StringIO()
    with redirect_stdout(out), redirect_stderr(io.StringIO()):
        code = main(list(map(str, words)))
    return code, out.getvalue()


def hook(root, ledger, name, **fields):
    """Send one of Claude Code's events, and return the answer as JSON text."""
    event = {"hook_event_name": name, "session_id": "one", "cwd": str(root), **fields}
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))):
        code, answer = command("hook", "-C", root, "--ledger", ledger)
    assert code == 0
    return answer


def reason_of(attempt, *arguments):
    try:
        receipt = attempt(*arguments)
    except WriteRefused as refusal:
        return refusal.reason
    return "withheld" if receipt and receipt.withheld else None


@QUICK
@example(
    name="a.py", harm="elided", has_old=True, min_lines=0, encoding="utf-8", meanwhile="emptied"
)
@given(**CASES, encoding=ENCODINGS, meanwhile=st.sampled_from(["", "deleted", "emptied"]))
def test_write_preview_adopt_and_hook_agree(name, harm, has_old, min_lines, encoding, meanwhile):
    text = HARMS[harm](FILES[name][1])
    data = text.encode(encoding)
    with new_root(name, has_old) as (root, ledger):
        ws = Workspace(root, [name], min_lines=min_lines, ledger=ledger)
        if encoding == "utf-8":
            hook(root, ledger, "UserPromptSubmit", prompt="Go on.")
        if meanwhile:
            put(root / name, "")
        if meanwhile == "deleted":
            (root / name).unlink()
        previewed = reason_of(ws.preview, name, data)
        if encoding == "utf-8":
            write = {"tool_name": "Write", "tool_input": {"file_path": name, "content": text}}
            answer = hook(root, ledger, "PreToolUse", **write)
            assert ('"deny"' in answer) == bool(previewed)
            assert not previewed or f"[{previewed}]" in answer
        written = reason_of(ws.write_and_verify, name, data)
        assert bool(ws.end_task()) == (written is None)
    with new_root(name, has_old) as (root, _):
        ws = Workspace(root, [name], min_lines=min_lines)
        put(root / name, data)
        adopted = reason_of(ws.adopt, name)
    if written == "withheld":  # A step on the way is let through, but is never a delivery.
        assert previewed is None and adopted is not None
    else:
        assert written == previewed == adopted


@settings(QUICK, max_examples=20)
@given(
    **CASES,
    claim=st.sampled_from([None, "a.md", "nowhere.md"]),
    afterwards=st.sampled_from(["", "", "changed", "deleted", "protected file changed"]),
)
def test_every_interface_gives_one_verdict(name, harm, has_old, min_lines, claim, afterwards):
    with new_root(name, has_old) as (root, ledger):
        put(root / "kept.txt", "as it was\n")
        place = "-C", root, "--ledger", ledger
        options = ["--require", name, "--min-lines", min_lines, "--protect", "kept.txt"]
        if claim:
            claims = json.dumps({"kind": "file_exists", "path": claim})
            options += ["--claims", put(root.with_name("claims.json"), claims)]
        assert command("seal", *place, *options)[0] == 0

        ws = Workspace.resume(root, ledger)
        tool = WriteTool(ws)
        reply = tool.call({"path": name, "content": HARMS[harm](FILES[name][1])})
        assert ("All required files are delivered" in reply.text) == ws.verify_all_delivered()
        if afterwards == "deleted":
            (root / name).unlink(missing_ok=True)
        elif afterwards:
            put(root / (name if afterwards == "changed" else "kept.txt"), "?\n")

        state = ws.delivery_state()
        assert not (afterwards and state)
        assert (tool.unfinished() is None) == bool(state) == state["complete"]
        assert Workspace.resume(root, ledger).delivery_state() == state
        code, printed = command("audit", "--json", *place)
        assert (code == 0) == bool(state) and json.loads(printed) == state
        owed = json.loads(command("handoff", "--json", *place)[1])["owed"]
        assert list(owed) == list(state["problems"])
        ended, printed = command("end", "--json", *place)
        assert (ended, json.loads(printed)) == (code, state) and "end" in events(ws)
        assert ("passed" in command("log", *place)[1].splitlines()[-1]) == bool(state)
