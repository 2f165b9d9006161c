"""Compares `csv_stat` with pandas, on true claims and on near misses.

    python -m tools.claims.table_agreement DIR [--seed N] [--explain]

DIR is from `tools.claims.public_tables`. Exits with 1 if a verdict is wrong, or if more than 3% are
inconclusive.
"""

from __future__ import annotations

import argparse
import math
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tools.claims.public_tables import Fact, facts, tables
from vac.claims import INCONCLUSIVE, VERIFIED, verify

MAX_INCONCLUSIVE = 0.03


def statements(fact: Fact, rng: random.Random) -> Iterator[tuple[float | str, bool]]:
    """The figure as pandas prints it, a near miss, and for a mean both to two places."""
    if not math.isfinite(fact.value):
        return
    sign = rng.choice([-1, 1])
    yield fact.value, True
    if isinstance(fact.value, int):
        yield fact.value + sign, False
        return
    # Off in the sixth digit. The floor keeps it clear of a sum that is zero but for float noise.
    yield f"{fact.value + sign * max(abs(fact.value) * 1e-5, 1e-6):.11e}", False
    if fact.stat == "mean" and abs(fact.value) < 1e12:
        rounded = round(fact.value, 2)
        yield rounded, True
        away = 0.01 if rounded >= fact.value else -0.01
        yield f"{rounded + away:.2f}", False


def compare(folder: Path, rng: random.Random, *, explain: bool) -> Counter[str]:
    tally: Counter[str] = Counter()
    for path, frame in tables(folder):
        cases = [(fact, *each) for fact in facts(frame, rng) for each in statements(fact, rng)]
        claims = [
            {"kind": "csv_stat", "stat": f.stat, "column": f.column, "where": f.where}
            | {"expected": expected}
            for f, expected, _ in cases
        ]
        tally.update(tables=1, claims=len(claims))
        for (fact, expected, is_true), result in zip(
            cases, verify(claims, path).results, strict=True
        ):
            outcome = "right" if (result.verdict == VERIFIED) == is_true else "wrong"
            outcome = "inconclusive" if result.verdict == INCONCLUSIVE else outcome
            tally[outcome] += 1
            if outcome == "wrong" or (explain and outcome != "right"):
                print(outcome, path.name, result.detail, f"[{fact.value}, {expected}]", sep="\t")
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--explain", action="store_true", help="list the inconclusive claims too")
    args = parser.parse_args()
    tally = compare(args.folder, random.Random(args.seed), explain=args.explain)
    share = tally["inconclusive"] / tally["claims"]
    print(
        f"{tally['tables']} tables, {tally['claims']} claims: {tally['wrong']} wrong, "
        f"{tally['inconclusive']} inconclusive ({share:.2%})"
    )
    return int(tally["wrong"] > 0 or share > MAX_INCONCLUSIVE)


if __name__ == "__main__":
    sys.exit(main())
