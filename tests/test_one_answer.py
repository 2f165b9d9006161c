"""Places where two parts of vac could give different answers, and must not."""

import contextlib
import copy
import inspect
import io
import json
import pickle
import pprint
import typing

import pytest
from kit import TEXT, events, put, refused, rows, sha

import vac
from vac import Contract, NotDelivered, Workspace, WriteTool, judge_3state


def test_sealed_claims_bind_the_library_too(root, tmp_path):
    claim = {"kind": "text_present", "path": "a.md", "value": "31 pieces were published"}
    owner = Workspace.idle(root, ledger=tmp_path / "ledger")
    owner.seal(Contract(["a.md"], terms={"claims": [claim]}))
    ws = Workspace.resume(root, tmp_path / "ledger")
    tool = WriteTool(ws)
    reply = tool.call({"path": "a.md", "content": TEXT})
    assert "All required" not in reply.text and "claim 1 (text_present) is refuted" in reply.text
    assert "REFUTED" in tool.unfinished()
    assert ws.write_and_verify("a.md", TEXT.replace("25", "31")).delivery_complete
    assert not ws.write_and_verify("a.md", TEXT).delivery_complete
    assert not ws.end_task() and "end" in events(ws)


def test_a_sealed_claim_that_states_nothing_is_no_pass(root):
    claims = [{"kind": "file_exists"}, {"kind": "json_value", "pointer": "/n"}]
    ws = Workspace.idle(root)
    ws.seal(Contract(["a.json"], terms={"claims": [each | {"path": "a.json"} for each in claims]}))
    ws.write_and_verify("a.json", '{"n": 1}')
    state = ws.end_task()
    assert not state and state["failures"] == ["claim 2 (json_value) is observed"]


@pytest.mark.parametrize("written_by_the_task", [False, True])
@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_removing_a_file_first_does_not_lower_the_baseline(root, ledger, how, written_by_the_task):
    if not written_by_the_task:
        put(root / "a.txt", rows(100))
    ws = Workspace(root, ["a.txt"], ledger=ledger)
    if written_by_the_task:
        ws.write_and_verify("a.txt", rows(100))
    put(root / "a.txt", "")
    if how == "deleted":
        (root / "a.txt").unlink()
    for attempt in ws.preview, ws.guard_overwrite, ws.write_and_verify:
        for text in "one line\n", rows(70) + "... rest of the rows unchanged ...\n":
            with refused("overwrite", root):
                attempt("a.txt", text)
    assert "less than half" in ws.write_and_verify("a.txt", rows(1, "new"), append=True).withheld
    assert not ws.verify_all_delivered()
    assert ws.write_and_verify("a.txt", rows(60, "more"), append=True).delivery_complete


@pytest.mark.parametrize(
    ("reason", "name", "data"),
    [
        ("empty", "a.md", " \r\n".encode("utf-16")),
        ("empty", "a.md", " \r\n".encode("utf-32")),
        ("malformed", "a.json", '{"cut": "off'.encode("utf-16")),
        ("malformed", "a.md", TEXT.encode("utf-16")[:-1]),
        ("malformed", "a.md", "Well done 👍".encode("utf-16")[:-2]),
    ],
    ids=range(5),
)
def test_utf_16_is_judged_as_text_however_it_comes(root, reason, name, data):
    ws = Workspace(root, [name])
    with refused(reason, root):
        ws.write_and_verify(name, data)
    put(root / name, data)
    with refused(reason, root):
        ws.adopt(name)


def test_an_incomplete_state_shows_its_content_and_stays_false(root):
    state = Workspace(root, ["a.md"]).delivery_state()
    assert "'missing': ['a.md']" in pprint.pformat(state)
    assert "'missing': ['a.md']" in pprint.pformat({"state": state})
    json.dump(state, file := io.StringIO())
    assert json.loads(file.getvalue()) == state
    copies = state.copy(), copy.copy(state), copy.deepcopy(state), pickle.loads(pickle.dumps(state))
    assert all(each == state and not each for each in copies) and not state | {"run": 7}


def test_a_contract_cannot_be_changed_at_any_depth():
    claims = [{"kind": "file_exists", "path": "a.md"}]
    contract = Contract(["a.md"], terms={"claims": claims})
    pytest.raises(TypeError, contract.terms["claims"].clear)
    pytest.raises(TypeError, contract.terms["claims"][0].update, path="b.md")
    claims.clear()
    assert pickle.loads(pickle.dumps(contract)).terms["claims"] == contract.terms["claims"] != []


@pytest.mark.parametrize("name", vac.__all__)
def test_public_names_have_docstrings_and_hints_that_resolve(name):
    public = getattr(vac, name)
    own = vars(public).items() if inspect.isclass(public) else ()
    members = [getattr(public, key) for key, _ in own if key == "__init__" or key[0] != "_"]
    routines = [each.fget if isinstance(each, property) else each for each in members]
    for each in public, *filter(inspect.isroutine, routines):
        typing.get_type_hints(each)
        assert each.__doc__ or each.__name__ == "__init__", each


def test_what_is_owed_follows_a_restore(root, tmp_path):
    ws = Workspace(put(root / "a.md", "old\n").parent, ["a.md"], ledger=tmp_path / "ledger")
    ws.write_and_verify("a.md", TEXT)
    ws.restore("a.md")
    assert list(ws.owed) == ["a.md"] and not ws.verify_all_delivered()
    ws.restore("a.md", sha(TEXT))
    assert not ws.owed and ws.verify_all_delivered()


@pytest.mark.parametrize("allow_same", [False, True, ["*.md"], ["*.csv"]])
@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), f"\n{TEXT}  \n"])
def test_last_nights_file_sent_back_is_stale(root, ledger, text, allow_same):
    ws = Workspace(put(root / "a.md", TEXT).parent, ["a.md"], allow_same=allow_same, ledger=ledger)
    reply = WriteTool(ws).call({"path": "a.md", "content": text})
    is_lifted = allow_same in (True, ["*.md"])
    assert not reply.is_error and ("does not count yet" in reply.text) != is_lifted
    assert ws.verify_all_delivered() == is_lifted
    if not is_lifted:
        assert ws.delivery_state()["problems"]["a.md"].startswith("[stale]")
        with refused("stale", root):
            ws.adopt("a.md")
    assert ws.write_and_verify("a.md", text).delivery_complete, "a program's bytes are never stale"


def test_a_withheld_receipt_is_no_pass(root):
    receipt = Workspace(root, ["a.json"]).write_and_verify("a.json", "[1,", append=True)
    assert receipt.withheld and judge_3state(receipt).state == "unknown"


def test_leaving_a_with_block_ends_the_task(root, ledger):
    with Workspace(root, ["a.md"], ledger=ledger) as ws:
        ws.write_and_verify("a.md", TEXT)
    assert ws.contract is None
    with (
        pytest.raises(NotDelivered, match=r"b\.md") as caught,
        Workspace(root, ["b.md"], ledger=ledger),
    ):
        pass
    assert pickle.loads(pickle.dumps(caught.value)).state["missing"] == ["b.md"]
    with contextlib.suppress(KeyError), Workspace(root, ["c.md"], ledger=ledger) as ws:
        ws.write_and_verify("c.md", TEXT)
        raise KeyError
    assert ws.contract is None and (not ledger or events(ws).count("end") == 3)
    with Workspace(root, ledger=ledger) as ws:
        assert ws.write_and_verify("free.md", TEXT).verified
