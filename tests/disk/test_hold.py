"""A workspace that nobody looks after any more blocks no root and keeps no descriptor."""

import asyncio
import gc
import os

import pytest
from kit import TEXT, python

from vac import ContractViolation, Workspace

SEALS = "import sys, vac; vac.Workspace(sys.argv[1], ['b.md'], ledger=sys.argv[2]).end_task()"


@pytest.fixture
def seal(root, tmp_path):
    gc.disable()
    yield lambda: Workspace(root, ["a.md"], ledger=tmp_path / "ledger")
    gc.enable()


@pytest.fixture
def another_process_can_seal(root, tmp_path):
    def attempt():
        with python(SEALS, root, tmp_path / "ledger") as process:
            return process.wait() == 0

    return attempt


def descriptors():
    return len(os.listdir("/proc/self/fd")) if os.path.isdir("/proc/self/fd") else None


def test_a_dropped_workspace(seal, another_process_can_seal):
    gc.collect()  # Earlier tests may have left some.
    before = descriptors()
    for _ in range(3):
        seal().write_and_verify("a.md", TEXT)
    assert descriptors() == before
    assert another_process_can_seal()


def test_one_that_was_dropped_in_a_cycle(seal):
    cycle = [seal()]
    cycle.append(cycle)
    with pytest.raises(ContractViolation, match="still open"):
        seal()
    del cycle
    assert seal().write_and_verify("a.md", TEXT).delivery_complete


def test_workers_can_still_join_the_task_of_a_dropped_workspace(seal, root, tmp_path):
    seal()
    worker = Workspace.resume(root, tmp_path / "ledger")
    assert worker.write_and_verify("a.md", TEXT).delivery_complete


@pytest.mark.parametrize("next_is", ["here", "elsewhere"])
def test_a_cancelled_asyncio_task(seal, another_process_can_seal, next_is):
    kept = []  # As a traceback in a log, or the result of gather(), would keep it.

    async def agent():
        kept.append(seal())
        asyncio.current_task().cancel()
        await asyncio.sleep(60)

    async def supervisor():
        before = descriptors()
        with pytest.raises(asyncio.CancelledError):
            await asyncio.create_task(agent())
        if next_is == "here":
            seal().end_task()
        else:
            await asyncio.sleep(0)
            assert another_process_can_seal()
        assert descriptors() == before

    asyncio.run(supervisor())
    with pytest.raises(ContractViolation, match="has ended"):
        kept[0].write_and_verify("a.md", TEXT)


def test_a_workspace_that_an_asyncio_task_returns_is_still_looked_after(seal):
    async def prepare():
        return seal()

    ws = asyncio.run(prepare())
    with pytest.raises(ContractViolation, match="still open"):
        seal()
    assert ws.write_and_verify("a.md", TEXT).delivery_complete
