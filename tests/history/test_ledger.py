"""A task outlives its process, and a spoilt ledger never passes for a whole one."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from kit import (
    MEMORY_DISK,
    PROJECT,
    SMALL,
    TEXT,
    events,
    is_kept,
    ledger_file,
    listing,
    needs_fork,
    needs_modes,
    old_ledger_folder,
    put,
    python,
    refused,
    rows,
    sha,
    size_of,
    sql,
    watched,
    with_file_size_limit,
)

from vac import Contract, ContractViolation, Workspace, WriteNotVerified, WriteRefused, WriteTool
from vac.errors import NoOpenTask

SEALER = """
import sys, vac
ws = vac.Workspace(sys.argv[1], ["a.md", "b.md"], ledger=sys.argv[2])
ws.write_and_verify("a.md", "last night\\n")
print(flush=True)
sys.stdin.readline()
"""


def spoil(store, data):
    """Change one bit of the ledger's copy of `data`, where SQLite cannot notice."""
    whole, data = ledger_file(store).read_bytes(), data.encode()
    assert data in whole
    put(ledger_file(store), whole.replace(data, data[:1].swapcase() + data[1:]))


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


def test_each_root_has_one_sqlite_file(tmp_path, store):
    for name in "one", "two":
        with watched(put(tmp_path / name / "a.txt", TEXT).parent, store):
            pass
    files = [path for path, data in listing(store).items() if data]
    keys = [old_ledger_folder(tmp_path / name, store).name for name in ("one", "two")]
    assert sorted(files) == sorted(f"{key}.sqlite" for key in keys)
    for file in files:
        assert sql(store / file, "PRAGMA user_version") == 3
        assert sql(store / file, "PRAGMA journal_mode") != "wal", "which fails on a share"


def test_the_history_is_json_and_holds_no_refused_content(root, store):
    checks = {"报告.md": lambda data: ValueError(data)}
    ws = Workspace(root, ["报告.md"], checks=checks, ledger=store)
    for path in "报告.md", "other.md", "\ud83d":
        pytest.raises(WriteRefused, ws.write_and_verify, path, "hunter2\n")
    ws.note("remark", text="half \ud83d\u2028")
    pytest.raises(ContractViolation, ws.note, "receipt", name="报告.md")
    records = ws.history()
    assert json.loads(json.dumps(records)) == records and all(each["time"] for each in records)
    paths = [each["path"] for each in records if each["event"] == "refusal"]
    assert paths[:2] == ["报告.md", "other.md"] and len(paths) == 3
    assert records[-1]["text"] == "half \ud83d\u2028" and not is_kept(b"hunter2", store)


def test_the_history_tells_a_tasks_story_in_order(root, store):
    Workspace(put(root / "a.md", "old\n").parent, ["a.md"], ledger=store).end_task()
    ws = Workspace(root, ["a.md"], ledger=store)
    ws.write_and_verify("a.md", TEXT)
    pytest.raises(WriteRefused, ws.write_and_verify, "a.md", "")
    ws.restore("a.md")
    assert [record["event"] for record in ws.history()].count("seal") == 1
    ws.end_task()
    story = ["seal", "end", "seal", "receipt", "refusal", "restore", "end"]
    assert [event for event in events(ws) if event in story] == story


@pytest.mark.parametrize("damage", ["newer", "rubbish", "cut"])
def test_a_damaged_or_newer_ledger_is_an_error_until_it_is_forgotten(root, store, damage):
    Workspace(root, ["a.md"], ledger=store).write_and_verify("a.md", TEXT)
    file = ledger_file(store)
    if damage == "newer":
        sql(file, "PRAGMA user_version = 4")
    else:
        put(file, file.read_bytes()[:5000] if damage == "cut" else b"not a database" * 99)
    before = file.read_bytes()
    for _ in range(2):
        pytest.raises(ContractViolation, Workspace.resume, root, store).match(file.name)
        pytest.raises(ContractViolation, Workspace, root, ["a.md"], ledger=store).match(file.name)
    assert file.read_bytes() == before
    assert Workspace.idle(root, ledger=store).forget() > 0 and not file.exists()
    assert Workspace(root, ["b.md"], ledger=store).write_and_verify("b.md", TEXT).delivery_complete


def test_forgetting_waits_for_the_end_of_the_task_and_leaves_no_content(root, store):
    put(root / "a.txt", "what it held\n")
    with watched(root, store) as ws:
        put(root / "a.txt", "changed\n")
        pytest.raises(ContractViolation, Workspace.idle(root, ledger=store).forget)
    assert is_kept(b"what it held", store)
    assert ws.forget() > 0 and size_of(store) == 0
    with refused("invalid", root):
        ws.restore("a.txt")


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
        del ws
        file = ledger_file(store)
        whole = file.read_bytes()
        in_use = [at for at, byte in enumerate(whole) if byte]  # Most of a small database is NULs.
        for at in in_use[:: len(in_use) // 60]:
            for spoilt in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
                file.write_bytes(spoilt)
                assert delivered(root, store) <= intact, at


def test_damage_during_a_task_is_an_error_every_time(root, store):
    ws = Workspace(root, ["a.md"], ledger=store)
    worker = Workspace.resume(root, store)
    ws.write_and_verify("a.md", TEXT)
    put(ledger_file(store), b"not a database" * 999)
    for _ in range(2):
        pytest.raises(ContractViolation, worker.verify_all_delivered)


def test_a_spoilt_copy_lets_nothing_be_adopted(root, store):
    Workspace(put(root / "a.md", rows(9)).parent, ["a.md"], min_bytes=9, ledger=store)
    put(root / "a.md", rows(9) + ".")
    spoil(store, rows(9))
    with pytest.raises(ContractViolation):
        Workspace.resume(root, store).adopt("a.md")


def test_a_spoilt_copy_is_never_put_back(root, store):
    put(root / "a.txt", "what it held\n")
    with watched(root, store):
        put(root / "a.txt", "changed\n")
    spoil(store, "what it held")
    ws = Workspace.idle(root, ledger=store)
    assert list(ws.undo().failed) == ["a.txt"] and listing(root) == {"a.txt": b"changed\n"}


@needs_fork
def test_a_write_that_cannot_be_recorded_gives_no_receipt(root, store):
    def write():
        with pytest.raises(WriteNotVerified):
            Workspace.resume(root, store).write_and_verify("a.md", TEXT)

    ws = Workspace(root, ["a.md"], ledger=store)
    with_file_size_limit(100, write)
    assert not ws.verify_all_delivered()
    assert ws.write_and_verify("a.md", TEXT).delivery_complete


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
    folder = old_ledger_folder(root, store)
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
    folder = old_ledger_folder(root, store)
    shutil.copytree(PROJECT / "tests/fixtures/ledger-v1-commands", folder)
    table = "id,name\n1,a\n2,b\n3,c\n4,d\n5,e\n"
    put(root / "t.csv", table + "6,f\n7,g\n")
    ws = Workspace.resume(root, store)
    assert events(ws).count("seal") == 2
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


def test_an_append_can_be_undone(root, store):
    ws = Workspace(root, ledger=store)
    ws.write_and_verify("a.log", rows(2000))
    ws.write_and_verify("a.log", "more\n", append=True)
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
    ws.write_and_verify("a.md", "the second\n")
    ws.write_and_verify("a.md", "the third\n")
    spoil(store, "the second")
    ws = Workspace(root, ledger=store)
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
