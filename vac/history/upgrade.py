"""Converting a ledger of format 1 or 2, which is a folder, into the one file of format 3.

    current.jsonl, ID/log.jsonl   the logs, each of one task or of what was done between two
    versions/SHA256, ID/SHA256    contents, in format 2 and in format 1
    contents.sqlite               more contents, and each tree's index and listings as JSON
    last-good.json, trusted       the start of each ruined file, and the consent

The logs are replayed in order, and each tree or version that they name becomes a snapshot.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import shutil
import sqlite3
import stat
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from ..disk.file import stamp
from ..disk.folder import Folder, look
from ..errors import ContractViolation, Obstacle
from ..limits import DEFAULTS, MIB
from ..read.files import open_to_read, sha256_of
from . import contents, databases, entries, hold, outcome, starts, tasks
from .entries import LEFT_OUT, UNREADABLE, Entry
from .snapshot import Snapshot
from .tables import Tables
from .tasks import TaskRow

PACKED = "contents.sqlite"
# Format 1 did not mark the caller's notes, so these records of vac's own are known by a key.
KEYS = {
    "audited": "ruined",
    "undo": "tree",
    "pause": "others",
    "claims": "decided",
    "write_interrupted": "finding",
}
OWNERS = {"conversation": "prompt", "mcp": "server", "run": "run"}  # by their key in the terms
UNKEPT = {"": "", "left_out": LEFT_OUT, "file_limit": "too large", "total_limit": "no room"}

Files = dict[str, Any]  # an `Entry` by its path, or None if nothing is there


def convert(tables: Tables) -> None:
    """Make the file of `tables` from the old folder unless it is there, and then delete that.

    Whatever fails, the old ledger or the new one stands.

    Raises:
        ContractViolation: If the old ledger is damaged or newer, or an older vac is using it.
        Obstacle: If the disk fails.
    """
    old, scratch = Path(tables.stem), f"{tables.stem}.new"
    is_due = Path(tables.path) not in old.parent.iterdir()
    if not tables.root:
        # It is only being listed, without the root's lock. A ledger in memory names the root.
        if is_due:
            tables.root = next((log[0]["root"] for log in _logs(old)), "")
            tables.home, tables.path = None, ":memory:"
        return
    new = Tables(tables.root, scratch, DEFAULTS)
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(scratch)
        if is_due:
            packed = old / PACKED if old / PACKED in old.iterdir() else ":memory:"
            with closing(sqlite3.connect(packed)) as connection:
                connection.execute("CREATE TABLE IF NOT EXISTS contents (sha256, data)")
                _Replay(old, connection, new).run()
            new.set("converted", _stamps(old))
            new.commit()  # This syncs the file.
            new.close()
            os.replace(new.path, tables.path)
        new.path = tables.path
        converted = set(new.setting("converted") or ())
        Folder(str(old.parent)).sync()
    except Obstacle:
        raise
    except OSError as error:
        raise tables.explained(error) from error
    except (ValueError, LookupError, TypeError, sqlite3.Error) as error:
        raise _damaged(old, error) from error
    finally:
        new.close()
        shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):  # What is left is deleted next time.
        # That holds for a half-deleted folder, but not for one that an older vac has written since.
        if converted.issuperset(_stamps(old)) and not os.path.exists(scratch):
            shutil.rmtree(old)


def _files(folder: Path) -> Iterator[Path]:
    """`glob` would pass over what it cannot read, and that would then be deleted unconverted."""
    for each in folder.iterdir():
        yield from _files(each) if stat.S_ISDIR(each.stat().st_mode) else [each]


def _stamps(folder: Path) -> list[str]:
    return [str(stamp(each.stat())) for each in _files(folder)]


def _damaged(path: object, why: object) -> ContractViolation:
    advice = "Move that away, or `vac forget` starts afresh."
    return ContractViolation(f"the ledger {path} cannot be trusted: {why}. {advice}")


def _logs(old: Path) -> list[Any]:
    """Return the records of each log, the oldest log first."""
    files = (each for each in _files(old) if each.name in ("log.jsonl", "current.jsonl"))
    return sorted(map(_records, files), key=lambda log: log[0]["id"])


def _records(file: Path) -> Any:
    lines, records, crc = file.read_bytes().splitlines(keepends=True), [], 0
    for line in lines:
        if not _is_sound(line, crc):
            break
        records.append(json.loads(line))
        crc = zlib.crc32(line, crc)
    if not records or len(records) < len(lines) - 1:  # A crash may have torn the last one.
        raise _damaged(file, "a record does not match its checksum")
    if records[0]["format"] > 2:
        raise _damaged(file, f"it has format {records[0]['format']}, which is a newer vac's")
    with suppress(FileNotFoundError), open(file.with_suffix(".mark"), "rb") as marks:
        mark, size = marks.readline(), sum(map(len, lines[: len(records)]))
        if _is_sound(mark, zlib.crc32(lines[0])) and size < json.loads(mark)["from"]:
            raise _damaged(file, "records are missing from its end")
    records[0]["is_current"] = file.stem == "current"
    return records


def _is_sound(line: bytes, crc: int) -> bool:
    """Whether `line` ends in its checksum, which follows on from `crc`."""
    return line.endswith(b'%08x"}\n' % zlib.crc32(line[:-11], crc))


class _Replay:
    """Fills the empty ledger `new` from the folder `old`."""

    def __init__(self, old: Path, packed: sqlite3.Connection, new: Tables) -> None:
        self.old, self.packed, self.new = old, packed, new
        self.plain = {each.name: each for each in _files(old)}
        self.time, self.snapshot = 0.0, 0
        self.files: Files = {}  # as the latest snapshot has them
        self.appended, self.with_losses = set[str](), set[int]()
        # Most of a tree is as in the last one.
        self.listing, self.backup = cache(self._listing), cache(self._backup)

    def run(self) -> None:
        for head, *records in _logs(self.old):
            if head["is_current"] and hold.is_held(str(self.old / head["id"])):
                raise ContractViolation(f"an older vac still has a task open in {self.new.root}")
            self._replay(records, head["is_current"])
        for task in tasks.select(self.new, "after IS NULL AND ended IS NOT NULL"):
            if task.options.watch:  # It was cut short, and no later tree shows what it left.
                task.update(after=task.look().store())
        with suppress(FileNotFoundError):
            for good in json.loads((self.old / "last-good.json").read_bytes()):
                self._restart(good)
        for path in self.appended:
            self._find_prefixes(path)
        for number in self.with_losses:  # The logs have only their count.
            if (task := tasks.named(self.new, number)).options.watch:
                outcome.find_losses(task, task.changes())
        with suppress(FileNotFoundError):
            self.new.set("consent", (self.old / "trusted").read_text("ascii"))

    # Tasks and events.

    def _replay(self, records: list[Any], is_current: bool) -> None:
        task, has_paused = None, False
        for record in records:
            self.time = datetime.fromisoformat(record.pop("time")[:-1] + "+00:00").timestamp()
            del record["crc"]
            kind = record["event"]
            if record.pop("_note", False) or not (
                kind in tasks.RESERVED or KEYS.get(kind) in record
            ):
                self._add(task, "note", record)
            elif kind == "seal":
                task = self._begin(record, is_current)
            else:
                self._see(record, task and task.number)
                self._event(None if "idle" in record else task, record)
                if task and record.get("losses"):
                    self.with_losses.add(task.number)
                # What follows a prompt's last pause is somebody else's work.
                if task and (kind == "pause" or (kind == "end" and not has_paused)):
                    has_paused = kind == "pause"
                    task.update(
                        ended=self.time,
                        verdict="passed" if record["complete"] else "failed",
                        after=self.snapshot,
                        shared=bool(record.get("others") or record.get("shared")),
                    )
        if task and not (task.ended or is_current or task.conversation):
            task.update(ended=task.seen)

    def _begin(self, seal: Any, is_current: bool) -> TaskRow:
        new, contract, found = self.new, seal["contract"], seal["found"]
        terms, good = contract["terms"], seal.get("last_good", [])
        conversation = terms.get("conversation")
        owner = next((OWNERS[key] for key in OWNERS if key in terms), None)
        for key in *OWNERS, "demands", "gives_way":
            terms.pop(key, None)
        new.write(
            "UPDATE task SET ended = seen WHERE ended IS NULL AND conversation = ?", conversation
        )

        has_marks = is_current and self._see_marks(self.old / seal["id"] / "tree.json")
        for version in *good, *found.values():
            self._see_version(version, None)
        options = seal["rules"] | {"watch": has_marks or self._see_tree(seal.get("tree"), None)}
        noted = {
            "checked": seal["checked"],
            "folders": seal["folders"],
            "links": [each["path"] for each in found.values()],
            "protected": seal.get("protected", {}),
            "files": seal.get("tree_files", 0),
        }
        sealed = {"contract": contract, "options": options, "noted": noted}
        owner = owner or ("seal" if seal["detached"] else "process")
        task = tasks.add(new, seal["id"], owner, conversation, sealed, self.time)
        task.update(before=self.snapshot)
        self._add(task, "seal", {"id": task.id, "contract": contract})
        for name, version in found.items():
            entry = entries.at(new, version["path"])
            more = {"asked": task.contract.path_of(name), "stamp": entry.identity if entry else [0]}
            self._add(task, "found", version | more)
        for version in good:
            self._add(task, "start", version)
        return task

    def _event(self, task: TaskRow | None, record: Any) -> None:
        """Add one of vac's own records, in the words of format 3."""
        kind, path = record.pop("event"), record.get("path")
        if "reason" in record or "finding" in record:  # Format 1 gave a withheld file no reason.
            record |= {
                "reason": record.get("reason", "malformed"),
                "cause": record.pop("finding", ""),
            }
        if kind == "refusal":
            record.pop("sha256", None)
        elif kind == "receipt":
            record |= {
                "path": record.get("real", path),
                "asked": path,
                "names": task.contract.names_for(path) if task and "name" in record else [],
                "extent": record.get("extent", [record["bytes"], record["lines"]]),
                "quotable": record["how"] == "write",
            }
        elif task and "before" in record and not task.contract.names_for(path):
            kind = "found"
        self._add(task, "end" if kind == "pause" else kind, record)

    def _add(self, task: TaskRow | None, kind: str, data: Any) -> None:
        conversation = task.conversation if task else None
        tasks.add_event(self.new, task, {"event": kind, **data}, kind, conversation, self.time)

    # Snapshots.

    def _see(self, record: Any, task: Any) -> None:
        """Add the versions and the tree that a record names."""
        for version in record.get("kept", record), *record.get("passed", ()):
            self._see_version(version, task)
        self._see_tree(record.get("tree"), task)
        for path, sha256 in record.get("ruined", {}).items():
            rows = "SELECT number FROM entry WHERE path = ? AND sha256 = ?"
            query = f"UPDATE file SET ruined = 1 WHERE number IN ({rows})"
            self.new.write(query, os.fsencode(path), sha256)
        if "append" in record:
            self.appended.add(record["path"])

    def _see_version(self, version: Any, task: int | None) -> None:
        if "mode" in version:
            files = {}
            for each in version, *version.get("sides", ()):
                mode, acl = stat.S_IFREG | (each["mode"] or 0o600), each.get("acl", "")
                row = mode, -1, -1, each["bytes"], 0, 0, 0, each["sha256"], acl, ""
                files[each["path"]] = self._entry(each["path"], *row)
            self._store(self._without_logs(files), task)

    def _see_tree(self, sha256: str | None, task: int | None) -> bool:
        """Return False if there is no such tree, or it was pruned."""
        try:
            tree, files = self._json(sha256), dict.fromkeys(self.files)
            for folder, row in tree["folders"].items():
                files |= self.listing(folder, *row[:5])
        except contents.NotKept:
            return False
        git = entries.NO_GIT | {"tips": {"": re.findall("^[0-9a-f]{40,}", tree["head"])}}
        self._store(files, task, json.dumps(git))
        # What a task that was cut short has left is first seen here.
        query = "UPDATE task SET after = ? WHERE after IS NULL AND ended IS NOT NULL"
        self.new.write(query, self.snapshot)
        return True

    def _see_marks(self, file: Path) -> bool:
        """Format 1 kept no tree, but for its open task a number that changes when a file does."""
        if not look(str(file)):
            return False
        marks, snapshot = json.loads(file.read_bytes()), Snapshot(self.new, None)
        snapshot.walk((), None)
        snapshot.store()
        self.files = {each.path: each for each in entries.select(self.new, "until IS NULL")}
        files: Files = {}
        for path in {*marks, *(path for path, each in self.files.items() if not each.is_folder)}:
            info = look(f"{self.new.root}/{path}")
            if not info or info.st_size + info.st_mtime_ns + info.st_ctime_ns != marks.get(path):
                unknown = Entry(
                    None, path, 0, None, stat.S_IFREG, -1, -1, 0, 0, 0, unkept="none was made"
                )
                files[path] = unknown if path in marks else None
        self._store(files, None)
        return True

    def _listing(self, folder: str, *row: Any) -> Files:
        """Return a folder of an index, and the files in it."""
        *access, unkept, listing = row
        rows = {"": [*access, 0, 0, 0, 0, "", "", unkept]} | (
            self._json(listing) if listing else {}
        )
        paths = {name: f"{folder}/{name}".strip("/") for name in rows if folder or name}
        return self._without_logs(
            {path: self._entry(path, *rows[name]) for name, path in paths.items()}
        )

    def _entry(self, path: str, *row: Any) -> Entry:
        """Return the entry for a row of a listing, having copied its content."""
        mode, uid, gid, size, inode, mtime, _, content, acl, unkept = row[:10]
        if stat.S_ISLNK(mode):
            target = os.fsencode(content)
            content, _ = contents.add(self.new, io.BytesIO(target).read, len(target))
        elif content:
            self._copy(content, size)
        stats = mode, uid, gid, size, inode, mtime, 0, bytes.fromhex(acl) or None
        return Entry(None, path, 0, None, *stats, UNKEPT.get(unkept, UNREADABLE), sha256=content)

    def _store(self, files: Files, task: int | None, git: str | None = None) -> None:
        """Add a snapshot, in which these paths have these entries."""
        new, query = self.new, "INSERT INTO snapshot VALUES (NULL, ?, ?, ?)"
        self.snapshot = new.write(query, self.time, task, git)
        for path, entry in files.items():
            if entry == self.files.get(path):
                continue
            was, self.files[path] = entries.at(new, path), entry
            if was and entries.same(was, entry) and was.unkept == entry.unkept:
                if entry.inode:  # A tree knows more of a file than a version does.
                    entries.write(new, entry, in_place_of=was)
                continue
            if was:
                new.write("UPDATE file SET until = ? WHERE number = ?", self.snapshot, was.number)
            if entry:
                entries.write(new, entry._replace(since=self.snapshot))

    def _restart(self, good: Any) -> None:
        """If a file is still ruined, note that a failed task made that of the version `good`."""
        path = good["path"]
        if sha256_of(f"{self.new.root}/{path}") in good["ruined"] or (
            not look(f"{self.new.root}/{path}") and "" in good["ruined"]
        ):
            start, _ = starts.start_of(self.new, path)
            if not (start and start.sha256 == good["sha256"]):
                self._see_version(good, None)
            failed = tasks.latest(self.new, "verdict IS NOT 'passed'")
            snapshot = Snapshot(self.new, failed.number if failed else None)
            snapshot.name(path)
            snapshot.store()

    # Contents.

    def _open(self, sha256: Any) -> BinaryIO:
        if sha256 in self.plain:
            return open(self.plain[sha256], "rb")
        for (data,) in self.packed.execute("SELECT data FROM contents WHERE sha256 = ?", [sha256]):
            return io.BytesIO(data)
        raise contents.NotKept

    def _json(self, sha256: str | None) -> Any:
        with self._open(sha256) as stream:
            data = stream.read()
        self._check(sha256, hashlib.sha256(data).hexdigest())
        return json.loads(data)

    def _copy(self, sha256: str, size: int) -> None:
        """Copy a content. One that was pruned, or never kept, is still known by its hash."""
        if not self.new.value("SELECT 1 FROM content WHERE sha256 = ?", sha256):
            self.new.write("INSERT INTO content VALUES (NULL, ?, ?, NULL, 0)", sha256, size)
            with suppress(contents.NotKept), self._open(sha256) as stream:
                self._check(sha256, contents.add(self.new, stream.read, size)[0])

    def _check(self, sha256: Any, found: str) -> None:
        if found != sha256:
            raise _damaged(self.plain.get(sha256, self.old / PACKED), "a copy has changed")

    def _without_logs(self, files: Files) -> Files:
        """Put one copy with all its rows in place of each database and its side files."""
        for path in {databases.owner_of(each) for each in files} & files.keys():
            ends = [end for end in ("", *databases.LOGS) if files.get(path + end)]
            with suppress(contents.NotKept):
                sha256, size = self.backup(*((end, files[path + end].sha256) for end in ends))
                files[path] = files[path]._replace(sha256=sha256, size=size, backup=True)
                files |= dict.fromkeys(path + side for side in databases.SIDES)
        return files

    def _backup(self, *parts: tuple[str, str]) -> tuple[str, int]:
        full = f"{self.new.stem}.database"
        databases.remove_sides(full)
        for end, sha256 in parts:
            with open(full + end, "wb") as file:
                file.writelines(contents.load(self.new, sha256).pieces())
        if kept := databases.keep(self.new, full):
            return kept
        raise contents.NotKept

    def _find_prefixes(self, path: str) -> None:
        """An append kept no copy. What it added to begins a later version, or the file itself."""
        new, query = self.new, "path = ? AND sha256 IS NOT NULL ORDER BY size"
        versions = entries.select(new, query, os.fsencode(path))
        try:
            file = open_to_read(f"{new.root}/{path}")
        except OSError:
            file = io.BytesIO()
        with file:
            on_disk, _ = contents.add(new, file.read, versions[-1].size)
        for source in {on_disk, *(each.sha256 for each in versions if each.chunks)}:
            chunks = json.loads(new.value("SELECT chunks FROM content WHERE sha256 = ?", source))
            stream, digest = contents.load(new, source).open(), hashlib.sha256()
            for each in versions:
                digest.update(stream.read(each.size - stream.tell()))
                if not each.chunks and digest.hexdigest() == each.sha256:
                    values = str(chunks[: each.size // MIB + 1]), each.sha256
                    new.write("UPDATE content SET chunks = ? WHERE sha256 = ?", *values)
