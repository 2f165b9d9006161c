"""Edits whose result was not known beforehand, or left a file broken for the time being."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ... import gates
from ...content import Content
from ...errors import WriteRefused
from ...problem import Problem
from ...proposal import Baseline, Mode, Origin, Proposal, Slot
from ...store.contents import NotKept
from .conversation import Conversation
from .writes import Files, Write


def add(conversation: Conversation, write: Write, files: Files) -> None:
    """Keep the file that `write` is about to change, to compare the result with."""
    prompt, path, data = conversation.record.prompt, files.real(write.path), files.data(write.path)
    if not (path and data):
        return
    if write.text is None:
        prompt.unforeseen.append(path)
    if path not in prompt.suspects:
        old = Content(data)
        with conversation.ledger() as ledger:
            ledger.keep_original(old)
        prompt.suspects[path] = old.sha256


def examine(conversation: Conversation, paths: Iterable[str]) -> dict[str, Problem]:
    """Return what is wrong now with those `paths` that are suspects. The whole ones are cleared."""
    root, suspects = conversation.orders.real_root, conversation.record.prompt.suspects
    problems = {}
    for path in sorted(suspects.keys() & paths):
        # It takes no gate to see that a file is gone or emptied.
        if data := Files(root, root).data(path):
            with suppress(NotKept), conversation.ledger() as ledger:
                old = Content(ledger.contents.read(suspects[path]))
                if problem := _problem(path, old, Content(data)):
                    problems[path] = problem
        if path not in problems:
            del suspects[path]
    return problems


def _problem(path: str, old: Content, new: Content) -> Problem | None:
    """Return what gates 2 and 3 would have said of this edit."""
    slot, baseline = Slot(path, path, exists=True), Baseline(whole=old)
    edit = Proposal(slot, new, old, mode=Mode.EDIT, origin=Origin.PREVIEW, baseline=baseline)
    try:
        unfinished = gates.content.check(edit)
        return gates.overwrite.check(edit) or unfinished
    except WriteRefused as refusal:
        return refusal.problem
