"""Shares, disks that ignore case, full disks and mount points, all really mounted."""

import os
import shutil
from contextlib import ExitStack

import pytest
from frozen_ledgers import thaw
from kit import TEXT, events, listing, old_ledger_folder, put, python, refused, rows

from tools.torture import mounts, races
from vac import Workspace, WriteNotVerified
from vac.disk.paths import LOCK_NAME
from vac.limits import Limits

HOLDER = """
import sys, vac
def wait(data):
    print("holding", flush=True)
    return bool(sys.stdin.readline())
vac.Workspace(sys.argv[1], ["a.md"], checks={"a.md": wait}).write_and_verify("a.md", "held\\n")
"""


@pytest.fixture
def mount(tmp_path):
    """Calls a function of `mounts`, and unmounts after the test."""
    with ExitStack() as stack:

        def enter(kind, *arguments, **options):
            try:
                return stack.enter_context(kind(*arguments, **options))
            except mounts.CannotMount as error:
                pytest.skip(str(error))

        yield enter


@pytest.fixture
def clients(mount, root, tmp_path):
    return lambda **options: [mount(mounts.share, root, tmp_path / n, **options) for n in "ab"]


@pytest.mark.parametrize("caches", [False, True], ids=["no caches", "caches"])
@pytest.mark.parametrize("locks", [True, False], ids=["locks forwarded", "locks local"])
def test_two_mounts_of_one_share_take_turns(root, clients, locks, caches):
    views = [*clients(locks=locks, caches=caches)] * 2
    assert races.across_mounts(views, 32, server=root) == 128
    assert set(listing(root)) == {races.NAME, "0.txt", "1.txt", "2.txt", "3.txt"}


def test_the_server_itself_and_a_client_lose_nothing(root, clients):
    assert races.across_mounts([*clients(), root, root], 32, server=root)
    assert not [name for name in listing(root) if name.startswith(".vac")]


def test_a_live_holder_on_another_client_is_waited_for_and_a_dead_one_is_not(root, clients):
    theirs, ours = clients()
    ws = Workspace(ours, limits=Limits(abandoned_seconds=0.1, lock_seconds=0.5))
    with python(HOLDER, theirs) as holder:
        holder.stdout.readline()
        with pytest.raises(WriteNotVerified, match="lock"):
            ws.write_and_verify("b.md", TEXT)
        holder.kill()
    ws.write_and_verify("b.md", TEXT)
    assert [name for name in listing(root) if not name.startswith(".fuse")] == ["b.md"]


def test_a_slow_holder_that_was_taken_for_dead_replaces_nothing(root, clients):
    theirs, ours = clients(locks=False)
    with python(HOLDER, theirs) as holder:
        holder.stdout.readline()
        Workspace(ours, limits=Limits(abandoned_seconds=0.1)).write_and_verify("a.md", TEXT)
        holder.communicate(b"go on\n")
    assert holder.returncode != 0 and listing(root) == {"a.md": TEXT.encode()}


def test_a_failed_write_on_a_share_leaves_no_new_folder(root, clients, monkeypatch):
    ws = Workspace(clients()[0])
    with monkeypatch.context() as patch, pytest.raises(WriteNotVerified):
        patch.setattr(os, "write", lambda fd, data: 0)
        ws.write_and_verify("new/deep/a.md", TEXT)
    assert listing(root) == {}


def test_a_share_is_watched_without_its_lock_counting_as_a_change(clients, ledger):
    ws = Workspace(clients()[0], ["sub/a.md"], watch=True, ledger=ledger)
    ws.write_and_verify("sub/a.md", TEXT)
    state = ws.end_task()
    assert state["complete"] and state["strays"] == []


@pytest.fixture
def exfat(mount, tmp_path):
    return mount(mounts.ignoring_case, tmp_path / "exfat")


@pytest.mark.parametrize(
    "names",
    [
        ("notes.md", "Notes.md", "NOTES.md"),
        ("out/notes.md", "Out/notes.md", "OUT/notes.md"),
        ("größe.md", "GRÖßE.md", "Größe.md"),
    ],
    ids=ascii,
)
def test_spellings_of_one_file_share_a_baseline(exfat, ledger, names):
    put(exfat / names[0], rows(100))
    ws = Workspace(exfat, ["report.md"], allow=["**"], ledger=ledger)
    ws.write_and_verify(names[1], rows(60))
    with refused("overwrite", exfat):
        ws.write_and_verify(names[2], rows(35))
    assert listing(exfat)[names[0]] == rows(60).encode()


