"""What the rows of results.csv have in common: their settings, and the problem that they are variants of."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..._common.labels import label_rows
from ...generator import SETTINGS

if TYPE_CHECKING:
    from pandas import DataFrame, Series


def column(table: "DataFrame", name: str) -> "Series":
    """Return a column, which is empty if the experiment has no use for it."""
    return table.reindex(columns=[name])[name]


def varied(table: "DataFrame", names: Iterable[str]) -> list[str]:
    return [name for name in names if column(table, name).nunique(dropna=False) > 1]


def differing(table: "DataFrame", group: str, names: Iterable[str]) -> list[str]:
    """Return the columns that take several values within one group."""
    return [name for name in names if column(table, name).groupby(table[group]).nunique(dropna=False).max() > 1]


def data_settings(generated: "DataFrame") -> list[str]:
    """Return the columns in which the settings of these generated datasets differ."""
    files = generated.filter(regex="^(original|inputs)(_|$)")
    values = varied(generated, generated.filter(regex="^(target|base)_"))
    names = dict.fromkeys([*files, "winner", "loser", "duel_score", "difficulty", *SETTINGS, *values, "vary"])
    return varied(generated, [name for name in names if name != "targets" or not values])


def problem_of(table: "DataFrame") -> "Series":
    """Return each row's independent problem, which is the unit of a test, as the id of its first dataset.

    Datasets that were generated from one seed are variants of one problem, and so are the files with one `origin`,
    which the earliest tables lack.
    """
    file = table.get("origin", table.get("file", table["dataset_id"]))
    seed = column(table, "seed").astype(str).where(column(table, "problem_id").notna(), file)
    origins = [seed, *(column(table, name) for name in ("sheet", "original", "inputs"))]
    return table["dataset_id"].groupby(origins, dropna=False).transform("first")


def describe_rows(table: "DataFrame", names: list[str]) -> list[str]:
    """Return the values in which each row differs, as in `n_labels=10 cardinality=1.87`.

    What follows from a twin's original or from a `[vary]` table is named only if it tells more rows apart.
    """
    rows = table[names].reset_index(drop=True)
    for name in rows.filter(regex="^(?!original$)" if "original" in names else "^(base_|vary$)"):
        fewer = rows.drop(columns=name)
        if fewer.duplicated().equals(rows.duplicated()):
            rows = fewer
    return [label or "generated" for label in label_rows(list(rows.to_dict("index").values()))]


def whole_means(rows: "DataFrame", by: list[str], values: list[str]) -> "DataFrame":
    """Return each group's means. One that lacks a part is missing."""
    groups = rows.groupby(by, sort=False)[values]
    return groups.mean().where(groups.count().eq(groups.size(), axis=0)).reset_index()
