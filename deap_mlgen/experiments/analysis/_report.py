"""A report: one Markdown page, with a CSV file for each table and a PNG file for each figure."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..._files import replacing


class Report:
    def __init__(self, title: str) -> None:
        self._paragraphs = [f"# {title}"]
        self._files: dict[str, pd.DataFrame | Figure] = {}

    def heading(self, text: str) -> None:
        self._paragraphs.append(f"## {text}")

    def say(self, text: str) -> None:
        self._paragraphs.append(text)

    def table(self, name: str, values: pd.DataFrame, shown: pd.DataFrame) -> None:
        """Add `values` as a file with every digit, and `shown` to the page."""
        self._files[f"{name}.csv"] = values
        self._paragraphs.append(markdown(shown))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        self._files[f"{name}.png"] = figure
        self._paragraphs += [f"![{caption}]({name}.png)", caption]

    def paths(self, folder: Path) -> list[Path]:
        return [folder / name for name in ("report.md", *self._files)]

    def write(self, folder: Path) -> Path:
        """Write every file or none, and return the page's path."""
        with replacing(*self.paths(folder)) as (draft, *drafts):
            draft.write_text("\n\n".join(self._paragraphs) + "\n", encoding="utf-8")
            for path, content in zip(drafts, self._files.values(), strict=True):
                if isinstance(content, Figure):
                    content.savefig(path, format="png", dpi=110)
                else:
                    content.to_csv(path, index=False)
        return self.paths(folder)[0]


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join('' if pd.isna(cell) else str(cell) for cell in row)} |" for row in rows)
