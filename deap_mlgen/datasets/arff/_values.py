"""Turns ARFF tokens into numbers, many at a time."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._labels import label_code, wrong_label
from .._numbers import parse_float, parse_floats
from .._source import show
from ._header import Attribute
from ._syntax import BLANKS, QUOTED, text_of


class BadToken(Exception):
    def __init__(self, token: str) -> None:
        self.token = token


class Decoder(dict[str, float]):
    """Remembers each token's number, so that a repeated one costs a single look-up."""

    def __init__(self, convert: Callable[[str], float | None], *, allows_missing: bool = True) -> None:
        self._convert, self._allows_missing = convert, allows_missing

    def __missing__(self, token: str) -> float:
        word = token if token.startswith(QUOTED) else token.strip(BLANKS)
        value = (
            math.nan
            if word in ("?", "<null>") and self._allows_missing
            else self._convert(text_of(word))
            if word
            else None
        )
        if value is None:
            raise BadToken(token)
        self[token] = value
        return value

    def decode(self, tokens: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, tokens), np.float64, len(tokens))


class NumberDecoder(Decoder):
    def __init__(self) -> None:
        super().__init__(parse_float)

    def decode(self, tokens: Sequence[str]) -> np.ndarray:
        self.clear()  # numbers seldom repeat, so remembering them would only fill the memory
        values = parse_floats(tokens)
        return super().decode(tokens) if values is None else values


class StringDecoder(Decoder):
    """Gives codes in order of appearance. Code 0, which a sparse row leaves out, is the empty text."""

    def __init__(self) -> None:
        codes = self.codes = {"": 0}
        super().__init__(lambda text: codes.setdefault(text, len(codes)))


def make_decoders(attributes: list[Attribute], label_columns: Sequence[int], allows_missing: bool) -> list[Decoder]:
    """Return a decoder for each attribute. Attributes that are declared alike share one."""
    shared: dict[object, Decoder] = {}
    labels, decoders = set(label_columns), []
    for column, attribute in enumerate(attributes):
        alike = attribute.kind in ("numeric", "nominal")
        key = "label" if column in labels else (attribute.kind, attribute.values) if alike else column
        if key not in shared:
            is_label = column in labels
            shared[key] = Decoder(_label_or_none, allows_missing=allows_missing) if is_label else _for_input(attribute)
        decoders.append(shared[key])
    return decoders


def _label_or_none(text: str) -> float | None:
    return code if (code := label_code(text)) == code else None


def _for_input(attribute: Attribute) -> Decoder:
    if attribute.date_pattern is not None:
        return Decoder(attribute.date_pattern.parse)
    if attribute.kind == "nominal":
        return Decoder({value: code for code, value in enumerate(attribute.values)}.get)
    return StringDecoder() if attribute.kind in ("string", "hierarchical") else NumberDecoder()


def explain(attribute: Attribute, token: str, is_label: bool) -> str:
    text = text_of(token) if token.startswith(QUOTED) else token.strip(BLANKS)
    if is_label:
        return wrong_label(attribute.name, text)
    if attribute.date_pattern is not None:
        expected = f"a date like {attribute.date_pattern.pattern}"
    elif attribute.kind == "nominal":
        expected = f"one of {', '.join(map(show, attribute.values[:8]))}{', ...' * (len(attribute.values) > 8)}"
    else:
        expected = "a number" if attribute.kind == "numeric" else "text"
    return f"expected {expected} (or ? if it is missing) for {attribute.name!r}, found {show(text)}"
