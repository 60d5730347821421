"""Sums of a matrix's rows, in an order that no processor and no thread count can change."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..._common.compile import helper

LANES = 4


@intrinsic
def _add_lanes(context: Any, target: Any, source: Any, start: Any, factor: Any) -> Any:
    """Add `factor * source[start : start + LANES]` to the same part of `target`, as one vector of doubles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        arrays = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(2))
        to, origin = (builder.bitcast(builder.gep(array.data, [arguments[2]]), vector.as_pointer()) for array in arrays)
        factors = ir.Constant(vector, None)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[3], ir.IntType(32)(lane))
        product = builder.fmul(factors, builder.load(origin, align=8))
        builder.store(builder.fadd(builder.load(to, align=8), product), to, align=8)

    return (
        (types.void(target, source, types.intp, types.float64), generate)
        if target == source == types.float64[::1]
        else None
    )


@helper
def add_short_row(target: np.ndarray, source: np.ndarray, factor: float) -> None:
    """Add `factor * source` to `target`, whose length is a multiple of LANES.

    On a few dozen numbers, the compiler's own vector loop spends most of its time on its checks and its remainder.
    """
    for start in range(0, len(target), LANES):
        _add_lanes(target, source, start, factor)


@helper
def add_rows(matrix: np.ndarray, rows: np.ndarray, factors: np.ndarray, total: np.ndarray) -> None:
    """Add `factors @ matrix[rows]` to `total`, one row after another. Four share each pass over `total`."""
    n_grouped = len(rows) // 4 * 4
    for i in range(0, n_grouped, 4):
        a, b, c, d = matrix[rows[i]], matrix[rows[i + 1]], matrix[rows[i + 2]], matrix[rows[i + 3]]
        of_a, of_b, of_c, of_d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(len(total)):
            total[j] = total[j] + of_a * a[j] + of_b * b[j] + of_c * c[j] + of_d * d[j]
    for i in range(n_grouped, len(rows)):
        a, of_a = matrix[rows[i]], factors[i]
        for j in range(len(total)):
            total[j] += of_a * a[j]
