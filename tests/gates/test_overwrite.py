"""Gate 3: what is there is not destroyed."""

import tempfile
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import SMALL, TEXT, as_ordinary_user, listing, needs_modes, put, refused, rows, sha

from vac import Workspace, WriteRefused
from vac.read.change import Change
from vac.read.version import Version


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        (rows(8), rows(4), True),
        (rows(9), rows(4, "a much longer row"), False),
        (rows(8), "-\n" * 8, False),
        (rows(4), "x\n", False),
        ("a\nb\nc\nd", "a, b, c and d", False),
        (rows(3), "x\n", True),
        ("x" * 1023, "x", True),
        ("x" * 1024, "x" * 511, False),
        ("x" * 1024, "x" * 512, True),
        (rows(9000), rows(4500), True),
        (rows(9001), rows(4500) + "x" * 50_000, True),
        (rows(9003), rows(4500) + "x" * 50_000, False),
        ("x" * 50_000 + "\n" * 9, "x" * 50_000 + "\n" * 4, False),
        (rows(8).encode("utf-16"), rows(4), True),
        (rows(8).encode("utf-16-le"), rows(4), True),
        (rows(8).encode("utf-32"), rows(3), False),
        (b"\xff\n" * 50, b"\xff" * 100, True),
        (b"\xff" * 5000, b"\xff" * 100, False),
    ],
    ids=lambda value: value if isinstance(value, bool) else len(value),
)
def test_halving(root, old, new, passes):
    ws = Workspace(put(root / "a.txt", old).parent)
    if passes:
        before = listing(root)
        assert ws.guard_overwrite("a.txt", new) is None and listing(root) == before
        ws.write_and_verify("a.txt", new)
        assert listing(root) == {"a.txt": new if isinstance(new, bytes) else new.encode()}
        return
    for attempt in ws.guard_overwrite, ws.write_and_verify:
        with refused("overwrite", root) as caught:
            attempt("a.txt", new)
        detail = caught.value.detail
        assert "whole content" in detail and "append" not in detail and "pad" not in detail


def test_a_file_is_not_eaten_a_tenth_at_a_time(root, ledger):
    ws = Workspace(put(root / "a.txt", rows(100)).parent, ["a.txt"], ledger=ledger)
    ws.write_and_verify("a.txt", rows(50, "new"), append=True)
    for count in 90, 70, 50:
        ws.write_and_verify("a.txt", rows(count))
    with refused("overwrite", root) as caught:
        ws.write_and_verify("a.txt", rows(49))
    assert "100 lines" in caught.value.detail
    ws.end_task()
    for count in 30, 20, 10:
        assert ws.write_and_verify("a.txt", rows(count)).lines == count


@pytest.mark.parametrize("allow_shrink", [True, ["*.csv", "*.docx"]])
def test_allow_shrink_lifts_halving_and_nothing_else(root, allow_shrink):
    for name in "a.csv", "a.txt":
        put(root / name, rows(100))
    put(root / "a.docx", b"PK\3\4\0\0" * 10)
    ws = Workspace(root, ["a.csv"], allow=["*"], allow_shrink=allow_shrink)
    assert ws.write_and_verify("a.csv", "x\n1\n").delivery_complete
    for name in ["a.docx"] if allow_shrink is True else ["a.docx", "a.txt"]:
        with refused("overwrite", root):
            ws.write_and_verify(name, TEXT)


def test_guard_overwrite_is_gate_3_alone(root):
    ws = Workspace(root, ["a.md"], min_bytes=99)
    assert ws.guard_overwrite("new/other.json", "") is None and listing(root) == {}


@pytest.mark.parametrize("append", [False, True])
def test_a_read_only_file(root, append):
    put(root / "a.md", "old\n").chmod(0o444)
    with refused("overwrite", root):
        Workspace(root, allow_shrink=True).write_and_verify("a.md", TEXT, append)
    (root / "a.md").chmod(0o644)


@needs_modes
def test_a_file_that_cannot_be_read():
    def job():
        ws = Workspace(root, ["a.md"])
        for append in False, True:
            with pytest.raises(WriteRefused, match=r"\[overwrite\].*cannot be read"):
                ws.write_and_verify("a.md", TEXT, append)
        assert ws.delivery_state()["unverified"] == ["a.md"]
        (root / "a.md").chmod(0o600)
        pytest.raises(WriteRefused, ws.adopt, "a.md").match("stale")

    with tempfile.TemporaryDirectory() as name:
        put((root := Path(name)) / "a.md", "old\n").chmod(0o200)
        as_ordinary_user(root, job)
        assert listing(root) == {"a.md": b"old\n"}


def test_a_huge_old_file_is_judged_without_holding_it(root):
    size = put(root / "a.txt", rows(1000) * 1000).stat().st_size
    ws = Workspace(root, max_bytes=100, limits=SMALL)
    ws.write_and_verify("warm-up.txt", TEXT)
    tracemalloc.start()
    with pytest.raises(WriteRefused, match="1000000 lines"):
        ws.write_and_verify("a.txt", TEXT)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size / 3


PIECES = st.lists(st.sampled_from([b"a", b"b", b"\n", b"c\n" * 40_000]), max_size=6).map(b"".join)


@settings(derandomize=True, database=None, deadline=None)
@given(PIECES, PIECES, PIECES, PIECES)
def test_the_span_holds_all_that_changed_in_whole_lines(head, before, after, tail):
    old, new = head + before + tail, head + after + tail
    change = Change("a", Version(old), Version(new))
    start, rest = change.start, new[change.start + len(change.added) :]
    assert old == new[:start] + change.removed + rest and head.rfind(b"\n") < start
    assert all(part.endswith(b"\n") for part in (new[:start], change.added * bool(rest)) if part)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(PIECES, max_size=4))
def test_a_file_that_is_read_in_pieces_has_the_figures_of_the_whole(tmp_path_factory, chunks):
    data, root = b"".join([b"a", *chunks]), tmp_path_factory.mktemp("root")
    ws = Workspace(root, ["a"], limits=SMALL)
    receipt = ws.adopt(put(root / "a", data))
    lines = len(data.splitlines())
    assert (receipt.bytes, receipt.lines, receipt.sha256) == (len(data), lines, sha(data))
