"""One column that lists each row's labels."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np

from ._labels import label_code, warn_of_lookalikes
from ._limits import check_counts
from ._matrices import ones_at
from ._messages import option, refusal, show, warn
from ._numbers import MISSING_NUMBERS, parse_float

_QUOTED = r"""u?'(?:[^'\\]|\\.)*+'|u?"(?:[^"\\]|\\.)*+\""""
_LITERAL = rf"{_QUOTED}|-?[0-9]++(?:\.[0-9]*+)?+(?:e[-+][0-9]++)?|True|False|None"
_ITEMS = re.compile(rf"\s*+(?:(?:{_LITERAL}|nan|np\.\w++\((?:{_LITERAL})\))(?:\s*+,\s*+|\s++|$))*+")
_NUMPY_TYPE = re.compile(rf"({_LITERAL})|np\.\w++")  # the first part keeps what is in quotes
# Collections as Python, NumPy, R, Scala and Julia print them.
_CALL = re.compile(
    r"(?:c|list|tuple|set|frozenset|(?:np\.)?array|List|Set|Seq|Vector|\w*Array\w*)\((.*?)(?:,\s*dtype=[^,]*)?\)"
    r"|(?:character|integer|numeric)\(0\)|(?:String|Any|Int64)\[(.*)\]",
    re.DOTALL,
)
_BARE_LIST = re.compile(r"\[[^][{}]*\]|\{[^][{}]*\}")  # Java's, Spark's and PostgreSQL's, which need no quotes
_OPENING = re.compile(rf'[\w.]*[\[({{]+\s*(\w+\(\w+=)?(\\"|{_QUOTED})|\[\[[-\d.\s]+\]\]$')
_SHORTENED = re.compile(r"\[[-\d.\s]+? \.\.\. ")
# What is left of a list that was cut short, of a key and its value, or of a way of quoting that is not read.
_FRAGMENT = re.compile(
    r"\.\.\.|[01] [01] |b?'.*'$|\w+\(\w+=|[:<\u2018\u201c]|\d+L$"
    rf'|(?:{_QUOTED}|\w+)\s*(=|->|:\s*[-\d.]+$)|[^"].*"'
)
_SPAN = re.compile(r"(0|[1-9]\d{0,8})(:(?!\1$)(0|[1-9]\d{0,8}))?")
_BARE_ITEM = r'\s*("(?:[^"\\]|\\.)*+"|(?:(?!{}).)+)'


def read_tags(cells: list[Any], lines: Any, column: str, separator: str | None, known: Any = ()) -> tuple[Any, ...]:
    """Return the labels, their names (the known ones, then the others sorted), and whether the cells are vectors."""
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    try:
        lists = _split_all(list(texts), column, separator)
        rows = [lists[cell] if isinstance(cell, str) else _members(cell, str(cell)) for cell in cells]
    except _UnreadCell as error:
        line = lines[list(map(str, cells)).index(error.args[0])]
        raise refusal(f"column {column!r} holds {show(error.args[0])}, {error.args[1]}", line) from None
    if any(isinstance(cell, dict) or re.match(rf"\s*\{{\s*(?:{_LITERAL})\s*:", str(cell)) for cell in cells[:100]):
        warn(f"column {column!r} holds dicts; a key is read as a label where its value is above 0")
    if width := _vector_width(cells, rows, lines, column):
        rows = [[str(place) for place, text in enumerate(row) if label_code(text) == 1] for row in rows]
    found = map(str, range(width)) if width else sorted({tag for tags in rows for tag in tags})
    names = list(dict.fromkeys([*known, *found]))
    if rows and not names:
        raise ValueError("expected some tags in the column of tags, found none")
    if len(names) > len(known):
        warn_of_lookalikes(names, "the column of tags")
        for name in [name for name in names if name.lower() in MISSING_NUMBERS][:1]:
            warn(f"the tag {name!r} is read as a label; if it stands for no tag, empty those cells")
        for name in [name for name in names if re.fullmatch(r"[\[{][^]}]*", name)][:1]:
            warn(f"the tag {show(name)} is read with its bracket; if a list was cut short, complete it")
    check_counts(rows=len(rows), labels=len(names))
    place = {name: label for label, name in enumerate(names)}
    row_of = np.repeat(np.arange(len(rows)), [len(tags) for tags in rows])
    return ones_at(row_of, [place[tag] for tags in rows for tag in tags], (len(rows), len(names))), names, bool(width)


