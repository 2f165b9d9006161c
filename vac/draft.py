"""A write on its way through the gates."""

from __future__ import annotations

from .content import Content
from .damage.change import Change
from .disk.paths import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .task import Event


class Draft:
    """A file as it would be. `name` is the required name that it would deliver, if any."""

    def __init__(
        self,
        target: Target,
        name: str | None,
        old: Content | None,
        new: Content,
        *,
        text: bool,
        append: bool = False,
    ) -> None:
        self.target, self.name, self.old, self.new = target, name, old, new
        self.path, self.text, self.append = target.asked, text, append
        excerpt = not new.whole or (old is not None and not old.whole)
        self.change = Change(
            self.path,
            old.data if old else None,
            new.data,
            append=append,
            text=text,
            excerpt=excerpt,
        )
        # The bytes and line ends at the start of `new` that this task did not write.
        self.inherited = (0, 0)
        # How much of `old` was there before this task's unfinished appends.
        self.sound = old.size if old else 0
        self.finding: str | None = None

    def follow(self, last: Event | None) -> None:
        """Carry on from the name's latest receipt, if the old file is still that one."""
        assert self.old is not None
        if last and (self.append or "finding" in last) and last["sha256"] == self.old.sha256:
            self.sound = last.get("sound", self.sound)
            if self.append:
                self.inherited = last.get("inherited", self.inherited)
        elif self.append:
            self.inherited = self.old.size, self.old.count_breaks()

    def as_event(self, how: str) -> Event:
        new = self.new
        event: Event = {
            "event": "receipt",
            "how": how,
            "path": self.path,
            "bytes": new.size,
            "lines": new.lines,
            "sha256": new.sha256,
        }
        if self.name:
            event["name"] = self.name
        if self.target.real != self.path:
            event["real"] = self.target.real
        if new.extent[0] != new.size:
            event["extent"] = new.extent
        if self.inherited[0]:
            event["inherited"] = self.inherited
        if self.finding:
            event |= {"finding": self.finding, "sound": self.sound}
        return event
