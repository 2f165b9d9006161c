"""Freeze ledgers that released versions of vac write, in tests/fixtures/ledgers. Needs Linux.

Each archive has `ledger/`, `root/` and `expected.json`. The release of format 2 supplies the last:

    tasks       number, id, names, ending ("end", "pause" or null), open (it has no ending), current
                (`resume` joins it), verdict, and the trees `found` and `left`, or null for each
    idle_logs   the ids of the logs that have no task
    notes       log, event, fields
    claims      log, kind, verdict, detail, files
    versions    path, sha256 and mode of each file that a restore by hash did bring back
    databases   each kept state of one: path, sha256, wal, rows, rows_without_wal
    last_good   for each file that is still ruined, what a restore with no hash brought back
    consent     the hash that `vac trust` recorded, or null
    open_state  the open task's `delivery_state()`, or null

A tree maps each path to its kind and mode, and its sha256, target, or why it is `unkept`.
A database also has `rows`, in a tree and among the versions.
"""

import argparse
import hashlib
import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

ARCHIVES = Path(__file__).resolve().parent.parent / "tests/fixtures/ledgers"
ROOT = Path("/tmp/project")  # The logs record it.
KEY = hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:24]

Data = dict[str, Any]

PRELUDE = r"""
umask 022
vac() { "$PYTHON" -m vac "$@"; }
fails() { code=0; "$@" || code=$?; [ $code = 2 ]; }
lines() { seq -f "$1 %g holds a value" "${2:-40}"; }
agent() { script=$1; shift; vac run "$@" -- bash -ec "$script"; }
py() { "$PYTHON" -c "from vac import Workspace; from vac.errors import WriteRefused
def lines(word, n=40): return ''.join(f'{word} {i + 1} holds a value\n' for i in range(n))
$1"; }
claim() { vac verify . --claim '{"kind": "csv_stat", "path": "table.csv", "stat": "sum",
  "column": "n", "expected": '"$1}"; }
table() { printf 'name,n\na,11\nb,8\nc,6\n' > table.csv; }
send() { echo "{\"hook_event_name\": \"$2\", \"session_id\": \"$1\", \"cwd\": \"$PWD\"$3}" |
  vac hook; }
prompt() { send $1 UserPromptSubmit ', "prompt": "Go on."'; }
stop() { send $1 Stop ", \"stop_hook_active\": ${2:-false}"; }
write() {
  call=", \"tool_name\": \"Write\", \"tool_input\": {\"file_path\": \"$PWD/$2\","
  call="$call \"content\": \"$3\\n\"}"
  send $1 PreToolUse "$call"; echo "$3" > $2; send $1 PostToolUse "$call, \"tool_response\": {}"
}
# rows FILE A B: add A rows to the database and B to its log, and die without closing it.
rows() { "$PYTHON" -c "import os, sqlite3
db = sqlite3.connect('$1', isolation_level=None)
db.executescript('pragma journal_mode = wal; create table if not exists t (n)')
db.executemany('insert into t values (?)', zip(range($2)))
if $2: db.execute('pragma wal_checkpoint(truncate)').fetchall()
db.executemany('insert into t values (?)', zip(range($3)))
os._exit(0)"; }
export -f lines rows
"""

FORMAT_1 = r"""
export PYTHONPATH=$FORMAT1
lines original > report.md; lines note > notes.txt; table
py 'ws = Workspace(".", ["report.md"], ledger=True)
ws.write_and_verify("report.md", lines("first"))
ws.write_and_verify("report.md", lines("added", 5), append=True)
ws.write_and_verify("report.md", lines("second"))
ws.note("reviewed", by="planner", round=1)
ws.note("undo", why="a name that format 2 took for itself")
assert ws.end_task()'
claim 25
fails agent 'echo gutted > report.md' --require report.md
vac restore report.md
vac seal --require report.md,summary.md
py 'ws = Workspace.resume(".")
ws.write_and_verify("report.md", lines("third"))
ws.note("progress", done=["report.md"])'
lines stray > stray.txt
"""

