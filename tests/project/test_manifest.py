"""The manifest check notices what differs, and only that."""

import hashlib
import shutil
import subprocess
import sys

import pytest
from kit import PROJECT, put


@pytest.mark.parametrize("git", [False, True], ids=["archive", "clone"])
def test_the_manifest(root, git):
    def run(*arguments):
        done = subprocess.run([sys.executable, tool, *arguments], capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()

    tool = put(root / "tools/check.py", (PROJECT / "tools/check_manifest.py").read_bytes())
    for name in "crlf", "edited", "gone", "cache/ignored":
        put(root / name, "one\ntwo\n")
    put(root / ".gitignore", "cache/\n")
    if git:
        if not shutil.which("git"):
            pytest.skip("needs git")
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        subprocess.run(["git", "add", "."], cwd=root, check=True)
    assert run("--write")[0] == 0
    line = hashlib.sha256(b"one\ntwo\n").hexdigest() + "  crlf\n"
    assert line.encode() in (manifest := (root / "MANIFEST.sha256").read_bytes())

    put(root / "crlf", "one\r\ntwo\r\n")
    put(root / "MANIFEST.sha256", manifest.replace(b"\n", b"\r\n"))
    assert run() == (0, ["all 5 files match MANIFEST.sha256"])
    put(root / "edited", "one\n2\n")
    (root / "gone").rename(root / "new")
    assert run() == (1, ["changed: edited", "missing: gone", "unlisted: new"])
