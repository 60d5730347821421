"""Numbers as programs write them."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ._messages import show

MISSING = ("", "?")
# In a column of text these are values like any other: NA is also Namibia.
MISSING_NUMBERS = frozenset((*MISSING, "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"))
EXACT_BELOW = 2**53  # a float holds every whole number up to this one
_POWERS = np.array([10**power for power in range(16)], dtype=np.float64)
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


def parse_decimals(text: bytes) -> tuple[np.ndarray, np.ndarray] | None:
    """Read numbers such as -0.25, each followed by a comma, and give their lengths. Return None for anything else.

    Up to 15 digits and their power of ten are both exact floats, so the quotient is what `float` gives, only sooner.
    """
    if text.translate(None, b"0123456789,.-"):
        return None
    raw = np.frombuffer(text, np.uint8)
    marks = np.flatnonzero((raw == ord(",")) | (raw == ord(".")))
    is_end = raw[marks] == ord(",")
    ends, has_point = marks[is_end], np.append(False, ~is_end[:-1])[is_end]
    lengths = np.diff(ends, prepend=-1) - 1
    is_negative = raw[ends - lengths] == ord("-")
    n_digits = lengths - has_point - is_negative
    if n_digits.min() < 1 or n_digits.max() > 15 or n_digits.sum() != np.count_nonzero(raw >= ord("0")):
        return None
    scales = np.ones(len(ends))
    scales[has_point] = _POWERS[ends[has_point] - marks[~is_end] - 1]
    digits = np.fromstring(text.translate(None, b".-"), np.int64, sep=",")
    return digits / np.where(is_negative, -scales, scales), lengths


def parse_float(text: str) -> float | None:
    try:
        return float(text) if text.isascii() and "_" not in text else None
    except ValueError:
        return None


def first_rounded(values: np.ndarray, text_at: Callable[[int], str]) -> tuple[int, str] | None:
    """Find a whole number, such as a long identifier, that its float holds with other digits: its place, a warning."""
    for at in np.flatnonzero(np.abs(values) >= EXACT_BELOW).tolist():
        if (whole := _WHOLE.fullmatch(text := text_at(at))) and whole[1] != f"{abs(values[at]):.0f}":
            return at, f"{show(text)} has too many digits for a number, and is rounded"
    return None
