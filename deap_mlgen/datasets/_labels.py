"""Which columns are labels, and what a label's cell means."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._dataset import distinct
from ._matrices import ones_at
from ._messages import option, refusal, show, warn
from ._numbers import MISSING_NUMBERS, parse_float

_WORDS = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0}


def label_code(text: str) -> float | None:
    """Return 1, 0 or -1 for their usual spellings (TRUE, no, 1.0), NaN for a missing value, and otherwise None."""
    word = text.strip().lower()
    number = parse_float(word.replace(",", ".").replace("\u2212", "-"))
    return np.nan if word in MISSING_NUMBERS else number if number in (-1, 0, 1) else _WORDS.get(word)


def is_binary(text: str) -> bool:
    return label_code(text) in (0, 1)


def wrong_label(name: str, text: str) -> str:
    if (code := label_code(text)) != code:
        way_out = f"pass {option('missing_labels')} as 'zero' to read it as 0, or as 'drop' to leave out its row"
        return f"label {name!r} has a missing value; a label must be 0 or 1, so {way_out}"
    rule = "labels are 0 and 1, or -1 and 1, and these have all three" if code == -1 else "a label must be 0 or 1"
    return f"label {name!r} has the value {show(text)}; {rule}"


def read_labels(columns: Iterable[list[str]], names: list[str], lines: Any, allows_missing: bool) -> tuple[Any, Any]:
    """Return the labels as CSR, and the rows in which one is missing."""
    ones, incomplete, has_zero, negative = [np.empty(0, int)], np.zeros(len(lines), bool), False, None
    for name, cells in zip(names, columns, strict=True):
        codes = {cell: label_code(cell) for cell in dict.fromkeys(cells)}
        for cell, code in codes.items():
            if code is None or (code != code and not allows_missing):
                raise refusal(wrong_label(name, cell), lines[cells.index(cell)])
            has_zero |= code == 0
            negative = negative or (refusal(wrong_label(name, cell), lines[cells.index(cell)]) if code == -1 else None)
        values = np.fromiter(map(codes.__getitem__, cells), float, len(lines))
        ones.append(np.flatnonzero(values == 1))
        incomplete |= np.isnan(values)
    if negative and has_zero:
        raise negative
    labels = np.repeat(np.arange(len(names)), [len(rows) for rows in ones[1:]])
    return ones_at(np.concatenate(ones), labels, (len(lines), len(names))), np.flatnonzero(incomplete)


def label_columns(names: Sequence[str], labels: Any, origin: str = "labels") -> list[int]:
    """Return the places among `names`, in their order, of the labels that a number counts or a list names."""
    if not isinstance(labels, int):
        return sorted(find_columns(names, distinct(f"the names in {origin}", labels), origin))
    if not 0 < abs(labels) <= len(names):
        raise ValueError(f"{origin} asks for {abs(labels)} labels, and there are {len(names)} columns")
    return list(range(labels) if labels > 0 else range(len(names) + labels, len(names)))


def find_columns(names: Sequence[str], wanted: Sequence[str], origin: str) -> list[int]:
    place = {name: column for column, name in enumerate(names)}
    for name in wanted:
        if name not in place:
            close = [other for other in names if _folded(other) == _folded(name)]
            close = close or difflib.get_close_matches(name, names[:20_000], n=1)
            hint = f"the nearest is {close[0]!r}" if close else f"they start with {', '.join(map(show, names[:5]))}"
            raise ValueError(f"{origin} names {name!r}, which is not one of the columns; {hint}")
    return [place[name] for name in wanted]


def warn_of_lookalikes(texts: Sequence[str], where: str) -> None:
    """Point out two spellings of what may be one value. Merging them would be a guess."""
    seen: dict[str, str] = {}
    for text in texts:
        if (other := seen.setdefault(_folded(text), text)) != text:
            return warn(f"{where} has both {show(other)} and {show(text)}, which look alike and are kept apart")


def _folded(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.strip("[]{}<>").removesuffix(".0").rstrip(".")
