"""Names for what the rows of results.csv have in common, from the settings in which they differ."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ...generator import SETTINGS
from ..spec._problems import INPUTS, ORIGINAL

if TYPE_CHECKING:
    import pandas as pd


def varied(table: "pd.DataFrame", names: Iterable[str]) -> list[str]:
    return [name for name in names if name in table and table[name].nunique(dropna=False) > 1]


def data_settings(generated: "pd.DataFrame") -> list[str]:
    """Return the columns in which the settings of these generated datasets differ."""
    files = [name for name in generated if name.partition("_")[0] in (ORIGINAL, INPUTS) and name not in SETTINGS]
    values = [name for name in generated if name.startswith(("target_", "base_"))]
    settings = [name for name in SETTINGS if name != "targets" or not varied(generated, values)]
    return varied(generated, [*files, *settings, *values, "vary"])


def describe_rows(table: "pd.DataFrame", names: list[str]) -> list[str]:
    """Return each row's values, as in `n_labels=10 noise=0.01`."""
    rows = table[names].astype(object).to_numpy().tolist()
    return [" ".join(f"{name}={as_typed(value)}" for name, value in zip(names, row, strict=True)) for row in rows]


def as_typed(value: Any) -> str:
    """Return a cell of results.csv as a spec would have it."""
    if value is None or value != value:
        return "none"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
