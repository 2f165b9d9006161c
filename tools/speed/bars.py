"""The audit, a large contract, memory and import time."""

from __future__ import annotations

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from vac import Workspace

from .samples import FORMATS, WORDS, versions
from .writes import SIZES, WORK, spread

AUDITED_FILES, AUDITED_BYTES = 48, 200 * 10**6
FEW, MANY = 500, 5000
BASELINE = "dataclasses, hashlib, json, pathlib"


def in_turns(rounds: int, *jobs: Callable[[], float]) -> list[float]:
    taken = [[job() for job in jobs] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*taken[1:], strict=True)]


def timed(job: Callable[[], object]) -> Callable[[], float]:
    def run() -> float:
        start = time.perf_counter()
        assert job()
        return time.perf_counter() - start

    return run


def audit(root: Path) -> str:
    from datumline_agent_guard import verify

    ws = Workspace(root, [f"{number}.bin" for number in range(AUDITED_FILES)])
    size = AUDITED_BYTES // AUDITED_FILES
    receipts = [ws.write_and_verify(name, os.urandom(size)) for name in ws.contract_names]
    files = [{"type": "file", "path": str(root / r.path), "sha256": r.sha256} for r in receipts]
    openssl = ["openssl", "dgst", "-sha256", *ws.contract_names]
    ours, theirs, guard = in_turns(
        9,
        timed(ws.delivery_state),
        timed(lambda: subprocess.check_output(openssl, cwd=root)),
        timed(lambda: verify({"artifacts": files})["verdict"] == "VERIFIED"),
    )
    return (
        f"Audit of {AUDITED_BYTES // 10**6} MB in {AUDITED_FILES} files: {ours * 1e3:.0f} ms, "
        f"{theirs / ours:.2f} times as fast as openssl, {guard / ours:.2f} as datumline-agent-guard"
    )


def large_contract(where: Path) -> str:
    text = versions("md", "ASCII", SIZES["1 KiB"], "new file")[1]

    def deliver(count: int) -> float:
        def job() -> bool:
            ws = Workspace(root, [f"{number}.md" for number in range(count)])
            return [ws.write_and_verify(name, text) for name in ws.contract_names][
                -1
            ].delivery_complete

        with tempfile.TemporaryDirectory(dir=where) as root:
            return timed(job)()

    few, many = in_turns(5, lambda: deliver(FEW), lambda: deliver(MANY))
    return f"Delivering {MANY} files: {many:.2f} s, {many / few:.1f} times the cost of {FEW}"


def memory(where: Path) -> str:
    peaks = []
    for kind, script, work in itertools.product(FORMATS, WORDS, WORK):
        old, text = versions(kind, script, SIZES["8 MiB"], work)
        with tempfile.TemporaryDirectory(dir=where) as root:
            if old:
                Path(root, f"file.{kind}").write_bytes(old.encode())
            tracemalloc.start()
            Workspace(root, [f"file.{kind}"]).write_and_verify(
                f"file.{kind}", text, work == "append"
            )
            peaks.append(tracemalloc.get_traced_memory()[1] / SIZES["8 MiB"])
            tracemalloc.stop()
    return f"Peak memory of sealing and an 8 MiB write, in times its size: {spread(peaks)}"


def imports() -> str:
    def importing(what: str) -> Callable[[], float]:
        code = (
            f"import time; t = time.perf_counter(); import {what}; print(time.perf_counter() - t)"
        )
        # Without site, whose own imports differ from one environment to the next.
        return lambda: float(subprocess.check_output([sys.executable, "-S", "-c", code]))

    ours, baseline = in_turns(60, importing("vac"), importing(BASELINE))
    return f"import vac: {ours * 1e3:.1f} ms, {ours / baseline:.2f} times `import {BASELINE}`"


def main(disk: Path, tmpfs: Path) -> None:
    with tempfile.TemporaryDirectory(dir=disk) as root:
        print(audit(Path(root)))
    print(large_contract(tmpfs), memory(tmpfs), imports(), sep="\n")
