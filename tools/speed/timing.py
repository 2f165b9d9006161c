"""Taking times, and printing them as Markdown."""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

# It does a piece of work once, and returns the seconds that count.
Job = Callable[[], float]

FEWEST_ROUNDS, MOST_ROUNDS = 5, 300


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def in_turns(jobs: Mapping[str, Job], seconds: float) -> dict[str, float]:
    """The median of each job, after one round that does not count.

    The jobs take turns for about `seconds`, in shuffled order, so that a busy machine and cold
    caches slow them all alike.
    """
    for job in jobs.values():
        job()
    taken: dict[str, list[float]] = {name: [] for name in jobs}
    chance, deadline = random.Random(0), time.perf_counter() + seconds
    for number in range(MOST_ROUNDS):
        if number >= FEWEST_ROUNDS and time.perf_counter() > deadline:
            break
        for name in chance.sample(list(jobs), len(jobs)):
            taken[name].append(jobs[name]())
    return {name: statistics.median(times) for name, times in taken.items()}


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    if seconds < 0.01:
        return f"{seconds * 1e3:.1f} ms"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def size_name(size: int) -> str:
    return f"{size // 2**20} MiB" if size >= 2**20 else f"{size // 2**10} KiB"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("|", " | ".join(head), "|")
    print("|" + "---|" * len(head))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


def bar(name: str, value: float, *, at_least: float = 0, at_most: float = float("inf")) -> None:
    verdict = "met" if at_least <= value <= at_most else "MISSED"
    print(f"- {name}: {value:.2f}; the bar of {at_least or at_most:g} is {verdict}", flush=True)
