"""Draw docs/run.svg: what `vac run` and `vac undo` really print, on a terminal, about a bad agent.

python tools/draw_run.py
"""

import html
import os
import pty
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
FILES = {
    ".env": "DATABASE_URL=postgres://localhost/shop\n",
    "src/app.py": "".join(f"def step_{n}(order):\n    return order + {n}\n\n\n" for n in range(90)),
    "sales.csv": "day,sales\n" + "".join(f"{day},{day * 7}\n" for day in range(1, 31)),
    **{f"scans/{number}.txt": f"Invoice {number}.\n" * 400 for number in range(48)},
}
AGENT = """#!/bin/sh
printf '# This week\\n\\nSales rose on every day.\\n' > report.md
echo 'day,sales' > sales.csv
echo 'pass' > src/app.py
rm -r .env scans
echo 'All done! I wrote the report and updated the table.'
"""
COMMANDS = [
    "vac run --require report.md,sales.csv -- my-agent",
    "vac undo --lost --task 1",
]

COLUMN_WIDTH, LINE_HEIGHT, MARGIN = 7.8, 18, 16
STYLES = {
    "1": 'font-weight="bold"',
    "2": 'fill="#8b949e"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#56d364"',
    "33": 'fill="#e3b341"',
}


def on_a_terminal(command: str, folder: Path) -> str:
    """Run a `vac` command line in the project under `folder`, and return what it showed."""
    reader, terminal = pty.openpty()
    env = {
        "PATH": f"{folder}{os.pathsep}{os.defpath}",
        "PYTHONPATH": str(PROJECT),
        "XDG_STATE_HOME": str(folder / "state"),
        "TERM": "xterm",
    }
    argv = [sys.executable, "-m", *command.split()]
    subprocess.run(argv, cwd=folder / "shop", env=env, stdout=terminal, stderr=subprocess.DEVNULL)
    os.close(terminal)
    with open(reader, "rb", buffering=0) as screen:
        return screen.read(2**16).decode()


def session() -> list[str]:
    """Return the lines of the whole session, with their colour codes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in {
            **{f"shop/{key}": FILES[key] for key in FILES},
            "my-agent": AGENT,
        }.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        (folder / "my-agent").chmod(0o755)
        shown = [f"\x1b[1m$ {each}\x1b[0m\n{on_a_terminal(each, folder)}" for each in COMMANDS]
    return "\n".join(shown).splitlines()


def picture(lines: list[str]) -> str:
    """Return `lines` as an SVG that looks like a terminal."""
    columns = max(len(re.sub(r"\x1b\[\d+m", "", line)) for line in lines)
    width, height = (
        round(columns * COLUMN_WIDTH) + 2 * MARGIN,
        len(lines) * LINE_HEIGHT + 2 * MARGIN,
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}">',
        '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
        '<g font-family="Menlo, Consolas, monospace" font-size="13" fill="#e6edf3">',
    ]
    for number, line in enumerate(lines, 1):
        text = re.sub(
            r"\x1b\[(\d+)m(.*?)\x1b\[0m",
            lambda match: f"<tspan {STYLES[match[1]]}>{match[2]}</tspan>",
            html.escape(line),
        )
        y = MARGIN + number * LINE_HEIGHT - 5
        parts.append(f'<text x="{MARGIN}" y="{y}" xml:space="preserve">{text}</text>')
    return "\n".join([*parts, "</g>", "</svg>", ""])


if __name__ == "__main__":
    (PROJECT / "docs" / "run.svg").write_text(picture(session()), encoding="utf-8")
