"""A ledger of format 1 or 2 is converted whole, or stays as it is."""

import itertools
import os
import sys
import tempfile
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
    sha,
    sql,
    with_file_size_limit,
)

from tools.torture import faults
from vac import ContractViolation, Workspace
from vac.errors import VacError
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


def test_a_damaged_one_is_an_error_and_is_left_as_it_is(tmp_path):
    root, store, _ = thaw("open", tmp_path)
    log = old_ledger_folder(root, store) / "current.jsonl"
    put(log, log.read_bytes().replace(b'"seal"', b'"seam"'))
    before = listing(log.parent)
    for _ in range(2):
        pytest.raises(ContractViolation, Workspace.resume, root, store)
    assert listing(log.parent) == before and not list(store.glob("*.sqlite"))


@needs_fork
@pytest.mark.parametrize(("name", "stride"), [("format1", 1), ("open", 3)])
def test_a_kill_at_any_call_leaves_the_old_ledger_or_the_new(name, stride):
    for nth in itertools.count(0, stride):
        with tempfile.TemporaryDirectory(dir=MEMORY_DISK) as base:
            root, store, expected = thaw(name, Path(base))
            killed = faults.dies_at(nth, lambda r=root, s=store: Workspace.resume(r, s))
            check_whole(root, store, expected)
        if not killed:
            break
    assert nth > 10


@needs_fork
@pytest.mark.parametrize("size", [0, 5000, 20_000])
def test_running_out_of_room_leaves_the_old_ledger(tmp_path, size):
    root, store, expected = thaw("open", tmp_path)
    with_file_size_limit(size, lambda: pytest.raises(VacError, Workspace.resume, root, store))
    assert os.listdir(old_ledger_folder(root, store))
    check_whole(root, store, expected)
