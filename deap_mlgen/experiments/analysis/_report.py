"""A report: a page in Markdown and in LaTeX, each table as CSV and LaTeX, and each figure as PNG and PDF."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._common.files import replacing
from ..._common.text import csv_line, escape_markdown
from ...plots import save_figure
from ._iohanalyzer import FOLDER
from ._latex import document, escape_latex, fitted, tabular

_ROWS_ON_A_PAGE = 50


class Report:
    """All text is taken as it stands: none of it is markup."""

    def __init__(self, title: str) -> None:
        self._markdown, self._latex = [f"# {escape_markdown(title)}"], [rf"\section*{{{escape_latex(title)}}}"]
        self._files: dict[str, Any] = {}  # texts and figures

    def heading(self, text: str) -> None:
        self._add(f"## {escape_markdown(text)}", rf"\subsection*{{{escape_latex(text)}}}")

    def say(self, text: str) -> None:
        self._add(escape_markdown(text), escape_latex(text))

    def table(self, name: str, values: pd.DataFrame, shown: pd.DataFrame, best: pd.DataFrame | None = None) -> None:
        """Add `values` as a file with every digit, and `shown` for a reader. `best` marks some of its cells as bold."""
        header = list(map(str, shown.columns))
        rows = [["" if pd.isna(cell) else str(cell) for cell in row] for row in shown.itertuples(index=False)]
        marks = np.zeros(shown.shape, bool) if best is None else best.reindex(columns=shown.columns, fill_value=False)
        bold = np.asarray(marks, bool).tolist()
        self._files[f"{name}.csv"] = csv_text(values)
        self._files[f"{name}.tex"] = tabular(header, rows, bold)
        latex = fitted(rf"\input{{{name}}}") if len(rows) <= _ROWS_ON_A_PAGE else f"The table is in {name}.tex."
        self._add(_markdown(header, rows, bold), latex)

    def figure(self, name: str, figure: Any, caption: str) -> None:
        self._files |= {f"{name}.png": figure, f"{name}.pdf": figure}
        self._add(f"![{escape_markdown(caption)}]({name}.png)", fitted(rf"\includegraphics{{{name}.pdf}}"))
        self.say(caption)

    def attach(self, files: Mapping[str, str]) -> None:
        self._files |= files

    def paths(self, folder: Path) -> list[Path]:
        return [folder / name for name in ("report.md", "report.tex", *self._files)]

    def write(self, folder: Path) -> Path:
        """Write every file or none, and return the page's path."""
        contents = ["\n\n".join(self._markdown) + "\n", document(self._latex), *self._files.values()]
        paths = self.paths(folder)
        with replacing(*paths) as drafts:
            for path, draft, content in zip(paths, drafts, contents, strict=True):
                if isinstance(content, str):
                    draft.write_text(content, encoding="utf-8", errors="replace", newline="")
                else:
                    save_figure(content, draft, dpi=110, suffix=path.suffix)
        # IOHanalyzer reads a whole folder, so it would count the runs of an earlier and larger study too.
        for path in {*folder.glob(f"{FOLDER}/search-*/**/IOHprofiler_f*.*")} - {*paths}:
            path.unlink()
        return paths[0]

    def _add(self, markdown: str, latex: str) -> None:
        self._markdown.append(markdown)
        self._latex.append(latex)


def _markdown(header: list[str], rows: list[list[str]], bold: list[list[bool]]) -> str:
    body = [
        [f"**{escape_markdown(text)}**" if best else escape_markdown(text) for text, best in zip(*pair, strict=True)]
        for pair in zip(rows, bold, strict=True)
    ]
    lines = [list(map(escape_markdown, header)), ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def csv_text(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), None).itertuples(index=False)
    return "".join(map(csv_line, [table.columns, *cells]))


def best_of(values: pd.DataFrame, signs: Any, *, across: bool = False) -> pd.DataFrame:
    """Mark the best values of each column, or of each row, unless all tie. A sign is 1 if more is better, or -1."""
    gains = values.to_numpy(float, na_value=np.nan) * signs
    best = np.isclose(gains, np.fmax.reduce(gains, axis=int(across), keepdims=True), rtol=1e-12, atol=0)
    return pd.DataFrame(best & ~best.all(axis=int(across), keepdims=True), columns=values.columns)


def rounded(table: pd.DataFrame, styles: Mapping[str, str] = {}) -> pd.DataFrame:
    """Return the table as text for a reader."""

    def spell(column: pd.Series) -> list[str]:
        style = styles.get(str(column.name), ".3g" if column.dtype.kind == "f" else "")
        return ["-" if pd.isna(value) else format(value, style) for value in column]

    return pd.DataFrame({name: spell(table[name]) for name in table})
