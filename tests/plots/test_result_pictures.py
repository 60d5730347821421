from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import tools
from sklearn.model_selection import KFold

from deap_mlgen.evaluation import cross_validate
from deap_mlgen.experiments import load_results
from deap_mlgen.plots import plot_convergence, plot_learners

SCORES = pd.DataFrame(
    {
        "dataset_id": [*"abcd", *"dcba"],
        "learner": ["one"] * 4 + ["two"] * 4,
        "n_labels": [5, 5, 9, 9, 9, 9, 5, 5],
        "micro_f1": [0.1, 0.2, 0.3, 0.4, 0.4, 0.25, 0.6, 0.5],
    }
)


def logbook(*records):
    book = tools.Logbook()
    for record in records:
        book.record(**record)
    return book


def test_a_line_counts_evaluations_and_moves_and_breaks_between_stages(ax):
    fields = ("run", "stage", "nevals", "nmoves", "min")
    values = [(0, 0, 10, 0, 4.0), (0, 0, 5, 100, 1.0), (1, 1, 10, 0, 9.0), (1, 1, 5, 0, 0.0)]
    plot_convergence(logbook(*(dict(zip(fields, each, strict=True)) for each in values)), ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines[:2]] == [[[10, 4], [115, 1]], [[125, 9], [130, 0]]]
    assert ax.get_ylim()[0] < 0


def test_a_chapter_of_deaps_multistatistics_is_drawn_when_named(ax):
    book = logbook({"gen": 0, "fit": {"max": (2.0,)}}, {"gen": 5, "fit": {"max": (3.0,)}})
    with pytest.raises(ValueError, match=r"its chapters are .'fit'"):
        plot_convergence(book, ax=ax)
    plot_convergence(book, x="generations", statistic="max", chapter="fit", ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[0, 2], [5, 3]]


def test_an_experiments_line_ends_at_the_loss_in_its_table(ax):
    results = load_results(Path(__file__).parents[1] / "samples" / "experiment-v1")
    row = results.table.iloc[0]
    assert plot_convergence(results, ax=ax).lines[0].get_xydata()[-1].tolist() == [row["evaluations"], row["best_loss"]]


def test_losses_of_two_recipes_are_not_drawn_on_one_scale(small_benchmark, ax):
    other = replace(small_benchmark, report={"settings": {"search": {"recipe": "paper"}}})
    with pytest.raises(ValueError, match="differ in recipe"):
        plot_convergence([small_benchmark, other], ax=ax)


@pytest.mark.parametrize(("score", "above"), [("micro_f1", "two better on 2"), ("hamming_loss", "one better on 2")])
def test_points_pair_by_dataset_and_each_side_names_its_winner(score, above, ax):
    plot_learners(SCORES.rename(columns={"micro_f1": score}), score=score, color_by="n_labels", ax=ax)
    points = [each.get_offsets().tolist() for each in ax.collections]
    assert points == [[[0.1, 0.5], [0.2, 0.6]], [[0.3, 0.25], [0.4, 0.4]]]
    assert (ax.texts[1].get_text(), ax.get_title()) == (above, "4 datasets, 1 tie")


def test_an_empty_setting_is_a_colour_of_its_own(ax):
    plot_learners(SCORES.assign(mean_ir=SCORES.n_labels.map({SCORES.n_labels.min(): 5.0})), color_by="mean_ir", ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["5", "none"]


@pytest.fixture(scope="module")
def evaluated(small_benchmark):
    return {
        name: cross_validate(small_benchmark.train, name, cv=KFold(3), random_state=0) for name in ("lp", "br-tree")
    }


def test_one_datasets_results_give_a_point_for_each_fold_and_several_one_for_each_dataset(evaluated, ax):
    by_fold = np.transpose([[fold["micro_f1"] for fold in result.fold_scores] for result in evaluated.values()])
    np.testing.assert_allclose(plot_learners(evaluated, ax=ax).collections[-1].get_offsets(), by_fold)
    assert ax.get_title() == "3 folds"
    plot_learners({"a": evaluated, "b": evaluated}, "br-tree", "lp", ax=ax)
    np.testing.assert_allclose(ax.collections[-1].get_offsets(), [by_fold.mean(axis=0)[::-1]] * 2)


def test_results_of_other_folds_or_rules_are_not_paired(evaluated, ax):
    lp = evaluated["lp"]
    for other, message in [(replace(lp, folds=lp.folds[::-1]), "different rows"), (replace(lp, beta=2), "of beta")]:
        with pytest.raises(ValueError, match=message):
            plot_learners({"lp": lp, "other": other}, ax=ax)


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        (SCORES[:-1], {}, "no row for learner='two'"),
        (SCORES, {"first": "one", "second": "three"}, "results has .'one', 'two'"),
        (SCORES, {"first": "one"}, "name the two"),
        (SCORES, {"color_by": "micro_f1"}, "one value for each dataset"),
        ("results.csv", {}, "load_results"),
    ],
)
def test_results_that_cannot_be_paired_are_refused(results, options, message, ax):
    with pytest.raises(ValueError, match=message):
        plot_learners(results, ax=ax, **options)
