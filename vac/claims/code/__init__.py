"""The claim kinds that run code. None of that code runs in the caller's process.

api, equiv          the two kinds: they read the claim, and weigh the answer
child               the confined process in which everything below runs
lookup              finds a dotted name among the installed packages
comparison          which functions to compare, and what their agreement is worth
unreached           changed statements that no input ran
search, witness     the hunt for an input that tells them apart; making sure of one
explore, draw       which input to try next
hints, constants    what inputs are made from
shapes              what an input is
pair, side          both files, each in a process of its own
subject             loading and calling one
outcomes, loops     what a call did; whether a loop can ever end
"""

from .api import python_api
from .equiv import functions_equiv

__all__ = ["functions_equiv", "python_api"]
