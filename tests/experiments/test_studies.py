import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from deap_mlgen import Dataset
from deap_mlgen._common.claim import claiming
from deap_mlgen.cli import main
from deap_mlgen.datasets import write_dataset
from deap_mlgen.experiments import load_results, reproduce
from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.experiments.studies import _reproduce
from deap_mlgen.experiments.studies._reproduce import write_specs

SMALL_GRIDS = """[
    { name = "br", params = { C = 1 } }, { name = "brg", params = { C = 1, gamma = 1 } },
    { name = "ecc", factory = "lp" }, { name = "eccg", factory = "mlknn" },
]"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Small stand-ins under the real datasets' names, spelled and stored as users may have them."""
    folder, source = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for n_labels, name in enumerate(
        ["emotions.arff", "deep/Yeast.arff.gz", "enron.arff", "delicious.arff", "CAL500.arff"], 2
    ):
        X = source.random((40, 8))
        write_dataset(Dataset(X, X[:, :n_labels] > np.linspace(0.4, 0.9, n_labels)), folder / name, format="meka")
    return folder


@pytest.fixture
def small_specs(tmp_path_factory, monkeypatch):
    """The shipped specs with fewer rows, generations and folds."""
    folder = tmp_path_factory.mktemp("specs")
    cheaper = {
        "[[generate]]\n": "[[generate]]\nn_train = 60\nn_validation = 30\nn_test = 30\n",
        "\n[search]\n": "\n[search]\npopulation_size = 4\nngen = 1\nrefine = false\n",
        '["br", "brg", "ecc", "eccg"]': SMALL_GRIDS,
        "n_splits = 10": "n_splits = 2",
        "max_evals = 1000": "max_evals = 200",
    }
    for path in _reproduce._SPECS.iterdir():
        text = path.read_text()
        for old, new in cheaper.items():
            text = text.replace(old, new)
        (folder / path.name).write_text(text)
    monkeypatch.setattr(_reproduce, "_SPECS", folder)


@pytest.mark.parametrize(
    ("study", "part", "n_rows"),
    [
        ("luaces", "table2", 2 * (630 + 42)),
        ("luaces", "learners", 2 * 4 * (1260 + 84)),
        ("charte", "learners", 4 * 2 * 3),
    ],
)
def test_the_full_specs_hold_the_papers_whole_grids(study, part, n_rows, data, tmp_path):
    specs, _ = write_specs(study, tmp_path, "full", data)
    assert len(Experiment(specs[part], None, None).plan.rows) == n_rows


@pytest.mark.parametrize("study", ["luaces", "operators"])
def test_a_sample_is_a_part_of_the_full_study(study, tmp_path):
    def tasks(size):
        specs, _ = write_specs(study, tmp_path, size, None)
        return {task for spec in specs.values() for task in Experiment(spec, None, None).plan.tasks}

    assert tasks("sample") <= tasks("full")


@pytest.mark.usefixtures("small_specs")
def test_luaces_tables_are_means_of_the_results_beside_the_papers_figures(tmp_path):
    page = reproduce("luaces", tmp_path)
    rows = load_results(tmp_path / "luaces-learners").table.query("n_faces == 1 and noise == 0 and learner == 'brg'")
    assert f"| {100 * rows.micro_f1.mean():.2f} (97.19) |" in page.read_text()
    rows = load_results(tmp_path / "luaces-table2").table.query("conditional and n_labels == 25 and recipe == 'paper'")
    reached = f"{rows.train_cardinality.item():.2f} / {rows.train_dependency.item():.2f}"
    assert f"| conditional | 25 | 1 | 3.75 / 0.30 | 4.72 / 0.28 | {reached} |" in page.read_text()
    assert "absent: bookmarks, CAL500" in page.read_text()
    assert pd.read_csv(page.with_name("table-wilcoxon-tuned.csv")).n_datasets.tolist() == [8, 3, 0, 0, 3, 0]
    assert page.with_name("figure-2-3-tuned.png").stat().st_size


@pytest.mark.usefixtures("small_specs")
def test_charte_uses_the_datasets_that_are_present_and_lists_the_others(data, tmp_path, capsys):
    assert main(["reproduce", "charte", "--size", "sample", "--data", str(data), "--output", str(tmp_path)]) == 0
    printed, folder = capsys.readouterr().out, tmp_path / "charte-sample-report"
    absent = next(line for line in printed.splitlines() if "absent" in line)
    assert "stackex-cs" in absent
    assert "yeast" not in absent
    assert "These differ from the paper's: tcs of emotions" in printed
    rows = pd.concat(load_results(tmp_path / f"charte-{part}").table for part in ("learners", "delicious"))
    means = rows[rows.learner == "lp"].groupby("dataset")[["tcs", "example_recall"]].mean()
    correlations = pd.read_csv(folder / "table-2.csv").set_index("learner").loc["lp"]
    assert correlations.example_recall == pytest.approx(stats.pearsonr(means.tcs, means.example_recall).statistic)
    assert correlations.published_example_recall == -0.93
    assert "On emotions, yeast, enron, delicious, cal500:" in printed
    cases = pd.read_csv(folder / "table-problem-cases.csv").query("dataset == 'yeast' and splitter == 'random'")
    assert cases.problem_cases.sum() == rows.query("dataset == 'Yeast' and splitter == 'random'").problem_cases.iloc[0]


@pytest.mark.usefixtures("small_specs")
def test_the_operator_study_tests_each_change_against_the_papers_operators(tmp_path):
    tests = pd.read_csv(reproduce("operators", tmp_path).with_name("table-wilcoxon.csv"))
    assert set(tests["second"]) == {"select=roulette mutate=mixed"}
    assert tests["first"].nunique() == 3


def test_the_tuned_recipe_follows_the_papers_conventions_and_a_spec_of_the_first_release_is_replaced(tmp_path):
    specs, _ = write_specs("luaces", tmp_path, "quick", None)
    for spec in specs.values():
        assert {task.data["fit"] for task in Experiment(spec, None, None).tasks} == {"splits"}
        spec.write_text("".join(line for line in spec.read_text().splitlines(True) if not line.startswith("fit =")))
    write_specs("luaces", tmp_path, "quick", None)
    assert 'fit = "splits"' in specs["table2"].read_text()


def test_an_edited_spec_is_not_replaced(tmp_path):
    write_specs("operators", tmp_path, "full", None)
    (spec,) = write_specs("operators", tmp_path, "quick", None)[0].values()
    spec.write_text(edited := spec.read_text().replace("seed = 0", "seed = 1"))
    with pytest.raises(ValueError, match="is not the shipped spec"):
        reproduce("operators", tmp_path)
    assert spec.read_text() == edited


def test_a_study_leaves_a_folder_alone_that_another_is_writing(tmp_path):
    with claiming(tmp_path):
        with pytest.raises(ValueError, match="another command is writing"):
            reproduce("operators", tmp_path)
        assert main(["reproduce", "operators", "--output", str(tmp_path), "--specs-only"]) == 2
    assert not list(tmp_path.iterdir())


def test_specs_alone_can_be_written_and_a_study_with_no_data_says_so(data, tmp_path, capsys):
    assert main(["reproduce", "charte", "--data", str(data), "--output", str(tmp_path), "--specs-only"]) == 0
    files = tomllib.loads((tmp_path / "charte-learners.toml").read_text())["datasets"]["files"]
    assert files == [str(data / name) for name in ("emotions.arff", "deep/Yeast.arff.gz", "enron.arff")]
    assert main(["reproduce", "charte", "--output", str(tmp_path)]) == 2
    assert "--data" in capsys.readouterr().err
