"""One column that lists each row's labels."""

import ast
import json
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from .._common.matrices import Integers, Matrix, ones_at
from ._cells import is_missing, label_code, unescape
from ._labels import distinct_cells
from ._messages import refusal, show
from ._options import Options

_QUOTED = r"""u?'(?:[^'\\]|\\.)*+'|u?"(?:[^"\\]|\\.)*+\""""
_LITERAL = rf"{_QUOTED}|-?[0-9]++(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?|(?i:true|false|none|null|nan)|NA"
_ITEM = re.compile(rf"\s*+(?:np\.\w++\()?({_LITERAL})(?:\)|L)?(?:\s*+,\s*+|\s++|$)")
# A collection as Python, NumPy, JSON, R, Scala or Julia prints it. (1) is a name, since a tuple of one is (1,).
_CALL = r"(?:c|list|tuple|set|frozenset|(?:np\.)?array|List|Set|Seq|Vector|\w*Array\w*)"
_COLLECTION = re.compile(
    rf"(?s){_CALL}\([\[{{]?(.*?)[\]}}]?(?:,\s*dtype=[^,]*)?\)|(?:character|integer|numeric)\(0\)|\"?\[\]\"?|\(\)"
)
_BRACKETED = re.compile(r"(?s)(?:String|Any|Int64)?\[(.*)\]|\{(.*)\}|\((.*,.*)\)")
_MAPPING = re.compile(rf"\{{\s*(?:{_LITERAL})\s*:")
# What is left of a list that was cut short, of a key and its value, or of a way of quoting that is not read.
_OPENING = re.compile(r"""<[^<>]+><|"[^"]*$|['"]?[\w.]*[\[({]+\s*(\\?["']|[\[{]|\w+\(?\w*=)|[\[{][^]}]*$""")
_FRAGMENT = re.compile(r"""[\[{:<'"\u2018\u201c]|b'|.*(\.\.\.|=|->)|.*"|\w+\s*:\s+[-\d.]+$|[01] [01] """)
_RANGE_OR_SCORE = re.compile(r"[1-9][0-9]*:[1-9][0-9]*|.+[:=] ?0\.[0-9]+")
_BRACKETS = r"\( ?\w(?:[^()]|\([^()]*\))*+\)|\[ ?\w[^][]*+\]|\{ ?\w[^{}]*+\}|\uff08[^\uff08\uff09]*+\uff09"
_NUMERAL = re.compile(r"(?i)true|false|-?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?|-?[0-9]+\.")
_SCORE = re.compile(r"(0?|-[0-9]*)\.0*[1-9]|.*[eE]-")  # a code such as 250.1 is above 1
_SEPARATORS = "|;,"


class Tags(NamedTuple):
    Y: Matrix
    names: list[str]  # the known ones, then the others sorted
    incomplete: Integers  # the rows whose cell is empty
    are_names: bool  # and not the places of a vector
    are_lone: bool  # whether every cell is plain text with one tag at most


class _BadCell(Exception):
    """The cell, and what is wrong with it."""


def spell_typed(value: Any, encoding: str = "utf-8") -> str:
    """Spell a cell that has a type as a table would hold it. Lists become JSON."""
    if pd.api.types.is_list_like(value):
        spell = partial(spell_typed, encoding=encoding)
        return json.dumps(value if isinstance(value, dict) else list(value), ensure_ascii=False, default=spell)
    if isinstance(value, bytes):
        return value.decode(encoding)
    return "" if value is None or value != value else str(value)


def read_tags(cells: pa.Array, lines: Integers, options: Options) -> Tags:
    texts, places = distinct_cells(cells)
    texts = list(map(unescape, texts))
    try:
        listed = _lists(texts, options.tag_separator)
        plain = _split([text for text in texts if text not in listed], options, has_lists=bool(listed))
        rows: dict[str, Any] = plain | listed
        width = _vector_width(rows, options.missing_labels)
    except _BadCell as error:
        cell, problem = error.args
        line = lines[np.argmax(places == texts.index(cell))]
        raise refusal(f"column {options.tags!r} holds {show(cell)}, {problem}", line) from None
    if width:
        names = list(map(str, range(width)))
        rows = {text: [str(at) for at, item in enumerate(rows[text]) if label_code(item) == 1] for text in rows}
    else:
        names = list(dict.fromkeys([*options.known_labels, *sorted(set(filter(None, chain(*rows.values()))))]))
    if texts and not names:
        raise refusal(f"expected some tags in column {options.tags!r}, found none")
    place = {name: label for label, name in enumerate(names)}
    Y = ones_at([[place[tag] for tag in rows[text] if tag] for text in texts], len(names))[places]
    incomplete = np.flatnonzero(np.take([plain.get(text) == [] for text in texts], places))
    are_lone = not listed and not options.known_labels and max(map(len, plain.values()), default=0) == 1
    return Tags(Y, names, incomplete, not width, are_lone)


