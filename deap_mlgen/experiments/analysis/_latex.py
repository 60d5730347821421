"""Tables as LaTeX with booktabs, and a document that shows a whole report."""

import re
from collections.abc import Iterable

from ..._common.text import escape_terminal

_SPECIAL = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in '[]*"'},  # after a row's end, [ and * would be read as its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        "±": r"$\pm$",
    }
)
_NUMBER = re.compile(r"$|-$|-?\d")
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs, graphicx, parskip}
\begin{document}"""


def escape_latex(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", escape_terminal(text).translate(_SPECIAL))
    return re.sub(r"(?<![^\s(])-(?=\d)", "$-$", escaped)


def tabular(header: list[str], rows: list[list[str]], bold: list[list[bool]]) -> str:
    """Return a table in which the columns of numbers are set to the right."""
    sides = ["r" if all(_NUMBER.match(row[place]) for row in rows) else "l" for place in range(len(header))]
    body = [
        _row(
            rf"\textbf{{{escape_latex(text)}}}" if best else escape_latex(text)
            for text, best in zip(*pair, strict=True)
        )
        for pair in zip(rows, bold, strict=True)
    ]
    head = [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", _row(map(escape_latex, header)), r"\midrule"]
    return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def fitted(command: str) -> str:
    """Return a table or a figure in the middle of the line, and shrunk if it is wider."""
    return rf"\centerline{{\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{command}}}}}"


def document(paragraphs: list[str]) -> str:
    return "\n\n".join([_PREAMBLE, *paragraphs, "\\end{document}\n"])
