"""What a newcomer runs first: the demo, the examples, and the code in the manual."""

import os
import re
import subprocess
import sys

import pytest
from kit import PROJECT, listing, needs_toml

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- needs: .*-->\n)?```python\n((?s:.*?))^```$", re.MULTILINE)


def blocks(page):
    return [code for needs, code in BLOCK.findall(page.read_text(encoding="utf-8")) if not needs]


def example(folder, name, *arguments):
    """Run with no site-packages, as from a bare clone, on a cp1252 console."""
    temp = dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(folder))
    done = subprocess.run(
        [sys.executable, "-S", PROJECT / "examples" / name, *arguments],
        env={**os.environ, **temp, "PYTHONIOENCODING": "cp1252", "PYTHONPATH": ""},
        cwd=folder,
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert listing(folder) == {}
    return " ".join(done.stdout.decode("ascii").split())


def test_the_demo(root):
    story = [
        "delivery] report_final.md",
        "(empty)",
        "not done",
        "delivery] NOTES.md",
        "complete: True",
    ]
    assert re.search(".*".join(map(re.escape, story)), example(root, "bench.py"))


def test_the_demo_of_the_gates(root):
    story = [
        "[delivery]",
        "[empty]",
        "[overwrite]",
        "other bytes",
        "report.md (29",
        "complete: False",
    ]
    assert re.search(".*".join(map(re.escape, story)), example(root, "bench.py", "--gates"))


@needs_toml
def test_the_nightly_job(root):
    story = ["[check] report.md", "gives 25", "All required files are delivered", "[25 works]"]
    assert re.search(".*".join(map(re.escape, story)), example(root, "nightly/job.py"))


def test_a_pool_of_workers(root):
    assert example(root, "workers.py").endswith("chapter-4.md 26 bytes complete: True")


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_manuals_code_runs(page, root, monkeypatch):
    monkeypatch.chdir(root)
    exec(compile("\n".join(blocks(page)), page.name, "exec"), {"__name__": "__main__"})


def anchors(page):
    """As GitHub names them."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|``.*?``|`[^`]*`", "", page.read_text(encoding="utf-8"))
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / link if link else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), f"{link}#{anchor}"