def _lists(texts: list[str], separator: str | None) -> dict[str, list[str | None]]:
    """Return the members of each cell that is a collection. Nothing in it is run."""
    filled = [text for text in texts if not is_missing(text)]
    # "[new]" may be a name, so it takes the whole column to show that brackets make a list, as in Java and PostgreSQL.
    are_bracketed = all(re.fullmatch(r"(?s)\[[^][]*\]|\{.*\}", text) for text in filled)
    are_bare = are_bracketed and (separator in (None, ",") or any(separator in text for text in filled))
    lists = {}
    for text in filled:
        call = _COLLECTION.fullmatch(text)
        match = call or _BRACKETED.fullmatch(text)
        inner = "".join(match.groups("")) if match else text
        try:
            if _MAPPING.match(text):
                lists[text] = _keys(text)
            elif not _ITEM.sub("", inner).strip() and (match or re.match("['\"][^[]", text)):
                lists[text] = list(map(_literal, _ITEM.findall(inner)))
            elif call or are_bare:
                lists[text] = _bare_items(inner, separator or ",")
        except (ValueError, SyntaxError, TypeError, RecursionError):
            raise _BadCell(text, "a list, dict or object that cannot be read; write lists as ['a', 'b']") from None
    return lists


def _evaluate(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return ast.literal_eval(text)


def _keys(text: str) -> list[str | None]:
    values = {str(key): float(value) for key, value in _evaluate(text).items() if value and float(value) > 0}
    if len({value for value in values.values() if value < 1}) > 1:  # they rank the tags, and give no threshold
        raise _BadCell(text, "a dict that holds scores; turn them into 0 and 1")
    return list(values)


def _literal(word: str) -> str | None:
    """A number keeps its spelling, since the codes 250.10 and 250.1 differ."""
    if re.fullmatch(_QUOTED, word):
        return _evaluate(word).strip()
    return None if is_missing(word) else word


def _bare_items(inner: str, separator: str) -> list[str | None]:
    words = _parts(inner, separator, rf"(?<!\w)(?:{_QUOTED})|{_BRACKETS}")
    if any(_FRAGMENT.match(word) and not re.fullmatch(_QUOTED, word) for word in words):
        raise ValueError
    return [_literal(word) if re.fullmatch(f"{_QUOTED}|NULL|null", word) else word for word in words]


def _parts(text: str, separator: str, whole: str = _BRACKETS) -> list[str]:
    """Split at each separator that is not inside something that `whole` matches."""
    parts = re.findall(rf"(?s)((?:{whole}|.)*?)(?:{re.escape(separator)}|\Z)", text)
    return [part.strip() for part in parts if part.strip()]


def _split(texts: list[str], options: Options, has_lists: bool) -> dict[str, Any]:
    """Return the tags of the cells that are plain text."""
    separator = options.tag_separator or _find_separator(texts, options.tags)
    rows = {text: _parts(text, separator) for text in texts}
    shared = set(options.known_labels).union(*(tags for tags in rows.values() if len(set(tags)) > 1))
    for text, tags in rows.items():
        if any(map(_OPENING.match, tags)) or (has_lists and re.fullmatch(r"\w*[\[({].*[,;\s].*[\])}]", text)):
            raise _BadCell(text, "a list or object in brackets that cannot be read; write lists as ['a', 'b']")
        if (has_lists or not options.tag_separator) and any(map(_RANGE_OR_SCORE.fullmatch, tags)):
            raise _BadCell(
                text,
                "which may be a range of R or a score; list the tags alone, or else quote it or pass tag_separator=",
            )
        if tags and is_missing(text.strip("-.")) and text not in shared:
            if not options.missing_labels:
                raise _BadCell(
                    text,
                    "which may be a missing value or a tag; pass missing_labels=, or write the tag as ['NA']",
                )
            tags.clear()
    return rows


def _find_separator(texts: Sequence[str], column: str | None) -> str:
    outside = re.sub(_BRACKETS, "", "\0".join(texts))
    found = [separator for separator in _SEPARATORS if separator in outside]
    if len(found) > 1:
        raise refusal(f"column {column!r} has both {found[0]!r} and {found[1]!r}; pass a tag_separator=")
    return "".join(found) or (" " if re.fullmatch("[01 \0]*", outside) else "|")


def _vector_width(rows: dict[str, list[str | None]], missing: str | None) -> int:
    """Return the length of the 0/1 vectors that the rows hold, or 0 if they hold names."""
    filled = list(filter(None, rows.values()))
    words = set(filter(None, chain(*filled)))
    if not words or not all(map(_NUMERAL.fullmatch, words)):
        return 0
    first = next(filter(rows.get, rows))
    width = len(filled[0])
    is_even = width > 1 and set(map(len, filled)) == {width}
    codes = set(map(label_code, words))
    if None in codes:
        if (any if is_even else all)(map(_SCORE.match, words)):
            raise _BadCell(first, "which looks like scores, and not like tags; make them 0 and 1")
        return 0
    if all(items == sorted(set(items), key=str) for items in filled):
        if is_even:
            raise _BadCell(first, "which may be tags or a vector of labels; give each label a column")
        return 0
    if codes >= {-1, 0}:
        raise _BadCell(first, "in a column of vectors of -1, 0 and 1; a label has only two values")
    for text, items in rows.items():
        if None in items or (len(items) != width and (items or not missing)):
            raise _BadCell(
                text,
                f"among 0/1 vectors of {width}, so it has a missing value or another length; fill it in, or for an "
                "empty cell pass missing_labels=",
            )
    return width
