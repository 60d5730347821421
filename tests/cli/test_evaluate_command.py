import json
import re
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen import plots
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.evaluation import cross_validate, holdout
from deap_mlgen.splitters import StratifiedRandomKFold


@pytest.fixture(autouse=True)
def _files(small_benchmark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # so that the command's own change to the path is undone
    small_benchmark.save("out/benchmark.npz")
    for split in ("train", "test"):
        write_dataset(getattr(small_benchmark, split), f"{split}.arff", format="meka")


def results(capsys, line, *more):
    assert main(["evaluate", *line.split(), *more, "--json", "--seed", "5"]) == 0
    return json.loads(capsys.readouterr().out)["results"]


def test_a_benchmarks_folder_gets_a_table_of_the_papers_four_learners(small_benchmark, capsys):
    assert main(["evaluate", "out", "--seed", "5", "--param-grid", '{"C": [1]}']) == 0
    printed = capsys.readouterr()
    rows = {line.split()[0]: line.split()[1:] for line in printed.out.splitlines() if line}
    assert rows["br"] == ["brg", "ecc", "eccg"]
    assert (
        rows["micro_f1"][2]
        == f"{holdout(small_benchmark, 'ecc', param_grid={'C': [1]}, random_state=5).scores['micro_f1']:.4f}"
    )
    assert "4 of 4" in printed.err


def test_a_dataset_is_cross_validated_as_from_python(small_benchmark, capsys):
    (entry,) = results(
        capsys, "train.arff --learner mlknn --n-splits 3 --method stratified --undefined skip --n-jobs 2"
    )
    cv = StratifiedRandomKFold(3, random_state=5)
    expected = cross_validate(small_benchmark.train, "mlknn", cv=cv, undefined="skip")
    assert [fold["scores"] for fold in entry["folds"]] == expected.fold_scores


def test_given_splits_and_a_learner_from_the_working_folder(small_benchmark, tmp_path, capsys):
    (tmp_path / "my_learners.py").write_text("from deap_mlgen.classifiers import MLkNN\ndef make(): return MLkNN()")
    line = "train.arff --test test.arff --learner my_learners:make"
    (entry,) = results(capsys, line, "--param-grid", '{"n_neighbors": [3]}')
    expected = holdout(small_benchmark, "mlknn", param_grid={"n_neighbors": [3]})
    assert (entry["learner"], entry["scores"]) == ("my_learners:make", expected.scores)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("absent.arff", "absent.arff"),
        ("out --learner br svm", "'svm'"),
        ("out --learner absent_module:make", "does not import"),
        ("out --param-grid {C:1}", "must be JSON"),
        ("train.arff --n-splits 401", "400"),
        ("train.arff --test train.arff", "different files"),
        ("train.arff --test test.arff --n-splits 3", "--n-splits does not apply"),
        ("train.arff --test test.arff --learner br", "no validation rows"),
        ("train.arff --validation test.arff", "needs --test"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(line, words, capsys):
    assert main(["evaluate", *line.split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert words in printed.err


def test_further_scores_tuning_and_thresholds_are_as_from_python(small_benchmark, tmp_path, capsys):
    (tmp_path / "my_scores.py").write_text("def top(true, probabilities): return probabilities.max()")
    line = "out --learner br --scores ndcg_at_2 my_scores:top --tune-by brier --threshold 0.3"
    (entry,) = results(capsys, line)
    scores = ["ndcg_at_2", {"top": lambda true, probabilities: probabilities.max()}]
    assert entry["scores"] == holdout(small_benchmark, "br", scores=scores, tune_by="brier", threshold=0.3).scores


@pytest.mark.parametrize("flags", ["--cv 2", "--cv 2 --split validation"])
def test_a_noisy_benchmark_is_cross_validated_against_the_labels_of_its_hypothesis(flags, small_benchmark, capsys):
    (entry,) = results(capsys, f"out --learner mlknn {flags}")
    rows = read_dataset("out/benchmark.npz", **({"split": "validation"} if "validation" in flags else {}))
    truth = small_benchmark.hypothesis.predict(rows.X)
    assert (truth != rows.Y).any()
    assert entry["scores"] == cross_validate(rows, "mlknn", cv=2, truth=truth, random_state=5).scores


def test_a_noisy_benchmark_as_the_test_file_is_scored_against_its_clean_labels(small_benchmark, capsys):
    (entry,) = results(capsys, "train.arff --test out/benchmark.npz --learner mlknn")
    rows = read_dataset("out/benchmark.npz")
    truth = small_benchmark.hypothesis.predict(rows.X)
    assert entry["scores"] == holdout((small_benchmark.train, None, rows), "mlknn", truth=truth).scores


def write_visits():
    """Each patient's five visits have one input and one label, both random. The rows are sorted by the label."""
    values = np.random.default_rng(0).random(40)
    lines = [f"{row},p{row // 5},{values[row // 5]},{int(row < 100)},{int(row >= 100)}" for row in range(200)]
    Path("visits.csv").write_text("\n".join(["id,patient,x,a,b", *lines]))


def test_neither_row_numbers_nor_a_patients_other_rows_give_the_labels_away(capsys):
    write_visits()
    line = "evaluate visits.csv --labels -2 --groups patient --learner br-tree --cv 5 --seed 0"
    assert main(line.split()) == 0
    printed = capsys.readouterr().out
    assert float(re.search(r"micro_f1 +(\S+)", printed)[1]) < 0.7
    assert "with each group kept whole. The input 'id' holds row numbers, and is not used." in printed
    assert main([*line.split(), "--exclude", "x"]) == 2
    assert "no input to learn from" in capsys.readouterr().err
    assert main([*line.split(), "--method", "stratified"]) == 2
    assert "cannot keep groups together" in capsys.readouterr().err


def test_a_stored_result_keeps_its_rule_for_undefined_scores_and_is_not_mixed_with_another(capsys):
    stored = json.loads((Path(__file__).parents[1] / "samples/result-v1.json").read_text())
    zero, auto = (
        {"results": results(capsys, f"train.arff --learner lp mlknn --cv 2 {flags}")}
        for flags in ("--undefined zero", "")
    )
    assert stored["results"][0].keys() <= zero["results"][0].keys()
    with plots.off_screen():
        plots.plot_learners([stored, zero])
        with pytest.raises(ValueError, match=r"undefined: .'auto', 'zero'"):
            plots.plot_learners([stored, auto])
