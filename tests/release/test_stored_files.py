"""What users stored with the release opens whole, and what they left unfinished ends as it would have."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import release_samples as samples

import deap_mlgen as mlgen
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset

RELEASE = Path(__file__).parents[1] / "samples" / "release-0.1"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "copy"))


def unpickle(name):
    return pickle.loads((RELEASE / f"{name}.pickle").read_bytes())


def assert_same_rows(benchmark, other):
    ours, theirs = samples.arrays_of(benchmark), samples.arrays_of(other)
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-12, err_msg=name)


@pytest.mark.parametrize("kind", samples.KINDS)
def test_a_benchmark_opens_predicts_and_saves_again(kind, tmp_path):
    benchmark = mlgen.Benchmark.load(RELEASE / f"benchmark-{kind}.npz")
    benchmark.save(tmp_path / "again.npz")
    for each in (benchmark, mlgen.Benchmark.load(tmp_path / "again.npz")):
        assert samples.summary_of(each) == EXPECTED["benchmarks"][kind]
        assert samples.labels_of(each.hypothesis, each)["labels"] == EXPECTED["hypotheses"][kind]["labels"]
    assert samples.labels_of(unpickle("hypotheses")[kind], benchmark) == EXPECTED["hypotheses"][kind]
    assert np.array_equal(read_dataset(RELEASE / f"benchmark-{kind}.npz", split="test").Y, benchmark.test.Y)


@pytest.mark.parametrize("name", samples.FILES)
def test_a_written_dataset_reads_back(name):
    dataset, written = read_dataset(RELEASE / name, labels=-4 if "table" in name else None), samples.FILES[name]
    assert np.array_equal(dataset.X.toarray() if "libsvm" in name else dataset.X, written.X)
    assert np.array_equal(dataset.Y, written.Y)
    if "libsvm" not in name:
        for names in ("feature_names", "label_names", "categories"):
            assert getattr(dataset, names) == getattr(written, names)


@pytest.mark.usefixtures("copy")
def test_the_folders_of_generate_and_split_are_recognised_and_come_out_the_same():
    assert main([*samples.GENERATE.split(), "--force"]) == main([*samples.SPLIT.split(), "--force"]) == 0
    for name in ("generated/train.csv", "generated/test-probabilities.csv", "folds/fold1-test.csv"):
        assert Path(name).read_bytes() == (RELEASE / name).read_bytes()
    now, then = (json.loads((folder / "folds/split.json").read_text()) for folder in (Path(), RELEASE))
    assert (now["splits"], now["report"]) == (then["splits"], then["report"])


