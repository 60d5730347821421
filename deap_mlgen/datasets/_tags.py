"""One column that lists each row's labels."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from .._checks import LABEL_DTYPE
from ._labels import warn_of_lookalikes
from ._limits import check_shape
from ._numbers import MISSING_NUMBERS
from ._options import option
from ._source import warn

_LITERAL = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9]++(?:\.[0-9]*+)?+"""
_ITEMS = re.compile(rf"\s*+(?:(?:{_LITERAL}|np\.\w++\((?:{_LITERAL})\))(?:\s*+,\s*+|\s++|$))*+")
_NUMPY_TYPE = re.compile(rf"({_LITERAL})|np\.\w++")  # the first part keeps what is in quotes


def choose_separator(cells: Sequence[str], column: str) -> str:
    text = "\0".join(cell.strip() for cell in cells if _as_list(cell) is None)
    found = [separator for separator in "|;," if separator in text]
    if len(found) > 1:
        raise ValueError(
            f"column {column!r} has both {found[0]!r} and {found[1]!r}; pass one as {option('tag_separator')}"
        )
    if found or " " in text:
        reading = f"split at {found[0]!r}" if found else "not split at its spaces"
        warn(f"column {column!r} is {reading}; pass {option('tag_separator')} to settle it")
    return found[0] if found else "|"


def split_tags(cell: str, separator: str) -> list[str]:
    listed = _as_list(cell)
    return [name for tag in cell.split(separator) if (name := tag.strip())] if listed is None else listed


def tag_matrix(rows: Sequence[Sequence[str]], known: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
    """Return the labels, and their names: the known ones, then the others in the order of their code points."""
    names = [*known, *sorted({tag for tags in rows for tag in tags}.difference(known))]
    if rows and not names:
        raise ValueError("expected some tags in the column of tags, found none")
    if not known:
        warn_of_lookalikes(names, "the column of tags")
        for name in [name for name in names if name.lower() in MISSING_NUMBERS][:1]:
            warn(f"the tag {name!r} is read as a label; if it stands for no tag, empty those cells")
        for name in [name for name in names if name[:1] in ("[", "{") and name[-1] not in "]}"][:1]:
            warn(f"the tag {name!r} is read with its bracket; write a list with quotes, as ['a', 'b']")
    check_shape(len(rows), 0, len(names))
    place = {name: label for label, name in enumerate(names)}
    Y = np.zeros((len(rows), len(names)), dtype=LABEL_DTYPE)
    Y.reshape(-1)[[row * len(names) + place[tag] for row, tags in enumerate(rows) for tag in tags]] = 1
    return Y, names


def _as_list(cell: str) -> list[str] | None:
    """Read a collection as pandas saves it: ['a', 'b'], a tuple, a set, or an array, which has no commas."""
    text = cell.strip()
    if text == "set()":
        return []
    if text[:1] + text[-1:] not in ("[]", "()", "{}"):
        return None
    if text[0] == "(" and text != "()" and "," not in text:  # (1) is a name, since a tuple of one is (1,)
        return None
    if not _ITEMS.fullmatch(text[1:-1]):
        return None
    try:
        # One at a time, since Python would join the texts of ['a' 'b'].
        return [str(ast.literal_eval(item)) for item in re.findall(_LITERAL, _NUMPY_TYPE.sub(_bare, text[1:-1]))]
    except (ValueError, SyntaxError):
        return None


def _bare(match: re.Match[str]) -> str:
    return match[1] or ""
