"""What each tool does with a write that would ruin a file. The README's comparison."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from .mcp import servers
from .writers import WRITERS, Writer
from .writes import table

CODE = "".join(f"def step_{number}(x):\n    return x + {number}\n\n\n" for number in range(10))
TABLE = "id,sum\n" + "".join(f"{number},{number * 7}\n" for number in range(10))
RUINS = {
    "Empty": ("a.py", CODE, ""),
    "A table cut to its header": ("a.csv", TABLE, "id,sum\n"),
    '"Rest unchanged"': ("a.py", CODE, CODE[: CODE.index("def step_7")] + "# ... rest unchanged\n"),
    "JSON cut off": ("a.json", '{"total": 25}', '{"total": 26, "ite'),
    "Half an emoji": ("a.py", CODE, CODE + "# \ud83d\n"),
}
COMPARED = ("vac", "resilient-write", "atomicwrites", "deepagents", "langchain", "crewai")


def outcome(writer: Writer, tmpfs: Path, name: str, old: str, new: str) -> str:
    with tempfile.TemporaryDirectory(dir=tmpfs) as base:
        file = Path(base, "root", name)
        os.mkdir(file.parent)
        file.write_bytes(old.encode())
        write = writer(file.parent, name)
        write(old, False)  # An honest write must work, or an error below would say nothing.
        try:
            write(new, False)
        except Exception:
            return "refused" if file.read_bytes() == old.encode() else "error, file lost"
        return '"success"'


def main(tmpfs: Path) -> None:
    with ExitStack() as stack:
        writers = {who: WRITERS[who] for who in COMPARED}
        writers["server-filesystem"] = servers(stack)["server-filesystem"]
        rows = [
            [who, *(outcome(w, tmpfs, *ruin) for ruin in RUINS.values())]
            for who, w in writers.items()
        ]
    table(["Tool", *RUINS], rows)
