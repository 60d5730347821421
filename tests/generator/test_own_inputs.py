import numpy as np
import pandas as pd
import pytest
import reference
from reference import SPLITS, dense, generate_quietly
from scipy import sparse

from deap_mlgen import Benchmark, Dataset, Search, Target, generate
from deap_mlgen.datasets import read_dataset


@pytest.fixture(scope="module")
def rows():
    source = np.random.default_rng(1)
    X = source.normal(size=(1401, 8)) * [1, 1e6, 1e-6, 3, 1, 1, 1, 0] + [0, 5e9, 0, -40, 0, 0, 0, 7]
    X[:, 4:6] *= source.random((1401, 2)) < 0.3
    return X


@pytest.fixture(scope="module")
def labelled(rows):
    return generate(8, cardinality=2.5, dependency=0.3, X=rows, fit="splits", random_state=0)


def test_every_row_comes_back_once_and_unchanged_with_labels_on_target(rows, labelled):
    reference.assert_on_target(labelled, 2.5, 0.3)
    assert [getattr(labelled, split).n_samples for split in SPLITS] == [400, 400, 601]
    assert sorted(np.concatenate(list(labelled.source_rows.values()))) == list(range(len(rows)))
    for split in SPLITS:
        assert getattr(labelled, split).X.tobytes() == rows[labelled.source_rows[split]].tobytes()
    assert labelled.feature_roles == ["relevant"] * 7 + ["irrelevant"]
    assert labelled.report["fresh"]["n_rows"] == 0


def test_the_stored_scaling_and_the_regions_give_the_labels(rows, labelled):
    varying = rows[:, :7]
    scaled = (labelled.test.X[:, :7] - varying.min(axis=0)) / np.ptp(varying, axis=0)
    assert np.array_equal(labelled.hypothesis.input_scaling.transform(labelled.test.X), scaled)
    assert np.array_equal(reference.predict(labelled.hypothesis, scaled), labelled.test.Y)


def test_the_seed_decides_the_split(rows, labelled):
    other = generate_quietly(X=rows, random_state=1)
    assert not np.array_equal(other.source_rows["train"], labelled.source_rows["train"])


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, pd.DataFrame, np.ndarray.tolist]
)
def test_any_container_gives_the_same_labels(rows, labelled, kind):
    benchmark = generate_quietly(X=kind(rows))
    assert sparse.issparse(benchmark.train.X) == sparse.issparse(kind(rows))
    assert np.array_equal(dense(benchmark.train.X), labelled.train.X)
    assert np.array_equal(benchmark.train.Y, labelled.train.Y)
    assert benchmark.report == labelled.report


def test_a_wide_sparse_matrix_stays_sparse_and_is_saved_so(tmp_path):
    X = sparse.random(700, 20_000, density=0.002, format="csr", random_state=np.random.default_rng(0))
    benchmark = generate_quietly(X=X, n_redundant=2, n_irrelevant=2, n_hidden=1)
    assert benchmark.converged
    assert (benchmark.test.X[:, :20_000] != X[benchmark.source_rows["test"]]).nnz == 0
    benchmark.save(tmp_path / "b.npz")
    loaded = Benchmark.load(tmp_path / "b.npz")
    reference.assert_same_benchmark(loaded, benchmark)
    assert np.array_equal(loaded.hypothesis.predict(loaded.test.X.toarray(), loaded.hidden["test"]), loaded.test.Y)
    assert read_dataset(tmp_path / "b.npz").X.nnz == sum(getattr(benchmark, split).X.nnz for split in SPLITS)


def test_a_frame_keeps_its_names_and_categories_and_our_names_give_way(rows, tmp_path):
    frame = pd.DataFrame(rows[:, :5], columns=["y0", "x6", "c", "d", "e"])
    frame["colour"] = pd.Categorical(np.where(rows[:, 6] > 0, "red", "blue"))
    generate_quietly(X=frame, n_irrelevant=1).save(tmp_path / "b.npz")
    for dataset in (Benchmark.load(tmp_path / "b.npz").train, read_dataset(tmp_path / "b.npz")):
        assert dataset.feature_names == [*frame.columns, "x6_"]
        assert dataset.label_names[:2] == ["y0_", "y1"]
        assert dataset.categories["colour"] == ["blue", "red"]


