"""The papers' own figures, set beside ours."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..analysis._report import Report


def published(name: str) -> pd.DataFrame:
    """Return a table as its paper prints it."""
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def with_published(ours: pd.DataFrame, name: str, on: list[str]) -> pd.DataFrame:
    """Add the paper's value of each column, as `published_...`."""
    theirs = published(name).set_index(on).add_prefix("published_").reset_index()
    return ours.merge(theirs, on=on, how="left", validate="many_to_one")


def beside(table: pd.DataFrame, column: str, style: str) -> list[str]:
    """Return our values, each followed by the paper's in brackets."""

    def spell(value: Any) -> str:
        return "-" if pd.isna(value) else format(value, style)

    pairs = zip(table[column], table[f"published_{column}"], strict=True)
    return [f"{spell(ours)} ({spell(theirs)})" for ours, theirs in pairs]


def report_measures(report: Report, measured: pd.DataFrame, name: str, styles: dict[str, str]) -> None:
    """Add a paper's Table 1, in the paper's order, and say where our values differ at its precision."""
    order = published(name)["dataset"]
    table = order.to_frame().merge(measured[["dataset", *styles]]).pipe(with_published, name, ["dataset"])
    cells = {column: beside(table, column, style) for column, style in styles.items()}
    report.table("table-1", table, pd.DataFrame({"dataset": table["dataset"], **cells}))
    differing = [
        f"{column} of {dataset}"
        for column, style in styles.items()
        for dataset, ours, theirs in table[["dataset", column, f"published_{column}"]].itertuples(index=False)
        if format(ours, style) != format(theirs, style)
    ]
    report.say(f"These differ from the paper's: {', '.join(differing)}." if differing else "All equal the paper's.")
