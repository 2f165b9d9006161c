"""Writes a cited report on each public table, from pandas' figures, and then falsifies it.

    python -m tools.claims.cited_reports DIR [--seed N] [--explain]

DIR is from `tools.claims.public_tables`. Each figure in turn is changed by one in its last digit.
Exits with 1 if a true report is called wrong, or a changed one passes.
"""

from __future__ import annotations

import argparse
import math
import random
import re
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

from tools.claims.public_tables import Fact, facts, tables
from vac.claims import citations
from vac.errors import Problem

CITATIONS = 8


def sentence(fact: Fact, figure: Decimal, source: str) -> str:
    title = fact.stat if fact.column is None else f"{fact.stat}({fact.column})"
    for name, value in fact.where.items():
        equals = "" if str(value).startswith(("<", ">")) else "="
        title += f" where {name}{equals}{value}"
    escaped = re.sub(r'[\\"`&]', r"\\\g<0>", title)
    return f'- On 3 March 2026 it came to [{figure:,f} in all]({quote(source)} "{escaped}").\n'


def shown(fact: Fact, rng: random.Random) -> tuple[Decimal, Decimal]:
    """The figure rounded as a writer might, and the one beside it, away from the true value."""
    places = 0 if isinstance(fact.value, int) else rng.randrange(4)
    figure, unit = Decimal(f"{fact.value:.{places}f}"), Decimal(1).scaleb(-places)
    step = rng.choice([-1, 1]) if figure == fact.value else 1 if figure > fact.value else -1
    return figure, figure + step * unit


def check(sentences: list[str], source: Path) -> Problem | None:
    report = "".join(["# Figures\n\n", *sentences]).encode("utf-8", "replace")
    return citations.check(report, "report.md", str(source.parent), ("*.csv",), cite_all=True)


def measure(folder: Path, rng: random.Random, *, explain: bool) -> Counter[str]:
    tally: Counter[str] = Counter()
    for path, frame in tables(folder):
        known = [fact for fact in facts(frame, rng) if math.isfinite(fact.value)]
        chosen = [(f, *shown(f, rng)) for f in rng.sample(known, min(CITATIONS, len(known)))]
        true = [sentence(fact, figure, path.name) for fact, figure, _ in chosen]
        tally.update(reports=1, citations=len(true))
        if problem := check(true, path):
            each = filter(None, (check([one], path) for one in true))
            is_doubt = all("cannot be checked" in found.cause for found in each)
            outcome = "ambiguous" if is_doubt else "called wrong"
            tally[outcome] += 1
            if explain or not is_doubt:
                print(outcome, path.name, problem.detail, sep="\t")
            continue
        tally["passed"] += 1
        for at, (fact, _, false) in enumerate(chosen):
            changed = [*true[:at], sentence(fact, false, path.name), *true[at + 1 :]]
            tally["changed"] += 1
            if check(changed, path) is None:
                tally["changed and passed"] += 1
                print("passed", path.name, changed[at], fact.value, sep="\t")
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--explain", action="store_true", help="list the ambiguities too")
    args = parser.parse_args()
    tally = measure(args.folder, random.Random(args.seed), explain=args.explain)
    print(
        f"{tally['reports']} true reports with {tally['citations']} citations: {tally['passed']} "
        f"pass, {tally['ambiguous']} name an ambiguity, {tally['called wrong']} are called wrong\n"
        f"{tally['changed']} with one figure changed: {tally['changed and passed']} pass"
    )
    return int(tally["called wrong"] + tally["changed and passed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
