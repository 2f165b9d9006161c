"""A ledger of format 1 or 2 is converted whole, or stays as it is."""

import errno
import itertools
import json
import os
import shutil
import stat
import sys
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pytest
from frozen_ledgers import NAMES, thaw
from kit import (
    MEMORY_DISK,
    events,
    idle,
    ledger_file,
    listing,
    needs_fork,
    old_ledger_folder,
    put,
    refused,
    sha,
    sql,
    with_file_size_limit,
)

from tools.torture import faults
from vac import ContractViolation, Workspace
from vac.errors import VacError
from vac.history import contents, entries, hold, tasks, upgrade
from vac.history.place import tables_of
from vac.history.roots import roots
from vac.history.starts import start_of
from vac.limits import Limits

SIDE_FILES = "-wal", "-shm", "-journal"


@pytest.fixture(params=NAMES)
def frozen(request, tmp_path):
    if request.param == "trees" and sys.platform != "linux":
        pytest.skip("needs links, and a name that is not UTF-8")
    return thaw(request.param, tmp_path)


def count_rows(path):
    table = sql(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return sql(path, f"SELECT count(*) FROM {table}")


def holds(path, version):
    if "rows" in version:
        return count_rows(path) == version["rows"]
    return sha(path.read_bytes()) == version["sha256"]


def check_whole(root, store, expected):
    """Every task and note is there, the open task goes on, and every version comes back."""
    ws = idle(root, store)
    assert events(ws).count("seal") == len(expected["tasks"])
    assert set(events(ws)) >= {note["event"] for note in expected["notes"]}
    if was := expected["open_state"]:
        worker = Workspace.resume(root, store)
        assert [worker.task_id] == [task["id"] for task in expected["tasks"] if task["current"]]
        state = worker.delivery_state()
        assert all(state[key] == was[key] for key in ("written", "missing", "unverified", "files"))
    for version in expected["versions"]:
        if "rows" not in version and not version["path"].endswith(SIDE_FILES):
            ws.restore(version["path"], version["sha256"])
            assert holds(root / version["path"], version), version


def test_it_has_all_its_tasks_notes_and_versions(frozen):
    check_whole(*frozen)


def test_no_time_limit_cuts_it_short_and_the_old_files_go(frozen):
    root, store, expected = frozen
    assert events(idle(root, store, limits=Limits(snapshot_seconds=-1, database_seconds=0)))
    assert not old_ledger_folder(root, store).exists()
    assert sql(ledger_file(store), "PRAGMA user_version") == 3
    check_whole(root, store, expected)


def test_it_has_each_tree_under_its_tasks_number(frozen):
    root, store, expected = frozen
    ws = idle(root, store)
    assert events(ws).count("seal") == len(expected["tasks"])
    for task in expected["tasks"]:
        for path, found in (task["found"] or {}).items():
            left = (task["left"] or task["found"]).get(path)
            if "sha256" in found and found != left and not path.endswith(SIDE_FILES):
                assert ws.undo([root / path], task=str(task["number"])).task == task["id"]
                assert holds(root / path, found), (task["id"], path)


def test_a_ruined_file_still_has_its_start_and_numbers_go_on(frozen):
    root, store, expected = frozen
    ws = idle(root, store)
    for path, sha256 in expected["last_good"].items():
        ws.restore(path)
        versions = [each for each in expected["versions"] if each["sha256"] == sha256]
        assert any(holds(root / path, version) for version in versions)
    if expected["open_state"]:
        Workspace.resume(root, store).end_task()
    ws.init_task(["next.md"])
    assert ws.task_id > max(task["id"] for task in expected["tasks"])


@pytest.mark.skipif(sys.platform != "linux" or sys.version_info < (3, 11), reason="needs tomllib")
def test_consent_is_kept(vac, tmp_path):
    root, store, expected = thaw("trees", tmp_path)
    assert expected["consent"] == sha((root / "vac.toml").read_bytes())
    assert vac("seal --require next.md -C", root, "--ledger", store).code == 0


def test_every_entry_of_every_tree_is_as_it_was(frozen):
    root, store, expected = frozen
    with closing(tables_of(str(root), store)) as tables:
        for was in expected["tasks"]:
            task = tasks.named(tables, was["id"])
            assert (task.ended is None) == was["open"]
            assert (task.verdict == "passed") == bool(was["verdict"] and was["verdict"]["complete"])
            assert task.options.watch == (was["found"] is not None) or was["open"]
            for tree, snapshot in (was["found"], task.before), (was["left"], task.after):
                if tree is not None:
                    check_tree(tables, snapshot, tree)


def check_tree(tables, snapshot, tree):
    found = entries.select(tables, entries.AT, snapshot, snapshot)
    paths = [path for path in tree if not path.endswith(SIDE_FILES)]
    assert sorted(entry.path for entry in found) == paths
    for entry in found:
        was = tree[entry.path]
        assert (stat.S_IMODE(entry.mode), bool(entry.unkept)) == (was["mode"], "unkept" in was)
        if "rows" in was:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "copy").write_bytes(contents.load(tables, entry.sha256).data)
                assert count_rows(Path(folder, "copy")) == was["rows"]
        elif "target" in was:
            assert contents.load(tables, entry.sha256).data == os.fsencode(was["target"])
        elif "sha256" in was:
            assert contents.load(tables, entry.sha256).sha256 == was["sha256"]


