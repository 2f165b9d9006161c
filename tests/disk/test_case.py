"""All the spellings that a disk takes for one file lead to one path."""

import os
import unicodedata

import pytest
from kit import WINDOWS, put

from vac import Workspace

COMPOSED, DECOMPOSED = "r\xe9sum\xe9.md", "re\u0301sume\u0301.md"


def accents_only(name):
    return unicodedata.normalize("NFD", name)


def folded(name):
    return accents_only(name).casefold()


@pytest.mark.skipif(WINDOWS, reason="imitates a POSIX disk")
@pytest.mark.parametrize(
    ("ignores", "stored", "asked"),
    [
        (accents_only, DECOMPOSED, COMPOSED),
        (accents_only, COMPOSED, DECOMPOSED),
        (accents_only, "\u304b\u3099", "\u304c"),
        (folded, DECOMPOSED, COMPOSED.upper()),
        (folded, "notes.md", "NOTES.md"),
    ],
    ids=lambda value: getattr(value, "__name__", ascii(value)),
)
def test_a_file_is_known_by_the_name_that_its_folder_lists(
    root, monkeypatch, ignores, stored, asked
):
    put(root / stored, "text\n")
    ws, lstat = Workspace(root), os.lstat

    def lenient(path, **options):
        is_the_file = ignores(os.path.basename(path)) == ignores(stored)
        return lstat(root / stored if is_the_file else path, **options)

    monkeypatch.setattr(os, "lstat", lenient)
    for path in asked, f"x/../{asked}":
        assert ws.resolve(path).name == stored


@pytest.mark.parametrize("names", [("notes.md", "NOTES.MD"), (COMPOSED, DECOMPOSED)], ids=ascii)
def test_a_disk_that_tells_names_apart_has_two_files(root, names):
    put(root / names[0], "one\n")
    if (root / names[1]).exists():
        pytest.skip("this disk takes them for one")
    ws = Workspace(root)
    assert ws.resolve(names[1]).name == names[1]
    put(root / names[1], "two\n")
    assert tuple(ws.resolve(name).name for name in names) == names