def test_a_version_is_restored_under_any_spelling(exfat, tmp_path):
    put(exfat / "notes.md", rows(100))
    ws = Workspace(exfat, ledger=tmp_path / "ledger")
    ws.write_and_verify("Notes.md", rows(60))
    ws.restore("NOTES.md")
    assert listing(exfat) == {"notes.md": rows(100).encode()}


def test_names_that_the_disk_keeps_apart_stay_apart(exfat):
    ws = Workspace(exfat)
    names = "\xe9.md", "e\u0301.md", "stra\xdfe.md", "strasse.md"
    for name in names:
        ws.write_and_verify(name, f"{name}\n")
    ws.write_and_verify("STRASSE.md", "in capitals\n")
    expected = {name: f"{name}\n".encode() for name in names}
    assert listing(exfat) == expected | {"strasse.md": b"in capitals\n"}


def test_a_file_that_is_a_mount_point(mount, root, tmp_path):
    mount(mounts.bound, put(tmp_path / "host.md", "old\n"), put(root / "a.md", ""))
    with pytest.raises(WriteNotVerified, match=r"mount point.*[Mm]ount its folder"):
        Workspace(root).write_and_verify("a.md", TEXT)
    assert listing(root) == {"a.md": b"old\n"}


def test_a_read_only_ledger_disk(mount, root, tmp_path):
    disk = mount(mounts.in_memory, tmp_path / "disk", "ro")
    with pytest.raises(WriteNotVerified, match=r"ledger cannot be written: Read-only.*--ledger"):
        Workspace(root, ["a.md"], ledger=disk / "ledger")


@pytest.mark.parametrize("watch", [False, True])
def test_a_ledger_disk_that_is_too_small(mount, root, tmp_path, watch):
    disk = mount(mounts.in_memory, tmp_path / "disk", "size=256k")
    old = os.urandom(2**20)
    put(root / "a.bin", old)
    with pytest.raises(WriteNotVerified, match=r"ledger cannot be written.*Free some space"):
        Workspace(root, ["a.bin"], ledger=disk / "ledger", watch=watch)
    with pytest.raises(WriteNotVerified, match=r"ledger cannot be written.*Free some space"):
        Workspace(root, ledger=disk / "ledger").write_and_verify("a.bin", old[::-1])
    assert listing(root) == {"a.bin": old}


def test_an_old_ledger_outlasts_a_conversion_that_fills_the_disk(mount, tmp_path):
    disk = mount(mounts.in_memory, tmp_path / "disk", "size=8m")
    root, store, expected = thaw("open", disk)
    free = shutil.disk_usage(disk).free
    filler = put(disk / "filler", bytes(free - 8192))
    before = listing(old_ledger_folder(root, store))
    pytest.raises(WriteNotVerified, Workspace.resume, root, store)
    assert listing(old_ledger_folder(root, store)).items() >= before.items()
    filler.unlink()
    state = Workspace.resume(root, store).delivery_state()
    assert state["written"] == expected["open_state"]["written"]


def test_a_size_that_a_client_has_cached_is_not_believed(root, clients):
    views = clients(caches=True)
    for number in range(6):
        view = views[number % 2]
        Workspace(view).write_and_verify("log.txt", f"row {number:04}\n", append=True)
        (view / "log.txt").stat()
    assert listing(root) == {"log.txt": rows(6).encode()}


def test_a_share_that_gets_the_number_of_an_unmounted_disk_is_a_share(root, clients, tmp_path):
    with ExitStack() as stack:
        try:
            disk = stack.enter_context(mounts.in_memory(tmp_path / "disk", "size=1m"))
        except mounts.CannotMount as error:
            pytest.skip(str(error))
        Workspace(disk).write_and_verify("a.md", TEXT)
    seen = set()
    checks = {"a.md": lambda data: not seen.update(listing(root))}
    Workspace(clients()[0], ["a.md"], checks=checks).write_and_verify("a.md", TEXT)
    assert LOCK_NAME in seen


def test_a_restore_that_fails_is_not_logged_as_done(mount, root, tmp_path):
    mount(mounts.bound, put(tmp_path / "host.md", rows(9)), put(root / "a.md", ""))
    ws = Workspace(root, ["a.md"], ledger=tmp_path / "ledger")
    put(root / "a.md", "ruined\n")
    with pytest.raises(WriteNotVerified, match="mount point"):
        ws.restore("a.md")
    assert "restore" not in events(ws)