SCENARIOS = {
    "trees": r"""
mkdir -p src/deep empty scans; mkdir -m 700 private
lines app > src/app.txt; lines deep > src/deep/leaf.txt; lines original > report.md
lines one > scans/1.txt; lines two > scans/2.txt; lines diary > private/diary.txt
echo KEY=1 > .env; chmod 600 .env
printf '#!/bin/sh\necho built\n' > build.sh; chmod 755 build.sh
ln -s src/app.txt link; lines latin > $'caf\xe9.txt'
head -c 9M /dev/zero > large.bin; head -c 11M /dev/zero > over.bin
agent 'lines first > report.md; lines more 5 >> src/app.txt' --require report.md --keep-file 10
agent 'printf x >> large.bin; mv src/deep/leaf.txt src; ln -sfn src/leaf.txt link
  chmod 640 src/app.txt' --keep-file 10
fails agent 'rm -r scans empty private .env build.sh link large.bin caf*; echo x > src/app.txt
  lines new > new.txt' --keep-file 10
vac undo
fails agent 'lines edited > src/app.txt; rm over.bin' --keep-file 10
vac restore src/app.txt
echo 'must_pass = ["true"]' > vac.toml; vac trust
agent 'lines second > report.md' --require report.md
fails agent 'echo ruined > report.md' --require report.md
""",
    "prompts": r"""
mkdir docs; lines a > a.txt; lines b > b.txt; lines guide > docs/guide.txt
send one SessionStart ', "source": "startup"'
prompt one; write one plan.txt "The plan has three steps."; stop one
send two SessionStart ', "source": "startup"'
prompt two; lines more 5 >> b.txt; stop two
prompt one; rm -r docs; fails stop one; stop one true
lines person 5 >> a.txt
prompt two; stop two
prompt one; write one one.txt "Written by the first conversation."
prompt two; write two two.txt "Written by the second conversation."
stop one; stop two
prompt one; write one plan.txt "The plan now has four steps."
""",
    "open": r"""
mkdir tests; lines test > tests/check.txt; lines original > report.md; table
py 'ws = Workspace(".", ledger=True)
ws.write_and_verify("free.txt", lines("free"))
ws.write_and_verify("free.txt", lines("freer"))
ws.note("idle", text="naïve ✓")'
py 'from vac.claims import record, verify
ws = Workspace(".", ["report.md", "journal.txt"], ledger=True)
ws.write_and_verify("report.md", lines("first"))
ws.write_and_verify("report.md", lines("second"))
ws.edit("report.md", "second 7 holds", "second 7 has")
for word in "monday", "tuesday", "wednesday":
    ws.write_and_verify("journal.txt", lines(word, 5), append=True)
ws.note("reviewed", by="planner", scores=[1, 2.5, None], more={"ok": True})
ws.note("undo", task="a note", tree="under a name that vac uses too")
claim = {"kind": "csv_stat", "path": "table.csv", "stat": "sum", "column": "n"}
record(ws, verify([claim | {"expected": 25}, claim | {"expected": 31}], "."))
assert ws.end_task()
ws.write_and_verify("free.txt", lines("appended", 5), append=True)'
vac seal --require 'report.md,data.json,out/*.csv' --protect 'tests/**' --min-lines 3
py 'ws = Workspace.resume(".")
ws.write_and_verify("report.md", lines("third"))
assert ws.write_and_verify("data.json", "[\n1,\n2,\n3,\n", append=True).withheld
try: ws.write_and_verify("tests/check.txt", lines("cheat"))
except WriteRefused: ws.note("refused", path="tests/check.txt")
else: raise SystemExit(1)
ws.note("progress", done=["report.md"])'
""",
    "wal": r"""
mkdir data; rows data/plain.db 3 2
agent 'rows results.db 10 5' --require results.db
agent 'rows data/plain.db 0 2; rows results.db 0 4'
py 'import subprocess
ws = Workspace(".", ["results.db"], ledger=True)
subprocess.run(["bash", "-c", "rows results.db 1000 6"], check=True)
ws.adopt("results.db")
assert ws.end_task()'
rows results.db 0 1
fails agent 'rm data/plain.db* results.db*' --require results.db
""",
    "format1": FORMAT_1,
    "format1-then-2": FORMAT_1
    + r"""
export PYTHONPATH=$FORMAT2
py 'ws = Workspace.resume(".")
ws.write_and_verify("summary.md", lines("summary"))
ws.note("progress", done=["report.md", "summary.md"])'
vac end
agent 'lines fourth > report.md' --require report.md
fails agent 'rm notes.txt'
""",
}


