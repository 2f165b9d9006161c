"""The gates, in front of another program's file tool."""

from __future__ import annotations

from collections.abc import Sequence

from ... import damage
from ...disk.paths import matches
from ...errors import WriteRefused
from ...proposal import Origin, Request
from ...workspace import Workspace
from . import terms
from .writes import Files, Write

# The next edit may close a bracket or a fence, but nobody means to leave other damage in.
MENDABLE = ("cut_character", "cut_fence", "cut_tag")


def check(ws: Workspace, write: Write, files: Files, also_allowed: Sequence[str] = ()) -> bool:
    """Take `write` through gates 1 to 3, and return whether it is known to leave the file whole.

    Raises:
        WriteRefused: If the tool must not run.
    """
    if matches(files.real(write.path) or "", tuple(also_allowed)) and not ws.admits(write.path):
        ws = Workspace.idle(ws.root, protect=terms.protected(ws))
    if write.text is None:
        ws.preview(write.path)
        return False
    receipt = ws.submit(Request(write.path, write.text, write.mode, Origin.PREVIEW))
    if not receipt.withheld:
        return True
    change = damage.Change(receipt.path, files.data(write.path), write.text.encode())
    finding = damage.malformed(change, required=False)
    if finding and finding.rule not in MENDABLE:
        raise WriteRefused.of(receipt.path, finding.problem)
    return False
