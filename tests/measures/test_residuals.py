import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from deap_mlgen import measures
from deap_mlgen.measures import LabelBits

RNG = np.random.default_rng(0)
P = RNG.random((300, 5))
Y = (np.where(RNG.random((300, 5)) < 0.5, RNG.random((300, 1)), RNG.random((300, 5))) < P).astype(int)


@pytest.mark.parametrize("form", [np.asarray, np.bool_, sparse.csr_matrix, pd.DataFrame, LabelBits.of])
def test_both_measures_follow_their_formulas(form):
    pairs = list(itertools.combinations(range(5), 2))
    sizes = [abs(np.corrcoef(Y[:, i] - P[:, i], Y[:, j] - P[:, j])[0, 1]) for i, j in pairs]
    weights = [Y[:, i] @ Y[:, j] for i, j in pairs]
    assert measures.conditional_dependency(form(Y), P) == pytest.approx(np.average(sizes, weights=weights))
    assert measures.uncertainty(form(Y), P) == pytest.approx(((Y - P) ** 2).mean(axis=0).sum() / Y.var(axis=0).sum())


def test_frequencies_explain_nothing_and_the_labels_explain_everything():
    frequencies = np.tile(Y.mean(axis=0), (len(Y), 1))
    assert measures.uncertainty(Y, frequencies) == pytest.approx(1)
    assert measures.conditional_dependency(Y, frequencies) == pytest.approx(measures.dependency(Y))
    assert (measures.uncertainty(Y, Y), measures.conditional_dependency(Y, Y)) == (0, 0)


def test_constant_labels_have_no_uncertainty_to_share_and_no_correlation():
    ones, guesses = np.ones((300, 2)), np.full((300, 2), 0.9)
    assert math.isnan(measures.uncertainty(ones, guesses))
    assert measures.conditional_dependency(ones, guesses) == 0


@pytest.mark.parametrize("measure", [measures.uncertainty, measures.conditional_dependency])
@pytest.mark.parametrize(
    ("wrong", "message"),
    [(P[:1], "shape of Y"), (P - 1, "between 0 and 1"), (P + 1, "between"), (P * np.nan, "finite")],
)
def test_what_is_not_a_probability_for_each_cell_is_refused(measure, wrong, message):
    with pytest.raises(ValueError, match=message):
        measure(Y, wrong)


@pytest.mark.parametrize("measure", [measures.uncertainty, measures.conditional_dependency])
def test_frames_whose_columns_or_rows_are_in_another_order_are_refused(measure):
    Y = pd.DataFrame({"a": [1, 1, 0], "b": [0, 1, 1]})
    P = 0.1 + 0.8 * Y
    assert measure(Y, P) == measure(Y.to_numpy(), P.to_numpy())
    with pytest.raises(ValueError, match="'a' in one and 'b' in the other"):
        measure(Y, P[["b", "a"]])
    with pytest.raises(ValueError, match="index in a different order"):
        measure(Y, P[::-1])
