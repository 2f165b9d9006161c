"""The audit believes the disk, and a verdict believes only evidence."""

import dataclasses
import json
import os
import shutil

import pytest
from kit import TEXT, listing, needs_fifo, put, python

from vac import Receipt, Verdict, Workspace, judge_3state
from vac.limits import Limits


def test_every_name_is_in_one_list_in_contract_order(root, ledger):
    put(root / "stale", TEXT)
    names = ["z", "swapped", "gone", "stale", "never", "a", "folder"]
    ws = Workspace(root, names, ledger=ledger)
    receipts = {name: ws.write_and_verify(name, TEXT) for name in ("a", "swapped", "gone", "z")}
    put(root / "swapped", TEXT.upper())
    (root / "gone").unlink()
    (root / "folder").mkdir()
    before, state = listing(root), ws.delivery_state()
    assert json.loads(json.dumps(state)) == state and isinstance(state, dict) and not state
    assert json.loads(json.dumps([state], indent=2)) == [state]
    assert list(state.pop("problems")) == ["swapped", "gone", "stale", "never", "folder"]
    assert state == {
        "complete": False,
        "written": ["z", "a"],
        "missing": ["gone", "never"],
        "unverified": ["swapped", "stale", "folder"],
        "files": {
            n: {"path": n, "bytes": len(TEXT), "sha256": receipts[n].sha256, "format": None}
            for n in "za"
        },
        "strays": [],
        "losses": {},
    }
    assert listing(root) == before and ws.verify_all_delivered() is False


def test_without_a_contract_nothing_is_complete(root):
    ws = Workspace(root)
    ws.write_and_verify("a.md", TEXT)
    assert ws.delivery_state() == ws.end_task() and ws.end_task()["complete"] is False


@pytest.mark.parametrize("threads", [False, True])
def test_no_timestamp_and_no_earlier_audit_is_trusted(root, threads):
    ws = Workspace(root, ["a.md", "b.md"], limits=Limits(parallel_audit=0 if threads else 10**9))
    ws.write_and_verify("a.md", TEXT)
    ws.write_and_verify("b.md", TEXT)
    assert ws.verify_all_delivered() is True
    was = (root / "a.md").stat()
    os.utime(put(root / "a.md", TEXT.upper()), ns=(was.st_atime_ns, was.st_mtime_ns))
    assert not ws.write_and_verify("b.md", TEXT).delivery_complete
    assert ws.delivery_state()["unverified"] == ["a.md"]
    put(root / "a.md", TEXT)
    assert ws.verify_all_delivered() is True
    (root / "b.md").unlink()
    assert not ws.end_task()


def test_a_thread_that_outlives_the_main_one_can_audit(root):
    code = """if True:
        import sys, threading, vac
        limits = vac.limits.Limits(parallel_audit=0)
        def work(ws=vac.Workspace(sys.argv[1], ["a", "b"], limits=limits)):
            threading.main_thread().join()
            print([ws.write_and_verify(name, "x") for name in "ab"] and ws.verify_all_delivered())
        threading.Thread(target=work).start()
    """
    assert python(code, root).communicate()[0].strip() == b"True"


@pytest.mark.parametrize("size", [2, 40])
def test_the_last_receipt_is_not_complete_if_an_earlier_file_has_gone(root, size):
    ws = Workspace(root, [f"{number}.md" for number in range(size)])
    for name in ws.contract_names[1:]:
        assert not ws.write_and_verify(name, TEXT).delivery_complete
    (root / "1.md").unlink()
    assert not ws.write_and_verify("0.md", TEXT).delivery_complete
    assert ws.write_and_verify("1.md", TEXT).delivery_complete


@needs_fifo
@pytest.mark.parametrize("thing", ["fifo", "device", "outside", "loop", "dangling", "terabyte"])
def test_nothing_on_disk_makes_it_raise_or_hang(root, tmp_path, thing, symlinks):
    ws = Workspace(root, ["a.md"], watch=True)
    ws.write_and_verify("a.md", TEXT)
    (root / "a.md").rename(tmp_path / "moved")
    links = {"device": "/dev/zero", "outside": tmp_path / "moved", "loop": "a.md", "dangling": "x"}
    if thing == "fifo":
        os.mkfifo(root / "a.md")
    elif thing == "terabyte":
        os.truncate(put(root / "a.md", TEXT), 2**40)
    else:
        (root / "a.md").symlink_to(links[thing])
    assert ws.delivery_state()["unverified"] == ["a.md"]
    (root / "a.md").unlink()


def test_a_folder_or_the_root_replaced_by_a_file(root, ledger):
    ws = Workspace(root, ["out/a.md"], ledger=ledger, watch=True)
    ws.write_and_verify("out/a.md", TEXT)
    for folder in root / "out", root:
        shutil.rmtree(folder)
        put(folder, "x")
        assert ws.delivery_state()["missing"] == ["out/a.md"]
    assert not ws.end_task()


def test_strays_are_reported_and_decide_nothing(root, ledger):
    for name in "same", "changed", "removed", ".git/HEAD":
        put(root / name, "old\n")
    ws = Workspace(
        root, ["a.md", "b.md"], allow=["tmp/**"], watch=True, allow_shrink=True, ledger=ledger
    )
    ws.write_and_verify("out/a.md", TEXT)
    for name in "changed", "new/litter", "tmp/x", ".git/HEAD", "sub/.git/x", "b.md":
        put(root / name, "newer\n")
    (root / "removed").unlink()
    ws.adopt("b.md")
    state = ws.end_task()
    assert state and state["strays"] == ["changed", "new/litter", "removed"]


@pytest.mark.parametrize(
    ("state", "outcomes"),
    [
        ("passed", [True, Receipt("a", 1, 1, "0"), {"ok": True}, {"success": True, "error": None}]),
        ("passed", [{"complete": True, "ok": True}, Verdict("passed")]),
        ("failed", [False, OSError(), KeyboardInterrupt(), {"ok": True, "complete": False}]),
        ("failed", [{"success": False, "ok": 1}, {"ok": False, "error": "x"}, Verdict("failed")]),
        ("unknown", [None, 1, 0, "ok", "", [True], {}, {"ok": 1}, {"ok": "true"}, {"done": True}]),
        ("unknown", [{"ok": True, "error": "disk full"}, {"ok": True, "success": None}, OSError]),
    ],
)
def test_verdicts(state, outcomes):
    for outcome in outcomes:
        verdict = judge_3state(outcome)
        assert (verdict.state, bool(verdict)) == (state, state == "passed"), outcome
        assert judge_3state(verdict) is verdict
    pytest.raises(dataclasses.FrozenInstanceError, setattr, verdict, "state", "passed")
    pytest.raises(ValueError, Verdict, "fine")


def test_with_watch_a_write_does_not_audit_ever_more_files(root):
    ws = Workspace(root, ["a.md"], allow=["*"], watch=True, limits=Limits(quick_audit_files=2))
    receipts = [ws.write_and_verify(f"{name}.md", f"About {name}.\n") for name in "abc"]
    assert [receipt.delivery_complete for receipt in receipts] == [True, True, False]
    assert ws.end_task()


def test_an_audit_is_true_only_if_the_task_is_done(root):
    ws = Workspace(root, ["a.md"])
    assert not ws.audit()
    ws.write_and_verify("a.md", "Forty ships came.\n")
    assert ws.audit()
