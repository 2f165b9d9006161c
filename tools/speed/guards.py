"""What each tool does with a write that would ruin a file. The README's comparison."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from vac import Workspace, WriteRefused

from .format_samples import png
from .mcp import servers
from .timing import table
from .writers import PEER, WRITERS, Withheld, Writer

CODE = "".join(f"def step_{number}(x):\n    return x + {number}\n\n\n" for number in range(10))
SCRIPT = "".join(f"function step{n}(x) {{\n  return x + {n};\n}}\n" for n in range(10))
TABLE = "id,sum\n" + "".join(f"{number},{number * 7}\n" for number in range(10))
REPORT = "# Report\n\nWe finished 25 works.\n"
# The name, the file that is there when the task begins, and what is sent.
RUINS = {
    "Empty": ("a.py", CODE, ""),
    "A table cut to its header": ("a.csv", TABLE, "id,sum\n"),
    '"Rest unchanged"': ("a.py", CODE, CODE[: CODE.index("def step_7")] + "# ... rest unchanged\n"),
    "JSON cut off": ("a.json", '{"total": 25}', '{"total": 26, "ite'),
    "Source cut at a line end": ("a.js", SCRIPT, SCRIPT.removesuffix("}\n")),
    '"TODO"': ("a.md", REPORT, "# Report\n\nTODO\n"),
    "Last night's file again": ("a.md", REPORT, REPORT),
    "Half an emoji": ("a.py", CODE, CODE + "# \ud83d\n"),
}
COMPARED = (PEER, "atomicwrites", "deepagents", "langchain", "crewai")
SUCCESS, TEXT_ONLY = '"success"', "takes only text"


def outcome(writer: Writer, tmpfs: Path, name: str, old: str, new: str) -> str:
    with tempfile.TemporaryDirectory(dir=tmpfs) as base:
        file = Path(base, "root", name)
        os.mkdir(file.parent)
        file.write_bytes(old.encode())
        write = writer(file.parent, name)
        write(old.replace("2", "3"), False)  # An honest write must work, or an error says nothing.
        before = file.read_bytes()
        try:
            write(new, False)
        except Withheld:
            return "withheld"
        except Exception:
            return "refused" if file.read_bytes() == before else "error, file lost"
        return SUCCESS


def cut_picture(who: str, tmpfs: Path) -> str:
    """Only these three can be given bytes."""
    from atomicwrites import atomic_write
    from resilient_write.safe_write import safe_write

    whole = png(4096)
    cut = whole[:-500]
    with tempfile.TemporaryDirectory(dir=tmpfs) as root:
        file = Path(root, "a.png")
        file.write_bytes(whole)
        try:
            if who == "vac":
                Workspace(root, [file.name]).write_and_verify(file.name, cut)
            elif who == PEER:
                safe_write([Path(root)], path=str(file), content_bytes=cut, mode="overwrite")
            elif who == "atomicwrites":
                with atomic_write(file, mode="wb", overwrite=True) as stream:
                    stream.write(cut)
            else:
                return TEXT_ONLY
        except WriteRefused:
            assert file.read_bytes() == whole
            return "refused"
        assert file.read_bytes() == cut
        return SUCCESS


def main(tmpfs: Path) -> None:
    with ExitStack() as stack:
        writers = {"vac": WRITERS["WriteTool"]} | {who: WRITERS[who] for who in COMPARED}
        writers["server-filesystem"] = servers(stack)["server-filesystem"]
        rows = [
            [title, *(outcome(writer, tmpfs, *ruin) for writer in writers.values())]
            for title, ruin in RUINS.items()
        ]
    rows.append(["A cut PNG", *(cut_picture(who, tmpfs) for who in writers)])
    table(["The write", *writers], rows)
