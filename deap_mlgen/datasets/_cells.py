"""What a cell's text stands for, and the escape that keeps a text from being taken for something else."""

import re
from datetime import UTC, datetime, timedelta
from math import nan

from .._common.text import escape_cell, is_formula
from ._messages import show

MISSING = ("", "?")
# In a column of text these are values like any other: NA is also Namibia.
MISSING_NUMBER = r"(?i)|\?|na|#?n/a|<na>|nan|nat|null|none|\\n"
_TRUTHS = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0}
# A number as people write it, by its decimal mark. Both Python and Arrow read these patterns.
GROUPING = {".": "[, \xa0\u202f\u2009'\u2019]", ",": "[. \xa0\u202f\u2009'\u2019]"}
NUMBER = {
    mark: f"[-+\u2212]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})(?:[{mark}][0-9]*)?"
    f"|[{mark}][0-9]+|(?i:inf|infinity))(?:[eE][-+]?[0-9]+)?"
    for mark, group in GROUPING.items()
}
# What a person would take for a number, even with a unit that we do not read, such as 12% or $5.
LIKE_NUMBER = f"[-+$€£¥( \xa0]*(?:{'|'.join(NUMBER.values())})[-+$€£¥%) \xa0\u202f]*"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def parse_float(text: str) -> float | None:
    """Read a number as programs write it. `float` alone would take 1_000 and the digits of other scripts."""
    try:
        return float(text) if text.isascii() and "_" not in text else None
    except ValueError:
        return None


def parse_number(text: str, decimal: str) -> float | None:
    if not re.fullmatch(NUMBER[decimal], text):
        return None
    return parse_float(re.sub(GROUPING[decimal], "", text).replace(",", ".").replace("\u2212", "-"))


def rough_number(cell: str) -> float:
    """Read a number before the decimal mark is known. Anything else counts as 0."""
    return parse_number(cell.strip(), ".") or parse_number(cell.strip(), ",") or 0


def is_missing(text: str) -> bool:
    return bool(re.fullmatch(MISSING_NUMBER, text.strip()))


def label_code(text: str) -> float | None:
    """Return 1, 0 or -1 for their usual spellings (TRUE, no, 1.0), NaN for a missing value, and otherwise None."""
    word = text.strip().lower()
    number = parse_float(word.replace(",", ".").replace("\u2212", "-"))
    if number in (-1, 0, 1):
        return number
    return nan if is_missing(word) else _TRUTHS.get(word)


def parse_label(name: str, text: str) -> float:
    code = label_code(text)
    if code is None:
        raise ValueError(wrong_label(name, text))
    return code


def wrong_label(name: object, text: str) -> str:
    if is_missing(text):
        way_out = "pass missing_labels= as 'zero' to read it as 0, or as 'drop' to leave out its row"
        return f"label {name!r} has a missing value; a label must be 0 or 1, so {way_out}"
    rule = "labels are 0 and 1, or -1 and 1, and these have all three" if text == "-1" else "a label must be 0 or 1"
    return f"label {name!r} has the value {show(text)}; {rule}"


def sort_of(cell: str) -> str | None:
    """Return "missing", "number", "date" or "truth", or None for what could be a name."""
    text = cell.strip()
    if is_missing(text):
        return "missing"
    if re.fullmatch(LIKE_NUMBER, text):
        return "number"
    if _ISO.fullmatch(text):
        return "date"
    return "truth" if text.lower() in _TRUTHS else None


def is_like_data(header: list[str], row: list[str]) -> bool:
    """Whether `header` has a like value above every value of `row`, so that taking it for names might lose a row.

    An empty `row` counts as one of numbers.
    """
    pairs = zip(map(sort_of, header), map(sort_of, row or "0" * len(header)), strict=False)
    matches = [above == below for above, below in pairs if below and "missing" not in (above, below)]
    return any(matches) and all(matches)


def parse_iso(text: str) -> float | None:
    try:
        return to_milliseconds(datetime.fromisoformat(text)) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def to_milliseconds(moment: datetime) -> float:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / _MILLISECOND


def to_moment(milliseconds: float) -> datetime:
    try:
        return _EPOCH + milliseconds * _MILLISECOND
    except OverflowError:
        raise ValueError(f"{milliseconds} milliseconds since 1970 is not a date in the years 1 to 9999") from None


def spell_iso(milliseconds: float) -> str:
    return to_moment(milliseconds).replace(tzinfo=None).isoformat().removesuffix("T00:00:00")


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
    return _is_risky_name(bare) or sort_of(bare) not in (None, "truth")
