"""Find the rows inside a region in single precision, and tell when rounding could have changed the answer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..._common.compile import helper

MOST_INPUTS = 64  # with more, the bound on the rounding leaves a row in doubt too often


@intrinsic
def _inside(context: Any, block: Any, planes: Any, slack: Any) -> Any:
    """Return a bit for each of 64 rows that is `slack` inside every plane, and one for each that is nearly so.

    The rows are one vector, which stays in registers; a plain loop stores it after every input.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, planes = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(2))
        vector, lanes = ir.VectorType(ir.FloatType(), 64), ir.VectorType(ir.IntType(32), 64)

        def spread(number: Any) -> Any:
            first = builder.insert_element(vector(None), number, lanes.element(0))
            return builder.shuffle_vector(first, first, lanes(None))

        n_planes, width = cgutils.unpack_tuple(builder, planes.shape)
        lines = builder.bitcast(block.data, vector.as_pointer())
        depths = cgutils.alloca_once_value(builder, spread(vector.element(np.inf)))
        with cgutils.for_range(builder, n_planes) as plane:
            weights = builder.gep(planes.data, [builder.mul(plane.index, width)])
            heights = cgutils.alloca_once_value(builder, vector(None))
            with cgutils.for_range(builder, width) as line:
                weight = spread(builder.load(builder.gep(weights, [line.index])))
                term = builder.fmul(weight, builder.load(builder.gep(lines, [line.index]), align=4), flags=["contract"])
                builder.store(builder.fadd(builder.load(heights), term, flags=["contract"]), heights)
            new, old = builder.load(heights), builder.load(depths)
            builder.store(builder.select(builder.fcmp_ordered("<", new, old), new, old), depths)
        levels = spread(arguments[2]), spread(builder.fneg(arguments[2]))
        bits = [builder.fcmp_ordered(">", builder.load(depths), level) for level in levels]
        return context.make_tuple(builder, signature.return_type, [builder.bitcast(b, ir.IntType(64)) for b in bits])

    signature = types.UniTuple(types.uint64, 2)(block, planes, types.float32)
    return (signature, generate) if block == planes == types.float32[:, ::1] else None


@helper
def round_rows(rows: np.ndarray, start: int, blocks: np.ndarray) -> float:
    """Fill a block for each 64 rows from `start` on, with a last line of ones. Return a bound on their values."""
    largest = 0
    for word in range(len(blocks)):
        for feature in range(len(rows)):
            line, rounded = rows[feature, start + 64 * word :], blocks[word, feature]
            for row in range(64):
                rounded[row] = line[row]
                largest = max(largest, int(np.float64(abs(line[row])).view(np.int64)))  # as integers, it vectorises
        for row in range(64):
            blocks[word, len(rows), row] = 1
    return np.int64(largest).view(np.float64)


@helper
def screen(blocks: np.ndarray, reach: float, shape: np.ndarray, planes: np.ndarray, column: np.ndarray) -> bool:
    """Clear the bits of the rows outside a region, and return True, unless a row is too near a face to be sure.

    `reach` is what `round_rows` returned, and `planes` is room for the faces.
    """
    n_features, heaviest, farthest = shape.shape[1], 0.0, 0.0
    for face in range(len(planes)):
        offset, weight = 0.0, 0.0
        for feature in range(n_features):
            planes[face, feature] = shape[face + 1, feature]
            offset -= shape[face + 1, feature] * shape[0, feature]
            weight += abs(shape[face + 1, feature])
        planes[face, n_features], heaviest = offset, max(heaviest, weight)
    for feature in range(n_features):
        farthest = max(farthest, abs(shape[0, feature]))
    # Twice the most that rounding can move a height. The ones cover underflow, and a slack under 1 rules out overflow.
    slack = (n_features + 4) * 2.0**-23 * (1 + heaviest) * (1 + reach + farthest)
    if not slack < 1:
        return False
    for word in range(len(column)):
        surely, nearly = _inside(blocks[word], planes, np.float32(slack))
        column[word] &= nearly
        if column[word] & ~surely:
            return False
    return True
