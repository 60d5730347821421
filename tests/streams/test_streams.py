import subprocess
import sys
from itertools import islice, pairwise

import numpy as np
import pytest
import reference

from deap_mlgen import Ball, Benchmark, Region, generate
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset
from deap_mlgen.streams import Change, Stream

FAR = 10**9  # a drift this wide stands still over the rows of a test


def make(**settings):
    return generate(6, **{"cardinality": 2, "dependency": 0.2, "random_state": 0} | settings)


@pytest.fixture(scope="module")
def base():
    return make()


@pytest.fixture(scope="module")
def other(base):
    return base.vary(dependency=0.4, random_state=0)


def micro_f1(benchmark, rows):
    predicted = benchmark.hypothesis.predict(rows.X)
    return 2 * np.sum(predicted & rows.Y) / (predicted.sum() + rows.Y.sum())


def test_rows_are_reached_by_position_and_iterate_as_dicts(base):
    stream = Stream(base, [Change(2_000, "boundary", width=500)], random_state=0)
    whole, part = stream.rows(0, 2_100), Stream(base, stream.changes, random_state=stream.seed).rows(1_990, 2_100)
    assert np.array_equal(whole.X[1_990:], part.X)
    assert np.array_equal(whole.Y[1_990:], part.Y)
    x, y = next(islice(stream, 2_099, None))
    assert x == dict(zip(base.train.feature_names, part.X[-1], strict=True))
    assert y == dict(zip(base.train.label_names, part.Y[-1] == 1, strict=True))
    assert {type(value) for value in y.values()} == {bool}
    assert (stream.rows(10**15, 10**15 + 3).n_samples, stream.rows(5, 5).n_samples) == (3, 0)


def test_a_sudden_change_begins_at_its_row_and_changes_no_input(base, other):
    rows = Stream(base, [Change(100, other), Change(300, base)], random_state=0).rows(0, 400)
    is_other = (np.arange(400) >= 100) & (np.arange(400) < 300)
    assert np.array_equal(rows.Y, np.where(is_other[:, None], *(b.hypothesis.predict(rows.X) for b in (other, base))))
    assert np.array_equal(rows.X, Stream(base, random_state=0).rows(0, 400).X)


def test_a_gradual_change_follows_moas_curve(base, other):
    stream = Stream(base, [Change(2 * FAR, other, width=FAR)], random_state=0)
    for offset in (-1, -0.25, 0, 0.5):
        rows = stream.rows(start := int((2 + offset) * FAR), start + 10_000)
        old, new = (each.hypothesis.predict(rows.X) for each in (base, other))
        is_new = np.all(new == rows.Y, axis=1)[(old != new).any(axis=1)]
        assert is_new.mean() == pytest.approx(1 / (1 + np.exp(-4 * offset)), abs=0.02)


@pytest.mark.parametrize("settings", [{}, {"distribution": "normal", "n_features": 5, "inputs_per_label": 3}])
def test_a_boundary_drift_moves_the_labels_and_keeps_their_distribution(settings):
    benchmark = make(**settings)
    stream = Stream(benchmark, [Change(FAR, "boundary", width=FAR, incremental=True)], random_state=0)
    before, during, after = (stream.rows(start, start + 100_000) for start in (0, FAR, 2 * FAR))
    assert 1 == micro_f1(benchmark, before) > micro_f1(benchmark, during) > micro_f1(benchmark, after)
    assert micro_f1(benchmark, after) < 0.6
    for rows in (during, after):
        assert rows.Y.mean(axis=0) == pytest.approx(before.Y.mean(axis=0), abs=0.01)
        assert reference.correlation_error(rows.Y, before.Y) < 0.01


def assert_all_moved_and_alike(old, new):
    """Both are the labels of the same rows."""
    n_labels = old.shape[1]
    correlations = np.corrcoef(old, new, rowvar=False)
    assert np.diag(correlations, n_labels).max() < 0.92
    assert np.abs(correlations[:n_labels, :n_labels] - correlations[n_labels:, n_labels:]).max() < 0.06
    assert new.mean(axis=0) == pytest.approx(old.mean(axis=0), rel=0.05)


@pytest.mark.parametrize("n_features", [1, 2, 3])
def test_each_drift_moves_every_label_however_few_inputs_it_reads(n_features):
    halves = [Region(np.full(n_features, 0.3 + 0.1 * n), np.eye(n_features)[[n % n_features]]) for n in range(6)]
    benchmark = Benchmark.from_hypothesis(halves)
    changes = [Change(at, "boundary") for at in range(3)]
    labels = [Stream(benchmark, changes[:n], random_state=0).rows(3, 50_000).Y for n in range(4)]
    for old, new in pairwise(labels):
        assert_all_moved_and_alike(old, new)


def test_an_incremental_drift_arrives_at_its_concept_without_a_jump():
    benchmark = make(n_features=3)
    first = Change(0, "boundary")
    nearly, wholly = (
        Stream(benchmark, [first, Change(FAR, "boundary", width=width, incremental=True)], random_state=0)
        for width in (FAR, FAR - 10_000)
    )
    start = 3 * FAR // 2 - 5_000
    assert np.mean(nearly.rows(start, start + 2_000).Y != wholly.rows(start, start + 2_000).Y) < 0.001


def test_a_drift_on_clusters_is_a_twin_that_is_checked():
    benchmark = make(distribution="clusters")
    rows = Stream(benchmark, [Change(0, "boundary")], random_state=0).rows(0, 100_000)
    assert_all_moved_and_alike(benchmark.hypothesis.predict(rows.X), rows.Y)
    with pytest.raises(ValueError, match="make the change sudden or gradual"):
        Stream(benchmark, [Change(10, "boundary", width=10, incremental=True)])


