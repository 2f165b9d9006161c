"""Telling a conversation's changes from those of others in the same root.

A conversation that is alone is taken to have made every change. Otherwise each one claims what its
tools have changed, and the others note how that left each path.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ... import state
from ...disk.tree import Entry, parents
from ...problem import Problem
from ...state import Audit
from .conversation import Conversation

if TYPE_CHECKING:
    from ...store.snapshot import Change

GONE, FOLDER, ANY_FILE, SUPERSEDED = "gone", "folder", "any file", "superseded"
WORKTREES = ".claude/worktrees"  # Each is a root of its own, which Claude Code makes and removes.
# A command that was interrupted or declined is never heard of again, so it is given this long.
COMMAND_SECONDS = 2
NOT_ITS_OWN = Problem("unverified", "Another conversation wrote this file.", "Write it yourself.")


class Share(NamedTuple):
    """An audit with one conversation's changes alone.

    Attributes:
        others: The paths that only other conversations changed.
        shared: The paths that they changed too.
    """

    audit: Audit
    others: Sequence[str] = ()
    shared: Sequence[str] = ()


def claim_intended(conversation: Conversation, paths: Sequence[str]) -> None:
    """Claim the files that a tool is about to write."""
    conversation.record.prompt.writing = list(paths)
    _note_as_own(conversation, paths)
    _claim(conversation, dict.fromkeys(paths, ANY_FILE))


def claim_written(conversation: Conversation, paths: Iterable[str]) -> None:
    """Claim the files that a tool has written, as they are now."""
    root = conversation.orders.real_root
    _claim(conversation, {path: _stamp(_on_disk(root, path)) for path in paths})


def claim_changes(conversation: Conversation, changes: Iterable[Change]) -> None:
    """Claim these changes."""
    _claim(conversation, {change.path: _stamp(change.after) for change in changes})


def claim_command(conversation: Conversation, audit: Audit) -> None:
    """Claim what a command has just done, which is whatever nobody else has claimed."""
    conversation.record.prompt.ran_command = True
    changes = divide(conversation, audit).audit.changes
    _note_as_own(conversation, [change.path for change in changes if not change.only_folders])
    claim_changes(conversation, changes)


def is_crowded(conversation: Conversation) -> bool:
    """Whether another conversation is at work in the root."""
    return any(peer.at_work for peer in conversation.peers)


def divide(conversation: Conversation, audit: Audit) -> Share:
    """Take what others did out of `audit`. A borrowed task answers for the whole root."""
    if conversation.record.borrowed:
        return Share(audit)
    prompt = conversation.record.prompt
    wrote, has_alibi = set(prompt.wrote), _has_alibi(conversation)
    theirs: set[str] = set()  # What is there now is another conversation's work.
    touched: set[str] = set()  # It was at some time.
    for change in audit.changes:
        path, stamp = change.path, prompt.theirs.get(change.path)
        is_claimed = _fits(stamp, change.after) or path.startswith(WORKTREES)
        if is_claimed or (has_alibi and path not in wrote):
            theirs.add(path)
        elif stamp not in (None, _stamp(change.before)):
            touched.add(path)
    theirs |= _folders_made_for(theirs, audit.changes)
    others = theirs - wrote

    entries = audit.entries
    if conversation.orders.demands_a_contract:
        foreign = others.difference(prompt.carried)
        entries = [_not_its_own(entry) if entry.path in foreign else entry for entry in entries]
    changes = [change for change in audit.changes if change.path not in theirs]
    losses = {path: loss for path, loss in audit.losses.items() if path not in theirs}
    own = replace(audit, entries=entries, changes=changes, losses=losses)
    return Share(own, sorted(others), sorted(touched | (theirs & wrote)))


def without_late_changes(conversation: Conversation, share: Share) -> Share:
    """Take out what changed after an interrupted agent fell silent, as the person may have done it.

    Losses stay in, so that the person hears of them whoever caused them.
    """
    record, audit = conversation.record, share.audit
    prompt = record.prompt
    silent_since = record.seen + (COMMAND_SECONDS if prompt.is_running else 0)
    late = {
        change.path
        for change in audit.changes
        if change.after and max(change.after.mtime, change.after.ctime) / 1e9 > silent_since
    }
    late -= {*prompt.writing, *(audit.losses if prompt.is_running else ())}
    others = late - {*prompt.wrote, *audit.losses}
    others |= _folders_made_for(others, audit.changes)
    changes = [change for change in audit.changes if change.path not in others]
    own = replace(audit, changes=changes)
    return Share(own, sorted({*share.others, *others}), sorted({*share.shared, *late} - others))


def _has_alibi(conversation: Conversation) -> bool:
    """Whether it has run no command, while another conversation has."""
    prompt = conversation.record.prompt
    busy = [peer for peer in conversation.peers if peer.at_work and peer.seen > prompt.began]
    return not prompt.ran_command and any(peer.prompt.ran_command for peer in busy)


def _not_its_own(entry: state.Entry) -> state.Entry:
    return replace(entry, problem=entry.problem or NOT_ITS_OWN)


def _note_as_own(conversation: Conversation, paths: Iterable[str]) -> None:
    prompt = conversation.record.prompt
    prompt.wrote = list(dict.fromkeys([*prompt.wrote, *paths]))


def _claim(conversation: Conversation, stamps: Mapping[str, str]) -> None:
    theirs = conversation.record.prompt.theirs
    theirs |= {path: SUPERSEDED for path in stamps if theirs.get(path) == ANY_FILE}
    for peer in conversation.peers:
        peer.prompt.theirs |= stamps


def _folders_made_for(paths: set[str], changes: Sequence[Change]) -> set[str]:
    holders = {folder for path in paths for folder in parents(path)}
    return {each.path for each in changes if each.only_folders and each.path in holders}


def _fits(stamp: str | None, entry: Entry | None) -> bool:
    return entry is not None if stamp == ANY_FILE else stamp == _stamp(entry)


def _stamp(entry: Entry | None) -> str:
    if entry is None:
        return GONE
    return FOLDER if entry.is_folder else f"{entry.size} {entry.mtime} {entry.mode}"


def _on_disk(root: str, path: str) -> Entry | None:
    try:
        return Entry.of(os.lstat(os.path.join(root, path)))
    except OSError:
        return None
