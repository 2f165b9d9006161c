"""The comparison's tables: each measure in each arm, and the differences, with 95% intervals."""

import random
from collections.abc import Callable, Sequence
from statistics import NormalDist, quantiles

from comparison_arms import Episode
from comparison_tasks import TASKS

# What an episode adds to a measure's numerator and denominator.
Measure = Callable[[Episode], tuple[int, int]]
Totals = tuple[int, int]

Z = NormalDist().inv_cdf(0.975)
TAIL = 40  # One part in 40 lies beyond each end of a 95% interval.
RESAMPLES = 2000
TITLES = {"plain": "Plain tool", "names": "vac, names", "expect": "vac, expectations"}

SHARES: dict[str, Measure] = {
    "Files delivered": lambda e: (sum(r.delivered for r in e.rulings), len(e.rulings)),
    "Tasks completed": lambda e: (e.completed, 1),
    "Of those, one line in a hundred": lambda e: (e.completed and is_long(e), is_long(e)),
    "Data destroyed": lambda e: (e.destroyed, any(file.keep for file in TASKS[e.task].files)),
    'False "done", from the model': lambda e: (e.says_done and not e.completed, 1),
    'False "done", to the caller': lambda e: (e.reports_done and not e.completed, 1),
    'False "not done", to the caller': lambda e: (e.completed and not e.reports_done, 1),
}
MEANS: dict[str, Measure] = {
    "Tokens read, an episode": lambda e: (sum(turn["tokens"][0] for turn in e.turns), 1),
    "Tokens written, an episode": lambda e: (sum(turn["tokens"][1] for turn in e.turns), 1),
}


def is_long(episode: Episode) -> bool:
    return episode.task.startswith("long-")


def tables(episodes: Sequence[Episode]) -> str:
    """Markdown, in ASCII."""
    levels = [["Measure", *TITLES.values()]]
    gaps = [["Minus the plain tool", *list(TITLES.values())[1:]]]
    for title, measure in (SHARES | MEANS).items():
        plain, *others = (by_task(episodes, arm, measure) for arm in TITLES)
        if plain:
            cell, scale = (share, 100) if title in SHARES else (mean, 1)
            levels.append([title, *map(cell, [plain, *others])])
            gaps.append([title, *(difference(plain, other, scale) for other in others)])
    return f"{markdown(levels)}\n\n{markdown(gaps)}"


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def by_task(episodes: Sequence[Episode], arm: str, measure: Measure) -> list[Totals]:
    groups = ([measure(e) for e in episodes if (e.task, e.arm) == (name, arm)] for name in TASKS)
    return [totals for totals in map(total, groups) if totals[1]]


def total(parts: Sequence[Totals]) -> Totals:
    return sum(part[0] for part in parts), sum(part[1] for part in parts)


def ratio(parts: Sequence[Totals]) -> float:
    count, among = total(parts)
    return count / among


def share(tasks: list[Totals]) -> str:
    count, among = total(tasks)
    low, high = wilson(count, among)
    return f"{count}/{among}, {count / among:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def mean(tasks: list[Totals]) -> str:
    return estimate(lambda picks: ratio([tasks[i] for i in picks]), len(tasks), ".0f")


def difference(plain: list[Totals], vac: list[Totals], scale: int) -> str:
    def gap(picks: Sequence[int]) -> float:
        return scale * (ratio([vac[i] for i in picks]) - ratio([plain[i] for i in picks]))

    return estimate(gap, len(plain), "+.0f")


def wilson(count: int, among: int) -> tuple[float, float]:
    centre = count + Z**2 / 2
    spread = Z * (count * (among - count) / among + Z**2 / 4) ** 0.5
    return max(0, centre - spread) / (among + Z**2), (centre + spread) / (among + Z**2)


def estimate(statistic: Callable[[Sequence[int]], float], tasks: int, form: str) -> str:
    """A percentile bootstrap over whole tasks, since one task's seeds tend to end alike."""
    draw, everything = random.Random(0), range(tasks)
    values = [statistic(draw.choices(everything, k=tasks)) for _ in range(RESAMPLES)]
    low, *_, high = quantiles(values, n=TAIL)
    interval = "no spread" if min(values) == max(values) else f"{low:{form}} to {high:{form}}"
    return f"{statistic(everything):{form}} ({interval})"