def test_notes_and_claims_keep_their_fields(frozen):
    root, store, expected = frozen
    records = idle(root, store).history(earlier=True)
    timeless = [{key: each[key] for key in each if key != "time"} for each in records]
    for note in expected["notes"]:
        assert {"event": note["event"], **note["fields"]} in timeless
    decided = [claim for each in records if each["event"] == "claims" for claim in each["decided"]]
    assert [claim | {"log": ""} for claim in decided] == [
        claim | {"log": ""} for claim in expected["claims"]
    ]


@pytest.mark.parametrize(
    ("name", "owners"),
    [("open", {"process", "seal"}), ("prompts", {"prompt"}), ("wal", {"run", "process"})],
)
def test_the_owner_is_no_longer_in_the_terms(tmp_path, name, owners):
    root, store, _ = thaw(name, tmp_path)
    with closing(tables_of(str(root), store)) as tables:
        found = tasks.select(tables, "1")
    assert {task.owner for task in found} == owners
    assert not any(task.contract.terms for task in found)


def test_the_open_task_can_be_finished(tmp_path):
    root, store, _ = thaw("open", tmp_path)
    ws = Workspace.resume(root, store)
    with refused("overwrite", root):
        ws.write_and_verify("report.md", "Only\nthree\nlines.\n")
    ws.write_and_verify("data.json", "4\n]\n", append=True)
    ws.write_and_verify("out/table.csv", "name,n\na,1\nb,2\n")
    assert ws.delivery_state()
    put(root / "tests/check.txt", "Another test.\n")
    assert list(ws.end_task()["losses"]) == ["tests/check.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and a name that is not UTF-8")
@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_retry_is_measured_against_the_last_good_version(tmp_path, is_pruned):
    root, store, expected = thaw("trees", tmp_path)
    old = old_ledger_folder(root, store)
    if is_pruned:
        good = expected["last_good"]["report.md"]
        sql(old / "contents.sqlite", f"DELETE FROM contents WHERE sha256 != '{good}'")
    ws = Workspace(root, ["report.md"], ledger=store)
    with refused("overwrite", root):
        ws.write_and_verify("report.md", "Longer than the ruin.\n")
    with closing(tables_of(str(root), store)) as tables:
        assert tables.setting("consent") == expected["consent"]
        assert not start_of(tables, "src/app.txt")[1], "that row is stale"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_it_is_one_private_file_and_forget_leaves_nothing(tmp_path):
    root, store, _ = thaw("wal", tmp_path)
    ws = idle(root, store)
    assert events(ws)
    assert [stat.S_IMODE(each.stat().st_mode) for each in store.iterdir()] == [0o600]
    assert ws.forget() and not list(store.iterdir())


def test_listing_it_names_its_root_and_converts_nothing(tmp_path):
    _, store, _ = thaw("open", tmp_path)
    before = listing(store)
    assert [each["root"] for each in roots(store)] == ["/tmp/project"]
    assert listing(store) == before


def test_a_folder_that_an_older_vac_makes_afterwards_is_left_alone(tmp_path):
    root, store, expected = thaw("open", tmp_path)
    assert events(idle(root, store))
    other_root, other_store, _ = thaw("format1", tmp_path / "other")
    old = old_ledger_folder(root, store)
    shutil.copytree(old_ledger_folder(other_root, other_store), old)
    before = listing(old)
    check_whole(root, store, expected)
    assert listing(old) == before


