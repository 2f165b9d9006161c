"""What the hook makes of each file tool's call."""

from pathlib import Path

import pytest
from hook_events import (
    AGENTS,
    CODE,
    ELIDED,
    OLD,
    OWN,
    SILENT,
    marked,
    patch,
    prompted,
    remedy,
    text_of,
    told,
)
from kit import put

FIRST, MOST = OLD[: OLD.index("Line 2")], OLD[OLD.index("Line 2") :]
EARLY, LATE = MOST[: MOST.index("Line 10")], MOST[MOST.index("Line 11") :]
UPDATE, CUT = "*** Update File: report.md\n", marked("-", MOST)


@pytest.mark.parametrize("kind", AGENTS)
def test_a_damaged_file_is_blocked_without_a_contract(vac, kind):
    put(Path("a.json"), '{"a": [1, 2]}\n')
    assert "[malformed] a.json" in prompted(vac, kind).write("a.json", '{"a": [1, 2\n').objection


def test_a_path_is_taken_from_the_folder_that_the_agent_is_in(vac, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(Path.cwd()))
    agent = prompted(vac, "codex", options=OWN)
    agent.cwd /= "sub"
    agent.cwd.mkdir()
    monkeypatch.chdir(agent.cwd)
    assert agent.write("report.md", "Short.\n") == SILENT
    assert "[overwrite]" in agent.write("../report.md", "Short.\n").objection


def test_edits_are_replayed_only_where_the_result_is_certain(vac):
    agent = prompted(vac, options=OWN)
    edit = {"file_path": "report.md", "old_string": " of the report.", "new_string": ""}
    assert agent.before("Edit", **edit) == SILENT, "ambiguous, so the tool itself will refuse"
    assert agent.before("Edit", **edit, replace_all=True).objection
    assert agent.before("replace", **edit, allow_multiple=True).objection
    steps = [{"old_string": MOST, "new_string": "X"}, {"old_string": "X", "new_string": MOST}]
    assert agent.before("MultiEdit", file_path="report.md", edits=steps) == SILENT
    assert agent.before("MultiEdit", file_path="report.md", edits=steps[:1]).objection
    put(Path("report.md"), OLD.replace("\n", "\r\n"))
    assert agent.edit("report.md", MOST, "").objection


def test_a_deleting_edit_takes_the_line_end_with_it(vac):
    put(Path("report.md"), "Kept, and longer than all of the others together.\n" + "x\n" * 4)
    edit = {"file_path": "report.md", "old_string": "x", "new_string": "", "replace_all": True}
    assert "has 1 line " in prompted(vac, options=OWN).before("Edit", **edit).objection


PATCHES = {
    "context": (UPDATE + marked(" ", FIRST) + CUT, "has 2 lines"),
    "an anchor": (f"{UPDATE}@@ Line 1 of the report.\n{CUT}+New.\n", "has 3 lines"),
    "an anchor below the passage": (f"{UPDATE}@@ Line 9 of the report.\n{CUT}", None),
    "the end of the file": (f"{UPDATE}@@\n{CUT}*** End of File\n", "has 2 lines"),
    "two hunks": (f"{UPDATE}@@\n{marked('-', EARLY)}\n@@\n{marked('-', LATE)}", "has 3 lines"),
    "blanks after lines": (f"{UPDATE}@@\n" + CUT.replace("\n", "  \n"), "has 2 lines"),
    "no context": (f"{UPDATE}@@\n{CUT}@@\n+New.\n+Newer.\n", "has 4 lines"),
    "a passage that is absent": (f"{UPDATE}@@\n{CUT}-Absent.\n", None),
    "deleted and added": (
        "*** Delete File: report.md\n*** Add File: report.md\n+One.\n+Two.\n",
        "has 2 lines",
    ),
    "a second file": (f"{UPDATE}@@\n+New.\n*** Add File: b.md\n+New.\n", "[delivery] b.md"),
    "a move": (f"{UPDATE}*** Move to: b.md\n@@\n+New.\n", "[delivery] b.md"),
    "a deletion": ("*** Delete File: kept.md\n", "protected"),
}


@pytest.mark.parametrize(("body", "cause"), PATCHES.values(), ids=PATCHES)
def test_a_patch_is_judged_by_what_it_would_leave(vac, body, cause):
    put(Path("kept.md"), "Kept.\n")
    agent = prompted(vac, "codex", options="--require report.md --protect kept.md")
    answer = agent.before("apply_patch", command=patch(body))
    assert cause in answer.objection if cause else answer == SILENT


@pytest.mark.parametrize("is_mended", [True, False])
def test_an_edit_may_break_a_file_until_done(vac, is_mended):
    put(Path("app.py"), CODE)
    agent = prompted(vac)
    edit = {"file_path": "app.py", "old_string": "return 3\n", "new_string": "return (3\n"}
    assert agent.before("Edit", **edit) == SILENT
    put(Path("app.py"), CODE.replace("return 3\n", "return (3\n"))
    assert agent.after("Edit", **edit) == SILENT
    if is_mended:
        agent.writes("app.py", CODE.replace("return 3\n", "return (3)\n"))
    assert agent.done() == SILENT if is_mended else "app.py" in agent.done().objection


def test_an_edit_that_leaves_conflict_markers_is_blocked_at_once(vac):
    agent = prompted(vac)
    agent.writes("new.py", CODE)
    leak = "    return 3\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"
    assert "[malformed]" in agent.edit("new.py", "    return 3\n", leak).objection


@pytest.mark.parametrize("kind", ["codex", "gemini"])
def test_an_edit_that_matches_loosely_is_judged_afterwards(vac, kind):
    put(Path("src/app.py"), CODE)
    agent = prompted(vac, kind)
    old, new = CODE[CODE.index("def f9") :].replace("    ", " "), ELIDED[ELIDED.index("#") :]
    if kind == "codex":
        body = f"*** Update File: src/app.py\n@@\n{marked('-', old)}{marked('+', new)}"
        tool, call = "apply_patch", {"command": patch(body)}
    else:
        tool, call = "replace", {"file_path": "app.py", "old_string": old, "new_string": new}
    assert agent.before(tool, **call) == SILENT
    put(Path("src/app.py"), ELIDED)
    assert "[overwrite] src/app.py" in agent.after(tool, **call).objection
    assert "src/app.py" in agent.done().objection
    assert vac(remedy(told(agent.done())))[0] == 0 and text_of("src/app.py") == CODE


def test_gemini_may_name_a_file_by_the_end_of_its_path(vac):
    put(Path("src/app.py"), CODE)
    old, new = CODE[CODE.index("def f9") :], ELIDED[ELIDED.index("#") :]
    edit = {"file_path": "app.py", "old_string": old, "new_string": new}
    assert "[overwrite] src/app.py" in prompted(vac, "gemini").before("replace", **edit).objection