def test_a_label_that_cannot_move_refuses_the_drift():
    benchmark = Benchmark.from_hypothesis([Ball([0.5, 0.5], 0.4)])
    with pytest.raises(ValueError, match="no turn moves every label"):
        Stream(benchmark, [Change(10, "boundary", width=10, incremental=True)])


def test_a_far_row_of_many_drifts_is_that_of_its_own_concept(base, other):
    changes = [Change(100 * n, (base, other)[n % 2], width=2 * (n % 3)) for n in range(300)]
    rows = Stream(base, changes, random_state=0).rows(25_130, 25_170)
    assert np.array_equal(rows.Y, other.hypothesis.predict(rows.X))


def test_an_incremental_change_passes_steadily_to_another_benchmark(base, other):
    stream = Stream(base, [Change(FAR, other, width=2 * FAR, incremental=True)], random_state=0)
    parts = [stream.rows(start := step * FAR // 2, start + 50_000) for step in range(5)]
    scores = [micro_f1(other, rows) for rows in parts]
    assert (np.diff(scores) > 0.01).all()
    assert (micro_f1(base, parts[0]) > 0.999, scores[-1]) == (True, 1)
    assert [rows.Y.sum(axis=1).mean() for rows in parts] == pytest.approx([2] * 5, rel=0.02)
    assert reference.dependency(parts[-1].Y) == pytest.approx(0.4, abs=0.01)


def test_every_row_has_a_label_throughout_where_the_benchmark_says_so():
    benchmark = make(cardinality=1.5, allow_unlabeled=False, n_hidden=1, n_irrelevant=1, n_test=0)
    changes = [Change(500, "boundary", width=400, incremental=True), Change(1_500, "boundary", width=400)]
    rows = Stream(benchmark, changes, random_state=0).rows(0, 3_000)
    assert (rows.Y.any(axis=1).all(), rows.n_features) == (True, 11)


def test_a_river_learner_learns_the_stream_and_is_set_back_by_a_drift():
    pytest.importorskip("river")
    from river import evaluate, metrics, multioutput, naive_bayes

    stream = Stream(make(n_faces=1, n_features=4), [Change(1_000, "boundary")], random_state=0)
    model, rows = multioutput.ClassifierChain(naive_bayes.GaussianNB()), iter(stream)
    scores = [
        evaluate.progressive_val_score(
            islice(rows, n_rows), model, metrics.multioutput.MicroAverage(metrics.F1())
        ).get()
        for n_rows in (800, 200, 200)
    ]
    assert scores[2] < scores[1] - 0.2 > 0.5


def test_bad_changes_are_refused(base, X):
    cases = {
        "rows 100 and 180 overlap.* 100 rows apart": lambda: [
            Change(180, "boundary", width=100),
            Change(100, "boundary", width=100),
        ],
        "rows 5 and 5 overlap": lambda: [Change(5, "boundary")] * 2,
        "other numbers of labels: 2 in place of 6": lambda: [Change(5, Benchmark.from_hypothesis(base.hypothesis[:2]))],
        "other distributions": lambda: [Change(5, Benchmark.from_hypothesis(base.hypothesis, distribution="normal"))],
        "needs a width": lambda: [Change(5, "boundary", incremental=True)],
        '"boundary" or a Benchmark': lambda: [Change(5, "labels")],
        "your own X": lambda: [Change(5, make(X=X, fit="splits", n_validation=0, n_test=0))],
    }
    for words, changes in cases.items():
        with pytest.raises(ValueError, match=words):
            Stream(base, changes())


def test_the_commands_write_what_python_gives(base, other, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    base.save("benchmark.npz")
    other.save("other.npz")
    changes = ["--change", "50", "boundary", "--change", "200", "other.npz", "100", "incremental"]
    assert main(["stream", ".", *changes, "--start", "9", "--n-rows", "300", "--seed", "4", "--output", "s.csv"]) == 0
    assert main(["sample", "benchmark.npz", "--n-rows", "20", "--seed", "4", "--output", "r.arff"]) == 0
    stream = Stream(base, [Change(50, "boundary"), Change(200, other, width=100, incremental=True)], random_state=4)
    pairs = [
        (read_dataset("s.csv", labels=-6), stream.rows(9, 309)),
        (read_dataset("r.arff"), base.sample(20, random_state=4)),
    ]
    for written, expected in pairs:
        assert np.array_equal(written.X, expected.X)
        assert np.array_equal(written.Y, expected.Y)
    for words, command in {
        "exists": "sample . --n-rows 1 --output r.arff",
        "would replace it": "sample . --n-rows 1 --output benchmark.npz --format csv --force",
        "needs --n-rows": "stream . --output t.csv",
        "AT TO": "stream . --change boundary",
    }.items():
        assert main(command.split()) == 2
        assert words in capsys.readouterr().err


def test_a_closed_pipe_ends_the_command_quietly(base, tmp_path):
    base.save(tmp_path / "benchmark.npz")
    command = [sys.executable, "-m", "deap_mlgen", "stream", tmp_path, "--seed", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"x0,x1")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_boundary_that_is_searched_for_keeps_the_cardinality_where_unlabelled_rows_are_redrawn():
    benchmark = make(dependency=0.25, distribution="clusters", allow_unlabeled=False)
    rows = Stream(benchmark, [Change(0, "boundary")], random_state=1).rows(0, 200_000)
    assert rows.Y.sum(axis=1).mean() == pytest.approx(2, rel=0.01)
