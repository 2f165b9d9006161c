"""The `vac` command: picks a command, parses its options, and turns errors into exit codes.

A command is a row in COMMANDS and the module of that name. The module's docstring is its help,
`configure(parser)` adds its options, and `run(args)` returns its exit code. Only the command that
was asked for is imported, because a hook starts this program before every write.
"""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ..errors import ContractViolation, VacError
from . import output

EXIT_PASSED, EXIT_USAGE, EXIT_FAILED, EXIT_UNKNOWN = 0, 1, 2, 3
HELP_WIDTH = 96

# name: (what it does, an example)
COMMANDS = {
    "run": ("Run any agent, then judge its files", "--require report.md -- my-agent"),
    "seal": ("Open a task: the files that are owed", "--require report.md,summary.csv"),
    "audit": ("Judge the open task from the disk", "--adopt"),
    "end": ("Audit the open task, and close it", "--json"),
    "trust": ("Agree to run the commands in vac.toml", "-C out"),
    "log": ("List tasks, or the versions of a file", "--all"),
    "diff": ("Show what the last task changed", "src"),
    "undo": ("Put back what the last task changed", "--lost"),
    "restore": ("Put back an earlier version of a file", "report.md"),
    "roots": ("List the roots that have a ledger", "--json"),
    "forget": ("Delete all that is kept for a root", "-C out"),
    "hook": ("Guard Claude Code, Codex or Gemini CLI", "--print claude --require report.md"),
    "mcp": ("Serve the write tool over MCP", "--require report.md"),
    "verify": ("Check claims about files", "out --claims-file claims.json"),
    "inspect": ("Describe a binary", "libz.so"),
    "equiv": ("Compare two versions of a function", "old.py new.py --allow-exec"),
    "handoff": ("Brief an agent that starts afresh", "-C out"),
}


class UsageError(Exception):
    """Bad usage or input. The message is printed, and the exit code is 1."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit with 2, which means "failed" here and "block" to a coding agent.
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def program() -> NoReturn:
    """Run the command of this process, and end the process."""
    gc.set_threshold(200_000)  # Searches for cycles would slow the start, and a walk of a tree.
    code = main()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)  # All is on disk, and taking Python apart would add a sixth to a hook's time.


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    if argv is None and sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        # LANG=C with Python's UTF-8 mode turned off could not even spell a model's file names.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    output.prepare()
    try:
        code = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left, as `head` does. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_UNKNOWN
    except KeyboardInterrupt:
        output.complain("interrupted")
        return EXIT_UNKNOWN
    except (UsageError, ContractViolation, OSError) as error:
        output.complain(str(error))
        return EXIT_USAGE
    except VacError as error:
        output.complain(str(error))
        return EXIT_FAILED
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        output.complain(f"internal error: {error!r}. PYTHONDEVMODE=1 shows where.")
        return EXIT_UNKNOWN
    return code


def _dispatch(argv: list[str]) -> int:
    if not argv:
        print(_overview(), file=sys.stderr)
        return EXIT_USAGE
    name, *options = argv
    if name in ("-h", "--help", "--version"):
        print(f"vac {__version__}" if name == "--version" else _overview())
        return EXIT_PASSED
    if name not in COMMANDS:
        hint = "Options go after the command" if name.startswith("-") else "See `vac --help`"
        raise UsageError(f"{name} is not a command ({', '.join(COMMANDS)}). {hint}.")
    command = importlib.import_module(f"{__name__}.{name}")
    parser = _parser(name, command.__doc__)
    command.configure(parser)
    code: int = command.run(parser.parse_args(options))
    return code


def _parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"vac {name}",
        description=description,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=HELP_WIDTH),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-C", dest="root", metavar="DIR", type=_folder, default=".", help="the root (default: .)")
    add(
        "--ledger",
        metavar="DIR",
        type=_folder,
        default=True,
        help="where tasks are kept, outside the root (default: your state directory)",
    )
    add("--json", action="store_true", help="print JSON")
    return parser


def _folder(text: str) -> Path:
    if not text:  # an unset shell variable must not quietly mean "here"
        raise argparse.ArgumentTypeError("the folder's name is empty")
    folder = Path(os.path.expanduser(text))
    if folder.exists() and not folder.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return folder


def _overview() -> str:
    rows = [
        f"  {name:<8} {summary:<39} vac {name} {example}"
        for name, (summary, example) in COMMANDS.items()
    ]
    return "\n".join(
        [
            "usage: vac COMMAND [-C DIR] [--ledger DIR] [--json] ...",
            "",
            'Turns an agent\'s "I wrote it" into a call that can fail.',
            "",
            *rows,
            "",
            "Exit codes: 0 passed, 2 failed, 3 could not tell, 1 bad usage or input.",
            "`vac COMMAND --help` has the options.",
        ]
    )
