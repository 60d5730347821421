import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from deap_mlgen import Benchmark

SAMPLE = Path(__file__).parents[1] / "samples" / "benchmark-v1.npz"


def test_save_and_load_keep_everything_without_pickle(small_benchmark, tmp_path):
    small_benchmark.save(tmp_path / "new folder" / "b")
    reference.assert_same_benchmark(Benchmark.load(tmp_path / "new folder" / "b"), small_benchmark)
    with np.load(tmp_path / "new folder" / "b", allow_pickle=False) as arrays:
        assert np.array_equal(dict(arrays)["Y_test"], small_benchmark.test.Y)


def test_empty_splits_survive(tmp_path):
    benchmark = reference.generate_quietly(n_validation=0, n_test=0, noise=0.1, allow_unlabeled=False)
    benchmark.save(tmp_path / "b.npz")
    reference.assert_same_benchmark(Benchmark.load(tmp_path / "b.npz"), benchmark)
    assert benchmark.report["splits"]["test"]["cardinality"] is None


def test_a_benchmark_of_format_1_opens_whole():
    benchmark = Benchmark.load(SAMPLE)
    assert (benchmark.train.X.shape, benchmark.test.label_names) == ((100, 3), ["y0", "y1", "y2"])
    assert [stage.labels for stage in benchmark.hypothesis.stages] == [(), (0, 1)]
    assert np.array_equal(benchmark.hypothesis.predict(benchmark.test.X), benchmark.test.Y)
    train = benchmark.report["splits"]["train"]
    assert (benchmark.hypothesis.predict(benchmark.train.X) != benchmark.train.Y).sum() == train["flipped"] > 0
    assert train["dependency"] == pytest.approx(reference.dependency(benchmark.train.Y))
    assert (benchmark.report["seed"], benchmark.converged, benchmark.logbook[-1]["stage"]) == (7, True, 1)


def test_a_benchmark_of_format_2_opens_whole():
    benchmark = Benchmark.load(SAMPLE.with_name("benchmark-v2.npz"))
    assert (benchmark.train.X.format, benchmark.train.X.shape) == ("csr", (30, 6))
    assert (benchmark.test.categories, benchmark.test.label_names) == ({"colour": ["blue", "red"]}, ["a", "b", "c"])
    assert benchmark.feature_roles == ["relevant"] * 3 + ["irrelevant", "redundant", "irrelevant"]
    for split in reference.SPLITS:
        dataset = getattr(benchmark, split)
        assert np.array_equal(benchmark.hypothesis.predict(dataset.X, benchmark.hidden[split]), dataset.Y)
        assert np.array_equal(dataset.X.toarray()[:, 0], 10 * benchmark.source_rows[split])
    assert benchmark.probabilities == pytest.approx(benchmark.hypothesis.predict_proba(benchmark.test.X), abs=0.06)
    best = np.minimum(benchmark.probabilities, 1 - benchmark.probabilities).mean()
    assert benchmark.bounds["hamming_loss"] == pytest.approx(best)
    assert benchmark.original_correlations[0] == pytest.approx([1, 2 / 3, -1 / 6])


def test_sampling_and_varying_do_not_read_the_report(small_benchmark, tmp_path):
    replace(small_benchmark, report={}).save(tmp_path / "b.npz")
    loaded = Benchmark.load(tmp_path / "b.npz")
    assert np.array_equal(loaded.clean["train"], small_benchmark.hypothesis.predict(small_benchmark.train.X))
    assert np.array_equal(*(each.sample(9, random_state=0).Y for each in (loaded, small_benchmark)))
    reference.assert_same_benchmark(*(each.vary(dependency=0.25, random_state=0) for each in (loaded, small_benchmark)))


