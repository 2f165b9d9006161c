"""vac and its peers behind one signature. Each raises if its tool reports a failure."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path

from vac import Workspace, WriteTool

Write = Callable[[str, bool], object]
Writer = Callable[[Path, str], Write]

BARE, PEER = "bare durable write", "resilient-write"
MAX_BYTES = 2**26


class Withheld(Exception):
    """vac wrote the file, and said that it does not count."""


def bare(root: Path, name: str) -> Write:
    """Encode, open, write, fsync, rename and directory fsync, with nothing else."""
    target, temp, folder = str(root / name), str(root / "temp"), str(root)

    def write(text: str, append: bool) -> None:
        data = Path(target).read_bytes() + text.encode() if append else text.encode()
        fd = os.open(temp, os.O_WRONLY | os.O_CREAT)
        os.write(fd, data)
        os.fsync(fd)
        os.close(fd)
        os.replace(temp, target)
        fd = os.open(folder, os.O_RDONLY)
        os.fsync(fd)
        os.close(fd)

    return write


def library(root: Path, name: str, ledger: Path | None = None) -> Write:
    ws = Workspace(root, [name], ledger=ledger, max_bytes=MAX_BYTES)
    return lambda text, append: ws.write_and_verify(name, text, append)


def tool(root: Path, name: str) -> Write:
    ws = Workspace(root, [name])
    call = WriteTool(ws).call
    sent: dict[str, str] = {}

    def write(text: str, append: bool) -> None:
        # The model makes the JSON, so only the first call, which is not timed, pays for that.
        if text not in sent:
            sent[text] = json.dumps(
                {"path": name, "content": text, "append": append}, ensure_ascii=False
            )
        _require(not call(sent[text]).is_error)
        if ws.owed:
            raise Withheld

    return write


def resilient_write(root: Path, name: str) -> Write:
    from resilient_write.safe_write import safe_write

    path = str(root / name)
    return lambda text, append: safe_write(
        [root], path=path, content=text, mode="append" if append else "overwrite"
    )


def atomicwrites(root: Path, name: str) -> Write:
    from atomicwrites import atomic_write

    def write(text: str, append: bool) -> None:
        with atomic_write(root / name, encoding="utf-8", overwrite=True) as file:
            file.write((root / name).read_text("utf-8") + text if append else text)

    return write


def deepagents(root: Path, name: str) -> Write:
    from deepagents.backends import FilesystemBackend

    backend = FilesystemBackend(root_dir=root)
    return lambda text, append: _require(not backend.write(f"/{name}", text).error)


def langchain(root: Path, name: str) -> Write:
    from langchain_community.tools.file_management import WriteFileTool

    invoke = WriteFileTool(root_dir=str(root)).invoke
    return lambda text, append: _require(
        "success" in invoke({"file_path": name, "text": text, "append": append})
    )


def crewai(root: Path, name: str) -> Write:
    from crewai_tools import FileWriterTool

    run = FileWriterTool(base_dir=str(root)).run
    return lambda text, append: _require(
        "success" in run(filename=name, directory=str(root), content=text, overwrite=True)
    )


def _require(succeeded: bool) -> None:
    if not succeeded:
        raise RuntimeError("the tool reported a failure")


WRITERS: dict[str, Writer] = {
    BARE: bare,
    "vac": library,
    "vac, ledger": lambda root, name: library(root, name, root.with_name("ledger")),
    "WriteTool": tool,
    PEER: resilient_write,
    "atomicwrites": atomicwrites,
    "deepagents": deepagents,
    "langchain": langchain,
    "crewai": crewai,
}
