"""ARFF's words, quotes and escapes, as Weka's tokenizer reads them."""

import codecs
import re
from collections.abc import Sequence

from .._messages import show

# A token that was in quotes keeps this in front, so that '?' and '{' differ from ? and {.
QUOTED = "'"
_TOKEN = re.compile(
    r"""[ \t\f\v]*+(?:
        ('(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+") | ([{},] | [^ \t\f\v{},%'"][^ \t\f\v{},%]*+) | %.* | $ | (.+)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"(?s)\\(?:u001E|[0-3][0-7]{2}|[0-7]{1,2}|[nrtabfv]|(.))")
_ESCAPED = {code: f"\\{code:03o}" for code in range(32)} | {9: r"\t", 10: r"\n", 13: r"\r", ord("\\"): r"\\"}
_PLAIN = re.compile(r"[A-Za-z0-9_.+\-/:()]+")
_INDEX = re.compile("[0-9]{1,9}")
MARKS = ("{", "}", ",")
BLANKS = " \t\f\v\n\x1a"  # the last is the end-of-file mark of DOS


def tokenize(line: str) -> list[str]:
    """Return the words, braces and commas of a line, up to its comment."""
    tokens = []
    for quoted, word, unclosed in _TOKEN.findall(line):
        if unclosed:
            raise ValueError(f"expected a closing quote, found the end of the line after {show(unclosed)}")
        if word or quoted:
            tokens.append(word or QUOTED + _ESCAPE.sub(_unescape, quoted[1:-1]))
    return tokens


def _unescape(match: re.Match[str]) -> str:
    return match[1] or codecs.decode(match[0], "unicode_escape")


def text_of(token: str) -> str:
    return token.removeprefix(QUOTED)


def values_of(tokens: Sequence[str]) -> list[str]:
    """Drop the commas, of which one may follow the last value. Spaces alone also part two values."""
    values: list[str] = []
    for previous, token in zip([",", *tokens], tokens, strict=False):
        if token in ("{", "}") or token == previous == ",":
            raise ValueError(f"expected a value (? if it is missing) after {len(values)} others, found {token!r}")
        values += [token] * (token != ",")
    return values


def split_row(line: str, width: int) -> tuple[list[int], list[str], float]:
    """Return a row's columns, its values, and the weight that Weka lets follow it."""
    tokens = tokenize(line)
    weight = 1.0
    match tokens:
        case [_, *_, "{", number, "}"] if re.fullmatch(r"[0-9]*\.?[0-9]+([eE]-?[0-9]+)?", number):
            tokens = tokens[:-3]
            weight = float(number)
    if tokens[0] != "{":
        words = values_of(tokens)
        if len(words) != width:
            raise ValueError(f"expected {width} values, one for each attribute, found {len(words)}")
        return list(range(width)), words, weight
    shape = "".join(token if token in MARKS else "i" if _INDEX.fullmatch(token) else "v" for token in tokens)
    if not re.fullmatch(r"\{(i[iv],?)*\},?", shape):
        raise ValueError(f"expected an index and a value between each two commas, and then }}, found {show(line)}")
    words = [token for token in tokens if token not in MARKS]
    return list(map(int, words[::2])), words[1::2], weight


def quote(text: str) -> str:
    """Escape as little as Weka needs, because other readers do not undo escapes in names."""
    if _PLAIN.fullmatch(text):
        return text
    mark = '"' if "'" in text and '"' not in text else "'"
    return mark + text.translate(_ESCAPED).replace(mark, "\\" + mark) + mark
