"""What users stored with the release opens whole, and what they left unfinished ends as it would have."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import release_samples as samples

import deap_mlgen as mlgen
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset
from deap_mlgen.experiments import load_results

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


@pytest.mark.parametrize("kind", samples.KINDS)
def test_a_checkpoint_resumes_and_a_seed_leads_to_the_result_of_the_release(kind, tmp_path):
    path, generations = shutil.copy(RELEASE / f"checkpoint-{kind}.npz", tmp_path), []
    resumed = samples.make(kind, checkpoint=path, callback=lambda generation, *_: generations.append(generation))
    assert generations[0] == 2
    released = mlgen.Benchmark.load(RELEASE / f"benchmark-{kind}.npz")
    for benchmark in (resumed, samples.make(kind)):
        assert_same_rows(benchmark, released)
        assert benchmark.logbook.select("min") == pytest.approx(released.logbook.select("min"))
        assert benchmark.report.keys() >= released.report.keys()


def test_a_checkpoint_of_evolve_resumes_to_the_result_of_the_release(tmp_path):
    path, generations = shutil.copy(RELEASE / "checkpoint-evolve.npz", tmp_path), []
    result = samples.evolve(checkpoint=path, callback=lambda generation, *_: generations.append(generation))
    assert (generations, result) == ([2, 3, 4], EXPECTED["evolve"])


@pytest.mark.parametrize(
    ("name", "make_toolbox"), [("population", mlgen.make_toolbox), ("pareto", mlgen.make_pareto_toolbox)]
)
def test_a_pickled_population_opens_and_breeds(name, make_toolbox):
    population = unpickle(name)
    assert [samples.facts(each, samples.X) for each in population] == EXPECTED[name]
    toolbox = make_toolbox(samples.X, 3, cardinality=1.5, dependency=0.3, n_faces=2)
    assert type(population[0].fitness) is type(toolbox.individual().fitness)
    for individual in population:
        assert toolbox.evaluate(individual) == pytest.approx(individual.fitness.values)
    assert len(mlgen.evolve(population, toolbox, ngen=2, cxpb=1, mutpb=1)[1]) == 3


def test_a_pickled_benchmark_search_and_result_open():
    benchmark, search = unpickle("benchmark"), unpickle("search").replace(cxpb=0.5)
    assert samples.summary_of(benchmark) == EXPECTED["benchmarks"]["own-inputs"]
    assert benchmark.train.take([0]).categories == samples.MIXED.categories
    assert (search.recipe, search.ngen, search.population_size, search.cxpb) == ("paper", 5, 100, 0.5)
    assert unpickle("result").to_dict()["scores"].items() >= EXPECTED["result"].items()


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


@pytest.mark.usefixtures("copy")
@pytest.mark.filterwarnings("ignore:.*stored results were made with")
def test_an_experiment_resumes_without_redoing_a_finished_task(capsys):
    def n_stored(folder):
        return sum(len(log.read_text().splitlines()) - 1 for log in (folder / "store/results").glob("*.log"))

    half, whole = Path("experiment/half"), Path("experiment/whole")
    released, before = load_results(whole), n_stored(half)
    assert 0 < before < n_stored(whole)
    for folder in (half, whole):
        assert main(["experiment", "experiment/spec.toml", "--output", str(folder)]) == 0
    printed, n_tasks = "".join(capsys.readouterr()), n_stored(RELEASE / whole)
    assert f"{n_tasks - before} done, 0 failed, {before} already stored" in printed
    assert f"0 done, 0 failed, {n_tasks} already stored" in printed
    resumed = load_results(half)
    for table in (lambda results: results.table, lambda results: results.curves(), lambda results: results.folds()):
        columns = [name for name in table(released) if "seconds" not in name]
        pd.testing.assert_frame_equal(table(resumed)[columns], table(released)[columns])
