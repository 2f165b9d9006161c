"""Compare the project's files with MANIFEST.sha256, or rewrite it with --write."""

import argparse
import hashlib
import os
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
MANIFEST = "MANIFEST.sha256"


def project_files(everything: bool) -> set[str]:
    """The tracked files; with `everything`, also those that git would offer to add."""
    if (PROJECT / ".git").exists():
        others = ["--others", "--exclude-standard"] if everything else []
        command = ["git", "ls-files", "-z", "--cached", *others]
        listed = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, check=True).stdout
        names = set(os.fsdecode(listed).split("\0"))
    else:
        names = unpacked_files()
    return {name for name in names if name != MANIFEST and (PROJECT / name).is_file()}


def unpacked_files() -> set[str]:
    """For a source archive, which has no git to ask."""
    ignored = (PROJECT / ".gitignore").read_text(encoding="utf-8").split()
    names = set()
    for folder, folders, files in os.walk(PROJECT):
        folders[:] = [name for name in folders if not any(fnmatch(f"{name}/", p) for p in ignored)]
        names |= {Path(folder, name).relative_to(PROJECT).as_posix() for name in files}
    return names


def digests(name: str) -> tuple[str, str]:
    """As git stores the file, with LF line ends if it is text; and as it is on disk."""
    data = (PROJECT / name).read_bytes()
    stored = data if b"\0" in data else data.replace(b"\r\n", b"\n")
    return hashlib.sha256(stored).hexdigest(), hashlib.sha256(data).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="list the tracked files afresh")
    if parser.parse_args().write:
        lines = [f"{digests(name)[0]}  {name}\n" for name in sorted(project_files(False))]
        (PROJECT / MANIFEST).write_bytes("".join(lines).encode())
        print(f"{MANIFEST} lists {len(lines)} files")
        return 0
    if not (PROJECT / MANIFEST).is_file():
        print(f"missing: {MANIFEST}")
        return 1
    lines = (PROJECT / MANIFEST).read_text(encoding="utf-8").splitlines()
    listed = {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
    faults = [f"unlisted: {name}" for name in project_files(True) - listed.keys()]
    for name, digest in listed.items():
        if not (PROJECT / name).is_file():
            faults.append(f"missing: {name}")
        elif digest not in digests(name):
            faults.append(f"changed: {name}")
    print("\n".join(sorted(faults)) or f"all {len(listed)} files match {MANIFEST}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
