"""Which task `vac mcp` writes to. This part needs no SDK."""

import argparse

import pytest

from vac import ContractViolation, Workspace
from vac.cli import mcp
from vac.ledger import log


def follower(root, *options):
    parser = argparse.ArgumentParser()
    mcp.configure(parser)
    return mcp.Follower(parser.parse_args(options, argparse.Namespace(root=root, ledger=True)))


@pytest.mark.parametrize("options", [(), ("--require", "a.md")])
def test_a_write_does_not_read_the_ledger_again(root, monkeypatch, options):
    server = follower(root, *options)
    for number in range(10):
        server.workspace().write_and_verify("a.md", f"Version {number}")
    sizes, read = [], log.read_exactly
    monkeypatch.setattr(log, "read_exactly", lambda fd, size: sizes.append(size) or read(fd, size))
    server.workspace().write_and_verify("a.md", "The last version")
    assert 0 < sum(sizes) < 1000


def test_it_keeps_up_as_tasks_begin_and_end(root):
    server = follower(root)
    server.workspace().write_and_verify("free.md", "text")
    for name in "one.md", "two.md":
        ws = Workspace(root, [name], ledger=True)
        server.workspace().write_and_verify(name, "text")
        assert ws.end_task()
    for _ in range(2):
        with pytest.raises(ContractViolation, match="has ended"):
            server.workspace()
