"""Serve the write_file and delivery_state tools to an MCP client, on standard input and output.

With --require, VAC_DELIVERY or a vac.toml this opens a task. Otherwise it follows the open one, if
any. The task is left open when the client goes, and the verdict comes from `vac audit` or
`vac end`, not from this command's exit code.

example:
  vac mcp -C /path/to/out --require report.md,summary.csv
"""

from __future__ import annotations

import argparse

from ..hosts import tasks
from ..hosts.mcp import Follower
from . import EXIT_PASSED, UsageError, contract, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verify-tool", action="store_true", help="add the read-only verify_claims tool"
    )
    contract.configure(parser)


def run(args: argparse.Namespace) -> int:
    try:
        from ..hosts.mcp_tools import Tools
    except ImportError as error:
        raise UsageError(
            f"the MCP SDK is needed ({error}). Install the extra `mcp`, or: pip install 'mcp>=2.3'"
        ) from error
    orders = contract.orders(args)
    follower = Follower(orders, output.complain)
    tools = Tools(
        follower.workspace,
        tasks.idle(orders),
        verify_tool=args.verify_tool,
        may_run=args.allow_exec,
        tell=output.complain,
    )
    tools.serve()
    return EXIT_PASSED
