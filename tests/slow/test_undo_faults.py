"""No failure of an I/O call, and no kill, loses anything in a snapshot or an undo."""

import os

import pytest
from kit import MEMORY_DISK, as_ordinary_user, needs_fork, needs_strace

from tools.torture import undo

pytestmark = needs_fork


@pytest.mark.parametrize("operation", undo.OPERATIONS)
@pytest.mark.parametrize(("fault", "stride"), [(undo.failing, 1), (undo.killing, 3)])
def test_a_fault_at_each_call(operation, fault, stride):
    """`python -m tools.torture` kills at every call."""
    assert undo.each_call(operation, fault, MEMORY_DISK, stride) > 50


@needs_strace
@pytest.mark.parametrize("operation", undo.OPERATIONS)
@pytest.mark.parametrize("effect", ["error=EIO", "signal=KILL"])
def test_a_fault_at_each_of_sqlites_syncs(operation, effect):
    assert undo.each_call(operation, undo.inside_sqlite("fdatasync", effect), MEMORY_DISK) > 1


def test_random_tasks_where_permissions_bind():
    def job():
        for seed in range(100, 160):
            undo.random_tasks(seed, str(scene.root))

    with undo.scene(MEMORY_DISK) as scene:
        job()  # This also loads the modules, which an ordinary user may not be able to read.
        as_ordinary_user(scene.root.parent, job)
        assert not os.listdir(scene.root)