class _UnreadCell(Exception):
    """The cell, and what is wrong with it."""


def _split_all(cells: list[str], column: str, separator: str | None) -> dict[str, list[str]]:
    lists = {cell: found for cell in cells if (found := _as_list(cell)) is not None}
    texts = {cell: cell.strip() for cell in cells if cell not in lists}
    filled = [text for text in texts.values() if text]
    if not filled:
        return lists | {cell: [] for cell in texts}
    for cell in filter(_SHORTENED.match, texts):
        raise _UnreadCell(cell, "an array that was shortened for printing; save it again, as a list")
    # "[new]" alone is a name, so it takes the whole column to show that brackets make a list.
    if all(map(_BARE_LIST.fullmatch, filled)) and (lists or re.search(re.escape(separator or ","), "".join(filled))):
        return lists | {cell: _bare_items(text[1:-1], separator or ",", cell) for cell, text in texts.items()}
    if all(re.fullmatch(r"[01]( +[01])+", text) for text in filled) and not separator:
        separator = " "
    elif all(re.fullmatch(f"[01]{{{max(len(filled[0]), 3)}}}", text) for text in filled) and min(filled)[0] == "0":
        warn(f"column {column!r} is read as a digit for each label; if {filled[0]!r} is a tag, write it in a list")
        return lists | {cell: list(text) for cell, text in texts.items()}
    if not separator and all(re.fullmatch("(<[^<>]+>)+", text) for text in filled) and "><" in "\0".join(filled):
        return lists | {cell: re.findall("<(.+?)>", text) for cell, text in texts.items()}  # as Stack Exchange has them
    _check_for_ranges(texts, lists, is_settled=bool(separator) and not lists)
    separator = separator or _choose_separator("\0".join(filled), column)
    are_quoted = bool(lists) or any(re.match(rf"(?:{_QUOTED})\s*,\s*(?:{_QUOTED})", text) for text in filled)
    has_warned = False
    for cell, text in texts.items():
        if are_quoted and re.match(_QUOTED, text) and (quoted := _as_list(f"[{text}]")):
            lists[cell] = quoted if (inner := _as_list(quoted[0])) is None else inner  # JSON that was encoded twice
            continue
        lists[cell] = [tag for part in text.split(separator) if (tag := part.strip())]
        depths = [sum(map(tag.count, "([{")) - sum(map(tag.count, ")]}")) for tag in lists[cell]]
        is_cut = max(depths, default=0) > 0 > min(depths)
        if _OPENING.match(text) or (is_cut and re.fullmatch(r"(\w[\w.:]*)?[\[({].*[\])}]", text)):
            raise _UnreadCell(cell, "a list or object in brackets; write lists as ['a', 'b']")
        if is_cut and not has_warned:
            warn(f"the tag {show(text)} is cut inside its brackets; pass another {option('tag_separator')}")
            has_warned = True
    return lists


def _check_for_ranges(texts: dict[str, str], lists: dict[str, list[str]], is_settled: bool) -> None:
    """R prints the numbers 1, 2, 3 as 1:3. It is a name beside a word, 08:30 or 1:1, or if all fall as 16:9 does."""
    words = re.findall(r"[^\s|;,]+", " ".join([*texts.values(), *(tag for tags in lists.values() for tag in tags)]))
    words = [word for word in words if word.lower() not in MISSING_NUMBERS]
    cell = next((cell for cell in texts if ":" in cell), None)
    spans = (list(map(int, word.split(":"))) for word in words)
    if cell and all(map(_SPAN.fullmatch, words)) and any(span[0] <= span[-1] for span in spans):
        problem = "which may be a range of R; if so, write its numbers out, as paste(tags, collapse='|') does"
        if not is_settled:
            raise _UnreadCell(cell, f"{problem}; if not, part all the tags by a {option('tag_separator')}")
        warn(f"no range is expanded in {show(cell)}, {problem}")


def _choose_separator(text: str, column: str) -> str:
    found = [separator for separator in "|;," if separator in text]
    if len(found) > 1:
        raise refusal(f"column {column!r} has both {found[0]!r} and {found[1]!r}; pass a {option('tag_separator')}")
    if found or re.search(r"\s", text):
        reading = f"split at {found[0]!r}" if found else "not split at its spaces or line breaks"
        warn(f"column {column!r} is {reading}; pass {option('tag_separator')} to settle it")
    return found[0] if found else "|"


