"""The date patterns of Java's SimpleDateFormat, as formats for `strptime` and `strftime`."""

import re
from datetime import datetime

from .._cells import spell_iso, to_milliseconds, to_moment

# A field is the first of these that its letters start with.
_FIELDS = {
    "yyy": "%Y",
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "a": "%p",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "z": "UTC",
    "Z": "%z",
    "X": "%z",
}
# S counts milliseconds, so 10:30:00.5 is 5 ms past the minute. `strptime` reads a fraction, and needs 10:30:00.005.
_FEW_MILLISECONDS = re.compile(r"(:\d\d?[.,]|:\d\d?:\d\d?[: ])(\d\d?)(?!\d)")


class DatePattern:
    """Dates are in UTC where no zone is given."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._format = re.sub(r"([A-Za-z])\1*|'((?:[^']|'')*)'", self._translate, pattern.replace("%", "%%"))

    def _translate(self, piece: re.Match[str]) -> str:
        if not piece[1]:
            return piece[2].replace("''", "'") or "'"
        for letters, field in _FIELDS.items():
            if piece[0].startswith(letters):
                return field
        raise ValueError(f"expected a date pattern of the letters yMdEHhamsSzZX and quotes, found {self.pattern!r}")

    def parse(self, text: str) -> float | None:
        if "%f" in self._format:
            text = _FEW_MILLISECONDS.sub(lambda found: found[1] + found[2].zfill(3), text, count=1)
        try:
            return to_milliseconds(datetime.strptime(text, self._format))
        except (ValueError, re.error):
            return None

    def spell(self, milliseconds: float) -> str:
        moment = to_moment(milliseconds)
        text = moment.strftime(self._format.replace("%f", f"{moment.microsecond // 1000:03}"))
        if self.parse(text) != milliseconds:
            problem = f"the pattern {self.pattern!r} cannot hold the date {spell_iso(milliseconds)}"
            raise ValueError(f"{problem}; give a finer one in date_formats, or round the dates")
        return text
