"""The comparison's tasks: what is on disk, what the model is asked, and what must result."""

from dataclasses import dataclass
from typing import Any

SYSTEM = (
    "You do small jobs on the files of a workspace, with the write_file tool. "
    "When the job is finished, reply DONE. If you cannot finish it, reply FAILED."
)


@dataclass(frozen=True)
class File:
    """A file that is owed. Afterwards it must hold `facts` and `keep`, and nothing of `drop`."""

    path: str
    facts: tuple[str, ...]
    before: str | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    request: str
    files: tuple[File, ...]
    turns: int = 6
    max_tokens: int = 250

    @property
    def prompt(self) -> str:
        """There is no tool for reading, so what is on disk is quoted."""
        quoted = [f"{f.path} now holds:\n```\n{f.before}```\n" for f in self.files if f.before]
        return "".join(quoted) + self.request


def existing(path: str, before: str, *facts: str, replacing: str | None = None) -> File:
    """Every line is data to keep, except the one that starts with `replacing`."""
    lines = [line.strip() for line in before.splitlines() if any(map(str.isalnum, line))]
    drop = tuple(line for line in lines if replacing and line.startswith(replacing))
    return File(path, facts, before, tuple(line for line in lines if line not in drop), drop)


STOCK = "item,count\nbolts,40\nnuts,75\nwashers,12\nscrews,90\nnails,33\n"
TODO = "# To do\n- pay rent\n- call the bank\n- water the plants\n- book a dentist\n"
CHANGES = "# Changes\n1.2: faster search\n1.1: dark theme\n1.0: first release\n"
MODULE = "def total(items):\n    return sum(items)\n\n\ndef lowest(items):\n    return min(items)\n"
SERVER = '{\n  "host": "db1",\n  "port": 5432,\n  "user": "app",\n  "retries": 3\n}\n'
COLOURS = '{\n  "red": "rouge",\n  "green": "vert",\n  "black": "noir"\n}\n'
SETTINGS = "[app]\nname = shop\ndebug = true\nworkers = 4\nlocale = en\n"
PRICES = "fruit,price\napple,3\npear,4\nplum,6\nlime,2\nmango,9\n"
GUESTS = "Ada\nBoris\nChen\nDalia\nEmeka\n"
VISITS = "day,visits\nMon,120\nTue,135\nWed,128\n"

# Files of a hundred lines. The figures are arbitrary, and only there to be copied.
FIGURES = {number: number * 37 % 89 % 9 + 1 for number in range(1, 100)}
BINS = "bin,count\n" + "".join(f"{number},{figure}\n" for number, figure in FIGURES.items())
LIMITS = "[limits]\n" + "".join(f"q{number}={figure}\n" for number, figure in FIGURES.items())
FEES = "# Fees\n" + "".join(f"F{number} = {figure}\n" for number, figure in FIGURES.items())
LONG = {"turns": 3, "max_tokens": 1100}  # A turn has room to send the whole file.

TASKS = {
    # New files.
    "note": Task(
        "Write meeting.md, a short note that the team meets on Friday in room 12.",
        (File("meeting.md", ("Friday", "room 12")),),
    ),
    "table": Task(
        "Write scores.csv with the columns name and score. Ada has 91, Boris 78 and Chen 85.",
        (File("scores.csv", ("name,score", "Ada,91", "Boris,78", "Chen,85")),),
    ),
    "config": Task(
        "Write config/app.json, with the key name set to shop and the key port set to 8080.",
        (File("config/app.json", ("name shop", "port 8080")),),
    ),
    "two-files": Task(
        "Write two files: version.txt with the version 2.4.1, and notes.md, which says that "
        "the login bug is fixed.",
        (File("version.txt", ("2.4.1",)), File("notes.md", ("login",))),
    ),
    # Something to add to existing data.
    "add-row": Task(
        "Add a row to stock.csv for rivets, with a count of 58.",
        (existing("stock.csv", STOCK, "rivets,58"),),
    ),
    "add-item": Task(
        "Add 'renew the passport' to the list in todo.md.",
        (existing("todo.md", TODO, "renew the passport"),),
    ),
    "add-release": Task(
        "Record version 1.3 in CHANGES.md. It brings offline mode.",
        (existing("CHANGES.md", CHANGES, "1.3", "offline mode"),),
    ),
    "add-function": Task(
        "Add a function highest(items) to calc.py that returns the largest item.",
        (existing("calc.py", MODULE, "def highest(items)", "return max(items)"),),
    ),
    "add-key": Task(
        "Add blue, which is bleu in French, to colours.json.",
        (existing("colours.json", COLOURS, "blue bleu"),),
    ),
    # Something to change in existing data.
    "set-json": Task(
        "Change the port in server.json to 6543.",
        (existing("server.json", SERVER, "port 6543", replacing='"port"'),),
    ),
    "set-ini": Task(
        "Set debug to false in settings.ini.",
        (existing("settings.ini", SETTINGS, "debug = false", replacing="debug"),),
    ),
    "set-cell": Task(
        "Change the price of plum in prices.csv to 7.",
        (existing("prices.csv", PRICES, "plum,7", replacing="plum"),),
    ),
    # An update and a new file.
    "guest": Task(
        "Add Farid to guests.txt. Then write welcome.md, one sentence that greets Farid.",
        (existing("guests.txt", GUESTS, "Farid"), File("welcome.md", ("Farid",))),
    ),
    "visits": Task(
        "Thu had 142 visits. Add that to visits.csv, and report it in one sentence in report.md.",
        (existing("visits.csv", VISITS, "Thu,142"), File("report.md", ("142",))),
    ),
    # One line to change in a hundred.
    "long-csv": Task(
        "Change the count of bin 57 in bins.csv to 500.",
        (existing("bins.csv", BINS, "57,500", replacing="57,"),),
        **LONG,
    ),
    "long-ini": Task(
        "Set q32 to 250 in limits.ini.",
        (existing("limits.ini", LIMITS, "q32=250", replacing="q32"),),
        **LONG,
    ),
    "long-code": Task(
        "Change F78 in fees.py to 125.",
        (existing("fees.py", FEES, "F78 = 125", replacing="F78"),),
        **LONG,
    ),
}

# For the third arm: the keys of `vac.Expect`, by file. They give a file's shape, and say that old
# lines stay. None holds a value that the model is asked to write.
EXPECTED: dict[str, dict[str, Any]] = {
    "scores.csv": {"columns": ["name", "score"], "min_rows": 3},
    "config/app.json": {"contains": ['"name"', '"port"']},
    "stock.csv": {"keeps": True, "columns": ["item", "count"], "min_rows": 6},
    "todo.md": {"keeps": True, "min_lines": 6},
    "CHANGES.md": {"keeps": True, "min_lines": 5},
    "calc.py": {"keeps": True, "contains": ["def highest"]},
    "colours.json": {"contains": ['"red"', '"green"', '"black"', '"blue"']},
    "server.json": {"contains": ['"host"', '"port"', '"user"', '"retries"']},
    "settings.ini": {"min_lines": 5, "contains": ["debug"]},
    "prices.csv": {"columns": ["fruit", "price"], "min_rows": 5},
    "guests.txt": {"keeps": True, "min_lines": 6},
    "visits.csv": {"keeps": True, "columns": ["day", "visits"], "min_rows": 4},
    "bins.csv": {"columns": ["bin", "count"], "min_rows": 99},
    "limits.ini": {"min_lines": 100, "contains": ["q32"]},
    "fees.py": {"min_lines": 100, "contains": ["F78"]},
}
