"""Nobody but the developer sets, widens or lifts a contract."""

import dataclasses
import pickle
import re
import subprocess

import pytest
from kit import PROJECT, TEXT, listing, put, python, refused

import vac
from vac import Contract, ContractViolation, Workspace, WriteNotVerified, WriteRefused


def test_the_exports():
    assert set(vac.__all__) == {
        *("Workspace", "Contract", "Receipt", "Verdict", "judge_3state", "WriteTool"),
        *("Expect", "NotDelivered"),
        *("WriteRefused", "WriteNotVerified", "ContractViolation"),
    }


def test_a_workspace_has_no_public_member_that_the_manual_does_not_show(root):
    manual = (PROJECT / "docs/library.md").read_text(encoding="utf-8")
    shown = set(re.findall(r"`(?:Workspace\.|ws\.)?(\w+)[(`]", manual))
    assert {name for name in dir(Workspace(root)) if not name.startswith("_")} <= shown


def test_the_errors_share_a_base_and_survive_pickling():
    errors = (
        WriteRefused("empty", "a.md", "Why."),
        WriteNotVerified("a", "b"),
        ContractViolation("c"),
    )
    assert len({type(error).__base__ for error in errors} - {Exception}) == 1
    for error in errors:
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    assert str(errors[0]) == "[empty] a.md: Why."


