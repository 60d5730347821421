"""Users' text stays text: in a spreadsheet, in Markdown and on a terminal."""

import re
from collections.abc import Iterable
from typing import Any

_FORMULA = re.compile(r"'*(?:\s*[-=+@]|[\t\r])")
# Every delimiter is quoted, not only the one in use, so that no reader takes another for it.
_NEEDS_QUOTES = re.compile('[,;\t|"\r\n]|^\ufeff')
# Control codes, line separators, and the marks that change the direction of what follows.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run it, or it would pass for such a text that has been escaped."""
    return _FORMULA.match(text) is not None


def escape_cell(text: str, *, always: bool = False) -> str:
    """Put an apostrophe first, which makes a spreadsheet show the cell as text."""
    return f"'{text}" if always or is_formula(text) else text


def quote_cell(text: str, delimiter: str = ",") -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) or delimiter in text else text


def csv_line(cells: Iterable[Any]) -> str:
    """Return a line whose texts are escaped and quoted. The `csv` module leaves a lone carriage return bare.

    Numbers are not escaped, and None and NaN are empty. Write it to a file opened with `newline=""`.
    """
    texts = (
        quote_cell(escape_cell(cell)) if isinstance(cell, str) else "" if cell is None or cell != cell else str(cell)
        for cell in cells
    )
    return ",".join(texts) + "\n"


def escape_terminal(text: str, *, keep: str = "") -> str:
    r"""Spell out control codes, as `\x1b`, except for those in `keep`."""
    return _CONTROL.sub(lambda code: code[0] if code[0] in keep else ascii(code[0])[1:-1], text)


def escape_markdown(text: str) -> str:
    """Return text that shows as it is, on one line, in a paragraph or a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", escape_terminal(text)).translate(_ENTITIES)
