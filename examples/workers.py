"""Workers of a process pool share one task through the ledger: python examples/workers.py"""

import sys
import tempfile
from functools import partial
from multiprocessing import Pool
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from vac import Receipt, Workspace


def write_chapter(root: Path, ledger: Path, name: str) -> Receipt:
    return Workspace.resume(root, ledger).write_and_verify(name, f"# {name}\n\nThe text.\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        root, ledger = Path(folder, "book"), Path(folder, "ledger")
        ws = Workspace(root, [f"chapter-{number}.md" for number in range(1, 5)], ledger=ledger)
        with Pool(2) as pool:
            for receipt in pool.map(partial(write_chapter, root, ledger), ws.contract_names):
                print(receipt.path, receipt.bytes, "bytes")
        print("complete:", ws.end_task()["complete"])
