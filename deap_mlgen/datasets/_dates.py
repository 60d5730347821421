"""Dates as milliseconds since 1970 in UTC: to and from ISO 8601, and the patterns of Java's SimpleDateFormat."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np

DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?", re.ASCII)
_PIECE = re.compile(r"(([A-Za-z])\2*)|'((?:[^']|'')*)'|([^A-Za-z']+)|(')")
_LETTERS = "yMdHkhKmsSaEzZX"
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?"


def parse_iso(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None
    return None if moment is None else (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / _MILLISECOND


def spell_iso(milliseconds: float) -> str:
    return _moment(milliseconds).replace(tzinfo=None).isoformat().removesuffix("T00:00:00")


def pattern_for(milliseconds: np.ndarray) -> str:
    return f"{DEFAULT_PATTERN}.SSS" if (milliseconds % 1000 > 0).any() else DEFAULT_PATTERN


def _moment(milliseconds: float) -> datetime:
    try:
        return _EPOCH + milliseconds * _MILLISECOND
    except OverflowError:
        raise ValueError(f"{milliseconds} milliseconds since 1970 is not a date in the years 1 to 9999") from None


class DatePattern:
    """English names, and UTC where no zone is given. `strptime` would follow the locale, and reads SSS otherwise."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._pieces: list[tuple[bool, str]] = []  # whether it is a field, and its letters or its text
        for field, letter, quoted, plain, stray in _PIECE.findall(pattern):
            if stray or letter not in _LETTERS:
                raise ValueError(f"expected a date pattern of the letters {_LETTERS} and quotes, found {pattern!r}")
            self._pieces.append((bool(field), field or plain or quoted.replace("''", "'") or "'"))
        parts = []
        for (is_field, text), (abuts, _) in zip(self._pieces, [*self._pieces[1:], (False, "")], strict=False):
            if not is_field:
                parts.append(re.escape(text))
            elif text[0] in "zZX":
                parts.append(f"({_ZONE})")
            elif text[0] in "aE" or text.startswith("MMM"):
                parts.append("([a-z]{2,9}+)")
            else:
                parts.append(rf"(\d{{{len(text)}}}|\d{{1,{len(text)}}}+)" if abuts and len(text) > 1 else r"(\d{1,4}+)")
        self._regex = re.compile("".join(f"(?>{part})" for part in parts), re.ASCII | re.IGNORECASE)

    def parse(self, text: str) -> float | None:
        if not (match := self._regex.fullmatch(text)):
            return None
        fields = [letters for is_field, letters in self._pieces if is_field]
        found = {letters[0]: value.lower() for letters, value in zip(fields, match.groups(), strict=True)}
        try:
            return (_assemble(found, short_year="yy" in fields or "y" in fields) - _EPOCH) / _MILLISECOND
        except (ValueError, OverflowError):
            return None

    def spell(self, milliseconds: float) -> str:
        moment = _moment(milliseconds)
        text = "".join(_spell_field(moment, text) if is_field else text for is_field, text in self._pieces)
        if self.parse(text) != milliseconds:
            problem = f"the pattern {self.pattern!r} cannot hold the date {spell_iso(milliseconds)}"
            raise ValueError(f"{problem}; give a finer one in date_formats, or round the dates")
        return text


def _assemble(found: dict[str, str], short_year: bool) -> datetime:
    year, month = int(found.get("y", 1970)), found.get("M", "1")
    if short_year and len(found["y"]) == 2:
        year += 2000 if year < 69 else 1900  # POSIX's rule: Java's moves with today's date
    if month.isalpha():
        month = str([month in (name.lower(), name[:3].lower()) for name in _MONTHS].index(True) + 1)
    for letter, allowed in (("k", range(1, 25)), ("h", range(1, 13)), ("K", range(12))):
        if letter in found and int(found[letter]) not in allowed:
            raise ValueError("no such hour")
    hour = int(found.get("h", found.get("K", 0))) % 12 + 12 * ("am", "pm").index(found.get("a", "am"))
    hour = int(found["H"]) if "H" in found else int(found["k"]) % 24 if "k" in found else hour
    minute, second, millisecond = (int(found.get(letter, 0)) for letter in "msS")
    moment = datetime(year, int(month), int(found.get("d", 1)), hour, minute, second, 1000 * millisecond, UTC)
    if offset := re.search(r"([-+])(\d\d):?(\d\d)?", found.get("z") or found.get("Z") or found.get("X", "")):
        moment -= int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return moment


def _spell_field(moment: datetime, letters: str) -> str:
    letter, width = letters[0], len(letters)
    if letter == "E" or letters.startswith("MMM"):
        name = _DAYS[moment.weekday()] if letter == "E" else _MONTHS[moment.month - 1]
        return name if width > 3 else name[:3]
    values = dict(zip("yMdHms", moment.timetuple(), strict=False), S=moment.microsecond // 1000)
    values |= {"k": moment.hour or 24, "h": moment.hour % 12 or 12, "K": moment.hour % 12}
    words = {"a": "PM" if moment.hour >= 12 else "AM", "z": "UTC", "Z": "+0000", "X": "Z"}
    return words.get(letter) or str(moment.year % 100 if letters == "yy" else values[letter]).zfill(width)
