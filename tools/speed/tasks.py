"""Whole jobs at a usual size and at ten times that, then the audit and memory."""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vac import Expect, Workspace, WriteTool

from .format_samples import SAMPLES
from .samples import COLUMNS, KIB, MIB, Text, Work, blocks_of, versions
from .timing import bar, duration, in_turns, table, timed

# It prepares a job of this size in this folder, and returns the part to time.
Task = Callable[[Path, int], Callable[[], object]]

SECONDS_A_JOB = 0.3
PARTS_BAR, AUDIT_BAR = 12, 1.5
AUDITED_FILES, AUDITED_BYTES = 48, 200 * 10**6
SCHEMA = {"type": "array", "items": {"properties": {"id": {"type": "integer"}}}}


def _note(number: int) -> str:
    """About 1 KiB that is like no other note."""
    return "".join(f"Sales of item {number}.{row} rose in the north.\n" for row in range(28))


def _send(tool: WriteTool, calls: list[str]) -> None:
    for call in calls:
        reply = tool.call(call)
        assert not reply.is_error, reply.text
    assert tool.unfinished() is None


def in_parts(base: Path, count: int, *, held: bool) -> Callable[[], object]:
    calls = [
        {"path": "a.md", "append": n > 0, "more": held and n < count - 1, "content": _note(n)}
        for n in range(count)
    ]
    return partial(_send, WriteTool(Workspace(base, ["a.md"])), list(map(json.dumps, calls)))


def edit(base: Path, kib: int) -> Callable[[], object]:
    ws = Workspace(base, ["a.md"])
    ws.write_and_verify("a.md", "".join(map(_note, range(kib))))
    return partial(ws.edit, "a.md", f"item {kib // 2}.7 rose", "that item fell")


def edit_by_tool(base: Path, kib: int) -> Callable[[], object]:
    tool = WriteTool(Workspace(base, ["a.md"]))
    tool.call({"path": "a.md", "content": "".join(map(_note, range(kib)))})
    call = {"path": "a.md", "replace": f"item {kib // 2}.7 rose", "content": "that item fell"}
    return partial(_send, tool, [json.dumps(call)])


def files(base: Path, count: int, *, pattern: bool = False) -> Callable[[], object]:
    notes = {f"out/{number}.md": _note(number) for number in range(count)}

    def deliver() -> None:
        with Workspace(base, ["out/*.md"] if pattern else list(notes)) as ws:
            for name, note in notes.items():
                ws.write_and_verify(name, note)

    return deliver


def adopt(base: Path, count: int) -> Callable[[], object]:
    ws = Workspace(base / "root", ["*.md"], adopt=True, watch=True, ledger=base / "ledger")
    for number in range(count):
        (ws.root / f"{number}.md").write_text(_note(number), encoding="utf-8")

    def end() -> None:
        assert ws.end_task()

    return end


def resume(base: Path, writes: int) -> Callable[[], object]:
    ws = Workspace(base / "root", ["a.md"], ledger=base / "ledger")
    for number in range(writes):
        ws.write_and_verify("a.md", _note(number))
    return lambda: Workspace.resume(ws.root, base / "ledger")


def expecting(expect: Expect, name: str) -> Task:
    """A file that was there at sealing is written again, with a line more if it is prose."""

    def prepare(base: Path, kib: int) -> Callable[[], object]:
        if name == "a.md":
            old = "".join(blocks_of(Text.PROSE, kib * KIB)).encode()
            new = old + b"## Risks\n\nCosts may rise.\n"
        else:
            old = new = SAMPLES[name.partition(".")[2]].make(kib * KIB)
        (base / name).write_bytes(old)
        return partial(Workspace(base, {name: expect}).write_and_verify, name, new)

    return prepare


