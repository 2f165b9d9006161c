"""The claim kinds that run code. None of that code runs in the caller's process.

api, equiv          the two kinds: read the claim, and word the answer
child               the confined process in which everything below runs
lookup              finds a dotted name among the installed packages
comparison, search  which functions to compare, and the hunt for an input that tells them apart
side, subject       one file in a process of its own; loading and calling it
hints, constants    what inputs are made from
shapes, draw        what an input is, and picking one
outcomes, loops     what a call did; whether a loop can ever end
"""

from .api import python_api
from .equiv import functions_equiv

__all__ = ["functions_equiv", "python_api"]
