"""Serve the write_file and delivery_state tools to an MCP client, on standard input and output.

With --require or VAC_DELIVERY this opens a task. Otherwise it follows the task that is open, if
any. The task is left open when the client goes, and the verdict comes from `vac audit` or
`vac end`, not from this command's exit code.

example:
  vac mcp -C /path/to/out --require report.md,summary.csv
"""

from __future__ import annotations

import argparse
import os

from ..contract import Contract
from ..errors import ContractViolation, NoOpenTask
from ..ledger import Ledger
from ..workspace import Workspace
from . import EXIT_PASSED, UsageError, sealing

SERVER = "mcp"  # in the terms of a task that a server opened


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verify-tool", action="store_true", help="add the read-only verify_claims tool"
    )
    sealing.configure(parser)


def run(args: argparse.Namespace) -> int:
    try:
        from .mcp_tools import Tools
    except ImportError as error:
        raise UsageError(
            f"the MCP SDK is needed ({error}). Install the extra `mcp`, or: pip install 'mcp>=2.3'"
        ) from error
    workspace = Follower(args).workspace
    idle = sealing.idle(args)
    Tools(workspace, idle, verify_tool=args.verify_tool, may_run=args.allow_exec).serve()
    return EXIT_PASSED


class Follower:
    """Finds the task for each call: a server outlives tasks, and may overlap its own restart."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._asked = sealing.contract(args, **{SERVER: True}) if sealing.wanted(args) else None
        self._sealed: Workspace | None = None  # Holding it tells others that its owner lives.
        self._had_task = False
        self._log = Ledger(os.path.realpath(args.root), args.ledger).log.path
        self._joined: tuple[bytes, Workspace] | None = None
        if self._asked:
            self._seal()
        else:
            self.workspace()

    def workspace(self) -> Workspace:
        """The workspace to use now. `ContractViolation` says why there is none."""
        # Joining reads the whole log. Its first line changes whenever a task begins or ends.
        try:
            with open(self._log, "rb") as log:
                head = log.readline()
        except FileNotFoundError:
            head = b""
        if self._joined is None or self._joined[0] != head:
            self._joined = head, self._join()
        return self._joined[1]

    def _join(self) -> Workspace:
        if self._asked and not self._had_task:
            self._seal()
        try:
            ws = sealing.join(self._args)
        except NoOpenTask:
            if self._asked or self._had_task:
                raise ContractViolation("the task has ended") from None
            return sealing.idle(self._args)
        if not self._accepts(ws.contract):
            raise ContractViolation("a task with another contract is open in this folder")
        self._had_task = True
        return ws

    def _seal(self) -> None:
        try:
            self._sealed = sealing.seal(self._args, detach=False, **{SERVER: True})
        except (ContractViolation, UsageError) as obstacle:
            try:
                other = sealing.join(self._args).contract
            except NoOpenTask:
                raise obstacle from None
            if not self._accepts(other):
                if other and SERVER in other.terms:
                    return  # Perhaps on its way out. The next call tries again.
                raise
        self._had_task = True

    def _accepts(self, other: Contract | None) -> bool:
        """Another server's contract must be the same. Anybody else's may be stricter."""
        asked = self._asked
        if asked is None or other is None:
            return asked is None
        if SERVER in other.terms:
            return asked.as_data() == other.as_data()
        return (
            set(asked.names) <= set(other.names)
            and asked.min_bytes <= other.min_bytes
            and asked.min_lines <= other.min_lines
            and asked.terms.get("claims") in (None, other.terms.get("claims"))
        )