def test_it_waits_for_an_older_vac_that_holds_its_task(tmp_path):
    root, store, expected = thaw("open", tmp_path)
    with closing(hold.take(str(old_ledger_folder(root, store) / expected["tasks"][-1]["id"]))):
        pytest.raises(ContractViolation, Workspace.resume, root, store).match("older vac")
    check_whole(root, store, expected)


def test_a_torn_last_record_is_dropped(tmp_path):
    root, store, expected = thaw("open", tmp_path)
    with open(old_ledger_folder(root, store) / "current.jsonl", "ab") as log:
        log.write(b'{"event":"receipt","how":"wr')
    check_whole(root, store, expected)


def newer(log):
    body = json.dumps({"event": "begin", "format": 7, "id": "9-0", "crc": ""}).encode()[:-2]
    return b'%s%08x"}\n' % (body, zlib.crc32(body))


@pytest.mark.parametrize(
    ("name", "glob", "spoil"),
    [
        ("open", "current.jsonl", lambda data: data.replace(b'"seal"', b'"seam"')),
        ("open", "current.jsonl", lambda data: b"".join(data.splitlines(True)[:3])),
        ("open", "current.jsonl", lambda data: b""),
        ("open", "current.jsonl", newer),
        ("open", "*/log.jsonl", lambda data: data.replace(b"free", b"tree")),
        ("open", "contents.sqlite", lambda data: b"?" * len(data)),
        ("open", "contents.sqlite", lambda data: data.replace(b"check.txt", b"cheat.txt")),
        ("open", "versions/*", bytes.upper),
        ("wal", "last-good.json", lambda data: data[:-9]),
    ],
)
def test_a_damaged_or_newer_one_is_an_error_and_is_left_as_it_is(tmp_path, name, glob, spoil):
    root, store, _ = thaw(name, tmp_path)
    file = min(old_ledger_folder(root, store).glob(glob))
    put(file, spoil(file.read_bytes()))
    before = listing(store)
    for _ in range(2):
        pytest.raises(ContractViolation, Workspace.resume, root, store).match("cannot be trusted")
    assert listing(store) == before
    assert idle(root, store).forget() and not list(store.iterdir())


@needs_fork
@pytest.mark.parametrize(("name", "stride"), [("format1", 1), ("open", 3)])
def test_a_kill_at_any_call_leaves_the_old_ledger_or_the_new(name, stride):
    for nth in itertools.count(0, stride):
        with tempfile.TemporaryDirectory(dir=MEMORY_DISK) as base:
            root, store, expected = thaw(name, Path(base))
            killed = faults.dies_at(nth, lambda r=root, s=store: Workspace.resume(r, s))
            check_whole(root, store, expected)
            assert list(store.iterdir()) == [ledger_file(store)]
        if not killed:
            break
    assert nth > 10


@pytest.mark.parametrize("onwards", [False, True])
def test_a_failure_of_any_call_leaves_the_old_ledger_or_the_new(onwards):
    for nth in itertools.count():
        calls = itertools.count()

        def fail(name, nth=nth, calls=calls):
            if (number := next(calls)) == nth or (onwards and number > nth):
                raise OSError(errno.EIO, f"{name} failed")

        with tempfile.TemporaryDirectory(dir=MEMORY_DISK) as base:
            root, store, expected = thaw("open", Path(base))
            tables = tables_of(str(root), store)
            with suppress(OSError), faults.interposed(fail):
                upgrade.convert(tables)
            check_whole(root, store, expected)
            assert list(store.iterdir()) == [ledger_file(store)]
        if next(calls) <= nth:
            break
    assert nth > 10


@needs_fork
@pytest.mark.parametrize("name", ["open", "wal"])
@pytest.mark.parametrize("size", [0, 5000, 20_000, 70_000, 80_000])
def test_running_out_of_room_leaves_the_old_ledger(tmp_path, name, size):
    root, store, expected = thaw(name, tmp_path)
    before, ws = listing(store), idle(root, store)
    with_file_size_limit(size, lambda: pytest.raises(VacError, ws.history).match("Free some"))
    assert listing(store) == before
    check_whole(root, store, expected)


def test_what_was_reported_lost_is_still_lost_and_outlives_pruning(tmp_path):
    root, store, expected = thaw("wal", tmp_path)
    ws = idle(root, store, limits=Limits(history_bytes=0))
    ws.write_and_verify("later.txt", "This write prunes the ledger.\n")
    undone = ws.undo(lost=True, dry_run=True)
    assert undone and undone.task == expected["tasks"][3]["id"]
    assert {*undone.restored, *undone.left} == {"data/plain.db", "results.db"}
