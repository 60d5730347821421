"""Which columns are labels, and what a label's cell means."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._checks import LABEL_DTYPE
from ._numbers import MISSING_NUMBERS, parse_float
from ._options import Options, option
from ._source import RowError, show, warn

_WORDS = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0}


def label_value(text: str) -> int | None:
    """Return 1 or 0 for their usual spellings (TRUE, no, 1.0), and None for anything else."""
    word = text.strip().lower()
    number = parse_float(word.replace(",", "."))
    return int(number) if number is not None and number in (0, 1) else _WORDS.get(word)


def label_code(text: str) -> float | None:
    """Return what `label_value` does, but also -1, and NaN for a missing value."""
    word = text.strip().lower().replace("\u2212", "-")
    return np.nan if word in MISSING_NUMBERS else -1 if parse_float(word.replace(",", ".")) == -1 else label_value(word)


def wrong_label(name: str, text: str) -> str:
    if (code := label_code(text)) != code:
        way_out = f"pass {option('missing_labels')} as 'zero' to read it as 0, or as 'drop' to leave out its row"
        return f"label {name!r} has a missing value; a label must be 0 or 1, so {way_out}"
    rule = "labels are 0 and 1, or -1 and 1, and these have all three" if code == -1 else "a label must be 0 or 1"
    return f"label {name!r} has the value {show(text)}; {rule}"


def ones_at(rows: Any, labels: Any, shape: tuple[int, int]) -> Any:
    """Return a label matrix as CSR. A place may be given twice."""
    from scipy.sparse import csr_matrix

    places = np.asarray(rows, dtype=np.int64), np.asarray(labels, dtype=np.int64)
    matrix = csr_matrix((np.ones(len(places[0]), dtype=LABEL_DTYPE), places), shape=shape)
    matrix.data[:] = 1
    return matrix


def read_label_columns(
    columns: Iterable[Sequence[str]], names: list[str], n_rows: int, options: Options
) -> tuple[Any, np.ndarray]:
    """Return the labels as CSR, and the rows in which one is missing."""
    ones, incomplete, has_zero, negative = [np.empty(0, int)], np.zeros(n_rows, bool), False, None
    for name, cells in zip(names, columns, strict=True):
        codes = {cell: label_code(cell) for cell in dict.fromkeys(cells)}
        for cell, code in codes.items():
            if code is None or (code != code and not options.missing_labels):
                raise RowError(wrong_label(name, cell), cells.index(cell))
            has_zero |= code == 0
            negative = negative or (RowError(wrong_label(name, cell), cells.index(cell)) if code == -1 else None)
        values = np.fromiter(map(codes.__getitem__, cells), float, n_rows)
        ones.append(np.flatnonzero(values == 1))
        incomplete |= np.isnan(values)
    if negative and has_zero:
        raise negative
    labels = np.repeat(np.arange(len(names)), [len(rows) for rows in ones[1:]])
    return ones_at(np.concatenate(ones), labels, (n_rows, len(names))), np.flatnonzero(incomplete)


def label_columns(names: Sequence[str], labels: int | list[str], origin: str = "labels") -> tuple[int, ...]:
    """Return the labels' places among `names`, in the order of `names`."""
    if isinstance(labels, int):
        if not 0 < abs(labels) <= len(names):
            raise ValueError(f"{origin} asks for {abs(labels)} labels, and there are {len(names)} columns")
        return tuple(range(labels) if labels > 0 else range(len(names) + labels, len(names)))
    if len(set(labels)) < len(labels):
        raise ValueError(f"{origin} names {Counter(labels).most_common(1)[0][0]!r} more than once")
    return tuple(sorted(find_columns(names, labels, origin)))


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
            warn(f"{where} has both {show(other)} and {show(text)}, which look alike and are kept apart")
            return


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def check_distinct(feature_names: Sequence[str], label_names: Sequence[str]) -> None:
    if shared := set(feature_names).intersection(label_names):
        raise ValueError(f"an input and a label are both named {min(shared)!r}; rename one of them")
