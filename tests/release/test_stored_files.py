"""What users stored with a release opens whole, and keeps its meaning."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import reference
import release_samples as samples
from own_code import Slab, skewed

from deap_mlgen import Benchmark
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASE, LAST_OF_0_1 = SAMPLES / "release-0.1", SAMPLES / "benchmarks-12de4d6"
BENCHMARKS = {
    f"{folder.name}/benchmark-{kind}.npz": summary
    for folder in (RELEASE, LAST_OF_0_1, SAMPLES / "benchmarks-v4")
    for kind, summary in json.loads((folder / "expected.json").read_text())["benchmarks"].items()
}
FILES = {"table.csv": samples.MIXED, "table.tsv": samples.MIXED, "mulan.arff": samples.MIXED}


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_opens_predicts_and_saves_again(name, tmp_path):
    benchmark = Benchmark.load(SAMPLES / name, shapes=[Slab])
    benchmark.save(tmp_path / "again.npz")
    again = Benchmark.load(tmp_path / "again.npz", shapes=[Slab])
    reference.assert_same_benchmark(again, benchmark)
    assert again.settings.as_json() == benchmark.settings.as_json()
    assert samples.summary_of(again) == BENCHMARKS[name]
    for split, Y in again.clean.items():
        assert np.array_equal(again.hypothesis.predict(getattr(again, split).X, (again.hidden or {}).get(split)), Y)
    assert np.array_equal(read_dataset(SAMPLES / name, split="test").Y, benchmark.test.Y)


@pytest.mark.parametrize(("kind", "fit"), [("default-fit", "splits"), ("population", "population")])
def test_a_variant_of_an_old_benchmark_has_its_fit_and_its_inputs(kind, fit):
    old = Benchmark.load(LAST_OF_0_1 / f"benchmark-{kind}.npz")
    variant = old.vary(dependency=0.25, random_state=0)
    assert (old.settings.fit, variant.report["settings"]["fit"]) == (fit, fit)
    assert np.array_equal(variant.train.X, old.train.X)


def test_an_old_benchmark_is_sampled_with_its_redundant_columns_and_its_own_code():
    old = Benchmark.load(LAST_OF_0_1 / "benchmark-population.npz")
    (mixture,), X = old.report["inputs"]["mixtures"], old.sample(5).X
    assert X[:, 3] == pytest.approx(X[:, mixture["sources"]] @ mixture["weights"])
    own = Benchmark.load(LAST_OF_0_1 / "benchmark-own-code.npz", shapes=[Slab], distribution=skewed)
    assert own.sample(5_000, random_state=0).X.mean() == pytest.approx(2 / 7, abs=0.01)


@pytest.mark.parametrize("name", FILES)
def test_a_written_dataset_reads_back(name):
    dataset, written = read_dataset(RELEASE / name, labels=-4 if "table" in name else None), FILES[name]
    assert np.array_equal(dataset.X, written.X)
    assert np.array_equal(dataset.Y, written.Y)
    for names in ("feature_names", "label_names", "categories"):
        assert getattr(dataset, names) == getattr(written, names)


def test_a_written_libsvm_file_reads_back():
    dataset = read_dataset(RELEASE / "rows.libsvm")
    assert np.array_equal(dataset.X.toarray(), samples.ORIGINAL.X)
    assert np.array_equal(dataset.Y, samples.ORIGINAL.Y)


def test_the_folders_of_generate_and_split_are_recognised_as_ours_and_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "copy"))
    generate = "generate --n-labels 3 --cardinality 1.5 --dependency 0.3 --format meka --seed 0 --output generated"
    split = "split table.csv --labels -4 --n-splits 3 --seed 0 --output folds"
    assert main([*generate.split(), "--force"]) == main([*split.split(), "--force"]) == 0
    assert not list(Path("generated").glob("*.csv"))
    assert len(json.loads(Path("folds/split.json").read_text())["splits"]) == 3
