"""No path leads out of the root, or to anything but a regular file."""

import os
from pathlib import PurePosixPath

import pytest
from kit import LOCK_NAME, TEMP_NAME, TEXT, WINDOWS, listing, needs_fifo, put, refused

from vac import Workspace, WriteRefused

RESERVED = [
    "CON",
    "nul.txt",
    "Com1.md",
    "LPT\xb9",
    "aux .md",
    "a.",
    "a ",
    "ab:c",
    "a?",
    "a|b",
    'a"',
]


@pytest.fixture(params=[True, False], ids=["locks", "no locks"])
def ws(root, request):
    return Workspace(root, locks=request.param)


@pytest.mark.parametrize(
    "path",
    ["../a", "x/../../a", "..\\a", "/a", "\\a", "~/a", "~\\a", "Q:\\a", "Q:a", "../root2/a", ".."],
)
def test_escape(ws, path):
    with refused("escape", ws.root.parent):
        ws.write_and_verify(path, TEXT)
    pytest.raises(WriteRefused, ws.resolve, path)


@pytest.mark.parametrize(
    "path",
    [
        *(None, 3, b"a.md", ["a.md"], "", "  ", ".", "x/..", "out/", "out\\", "out/."),
        *("a\0b", "a\nb", "a\x1b[2J", "a\x7f", "a\x85", "a\ud83d", "a\udc80"),
        *("n" * 256, "new/" + "n" * 256 + "/a", "d/" * 3000 + "a", "x" * 10**6),
        *("folder", "file/a", "file/a/b", TEMP_NAME, LOCK_NAME),
    ],
    ids=lambda path: ascii(path)[:20],
)
def test_invalid(ws, path):
    put(ws.root / "file", "x")
    (ws.root / "folder").mkdir()
    with refused("invalid", ws.root) as caught:
        ws.write_and_verify(path, TEXT)
    assert str(caught.value).isprintable() and len(str(caught.value)) < 1300


@needs_fifo
def test_a_fifo_is_refused_without_waiting(ws):
    os.mkfifo(ws.root / "pipe")
    with refused("invalid", ws.root):
        ws.write_and_verify("pipe", TEXT)


@pytest.mark.parametrize("name", RESERVED, ids=ascii)
def test_names_that_windows_reserves(root, name):
    for path in name, f"x/{name}/a.md":
        if WINDOWS:
            with refused("invalid", root):
                Workspace(root).write_and_verify(path, TEXT)
        else:
            assert Workspace(root).write_and_verify(path, TEXT).path == path


@pytest.mark.parametrize(
    ("path", "lands"),
    [
        *((same, same) for same in ("a..b.md", "..a", "~a.md", ".env", "周报 1.md", "console.md")),
        ("n" * 247 + ".md", "n" * 247 + ".md"),
        ("x\\y/z.md", "x/y/z.md"),
        ("./x//./y.md", "x/y.md"),
        ("x/../y.md", "y.md"),
        ("../root/y.md", "y.md"),
        (PurePosixPath("x/y.md"), "x/y.md"),
    ],
    ids=lambda path: ascii(path)[:20],
)
def test_ordinary_paths(root, path, lands):
    ws = Workspace(root)
    assert ws.resolve(path) == ws.root / lands and listing(root) == {}
    assert ws.write_and_verify(path, TEXT).path == lands
    try:
        os.path.realpath(ws.root / lands)
    except OSError:
        pytest.skip("Wine cannot resolve a path this long")
    assert ws.write_and_verify(ws.root / lands, TEXT).path == lands
    assert {path for path, data in listing(root).items() if data} == {lands}


def test_links_that_lead_out(root, tmp_path, symlinks):
    put(tmp_path / "theirs", "theirs\n")
    for name, to in ("dir", tmp_path), ("file", "../theirs"), ("dangling", "../none"):
        (root / name).symlink_to(to)
    (root / "loop").symlink_to("loop")
    ws = Workspace(root)
    for path in "dir/a.md", "file", "dangling", "dir/../a.md", "loop/../dir/a.md":
        with refused("escape", tmp_path):
            ws.write_and_verify(path, TEXT)
    for path in "loop", "loop/a.md":
        with refused("invalid", tmp_path):
            ws.write_and_verify(path, TEXT)


def test_a_link_inside_is_written_through_and_stays_a_link(root, ledger, symlinks):
    put(root / "data/real.md", "old\n")
    (root / "a.md").symlink_to("data/real.md")
    ws = Workspace(root, ["a.md"], ledger=ledger)
    assert ws.write_and_verify("a.md", TEXT).delivery_complete and ws.verify_all_delivered()
    assert (root / "a.md").is_symlink() and listing(root)["data/real.md"] == TEXT.encode()
    (root / "a.md").unlink()
    (root / "a.md").symlink_to(put(root / "other.md", "other\n"))
    assert ws.delivery_state()["unverified"] == ["a.md"]


def test_a_link_is_no_way_around_a_required_files_floors(root, symlinks):
    (root / "alias.log").symlink_to("a.md")
    ws = Workspace(root, ["a.md"], allow=["*.log"], min_lines=3)
    with refused("too_small", root):
        ws.write_and_verify("alias.log", "x\n")


def test_a_root_reached_through_a_link(root, tmp_path, symlinks):
    (tmp_path / "alias").symlink_to(root)
    ws = Workspace(tmp_path / "alias", ["a.md"])
    (root / "a.md").symlink_to("v/1.md")
    for path in tmp_path / "alias/a.md", "v/../a.md":
        assert ws.write_and_verify(path, TEXT).path == "a.md"
