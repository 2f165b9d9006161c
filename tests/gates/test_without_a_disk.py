"""Gates 1 to 3 are functions of values."""

import pytest
from kit import TEXT, rows

from vac import Contract, WriteRefused, gates
from vac.content import Content, Size
from vac.contract import Rules
from vac.events import Sealed
from vac.proposal import Baseline, Mode, Origin, Proposal, Requirement, Slot
from vac.task import Task


def task_of(*names, protect=(), **options):
    contract = Contract(names, **options)
    return Task(Sealed("id", contract, Rules(protect=protect), [], False, {}, [], {}), contract)


def proposal(new, old=None, *, min_lines=0, **facts):
    slot = Slot("a.txt", "a.txt", name="a.txt")
    old = old and Content(old.encode())
    return Proposal(
        slot, Content(new.encode()), old, requirement=Requirement(0, min_lines), **facts
    )


def reason(gate, *arguments):
    with pytest.raises(WriteRefused) as caught:
        gate.check(*arguments)
    return caught.value.reason


@pytest.mark.parametrize(
    ("slot", "name"),
    [
        (Slot("a.md", "a.md", name="a.md"), "a.md"),
        (Slot("new/a.md", "new/a.md", name="a.md"), "a.md"),
        (Slot("x.log", "x.log"), None),
        (Slot("logs/a.md", "logs/a.md", name="a.md", shadowed=True), None),
    ],
)
def test_gate_1_admits(slot, name):
    task = task_of("a.md", allow=["*.log", "logs/**"])
    assert gates.delivery.check(slot, task, task.rules, Origin.MODEL).name == name


@pytest.mark.parametrize(
    "slot",
    [
        Slot("b.md", "b.md"),
        Slot("old/a.md", "old/a.md", exists=True, name="a.md"),
        Slot("new/a.md", "new/a.md", name="a.md", shadowed=True),
        Slot("tests/x.log", "tests/x.log"),
        Slot("link.log", "tests/x.log"),
    ],
)
def test_gate_1_refuses(slot):
    task = task_of("a.md", allow=["*.log"], protect=("tests/**",))
    assert reason(gates.delivery, slot, task, task.rules, Origin.MODEL) == "delivery"


def test_gate_2_refuses_a_whole_file_and_withholds_a_step():
    assert gates.content.check(proposal(TEXT, min_lines=3)) is None
    assert reason(gates.content, proposal(" \n")) == "empty"
    assert reason(gates.content, proposal(TEXT, rules=Rules(max_bytes=5))) == "too_large"
    assert reason(gates.content, proposal(TEXT, min_lines=4)) == "too_small"
    assert gates.content.check(proposal(TEXT, min_lines=4, mode=Mode.EDIT)).reason == "too_small"


def test_gate_2_asks_who_sends_the_old_content_again():
    same = {"baseline": Baseline(original=Content(TEXT.encode()))}
    assert gates.content.check(proposal(TEXT, **same)) is None
    assert gates.content.check(proposal(TEXT, origin=Origin.MODEL, **same)).reason == "stale"
    assert reason(gates.content, proposal(TEXT, origin=Origin.ADOPTED, **same)) == "stale"


def test_gate_3_compares_with_the_file_and_with_its_past():
    assert gates.overwrite.check(proposal(rows(5), rows(10))) is None
    assert reason(gates.overwrite, proposal(rows(4), rows(10))) == "overwrite"
    earlier = Baseline(sizes=[Size(900, 100)])
    assert reason(gates.overwrite, proposal(rows(4), baseline=earlier)) == "overwrite"
    assert gates.overwrite.check(proposal(rows(4), baseline=earlier, mode=Mode.APPEND))
    shrinking = Rules(allow_shrink=("*.txt",))
    assert gates.overwrite.check(proposal(rows(4), rows(10), rules=shrinking)) is None
