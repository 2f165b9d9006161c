"""Which task `vac mcp` writes to. This part needs no SDK."""

import pytest

from vac import ContractViolation, Workspace
from vac.hosts.mcp import Follower
from vac.hosts.orders import Orders
from vac.store import log


@pytest.mark.parametrize("require", [(), ["a.md"]])
def test_a_write_does_not_read_the_ledger_again(root, monkeypatch, require):
    server = Follower(Orders(root, require=require))
    for number in range(10):
        server.workspace().write_and_verify("a.md", f"Version {number}")
    sizes, read = [], log.read_exactly
    monkeypatch.setattr(log, "read_exactly", lambda fd, size: sizes.append(size) or read(fd, size))
    server.workspace().write_and_verify("a.md", "The last version")
    assert 0 < sum(sizes) < 1000


def test_it_keeps_up_as_tasks_begin_and_end(root):
    server = Follower(Orders(root))
    server.workspace().write_and_verify("free.md", "text")
    for name in "one.md", "two.md":
        ws = Workspace(root, [name], ledger=True)
        server.workspace().write_and_verify(name, "text")
        assert ws.end_task()
    for _ in range(2):
        with pytest.raises(ContractViolation, match="has ended"):
            server.workspace()
