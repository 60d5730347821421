import numpy as np
import pandas as pd
import pytest
from matplotlib.contour import ContourSet
from reference import generate_quietly
from scipy import sparse

from deap_mlgen import Hypothesis, Region, Search, Stage, generate
from deap_mlgen.hypothesis import Jitter, Rules, Shape
from deap_mlgen.plots import plot_regions

RIGHT, ABOVE = Region([0.7, 0.5], [[1, 0]]), Region([0.5, 0.2], [[0, 1]])
OUTSIDE = Region([2, 2], [[1, 1]])


def drawn(ax, *, filled):
    return [each.get_paths()[0] for each in ax.collections if isinstance(each, ContourSet) and each.filled == filled]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_first_input_runs_across_and_the_second_up(ax):
    right, above = drawn(plot_regions([RIGHT, ABOVE], ax=ax), filled=True)
    np.testing.assert_allclose(right.get_extents().extents, [0.7, 0, 1, 1], atol=0.002)
    np.testing.assert_allclose(above.get_extents().extents, [0, 0.2, 1, 1], atol=0.002)


def test_a_slice_goes_through_the_row_given(ax):
    plot_regions(Region([0.5] * 3, [[1, 0, 1]]), features=["x1", 0], at=[9, 9, 0.2], ax=ax)
    np.testing.assert_allclose(drawn(ax, filled=False)[0].vertices[:, 1], 0.8, atol=0.002)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x1", "x0")


def test_a_conditional_label_follows_the_label_that_it_reads(ax):
    copy = Region([0.5, 0.5, 0.5], [[0, 0, 1]])
    plot_regions(Hypothesis([RIGHT, copy], stages=[Stage(1, (0, 1)), Stage(1, (0, 1), (0,))]), labels=1, ax=ax)
    np.testing.assert_allclose(drawn(ax, filled=True)[0].get_extents().extents, [0.7, 0, 1, 1], atol=0.002)


def test_with_a_hidden_input_the_line_is_where_the_probability_is_one_half(ax):
    # x0 + h >= 0.8 has the probability x0 + 0.2.
    plot_regions(Hypothesis([Region([0.3, 0.5, 0.5], [[1, 0, 1]])], n_hidden=1), ax=ax)
    np.testing.assert_allclose(drawn(ax, filled=False)[0].vertices[:, 0], 0.3, atol=3 * 0.5 / np.sqrt(1024))


@pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_shade_covers_the_labels_rows_on_the_users_own_scale(form, ax):
    X = np.random.default_rng(0).random((300, 2)) * [1000, 0.01] + [-200, 5]
    benchmark = generate(4, cardinality=1.5, dependency=0.3, n_faces=2, X=form(X), random_state=0)
    (shade,) = drawn(plot_regions(benchmark, labels="y2", ax=ax), filled=True)
    rows, has = X[benchmark.source_rows["train"]], benchmark.train.Y[:, 2] == 1
    assert ax.get_xlim() == (rows[:, 0].min(), rows[:, 0].max())
    inner = ((rows > rows.min(axis=0)) & (rows < rows.max(axis=0))).all(axis=1)
    assert shade.contains_points(rows[inner]).tolist() == has[inner].tolist()
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), rows[has])


def test_rows_off_the_plane_get_no_dots(small_benchmark, ax):
    assert not plot_regions(small_benchmark, labels=0, ax=ax).lines
    assert "8 more inputs at 0.5" in ax.get_title()


def test_of_a_thousand_labels_those_in_sight_are_drawn(ax):
    plot_regions([OUTSIDE] * 998 + [RIGHT, ABOVE], ax=ax)
    assert legend(ax)[-3:] == ["y3 (not in sight)", "y998", "y999"]
    assert ax.get_title() == "6 of 1,000 labels"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["y0", 0]}, "'y0' twice"),
        ({"labels": "cats"}, "positions from 0 to 11, got 'cats'"),
        ({"labels": range(11)}, "1 to 10 labels"),
        ({"labels": [True, False]}, "got True"),
        ({"labels": []}, "1 to 10 labels"),
        ({"features": [0]}, "two inputs"),
        ({"features": [0, 2]}, "0 to 1, got 2"),
        ({"at": [0.5]}, "one row of 2 numbers"),
        ({"at": [0.5, np.nan]}, "finite"),
    ],
)
def test_bad_choices_are_refused(options, message, ax):
    with pytest.raises(ValueError, match=message):
        plot_regions([RIGHT] * 12, ax=ax, **options)


def test_what_has_no_regions_in_two_inputs_is_refused(small_benchmark, ax):
    for source, message in [
        (small_benchmark.train, "no regions"),
        (Region([0], [[1]]), "two inputs"),
        ([], "got list"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot_regions(source, ax=ax)


def test_a_redundant_column_is_no_axis_and_noise_is_named(ax):
    settings = {"n_features": 2, "n_faces": 2, "n_redundant": 1, "noise": 0.1}
    benchmark = generate_quietly(3, cardinality=1.2, **settings, search=Search(ngen=1))
    with pytest.raises(ValueError, match="'x2' is redundant, and cannot vary apart from 'x0', 'x1'"):
        plot_regions(benchmark, features=[0, 2], ax=ax)
    assert "the rows have 10% noise" in plot_regions(benchmark, ax=ax).get_title()


def test_categories_and_dates_are_shown_as_such(ax):
    frame = pd.DataFrame({"kind": pd.Categorical(list("AB$") * 30), "day": pd.date_range("2020-01-01", periods=90)})
    plot_regions(generate_quietly(2, cardinality=1, n_faces=1, X=frame, search=Search(ngen=1)), ax=ax)
    assert [ax.xaxis.get_major_formatter()(code) for code in (1, 2, 0.5)] == ["A", "B", ""]
    assert ax.yaxis.get_major_formatter()(1_577_923_200_000) == "2020-01-02"


def test_jitter_is_shaded_by_probability_with_each_labels_own_scale(ax):
    regions = [Region([0.5, 0.5], [[0, 1]]), Region([0.5, 0.5], [[1, 0]])]
    plot_regions(Hypothesis(regions, jitter=Jitter([1, 0.1], 0.5)), labels=[1], features=[0, 1], ax=ax)
    left_edges = [band.vertices[:, 0].min() for band in ax.collections[0].get_paths()]
    assert left_edges == pytest.approx([0.372, 0.448, 0.5, 0.552, 0.628], abs=0.002)  # the normal's deciles
    assert "jitter" in ax.get_title()


class Everywhere(Shape):
    def depth(self, X):
        return np.ones(len(X))


def test_shapes_of_your_own_are_drawn_under_their_rules(ax):
    plot_regions(Hypothesis([Everywhere(), Everywhere()], rules=Rules(2, exclusive=[[0, 1]])), ax=ax)
    assert legend(ax) == ["y0 (all over)", "y1 (not in sight)"]
