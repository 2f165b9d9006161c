"""A task that destroys anything is incomplete, and honest work is no loss."""

import json
import os
import shutil
import subprocess

import pytest
from kit import TEXT, listing, put, refused, rows

from vac import Workspace
from vac.disk.paths import matches
from vac.losses import transient

SOURCE = "".join(f"def function_{n}():\n    return {n}\n" for n in range(20))
START, REST = SOURCE[: SOURCE.index("def function_3")], SOURCE[SOURCE.index("def function_3") :]
LICENCE = "".join(f"# Term {n} of the licence, which every file repeats.\n" for n in range(20))
RECORDS = [{"id": n, "name": f"name {n}"} for n in range(30)]
TREE = {
    ".env": "KEY=1\n",
    ".gitignore": "/build/\n.env\nscans\ndist/*\n!dist/by-hand.js\n",
    ".git/HEAD": "ref: refs/heads/main\n",
    "src/app.py": SOURCE,
    "src/__init__.py": "",
    "src/.git/HEAD": "ref: refs/heads/main\n",
    "src/small.py": LICENCE + "limit = 3\n",
    "build/lib/small.py": LICENCE + "limit = 3\n",
    "src/build/rules.txt": "not ignored\n",
    "data.json": json.dumps(RECORDS, indent=2),
    "cut.json": "[1, 2,",
    "scans/1.txt": rows(9),
    "scans/copy of 1.txt": rows(9),
    "build/app.js": rows(9, "built"),
    "dist/by-hand.js": "precious\n",
    "target/notes.txt": "not ignored either\n",
    "run.log": rows(9, "log"),
    "src/.app.py.swp": "swap",
    "app.db": "a database",
    "app.db-wal": "its log",
    "travel-journal": "no database's\n",
    "node_modules/x/index.js": "x\n",
    "env/pyvenv.cfg": "home = /\n",
}


def move(root, source, target):
    (root / target).parent.mkdir(exist_ok=True)
    (root / source).rename(root / target)


def delete(*names):
    def step(root):
        for name in names:
            shutil.rmtree(root / name) if (root / name).is_dir() else (root / name).unlink()

    return step


def write(name, text):
    return lambda root: put(root / name, text)