def test_the_root_is_absolute_and_created(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ws = Workspace("new/work")
    assert ws.root == tmp_path.resolve() / "new/work" and listing(ws.root) == {}
    assert ws.root.is_dir() and ws.contract is None and ws.contract_names == ()
    for bad in put(tmp_path / "file", "x"), tmp_path / "file/below", None, 3, "nul\0":
        pytest.raises(ContractViolation, Workspace, bad)


def test_a_contract_is_frozen(root):
    names, checks = ["a.md"], {"a.md": bool}
    ws = Workspace(root, names, checks=checks)
    names.append("b.md")
    checks.clear()
    assert ws.contract.names == ws.contract_names == ("a.md",) and ws.contract.checks["a.md"]
    pytest.raises(dataclasses.FrozenInstanceError, setattr, ws.contract, "names", ())
    for member in "contract", "contract_names", "root":
        pytest.raises(AttributeError, setattr, ws, member, None)
    copy = pickle.loads(pickle.dumps(ws.contract))
    assert copy == ws.contract and copy.checks == {"a.md": bool}
    with pytest.raises(TypeError):
        ws.contract.checks["a.md"] = None


@pytest.mark.parametrize(
    "options",
    [
        *({"names": bad} for bad in ([], "a.md", b"a.md", 7, [""], [" "], [None], ["a\nb"])),
        *({"names": [bad]} for bad in ("../a", "a/../../b", "/etc/a", "~/a", "Q:\\a", "out/", ".")),
        {"names": ["n" * 256]},
        *({floor: bad} for floor in ("min_bytes", "min_lines") for bad in (-1, "5", 1.5, True)),
        *({"allow": bad} for bad in ("*.log", [""], [1])),
        *({"checks": bad} for bad in ({"b.md": bool}, {"a.md": "no"}, [bool], {1: bool})),
    ],
    ids=ascii,
)
def test_an_invalid_contract(root, options):
    options = {"names": ["a.md"]} | options
    names = options.pop("names")
    pytest.raises(ContractViolation, Workspace, root, names, **options)
    ws = Workspace(root)
    pytest.raises(ContractViolation, ws.init_task, names, **options)
    assert ws.contract is None


def test_a_name_that_leaves_by_a_link(root, tmp_path, symlinks):
    (root / "out").symlink_to(tmp_path)
    pytest.raises(ContractViolation, Workspace, root, ["out/a.md"])


def test_a_name_given_twice_or_as_an_absolute_path(root):
    ws = Workspace(root, ["a.md", "a.md", root / "b.md", "./b.md"], checks={root / "b.md": bool})
    assert ws.contract_names == ("a.md", "./b.md") and list(ws.contract.checks) == ["./b.md"]


@pytest.mark.parametrize("names", [["a.md"], ["b.md"], [], None, "x"])
def test_init_task_while_sealed(root, ledger, names):
    ws = Workspace(root, ["a.md"], ledger=ledger)
    ws.write_and_verify("a.md", TEXT)
    pytest.raises(ContractViolation, ws.init_task, names)
    assert ws.contract_names == ("a.md",) and ws.verify_all_delivered()


def test_only_end_task_lifts_it(root, ledger):
    ws = Workspace(root, ["a.md"], ledger=ledger)
    ws.write_and_verify("a.md", TEXT)
    with refused("delivery", root) as caught:
        ws.write_and_verify("b.md", TEXT)
    assert "delivered, but the task is still open" in caught.value.detail
    assert ws.end_task()["written"] == ["a.md"]
    assert ws.contract is None and not ws.verify_all_delivered() and not ws.end_task()
    assert not ws.write_and_verify("b.md", TEXT).delivery_complete


def test_the_next_task_takes_the_constructors_options_and_no_receipt(root, ledger):
    ws = Workspace(root, min_bytes=5, min_lines=2, allow=["*.log"], ledger=ledger)
    ws.write_and_verify("a.md", TEXT)
    ws.init_task(["a.md"], min_bytes=0)
    assert ws.contract == Contract(["a.md"], min_lines=2, allow=["*.log"])
    assert not ws.verify_all_delivered()
    ws.write_and_verify("a.md", TEXT)
    assert ws.end_task()
    ws.init_task(["a.md"])
    assert ws.contract.min_bytes == 5 and not ws.verify_all_delivered()


@pytest.mark.parametrize("between", [",", " , ", "，", ";", "；", "\n", "\r\n", ",,"])
def test_names_from_the_environment(root, monkeypatch, between):
    monkeypatch.setenv("VAC_DELIVERY", f" my a.md{between}b.csv{between}")
    monkeypatch.setenv("VAC_MIN_BYTES", " 7 ")
    monkeypatch.setenv("VAC_MIN_LINES", "2")
    contract = Contract(["my a.md", "b.csv"], min_bytes=7, min_lines=3)
    assert Workspace(root, min_lines=3).contract == contract
    assert Workspace(root, ["c.md"]).contract == Contract(["c.md"])
    assert Workspace.idle(root).contract is None


@pytest.mark.parametrize(
    ("name", "value"),
    [("VAC_DELIVERY", bad) for bad in ("", " , ")]
    + [(name, bad) for name in ("VAC_MIN_BYTES", "VAC_MIN_LINES") for bad in ("", "ten", "-1")],
)
def test_a_bad_environment(root, monkeypatch, name, value):
    monkeypatch.setenv("VAC_DELIVERY", "a.md")
    monkeypatch.setenv(name, value)
    with pytest.raises(ContractViolation, match=name):
        Workspace(root)


def test_floors_without_names_say_so_once(root, monkeypatch):
    code = """if True:
        import sys, vac
        assert vac.Workspace(sys.argv[1], ["a.md"]).write_and_verify("a.md", "x").delivery_complete
        assert vac.Workspace(sys.argv[1]).contract is None
    """
    monkeypatch.setenv("VAC_MIN_BYTES", "999")
    with python(code, root, stderr=subprocess.PIPE) as process:
        out, err = process.communicate()
    assert (process.returncode, out, err.count(b"VAC_MIN_BYTES")) == (0, b"", 1)


@pytest.mark.parametrize(("then", "now"), [("a.md", "b.md"), ("a.md", None), (None, "a.md")])
def test_changing_the_environment_is_tampering(root, ledger, monkeypatch, then, now):
    if then:
        monkeypatch.setenv("VAC_DELIVERY", then)
    ws = Workspace(root, ["a.md"], ledger=ledger)
    ws.write_and_verify("a.md", TEXT)
    monkeypatch.setenv("VAC_DELIVERY", now) if now else monkeypatch.delenv("VAC_DELIVERY")
    pytest.raises(ContractViolation, ws.write_and_verify, "a.md", TEXT)
    pytest.raises(ContractViolation, ws.adopt, "a.md")
    pytest.raises(ContractViolation, ws.verify_all_delivered)
    pytest.raises(ContractViolation, ws.delivery_state)
    state = ws.end_task()
    assert not state and "VAC_DELIVERY" in state["problems"]["a.md"] and ws.contract is None
