"""A file of events, one JSON object a line, that only grows. docs/ledger.md has the format.

- Each record ends in the CRC-32 of all the file's bytes before it, so one pass checks them all.
- A record is synced before the next is begun, so only the last can be torn. That one is dropped.
- A log cut between records would look whole, so a mark beside it says how far it has reached.
  The mark is written after the sync: it may lag, but it is never ahead.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress

from ..disk.file import BINARY, READ, read_exactly, write
from ..disk.folder import close, sync
from ..errors import ContractViolation
from .records import Record

FORMAT = 2
CRC_KEY, CRC_DIGITS, CLOSING = b',"crc":"', 8, b'"}\n'
TRAILER = CRC_DIGITS + len(CLOSING)
MAX_HEAD = 2**15
BATCH = 2**16
# A task that forgot one of these could pass more than it should.
VITAL = ("replace", "restore", "void", "write_interrupted")

_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Log:
    def __init__(self, path: str) -> None:
        self.path, self._mark_path = path, os.path.splitext(path)[0] + ".mark"
        self._reset()

    def _reset(self, head: bytes = b"") -> None:
        self.id: str | None = self._read_head(head) if head else None
        self._head = head
        self._size, self._crc = len(head), zlib.crc32(head)
        self._torn = False
        self._void: Record | None = None
        # A record whose sync failed, and its name, in case it could not be taken back either.
        self._failed: dict[bytes, str | None] = {}

    def read(self) -> Iterator[Record]:
        """Check what was added since the last call, or all of it if `id` has changed meanwhile."""
        try:
            fd = os.open(self.path, READ)
        except FileNotFoundError:
            self._reset()
            return iter(())
        try:
            first = not self._head or read_exactly(fd, len(self._head)) != self._head
            if first:
                os.lseek(fd, 0, os.SEEK_SET)
                line, newline, _ = read_exactly(fd, MAX_HEAD).partition(b"\n")
                self._reset(line + newline or b"\n")
            added = os.fstat(fd).st_size - self._size
            if not added and not first:
                return iter(())
            os.lseek(fd, self._size, os.SEEK_SET)
            return self._take(read_exactly(fd, max(added, 0)), shrunk=added < 0)
        except BaseException:
            # Having refused this log once, start over next time, and so refuse it again.
            self._head = b""
            raise
        finally:
            close(fd)

    def _take(self, data: bytes, shrunk: bool) -> Iterator[Record]:
        end = len(data)
        if not _sound(data, end, self._crc):
            end = data.rfind(b"\n", 0, end - 1) + 1
        size, mark = self._size + end, self._read_mark()
        if shrunk or (end < len(data) and not _sound(data, end, self._crc)):
            raise self.damaged("a record does not match its checksum")
        if mark and size < mark["from" if mark["event"] not in VITAL else "to"]:
            raise self.damaged("records are missing from its end")
        if end:
            self._crc = zlib.crc32(data[end - TRAILER : end], int(_digits(data, end), 16))
        self._size, self._torn = size, end < len(data)
        # The lost record was a receipt, and the one before it must not count in its place.
        lost = mark["name"] if mark and size < mark["to"] else None
        if self._failed:
            lost, self._failed = self._failed.get(data, lost), {}
        self._void = {"event": "void", "name": lost} if lost else None
        return _records(data, end, self._void)

    def append(self, record: Record) -> None:
        """Add `record` durably. Call `read` first, under the same lock."""
        if self._void:
            self._add(self._void)
            self._void = None
        self._add(record)

    def _add(self, record: Record) -> None:
        line, start = encode(record, self._crc), self._size
        fd = os.open(self.path, os.O_WRONLY | os.O_APPEND | BINARY)
        try:
            if self._torn:
                os.ftruncate(fd, start)
            self._torn = True
            write(fd, line)
            sync(fd)
        except BaseException:
            self._failed = {line: _name(record)}
            with suppress(OSError):
                os.ftruncate(fd, start)
                self._failed = {}
            raise
        finally:
            close(fd)
        self._size, self._crc, self._torn = start + len(line), zlib.crc32(line, self._crc), False
        mark = {"from": start, "to": self._size, "event": record["event"], "name": _name(record)}
        with suppress(OSError):
            fd = os.open(self._mark_path, os.O_WRONLY | os.O_CREAT | BINARY, 0o600)
            try:
                write(fd, _line(mark, zlib.crc32(self._head)))
            finally:
                close(fd)

    def _read_mark(self) -> Record | None:
        try:
            with open(self._mark_path, "rb") as file:
                line = file.readline()
        except FileNotFoundError:
            return None
        return (
            json.loads(line) if line and _sound(line, len(line), zlib.crc32(self._head)) else None
        )

    def _read_head(self, line: bytes) -> str:
        try:
            head = json.loads(line)
            if head["format"] not in range(1, FORMAT + 1):
                raise self.damaged(
                    f"it has format {head['format']!r}; this vac reads 1 to {FORMAT}"
                )
            if _sound(line, len(line), 0):
                return str(head["id"])
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        raise self.damaged("its first line is not a ledger's")

    def damaged(self, why: str) -> ContractViolation:
        return ContractViolation(
            f"the ledger {self.path} cannot be trusted: {why}. Move that file away to start afresh."
        )


def beginning(log_id: str, root: str, seal: Record | None) -> bytes:
    """The first bytes of a new log."""
    head = encode({"event": "begin", "format": FORMAT, "id": log_id, "root": root}, 0)
    return head + encode(seal, zlib.crc32(head)) if seal else head


def encode(record: Record, crc: int) -> bytes:
    return _line({**record, "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}, crc)


def _name(record: Record) -> str | None:
    """The required name that a record is a receipt for. A note may have a field of that name."""
    return record.get("name") if record["event"] == "receipt" else None


def _line(record: Record, crc: int) -> bytes:
    # A lone surrogate comes out as \udXXX, which is also how JSON spells it.
    body = _dumps(record)[:-1].encode("utf-8", "backslashreplace") + CRC_KEY
    return b"%s%08x%s" % (body, zlib.crc32(body, crc), CLOSING)


def _digits(data: bytes, end: int) -> bytes:
    return data[end - TRAILER : end - len(CLOSING)]


def _sound(data: bytes, end: int, crc: int) -> bool:
    """Whether `data[:end]` is whole records that follow on from `crc`."""
    return not end or (
        data.endswith(CLOSING, CRC_DIGITS, end)
        and _digits(data, end) == b"%08x" % zlib.crc32(memoryview(data)[: end - TRAILER], crc)
    )


def _records(data: bytes, end: int, last: Record | None) -> Iterator[Record]:
    start = 0
    while start < end:
        # Parsing many lines in one call takes half the time.
        stop = data.find(b"\n", min(start + BATCH, end - 1))
        yield from json.loads(b"[%s]" % data[start:stop].replace(b"\n", b","))
        start = stop + 1
    if last:
        yield last
