"""Which of a task's changes are losses. A loss is work that only vac still has."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from .. import damage, formats
from ..disk.globs import matches
from ..read.version import Size, Version
from . import contents, databases, entries, git
from .entries import Change, Entry
from .moves import Moves
from .tasks import TaskRow

DELETED, GUTTED, REPLACED, BROKEN = "deleted", "gutted", "replaced", "broken"


class Losses:
    """The judge of one task's `changes`. `find` gives its answer."""

    def __init__(self, task: TaskRow, changes: list[Change]) -> None:
        self._task, self._tables, self._all = task, task.tables, changes
        self._changes = [
            each for each in changes if not (each.only_folders or task.comes_and_goes(each))
        ]
        self._then = entries.git_state(task.tables, task.before)["tips"]
        self._now = entries.git_state(task.tables, task.after or task.before)["tips"]
        self._receipts = task.events("receipt")
        self._suspects = {each["path"] for each in task.events("tool_wrote") if each["faulty"]}

    def find(self) -> dict[str, str]:
        """Return a word for each path that was lost."""
        task, harms, lost = self._task, {}, dict.fromkeys(self._lost_repositories(), DELETED)
        changed = {
            path: (old, new) for path, old, new in self._changes if old and not old.is_folder
        }
        for path, (old, new) in changed.items():
            if old.size and not self._may_shrink(old, new):
                harms[path] = self._harm(old, new)
                # An edit by a file tool must not hide what a command had done before it.
                if (
                    (write := task.tool_writes.get(path))
                    and harms[path] in (None, REPLACED)
                    and self._lacks_some_of(old, new)
                ):
                    harms[path] = (
                        self._harm(old, entries.at(self._tables, path, write["over"]))
                        or harms[path]
                    )
        harms = {path: harm for path, harm in harms.items() if harm}
        in_git = self._in_git([changed[path][0] for path in harms])
        for path, (old, new) in changed.items():
            harm = harms.get(path)
            if harm == REPLACED and (path in in_git or not self._is_older(old, new)):
                harm = None
            elif path in in_git and self._may_write(path):
                harm = None
            is_file = new and new.is_file
            if harm or self._is_broken(old, new if is_file else self._moves.targets.get(path)):
                lost[path] = BROKEN if not harm or self._is_zeroed(old, new) else harm
        return lost

    def _may_shrink(self, old: Entry, new: Entry | None) -> bool:
        """Whether an option, or gate 3, has let the file go or shrink."""
        task, path = self._task, old.path
        if matches(path, task.options.allow_shrink):
            return True
        if path in task.tool_writes and (path, old.sha256) in self._own_versions:
            return True
        receipts = self._receipts_by_path.get(path)
        is_as_written = receipts and new and receipts[-1]["sha256"] == new.sha256
        return bool(
            is_as_written
            and (not task.options.locks or any(each.get("condensed") for each in receipts))
        )

    def _harm(self, old: Entry, new: Entry | None) -> str | None:
        """Return what has become of a file's content, unless it has moved. `REPLACED` is a maybe."""
        moves = self._moves
        if not (new and new.is_file and old.is_file):
            is_gone = old.is_file or new is None
            has_moved = old.path in moves.targets or moves.was_split(old, None)
            return DELETED if is_gone and not has_moved else None
        if entries.same(old, new._replace(mode=old.mode)) or moves.made_way(old):
            return None
        if not self._is_gutted(old, new):
            return (
                REPLACED
                if old.path not in moves.targets and self._lacks_some_of(old, new)
                else None
            )
        has_moved = not self._task.wants(old.path) and (
            moves.left_a_pointer(old, new) or moves.was_split(old, new)
        )
        return None if has_moved else GUTTED

    def _is_gutted(self, old: Entry, new: Entry) -> bool:
        before, after = self._load(old), self._load(new)
        if before is None or after is None:  # Their sizes are all that there is to go by.
            return not new.size or Size(new.size).is_under_half_of(Size(old.size))
        if _is_blank(after):
            return not _is_blank(before)
        is_text = before.is_text and after.is_text
        is_halved = databases.extent(after).is_under_half_of(
            databases.extent(before), is_text=is_text, least_lines=2
        )
        return is_halved and not formats.keeps_content(old.path, before.data, after.data)

    def _lacks_some_of(self, old: Entry, new: Entry | None) -> bool:
        before, after = self._load(old), self._load(new)
        if before is None or after is None:
            return True
        if before.is_text and before.whole and after.whole:
            return not set(before.stripped_lines()) <= set(after.stripped_lines())
        return not (before.sha256 == after.sha256 or after.starts_with(before))

    def _is_older(self, old: Entry, new: Entry | None) -> bool:
        """Whether what took the file's place, or a file tool then edited, is older than the task."""
        task, write = self._task, self._task.tool_writes.get(old.path)
        for entry in new, write and entries.at(self._tables, old.path, write["over"]):
            if not (entry and entry.sha256) or entry.sha256 == old.sha256:
                continue
            twins = entries.select(
                self._tables, f"sha256 = ? AND {entries.AT}", entry.sha256, task.before, task.before
            )
            if any(not task.contract.names_for(each.path) for each in twins):
                return True
            repository, version = self._repository(old.path), self._load(entry)
            if repository is not None and version:
                folder, path = (
                    f"{self._tables.root}/{repository}",
                    old.path[len(repository) :].lstrip("/"),
                )
                ids = git.existing(folder, git.blob_ids(version, self._now[repository][0]))
                if ids and ids & git.older_versions(
                    folder, path, self._then.get(repository, []), task.began
                ):
                    return True
        return False

    def _is_broken(self, old: Entry, new: Entry | None) -> bool:
        """Whether a file was whole, and its parser no longer reads it to the end."""
        if not (new and old.is_file and new.is_file) or old.sha256 == new.sha256:
            return False
        before, after = self._load(old), self._load(new)
        if before is None or after is None or _is_blank(before) or _is_blank(after):
            return False
        if new.path in self._suspects and damage.lasting(new.path, before, after):
            return True
        flaw = formats.flaw_of(new.path, after, before, False, self._tables.limits)
        return self._is_zeroed(old, new) or bool(flaw and flaw.kind is not formats.Kind.TOO_LARGE)

    def _is_zeroed(self, old: Entry, new: Entry | None) -> bool:
        """Whether text has become NULs, as a crash leaves it."""
        before, after = self._load(old), self._load(new)
        return bool(
            before and after and before.is_text and 2 * after.utf8.count(0) > len(after.utf8)
        )

    def _may_write(self, path: str) -> bool:
        contract = self._task.contract
        return self._task.owner == "prompt" or not contract.names or matches(path, contract.allow)

    def _in_git(self, olds: list[Entry]) -> set[str]:
        """Return the paths of those entries whose content is in a commit."""
        ids: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
        for old in olds:
            repository = self._repository(old.path)
            if repository is not None and (version := self._load(old)):
                ids[repository][old.path] = git.blob_ids(version, self._now[repository][0])
        found = set()
        for repository, by_path in ids.items():
            safe = git.reachable(
                f"{self._tables.root}/{repository}", set().union(*by_path.values())
            )
            found |= {path for path in by_path if by_path[path] & safe}
        return found

    def _repository(self, path: str) -> str | None:
        return next((each for each in (*entries.parents(path), "") if self._now.get(each)), None)

    def _lost_repositories(self) -> Iterator[str]:
        """Yield the `.git` of each repository that is gone, or no longer has the commit it was on."""
        arrived = {new.inode for _, _, new in self._all if new and new.path.endswith(".git")}
        gone = {
            path for path, old, new in self._all if old and not new and old.inode not in arrived
        }
        for repository, tips in self._then.items():
            path = f"{repository}/.git".lstrip("/")
            if not tips:  # git cannot speak for it.
                yield from {path} & gone
            elif tips[:1] != self._now.get(repository, [])[:1] and entries.at(
                self._tables, path, self._task.before
            ):
                folders = (f"{self._tables.root}/{each}" for each in self._now if self._now[each])
                if not any(git.existing(folder, tips[:1]) for folder in folders):
                    yield path

    def _load(self, entry: Entry | None) -> Version | None:
        with suppress(contents.NotKept):
            return contents.load(self._tables, entry.sha256) if entry else None
        return None

    @cached_property
    def _moves(self) -> Moves:
        left = [each for each in self._changes if each.before and not each.before.is_folder]
        # A file that was renamed may be anywhere, but a build's copy does not stand in for one.
        renamed = {each.before.identity for each in left if each.before and each.before.inode}
        arrivals = {
            *self._changes,
            *(each for each in self._all if each.after and each.after.identity in renamed),
        }
        return Moves(
            self._tables,
            left,
            sorted(
                (each for each in arrivals if each.after and not each.after.is_folder),
                key=lambda each: each.path,
            ),
        )

    @cached_property
    def _receipts_by_path(self) -> dict[str, list[dict[str, object]]]:
        found = defaultdict(list)
        for receipt in self._receipts:
            found[receipt["path"]].append(receipt)
        return found

    @cached_property
    def _own_versions(self) -> set[tuple[str, str]]:
        """What this conversation's file tools wrote, which they may replace freely."""
        query = "SELECT data FROM event WHERE conversation = ? AND kind = 'tool_wrote'"
        writes = [json.loads(data) for (data,) in self._tables.read(query, self._task.conversation)]
        return {(each["path"], each["sha256"]) for each in writes}


def _is_blank(version: Version) -> bool:
    return version.whole and not version.utf8.removeprefix(b"\xef\xbb\xbf").strip()
