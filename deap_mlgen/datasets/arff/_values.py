"""Turns ARFF tokens into numbers, many at a time."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._labels import label_code, wrong_label
from .._messages import show
from .._numbers import parse_float, parse_floats
from ._header import Attribute
from ._syntax import BLANKS, QUOTED, text_of


class Decoder(dict[str, float]):
    """Remembers each token's number, so that a repeated one costs a single look-up. A bad one is a `KeyError`."""

    def __init__(self, attribute: Attribute, allows_missing: bool = True) -> None:
        self.kind, self._allows_missing = attribute.kind, allows_missing
        # Strings get codes as they appear. Code 0, which a sparse row leaves out, is the empty text.
        self.codes = {"": 0} if self.kind == "string" else {text: code for code, text in enumerate(attribute.values)}
        conversions: dict[str, Callable[[str], float | None]] = {
            "numeric": parse_float,
            "nominal": self.codes.get,
            "string": lambda text: self.codes.setdefault(text, len(self.codes)),
            "label": lambda text: code if (code := label_code(text)) == code else None,
        }
        self._convert = attribute.date_pattern.parse if attribute.date_pattern else conversions[self.kind]

    def __missing__(self, token: str) -> float:
        word = token if token.startswith(QUOTED) else token.strip(BLANKS)
        is_missing = word in ("?", "<null>") and self._allows_missing
        if not word or (value := math.nan if is_missing else self._convert(text_of(word))) is None:
            raise KeyError(token)
        return self.setdefault(token, value)

    def decode(self, tokens: Sequence[str]) -> np.ndarray:
        if self.kind == "numeric":
            self.clear()  # numbers seldom repeat, so remembering them would only fill the memory
            if (values := parse_floats(tokens)) is not None:
                return values
        return np.fromiter(map(self.__getitem__, tokens), np.float64, len(tokens))


def explain(attribute: Attribute, token: str) -> str:
    text = text_of(token) if token.startswith(QUOTED) else token.strip(BLANKS)
    if attribute.kind == "label":
        return wrong_label(attribute.name, text)
    listed = f"one of {', '.join(map(show, attribute.values[:8]))}{', ...' * (len(attribute.values) > 8)}"
    expected = {"nominal": listed, "numeric": "a number"}.get(attribute.kind, "text")
    expected = f"a date like {attribute.date_pattern.pattern}" if attribute.date_pattern else expected
    return f"expected {expected} (or ? if it is missing) for {attribute.name!r}, found {show(text)}"
