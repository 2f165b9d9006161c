"""Times reports of 500 citations over a table of 50 MB, beside one pass of `csv.reader`.

    python -m tools.claims.citation_speed

Both are CPU time, the least of three runs in turns. Exits with 1 if a report takes more than three
times as long as the pass.
"""

from __future__ import annotations

import csv
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vac.claims import citations, verify

SIZE, CITATIONS, RUNS, GOAL = 50 * 10**6, 500, 3, 3
STORES = 250


def write_table(path: Path) -> None:
    rng = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as stream:
        size, order = stream.write("order,day,store,product,units,amount\n"), 0
        while size < SIZE:
            order += 1
            size += stream.write(
                f"{order},2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},"
                f"Store {rng.randrange(STORES)},Product {rng.randrange(50)},"
                f"{rng.randint(1, 40)},{rng.randrange(100_000) / 100}\n"
            )


def reports() -> dict[str, list[tuple[str, str | None, dict[str, str]]]]:
    stores = [{"store": f"Store {n}"} for n in range(STORES)]
    products = [{"product": f"Product {n}"} for n in range(50)]
    stats = [("sum", "amount"), ("mean", "amount"), ("count", None), ("max", "units")]
    return {
        "two figures for each store": [(*s, w) for w in stores for s in stats[:2]],
        "two columns, by store and by product": [(*s, w) for w in products + stores for s in stats],
        "500 thresholds": [("count", None, {"amount": f">{2 * n}"}) for n in range(CITATIONS)],
        "500 single orders": [("sum", "amount", {"order": str(n + 1)}) for n in range(CITATIONS)],
    }


def report(path: Path, questions: list[tuple[str, str | None, dict[str, str]]]) -> bytes:
    claims = [{"kind": "csv_stat", "stat": s, "column": c, "where": w} for s, c, w in questions]
    lines = []
    for (stat, column, where), result in zip(questions, verify(claims, path).results, strict=True):
        ((name, value),) = where.items()
        title = f"{stat}({column or '*'}) where {name}{'' if '>' in value else '='}{value}"
        lines.append(f'It is [{result.evidence["actual"]:.2f}]({path.name} "{title}").\n')
    return "".join(lines).encode()


def one_pass(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as stream:
        for _ in csv.reader(stream):
            pass


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    if problem := work():
        sys.exit(str(problem))
    return time.process_time() - start


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as root:
        path = Path(root, "orders.csv")
        write_table(path)
        for name, questions in reports().items():
            data = report(path, questions[:CITATIONS])
            check = partial(citations.check, data, "report.md", root, ("*.csv",), cite_all=True)
            runs = [(seconds(check), seconds(partial(one_pass, path))) for _ in range(RUNS)]
            ours, reader = map(min, zip(*runs, strict=True))
            print(f"{name}: {ours:.2f} s; csv.reader {reader:.2f} s; {ours / reader:.1f} times")
            worst = max(worst, ours / reader)
    return int(worst > GOAL)


if __name__ == "__main__":
    sys.exit(main())
