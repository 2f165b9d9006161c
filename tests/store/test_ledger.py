"""A task outlives its process, and a spoilt ledger never passes for a whole one."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from kit import MEMORY_DISK, PROJECT, SMALL, TEXT, listing, needs_modes, put, python, refused, rows

from vac import Contract, ContractViolation, Workspace, WriteNotVerified, WriteRefused, WriteTool
from vac.errors import NoOpenTask
from vac.limits import Limits
from vac.store.log import encode

SEALER = """
import sys, vac
ws = vac.Workspace(sys.argv[1], ["a.md", "b.md"], ledger=sys.argv[2])
ws.write_and_verify("a.md", "last night\\n")
print(flush=True)
sys.stdin.readline()
"""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "ledger"


def log_of(store):
    return next(store.rglob("current.jsonl"))


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_a_killed_process_is_resumed_but_never_by_the_constructor(root, store):
    with python(SEALER, root, store) as sealer:
        sealer.stdout.readline()
        with pytest.raises(ContractViolation, match="still open"):
            Workspace(root, ["a.md"], ledger=store)
        sealer.kill()
    assert Workspace(root, ledger=store).contract is None
    worker = Workspace.resume(root, store)
    assert worker.write_and_verify("b.md", TEXT).delivery_complete

    tonight = Workspace(root, ["a.md", "b.md"], ledger=store)
    assert tonight.delivery_state()["unverified"] == ["a.md", "b.md"]
    pytest.raises(ContractViolation, worker.write_and_verify, "a.md", TEXT)
    assert not worker.verify_all_delivered() and not worker.end_task()
    assert Workspace.resume(root, store).task_id == tonight.task_id


def test_a_detached_task_stays_until_it_is_ended(root, store):
    Workspace.idle(root, ledger=store).seal(Contract(["a.md"], terms={"k": [1]}), detach=True)
    pytest.raises(ContractViolation, Workspace, root, ["b.md"], ledger=store)
    worker = Workspace.resume(root, store)
    assert worker.contract.terms == {"k": [1]}
    worker.end_task()
    pytest.raises(ContractViolation, worker.write_and_verify, "a.md", TEXT)
    pytest.raises(NoOpenTask, Workspace.resume, root, store)
    assert Workspace(root, ["b.md"], ledger=store).contract_names == ("b.md",)


def test_a_worker_is_bound_by_all_that_was_sealed(root, store):
    put(root / "a.md", rows(100))
    options = {"min_lines": 2, "allow": ["*.log"], "max_bytes": 1000, "watch": True}
    ws = Workspace(root, ["a.md", "b.md"], ledger=store, **options)
    ws.write_and_verify("a.md", rows(60))
    ws.write_and_verify("b.md", "part\n", append=True)
    worker = Workspace.resume(root, store)
    assert worker.contract == ws.contract
    for reason, path, text in [
        ("overwrite", "a.md", rows(40)),
        ("too_small", "b.md", "x"),
        ("too_large", "a.md", rows(200)),
        ("delivery", "c.md", TEXT),
    ]:
        with refused(reason, root):
            worker.write_and_verify(path, text)
    put(root / "litter", "x")
    assert worker.write_and_verify("b.md", "rest\n", append=True).delivery_complete
    assert worker.delivery_state() == ws.delivery_state()
    assert ws.end_task()["strays"] == ["litter"]


def test_a_process_without_a_files_check_cannot_write_it(root, store):
    checks = {"a.md": lambda data: b"25" in data}
    ws = Workspace(root, ["a.md", "b.md"], checks=checks, ledger=store)
    worker = Workspace.resume(root, store)
    worker.write_and_verify("b.md", TEXT)
    pytest.raises(ContractViolation, worker.write_and_verify, "a.md", TEXT)
    put(root / "a.md", "none\n")
    pytest.raises(ContractViolation, worker.adopt, "a.md")
    Workspace.resume(root, store, checks=checks).write_and_verify("a.md", TEXT)
    assert ws.verify_all_delivered() and worker.verify_all_delivered()


def test_roots_that_share_a_ledger_do_not_share_a_task(tmp_path):
    Workspace(tmp_path / "one", ["a.md"], ledger=True)
    pytest.raises(NoOpenTask, Workspace.resume, tmp_path / "two")
    assert Workspace.resume(tmp_path / "one").contract_names == ("a.md",)
    assert listing(tmp_path) == {"one": False, "two": False}


def test_a_ledger_is_outside_the_root(root):
    for place in root, root / "state", "", 5, "a\0", put(root.with_name("file"), "x"):
        pytest.raises(ContractViolation, Workspace, root, ["a.md"], ledger=place)
    assert listing(root) == {}


@needs_modes
def test_a_ledger_is_private(root, store):
    store.mkdir(0o755)
    Workspace(put(root / "a.md", "secret\n").parent, ["a.md"], ledger=store).write_and_verify(
        "a.md", TEXT
    )
    assert {path.stat().st_mode & 0o077 for path in [store, *store.rglob("*")]} == {0}


def test_the_log_is_json_lines_and_holds_no_refused_content(root, store):
    ws = Workspace(
        root, ["报告.md"], checks={"报告.md": lambda data: ValueError(data)}, ledger=store
    )
    for path in "报告.md", "other.md", "\ud83d":
        pytest.raises(WriteRefused, ws.write_and_verify, path, "hunter2\n")
    ws.note("remark", text="half \ud83d\u2028")
    pytest.raises(ContractViolation, ws.note, "receipt", name="报告.md")
    events = [json.loads(line) for line in log_of(store).read_bytes().splitlines()]
    assert events[1:] == ws.history() and events[0]["format"] == 2
    assert [event.get("reason") for event in events[2:5]] == ["check", "delivery", "invalid"]
    assert not any(data and b"hunter2" in data for data in listing(store).values())


def test_a_torn_last_record_is_dropped_and_the_task_goes_on(root, store):
    ws = Workspace(root, ["a.md", "b.md"], ledger=store)
    ws.write_and_verify("a.md", TEXT)
    ws.write_and_verify("b.md", TEXT)
    whole = log_of(store).read_bytes()
    for torn in whole[:-9], whole[:-40] + bytes(39) + b"\n":
        put(log_of(store), torn)
        assert Workspace.resume(root, store).delivery_state()["unverified"] == ["b.md"]
    Workspace.resume(root, store).write_and_verify("b.md", TEXT)
    assert Workspace.resume(root, store).verify_all_delivered()


def test_a_newer_format_is_an_error(root, store):
    Workspace(root, ["a.md"], ledger=store)
    put(log_of(store), encode({"event": "begin", "format": 3, "id": "1-a"}, 0))
    with pytest.raises(ContractViolation, match="format 3"):
        Workspace.resume(root, store)
    with pytest.raises(ContractViolation, match="format 3"):
        Workspace(root, ["a.md"], ledger=store)


def delivered(root, store):
    try:
        return set(Workspace.resume(root, store).delivery_state()["written"])
    except ContractViolation:
        return set()


@pytest.mark.parametrize("ending", ["receipt", "refusal", "ended"])
def test_no_cut_and_no_changed_byte_yields_a_new_pass(ending):
    """The disk is set to tempt: it matches an earlier receipt of a.md, which a cut would expose."""
    with tempfile.TemporaryDirectory(dir=MEMORY_DISK) as base:
        root, store = Path(base, "r"), Path(base, "l")
        ws = Workspace(root, ["a.md", "b.md"], ledger=store)
        for name, text in ("a.md", "one\n"), ("b.md", "one\n"), ("a.md", "two\n"):
            ws.write_and_verify(name, text)
        put(root / "a.md", "one\n")
        if ending == "refusal":
            pytest.raises(WriteRefused, ws.write_and_verify, "c.md", TEXT)
        if ending == "ended":
            ws.end_task()
        intact = delivered(root, store)
        assert intact == (set() if ending == "ended" else {"b.md"})
        for file in [path for path in store.rglob("*") if path.is_file()]:
            whole = file.read_bytes()
            for at in range(0, len(whole), 1 if MEMORY_DISK else 37):
                for spoilt in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
                    file.write_bytes(spoilt)
                    assert delivered(root, store) <= intact, (file.name, at)
            file.write_bytes(whole)


def test_damage_before_the_last_record_is_an_error_every_time(root, store):
    ws = Workspace(root, ["a.md", "b.md"], ledger=store)
    worker = Workspace.resume(root, store)
    for name in ws.contract_names:
        ws.write_and_verify(name, TEXT)
    put(log_of(store), log_of(store).read_bytes().replace(b'"lines":3', b'"lines":4', 1))
    for _ in range(2):
        with pytest.raises(ContractViolation, match="cannot be trusted"):
            worker.verify_all_delivered()


def test_a_spoilt_copy_or_a_lost_restore_lets_nothing_be_adopted(root, store):
    ws = Workspace(put(root / "a.md", rows(9)).parent, ["a.md"], min_bytes=9, ledger=store)
    put(root / "a.md", rows(9) + ".")
    copy = put(next(store.rglob(sha(rows(9)))), rows(9, "Row"))
    pytest.raises(ContractViolation, ws.adopt, "a.md")
    put(copy, rows(9))
    for text in rows(8), rows(7):
        ws.write_and_verify("a.md", text)
    ws.restore("a.md")
    put(log_of(store), log_of(store).read_bytes()[:-5])
    pytest.raises(ContractViolation, Workspace.resume, root, store)


def test_a_record_that_could_be_neither_synced_nor_taken_back_is_no_receipt(root, store):
    def fail(*arguments):
        raise OSError(5, "Input/output error")

    ws = Workspace(root, ["a.md"], ledger=store)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vac.store.log.sync", fail)
        patch.setattr(os, "ftruncate", fail)
        pytest.raises(WriteNotVerified, ws.write_and_verify, "a.md", TEXT)
    assert not ws.verify_all_delivered() and not ws.verify_all_delivered()
    ws.note("remark")
    assert not Workspace.resume(root, store).verify_all_delivered()


def test_a_workspace_without_a_contract_has_no_part_in_the_open_task(root, store):
    put(root / "sub/a.md", TEXT)
    ws = Workspace(root, ["a.md"], ledger=store, watch=True)
    Workspace(root, ledger=store).write_and_verify("sub/a.md", ".", append=True)
    assert ws.delivery_state()["strays"] == ["sub/a.md"]
    with refused("delivery", root):
        ws.write_and_verify("sub/a.md", TEXT)


def test_a_task_that_vanished_is_not_finished(root, store):
    ws = Workspace(root, ["a.md"], ledger=store)
    Workspace.resume(root, store).end_task()
    pytest.raises(ContractViolation, WriteTool(ws).unfinished)
    pytest.raises(ContractViolation, ws.write_and_verify, "b.md", TEXT)
    assert not ws.end_task() and ws.write_and_verify("b.md", TEXT).verified


def test_a_ledger_of_version_1_opens_whole(root, store):
    Workspace(root, ledger=store).note("make the folder")
    folder = log_of(store).parent
    shutil.rmtree(folder)
    shutil.copytree(PROJECT / "tests/fixtures/ledger-v1", folder)
    put(root / "report.md", "second\nthird\n")
    put(root / "data.json", "[1,")
    ws = Workspace.resume(root, store)
    state = ws.delivery_state()
    assert ws.contract == Contract(["report.md", "data.json"], min_bytes=2, allow=["*.log"])
    assert (state["written"], state["unverified"]) == (["report.md"], ["data.json"])
    assert state["strays"] == ["notes.txt"]
    assert ws.write_and_verify("data.json", "2]", append=True).delivery_complete
    for text in "second\n", "first\n", "from an earlier task\n":
        ws.restore("report.md", sha(text))
        assert (root / "report.md").read_bytes() == text.encode()


def test_a_ledger_that_the_commands_of_version_1_wrote_opens_whole(root, store):
    """It has a failed `vac run`, a `vac restore`, and an open `vac seal` with one file adopted."""
    Workspace(root, ledger=store).note("make the folder")
    folder = log_of(store).parent
    shutil.rmtree(folder)
    shutil.copytree(PROJECT / "tests/fixtures/ledger-v1-commands", folder)
    table = "id,name\n1,a\n2,b\n3,c\n4,d\n5,e\n"
    put(root / "t.csv", table + "6,f\n7,g\n")
    ws = Workspace.resume(root, store)
    assert [event["event"] for event in ws.history(earlier=True)].count("seal") == 2
    assert ws.delivery_state()["written"] == ["t.csv"]
    ws.write_and_verify("report.md", TEXT)
    state = ws.end_task()
    assert state and state["claims"]["verified"] == 1
    assert state["strays"] == ["claims.json", "notes.txt"]

    ws = Workspace(root, ["report.md"], ledger=store, watch=True)
    assert ws.task_id.startswith("00000004-")
    for text in "id\n", table:
        ws.restore("t.csv", sha(text))
        assert (root / "t.csv").read_bytes() == text.encode()


def test_restore_puts_back_any_version_and_delivers_nothing(root, store):
    put(root / "a.md", "zero\n")
    ws = Workspace(root, ["a.md"], ledger=store)
    ws.write_and_verify("a.md", "one\n")
    ws.write_and_verify("a.md", "more\n", append=True)
    ws.write_and_verify("a.md", "two\n")
    assert ws.restore("a.md") == sha("one\nmore\n")
    assert not ws.verify_all_delivered()
    with refused("stale", root):
        ws.adopt("a.md")
    ws.end_task()
    for text in "one\n", "zero\n", "two\n", "one\nmore\n":
        Workspace(root, ledger=store).restore("a.md", sha(text)[:12])
        assert (root / "a.md").read_bytes() == text.encode()


def test_an_append_keeps_no_copy_yet_can_be_undone(root, store):
    ws = Workspace(root, ledger=store)
    ws.write_and_verify("a.log", rows(2000))
    ws.write_and_verify("a.log", "more\n", append=True)
    assert sum(len(data or b"") for data in listing(store).values()) < 2000
    ws.restore("a.log")
    assert (root / "a.log").read_bytes() == rows(2000).encode()


@needs_modes
def test_a_deleted_file_comes_back_as_private_as_it_was(root, store):
    put(root / "out/a.md", TEXT).chmod(0o600)
    ws = Workspace(root, ["out/a.md"], ledger=store)
    shutil.rmtree(root)
    ws.restore("out/a.md")
    assert listing(root)["out/a.md"] == TEXT.encode()
    assert (root / "out/a.md").stat().st_mode & 0o777 == 0o600


def test_restore_refuses_what_it_does_not_hold_whole(root, store):
    ws = Workspace(root, ledger=store)
    ws.write_and_verify("a.md", "one\n")
    with refused("invalid", root):
        ws.restore("a.md")
    ws.write_and_verify("a.md", "two\n")
    ws.write_and_verify("a.md", "three\n")
    put(next(store.rglob(sha("two\n"))), "tw0\n")
    pytest.raises(ContractViolation, ws.restore, "a.md")
    for wanted in sha("other"), "../x", "":
        with refused("invalid", root):
            ws.restore("a.md", wanted)
    pytest.raises(ContractViolation, Workspace(root).restore, "a.md")


def test_a_file_too_large_to_hold_is_kept_and_restored(root, store):
    put(root / "a.md", big := rows(40_000))
    ws = Workspace(root, ledger=store, allow_shrink=True, max_bytes=1000, limits=SMALL)
    ws.write_and_verify("a.md", TEXT)
    ws.restore("a.md")
    assert (root / "a.md").read_bytes() == big.encode()


def test_old_tasks_are_pruned_but_never_the_last(root, store):
    ws = Workspace(put(root / "a.md", "0\n").parent, ledger=store, limits=Limits(history_bytes=10))
    for number in 1, 2, 3:
        ws.init_task(["a.md"])
        ws.write_and_verify("a.md", f"{number}\n")
        ws.end_task()
    kept = {name for _, _, names in os.walk(store) for name in names}
    assert {text for text in ("0\n", "1\n", "2\n") if sha(text) in kept} == {"2\n"}
