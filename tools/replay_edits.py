"""Send real agents' search-and-replace calls through `write_file`, and compare the bytes.

    python tools/replay_edits.py REPOSITORY...

Each repository needs the branch of Claude Code transcripts that `real_edits` reads. A transcript
holds the file before each call and the patch that the agent's own tool made, so the result is
compared with that patch. The gates on content are off: this measures the edit alone.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from real_edits import Edit, Repository, transcript_edits

from vac import Workspace, WriteTool
from vac.edits import replaced

SAME = "the same bytes"
SAME_BUT_TABS = "the same, but the patch shows leading tabs as spaces"
LINE_END = "a deletion, where their tool also took the next line end"
REDACTED = "not comparable: the transcript is redacted"
DIFFERENT = "DIFFERENT"


def through_vac(ws: Workspace, edit: Edit) -> str | None:
    """The file after the call, or None if the call was refused."""
    assert edit.old is not None and edit.search is not None and edit.replacement is not None
    if edit.everywhere:  # The tool has no such call, but the hook replays it with the same code.
        return replaced(edit.old.decode(), edit.search, edit.replacement, everywhere=True)
    file = ws.root / "file"
    file.write_bytes(edit.old)
    call = {"path": file.name, "replace": edit.search, "content": edit.replacement}
    return None if WriteTool(ws).call(call).is_error else file.read_bytes().decode()


def through_their_tool(edit: Edit) -> str:
    """The old file with the recorded patch applied."""
    assert edit.old is not None
    old, position = edit.old.decode().split("\n"), 0
    new: list[str] = []
    for hunk in edit.hunks:
        start = hunk["oldStart"] - 1
        new += old[position:start]
        position = start
        for line in hunk["lines"]:
            if line.startswith("+"):
                new.append(line[1:])
            elif line.startswith(" "):
                new.append(old[position])
            position += line.startswith((" ", "-"))
    return "\n".join(new + old[position:])


def as_displayed(text: str) -> str:
    return re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)


def compare(edit: Edit, ours: str | None) -> str:
    assert edit.old is not None and edit.search is not None and edit.replacement is not None
    theirs = through_their_tool(edit)
    # The plain replacement vouches for the tabs that the patch does not show.
    if ours is None or ours.encode() != edit.new:
        return DIFFERENT
    if ours == theirs:
        return SAME
    if as_displayed(ours) == as_displayed(theirs):
        return SAME_BUT_TABS
    without_line = edit.old.decode().replace(edit.search + "\n", "")
    if not edit.replacement and as_displayed(without_line) == as_displayed(theirs):
        return LINE_END
    return REDACTED if "REDACTED" in edit.replacement else DIFFERENT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    paths = parser.parse_args().repositories
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        ws = Workspace.idle(folder, locks=False)
        for path in paths:
            with Repository(path) as repository:
                for edit in transcript_edits(repository.transcript_lines()):
                    if not edit.search:
                        continue
                    outcome = compare(edit, through_vac(ws, edit))
                    outcomes[outcome] += 1
                    if outcome == DIFFERENT:
                        print(f"different: {edit.source} {edit.path!r}")
    for outcome, count in [("edits", outcomes.total()), *outcomes.most_common()]:
        print(f"{count:6} {outcome}")
    return 1 if outcomes[DIFFERENT] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
