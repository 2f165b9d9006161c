"""Short runs of the kills and races that `python -m tools.torture` runs long."""

import os

import pytest

from tools.torture import faults, races

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.mark.parametrize(("operation", "with_ledger"), faults.CASES)
def test_dying_at_any_call_leaves_a_whole_file(operation, with_ledger):
    assert faults.kill_each(operation, with_ledger) > 10


def test_dying_at_random_leaves_a_whole_file():
    assert faults.kill_at_random(100, seed=7) > 0


def test_eight_processes_of_four_threads_lose_no_append(tmp_path, ledger):
    races.appends(tmp_path, bool(ledger), 8, 4, 800)


def test_racing_overwrites_never_slip_past_gate_3(tmp_path):
    assert races.overwrites(tmp_path, 4, 4, 30) > 30