def old(name: str) -> Any:
    """Return a module of the release of format 2, which `main` puts first on the path."""
    return import_module(f"vac.{name}")


def workspace(home: Path) -> Any:
    """Join the open task if there is one, as `vac restore` does."""
    try:
        return old("workspace").Workspace.resume(ROOT, home)
    except old("errors").NoOpenTask:
        return old("workspace").Workspace.idle(ROOT, ledger=home)


def hash_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


def count_rows(database: bytes, wal: bytes) -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "db").write_bytes(database)
        Path(folder, "db-wal").write_bytes(wal)
        with closing(sqlite3.connect(Path(folder, "db"))) as connection:
            return int(connection.execute("select count(*) from t").fetchone()[0])


def database_state(ledger: Any, path: str, sha256: str, wal: str) -> Data:
    data, log = ledger.contents.read(sha256), ledger.contents.read(wal)
    rows = {"rows": count_rows(data, log), "rows_without_wal": count_rows(data, b"")}
    return {"path": path, "sha256": sha256, "wal": wal, **rows}


def tree(ledger: Any, tree_id: str) -> dict[str, Data] | None:
    if not tree_id:
        return None
    snapshot, found = ledger.snapshot(tree_id), {}
    for folder in snapshot.folders:
        for path in [folder, *(os.path.join(folder, name) for name in snapshot.listing(folder))]:
            entry = snapshot.entry(path)
            kind = "folder" if entry.is_folder else "file" if entry.is_file else "link"
            about = {"kind": kind, "mode": stat.S_IMODE(entry.mode)}
            if entry.unkept:
                about["unkept"] = entry.unkept
            elif kind != "folder":
                about["sha256" if kind == "file" else "target"] = entry.content
            if path.endswith(".db"):
                wal = snapshot.entry(f"{path}-wal").content
                about["rows"] = database_state(ledger, path, entry.content, wal)["rows"]
            found[path] = about
    del found[""]
    return dict(sorted(found.items()))


def read_logs(ledger: Any) -> Iterator[tuple[str, list[Any]]]:
    ledger.open_task()  # It learns the id of the current log.
    current = ledger.events(earlier=False)
    for log in sorted(filter(None, [ledger.log.id, *ledger.past_ids()])):
        yield log, current if log == ledger.log.id else ledger.events_of(log)


def describe_task(ledger: Any, log: str, events: list[Any]) -> Data:
    seal, end = events[0], old("events").end_of(events)
    keys = "complete", "missing", "unverified", "failures", "losses", "changed", "others", "shared"
    return {
        "number": int(log.partition("-")[0]),
        "id": seal.id,
        "names": seal.contract.names,
        "open": end is None,
        "current": ledger.is_open(log),
        "ending": end and old("store.records").to_record(end)["event"],
        "verdict": end and {key: getattr(end, key) for key in keys if hasattr(end, key)},
        "found": tree(ledger, seal.tree),
        "left": end and tree(ledger, end.tree),
    }


def describe(home: Path) -> tuple[Data, list[tuple[str, str]]]:
    """Return what the ledger says, and the path and hash of each version that it mentions."""
    ledger, kinds = old("store.ledger").Ledger(str(ROOT), home), old("events")
    said: Data = {"tasks": [], "idle_logs": [], "notes": [], "claims": []}
    mentioned, databases = set(), set()
    for log, events in read_logs(ledger):
        if events and isinstance(events[0], kinds.Sealed):
            said["tasks"].append(describe_task(ledger, log, events))
        else:
            said["idle_logs"].append(log)
        for event in events:
            if isinstance(event, kinds.Note):
                fields = dict(sorted(event.fields.items()))
                said["notes"].append({"log": log, "event": event.kind, "fields": fields})
            elif isinstance(event, kinds.ClaimsDecided):
                said["claims"] += [{"log": log, **claim} for claim in event.decided]
            for version in event.versions():
                mentioned |= {(each.path, each.sha256) for each in (version, *version.sides)}
                databases |= {(version.path, version.sha256, s.sha256) for s in version.sides}
            files = tree(ledger, getattr(event, "tree", "")) or {}
            for path, about in files.items():
                if "sha256" in about:
                    mentioned.add((path, about["sha256"]))
                if "rows" in about:
                    databases.add((path, about["sha256"], files[f"{path}-wal"]["sha256"]))
    said["databases"] = [database_state(ledger, *state) for state in sorted(databases)]
    ledger.release()
    consent, ws = home / KEY / "trusted", workspace(home)
    said["consent"] = consent.read_text() if consent.exists() else None
    said["open_state"] = ws.delivery_state() if ws.task_id else None
    return said, sorted(mentioned)


