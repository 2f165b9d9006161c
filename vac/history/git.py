"""All that vac asks of the `git` program. Where that is absent or refuses, git has nothing."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..read.version import Version

# A repository's own settings must not run a program, take a lock, or reach a server.
GIT = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
MAX_PATHS = 1000  # on one command line
INHERITED = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"
# What is in these folders comes and goes, if git ignores it.
BUILD_FOLDER = (
    r"(?is)(.*/)?(_?build|dist|target|obj|[^/]*\.egg-info|coverage|htmlcov|tmp|\.?cache"
    r"|test-results|\.(next|nuxt|output|svelte-kit|gradle|tox|parcel-cache|turbo))"
)
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"


def state(root: str, repositories: Iterable[str], folders: list[str]) -> Any:
    """Return what git says of these folders of `root`.

    That is their `tips`, the `homes` of those whose commits lie elsewhere, as a submodule's and a
    worktree's do, and what is `ignored` in those `folders` that builds fill.
    """
    heads, homes, ignored = {}, {}, []
    for repository in repositories:
        full, prefix = f"{root}/{repository}", repository and repository + "/"
        heads[repository] = tips(full)
        if repository and os.path.isfile(f"{full}/.git"):
            homes[repository] = os.path.join(full, _ask(full, "rev-parse", "--git-common-dir")[:-1])
        own = [each.removeprefix(prefix) for each in folders if each.startswith(prefix)]
        inside = list(filter(re.compile(BUILD_FOLDER).fullmatch, own)) if _is_in_one(full) else []
        for path in _ignored_under(full, inside) if inside else ():
            # git may name a folder above one that was asked for.
            below = [each for each in inside if path == "." or each.startswith(path + "/")]
            is_inside = f"{path}/".startswith(tuple(each + "/" for each in inside))
            ignored += [prefix + each for each in ([path] if is_inside else below)]
    return {"tips": heads, "homes": homes, "ignored": sorted(ignored)}


def tips(folder: str) -> list[str]:
    """Return the commit of HEAD, if it has one, and then those of the branches."""
    return (
        _ask(folder, "show-ref", "--head", "--heads", "--hash").split()
        if _is_in_one(folder)
        else []
    )


def _is_in_one(folder: str) -> bool:
    """This spares a folder outside any repository the start of a program."""
    return any(os.path.exists(each / ".git") for each in (Path(folder), *Path(folder).parents))


def _ignored_under(folder: str, paths: list[str]) -> list[str]:
    """Return the untracked files and folders at or under `paths` that git ignores."""
    words = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    return [path.rstrip("/") for path in _ask(folder, *words, "--", *paths).split("\0") if path]


def ignored(folder: str, paths: list[str]) -> set[str]:
    """Return those of `paths` that git ignores."""
    # check-ignore takes no option for literal paths, but reads what starts with `./` as one.
    words = "--no-literal-pathspecs", "check-ignore", "-z", "--stdin"
    answer = _ask(folder, *words, send="".join(f"./{path}\0" for path in paths))
    return {path[2:] for path in answer.split("\0") if path}


def as_checked_out(folder: str, paths: set[str], old_tips: list[str], time: float) -> set[str]:
    """Return those of `paths` that are as HEAD has them, if that has moved to an older commit."""
    head, _, made = _ask(folder, "log", "-1", "--format=%H %ct").partition(" ")
    if not head or [head] == old_tips[:1] or not (head in old_tips or int(made) < int(time)):
        return set()
    differ = _ask(folder, "diff", "-z", "--name-only", "--relative", "--no-renames", "HEAD", "--")
    untracked = _ask(folder, "ls-files", "-z", "--others", "--", *list(paths)[:MAX_PATHS])
    return set(list(paths)[:MAX_PATHS]).difference(f"{differ}{untracked}".split("\0"))


def blob_ids(version: Version, like: str) -> set[str]:
    """Return what a file may be called in git: as it is, with other line ends, and under LFS.

    `like` is any id in the repository, whose length tells its kind of hash.
    """
    forms = [version, Version(LFS_POINTER.format(version.sha256, version.size).encode())]
    if version.whole and b"\r\n" in version.data:
        forms.append(Version(version.data.replace(b"\r\n", b"\n")))
    ids = set()
    for form in forms:
        digest = hashlib.new("sha1" if len(like) == 40 else "sha256", b"blob %d\0" % form.size)
        for piece in form.pieces():
            digest.update(piece)
        ids.add(digest.hexdigest())
    return ids


def existing(folder: str, ids: Iterable[str]) -> set[str]:
    """Return those of `ids` that the repository has, whether or not anything reaches them."""
    lines = _ask(
        folder, "cat-file", "--batch-check", send="".join(f"{each}\n" for each in ids)
    ).splitlines()
    return {line.split()[0] for line in lines if not line.endswith("missing")}


def reachable(folder: str, ids: set[str]) -> set[str]:
    """Return those of `ids` that are in a commit of a branch, a tag, HEAD or the stash."""
    sought = existing(folder, ids)
    unseen = set(sought)
    if unseen:
        how = "--objects", "--in-commit-order", "--no-object-names", "--missing=allow-any"
        for line in _lines(folder, "rev-list", "--ignore-missing", *how, *_refs(folder), "--"):
            unseen.discard(line.strip())
            if not unseen:  # The newest come first, so a long history is seldom read to its end.
                break
    return sought - unseen


def older_versions(folder: str, path: str, old_tips: list[str], time: float) -> set[str]:
    """Return the ids that `path` has in `old_tips`, their ancestors, or commits before `time`."""
    log = "log --ignore-missing --format= --raw --no-abbrev --full-history -m --root".split()  # noqa: SIM905
    starts = old_tips, ["--all", f"--until=@{int(time) - 1} +0000"]
    return {word for each in starts for word in _ask(folder, *log, *each, "--", path).split()}


def lines_ever(folder: str, path: str) -> set[str]:
    """Return the lines, stripped, that `path` has in any commit that `reachable` would search."""
    log = "log --ignore-missing --format= -U0 -m --root --no-ext-diff --no-textconv --no-color"
    lines = _lines(folder, *log.split(), "--full-history", *_refs(folder), "--", path)
    return {line[1:].strip() for line in lines if line[0] == "+"}


def _refs(folder: str) -> list[str]:
    stashes = _ask(folder, "rev-list", "--walk-reflogs", "refs/stash").split()
    return ["HEAD", "--branches", "--tags", "--remotes", *stashes]


def _ask(folder: str, *words: str, send: str = "") -> str:
    with suppress(OSError), _start(folder, words) as git:
        output: str = git.communicate(send)[0]
        return "" if git.returncode else output
    return ""


def _lines(folder: str, *words: str) -> Iterator[str]:
    with suppress(OSError), _start(folder, words) as git:
        yield from git.stdout


def _start(folder: str, words: Iterable[str]) -> Any:
    from subprocess import DEVNULL, PIPE, Popen  # Slow to import, and the hook starts often.

    env = {key: value for key, value in os.environ.items() if key not in INHERITED}
    pipes: Any = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL}
    text: Any = {"encoding": "utf-8", "errors": "surrogateescape"}
    return Popen(
        [*GIT, "-C", folder, *words], env=env | {"GIT_NO_LAZY_FETCH": "1"}, **pipes, **text
    )