def test_a_benchmark_with_a_lambda_pickles_and_then_asks_for_it():
    benchmark = reference.generate_quietly(distribution=lambda rng, n_rows, width: rng.random((n_rows, width)))
    copy = pickle.loads(pickle.dumps(benchmark))
    reference.assert_same_benchmark(copy, benchmark)
    with pytest.raises(ValueError, match=r"needs the distribution .*<lambda>.* --distribution"):
        copy.sample(1)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("hidden_test", lambda array: array[1:]),
        ("probabilities", lambda array: None),
        ("X_train_indices", lambda array: array + 100),
        ("scaling_spans", np.zeros_like),
    ],
)
def test_a_wrong_part_of_format_2_is_damage(tmp_path, name, change):
    with np.load(SAMPLE.with_name("benchmark-v2.npz")) as arrays:
        changed = {**arrays, name: change(arrays[name])}
    np.savez(tmp_path / "b.npz", **{name: array for name, array in changed.items() if array is not None})
    with pytest.raises(ValueError, match="damaged benchmark"):
        Benchmark.load(tmp_path / "b.npz")


@given(st.integers(0, SAMPLE.stat().st_size - 1), st.integers(0, 255))
def test_a_damaged_file_is_refused_or_unharmed(tmp_path_factory, position, mask):
    path, content = tmp_path_factory.getbasetemp() / "damaged.npz", bytearray(SAMPLE.read_bytes())
    path.write_bytes(content[:position])
    with pytest.raises(ValueError, match=r"damaged\.npz is (a truncated|not a deap-mlgen)"):
        Benchmark.load(path)
    content[position] ^= mask
    path.write_bytes(content)
    try:
        outcome = Benchmark.load(path)
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "damaged.npz" in outcome
    else:
        reference.assert_same_benchmark(outcome, Benchmark.load(SAMPLE))


def header_with(**changes):
    with np.load(SAMPLE) as arrays:
        return np.frombuffer(json.dumps({**json.loads(arrays["header"].tobytes()), **changes}).encode(), np.uint8)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"header": None}, "no deap-mlgen header"),
        ({"header": header_with(format_version=99)}, "format version 99.*upgrade"),
        ({"Y_test": None}, "'Y_test' is missing"),
        ({"Y_test": np.zeros((2, 3))}, "same number of rows"),
        ({"X_test": np.array([{}], dtype=object)}, "pickle"),
        ({"region_values": np.zeros(3)}, "3 are stored"),
    ],
)
def test_a_foreign_or_altered_archive_gets_its_cause(tmp_path, changes, words):
    with np.load(SAMPLE) as arrays:
        np.savez(tmp_path / "b.npz", **{name: a for name, a in {**arrays, **changes}.items() if a is not None})
    with pytest.raises(ValueError, match=words):
        Benchmark.load(tmp_path / "b.npz")


def test_a_declared_shape_is_not_allocated_before_it_is_checked(tmp_path):
    (tmp_path / "b.npz").write_bytes(SAMPLE.read_bytes())
    with zipfile.ZipFile(tmp_path / "b.npz", "a") as archive, archive.open("huge.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    with pytest.raises(ValueError, match="declares the shape"):
        Benchmark.load(tmp_path / "b.npz")


def test_an_interrupted_save_leaves_the_old_file_whole(small_benchmark, tmp_path, monkeypatch):
    def write_some(file, *_, **__):
        file.write(b"part")
        raise KeyboardInterrupt

    (tmp_path / "b.npz").write_bytes(b"old")
    monkeypatch.setattr(np.lib.format, "write_array", write_some)
    with pytest.raises(KeyboardInterrupt):
        small_benchmark.save(tmp_path / "b.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_missing_file_or_a_garbled_array_header_is_bad_input(tmp_path):
    with pytest.raises(ValueError, match="no such file"):
        Benchmark.load(tmp_path / "b.npz")
    (tmp_path / "b.npz").write_bytes(SAMPLE.read_bytes())
    with zipfile.ZipFile(tmp_path / "b.npz", "a") as archive:
        archive.writestr("garbled.npy", b"\x93NUMPY\x01\x00\x02\x00{\n")
    with pytest.raises(ValueError, match="damaged"):
        Benchmark.load(tmp_path / "b.npz")
