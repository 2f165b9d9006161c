"""One write through each MCP server, on standard input and output."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .. import environments
from .samples import Text, Work
from .timing import duration, size_name, table
from .writers import PEER, Write, Writer
from .writes import USUAL_SIZES, measure

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "speed", "version": "1"},
}
CASES = [(Text.PROSE, Work.CHANGE), (Text.TABLE, Work.NEW)]
Call = Callable[[str, dict[str, object]], None]


@contextmanager
def served(root: Path, *command: object) -> Iterator[Call]:
    """A bare client, so that the time is the server's."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        list(map(str, command)), stdin=pipe, stdout=pipe, stderr=quiet, cwd=root
    ) as server:

        def send(**message: object) -> None:
            assert server.stdin and server.stdout
            line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False)
            server.stdin.write(line.encode("utf-8", "backslashreplace") + b"\n")
            server.stdin.flush()
            if "id" in message and json.loads(server.stdout.readline())["result"].get("isError"):
                raise RuntimeError("the tool reported a failure")

        send(id=0, method="initialize", params=HELLO)
        send(method="notifications/initialized")
        yield lambda name, given: send(
            id=1, method="tools/call", params={"name": name, "arguments": given}
        )


def servers(stack: ExitStack) -> dict[str, Writer]:
    python = environments.installed("mcp", ["mcp>=2.3"]) / "python"
    filesystem = environments.node_modules() / ".bin/mcp-server-filesystem"

    def ours(root: Path, name: str) -> Write:
        options = "-C", root, "--ledger", root.with_name("ledger"), "--require", name
        call = stack.enter_context(served(Path.cwd(), python, "-m", "vac", "mcp", *options))
        return lambda text, append: call(
            "write_file", {"path": name, "content": text, "append": append}
        )

    def resilient(root: Path, name: str) -> Write:
        call = stack.enter_context(
            served(root, Path(sys.prefix, "bin/resilient-write"), "-w", root)
        )
        return lambda text, append: call(
            "rw.safe_write",
            {"path": name, "content": text, "mode": "append" if append else "overwrite"},
        )

    def reference(root: Path, name: str) -> Write:
        call = stack.enter_context(served(root, filesystem, root))
        return lambda text, append: call("write_file", {"path": str(root / name), "content": text})

    return {"vac mcp": ours, PEER: resilient, "server-filesystem": reference}


def main(tmpfs: Path) -> None:
    rows = []
    for text, work in CASES:
        for size in USUAL_SIZES:
            with ExitStack() as stack:
                times = measure(tmpfs, text, size, work, servers(stack))
            name = f"{text.value}, {work.value}, {size_name(size)}"
            rows.append([name, *map(duration, times.values())])
    table(["On tmpfs", *times], rows)
