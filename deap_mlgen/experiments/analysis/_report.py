"""A report: a page in Markdown and in LaTeX, each table as CSV and LaTeX, and each figure as PNG and PDF."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import FigureBase
from numpy.typing import ArrayLike

from ..._common.files import replacing
from ..._common.text import csv_line, escape_markdown, escape_terminal
from ...plots import save_figure
from ._iohanalyzer import FOLDER
from ._rows import column

_ROWS_ON_A_PAGE = 50
_STYLES = {
    "mean": ".4f",
    "std": ".4f",
    "difference": "+z.4f",
    "low": "+z.4f",
    "high": "+z.4f",
    "mean_rank": ".2f",
    "success_rate": ".0%",
    "evaluations_to_target": ",.0f",
    "expected_evaluations": ",.0f",
}
_DOCUMENT = r"""\documentclass{article}
\usepackage[a4paper, hmargin=2cm, vmargin=1.8cm]{geometry}
\usepackage{booktabs, graphicx, parskip}
\begin{document}

%s

\end{document}
"""
_TABULAR = r"""\begin{tabular}{%s}
\toprule
%s
\midrule
%s
\bottomrule
\end{tabular}
"""
# In the middle of the line, and shrunk if it is wider.
_FITTED = r"\begin{center}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%s}\end{center}"
_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "±": r"$\pm$",
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: "{" + char + "}" for char in '[]*"'},  # after a row's end, [ and * would be read as its options
}


class Report:
    """All text is taken as it stands: none of it is markup."""

    def __init__(self, title: str) -> None:
        self.files: dict[str, Any] = {}  # texts and figures
        self._markdown = [f"# {escape_markdown(title)}"]
        self._latex = [rf"\section*{{{_escape_latex(title)}}}"]

    def section(self, heading: str, *paragraphs: str) -> None:
        self._add(f"## {escape_markdown(heading)}", rf"\subsection*{{{_escape_latex(heading)}}}")
        self.say(*paragraphs)

    def say(self, *paragraphs: str) -> None:
        for text in paragraphs:
            self._add(escape_markdown(text), _escape_latex(text))

    def table(
        self, name: str, values: pd.DataFrame, shown: pd.DataFrame | None = None, best: pd.DataFrame | None = None
    ) -> None:
        """Add `values` as a file with every digit, and `shown` for a reader. `best` marks some of its cells as bold."""
        texts = rounded(values if shown is None else shown)
        bold = pd.DataFrame(best).reindex(index=texts.index, columns=texts.columns, fill_value=False).astype(bool)

        def rows(escape: Callable[[str], str], emphasis: str) -> list[Iterable[str]]:
            cells = texts.map(escape)
            return [map(escape, texts.columns), *cells.mask(bold, cells.map(emphasis.format)).to_numpy()]

        header, *body = (f"| {' | '.join(row)} |" for row in rows(escape_markdown, "**{}**"))
        markdown = "\n".join([header, "| --- " * texts.shape[1] + "|", *body])
        header, *body = (" & ".join(row) + r" \\" for row in rows(_escape_latex, r"\textbf{{{}}}"))
        is_text = texts.columns.isin(["", *values.select_dtypes(exclude="number")])
        sides = "".join(np.where(is_text, "l", "r"))
        self.files |= {f"{name}.csv": csv_text(values), f"{name}.tex": _TABULAR % (sides, header, "\n".join(body))}
        fits = len(body) <= _ROWS_ON_A_PAGE
        self._add(markdown, _FITTED % rf"\input{{{name}}}" if fits else f"The table is in {name}.tex.")

    def wide_table(self, name: str, values: pd.DataFrame | pd.Series, style: str, signs: ArrayLike) -> None:
        """Add a table with a column for each competitor, which is the second level of the index.

        A frame is shown by its first column, and its `std`.
        """
        stored = pd.DataFrame(values)
        first = stored.iloc[:, 0]
        texts = formatted(first, style) + (" ± " + formatted(column(stored, "std"), style)).replace(" ± -", "")
        rows = stored.index.unique(0)
        columns = stored.index.unique(1)
        wide, shown = (each.unstack().reindex(index=rows, columns=columns) for each in (first, texts))
        shown.insert(0, "", rows)  # a heading that no competitor can have
        self.table(name, stored.reset_index(), shown, best_of(wide, signs, axis=1))

    def figure(self, name: str, figure: FigureBase, caption: str) -> None:
        self.files |= {f"{name}.png": figure, f"{name}.pdf": figure}
        self._add(f"![{escape_markdown(caption)}]({name}.png)", _FITTED % rf"\includegraphics{{{name}.pdf}}")
        self.say(caption)

    def paths(self, folder: Path) -> list[Path]:
        return [folder / name for name in ("report.md", "report.tex", *self.files)]

    def write(self, folder: Path) -> Path:
        """Write every file or none, and return the page's path."""
        contents = ["\n\n".join(self._markdown) + "\n", _DOCUMENT % "\n\n".join(self._latex), *self.files.values()]
        paths = self.paths(folder)
        with replacing(*paths) as drafts:
            for path, draft, content in zip(paths, drafts, contents, strict=True):
                if isinstance(content, str):
                    draft.write_text(content, encoding="utf-8", errors="replace", newline="")
                else:
                    save_figure(content, draft, dpi=200, suffix=path.suffix)
        # IOHanalyzer reads a whole folder, so it would count the runs of an earlier and larger study too.
        for path in set(folder.glob(f"{FOLDER}/search-*/**/IOHprofiler_f*.*")).difference(paths):
            path.unlink()
        return paths[0]

    def _add(self, markdown: str, latex: str) -> None:
        self._markdown.append(markdown)
        self._latex.append(latex)


def _escape_latex(text: str) -> str:
    escaped = escape_terminal(text).translate(str.maketrans(_LATEX_WORDS))
    without_dashes = re.sub("-(?=-)", "-{}", escaped)
    return re.sub(r"(?<![^\s(])-(?=\d)", "$-$", without_dashes)


def csv_text(table: pd.DataFrame) -> str:
    return "".join(map(csv_line, [table.columns, *table.to_numpy(object, na_value=None)]))


def best_of(values: pd.DataFrame, signs: ArrayLike, axis: int = 0) -> pd.DataFrame:
    """Mark the best values of each column, or with axis 1 each row, unless all tie. A sign of -1 favours less."""
    gains = values.to_numpy(float, na_value=np.nan) * signs
    best = np.isclose(gains, np.fmax.reduce(gains, axis=axis, keepdims=True), rtol=1e-12, atol=0)
    return pd.DataFrame(best & ~best.all(axis=axis, keepdims=True), columns=values.columns)


def formatted(values: pd.Series, style: str) -> pd.Series:
    return pd.Series(["-" if pd.isna(value) else format(value, style) for value in values], values.index, object)


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as text for a reader."""
    columns = {
        name: formatted(values, _STYLES.get(name, ".3g") if values.dtype.kind == "f" else "")
        for name, values in table.items()
    }
    return pd.DataFrame(columns).reset_index(drop=True)