PARTS = "A file in 100 parts of 1 KiB, through the tool"
TASKS: dict[str, tuple[Task, int]] = {
    PARTS: (partial(in_parts, held=True), 100),
    "The same as 100 appends": (partial(in_parts, held=False), 100),
    "`edit` in 64 KiB": (edit, 64),
    "The same through the tool, with an audit": (edit_by_tool, 64),
    "Sealing, writing and auditing 100 required files": (files, 100),
    "The same under one pattern": (partial(files, pattern=True), 100),
    "Adopting 100 files, with a ledger and `watch`": (adopt, 100),
    "Resuming a task after 100 writes": (resume, 100),
    "A first write of 64 KiB of prose, with no expectation": (expecting(Expect(), "a.md"), 64),
    "With `contains` and `lacks`": (expecting(Expect(contains=["Risks"], lacks=["?"]), "a.md"), 64),
    "With `headings`": (expecting(Expect(headings=["Risks"]), "a.md"), 64),
    "With `keeps`": (expecting(Expect(keeps=True), "a.md"), 64),
    "A table, with `columns` and `min_rows`": (
        expecting(Expect(columns=COLUMNS, min_rows=3), "a.csv"),
        64,
    ),
    "JSON, with `keeps`": (expecting(Expect(keeps=True), "a.json"), 64),
    "JSON, with a `schema`": (expecting(Expect(schema=SCHEMA), "a.json"), 64),
}


def growth(tmpfs: Path) -> None:
    def job(task: Task, size: int) -> float:
        with tempfile.TemporaryDirectory(dir=tmpfs) as base:
            return timed(task(Path(base), size))

    times = {}
    for name, (task, size) in TASKS.items():
        jobs = {"usual": partial(job, task, size), "large": partial(job, task, 10 * size)}
        times[name] = tuple(in_turns(jobs, SECONDS_A_JOB).values())
    table(
        ["On tmpfs", "Time", "At ten times the size", "Growth"],
        ([name, duration(a), duration(b), f"{b / a:.1f}"] for name, (a, b) in times.items()),
    )
    bar("1,000 parts, times the cost of 100", times[PARTS][1] / times[PARTS][0], at_most=PARTS_BAR)


def audit(root: Path) -> None:
    from datumline_agent_guard import verify

    ws = Workspace(root, [f"{number}.bin" for number in range(AUDITED_FILES)])
    size = AUDITED_BYTES // AUDITED_FILES
    receipts = [ws.write_and_verify(name, os.urandom(size)) for name in ws.contract_names]
    listed = [{"type": "file", "path": str(root / r.path), "sha256": r.sha256} for r in receipts]
    openssl = ["openssl", "dgst", "-sha256", *ws.contract_names]
    audits: dict[str, Callable[[], object]] = {
        "vac": ws.delivery_state,
        "openssl": lambda: subprocess.check_output(openssl, cwd=root),
        "datumline-agent-guard": lambda: verify({"artifacts": listed})["verdict"] == "VERIFIED",
    }
    assert all(each() for each in audits.values())
    times = in_turns({who: partial(timed, each) for who, each in audits.items()}, seconds=3)
    figures = ", ".join(f"{who} {duration(seconds)}" for who, seconds in times.items())
    name = f"Audit of 200 MB in 48 files ({figures}), times as fast as openssl"
    bar(name, times["openssl"] / times["vac"], at_least=AUDIT_BAR)


def memory(tmpfs: Path) -> None:
    size, peaks = 8 * MIB, {}
    for text, work in itertools.product((Text.PROSE, Text.TABLE), Work):
        old, sent = versions(text, size, work)
        with tempfile.TemporaryDirectory(dir=tmpfs) as root:
            if old:
                Path(root, text.file_name).write_bytes(old.encode())
            tracemalloc.start()
            ws = Workspace(root, [text.file_name])
            ws.write_and_verify(text.file_name, sent, work is Work.APPEND)
            peaks[text, work] = tracemalloc.get_traced_memory()[1] / size
            tracemalloc.stop()
    low, high = min(peaks.values()), max(peaks.values())
    print(f"- Peak memory of sealing and writing 8 MiB: {low:.1f} to {high:.1f} times that")


def main(disk: Path, tmpfs: Path) -> None:
    growth(tmpfs)
    with tempfile.TemporaryDirectory(dir=disk) as root:
        audit(Path(root))
    memory(tmpfs)
