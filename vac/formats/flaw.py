"""How a file falls short of its format, or of a rule on damage."""

from dataclasses import dataclass
from enum import Enum

from ..errors import Problem

ADMITS_NOTHING = "min_rows"  # The option that admits a file with nothing in it.


class Kind(Enum):
    """The ways to fall short."""

    CUT = "cut"  # It is the start of a file that could be whole.
    INVALID = "invalid"
    EMPTY = "empty"  # It is whole, but holds nothing.
    TOO_LARGE = "too_large"  # It is past a limit, so it was not read to its end.


@dataclass(frozen=True, eq=False, repr=False)  # Those two would only slow the import.
class Flaw(Problem):
    """A problem with a file's content. `rule` is the name of the rule that found it, if one did."""

    kind: Kind = Kind.INVALID
    rule: str = ""
