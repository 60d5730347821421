"""Labels for the rows of a table and the lines of a legend: short, and different for things that differ."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

# A long number that is a whole value, or an item of a list or a call. One within a file's name is left alone.
_LONG_NUMBER = re.compile(r"(?<![^=,:(\[-])\d+\.\d{4,}(?:e-\d+)?(?![^,)\]}])")


def label_rows(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """Return each row's values of the keys that differ, as in `n_labels=10 cardinality=1.87`.

    A row lacks the keys that do not apply to it.
    """
    words: list[list[str]] = [[] for _ in rows]
    for name in dict.fromkeys(chain(*rows)):
        texts = {place: as_typed(row[name]) for place, row in enumerate(rows) if name in row}
        if len(set(texts.values())) > 1:
            for place, text in zip(texts, rounded_apart(texts.values()), strict=True):
                words[place].append(f"{name}={text}")
    return list(map(" ".join, words))


def rounded_apart(texts: Collection[str]) -> list[str]:
    """Return the texts with their long numbers rounded to three digits, or to as many as keep the texts apart."""
    for digits in range(3, 18):  # 17 digits tell any two floats apart
        short = {text: _rounded(text, digits) for text in set(texts)}
        if len(set(short.values())) == len(short):
            return [short[text] for text in texts]
    return list(texts)


def _rounded(text: str, digits: int) -> str:
    return _LONG_NUMBER.sub(lambda number: as_typed(float(f"{float(number[0]):.{digits}g}")), text)


def as_typed(value: object) -> str:
    """Return a value as a spec would have it."""
    if value is None or value != value:
        return "none"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
