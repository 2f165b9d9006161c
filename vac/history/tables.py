"""The ledger's file: where it lies, its schema, and what its failures mean."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..disk.folder import look, make_folder
from ..errors import ContractViolation, Obstacle
from ..limits import Limits

FORMAT = 3
SCHEMA = f"""
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
CREATE TABLE task (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    -- A library's process, `vac run`, `vac mcp`, `vac seal`, a coding agent's prompt, or an undo.
    owner TEXT NOT NULL CHECK (owner IN ('process', 'run', 'server', 'seal', 'prompt', 'undo')),
    conversation TEXT,      -- a prompt's
    about INTEGER,          -- for a prompt, its conversation's first; for an undo, what it undid
    terms TEXT NOT NULL,    -- JSON: the contract, the options, and what sealing noted
    crc INTEGER NOT NULL,   -- of the terms and then of each event's data, to notice damage
    began REAL NOT NULL,    -- in seconds since 1970, as all times are
    seen REAL NOT NULL,     -- its latest event
    ended REAL,
    verdict TEXT,           -- passed, failed or unknown; NULL if it was never judged to its end
    before INTEGER NOT NULL,            -- the snapshot at its beginning
    after INTEGER,                      -- and the latest that shows its work
    shared INTEGER NOT NULL DEFAULT 0   -- whether another conversation was at work beside it
);
CREATE INDEX open_tasks ON task (number) WHERE ended IS NULL;
CREATE INDEX prompts ON task (conversation) WHERE conversation IS NOT NULL;

CREATE TABLE event (
    number INTEGER PRIMARY KEY,
    task INTEGER,           -- NULL for what is done without one
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    conversation TEXT,
    data TEXT NOT NULL      -- JSON, with the path if there is one. It quotes no file.
);
CREATE INDEX events_by_task ON event (task);
CREATE INDEX events_by_conversation ON event (conversation) WHERE conversation IS NOT NULL;

-- A look at all files, or at some, that found a change.
CREATE TABLE snapshot (
    number INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    task INTEGER,           -- whose work that change is taken for
    git TEXT                -- JSON: what git said, if that was asked and is news
);
CREATE INDEX git_states ON snapshot (number) WHERE git IS NOT NULL;

-- What stood at a path from the snapshot `since`, until before the snapshot `until`.
CREATE TABLE file (
    number INTEGER PRIMARY KEY,
    path BLOB NOT NULL, since INTEGER NOT NULL, until INTEGER,
    mode INTEGER NOT NULL, uid INTEGER, gid INTEGER, size INTEGER, inode INTEGER, mtime INTEGER,
    stamp INTEGER,          -- while this stays, the file is not read again; 0 if it must be
    acl BLOB,
    unkept TEXT NOT NULL,   -- why it has no content, or why a folder was not entered
    backup INTEGER,         -- whether SQLite made the content, with the rows in its log
    ruined INTEGER,         -- whether an audit found it spoilt
    passed INTEGER,         -- whether a task that passed has delivered it
    gist TEXT,              -- for a database, a hash that is the same for it and for its backup
    content INTEGER         -- a file's bytes, or a link's target
);
CREATE INDEX files_by_path ON file (path, since);
CREATE INDEX files_by_since ON file (since);
CREATE INDEX files_by_until ON file (until);
CREATE INDEX files_by_content ON file (content);

CREATE TABLE content (
    number INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    chunks TEXT,            -- JSON: their numbers. NULL once it has been pruned.
    spared_until REAL NOT NULL DEFAULT 0
);
-- 1 MiB each, but for a content's last. That has no hash, and grows when its file does.
CREATE TABLE chunk (number INTEGER PRIMARY KEY, sha256 BLOB, data BLOB NOT NULL);
CREATE INDEX chunks_by_hash ON chunk (sha256) WHERE sha256 IS NOT NULL;

-- `file` is the version that was lost, or NULL if a protected path appeared. The kind "moved" is
-- for a file that went into a lost one, and is put back with it.
CREATE TABLE loss (task INTEGER, path BLOB, kind TEXT, file INTEGER, PRIMARY KEY (task, path));
CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT);  -- JSON: root, consent, pruned_to

CREATE VIEW entry AS SELECT
    file.number, path, since, until, mode, uid, gid, file.size, inode, mtime, stamp, acl, unkept,
    backup, ruined, passed, gist, sha256, chunks
    FROM file LEFT JOIN content ON content.number = file.content;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# No WAL, which fails on a network share. With EXTRA, the journal's removal is synced too.