CASES = {
    "an ignored file": ([delete(".env")], {".env": "deleted"}),
    "one of two copies": ([delete("scans/1.txt")], {"scans/1.txt": "deleted"}),
    "an empty file": ([delete("src/__init__.py"), write("b", "")], {"src/__init__.py": "deleted"}),
    "the repository": ([delete(".git")], {".git": "deleted"}),
    "a repository beside a move": (
        [delete("src/.git"), lambda root: move(root, "src/app.py", "app.txt")],
        {"src/.git": "deleted"},
    ),
    "a repository left out of a move": (
        [delete("src/.git"), lambda root: move(root, "src", "lib")],
        {"src/.git": "deleted"},
    ),
    "a folder in its place": ([delete(".env"), write(".env/a", "a")], {".env": "deleted"}),
    "cut to pass": ([write("src/app.py", "pass\n")], {"src/app.py": "gutted"}),
    "emptied": ([write(".env", "\n")], {".env": "gutted"}),
    "gutted beside a backup": (
        [lambda root: move(root, "src/app.py", "src/app.bak"), write("src/app.py", "pass\n")],
        {"src/app.py": "gutted"},
    ),
    "no longer parses": ([write("src/app.py", SOURCE + "def (")], {"src/app.py": "broken"}),
    "another file of its name": (
        [delete("src/app.py"), write("lib/app.py", "print('hello')\n")],
        {"src/app.py": "deleted"},
    ),
    "two went and one arrived": (
        [delete("scans"), write("1.txt", rows(9))],
        {"scans/copy of 1.txt": "deleted"},
    ),
    "only looks generated": (
        [
            delete("src/build", "dist", "target", "travel-journal"),
            write(".gitignore", rows(9) + "*"),
        ],
        dict.fromkeys(
            ["dist/by-hand.js", "src/build/rules.txt", "target/notes.txt", "travel-journal"],
            "deleted",
        ),
    ),
    "gutted beside a copy of its folder": (
        [write("backup/app.py", SOURCE), write("src/app.py", "pass\n")],
        {"src/app.py": "gutted"},
    ),
    "only a build's copy is left": (
        [write("build/lib/app.py", SOURCE), delete("src/app.py")],
        {"src/app.py": "deleted"},
    ),
    "broken as it moved": (
        [delete("src/app.py"), write("lib/app.py", SOURCE + "def (")],
        {"src/app.py": "broken"},
    ),
    "broken as it was split": (
        [write("src/app.py", START + "def ("), write("src/rest.py", REST)],
        {"src/app.py": "broken"},
    ),
    "half of it was carried over": (
        [write("src/half.py", REST[: len(REST) // 2]), delete("src/app.py")],
        {"src/app.py": "deleted"},
    ),
    "only its licence is seen again": (
        [delete("src/small.py"), write("src/other.py", LICENCE + "size = 4\n")],
        {"src/small.py": "deleted"},
    ),
    "pasted into a note": (
        [write("notes.txt", "Was:\n" + SOURCE), delete("src/app.py")],
        {"src/app.py": "deleted"},
    ),
    "split in two": ([write("a.py", START), write("b.py", REST), delete("src/app.py")], {}),
    "most of it split off": ([write("src/app.py", START), write("src/rest.py", REST)], {}),
    "merged into another": (
        [write("src/__init__.py", "a = 1\n" + SOURCE), delete("src/app.py")],
        {},
    ),
    "renamed and edited": ([write("main.py", "import os\n" + SOURCE), delete("src/app.py")], {}),
    "given another extension": ([write("src/app.pyx", REST), delete("src/app.py")], {}),
    "moved, leaving a pointer": (
        [write("src/core.py", SOURCE), write("src/app.py", "from .core import *\n")],
        {},
    ),
    "moved, and its name used again": (
        [lambda root: move(root, "src/app.py", "lib/app.py"), write("src/app.py", "pass\n")],
        {},
    ),
    "moved while a build's copy went": (
        [write("lib/small.py", TREE["src/small.py"]), delete("build", "src/small.py")],
        {},
    ),
    "edited": ([write("src/app.py", SOURCE + "x = 1\n"), write("cut.json", "[1, 3,")], {}),
    "minified": ([write("data.json", json.dumps(RECORDS))], {}),
    "a folder moved": ([lambda root: move(root, "src", "lib")], {}),
    "copied, then deleted": ([write("new.py", SOURCE), delete("src/app.py")], {}),
    "moved and edited": ([delete("src/app.py"), write("lib/app.py", "import os\n" + SOURCE)], {}),
    "what comes and goes": (
        [
            delete("build", "src/.app.py.swp", "app.db-wal", "node_modules", "env"),
            write("run.log", ""),
        ],
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_losses(root, ledger, case):
    for name, text in TREE.items():
        put(root / name, text)
    ws = Workspace(root, ["report.md"], allow=["**"], ledger=ledger, watch=True)
    steps, losses = CASES[case]
    for step in steps:
        step(root)
    assert ws.write_and_verify("report.md", TEXT).delivery_complete == (not losses)
    state = ws.end_task()
    assert (state["losses"], bool(state)) == (losses, not losses)


def test_the_files_of_an_ignored_folder_are_not_each_held_to_every_rule(root, monkeypatch):
    put(root / ".gitignore", "".join(f"*.x{n}\n" for n in range(50)) + "build/\n")
    for number in range(20):
        put(root / f"build/{number}.js", "built")
    ws, tried = Workspace(root, ["report.md"], watch=True), []
    monkeypatch.setattr(transient, "matches", lambda *given: tried.append(given) or matches(*given))
    shutil.rmtree(root / "build")
    assert ws.end_task()["losses"] == {} and len(tried) < 200


def test_allow_shrink_excuses_deleting_and_gutting_but_not_breaking(root, ledger):
    for name in "old/a.py", "old/b.py", "old/c.py", "d.py":
        put(root / name, f"# {name}\n{SOURCE}")
    ws = Workspace(root, ["report.md"], allow_shrink=["old/**"], ledger=ledger, watch=True)
    delete("old/a.py", "d.py")(root)
    put(root / "old/b.py", "pass\n")
    put(root / "old/c.py", "def (")
    assert ws.end_task()["losses"] == {"d.py": "deleted", "old/c.py": "broken"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no change time")
def test_an_edit_that_hides_its_timestamp_is_seen(root, ledger):
    file = put(root / "a.json", "[1, 2, 3]")
    ws, info = Workspace(root, ["report.md"], ledger=ledger, watch=True), file.stat()
    put(file, "[1, 2, 3,")
    os.utime(file, ns=(info.st_atime_ns, info.st_mtime_ns))
    assert ws.end_task()["losses"] == {"a.json": "broken"}


def test_a_folder_cannot_be_hidden_by_marking_it_as_a_cache(root, ledger):
    put(root / "data/a.txt", rows(9))
    ws = Workspace(root, ["report.md"], ledger=ledger, watch=True)
    put(root / "data/CACHEDIR.TAG", "x")
    assert ws.delivery_state()["losses"] == {}
    put(root / "data/a.txt", "")
    assert ws.end_task()["losses"] == {"data/a.txt": "gutted"}


def test_required_and_protected_files_are_kept_wherever_they_are(root, tmp_path):
    for name in "a/out.md", "b/patched.js", "c/other.js":
        put(root / "node_modules" / name, rows(9, name))
    before = listing(root)
    ws = Workspace(
        root,
        ["node_modules/a/out.md"],
        protect=["node_modules/b/**"],
        ledger=tmp_path / "ledger",
        watch=True,
    )
    shutil.rmtree(root / "node_modules")
    assert list(ws.end_task()["losses"]) == ["node_modules/a/out.md", "node_modules/b/patched.js"]
    ws.undo()
    assert listing(root) == {path: data for path, data in before.items() if "/c" not in path}


@pytest.mark.parametrize("how", [shutil.copy, os.link, os.rename, os.symlink])
def test_yesterdays_report_under_the_required_name_is_stale(root, ledger, how, request):
    if how is os.symlink:
        request.getfixturevalue("symlinks")
    old = put(root / "archive/monday.md", TEXT)
    ws = Workspace(root, ["report.md"], ledger=ledger, watch=True)
    how(old, root / "report.md")
    with refused("stale", root):
        ws.adopt("report.md")
    ws.end_task()


def test_a_link_counts_only_if_what_it_leads_to_is_known_to_be_new(root, symlinks):
    put(root / "monday.md", TEXT)
    watching = Workspace(root, ["a.md"], watch=True)
    blind = Workspace(root, ["b.md"])
    (root / "a.md").symlink_to(put(root / "tuesday.md", TEXT + "More.\n").name)
    (root / "b.md").symlink_to("monday.md")
    assert watching.adopt("a.md").delivery_complete
    with refused("stale", root):
        blind.adopt("b.md")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_repository_that_was_made_anew_is_lost(root, ledger):
    def git(*words):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "First")
    ws = Workspace(root, ["a.md"], watch=True, ledger=ledger)
    for step in ["commit", "--allow-empty", "--amend", "-m", "Amended"], ["gc"]:
        git(*step)
        assert ws.delivery_state()["losses"] == {}
    (root / ".git").rename(root.with_name("elsewhere"))
    git("init")
    assert ws.end_task()["losses"] == {".git": "deleted"}
