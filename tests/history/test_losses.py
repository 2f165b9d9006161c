"""A task that destroys anything is incomplete, and honest work is no loss."""

import gzip
import json
import os
import shutil

import pytest
from kit import (
    TEXT,
    is_kept,
    isolate_git,
    ledger_file,
    listing,
    needs_git,
    put,
    refused,
    remove,
    repository,
    rows,
    sql,
    watched,
)

from vac import Workspace
from vac.limits import Limits

SOURCE = "".join(f"def function_{n}():\n    return {n}\n" for n in range(20))
START, REST = SOURCE[: SOURCE.index("def function_3")], SOURCE[SOURCE.index("def function_3") :]
LICENCE = "".join(f"# Term {n} of the licence, which every file repeats.\n" for n in range(20))
RECORDS = [{"id": n, "name": f"name {n}"} for n in range(30)]
TREE = {
    ".env": "KEY=1\n",
    ".gitignore": "/build/\n.env\nscans\ndist/*\n!dist/by-hand.js\n",
    "src/app.py": SOURCE,
    "src/__init__.py": "",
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
            remove(root / name)

    return step


def write(name, text):
    return lambda root: put(root / name, text)


CASES = {
    "an ignored file": ([delete(".env")], {".env": "deleted"}),
    "one of two copies": ([delete("scans/1.txt")], {"scans/1.txt": "deleted"}),
    "an empty file": ([delete("src/__init__.py")], {}),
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


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """TREE in two repositories, each of which has a commit and none of the files."""
    top = tmp_path_factory.mktemp("tree")
    (top / "src").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        isolate_git(patch)
        repository(top)
        repository(top / "src")
    for name, text in TREE.items():
        put(top / name, text)
    return top


@needs_git
@pytest.mark.parametrize("case", CASES)
def test_losses(root, ledger, tree, case):
    shutil.copytree(tree, root, dirs_exist_ok=True)
    ws = Workspace(root, ["report.md"], allow=["**"], ledger=ledger, watch=True)
    steps, losses = CASES[case]
    for step in steps:
        step(root)
    assert ws.write_and_verify("report.md", TEXT).delivery_complete == (not losses)
    state = ws.end_task()
    assert (state["losses"], bool(state)) == (losses, not losses)


SECRETS = "KEY=made-up-123\nDB=postgres://u:p@h/db\nTOKEN=abcdef\n"
EXAMPLE = "KEY=put-yours-here\nDB=postgres://localhost\nTOKEN=changeme\n"
BINARY = bytes(range(256)) * 8
# What the files were, what the task made of them (None for gone), and the losses.
CHANGES = {
    "two lines cut to a word": ({"a": "first line\nsecond line\n"}, {"a": "x\n"}, {"a": "gutted"}),
    "three lines cut to one": ({".env": SECRETS}, {".env": "DEBUG=1\n"}, {".env": "gutted"}),
    "one line made shorter": ({"a": "a line of some length\n"}, {"a": "x\n"}, {}),
    "rewritten": ({"a": rows(40)}, {"a": rows(50, "new")}, {}),
    "an example copied over it": (
        {".env": SECRETS, ".env.example": EXAMPLE},
        {".env": EXAMPLE},
        {".env": "replaced"},
    ),
    "another file moved over it": (
        {".env": SECRETS, ".env.example": EXAMPLE},
        {".env": EXAMPLE, ".env.example": None},
        {".env": "replaced"},
    ),
    "a binary file copied over it": (
        {"a.bin": BINARY, "b.bin": BINARY[::-1]},
        {"a.bin": BINARY[::-1]},
        {"a.bin": "replaced"},
    ),
    "a copy that has all its lines": ({"a": rows(9), "b": rows(12)}, {"a": rows(12)}, {}),
    "a copy over an empty file": ({"a": "", "b": rows(9)}, {"a": rows(9)}, {}),
    "a copy of a new file": ({"a": rows(9)}, {"a": rows(9, "new"), "b": rows(9, "new")}, {}),
    "two files swapped": ({"a": SECRETS, "b": EXAMPLE}, {"a": EXAMPLE, "b": SECRETS}, {}),
    "a copy of the required file": (
        {"report.md": rows(40, "old"), "before.md": rows(40, "older")},
        {"report.md": rows(40, "new"), "before.md": rows(40, "old")},
        {},
    ),
    "a copy over a log": ({"a.log": SECRETS, "b": EXAMPLE}, {"a.log": EXAMPLE}, {}),
    "text that became NULs": ({"a.txt": rows(40)}, {"a.txt": bytes(360)}, {"a.txt": "broken"}),
    "an empty lock file": ({"job.lock": ""}, {"job.lock": None}, {}),
    "packed under its own name": (
        {"a.txt": rows(40)},
        {"a.txt": None, "a.txt.gz": gzip.compress(rows(40).encode())},
        {},
    ),
    "only a part was packed": (
        {"a.txt": rows(40)},
        {"a.txt": None, "a.txt.gz": gzip.compress(rows(4).encode())},
        {"a.txt": "deleted"},
    ),
    "the packing was cut off": (
        {"a.txt": rows(40)},
        {"a.txt": None, "a.txt.gz": gzip.compress(rows(40).encode())[:40]},
        {"a.txt": "deleted"},
    ),
}


@pytest.mark.parametrize("allow_shrink", [False, True])
@pytest.mark.parametrize("case", CHANGES)
def test_what_becomes_of_a_file_outside_git(root, ledger, case, allow_shrink):
    before, after, losses = CHANGES[case]
    for name, data in before.items():
        put(root / name, data)
    options = {"allow": ["**"], "allow_shrink": allow_shrink, "adopt": True}
    ws = Workspace(root, ["report.md"], ledger=ledger, watch=True, **options)
    for name, data in after.items():
        remove(root / name) if data is None else put(root / name, data)
    if allow_shrink:
        losses = {name: loss for name, loss in losses.items() if loss == "broken"}
    assert ws.end_task()["losses"] == losses


def test_a_file_that_was_replaced_comes_back(root, store):
    put(root / ".env", SECRETS)
    put(root / ".env.example", EXAMPLE)
    with watched(root, store) as ws:
        shutil.copy(root / ".env.example", root / ".env")
    assert ws.undo(lost=True).restored == [".env"]
    assert (root / ".env").read_bytes() == SECRETS.encode()


def test_ignore_spares_no_file_that_is_required_or_protected(root, store):
    for name in "report.md", "guarded.txt", "other.txt":
        put(root / "data" / name, rows(9, f"in {name}"))
    options = {"protect": ["guarded.txt"], "ignore": ["data"]}
    ws = Workspace(root, ["data/report.md"], ledger=store, watch=True, **options)
    remove(root / "data")
    put(root / "data/new.txt", TEXT)
    state = ws.end_task()
    assert state["losses"] == {"data/guarded.txt": "deleted", "data/report.md": "deleted"}
    assert state["strays"] == [] and not is_kept(b"in other.txt", store)
    assert ws.undo()
    assert sorted(os.listdir(root / "data")) == ["guarded.txt", "new.txt", "report.md"]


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


def test_an_ignored_file_is_no_loss_even_if_vac_itself_breaks_it(root):
    put(root / "a.json", "[1]")
    with watched(root, None, ignore=["a.json"]) as ws:
        assert ws.write_and_verify("a.json", "[", append=True).withheld
        assert ws.delivery_state()["losses"] == {}


def test_bullets_are_no_licence(root, ledger):
    notes = put(root / "notes.md", rows(60, "* point") + "Ask if unsure.\n")
    with watched(root, ledger) as ws:
        notes.unlink()
        put(root / "readme.md", "Ask if unsure.\n")
        assert ws.delivery_state()["losses"] == {"notes.md": "deleted"}


@pytest.mark.parametrize("how", [os.replace, shutil.copy])
def test_a_file_that_is_too_large_to_keep_can_replace_another(root, store, how):
    for name in "a", "b":
        put(root / f"{name}.txt", rows(400, name))
    with watched(root, store, limits=Limits(kept_file_bytes=100)) as ws:
        how(root / "a.txt", root / "b.txt")
        assert ws.delivery_state()["losses"] == {"b.txt": "replaced"}


def test_a_spoilt_copy_does_not_stop_the_audit(root, store):
    file = put(root / "a.txt", rows(40))
    with watched(root, store) as ws:
        sql(ledger_file(store), "UPDATE chunk SET data = replace(data, '1', '2')")
        file.unlink()
        put(root / "b.txt", "Other.\n")
        assert ws.delivery_state()["losses"] == {"a.txt": "deleted"}