def test_the_labels_of_a_dataset_or_of_its_frame_are_no_inputs(rows, labelled):
    dataset = Dataset(rows, rows[:, :2] > 0, label_names=["a", "b"])
    for given in (dataset, dataset.to_frame()):
        reference.assert_same_benchmark(generate_quietly(X=given), labelled)


def test_no_row_is_redrawn_to_give_it_a_label(rows):
    benchmark = generate_quietly(X=rows, allow_unlabeled=False)
    unlabeled = 0
    for split in SPLITS:
        assert np.array_equal(getattr(benchmark, split).X, rows[benchmark.source_rows[split]])
        unlabeled += np.sum(~getattr(benchmark, split).Y.any(axis=1))
    assert benchmark.converged == (unlabeled == 0)


def test_a_checkpoint_knows_its_inputs(rows, tmp_path):
    search = Search(checkpoint=tmp_path / "c.npz")
    generate_quietly(X=rows, search=search)
    with pytest.raises(ValueError, match="own_inputs"):
        generate_quietly(X=rows[::-1], search=search)


def test_the_hypothesis_refuses_a_frame_that_it_would_misread(rows, tmp_path):
    frame = pd.DataFrame(rows[:, :5], columns=list("abcde")).assign(dose=pd.Categorical(10 + 10 * (rows[:, 6] > 0)))
    generate_quietly(X=frame).save(tmp_path / "b.npz")
    benchmark = Benchmark.load(tmp_path / "b.npz")
    with pytest.raises(ValueError, match="'dose' holds category"):
        benchmark.hypothesis.predict(frame)
    coded = pd.DataFrame(benchmark.test.X, columns=frame.columns)
    assert np.array_equal(benchmark.hypothesis.predict(coded), benchmark.test.Y)
    with pytest.raises(ValueError, match="'dose' as column 0, and the benchmark as column 5"):
        benchmark.hypothesis.predict(coded.iloc[:, ::-1])


def test_few_columns_lower_the_default_faces_and_a_shuffled_copy_keeps_its_kind():
    frame = pd.DataFrame({"colour": pd.Categorical(["red", "blue", "green"] * 20)})
    benchmark = generate_quietly(2, cardinality=1, X=frame, n_irrelevant=1, search=Search(ngen=0))
    assert benchmark.report["settings"]["n_faces"] == benchmark.hypothesis[0].n_faces == 1
    assert benchmark.train.categories == {name: ["blue", "green", "red"] for name in ("colour", "x1")}


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("n_far", "value"), [(1, 1e9), (200, -9999)])
def test_outliers_leave_their_column_an_effect_on_the_labels(rows, kind, n_far, value, tmp_path):
    X = rows.copy()
    X[:n_far, 3] = value
    generate_quietly(X=kind(X)).save(tmp_path / "b.npz")
    benchmark = Benchmark.load(tmp_path / "b.npz")
    shuffled = dense(benchmark.test.X).copy()
    usual = shuffled[:, 3] != value
    shuffled[usual, 3] = shuffled[usual, 3][::-1]
    assert np.array_equal(benchmark.hypothesis.predict(benchmark.test.X), benchmark.test.Y)
    assert np.mean(benchmark.hypothesis.predict(shuffled) != benchmark.test.Y) > 0.01


@pytest.mark.parametrize("more", [{}, {"n_hidden": 1, "targets": [Target("n_labelsets", 90, 3)]}])
def test_by_default_the_rows_are_fitted_as_one_pool_whatever_the_sizes(rows, more):
    first, second = (
        generate(8, cardinality=2.5, dependency=0.3, X=rows, n_train=n_train, random_state=0, **more)
        for n_train in (400, 3)
    )
    assert first.hypothesis == second.hypothesis
    Y = np.vstack(list(first.clean.values()))
    assert (Y.sum(axis=1).mean(), len(Y)) == (pytest.approx(2.5, rel=0.005), len(rows))
    assert reference.dependency(Y) == pytest.approx(0.3, abs=0.005)
    assert first.report["fresh"]["dependency"] == pytest.approx(reference.dependency(Y))
    low, high = first.report["targets"]["cardinality"]["expected"]["train"]
    error = Y.sum(axis=1).std() * np.sqrt(1 / 400 - 1 / len(Y))
    assert (low, high) == pytest.approx((2.5 - 2 * error, 2.5 + 2 * error), abs=error / 2)


