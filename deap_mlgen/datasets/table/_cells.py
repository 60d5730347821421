"""What a table's cell looks like, and the escape that keeps a text from being taken for something else."""

import re

from ..._common.text import escape_cell, is_formula
from .._dates import parse_iso
from .._labels import is_binary
from .._numbers import MISSING_NUMBERS, parse_float

_SPACES = " \xa0\u202f\u2009'\u2019"
_NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}([{group}{_SPACES}])(?:[0-9]{{2,3}}\1)*[0-9]{{3}}(?![0-9eE]))"
        rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
TO_PLAIN = {".": str.maketrans("\u2212", "-", "," + _SPACES), ",": str.maketrans("\u2212,", "-.", "." + _SPACES)}
_UNITS = "$€£¥%() \xa0\u202f-+"


def parse_number(text: str, decimal: str) -> float | None:
    """Read a number as people write it, with this decimal mark and perhaps with its thousands apart."""
    if _NUMBER[decimal].fullmatch(text):
        return float(text.translate(TO_PLAIN[decimal]))
    return parse_float(text) if text.lstrip("-+").isalpha() else None  # inf


def looks_numeric(text: str) -> bool:
    """Whether a person would take it for a number, even one with a unit that we do not read, such as 12% or $5."""
    return any(parse_number(text.strip(_UNITS), decimal) is not None for decimal in ".,")


def are_numbers(row: list[str]) -> bool:
    return all(sort_of(cell.strip().strip('"')) in ("number", "missing") for cell in row)


def is_like_data(header: list[str], row: list[str] | None) -> bool:
    """Whether `header` has a like value above every value of `row`, so that taking it for names might lose a row."""
    row = row or ["0"] * len(header)
    pairs = [(sort_of(name), sort) for name, cell in zip(header, row, strict=False) if (sort := sort_of(cell))]
    filled = [(above, below) for above, below in pairs if "missing" not in (above, below)]
    return bool(filled) and all(above == below for above, below in filled)


def sort_of(cell: str) -> str | None:
    """Return "missing", "number" or "truth", or None for what could be a name."""
    if (text := cell.strip()).lower() in MISSING_NUMBERS:
        return "missing"
    return "number" if looks_numeric(text) else "truth" if is_binary(text) else None


def escape_name(name: str) -> str:
    return escape_cell(name, always=_is_risky_name(name))


def escape_value(text: str) -> str:
    return escape_cell(text, always=_is_risky_value(text))


def unescape(cell: str) -> str:
    """Trim a cell and undo the escape. An apostrophe before harmless text ('tis) is a part of it."""
    text = cell.lstrip()
    return text[1:] if text.startswith("'") and _is_risky_value(text[1:]) else text.rstrip()


def _is_risky_name(text: str) -> bool:
    """A spreadsheet would run it, a reader would trim it, or it would pass for an escaped text."""
    return not text or is_formula(text) or text != text.strip() or (text[0] == "'" and _is_risky_value(text))


def _is_risky_value(text: str) -> bool:
    bare = text.lstrip("'")
    return _is_risky_name(bare) or bare.lower() in MISSING_NUMBERS or looks_numeric(bare) or parse_iso(bare) is not None
