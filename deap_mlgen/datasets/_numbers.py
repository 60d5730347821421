"""Numbers as programs write them."""

import re
from collections.abc import Sequence

import numpy as np

from ._source import show

MISSING = ("", "?")
# In a column of text these are values like any other: NA is also Namibia.
MISSING_NUMBERS = frozenset((*MISSING, "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"))
EXACT_BELOW = 2**53  # a float holds every whole number up to this one
_WHOLE = re.compile(r"[-+]?0*([0-9]+)(?:\.0*)?")


def parse_floats(texts: Sequence[str]) -> np.ndarray | None:
    """Return None unless every text is a number. `float` alone would take 1_000 and the digits of other scripts."""
    joined = "".join(texts)
    if "_" in joined or not joined.isascii():
        return None
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None


def parse_float(text: str) -> float | None:
    try:
        return float(text) if text.isascii() and "_" not in text else None
    except ValueError:
        return None


def is_rounded(text: str, value: float) -> bool:
    """Whether `text` spells out a whole number, such as a long identifier, that `value` holds with other digits."""
    whole = _WHOLE.fullmatch(text)
    return whole is not None and whole[1] != f"{abs(value):.0f}"


def too_long(text: str) -> str:
    return f"{show(text)} has too many digits for a number, and is rounded"


def spell_number(value: float) -> str:
    """Return the shortest text that reads back exactly, in Java too."""
    return repr(value).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")