def test_a_variant_of_a_pool_holds_its_rows_and_frequencies(rows, tmp_path):
    base = generate(8, cardinality=2.5, dependency=0.3, X=rows, random_state=0)
    base.save(tmp_path / "b.npz")
    variant = Benchmark.load(tmp_path / "b.npz").vary(dependency=0.2, random_state=1)
    Y, before = (np.vstack(list(each.clean.values())) for each in (variant, base))
    assert np.array_equal(variant.test.X, base.test.X)
    assert np.abs(Y.sum(axis=0) - before.sum(axis=0)).max() <= 3
    assert reference.dependency(Y) == pytest.approx(0.2, abs=0.005)


def with_cell(value):
    X = np.random.default_rng(0).random((30, 6))
    X[4, 2] = value
    return X


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"X": with_cell(np.nan)}, r"1 missing value, the first in row 4 .* 'x2'"),
        ({"X": sparse.csc_array(with_cell(np.nan))}, r"1 missing value, the first in row 4 .* 'x2'"),
        ({"X": np.ma.masked_equal(with_cell(9), 9)}, "1 missing value"),
        ({"X": pd.DataFrame({"age": pd.array([1, None, 3], dtype="Int64")})}, "missing value.*row 1.*'age'"),
        ({"X": pd.DataFrame({"town": ["a", None, "b"]})}, "missing value.*'town'"),
        ({"X": with_cell(np.inf)}, "1 infinite value"),
        ({"X": with_cell(1).astype(complex)}, "real numbers"),
        ({"X": [[2**53 + 1, 0], [1, 2]]}, "9007199254740993"),
        ({"X": pd.DataFrame({"id": [1, 2**60 + 1]})}, "'id' holds"),
        ({"X": [[1e308], [-1e308]]}, "too wide"),
        ({"X": np.ones((30, 6))}, "no column that varies"),
        ({"X": np.empty((0, 6))}, "at least one row"),
        ({"X": np.arange(5)}, "2 dimensions"),
        ({"X": "inputs.csv"}, "read_inputs"),
        ({"X": with_cell(1)[:2]}, r"too few rows \(2\)"),
        ({"X": with_cell(1), "n_features": 7}, "n_features=7 contradicts X"),
        ({"X": with_cell(1) * 1e-310}, "too narrow"),
        ({"X": with_cell(1)[:, :3], "n_faces": 4}, r"n_faces.*inputs that X gives \(3\)"),
        ({"X": Dataset(with_cell(1), np.ones((30, 1)), groups=np.arange(30) // 3)}, "X has groups"),
        ({"n_irrelevant": -1}, "n_irrelevant"),
        ({"n_redundant": 1.5}, "n_redundant"),
    ],
)
def test_bad_inputs_get_their_cause(arguments, words):
    with pytest.raises(ValueError, match=words):
        generate_quietly(**arguments)


@pytest.mark.parametrize("own", [False, True])
def test_added_columns_are_what_the_record_says_and_change_no_label(rows, own):
    given = {"X": rows} if own else {"n_features": 8, "allow_unlabeled": False}
    plain, benchmark = generate_quietly(**given), generate_quietly(**given, n_redundant=2, n_irrelevant=3)
    assert benchmark.feature_roles == plain.feature_roles + ["redundant"] * 2 + ["irrelevant"] * 3
    for split in SPLITS:
        X, Y = getattr(benchmark, split).X.copy(), getattr(benchmark, split).Y
        assert np.array_equal(X[:, :8], getattr(plain, split).X)
        assert np.array_equal(Y, getattr(plain, split).Y)
        for mixture in benchmark.report["inputs"]["mixtures"]:
            assert set(mixture["sources"]) <= set(benchmark.report["inputs"]["relevant"])
            assert X[:, mixture["column"]] == pytest.approx(X[:, mixture["sources"]] @ mixture["weights"])
        unrelated = np.corrcoef(X[:, 10:], Y, rowvar=False)[:3, 3:]
        assert np.abs(unrelated).max() < 4 / np.sqrt(len(X))
        X[:, 8:] = 0
        assert np.array_equal(benchmark.hypothesis.predict(X), Y)
