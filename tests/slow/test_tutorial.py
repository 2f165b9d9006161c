"""The tutorial's commands print what it shows, and the README's picture is of today's output."""

import os
import re
import subprocess
import sysconfig

from kit import PROJECT, needs_toml

from tools import draw_run

STEP = re.compile(r"^```sh\n(.*?)^```\n\n```text\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TASK_ID = re.compile(r"\d{8}-[0-9a-f]{8}")


@needs_toml
def test_the_tutorial(root):
    page = (PROJECT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    steps = STEP.findall(page)
    assert len(steps) == page.count("```sh") > 0
    for commands, shown in steps:
        printed = subprocess.run(
            ["sh", "-c", f"exec 2>&1\n{commands}"],
            cwd=root,
            env={**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1"},
            capture_output=True,
            encoding="utf-8",
        ).stdout
        passages = map(re.escape, shown.strip().split("\n...\n"))
        assert re.search(".*".join(passages), printed, re.DOTALL), printed


def test_the_picture():
    drawn = (PROJECT / "docs" / "run.svg").read_text(encoding="utf-8")
    fresh = draw_run.picture(draw_run.session())
    assert TASK_ID.sub("", drawn) == TASK_ID.sub("", fresh), "run tools/draw_run.py"
