"""No failure of an I/O call, and no kill, loses anything in a snapshot or an undo."""

import os
import shutil

import pytest
from kit import MEMORY_DISK, as_ordinary_user, needs_fork

from tools.torture import undo

pytestmark = needs_fork
OPERATIONS = "seal", "end", "undo"


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("fault", [undo.failing, undo.killing])
def test_a_fault_at_each_call(operation, fault):
    assert undo.each_call(operation, fault, MEMORY_DISK) > 50


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("effect", ["error=EIO", "signal=KILL"])
def test_a_fault_at_each_of_sqlites_syncs(effect):
    assert undo.each_call("seal", undo.inside_sqlite("fdatasync", effect), MEMORY_DISK) > 2


def test_random_tasks_where_permissions_bind():
    def job():
        for seed in range(100, 200):
            undo.random_tasks(seed, str(scene.root))

    undo.random_tasks(0, MEMORY_DISK)  # The ordinary user may not be able to read the modules.
    with undo.scene(MEMORY_DISK) as scene:
        as_ordinary_user(scene.root.parent, job)
        assert not os.listdir(scene.root)
