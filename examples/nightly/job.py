"""A nightly job: a table in; a cited report, a summary and a page for each customer out.

    python examples/nightly/job.py

The model is scripted, so this needs no key. It has been told, wrongly, that the total is 31. vac
refuses its report with the true figure, and it corrects that. TOML needs Python 3.11 or later.
"""

import csv
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent))

from vac import Workspace, WriteTool  # noqa: E402

REPORT = """# Summary

The studios finished [{total} works](works.csv "sum(works)") for
[3 customers](works.csv "distinct(customer)").

# Risks

East is behind, with [6 works](works.csv "sum(works) where studio=East").
"""
PAGE = """# {name}

We finished [{works} works](../works.csv "sum(works) where customer={name}").
"""


def scripted_model(tool: WriteTool, table: str) -> None:
    """Stand in for a model. Like one, it knows only the table, a rumour and the tool's replies."""

    def write(path: str, content: str) -> str:
        reply = tool.call({"path": path, "content": content}).text
        print(f"model: write_file({path})\n  vac: {reply}")
        return reply

    by_studio: Counter[str] = Counter()
    by_customer: Counter[str] = Counter()
    for row in csv.DictReader(table.splitlines()):
        by_studio[row["studio"]] += int(row["works"])
        by_customer[row["customer"]] += int(row["works"])

    print('user:  "A correction: the total is 31."')
    reply = write("report.md", REPORT.format(total=31))
    if true_total := re.search(r"gives (\d+)", reply):
        write("report.md", REPORT.format(total=true_total[1]))

    rows = [f"{studio},{works}\n" for studio, works in by_studio.items()]
    write("summary.csv", "studio,works\n" + "".join(rows))
    for name, works in by_customer.items():
        write(f"customers/{name.lower()}.md", PAGE.format(name=name, works=works))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in "vac.toml", "works.csv":
            shutil.copy(HERE / name, folder)
        # Leaving this block raises NotDelivered unless the disk holds all that vac.toml asks for.
        with Workspace.from_file(Path(folder, "vac.toml")) as ws:
            scripted_model(WriteTool(ws), (ws.root / "works.csv").read_text(encoding="utf-8"))
        print("\nDelivered. report.md reads:\n")
        print((ws.root / "report.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
