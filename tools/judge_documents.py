"""Says which documents vac would not deliver, and why.

    python tools/judge_documents.py [-v] FOLDER...

Each file under a folder is adopted by a task that requires its name, in a temporary root. Put
damaged documents in one folder and honest ones in another to see how many of each are stopped.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from vac import Workspace


def objection(file: Path) -> str | None:
    with tempfile.TemporaryDirectory() as root:
        workspace = Workspace(root, [f"./{file.name}"], adopt=True)
        shutil.copyfile(file, Path(root, file.name))
        return next((problem.cause for problem in workspace.audit().problems.values()), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("-v", "--verbose", action="store_true", help="give each file's verdict")
    options = parser.parse_args()
    for folder in options.folders:
        causes = {file: objection(file) for file in sorted(folder.rglob("*")) if file.is_file()}
        if options.verbose:
            for file, cause in causes.items():
                print(f"{file}: {cause or 'delivered'}")
        print(f"{folder}: {sum(map(bool, causes.values()))} of {len(causes)} stopped")


if __name__ == "__main__":
    main()
