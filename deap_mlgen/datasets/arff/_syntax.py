"""ARFF's words, quotes and escapes, as Weka's tokenizer reads them."""

import re

import numpy as np

from .._messages import show
from .._numbers import parse_float

# A token that was in quotes keeps this in front, so that '?' and '{' differ from ? and {.
QUOTED = "'"
_TOKEN = re.compile(
    r"""[ \t\f\v]*+(?:
        '((?:[^'\\]|\\.)*+)' | "((?:[^"\\]|\\.)*+)" | ([{},] | [^ \t\f\v{},%'"][^ \t\f\v{},%]*+) | %.* | $ | (.+)
    )""",
    re.VERBOSE | re.DOTALL,
)
_BARE_TOKEN = re.compile(r"[{},]|[^ \t\f\v{},]+")
_ESCAPE = re.compile(r"\\(u001E|[0-3][0-7]{2}|[0-7]{1,2}|.)", re.DOTALL)
_UNESCAPED = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "u001E": "\x1e"}
_ESCAPED = {code: f"\\{code:03o}" for code in range(32)} | {ord(mark): repr(mark)[1:-1] for mark in "\\\n\r\t"}
_PLAIN = re.compile(r"[A-Za-z0-9_.+\-/:()]+")
# Most rows have no quotes or comments, and `str.split` parts those many times faster than the tokenizer.
_PAIR = r"""[0-9]{1,9}+ ++[^\s,{}%'"]++ *+"""
_PLAIN_SPARSE = re.compile(rf"\{{ *+(?:{_PAIR}(?:, *+{_PAIR})*+)?\}}")
_INDEX = re.compile("[0-9]{1,9}")
BLANKS = " \t\f\v\n\x1a"  # the last is the end-of-file mark of DOS


def tokenize(line: str) -> list[str]:
    """Return the words, braces and commas of a line, up to its comment."""
    if not any(map(line.__contains__, "'\"%")):
        return _BARE_TOKEN.findall(line)
    tokens = []
    for match in _TOKEN.finditer(line):
        if match.lastindex == 4:
            raise ValueError(f"expected a closing quote, found the end of the line after {show(match[4])}")
        if match.lastindex == 3:
            tokens.append(match[3])
        elif match.lastindex:
            tokens.append(QUOTED + _ESCAPE.sub(_unescape, match[match.lastindex]))
    return tokens


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else _UNESCAPED.get(match[1], match[1])


def text_of(token: str) -> str:
    return token.removeprefix(QUOTED)


def values_of(tokens: list[str]) -> list[str]:
    """Drop the commas, of which one may follow the last value. Spaces alone also part two values."""
    values: list[str] = []
    for previous, token in zip([",", *tokens], tokens, strict=False):
        if token in ("{", "}") or token == previous == ",":
            raise ValueError(f"expected a value (? if it is missing) after {len(values)} others, found {token!r}")
        values += [token] * (token != ",")
    return values


def split_row(line: str, width: int) -> tuple[np.ndarray, list[str], str]:
    """Return a row's columns, its values, and the weight that Weka lets follow it."""
    if not any(map(line.__contains__, "'\"%{}")) and len(words := line.removesuffix(",").split(",")) == width:
        return np.arange(width), words, "1"
    is_plain, weight = _PLAIN_SPARSE.fullmatch(line), "1"
    tokens = line[1:-1].replace(",", " ").split() if is_plain else tokenize(line)
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"] and parse_float(tokens[-2]) is not None:
        tokens, weight = tokens[:-3], tokens[-2]
    if line[0] == "{":
        words = tokens if is_plain else _sparse_words(tokens[:-1] if tokens[-1] == "," else tokens)
        return np.fromiter(map(int, words[::2]), np.int64), words[1::2], weight
    if len(words := values_of(tokens)) != width:
        raise ValueError(f"expected {width} values, one for each attribute, found {len(words)}")
    return np.arange(width), words, weight


def _sparse_words(tokens: list[str]) -> list[str]:
    """Return the indices and values of a sparse row in turn."""
    if tokens[-1] != "}":
        raise ValueError(f"expected a sparse row to end in }}, found {show(text_of(tokens[-1]))}")
    inner, position = tokens[1:-1], 0
    while pair := inner[position : position + 2]:
        if len(pair) < 2 or pair[1] == "," or not _INDEX.fullmatch(pair[0]):
            raise ValueError(f"expected an index and a value, found {show(' '.join(map(text_of, pair)))}")
        position += 3 if inner[position + 2 : position + 3] == [","] else 2
    return values_of(inner)


def quote(text: str) -> str:
    """Escape as little as Weka needs, because other readers do not undo escapes in names."""
    if _PLAIN.fullmatch(text):
        return text
    mark = '"' if "'" in text and '"' not in text else "'"
    return mark + text.translate(_ESCAPED).replace(mark, "\\" + mark) + mark
