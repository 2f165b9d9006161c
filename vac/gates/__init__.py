"""The four gates, in the order in which `Workspace._write` calls them.

1. `delivery`: is this a name that the task may write?
2. `content`: is it real, whole, and what was asked for? And `freshness`: is it this task's work?
3. `overwrite`: would it destroy anything?
4. `write`: put it on disk for good, and read it back.

Gates 1 to 3 decide from values, and change nothing on disk. Each can *refuse*, by raising
`WriteRefused`. Gates 2 and 3 can also *withhold*, by returning a `Problem`: the file is written,
since it may be a step on the way, but it does not count as delivered yet.

An adoption takes the same way, with the file on disk as its content. Nothing follows it, so what
would be withheld is refused, and gate 4 has only to sync.
"""

from . import content, delivery, freshness, overwrite, write  # noqa: F401
