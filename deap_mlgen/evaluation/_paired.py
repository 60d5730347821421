"""From a tidy table of results to one with a row for each dataset and a column for each learner."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._common.checks import check_choice

Columns = str | Sequence[str]
# A difference of two differences holds four rounded scores, each of which may come from a few operations.
_SINGLE_ROUNDING = 5e-7
_DOUBLE_ROUNDING = 1e-12


def pair_up(results: Any, column: str, compare: str, pair_by: Columns, average_over: Columns | None) -> pd.DataFrame:
    """Return the values of `column`, with the learners in order of first appearance and no cell missing.

    In `attrs["rounding"]` is the share of their size by which two values may differ through rounding alone.
    """
    if not isinstance(results, pd.DataFrame):
        raise ValueError(f"results must be a pandas DataFrame, got {type(results).__name__}; see pandas.read_csv")
    pairs = _as_list(pair_by)
    averaged = _as_list(average_over)
    if not pairs:
        raise ValueError("pair_by must name the column, or the columns, that tell one dataset from another")
    keys = [*pairs, *averaged, compare]
    table = _select(results, keys, column)
    if "fold" in pairs:
        warnings.warn(
            "folds share their training rows, so counting each as a dataset overstates significance; "
            "pass average_over='fold' instead",
            stacklevel=3,
        )
    repeated = table.duplicated(keys)
    if repeated.any():
        raise ValueError(
            f"results has more than one row for {_describe(table.loc[repeated, keys])}; name the column that tells "
            "them apart in average_over (folds or reruns of one dataset) or in pair_by (different datasets)"
        )
    wide = table.pivot(index=[*pairs, *averaged], columns=compare, values=column)[list(table[compare].unique())]
    for learner, values in wide.items():
        if values.isna().any():
            place = _describe(wide.index[values.isna()].to_frame())
            raise ValueError(
                f"results has no row for {compare}={learner!r} with {place}; add it, leave that dataset out for "
                f"every {compare}, or give pair_by columns whose values they all share"
            )
    if averaged:
        wide = wide.groupby(level=pairs).mean()
    wide.attrs["rounding"] = _rounding(table[column])
    return wide


def settle_misses(table: pd.DataFrame, missed: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows to compare, and a note on the datasets that missed their targets."""
    if missed is not None:
        check_choice("missed", missed, ("drop", "keep"))
    # With no learners, a miss is a search's result.
    if "learner" not in table or "converged" not in table or not table["converged"].eq(False).any():
        return table, []
    off_target = table["converged"].eq(False)
    ids = table.get("dataset_id", table.index)
    count = f"{ids[off_target].nunique()} of the {ids.nunique()} datasets missed their targets"
    if missed == "keep":
        return table, [f"{count}, and are taken as they are"]
    if off_target.all():
        raise ValueError(f'{count}; change the settings, or take them with --missed keep (in Python, missed="keep")')
    if missed == "drop":
        return table[~off_target], [f"{count}, and are left out"]
    raise ValueError(
        f"{count}, so they are not what their settings say; leave them out with --missed drop, or "
        'take them as they are with --missed keep (in Python, missed="drop" or "keep")'
    )


def _rounding(values: pd.Series) -> float:
    """Single precision shows in the values themselves, also where a table has widened them since."""
    mantissas = np.frexp(values[values % 1 != 0])[0]  # whole numbers are exact
    is_single = (mantissas * 2**24 % 1 == 0) & (mantissas * 2**12 % 1 != 0)  # and so are halves, quarters and the like
    return _SINGLE_ROUNDING if is_single.any() else _DOUBLE_ROUNDING


def with_columns(results: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the table with its index's levels among its columns, which must then have each of `names` once."""
    results = results.reset_index([name for name in results.index.names if name not in (None, *results)])
    for name in names:
        if list(results).count(name) != 1:
            raise ValueError(f"results must have one column named {name!r}; it has {', '.join(map(repr, results))}")
    return results


def _select(results: pd.DataFrame, keys: list[str], column: str) -> pd.DataFrame:
    """Return the key columns as plain objects, so that no unused category counts, and `column` as finite floats."""
    names = [*keys, column]
    results = with_columns(results, names)
    if len(set(names)) < len(names):
        raise ValueError(f"a column is named twice among pair_by, average_over, compare and the score: {names}")
    if results.empty:
        raise ValueError("results has no rows")
    table = results[keys].astype(object).reset_index(drop=True)
    for name in keys:
        if table[name].isna().any():
            raise ValueError(f"the column {name!r} has empty cells; fill them in, or drop those rows")
    table[column] = pd.to_numeric(results[column], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    wrong = ~np.isfinite(table[column].to_numpy())
    if wrong.any():
        raise ValueError(
            f"{column} must be a finite number, got {results[column][wrong].tolist()[0]!r} for "
            f"{_describe(table.loc[wrong, keys])}; mend it, or leave that dataset out for every {keys[-1]}"
        )
    return table


def _as_list(names: Any) -> list[str]:
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]


def _describe(rows: pd.DataFrame) -> str:
    return ", ".join(f"{name}={values.tolist()[0]!r}" for name, values in rows.items())
