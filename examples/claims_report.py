"""A report is delivered, its total is refuted with the real figure, and the corrected one passes.

The gates prove that the file is there. A claim proves that what it says is so.
"""

import re
import tempfile

from vac import Workspace
from vac.claims import Report, verify

WORKS = "studio;works\nNorth;11\nSouth;8\nEast;6\n"


def deliver(ws: Workspace, total: int) -> Report:
    """Write the report as an agent would, then check the total that the file on disk states."""
    ws.write_and_verify("report.md", f"# This week\n\nThe studios finished {total} works.\n")
    print("delivered:", ws.verify_all_delivered())
    (stated,) = re.findall(r"(\d+) works", ws.resolve("report.md").read_text(encoding="utf-8"))
    claim = {"kind": "csv_stat", "stat": "sum", "column": "works", "expected": stated}
    report = verify(claim, ws.root / "works.csv")
    for result in report.results:
        print(f"{result.verdict}: {result.detail}")
    return report


def main() -> int:
    with tempfile.TemporaryDirectory() as root:
        ws = Workspace(root, required_files=["report.md"])
        (ws.root / "works.csv").write_text(WORKS, encoding="utf-8")
        report = deliver(ws, total=31)
        if not report:
            report = deliver(ws, total=report.results[0].evidence["actual"])
        return 0 if ws.end_task() and report else 1


if __name__ == "__main__":
    raise SystemExit(main())
