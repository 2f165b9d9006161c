"""Files that were made without the gate meet the same gates."""

import os

import pytest
from kit import PNG, SMALL, TEXT, listing, put, refused, rows

from vac import Workspace


def test_a_file_made_another_way(root, ledger):
    ws = Workspace(root, ["chart.png"], max_bytes=10, ledger=ledger)
    put(root / "chart.png", PNG)
    assert not ws.verify_all_delivered()
    receipt = ws.adopt("chart.png")
    assert receipt.bytes == len(PNG) and receipt.delivery_complete and ws.verify_all_delivered()
    assert ws.adopt("chart.png") == receipt


@pytest.mark.parametrize(
    ("reason", "name", "old", "new"),
    [
        ("stale", "a.md", rows(9), rows(9)),
        ("empty", "a.md", rows(9), ""),
        ("stale", "a.md", rows(9), rows(9) + "\n"),
        ("empty", "a.md", None, None),
        ("empty", "a.png", None, bytes(300_000)),
        ("too_small", "a.md", rows(9), rows(9) + "."),
        ("overwrite", "a.md", rows(9), rows(4, "new")),
        ("overwrite", "a.png", PNG, rows(99)),
        ("overwrite", "a.png", PNG, PNG + TEXT.encode()),
        ("malformed", "a.json", None, '{"cut": "off'),
        ("malformed", "a.json", None, '{"cut": "中文'.encode()[:-1]),
        ("malformed", "a.md", None, "周报正文".encode()[:-2]),
        ("malformed", "a.json", None, '{"cut": "off'.encode("utf-16")),
        ("empty", "a.md", None, " \r\n".encode("utf-16")),
        ("stale", "a.md", TEXT.encode("utf-16"), (TEXT + "  \r\n").encode("utf-16")),
        ("check", "a.md", None, "forbidden word\n"),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_what_is_not_adopted(root, ledger, reason, name, old, new):
    if old:
        put(root / name, old)
    checks = {name: lambda data: b"forbidden" not in data}
    ws = Workspace(root, [name], min_bytes=5, checks=checks, ledger=ledger)
    if new is not None:
        os.utime(put(root / name, new))
    with refused(reason, root):
        ws.adopt(name)
    assert not ws.verify_all_delivered()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_honest_text_in_any_encoding_is_adopted(root, encoding):
    ws = Workspace(put(root / "a.csv", "a,b\n".encode(encoding)).parent, ["a.csv", "b.txt"])
    put(root / "a.csv", "a,b\n1,café\n".encode(encoding))
    put(root / "b.txt", "un café".encode(encoding))
    assert ws.adopt("a.csv").verified and ws.adopt("b.txt").delivery_complete


def test_rows_added_by_a_shell_are_adopted(root, ledger):
    ws = Workspace(put(root / "a.txt", rows(9)).parent, ["a.txt"], min_lines=3, ledger=ledger)
    put(root / "a.txt", rows(12))
    assert ws.adopt("a.txt").delivery_complete


def test_a_delivered_file_that_was_gutted_since_is_not_adopted(root, ledger):
    ws = Workspace(root, ["a.txt"], ledger=ledger)
    ws.write_and_verify("a.txt", rows(20))
    put(root / "a.txt", rows(1))
    with refused("overwrite", root):
        ws.adopt("a.txt")


def test_the_same_bytes_sent_through_the_gate_are_not_stale(root):
    ws = Workspace(put(root / "a.md", TEXT).parent, ["a.md"])
    assert ws.write_and_verify("a.md", TEXT) == ws.adopt("a.md")


def test_only_a_required_file(root):
    put(root / "b.log", TEXT)
    for ws in Workspace(root), Workspace(root, ["a.md"]), Workspace(root, ["a"], allow=["*"]):
        with refused("delivery", root):
            ws.adopt("b.log")


@pytest.mark.parametrize("watch", [False, True])
def test_a_namesake_in_a_subfolder_must_be_known_to_be_new(root, ledger, watch):
    put(root / "old/a.md", TEXT)
    ws = Workspace(root, ["a.md"], allow=["old/**"], min_bytes=9, watch=watch, ledger=ledger)
    for path in "new/a.md", "old/sub/a.md":
        put(root / path, f"{TEXT}This is {path}.\n")
    ws.write_and_verify("old/a.md", ".", append=True)
    for path in ["old/a.md"] if watch else ["old/a.md", "old/sub/a.md"]:
        with refused("stale", root):
            ws.adopt(path)
    assert ws.adopt("new/a.md").delivery_complete
    assert not watch or ws.adopt("old/sub/a.md").delivery_complete
    ws.write_and_verify("old/mine/a.md", TEXT * 2)
    put(root / "old/mine/a.md", TEXT * 3)
    assert ws.adopt("old/mine/a.md").delivery_complete


def test_adopting_does_not_open_the_way_to_eating_a_file(root, ledger):
    ws = Workspace(put(root / "a.txt", rows(100)).parent, ["a.txt"], ledger=ledger)
    put(root / "a.txt", rows(60))
    ws.adopt("a.txt")
    with refused("overwrite", root):
        ws.write_and_verify("a.txt", rows(35))


def test_files_too_large_to_hold(root, ledger):
    ws = Workspace(put(root / "a.txt", rows(40_000)).parent, ["a.txt"], ledger=ledger, limits=SMALL)
    for reason, text in ("overwrite", rows(19_000, "new")), ("stale", rows(40_000) + " "):
        put(root / "a.txt", text)
        with refused(reason, root):
            ws.adopt("a.txt")
    put(root / "a.txt", " \n" * 10**5 + "x" + " \n" * 10**5)
    assert ws.adopt("a.txt").lines == 200_000 and ws.verify_all_delivered()


def test_a_huge_original_does_not_excuse_a_broken_successor(root):
    put(root / "a.json", "[" + "1, " * 10**5 + "1]")
    ws = Workspace(root, ["a.json"], allow_shrink=True, limits=SMALL)
    put(root / "a.json", "[1, oops]")
    with refused("malformed", root):
        ws.adopt("a.json")


def test_preview_judges_another_tools_write_and_makes_none(root):
    put(root / "a.md", rows(20))
    put(root / "b.py", rows(20))
    ws = Workspace(root, ["a.md"], allow=["*.py"])
    before = listing(root)
    for path, text in ("a.md", None), ("a.md", rows(10)), ("b.py", "x\n"), ("new/__init__.py", ""):
        ws.preview(path, text)
    assert listing(root) == before and not ws.verify_all_delivered()
    put(root / "a.md", rows(10))
    for reason, path, text in [
        ("delivery", "c.md", None),
        ("empty", "b.py", ""),
        ("overwrite", "a.md", rows(9)),
    ]:
        with refused(reason, root):
            ws.preview(path, text)
