"""Real mounts that behave like a network share, a disk that ignores case, or a full disk."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

NO_CACHES = "attr_timeout=0,entry_timeout=0,negative_timeout=0"


class CannotMount(Exception):
    """A program is missing, or this user may not mount."""


def _run(*command: str | Path) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise CannotMount(f"{command[0]} is not installed") from error
    except subprocess.CalledProcessError as error:
        raise CannotMount(f"{command[0]}: {error.stderr.strip()}") from error


@contextmanager
def _mounted(*command: str | Path, at: Path) -> Iterator[Path]:
    if not at.exists():
        at.mkdir()
    _run(*command, at)
    try:
        yield at
    finally:
        subprocess.run(["umount", "--lazy", at], check=True)


def share(
    source: Path, at: Path, *, locks: bool = True, caches: bool = False
) -> AbstractContextManager[Path]:
    """One client's view of `source`. As on NFS, a lock on a folder stays on this client.

    With `locks`, a lock on a file reaches the others. With `caches`, sizes may be a second old.
    """
    options = ["--multithreaded"]
    if locks:
        options.append("--enable-lock-forwarding")
    if not caches:
        options += ["-o", NO_CACHES]
    return _mounted("bindfs", *options, source, at=at)


def ignoring_case(at: Path) -> AbstractContextManager[Path]:
    """An exFAT disk."""
    image = at.with_suffix(".img")
    with open(image, "wb") as file:
        file.truncate(16 * 2**20)
    _run("mkfs.exfat", image)
    return _mounted("mount", "-t", "exfat-fuse", "-o", "loop", image, at=at)


def in_memory(at: Path, options: str) -> AbstractContextManager[Path]:
    """A tmpfs, which `options` can make small or read-only."""
    return _mounted("mount", "-t", "tmpfs", "-o", options, "tmpfs", at=at)


def bound(source: Path, at: Path) -> AbstractContextManager[Path]:
    """`source` mounted over `at`, as `docker run -v` does with a single file."""
    return _mounted("mount", "--bind", source, at=at)
