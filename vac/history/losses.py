"""Which of a task's changes are losses. A loss is work that only vac still has."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from functools import cached_property, reduce
from operator import or_
from posixpath import basename

from .. import damage, formats
from ..disk.file import stamp
from ..disk.globs import admits
from ..read.change import Change as Versions
from ..read.files import sha256_of
from ..read.text import filled_lines
from ..read.version import Size, Version
from . import contents, databases, entries
from .entries import Change, Entry
from .moves import Moves
from .repositories import Repositories
from .tasks import TaskRow

DELETED, GUTTED, REPLACED, BROKEN = "deleted", "gutted", "replaced", "broken"
MARKS = "<<<<<<< ", "||||||| ", "=======", ">>>>>>> "
CONFLICT = b"\n<<<<<<< ", b"\n=======", b"\n>>>>>>> "


class Losses:
    """The judge of one task's `changes`. `find` gives its answer."""

    def __init__(self, task: TaskRow, changes: list[Change]) -> None:
        self._task, self._tables, self._all = task, task.tables, changes
        self._git = Repositories(task)
        self._changes = [
            each
            for each in changes
            if not (each.only_folders or basename(each.path) == ".git" or task.comes_and_goes(each))
        ]

    def find(self) -> dict[str, str]:
        """Return a word for each path that was lost."""
        own = (each for each in self._changes if not self._is_by_an_undo(each))
        changed = [(old, new) for _, old, new in own if old and not old.is_folder]
        harms = {old: harm for old, new in changed if (harm := self._harm_to(old, new))}
        self._unharmed = [(old, new) for old, new in changed if old not in harms]
        successors = (each for old in harms for each in (old, self._edited_without_harm(old)))
        in_git = self._git.which_have((each.path, self._load(each)) for each in successors if each)
        lost, broken = dict.fromkeys(self._git.lost(self._all), DELETED), {}
        for old, new in changed:
            harm, is_file = harms.get(old), new and new.is_file
            if old.path in in_git and (harm == REPLACED or self._may_write(old.path)):
                harm = None
            if harm and not (is_file and self._is_only_a_merge(old)):
                lost[old.path] = BROKEN if self._is_zeroed(old, new) else harm
            elif self._is_broken(old, new if is_file else self._moves.targets.get(old.path)):
                broken[old.path] = self._load(old) if self._is_in_conflict(new) else None
        # What a merge, a checkout or a pull has made of a committed file is git's own business.
        by_git = self._git.which_have(broken.items()) | self._git.switched(broken)
        return lost | dict.fromkeys(broken.keys() - by_git, BROKEN)

    def moved_into(self, lost: Container[str]) -> list[str]:
        """After `find`, return the files that went into `lost` ones, to be put back with them."""
        self._changes = [each for each in self._changes if each.path not in lost]
        self._all = [each for each in self._all if each.path not in lost]
        vars(self).pop("_moves", None)
        return [old.path for old, new in self._unharmed if self._harm_to(old, new)] if lost else []

    def _is_by_an_undo(self, change: Change) -> bool:
        maker = self._task.maker_of(change)
        return bool(maker and maker.owner == "undo")

    def _is_in_conflict(self, entry: Entry | None) -> bool:
        """Whether a file in a repository has the marks of a merge."""
        version = self._load(entry) if entry and self._git.holds(entry.path) else None
        return bool(version and all(mark in b"\n" + version.data for mark in CONFLICT))

    def _is_only_a_merge(self, entry: Entry) -> bool:
        """Whether a file is in conflict, and has no line of its own but the marks."""
        if not (self._is_in_conflict(entry) and (version := self._load(entry))):
            return False
        own = set(filled_lines(version.data)) - self._git.lines_ever(entry.path)
        return all(line.startswith(MARKS) for line in own)

    def _harm_to(self, old: Entry, new: Entry | None) -> str | None:
        if not old.size or self._may_shrink(old, new):
            return None
        if old.path not in self._task.tool_writes:
            return self._harm(old, new)
        met, left = self._task.around_its_tools(old.path)
        # An edit by a file tool must not hide what a command had done before it.
        if self._lacks_some_of(old, met, new) and (harm := self._harm(old, met)):
            return harm
        is_given_up = (old.path, old.sha256) in self._own_versions and self._harm(old, left)
        return None if is_given_up else self._harm(old, new)

    def _edited_without_harm(self, old: Entry) -> Entry | None:
        """Return what the file tools made of a file, if that has taken its place fairly."""
        if old.path not in self._task.tool_writes:
            return None
        met, left = self._task.around_its_tools(old.path)
        return left if entries.same(old, met) and not self._harm(old, left) else None

    def _harm(self, old: Entry, new: Entry | None) -> str | None:
        """Return what has become of a file's content, unless that is still in the tree."""
        moves, target = self._moves, self._moves.targets.get(old.path)
        if new and not old.is_file:  # A link has only to stay.
            return None
        if not (new and new.is_file):
            return self._harm_in(target or moves.heir(old, None), old, otherwise=DELETED)
        if entries.same(old, new._replace(mode=old.mode)) or moves.made_way(old):
            return None
        if not self._is_gutted(old, new):
            return REPLACED if not target and self._is_replaced(old, new) else None
        if self._task.wants(old.path):
            return GUTTED
        if moves.left_a_pointer(old, new):
            return None
        return self._harm_in(moves.heir(old, new), old, otherwise=GUTTED)

    def _harm_in(self, heir: Entry | None, old: Entry, *, otherwise: str) -> str | None:
        """Judge content that went into another file, if it did. An older file only replaces it."""
        if heir is None:
            return otherwise
        return REPLACED if self._is_replaced(old, heir) else None

    def _may_shrink(self, old: Entry, new: Entry | None) -> bool:
        """Whether an option or gate 3 lets it go or shrink."""
        task, path = self._task, old.path
        if admits(path, task.options.allow_shrink):
            return True
        written, may_be_less = self._receipts
        return bool(new and written.get(path, "") == new.sha256 and path in may_be_less)

    def _may_write(self, path: str) -> bool:
        contract = self._task.contract
        return self._task.owner == "prompt" or not contract.names or admits(path, contract.allow)

    def _is_gutted(self, old: Entry, new: Entry) -> bool:
        before, after = self._load(old), self._load(new)
        if before is None or after is None:  # Their sizes are all that there is to go by.
            return not new.size or Size(new.size).is_under_half_of(Size(old.size))
        if _is_blank(after):
            return not _is_blank(before)
        was, now, is_text = databases.extent(before), databases.extent(after), before.is_text
        is_halved = now.is_under_half_of(was, is_text=is_text and after.is_text, least_lines=2)
        return is_halved and not formats.keeps_all(Versions(old.path, before, after))

    def _is_replaced(self, old: Entry, new: Entry) -> bool:
        """Whether it has lost content to something that is older than the task."""
        if not new.sha256:
            return self._is_an_older_file(new, but=old)
        if new.sha256 == old.sha256 or not self._lacks_some_of(old, new):
            return False
        twins = entries.with_hash(self._tables, self._task.before, new.sha256)
        if any(not self._task.contract.names_for(each.path) for each in twins):
            return True
        return any(self._git.had_before(path, self._load(new)) for path in {old.path, new.path})

    def _is_an_older_file(self, new: Entry, *, but: Entry) -> bool:
        """Whether a file that is too large to keep is another such, renamed or copied."""
        root, contract = self._tables.root, self._task.contract
        for twin in entries.without_content(self._tables, self._task.before, "size = ?", new.size):
            if twin.path != but.path and twin.is_file and not contract.names_for(twin.path):
                full, copy = f"{root}/{twin.path}", f"{root}/{new.path}"
                if twin.identity == new.identity or (
                    stamp(full) == twin.identity and sha256_of(full) == sha256_of(copy)
                ):
                    return True
        return False

    def _lacks_some_of(self, old: Entry, *later: Entry | None) -> bool:
        """Whether some of its content is in none of the `later` versions."""
        before, afters = self._load(old), [each for each in map(self._load, later) if each]
        if before is None:
            return True
        if before.is_text and before.whole and all(after.whole for after in afters):
            return bool(_lines(before) - reduce(or_, map(_lines, afters), Counter()))
        return not any(before.sha256 == each.sha256 or each.starts_with(before) for each in afters)

    def _is_broken(self, old: Entry, new: Entry | None) -> bool:
        """Whether a file was whole, and its parser no longer reads it to the end."""
        if not (new and old.is_file and new.is_file) or old.sha256 == new.sha256:
            return False
        before, after = self._load(old), self._load(new)
        if before is None or after is None or _is_blank(before) or _is_blank(after):
            return False
        change = Versions(new.path, before, after, limits=self._tables.limits)
        if new.path in self._suspects and damage.lasting(change):
            return True
        flaw = formats.judge(change, required=False)
        return self._is_zeroed(old, new) or bool(flaw and flaw.kind is not formats.Kind.TOO_LARGE)

    def _is_zeroed(self, old: Entry, new: Entry | None) -> bool:
        """Whether text has become NULs, as a crash leaves it."""
        before, after = self._load(old), self._load(new)
        is_nuls = after and 2 * after.utf8.count(0) > len(after.utf8)
        return bool(before and before.is_text and is_nuls)

    def _load(self, entry: Entry | None) -> Version | None:
        with suppress(contents.NotKept):
            return contents.load(self._tables, entry.sha256) if entry else None
        return None

    @cached_property
    def _moves(self) -> Moves:
        left = [old for _, old, _ in self._changes if old and not old.is_folder]
        # A file that was renamed may be anywhere, but a build's copy does not stand in for one.
        identities = {old.identity for old in left if old.inode}
        renamed = [each for each in self._all if each.after and each.after.identity in identities]
        changes = sorted({*self._changes, *renamed}, key=lambda each: each.path)
        return Moves(self._tables, changes)

    @cached_property
    def _receipts(self) -> tuple[dict[str, str], set[str]]:
        """The hash that each file was last written with, and those that gate 3 let be halved."""
        receipts, has_gates = self._task.events("receipt"), self._task.options.locks
        halved = {each["path"] for each in receipts if each.get("condensed") or not has_gates}
        return {each["path"]: each["sha256"] for each in receipts}, halved

    @cached_property
    def _suspects(self) -> set[str]:
        """The files in which an edit by a file tool left damage."""
        return {each["path"] for each in self._task.events("tool_wrote") if each["faulty"]}

    @cached_property
    def _own_versions(self) -> set[tuple[str, str]]:
        """What this conversation's file tools wrote all of, which they may replace freely."""
        query = (
            "SELECT data FROM event WHERE conversation = ? AND kind = 'tool_wrote' ORDER BY number"
        )
        own = set()
        for (data,) in self._tables.read(query, self._task.conversation):
            write = json.loads(data)
            if not write["edited"] or (write["path"], write["edited"]) in own:
                own.add((write["path"], write["sha256"]))
        return own


def _lines(version: Version) -> Counter[bytes]:
    return Counter(filter(None, map(bytes.rstrip, version.utf8.splitlines())))


def _is_blank(version: Version) -> bool:
    return version.whole and not version.utf8.removeprefix(b"\xef\xbb\xbf").strip()
