"""The papers' own figures, set beside ours."""

from pathlib import Path

import pandas as pd

from ..analysis._report import Report, formatted


def published(name: str) -> pd.DataFrame:
    """Return a table as its paper prints it."""
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def with_published(ours: pd.DataFrame, name: str, on: list[str]) -> pd.DataFrame:
    """Add the paper's value of each column, as `published_...`."""
    theirs = published(name).set_index(on).add_prefix("published_").reset_index()
    return ours.merge(theirs, on=on, how="left", validate="many_to_one")


def beside(table: pd.DataFrame, column: str, style: str) -> pd.Series:
    """Return our values, each followed by the paper's in brackets."""
    return formatted(table[column], style) + " (" + formatted(table[f"published_{column}"], style) + ")"


def side_by_side(table: pd.DataFrame, keys: list[str], styles: dict[str, str]) -> pd.DataFrame:
    """Return the columns `keys`, and those of `styles` beside the paper's."""
    return table[keys].assign(**{column: beside(table, column, style) for column, style in styles.items()})


def report_measures(report: Report, measured: pd.DataFrame, name: str, styles: dict[str, str]) -> None:
    """Add a paper's Table 1, in the paper's order, and say where our values differ at its precision."""
    ours = published(name)[["dataset"]].merge(measured[["dataset", *styles]])
    table = with_published(ours, name, ["dataset"])
    report.table("table-1", table, side_by_side(table, ["dataset"], styles))
    differing = [
        f"{column} of {dataset}"
        for column, style in styles.items()
        for dataset in table["dataset"][
            formatted(table[column], style) != formatted(table[f"published_{column}"], style)
        ]
    ]
    report.say(f"These differ from the paper's: {', '.join(differing)}." if differing else "All equal the paper's.")
