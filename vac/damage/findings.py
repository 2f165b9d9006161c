"""What the rules report."""

from typing import NamedTuple

from ..errors import Problem


class Finding(NamedTuple):
    """The name of the rule that objects, and its problem."""

    rule: str
    problem: Problem


class Shell(NamedTuple):
    """A required file that has nothing in it.

    Attributes:
        problem: What it has instead. The reason is `empty`.
        may_be_first_part: It is a title or a header alone, so it is withheld and not refused.
        has_no_rows: It is an empty table or list, which `Expect(min_rows=0)` admits.
    """

    problem: Problem
    may_be_first_part: bool = False
    has_no_rows: bool = False
