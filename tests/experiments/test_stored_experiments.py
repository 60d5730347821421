"""Folders that earlier releases wrote keep their meaning."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_mlgen.cli import main
from deap_mlgen.experiments import ExperimentWarning, compare_learners, load_results, run_experiment
from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.experiments.store._results import target_errors

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = SAMPLES / "experiment-v1"
pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.experiments.ExperimentWarning")


@pytest.fixture
def work_in(tmp_path, monkeypatch):
    return lambda name: monkeypatch.chdir(shutil.copytree(SAMPLES / name, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("sample", "spec", "output"),
    [
        ("experiment-v1", "spec.toml", "."),
        ("release-0.1", "experiment/spec.toml", "experiment/whole"),
        ("experiment-v1-defaults", "spec.toml", "out"),
        ("experiment-v2", "spec.toml", "."),
    ],
)
def test_a_finished_folder_opens_and_a_rerun_does_no_work_and_changes_no_cell(sample, spec, output, work_in, capsys):
    work_in(sample)
    before = load_results(output)
    tables = [before.table, before.curves(), before.folds(), before.measures()]
    row = before.table.iloc[0]
    assert before.benchmark(row.dataset_id).train.Y.sum() / row.n_train == row.train_cardinality
    for _ in range(2):  # the first run brings the folder to the present version
        assert main(["experiment", spec, "--output", output]) == 0
        assert "Tasks: 0 done, 0 failed" in capsys.readouterr().out
    after = load_results(output)
    for old, new in zip(tables, [after.table, after.curves(), after.folds(), after.measures()], strict=True):
        is_duel = old.get("winner", pd.Series(None, old.index)).notna()  # its own operators no longer have labels
        kept = [name for name in old if not (is_duel.any() and name in ("select", "mate", "mutate", "region"))]
        if "allow_unlabeled" in old:  # a difficulty twin had no such setting, and now shows the one that it kept
            old["allow_unlabeled"] = old["allow_unlabeled"].fillna(
                new["allow_unlabeled"].where(new["allow_unlabeled"].eq(True))
            )
        pd.testing.assert_frame_equal(new[kept], old[kept], check_dtype=False)


def test_an_unfinished_folder_resumes_under_the_defaults_that_it_was_begun_with(work_in, capsys):
    work_in("release-0.1")
    whole, half = load_results("experiment/whole").table, load_results("experiment/half").table
    assert main(["experiment", "experiment/spec.toml", "--output", "experiment/half"]) == 0
    printed = capsys.readouterr()
    assert "7 done, 0 failed, 8 already stored" in printed.out
    assert "was begun by release 0.1, and keeps its defaults" in printed.err
    resumed = load_results("experiment/half")
    same = ["dataset_id", "seed", "undefined", "tasks"]
    pd.testing.assert_frame_equal(resumed.table[same], whole[same])
    assert resumed.table.micro_f1[half.status == "done"].tolist() == half.micro_f1.dropna().tolist()
    for dataset_id in resumed.table.dropna(subset="search").dataset_id:
        assert resumed.benchmark(dataset_id).report["settings"].get("fit", "splits") == "splits"


def test_an_old_result_is_never_taken_for_a_task_under_a_new_default(work_in):
    work_in("release-0.1")
    stored = set(" ".join(load_results("experiment/whole").table.tasks).split())
    Path("experiment/whole/experiment.json").unlink()  # so the folder takes the present defaults
    experiment = Experiment("experiment/spec.toml", "experiment/whole", None)
    reused = {task for task in experiment.plan.tasks if task in stored}
    kinds = sorted((task.kind, (task.method or {}).get("recipe")) for task in map(experiment.plan.tasks.get, reused))
    assert kinds == [("describe", None), *[("generate", "paper")] * 3, ("split", None)]


def test_listed_penalties_replace_the_guards_in_an_old_folder_as_they_did(work_in):
    work_in("experiment-v1-defaults")
    old, new = (Experiment("spec.toml", output, None).tasks[0].method["penalties"] for output in ("out", "new"))
    assert (old["unlabeled_rows"], old["constant_labels"], new) == (1, 0, {"unlabeled_rows": 1})


def test_an_old_folder_keeps_chains_that_pass_on_0_or_1_and_no_new_one_takes_their_results(work_in):
    work_in("experiment-v1-defaults")
    data = {"n_labels": 3, "cardinality": 1, "dependency": 0.2, "fit": "splits"}
    spec = {"generate": data, "evaluate": {"learners": ["brg", "eccg"], "undefined": "zero"}}
    old, new = (
        {task.evaluation["learner"]["factory"]: task.id for task in Experiment(spec, out, None).tasks if task.needs}
        for out in ("out", "new")
    )
    assert old == {"brg": new["brg"], "eccg-binary": "8cf13e4118973c12-237637ec"}  # as release 0.1 named it
    assert new["eccg"] != old["eccg-binary"]


def test_an_old_folder_compares(work_in):
    work_in("experiment-v1-defaults")
    table = pd.read_csv("out/results.csv")
    summary = compare_learners("out", missed="keep").summary.set_index("learner")
    assert summary["mean"].to_dict() == pytest.approx(table.groupby("learner").micro_f1.mean().to_dict())


def test_the_earliest_results_get_their_target_error_from_their_measures():
    results = load_results(SAMPLES / "release-0.1/experiment/whole")
    table = results.table[:4]
    errors = [(table[f"{split}_cardinality"] - 1.5) / 0.02 for split in ("train", "test")]
    errors += [(table[f"{split}_dependency"] - 0.3) / 0.005 for split in ("train", "test")]
    errors += [((table.train_mean_ir - table.mean_ir) / (0.05 * 1.5)).fillna(0)]
    expected = [*np.abs(errors).max(axis=0), *results.table.train_count_error[4:6]]
    assert list(target_errors(results).values()) == pytest.approx(expected)


def test_no_learner_is_added_to_old_results_that_were_given_a_column_of_row_numbers(work_in):
    work_in("experiment-v1")
    Path("data.csv").write_text(
        "id,a,y,z\n" + "".join(f"{row},{row % 7 / 3},{row % 2},{row % 3 % 2}\n" for row in range(60))
    )
    with pytest.raises(ValueError, match=r"'id' .* use a new output folder"):
        run_experiment("spec.toml", ".")
    assert "learners are not given it" in Experiment("spec.toml", "new", None).notices[0]


def test_a_folder_from_a_later_release_or_from_no_experiment_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no experiment"):
        load_results(tmp_path)
    manifest = shutil.copytree(SAMPLE, tmp_path / "later") / "experiment.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ValueError, match="upgrade deap-mlgen"):
        load_results(manifest.parent)


def test_loading_warns_of_rows_that_are_not_done_and_of_files_that_have_changed(tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    (copy / "results.csv").write_text((copy / "results.csv").read_text().replace(",done,", ",pending,", 1))
    (copy / "data.csv").write_text("a,y,z\n")
    with pytest.warns(ExperimentWarning) as caught:
        assert not load_results(copy).complete
    changed, incomplete = (str(warning.message) for warning in caught)
    assert "1 pending" in incomplete
    assert "data.csv has changed" in changed


def test_a_table_that_is_cut_short_anywhere_is_refused_and_a_rerun_rebuilds_it_with_no_work(tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    whole = (copy / "results.csv").read_bytes()
    ends = [place + 1 for place, byte in enumerate(whole[:-1]) if byte in b"\n "]
    for size in sorted({*ends, *range(0, len(whole) - 1, 97), *range(len(whole) - 30, len(whole) - 1)}):
        (copy / "results.csv").write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"results\.csv is cut short.*run the experiment again"):
            load_results(copy)
    assert Experiment(copy / "spec.toml", copy, None).missing == []
    assert len(run_experiment(copy / "spec.toml", copy)) == 2
    (copy / "results.csv").write_bytes(b"\xef\xbb\xbf" + whole.rstrip().replace(b"\n", b"\r\n"))
    assert load_results(copy).table.equals(load_results(SAMPLE).table)
