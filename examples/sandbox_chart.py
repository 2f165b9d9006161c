"""An agent has a shell, and the gate is still the only way into its workspace.

The shell tool can read the workspace and write in a scratch folder. It draws a chart there, and a
second tool hands the bytes to the gate. The three calls below stand in for a model's.

    python examples/sandbox_chart.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from vac import Workspace, WriteRefused, sandbox

SALES = "month,works\nJan,7\nFeb,12\nMar,6\n"
DRAW = """awk -F, '
    NR == 1 { print "<svg xmlns=\\"http://www.w3.org/2000/svg\\" viewBox=\\"0 0 300 100\\">" }
    NR > 1  { printf "<rect y=\\"%d\\" width=\\"%d\\" height=\\"20\\"/>\\n", NR * 30 - 50, $2 * 20 }
    END     { print "</svg>" }' sales.csv"""


class Tools:
    def __init__(self, workspace: Workspace, scratch: Path) -> None:
        self.workspace, self.scratch = workspace, scratch

    def shell(self, command: str) -> str:
        """Run a command in the workspace, which is read-only. Write under $SCRATCH."""
        scratch = str(self.scratch)
        env = {"PATH": os.environ["PATH"], "SCRATCH": scratch, "TMPDIR": scratch, "HOME": scratch}
        argv = ["sh", "-c", command]
        try:
            done = sandbox.run(
                argv, writable=[scratch], timeout=30, cwd=self.workspace.root, env=env
            )
        except subprocess.TimeoutExpired:
            return "stopped after 30 seconds"
        return f"exit {done.returncode} {(done.stdout + done.stderr).decode(errors='replace')}"

    def deliver(self, name: str) -> str:
        """Deliver a file from $SCRATCH under the same name."""
        try:
            # The shell may have left a link to some other file, so the name is confined as well.
            data = Workspace(self.scratch).resolve(name).read_bytes()
            receipt = self.workspace.write_and_verify(name, data)
        except (WriteRefused, FileNotFoundError) as error:
            return f"not delivered: {error}"
        return f"delivered {receipt.path}, {receipt.bytes} bytes"


def main() -> int:
    if not sandbox.available():
        print("This example needs Linux 6.2 or later, with Landlock.")
        return 0
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as scratch:
        Path(root, "sales.csv").write_text(SALES, encoding="utf-8")
        tools = Tools(Workspace(root, required_files=["chart.svg"]), Path(scratch))

        print("around the gate:", tools.shell(f"{DRAW} > chart.svg").strip())
        print("into scratch:   ", tools.shell(f'{DRAW} > "$SCRATCH/chart.svg"').strip())
        print("through the gate:", tools.deliver("chart.svg"))
        complete = tools.workspace.verify_all_delivered()
    print("complete:", complete)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
