import numpy as np
import pytest

from deap_mlgen import Ball, Box, Region
from deap_mlgen.challenges._geometry import hidden_pull, on_columns, with_hidden_pull
from deap_mlgen.hypothesis import Extent

CUBE = Extent(np.full(3, 0.5), np.full(3, 12**-0.5), np.zeros(3), np.ones(3))
SHAPES = [
    Region([0.4, 0.5, 0.6], [[1, -2, 0], [2, 1, 0]]),
    Ball([0.1, 0.8, 0], 0.5, [0, 1]),
    Box([0.2, -np.inf, -np.inf], [0.7, 0.6, np.inf]),
]
ROWS = np.random.default_rng(0).random((40_000, 5))


@pytest.mark.parametrize("shape", SHAPES)
def test_hidden_inputs_can_be_added_and_taken_away(shape):
    pulled = with_hidden_pull(on_columns(shape, 3, 5), np.array([-1.2, 0]), CUBE)
    assert hidden_pull(pulled, CUBE, 2) == pytest.approx([-1.2, 0], abs=1e-6)
    assert np.corrcoef(pulled.depth(ROWS), ROWS[:, 3])[0, 1] < -0.3
    assert on_columns(with_hidden_pull(pulled, np.zeros(2), CUBE), 5, 3) == shape
