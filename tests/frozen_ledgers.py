"""Ledgers that released versions of vac wrote. tools/freeze_ledgers.py makes and describes them."""

import hashlib
import json
import os
import tarfile
from decimal import Decimal
from pathlib import Path
from typing import Any

ARCHIVES = Path(__file__).parent / "fixtures" / "ledgers"
NAMES = "trees", "prompts", "open", "wal", "format1", "format1-then-2"


def thaw(name: str, tmp_path: Path) -> tuple[Path, Path, dict[str, Any]]:
    """Unpack a scenario, and return its root, the folder for `ledger=`, and what it should hold.

    Modes, links and mtimes are as they were. Owners, inodes and ctimes are new. `trees` needs a
    file system that takes symlinks and a name that is not UTF-8.
    """
    top = Path(os.path.realpath(tmp_path))
    root, ledger = top / "project", top / "ledger"
    key = hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()[:24]
    ledger.mkdir(0o700, parents=True)
    places = {"root": root, "ledger": ledger / key}
    stamps = []
    with tarfile.open(ARCHIVES / f"{name}.tar.xz", encoding="utf-8") as archive:
        for member in archive:
            if member.name == "expected.json":
                expected = json.loads(_read(archive, member))
                continue
            first, _, rest = member.name.partition("/")
            path = places[first] / rest
            if member.issym():
                path.symlink_to(member.linkname)
            elif member.isdir():
                path.mkdir()
            else:
                path.write_bytes(_read(archive, member))
            stamps.append((path, member))
    for path, member in stamps:
        mtime = int(Decimal(member.pax_headers["mtime"]) * 10**9)
        if not member.issym():
            path.chmod(member.mode)
            os.utime(path, ns=(mtime, mtime))
        elif os.utime in os.supports_follow_symlinks:
            os.utime(path, ns=(mtime, mtime), follow_symlinks=False)
    return root, ledger, expected


def _read(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    file = archive.extractfile(member)
    assert file is not None
    return file.read()
