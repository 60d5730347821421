import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

from deap_mlgen import measures
from deap_mlgen.datasets import Dataset
from deap_mlgen.evaluation import cross_validate, holdout, score

# animal > dog, animal > cat, pet > dog
NAMES = ["animal", "pet", "dog", "cat"]
GRAPH = {"dog": ["animal", "pet"], "cat": "animal"}
BY_INDEX = {2: [0, 1], 3: 0}
TRUE = np.array([[1, 1, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0], [1, 0, 0, 0]])
PREDICTED = np.array([[0, 0, 0, 1], [1, 0, 1, 0], [0, 1, 0, 0], [1, 1, 1, 1]])
# With their ancestors, the predictions have 2 + 3 + 1 + 4 labels, of which 1 + 1 + 1 + 1 are among the 7 true ones.
BY_HAND = 2 * 4 / (10 + 7)


class Copier(BaseEstimator):
    """It predicts its inputs."""

    def fit(self, X, Y):
        return self

    def predict(self, X):
        return X.astype(int)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, measures.LabelBits.of])
def test_violations_is_the_share_of_rows_that_break_any_rule(form):
    Y = form(PREDICTED)
    assert measures.violations(Y, hierarchy=BY_INDEX) == 2 / 4
    assert measures.violations(Y, exclusive=[["y2", "y3"]]) == 1 / 4
    assert measures.violations(Y, hierarchy=BY_INDEX, exclusive=[[2, 3]]) == 3 / 4
    assert measures.violations(Y) == 0


def test_a_frame_gives_its_labels_by_name_even_if_the_names_are_numbers():
    assert measures.violations(pd.DataFrame(PREDICTED, columns=NAMES).iloc[:, ::-1], hierarchy=GRAPH) == 2 / 4
    assert measures.violations(pd.DataFrame([[1, 0]], columns=[1, 0]), hierarchy={0: 1}) == 0


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"hierarchy": {1: 4}}, "names 4"),
        ({"hierarchy": {1: -1}}, "names -1"),
        ({"hierarchy": {"dog": 0}}, "names 'dog'"),
        ({"hierarchy": {0: 1, 1: [2, 0]}}, "'y0' > 'y1' > 'y0'"),
        ({"hierarchy": 3}, "must be a dict"),
        ({"exclusive": [0, 1]}, "list of groups"),
        ({"exclusive": [[1, "y1"]]}, "two or more"),
    ],
)
def test_bad_rules_are_refused(rules, message):
    with pytest.raises(ValueError, match=message):
        measures.violations(TRUE, **rules)


def test_hierarchical_f1_of_a_graph_counts_each_ancestor_once():
    scores = score(TRUE, PREDICTED, hierarchy=BY_INDEX)
    assert (scores["hierarchical_f1"], scores["violations"]) == pytest.approx((BY_HAND, 2 / 4))
    assert "violations" not in score(TRUE, PREDICTED)


def test_hierarchical_f1_of_a_tree_is_the_f1_of_its_paths():
    rng = np.random.default_rng(0)
    parents = {child: int(rng.integers(child)) for child in range(3, 40)}

    def on_paths(label):
        return {label} | (on_paths(parents[label]) if label in parents else set())

    true, predicted = rng.random((2, 50, 40)) < 0.06
    first, second = ({(row, up) for row, label in np.argwhere(Y) for up in on_paths(label)} for Y in (true, predicted))
    expected = 2 * len(first & second) / (len(first) + len(second))
    assert score(true, sparse.csr_array(predicted), hierarchy=parents)["hierarchical_f1"] == pytest.approx(expected)


def test_both_protocols_score_by_the_hierarchy_of_the_dataset():
    dataset = Dataset(PREDICTED, TRUE, label_names=NAMES, label_parents=GRAPH)
    doubled = dataset.take([0, 1, 2, 3] * 2)
    for result in (
        holdout((dataset, None, dataset), Copier(), preprocess=False),
        cross_validate(doubled, Copier(), cv=[(range(4), range(4, 8))], preprocess=False),
    ):
        assert (result.scores["hierarchical_f1"], result.scores["violations"]) == pytest.approx((BY_HAND, 2 / 4))


def test_flat_labels_have_neither_score():
    pair = PREDICTED, TRUE
    scores = holdout((pair, None, pair), Copier(), preprocess=False, scores=["hierarchical_f1", "violations"]).scores
    assert np.isnan([scores["hierarchical_f1"], scores["violations"]]).all()
    scores = score(TRUE, PREDICTED, exclusive=[[2, 3]])
    assert (np.isnan(scores["hierarchical_f1"]), scores["violations"]) == (True, 1 / 4)


def test_describe_gives_the_depth_and_the_violations_of_a_hierarchy():
    found = measures.describe(Dataset(TRUE, PREDICTED, label_names=NAMES, label_parents=GRAPH | {"pet": "animal"}))
    assert (found["hierarchy_depth"], found["hierarchy_violations"]) == (3, 3 / 4)
    assert measures.describe(Dataset(TRUE, TRUE))["hierarchy_depth"] is None
