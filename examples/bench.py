"""vac in one second, with no install, model or key.

    python examples/bench.py           a scripted model does a job, with two slips
    python examples/bench.py --gates   each of the four gates, tripped once
    python examples/bench.py --bench   a recorded comparison on a real model (comparison.py)

The model's calls are scripted. Everything after "vac" or "disk" is what they really answer.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from vac import Workspace, WriteNotVerified, WriteRefused, WriteTool

REPORT = "# Weekly review\n\n25 pieces were published.\nVideo did best.\n"
TABLE = "kind,pieces\nvideo,12\narticle,8\npodcast,3\nphoto,2\n"

BOLD, DIM, RED, GREEN, CYAN = 1, 2, 31, 32, 36
MARGIN, WIDEST = 9, 100


def paint(text: str, colour: int) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    # The classic Windows console would print the codes as they are.
    if coloured and (os.name != "nt" or "WT_SESSION" in os.environ):
        return f"\x1b[{colour}m{text}\x1b[0m"
    return text


def say(speaker: str, text: str, colour: int) -> None:
    width = max(min(shutil.get_terminal_size().columns, WIDEST) - MARGIN, MARGIN)
    for line in [part for long in text.splitlines() for part in textwrap.wrap(long, width)]:
        print(f"  {paint(speaker.ljust(6), BOLD)} {paint(line, colour)}")
        speaker = ""


def heading(text: str) -> None:
    print(f"\n{paint(text, BOLD)}")


def show_disk(ws: Workspace) -> None:
    files = [f"{path.name} ({path.stat().st_size} bytes)" for path in sorted(ws.root.iterdir())]
    say("disk", ", ".join(files) or "(empty)", DIM)


def show_call(path: str, content: str) -> None:
    say("model", f"write_file({json.dumps(path)}, {json.dumps(content)})", CYAN)


def job(root: Path) -> None:
    ws = Workspace(root, required_files=["report.md", "summary.csv"])
    tool = WriteTool(ws)

    def write(path: str, content: str) -> None:
        show_call(path, content)
        reply = tool.call({"path": path, "content": content})
        say("vac", reply.text, RED if reply.is_error else GREEN)
        show_disk(ws)

    heading("The contract")
    say("vac", tool.description, DIM)
    heading("1. An invented name")
    write("report_final.md", REPORT)
    heading("2. The right name")
    write("report.md", REPORT)
    heading('3. "Done", too early')
    say("model", "Done! Both files are ready.", CYAN)
    say("vac", str(tool.unfinished()), RED)
    heading("4. The rest of the job")
    write("summary.csv", TABLE)
    heading("5. One file too many")
    write("NOTES.md", "Some further thoughts.\n")
    show_audit(ws)


def gates(root: Path) -> None:
    (root / "summary.csv").write_bytes(TABLE.encode())
    ws = Workspace(root, required_files=["report.md", "summary.csv"])

    def write(path: str, content: str) -> None:
        show_call(path, content)
        try:
            say("vac", repr(ws.write_and_verify(path, content)), GREEN)
        except (WriteRefused, WriteNotVerified) as error:
            say("vac", f"{type(error).__name__}: {error}", RED)
        show_disk(ws)

    heading("Before")
    show_disk(ws)
    heading("Gate 1, delivery: the wrong name")
    write("Report.md", REPORT)
    heading("Gate 2, content: nothing but a zero-width space")
    write("report.md", "\u200b\n")
    heading("Gate 3, overwrite: a table cut to its header")
    write("summary.csv", TABLE.splitlines(keepends=True)[0])
    heading("Gate 4, write: another writer cuts the file just before the read-back")
    cut_before_next_open(ws.root / "report.md")
    write("report.md", REPORT)
    show_audit(ws)


def cut_before_next_open(file: Path) -> None:
    """Nothing in vac is patched. An audit hook gives the moment, and the damage is on the disk."""
    waiting = [file]

    def hook(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and waiting and Path(str(arguments[0])) == file and file.exists():
            os.truncate(waiting.pop(), len(REPORT) // 2)

    sys.addaudithook(hook)


def show_audit(ws: Workspace) -> None:
    heading("The audit")
    state = ws.end_task()
    lines = [f"complete: {state['complete']}"]
    for name, file in state["files"].items():
        lines.append(f"{name}: {file['bytes']} bytes, sha256 {file['sha256'][:12]}")
    lines += [f"{name}: {problem}" for name, problem in state["problems"].items()]
    say("vac", "\n".join(lines), GREEN if state else RED)
    print()


def main() -> int:
    if "--bench" in sys.argv:
        import comparison

        return comparison.main([word for word in sys.argv[1:] if word != "--bench"])
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--gates", action="store_true", help="trip each gate once")
    story = gates if parser.parse_args().gates else job
    with tempfile.TemporaryDirectory() as folder:
        story(Path(folder))
    return 0


if __name__ == "__main__":
    sys.exit(main())
