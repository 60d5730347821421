from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from deap_mlgen.evaluation import mean_ranks, post_hoc
from deap_mlgen.plots import plot_critical_difference, plot_ecdf


def results(seed, n_datasets=30, score="micro_f1"):
    source = np.random.default_rng(seed)
    values = np.linspace(0, 2, 6) + source.normal(size=(n_datasets, 6)) * [0.1, 3, 0.1, 2, 0.1, 1]
    wide = pd.DataFrame(values, columns=list("abcdef")).rename_axis("dataset_id").reset_index()
    return wide.melt("dataset_id", var_name="learner", value_name=score)


@pytest.mark.parametrize(("seed", "score"), [(0, "micro_f1"), (1, "hamming_loss"), (3, "micro_f1")])
def test_bars_join_exactly_the_pairs_that_do_not_differ(seed, score, ax):
    table = results(seed, score=score)
    plot_critical_difference(table, score, ax=ax)
    ranks, tests = mean_ranks(table, score), post_hoc(table, score)
    assert [text.get_text() for text in ax.texts] == [f"{name} ({rank:.2f})" for name, rank in ranks.items()]
    joined = {pair for line in ax.lines if line.get_marker() == "o" for pair in combinations(line.get_xdata(), 2)}
    alike = tests[tests["p_holm"] > 0.05]
    assert 0 < len(alike) < len(tests)
    assert joined == {tuple(sorted(ranks[[row.first, row.second]])) for row in alike.itertuples()}


def test_too_few_datasets_or_a_missing_cell_give_no_diagram(ax):
    with pytest.raises(ValueError, match="at least 6 datasets, got 5"):
        plot_critical_difference(results(0, 5), ax=ax)
    with pytest.raises(ValueError, match="no row for learner='a'"):
        plot_critical_difference(results(0)[1:], ax=ax)


@pytest.mark.parametrize(
    "columns",
    [
        {"seed": lambda table: table.dataset_id // 5},
        {"original": "yeast.arff", "dataset": lambda table: table.dataset_id.map({0: "yeast.arff"})},
    ],
    ids=["variants", "twins"],
)
def test_an_experiments_datasets_count_only_as_independent_problems(columns, ax):
    table = results(0).assign(problem_id="p", seed=lambda table: table.dataset_id, converged=True)
    assert "30 datasets" in plot_critical_difference(table, ax=ax).get_title()
    with pytest.raises(ValueError, match="compare_learners"):
        plot_critical_difference(table.assign(**columns), ax=ax)


def test_misses_keep_a_distribution_below_one(ax):
    runs = pd.DataFrame({"search": list("bbbbaa"), "evaluations_to_target": [300, None, 100, 2000, None, None]})
    first, second = plot_ecdf(runs, budget=1000, ax=ax).lines
    assert first.get_xydata().tolist() == [[50, 0], [100, 0.25], [300, 0.5], [1000, 0.5]]
    assert second.get_xydata().tolist() == [[50, 0], [1000, 0]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["b", "a"]


def test_a_success_at_an_unknown_time_is_not_drawn_as_a_miss(ax):
    with pytest.raises(ValueError, match="'a' runs on past its targets"):
        plot_ecdf(pd.DataFrame({"search": ["a"], "evaluations_to_target": [None], "converged": [True]}), ax=ax)
