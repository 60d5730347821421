"""The imbalance that is asked for, checked against the other targets."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from ..._checks import check_inputs, check_number
from ._terms import MEAN_IR_TOLERANCE


def check_imbalance(
    mean_ir: Any, frequencies: Any, n_labels: int, cardinality: float, tolerance: float, n_train: int
) -> tuple[float | None, tuple[float, ...] | None]:
    if mean_ir is not None and frequencies is not None:
        raise ValueError(f"mean_ir={mean_ir!r} and frequencies were both given, but frequencies fix MeanIR; give one")
    if frequencies is not None:
        shares = check_frequencies(frequencies, n_labels)
        # The other half of the tolerance is left for rounding to whole rows.
        if abs(sum(shares) - cardinality) > tolerance / 2 + 1e-9:
            raise ValueError(f"frequencies must sum to the cardinality ({cardinality:g}), but sum to {sum(shares):g}")
        return None, shares
    if mean_ir is None:
        return None, None
    try:
        mean_ir = check_number("mean_ir", mean_ir, 1)
    except ValueError as error:
        raise ValueError(f"{error}; 1 is the MeanIR of labels with equal frequencies") from None
    totals = range(
        max(round((cardinality - tolerance) * n_train), n_labels), round((cardinality + tolerance) * n_train) + 1
    )
    most = max((_highest_mean_ir(total, n_labels, n_train) for total in totals), default=1)
    if mean_ir * (1 - MEAN_IR_TOLERANCE) > most:
        raise ValueError(
            f"mean_ir={mean_ir:g} cannot be met with cardinality={cardinality:g}: {n_labels} labels that are each on "
            f"at least one of {n_train:,} training rows reach {most:.1f} at most"
        )
    return mean_ir, None


def check_frequencies(frequencies: Any, n_labels: int) -> tuple[float, ...]:
    if isinstance(frequencies, str | Mapping | Set) or not np.iterable(frequencies):
        raise ValueError(f"frequencies must be a list with each label's share of the rows, got {frequencies!r:.80}")
    shares = tuple(check_number(f"frequencies[{label}]", share, 0, 1) for label, share in enumerate(frequencies))
    if len(shares) != n_labels:
        raise ValueError(f"frequencies must have one value for each of n_labels={n_labels}, got {len(shares)}")
    return shares


def check_correlations(correlations: Any, frequencies: tuple[float, ...]) -> np.ndarray | None:
    """Return a symmetric copy, in which a constant label correlates with nothing."""
    if correlations is None:
        return None
    matrix, n_labels = check_inputs("correlations", correlations), len(frequencies)
    if matrix.shape != (n_labels, n_labels):
        raise ValueError(f"correlations must have the shape {n_labels, n_labels}, as n_labels asks, got {matrix.shape}")
    if len(wrong := np.argwhere((np.abs(matrix) > 1 + 1e-9) | (np.abs(matrix - matrix.T) > 1e-9))):
        row, column = wrong[0]
        raise ValueError(
            f"correlations must be symmetric and between -1 and 1, got {matrix[row, column]} in row {row}, "
            f"column {column}"
        )
    varies = ~np.isin(frequencies, (0, 1))
    return (matrix + matrix.T) / 2 * np.outer(varies, varies)


def _highest_mean_ir(total: int, n_labels: int, n_rows: int) -> float:
    """Every label gets one row, and the rest of the `total` fill as few labels as can hold them."""
    spare = min(total, n_labels * n_rows) - n_labels
    if (top := min(n_rows, 1 + spare)) == 1:
        return 1
    n_full, rest = divmod(spare, top - 1)
    return (n_full + (top / (1 + rest) + (n_labels - n_full - 1) * top if n_full < n_labels else 0)) / n_labels