def try_restore(frozen: Path, home: Path, path: str, sha256: str | None) -> Data | None:
    """Restore in a fresh copy, and return what is then on disk."""
    for source, copy in (frozen / "root", ROOT), (frozen / "ledger", home / KEY):
        shutil.rmtree(copy)
        shutil.copytree(source, copy, symlinks=True)
    try:
        workspace(home).restore(path, sha256)
    except old("errors").WriteRefused as refusal:
        print(f"not restorable: {path!r} {sha256}: {refusal.detail[:80]}")
        return None
    file = ROOT / path
    about = {"path": path, "sha256": hash_of(file), "mode": stat.S_IMODE(file.stat().st_mode)}
    if path.endswith(".db"):
        about["rows"] = count_rows(file.read_bytes(), Path(f"{file}-wal").read_bytes())
    return about


def pack(frozen: Path, archive: Path) -> None:
    def neutral(member: tarfile.TarInfo) -> tarfile.TarInfo:
        seconds, nanoseconds = divmod((frozen / member.name).lstat().st_mtime_ns, 10**9)
        member.pax_headers = {"mtime": f"{seconds}.{nanoseconds:09}"}
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(archive, "w:xz") as tar:
        for name in "expected.json", "ledger", "root":
            tar.add(frozen / name, name, filter=neutral)


def freeze(name: str, releases: dict[str, str], scratch: Path) -> None:
    home, frozen = scratch / "vac", scratch / "frozen"
    env = {"PATH": os.defpath, "LANG": "C.UTF-8", "PYTHON": sys.executable, **releases}
    env |= {"XDG_STATE_HOME": str(scratch), "PYTHONPATH": releases["FORMAT2"]}
    command = ["bash", "-ec", PRELUDE + SCENARIOS[name]]
    subprocess.run(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, check=True)
    # Even reading changes a ledger of format 1, so the copy comes first.
    shutil.copytree(ROOT, frozen / "root", symlinks=True)
    shutil.copytree(home / KEY, frozen / "ledger")
    expected, mentioned = describe(home)
    restored = (try_restore(frozen, home, *version) for version in mentioned)
    expected["versions"] = list(filter(None, restored))
    table = old("store.last_good").LastGood(str(frozen / "ledger"))
    ruined = [path for path in table.ruins if table.behind(path, hash_of(frozen / "root" / path))]
    mended = filter(None, (try_restore(frozen, home, path, None) for path in ruined))
    expected["last_good"] = {about["path"]: about["sha256"] for about in mended}
    (frozen / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    pack(frozen, ARCHIVES / f"{name}.tar.xz")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("format1", type=os.path.abspath, help="a checkout of 05319dd")
    parser.add_argument("format2", type=os.path.abspath, help="a checkout of f565db1")
    args = parser.parse_args()
    for checkout in args.format1, args.format2:
        if not Path(checkout, "vac/__main__.py").is_file():
            parser.error(f"{checkout} is not a checkout of vac")
    if os.path.lexists(ROOT):
        parser.error(f"{ROOT} is in the way")
    sys.path.insert(0, args.format2)
    ARCHIVES.mkdir(exist_ok=True)
    for name in SCENARIOS:
        ROOT.mkdir()
        try:
            with tempfile.TemporaryDirectory() as scratch:
                freeze(name, {"FORMAT1": args.format1, "FORMAT2": args.format2}, Path(scratch))
        finally:
            shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
