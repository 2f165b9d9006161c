"""Whether a number is the exact figure as a program would give it that works with floats."""

from __future__ import annotations

import math
import sys
from decimal import Decimal
from fractions import Fraction

from ..stated import places
from .tally import EXACT, Reading

# A float keeps so many digits of any number, and every whole number below this.
FLOAT_DIGITS, FLOAT_INTEGERS = sys.float_info.dig, 2**sys.float_info.mant_dig
EPSILON = Fraction(sys.float_info.epsilon)
# A number with so many digits was printed by a program, and not rounded by a person.
NOISY_DIGITS = 13
# pandas parses only 17 digits, of which it spends some on the zeros of 0.000123.
PARSING_ERROR = Fraction(1, 10**12)


def explains(expected: Decimal, figure: Fraction, stat: str, reading: Reading) -> bool:
    """Whether float noise is all that parts `expected` from the `stat` of the numbers read."""
    if Decimal(repr(float(expected))) != expected:
        return False
    exact = EXACT.divide(figure.numerator, figure.denominator)
    if float(expected) == float(exact):
        return True
    both_fit = fits_a_float(expected) and fits_a_float(exact)
    if both_fit and places(expected) <= places(reading.total):
        return False  # Other digits in the same places are another figure.
    if _digits(expected) >= NOISY_DIGITS:
        error = _worst_error(figure, stat, reading)
    else:
        error = 8 * EPSILON * abs(figure)  # Noise can land on a round number, but not from afar.
    return abs(figure - Fraction(expected)) <= error


def fits_a_float(value: Decimal) -> bool:
    return _digits(value) <= FLOAT_DIGITS


def _worst_error(figure: Fraction, stat: str, reading: Reading) -> Fraction:
    """The last bits of the largest number on the way, once for each step."""
    size, steps = abs(figure), 4
    if stat == "median":
        size = max(map(abs, reading.middle()))
    elif stat in ("sum", "mean"):
        if reading.least < 0 < reading.most:
            largest = Fraction(max(-reading.least, reading.most))
            size = largest * reading.count if stat == "sum" else largest
        is_exact = places(reading.total) <= 0 and size * reading.count < FLOAT_INTEGERS
        steps += 0 if is_exact else reading.count
    cells = reading.count if stat == "sum" else 1
    last_bit = max(size * EPSILON, Fraction(math.ulp(0)))
    return steps * last_bit + min(size * PARSING_ERROR, cells * EPSILON)


def _digits(value: Decimal) -> int:
    return len(f"{value.copy_abs():f}".replace(".", "").strip("0"))
