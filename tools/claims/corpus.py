"""Real ELF and PE files for the other tools here: 32 and 64 bit, x86 and ARM.

    python -m tools.claims.corpus DIR

Unpacks a few Windows wheels (with pip) and Debian packages (with apt, so on Debian) into DIR.
Nothing is installed or run.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from vac.claims.binary import elf, pe

WHEELS = ("distlib", "lxml", "numpy", "pillow", "psutil", "pywin32")
PLATFORMS = ("win32", "win_amd64", "win_arm64")
PACKAGES = ("coreutils", "libc6")
ARCHITECTURES = ("i386", "amd64", "armhf", "arm64")
WINDOWS_SUFFIXES = (".dll", ".exe", ".pyd")


def binaries(folders: list[Path], most: int) -> Iterator[Path]:
    """Up to `most` of the ELF and PE files under each child of the folders, evenly spread."""
    for child in sorted(child for folder in folders for child in folder.iterdir()):
        found = list(filter(_is_binary, [child, *sorted(child.rglob("*"))]))
        yield from found[:: -(-len(found) // most) or 1]


def _is_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(elf.MAGIC)).startswith((elf.MAGIC, pe.MAGIC))


def _wheels(downloads: Path, folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    for platform in PLATFORMS:
        options = [f"--platform={platform}", "--python-version=3.12", f"--dest={downloads}"]
        subprocess.run([*pip, *options, *WHEELS], check=True)
    for wheel in downloads.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if name.endswith(WINDOWS_SUFFIXES)]
            archive.extractall(folder / wheel.stem, names)


def _packages(downloads: Path, folder: Path) -> None:
    (downloads / "lists" / "partial").mkdir(parents=True)
    (downloads / "status").touch()
    # With state of its own, apt leaves the system's architectures and lists alone.
    settings = [
        f"Dir::State::lists={downloads / 'lists'}",
        f"Dir::State::status={downloads / 'status'}",
        f"Dir::Cache={downloads}",
        *(f"APT::Architectures::={each}" for each in ARCHITECTURES),
    ]
    apt = ["apt-get", "-qq", *(f"--option={each}" for each in settings)]
    names = [f"{package}:{each}" for package in PACKAGES for each in ARCHITECTURES]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", *names], cwd=downloads, check=True)
    for package in downloads.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, folder / package.stem], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as downloads:
        _wheels(Path(downloads), folder)
        _packages(Path(downloads), folder)
    print(sum(1 for _ in binaries([folder], sys.maxsize)), "binaries in", folder)


if __name__ == "__main__":
    main()
