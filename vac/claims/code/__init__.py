"""The claim kinds that run code. None of that code runs in the caller's process.

api, equiv, shell   the three kinds, which read the claim
child, process      the confined process in which everything below runs; a program run from there
lookup              finds a dotted name among the installed packages
programs            compares two C programs
comparison          which Python functions to compare, and what their agreement is worth
unreached           changed statements that no input ran
search, witness     the hunt for an input that tells them apart; making sure of one
explore, draw       which input to try next
hints, examples,
constants           what inputs are made from
shapes              what an input is
pair, side          both files, each in a process of its own
subject             loading and calling one
outcomes, loops     what a call did; whether a loop can ever end
"""

from .api import python_api
from .equiv import functions_equiv
from .shell import command

__all__ = ["command", "functions_equiv", "python_api"]