SETTINGS = """
PRAGMA synchronous = EXTRA;
PRAGMA secure_delete = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -16000;
"""
ELSEWHERE = "put the ledger elsewhere with --ledger DIR, ledger= or XDG_STATE_HOME"
# SQLite's words for a failure that is the disk's. Python 3.10 gives no code.
DISK_FAULTS = "is full", "readonly", "unable to open", "is locked", "I/O error"


class Tables:
    """One root's ledger in the folder `home`, or in memory if that is None.

    The caller holds the root's lock from the first statement until `close`. If a folder stands at
    `stem`, as older formats have it, `convert` is called first.

    Attributes:
        stem: The path of the file without its suffix. All that belongs to it starts so.
    """

    def __init__(
        self,
        root: str,
        home: str | None,
        limits: Limits,
        key: str = "",
        convert: Callable[[Tables], None] | None = None,
    ) -> None:
        self.root, self.home, self.limits, self._convert = root, home, limits, convert
        key = key or hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:24]
        self.stem = os.path.join(home or "", key)
        self.path = f"{self.stem}.sqlite" if home else ":memory:"
        self._connection: sqlite3.Connection | None = None

    @property
    def exists(self) -> bool:
        """Whether anything has been kept, in any format."""
        return bool(not self.home or look(self.path) or look(self.stem))

    def read(self, query: str, *values: object) -> list[Any]:
        """Return the rows of a query. Reading makes no ledger where there is none."""
        if not (self._connection or self.exists):
            return []
        try:
            return (self._connection or self._connect()).execute(query, values).fetchall()
        except (sqlite3.Error, UnicodeError) as error:
            raise self.explained(error) from error

    def value(self, query: str, *values: object) -> Any:
        """Return the first value of a query's first row, or None."""
        return next((row[0] for row in self.read(query, *values)), None)

    def write(self, statement: str, *values: object) -> Any:
        """Make a change that lasts from the next `commit`. Return the number of a new row."""
        try:
            return (self._connection or self._connect()).execute(statement, values).lastrowid
        except (sqlite3.Error, UnicodeError) as error:
            raise self.explained(error) from error

    def commit(self, script: str = "") -> None:
        """Make all changes durable, and then run `script`."""
        try:
            if self._connection:
                self._connection.executescript(script)  # It commits first.
        except sqlite3.Error as error:
            raise self.explained(error) from error

    def close(self) -> None:
        """Drop what was not committed."""
        if self._connection and self.home:
            self._connection.close()
            self._connection = None
        elif self._connection:
            self._connection.rollback()

    def setting(self, name: str) -> Any:
        """Return what was last `set` under `name`, or None."""
        return json.loads(self.value("SELECT value FROM setting WHERE name = ?", name) or "null")

    def set(self, name: str, value: object) -> None:
        """Store JSON data under `name`."""
        self.write("REPLACE INTO setting VALUES (?, ?)", name, json.dumps(value))

    def explained(self, error: object) -> Exception:
        """Return the error for a ledger that cannot be written, or cannot be trusted."""
        if isinstance(error, OSError) or any(words in str(error) for words in DISK_FAULTS):
            cause = f"the ledger cannot be written: {getattr(error, 'strerror', error)}"
            advice = f"Free some space on its disk, make its folder writable, or {ELSEWHERE}"
            return Obstacle(errno.EIO, f"{cause}. {advice}", self.path)
        cause = f"the ledger {self.path} cannot be trusted: {error}"
        return ContractViolation(f"{cause}. Move that file away, or `vac forget` starts afresh.")

    def _connect(self) -> sqlite3.Connection:
        if self._convert and look(self.stem):
            self._convert(self)
        if self.home and not look(self.path):
            try:
                make_folder(self.home, 0o700)
                if not os.listdir(self.home):  # A folder that has other uses keeps its mode.
                    with suppress(PermissionError):
                        os.chmod(self.home, 0o700)
                # SQLite would make it readable by all. Its journal takes this mode too.
                os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600))
            except OSError as error:
                raise self.explained(error) from error
        wait = self.limits.lock_seconds
        connection = sqlite3.connect(self.path, wait, check_same_thread=False)
        try:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            is_new = not (found or connection.execute("SELECT 1 FROM sqlite_master").fetchall())
            if found != FORMAT and not is_new:
                cause = (
                    f"the ledger {self.path} has format {found}, and this vac reads 1 to {FORMAT}"
                )
                raise ContractViolation(f"{cause}. Upgrade vac, or move that file away.")
            connection.executescript(SETTINGS + SCHEMA * is_new)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        if is_new:
            self.set("root", self.root)
            self.commit()
        return connection