def _vector_width(cells: list[Any], rows: list[list[str]], lines: Any, column: str) -> int:
    """Return the length of the 0/1 vectors that the rows hold, or 0 if they hold names."""
    values, lengths = {text for row in rows for text in row}, {len(row) for row in rows if row}
    if not all(parse_float(text) in (-1, 0, 1) or text.lower() in ("true", "false") for text in values):
        numbers = list(map(parse_float, values))
        is_even = len(lengths) == 1 and min(lengths) > 1 and None not in numbers
        if is_even and (max(filter(None, numbers)) <= 1 or any(len(set(row)) < len(row) for row in rows)):
            warn(f"column {column!r} looks like vectors of scores, and each number is read as a tag; make them 0 and 1")
        return 0
    are_vectors = any(row != sorted(set(row)) for row in rows)
    if lengths == {2} and not are_vectors:
        warn(f"column {column!r} is read as the same two tags on each row; if it holds vectors, make it two columns")
    for row in [at for at, cell in enumerate(cells) if are_vectors and re.search("nan|None|null|NaN", str(cell))][:1]:
        raise refusal(f"column {column!r} holds a 0/1 vector with a missing value; fill it in", lines[row])
    if are_vectors and len(lengths) == 1 and min(lengths) > 1:
        if {0, -1} <= set(map(label_code, values)):
            raise ValueError(f"column {column!r} holds vectors of -1, 0 and 1; a label has only two values")
        if not all(rows):
            warn(f"column {column!r} holds 0/1 vectors, and an empty cell is read as a row with no label")
        return min(lengths)
    if any(len(row) > 2 and len(set(row)) < len(row) for row in rows):
        odd = next(at for at, row in enumerate(rows) if row and len(row) != len(next(filter(None, rows))))
        raise refusal(f"column {column!r} holds 0/1 vectors of different lengths: {sorted(lengths)}", lines[odd])
    return 0


def _as_list(cell: str) -> list[str] | None:
    """Return the members of a collection whose spelling leaves no doubt, or None. Nothing in it is run."""
    text = cell.strip()
    if call := _CALL.fullmatch(text):
        text = call[1] or call[2] or ""
        if text[:1] not in ("[", "{"):
            return _bare_items(text, ",", cell) if (found := _literals(text)) is None else found
    # (1) is a name, since a tuple of one is (1,).
    if text[:1] + text[-1:] not in ("[]", "()", "{}") or (text[0] == "(" and text != "()" and "," not in text):
        return None
    with suppress(ValueError, RecursionError):
        return _members(json.loads(text), cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if (found := _literals(text[1:-1])) is not None:
            return found
        return _members(ast.literal_eval(text), cell) if re.search("['\":]", text) else None
    return None


def _literals(text: str) -> list[str] | None:
    """One at a time, since Python would join the texts of NumPy's ['a' 'b']. Return None for anything else."""
    if _ITEMS.fullmatch(text):
        items = map(ast.literal_eval, re.findall(_LITERAL, _NUMPY_TYPE.sub(lambda match: match[1] or "", text)))
        with suppress(ValueError, SyntaxError):  # a broken escape, or a number such as 01
            return [str(item) for item in items if item is not None]
    return None


def _bare_items(text: str, separator: str, cell: str) -> list[str]:
    items = [item.strip() for item in re.findall(_BARE_ITEM.format(re.escape(separator)), text)]
    names = [_literals(item) if re.fullmatch(_QUOTED, item) else [item] for item in items if item]
    if None in names or any(map(_FRAGMENT.match, items)):
        raise _UnreadCell(cell, "a list or object that cannot be read; write lists as ['a', 'b']")
    return [name[0] for name in names if name]


def _members(collection: Any, cell: str) -> list[str]:
    if isinstance(collection, dict) and all(isinstance(value, int | float | None) for value in collection.values()):
        return [str(key) for key, value in collection.items() if value and value > 0]
    if isinstance(collection, dict) or any(isinstance(item, dict | list | tuple) for item in collection):
        raise _UnreadCell(cell, "with a dict, object or inner list; list the tags' names alone")
    return [str(item) for item in collection if item is not None and item == item]
