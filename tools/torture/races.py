"""Many processes of many threads on one file."""

from __future__ import annotations

import itertools
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from vac import Workspace, WriteNotVerified, WriteRefused

NAME = "log.txt"
Job = Callable[[Workspace, int], list[int]]


def _checks(root: Path) -> dict[str, Callable[[bytes], bool]]:
    """A check runs in its writer's turn, so this one notes every size that the file has had."""

    def note_size(data: bytes) -> bool:
        with suppress(FileNotFoundError), open(root.with_name("sizes"), "ab") as sizes:
            sizes.write(b"%d\n" % (root / NAME).stat().st_size)
        return True

    return {NAME: note_size}


def _worker(root: Path, ledger: Path | None, job: Job, numbers: range) -> list[int]:
    ws = Workspace.resume(root, ledger, checks=_checks(root)) if ledger else Workspace(root)
    with ThreadPoolExecutor(len(numbers)) as threads:
        return list(itertools.chain(*threads.map(partial(job, ws), numbers)))


def _race(root: Path, ledger: Path | None, job: Job, processes: int, threads: int) -> list[int]:
    shares = [range(number * threads, (number + 1) * threads) for number in range(processes)]
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        return list(itertools.chain(*pool.map(partial(_worker, root, ledger, job), shares)))


def _append(total: int, workers: int, ws: Workspace, worker: int) -> list[int]:
    mine = range(worker, total, workers)
    return [ws.write_and_verify(NAME, f"{number}\n", append=True).lines for number in mine]


def appends(base: Path, ledger: bool, processes: int, threads: int, total: int) -> None:
    root, store = base / "root", base / "ledger" if ledger else None
    ws = Workspace(root, [NAME], checks=_checks(root), ledger=store)
    lines = _race(root, store, partial(_append, total, processes * threads), processes, threads)
    assert sorted(map(int, (root / NAME).read_bytes().split())) == list(range(total))
    assert sorted(lines) == list(range(1, total + 1)), "two appends saw the same old file"
    assert bool(ws.end_task()) == ledger


def _overwrite(rounds: int, ws: Workspace, worker: int) -> list[int]:
    """Each size passes gate 3 over its neighbours only, so a stale look lets a worse one slip."""
    for turn in range(rounds):
        with suppress(WriteRefused):
            ws.write_and_verify(NAME, "row\n" * 2 ** (2 + (worker + turn * 7) % 3))
    return []


def overwrites(base: Path, processes: int, threads: int, rounds: int) -> int:
    """Returns how many overwrites landed."""
    root, store = base / "root", base / "ledger"
    ws = Workspace(root, [NAME], checks=_checks(root), ledger=store)
    _race(root, store, partial(_overwrite, rounds), processes, threads)
    sizes = [*map(int, (base / "sizes").read_bytes().split()), (root / NAME).stat().st_size]
    assert all(2 * after >= before for before, after in itertools.pairwise(sizes))
    landed = sum(record["event"] == "receipt" for record in ws.history())
    assert len(sizes) >= landed and ws.end_task()
    return landed


def _append_through(root: Path, writer: int, times: int) -> list[str]:
    """Append to the common file and replace one's own. Returns the appends that got a receipt."""
    ws = Workspace(root)
    receipted = []
    for turn in range(times):
        line = f"writer {writer} turn {turn:04}\n"
        with suppress(WriteRefused, WriteNotVerified):
            ws.write_and_verify(NAME, line, append=True)
            receipted.append(line)
        with suppress(WriteRefused, WriteNotVerified):
            ws.write_and_verify(f"{writer}.txt", line)
        own = root / f"{writer}.txt"
        assert not own.exists() or own.read_bytes().startswith(b"writer %d " % writer), "mixed"
    return receipted


def across_mounts(views: list[Path], times: int, *, server: Path) -> int:
    """Write through each view of `server` at once. Returns how many appends got a receipt."""
    jobs = [(view, writer, times) for writer, view in enumerate(views)]
    with multiprocessing.get_context("spawn").Pool(len(views)) as pool:
        receipted = set(itertools.chain(*pool.starmap(_append_through, jobs, chunksize=1)))
    lines = (server / NAME).read_text(encoding="utf-8").splitlines(keepends=True)
    lost = receipted - set(lines)
    assert not lost, f"{len(lost)} of {len(receipted)} receipted appends were lost"
    assert len(lines) == len(set(lines))
    return len(receipted)
