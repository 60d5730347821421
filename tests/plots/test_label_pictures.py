import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold

from deap_mlgen import Dataset, twin
from deap_mlgen.datasets import write_dataset
from deap_mlgen.plots import plot_correlations, plot_folds, plot_frequencies

Y = np.array([[1, 1, 0], [0, 1, 0], [0, 1, 1], [1, 1, 0], [0, 0, 1], [0, 1, 1]])
NAMES = ["rare", "common", "half"]
DATASET = Dataset(np.arange(6.0)[:, None], Y, label_names=NAMES)


def ticks(ax):
    return [text.get_text() for text in ax.get_xticklabels()]


def heights(ax):
    return [[bar.get_height() for bar in bars] for bars in ax.containers]


def cells(ax):
    return ax.images[0].get_array().filled(np.nan)


def off_diagonal(matrix):
    return np.where(np.eye(len(matrix)), np.nan, matrix)


@pytest.mark.parametrize("kind", ["dataset", "frame", "file", "array", "sparse"])
def test_bars_are_the_shares_with_the_commonest_first(kind, ax, tmp_path):
    write_dataset(DATASET, tmp_path / "data.arff")
    named = {"dataset": DATASET, "frame": pd.DataFrame(Y, columns=NAMES), "file": tmp_path / "data.arff"}
    assert plot_frequencies((named | {"array": Y, "sparse": sparse.csr_array(Y)})[kind], ax=ax) is ax
    np.testing.assert_allclose(heights(ax), [[5 / 6, 3 / 6, 2 / 6]])
    assert ticks(ax) == (["common", "half", "rare"] if kind in named else ["y1", "y2", "y0"])


def test_a_saved_benchmark_shows_the_split_asked_for(small_benchmark, ax, tmp_path):
    small_benchmark.save(tmp_path / "benchmark.npz")
    plot_frequencies(tmp_path, split="test", ax=ax)
    np.testing.assert_allclose(heights(ax)[0], np.sort(small_benchmark.test.Y.mean(axis=0))[::-1])
    assert "600 test rows" in ax.get_title()


def test_an_original_is_paired_by_name_and_not_by_column(ax):
    plot_frequencies(pd.DataFrame(Y[:4], columns=NAMES)[NAMES[::-1]], DATASET, ax=ax)
    np.testing.assert_allclose(heights(ax), [[5 / 6, 3 / 6, 2 / 6], [1, 1 / 4, 2 / 4]])
    assert "at most 25 percentage points" in ax.get_title()


def test_clustering_moves_the_names_with_the_cells(ax):
    columns = np.random.default_rng(0).random((80, 3)) < 0.4
    frame = pd.DataFrame(np.hstack([columns, columns]), columns=["a", "b", "c", "A", "B", "C"])
    order = ticks(plot_correlations(frame, ax=ax))
    np.testing.assert_allclose(cells(ax), off_diagonal(frame[order].corr()), atol=1e-6)
    assert [name.lower() for name in order[::2]] == [name.lower() for name in order[1::2]]


def test_a_constant_label_is_blank_and_not_uncorrelated(ax):
    plot_correlations(np.column_stack([Y, np.ones(6)]), cluster=False, ax=ax)
    assert np.isnan(cells(ax)).all(axis=1).tolist() == [False, False, False, True]


@pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
def test_a_twin_brings_its_original_and_the_error_of_its_report(ax):
    benchmark = twin(DATASET, n_train=100, fit="splits", random_state=0)
    left, right = plot_correlations(benchmark, cluster=False, ax=Figure(figsize=(10, 5)).subplots(1, 2))
    np.testing.assert_allclose(cells(left), off_diagonal(np.corrcoef(Y.T)), atol=1e-6)
    np.testing.assert_allclose(cells(right), off_diagonal(np.corrcoef(benchmark.train.Y.T)), atol=1e-6)
    assert left.images[0].get_clim() == right.images[0].get_clim()
    assert f"{benchmark.report['splits']['train']['correlation_error']:.4f}" in right.get_title()
    expected = [each.mean(axis=0)[[1, 2, 0]] for each in (Y, benchmark.train.Y)]
    np.testing.assert_allclose(heights(plot_frequencies(benchmark, ax=ax)), expected)


def test_a_pair_on_one_axes_has_the_original_below_the_diagonal(ax):
    plot_correlations(Y[1:], Y, cluster=False, ax=ax)
    np.testing.assert_allclose(np.tril(cells(ax), -1), np.tril(np.corrcoef(Y.T), -1), atol=1e-6)
    np.testing.assert_allclose(np.triu(cells(ax), 1), np.triu(np.corrcoef(Y[1:].T), 1), atol=1e-6)


@pytest.mark.parametrize("folds", [KFold(2), [[0, 1, 2], [3, 4, 5]]])
def test_a_dot_is_a_folds_count_minus_its_even_share(folds, ax):
    plot_folds(DATASET, folds, ax=ax)
    assert ticks(ax) == ["common", "half", "rare"]
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), [3 - 2.5, 1 - 1.5, 0, 2 - 2.5, 2 - 1.5, 0], atol=1e-12)


def test_a_splitter_gets_the_datasets_groups(ax):
    plot_folds(Dataset(DATASET.X, Y, groups=[0, 1, 1, 0, 1, 1]), GroupKFold(2), ax=ax)
    # Rows 0 and 3 have the commonest label twice, the next never, and the rarest twice.
    np.testing.assert_allclose(ax.lines[-1].get_ydata()[3:], [2 - 5 / 3, 0 - 1, 2 - 2 / 3])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: plot_frequencies(2 * Y, ax=ax), "only 0 and 1"),
        (lambda ax: plot_frequencies(Y[:0], ax=ax), "at least one row"),
        (lambda ax: plot_frequencies("absent.arff", ax=ax), "no such file"),
        (lambda ax: plot_frequencies(Y, Y[:, :2], ax=ax), "same labels, got 3 and 2"),
        (lambda ax: plot_frequencies(pd.DataFrame(Y, columns=list("abc")), DATASET, ax=ax), "'a' where the other"),
        (lambda ax: plot_frequencies(Y, split="test", ax=ax), "Benchmark only"),
        (lambda ax: plot_frequencies(Y, ax=[ax, ax]), "one matplotlib Axes"),
        (lambda ax: plot_correlations(Y[:, :1], ax=ax), "needs 2 to"),
        (lambda ax: plot_correlations(Y, limit=0, ax=ax), "above 0"),
        (lambda ax: plot_folds(Y, [[0, 6]], ax=ax), "has row 6"),
    ],
)
def test_bad_input_is_refused_before_anything_is_drawn(draw, message, ax):
    with pytest.raises(ValueError, match=message):
        draw(ax)
    assert not ax.has_data()


def test_only_a_twin_is_called_one_and_noise_is_named(small_benchmark, ax):
    plot_frequencies(small_benchmark, small_benchmark.test, ax=ax)
    texts = [text.get_text() for text in ax.get_legend().get_texts()]
    assert texts == ["original, 600 rows", "data, 400 training rows with 2% noise"]
